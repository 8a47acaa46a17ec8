//! What each role is asked, and the shape of what it answers. The templates are in `prompts/`.
//!
//! Start with `question.rs`, which lists every [`Question`] and its [`Answer`]. `templates.rs`
//! renders a prompt from a [`PromptInput`], `next_turn.rs` reduces it to what a continued session
//! lacks, `reply.rs` finds the JSON in a reply, and `remarks.rs` what a reply asks the user. The
//! files that are named after a role have the type of its answer.

mod arbiter;
mod commit_message;
mod editor;
mod feedback;
mod grouping;
#[cfg(test)]
mod grouping_tests;
mod next_turn;
mod planner;
mod prompt_input;
mod question;
mod remarks;
mod reply;
mod review;
mod samples;
mod templates;
mod triage;

pub use arbiter::{ArbiterRequest, Ruling};
pub use commit_message::{CommitMessage, CommitToName};
pub use editor::{CoderReply, CoveringTests, TestAndReason, WriterReply};
pub use feedback::{Feedback, FeedbackAnswer};
pub use next_turn::Instructions;
pub use planner::{Plan, Step, StepKind};
pub use prompt_input::{Attachment, Complaint, MOST_ITEMS, PromptInput};
pub use question::{Answer, Question};
pub use remarks::Remarks;
pub use reply::{last as last_json, without_closing_json};
pub use review::{Review, ReviewFinding, ReviewVerdict};
pub use templates::Templates;
pub use triage::{Complexity, Route, Triage, is_called};
