//! The interface that a test runner is written against, and the parts that all runners share.
//!
//! Start at [`TestRules`] and [`TestRunner`], which each language fills in. A runner edits an
//! [`Invocation`], starts it through a [`TestJob`], and returns a [`TestReport`]. It can read its
//! results with `junit_xml`, or with `events` if it has a reporter of Karajan's own.
//! `CONTRIBUTING.md` names a model for each approach.
//!
//! This folder knows no language, and `testing::suites` finds and runs the suites. Paths are as in
//! [`crate::text::path`]. `docs/runners.md` describes the runners to users.

mod cause;
mod context;
mod diagnosis;
pub mod events;
mod failure;
mod folder;
mod hinted_report;
mod hints;
mod invocation;
mod job;
pub mod junit_xml;
#[cfg(test)]
mod live;
mod loading;
mod picking;
mod plan;
mod plant;
mod progress;
#[cfg(test)]
pub mod recordings;
mod repeats;
mod report;
mod rules;
pub mod shell;
pub mod size;

pub use cause::{ErrorPatternKind, ErrorPatterns, exception_class};
pub use context::SuiteContext;
pub use failure::TestFailureKind;
pub use folder::{ProjectFolder, Proposal, SuiteEvidence};
pub use hints::{RunHints, WrittenName};
pub use invocation::Invocation;
pub use job::{SuiteRequest, TestJob};
pub use loading::{LoadSign, LoadWatch};
pub use picking::{Picking, names_for_command};
pub use plan::{ScriptAction, ScriptPlan};
pub use plant::PlantTarget;
pub use repeats::ShownErrors;
pub use report::{
    ClippedText, FailedCommand, LoadError, SuiteError, SuiteErrorKind, TestCase, TestReport,
    TestStatus, clip_message,
};
pub use rules::{ScriptCall, SubtestRules, TermKind, TestRules, TestRunner};
pub use shell::ShellWord;
