//! The interface that a test runner is written against, and the parts that all runners share: a
//! job, a report, shell words, and the readers of JUnit XML and of our own reporters' events.
//!
//! It knows no language. Each one fills in a [`TestRules`], and `testing::suites` finds and runs
//! the suites. Paths are as in [`crate::text::path`]. `docs/runners.md` is the manual.

mod cause;
mod context;
mod diagnosis;
pub mod events;
mod failure;
mod folder;
mod invocation;
mod job;
pub mod junit_xml;
#[cfg(test)]
mod live;
mod plan;
mod plant;
mod progress;
#[cfg(test)]
pub mod recordings;
mod report;
mod rules;
pub mod shell;
pub mod size;

pub use cause::{ErrorPatterns, ErrorSign, exception_class};
pub use context::SuiteContext;
pub use failure::TestFailureKind;
pub use folder::{ProjectFolder, Proposal, SuiteEvidence};
pub use invocation::Invocation;
pub use job::{SuiteRequest, TestJob};
pub use plan::{ScriptPlan, StepAction};
pub use plant::PlantTarget;
pub use report::{
    ClippedText, FailedStep, LoadError, SuiteError, SuiteErrorKind, TestCase, TestReport,
    TestStatus, clip_message,
};
pub use rules::{ScriptCall, TermKind, TestRules, TestRunner};
pub use shell::ShellWord;
