//! One check: how it is run on a tree, and what its remarks on the two trees come to.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::bench::Bench;
use super::finding::{CheckResult, Remark};
use super::novelty::Sorted;
use super::tool::{Subject, Tool};
use super::{exit_code, sarif};
use crate::config::{self, CheckFormat, Severity};
use crate::error::Result;

pub(super) struct Check<'a> {
    pub name: &'a str,
    pub method: Method<'a>,
    pub is_security: bool,
    /// Asked for by the user, and not merely detected.
    pub is_configured: bool,
    /// The folders that it runs in, from the root.
    pub homes: BTreeSet<PathBuf>,
    /// A known tool's command line.
    pub words: Vec<String>,
    /// Why it cannot run here.
    pub problem: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Method<'a> {
    Tool(&'static Tool),
    Command(&'a config::Check),
}

impl Check<'_> {
    pub fn command_line(&self) -> String {
        match self.method {
            Method::Tool(_) => shell_words::join(&self.words),
            Method::Command(check) => check.command.clone(),
        }
    }

    pub fn subject(&self) -> Subject {
        match self.method {
            Method::Tool(tool) => tool.subject,
            _ => Subject::Folder,
        }
    }

    pub fn run(&self, bench: &Bench) -> Result<Vec<Remark>> {
        let mut remarks = match self.method {
            Method::Tool(tool) => (tool.run)(bench),
            Method::Command(check) => match check.format {
                CheckFormat::Sarif => sarif::parse(&bench.run(bench.shell(&check.command))?),
                CheckFormat::ExitCode => exit_code::run(bench, &check.command),
            },
        }?;
        bench.settle(&mut remarks);
        Ok(remarks)
    }

    /// `sorted` is `remarks`, as new and old.
    pub fn judge(&self, remarks: &[Remark], sorted: Sorted, threshold: Severity) -> CheckResult {
        let by_exit_code =
            matches!(self.method, Method::Command(check) if check.format == CheckFormat::ExitCode);
        if by_exit_code && remarks.first().is_some_and(|remark| remark.file.is_none()) {
            return exit_code::judge_plain_text(self.name, remarks, &sorted);
        }
        let new = sorted.new.into_iter().map(|remark| {
            let blocking = remark.severity >= threshold;
            remark.into_finding(self.name, blocking)
        });
        let old = sorted.old.into_iter().filter(|remark| remark.package.is_some()).map(|remark| {
            let message = format!("{} (the base has it too)", remark.message);
            Remark { message, ..remark }.into_finding(self.name, false)
        });
        CheckResult::of(self.name, new.chain(old).collect())
    }
}
