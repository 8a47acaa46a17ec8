//! What each role is asked, and the shape of what it answers. The templates are in `prompts/`.

mod arbiter;
mod brief;
mod editor;
mod planner;
mod question;
mod reply;
mod review;
mod samples;
mod templates;
mod triage;

pub use arbiter::{Petition, Ruling};
pub use brief::{Attachment, Brief, Complaint, MOST_ITEMS};
pub use editor::{Case, CoderReply, WriterReply};
pub use planner::{Plan, Step, StepKind};
pub use question::{Answer, Question};
pub use review::{Opinion, Review, ReviewFinding};
pub use templates::Templates;
pub use triage::{Complexity, Route, Triage};
