//! Finds a project's test suites, runs them, and reads one result for each test.
//!
//! A runner is one file that defines a [`Runner`], and one line in [`RUNNERS`]. Paths are relative
//! to the repository's root, with `/`; the root itself is "". `docs/runners.md` is the manual.

mod cargo;
mod cargo_layout;
mod detect;
mod events;
mod exit_code;
mod folder;
mod go;
mod go_events;
mod invocation;
mod javascript;
mod jest;
mod job;
mod junit;
mod junit_xml;
mod language;
mod libtest;
mod maven;
mod mocha;
mod nextest;
mod node;
mod plant;
mod pytest;
mod python;
mod report;
mod rustc;
mod shell;
mod suite;
mod tree;
mod unittest;
mod vitest;

#[cfg(test)]
mod recordings;

pub use detect::detect;
pub use report::{Case, LoadError, Report, Status};
pub use suite::{Selection, Site, Suite, Trial};

use crate::error::Result;
use folder::{Folder, Proposal};
use invocation::Invocation;
use job::Job;
use language::Language;
use shell::Word;

/// For each language, the first runner that proposes a command for a folder gets it.
const RUNNERS: &[Runner] = &[
    pytest::RUNNER,
    unittest::RUNNER,
    nextest::RUNNER,
    cargo::RUNNER,
    jest::RUNNER,
    vitest::RUNNER,
    mocha::RUNNER,
    node::RUNNER,
    go::RUNNER,
    maven::RUNNER,
];

struct Runner {
    name: &'static str,
    language: Language,
    /// If these words start the runner, how many of them name it (two, for `cargo test`).
    recognise: fn(&[Word]) -> Option<usize>,
    /// The command for a folder that has no configuration of ours.
    propose: fn(&Folder) -> Option<Proposal>,
    /// Reports what the runner said. [`Suite::run`] adds what follows from how it ended.
    run: fn(&mut Job, Invocation) -> Result<Report>,
}
