//! Finds a project's test suites, runs them, and reads one result for each test.
//!
//! Each language has a folder, with a file for each of its runners. Paths are relative to the
//! repository's root, with `/`; the root itself is "". `docs/runners.md` is the manual.

mod cause;
mod detect;
mod diagnosis;
mod environment;
mod events;
mod exit_code;
mod failure;
mod folder;
mod go;
mod invocation;
mod java;
mod javascript;
mod job;
mod junit;
mod junit_xml;
mod language;
mod plant;
mod python;
mod query;
mod report;
mod rust;
mod script;
mod shell;
mod size;
mod suite;
mod tree;

#[cfg(test)]
mod live;
#[cfg(test)]
mod recordings;
#[cfg(all(test, feature = "outside-tools"))]
#[path = "../../tests/full/runner_reports.rs"]
mod runner_reports;

pub use detect::{detect, detect_all};
pub use failure::TestFailureKind;
pub use report::{FailedCheck, LoadError, TestCase, TestReport, TestStatus, Trouble, TroubleKind};
pub use suite::{Selection, Site, Suite, Trial};

use folder::{Basis, Folder, Proposal};
use invocation::Invocation;
use job::{Job, Reader};
use language::{Language, Runner};
use script::Script;
use shell::Word;
use tree::Tree;

static LANGUAGES: &[Language] =
    &[python::LANGUAGE, rust::LANGUAGE, javascript::LANGUAGE, go::LANGUAGE, java::LANGUAGE];
