//! A test command, the folder it runs in, and the runner that can read its results.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{
    Job, Language, Script, TestReport, Tree, TroubleKind, diagnosis, exit_code, junit, plant, tree,
};
use crate::error::Result;
use crate::process::{Ending, Environment, Moment};
use crate::store::Log;

pub struct Site<'a> {
    /// The worktree's root.
    pub root: &'a Path,
    pub env: &'a Environment,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suite {
    pub dir: String,
    /// As a person would type it in `dir`.
    pub command: String,
    /// A runner's name, `junit` or `exit-code`.
    pub runner: String,
}

#[derive(Debug, Clone, Copy)]
pub enum Selection<'a> {
    All,
    /// At least the tests in these files. If they hold none, the whole suite runs.
    Files(&'a [String]),
}

pub struct Trial<'a> {
    pub selection: Selection<'a>,
    /// A private folder outside the tree, given by its absolute path.
    pub scratch: &'a Path,
    pub timeout: Duration,
    /// Whether the script's checks, such as a linter before the runner, run too.
    pub with_checks: bool,
    pub log: &'a mut Log,
    /// Called with the pid of each process that is started.
    pub on_start: &'a dyn Fn(u32),
}

impl Suite {
    pub(super) fn new(tree: &Tree, command: &str) -> Self {
        let runner = if command.contains(junit::PLACEHOLDER) {
            junit::NAME
        } else {
            let parts = Script::parse(command, tree).parts();
            parts.last().map_or(exit_code::NAME, |part| part.runner.name)
        };
        Self { dir: tree.dir.clone(), command: command.into(), runner: runner.into() }
    }

    /// Fails only on I/O trouble or an interrupt. Whatever the tests do is in the report.
    pub fn run(&self, site: &Site, mut trial: Trial) -> Result<TestReport> {
        if let Selection::Files(files) = trial.selection
            && self.can_select()
        {
            let is_usable = |file: &&String| self.covers(file) && site.root.join(file).is_file();
            let files: Vec<String> = files.iter().filter(is_usable).cloned().collect();
            if !files.is_empty() {
                let report = self.attempt(site, &mut trial, Some(files))?;
                // Nothing at all: the files are helpers, or their tests run from compiled copies.
                if report != TestReport::default() {
                    return Ok(report);
                }
            }
        }
        self.attempt(site, &mut trial, None)
    }

    fn attempt(
        &self,
        site: &Site,
        trial: &mut Trial,
        files: Option<Vec<String>>,
    ) -> Result<TestReport> {
        let tree = Tree::new(site.root, &self.dir);
        if !tree.working_dir().is_dir() {
            let reason = format!("the suite's folder `{}` does not exist", self.dir);
            return Ok(TestReport::troubled(reason));
        }
        let run = match self.runner.as_str() {
            junit::NAME => junit::run,
            exit_code::NAME => exit_code::run,
            _ => return self.run_parts(site, &tree, trial, files),
        };
        let mut job = Job::new(site, tree, trial)?;
        let report = run(&mut job, &self.command)?;
        Ok(job.conclude(report))
    }

    /// Runs each known runner of the command, and takes the time spent from the trial's.
    fn run_parts(
        &self,
        site: &Site,
        tree: &Tree,
        trial: &mut Trial,
        files: Option<Vec<String>>,
    ) -> Result<TestReport> {
        // Parsed for each run, because a package script is part of the tree under test.
        let parts = Script::parse(&self.command, tree).parts();
        if parts.is_empty() {
            let reason = format!("`{}` no longer runs {}", self.command, self.runner);
            return Ok(TestReport::troubled(reason));
        }
        let mut whole = TestReport::default();
        for part in parts {
            let start = Moment::now();
            let mut job = Job::new(site, tree.clone(), trial)?;
            job.set_plan(&part.plan);
            // Files are named from the suite's folder.
            job.selection = files.clone().filter(|_| !part.invocation.has_moved);
            let mut report = (part.runner.run)(&mut job, part.invocation)?;
            let is_empty = report.cases.is_empty() && report.load_errors.is_empty();
            let has_failed = job.ending() != Ending::Exited(0);
            if is_empty && has_failed && diagnosis::shows_missing_dependency(&job.output()) {
                report.distrust_as(TroubleKind::NotInstalled, "a dependency is not installed");
            }
            whole.merge(job.conclude(report));
            trial.timeout = trial.timeout.saturating_sub(start.elapsed());
            let kind = whole.trouble.as_ref().map(|trouble| trouble.kind);
            if matches!(kind, Some(TroubleKind::TimedOut | TroubleKind::BuildFailed)) {
                break;
            }
        }
        Ok(whole)
    }

    /// The command as a person would type it in the folder `from`.
    pub fn typed_from(&self, from: &str) -> String {
        match tree::below(from, &self.dir).filter(|_| from != self.dir) {
            Some(dir) => format!("cd {} && {}", shell_words::quote(dir), self.command),
            None => self.command.clone(),
        }
    }

    /// Whether the file could hold tests that this suite runs.
    pub fn covers(&self, path: &str) -> bool {
        tree::below(&self.dir, path).is_some()
            && self.language().is_none_or(|language| language.owns(path))
    }

    /// Whether one test could belong to both.
    pub fn overlaps(&self, other: &Self) -> bool {
        let holds = |outer: &Self, inner: &Self| tree::below(&outer.dir, &inner.dir).is_some();
        let languages = self.language().zip(other.language());
        (holds(self, other) || holds(other, self))
            && languages.is_none_or(|(one, other)| one == other)
    }

    /// Whether [`Selection::Files`] can run fewer tests than all.
    pub fn can_select(&self) -> bool {
        self.language().is_some()
    }

    pub fn is_per_test(&self) -> bool {
        self.runner != exit_code::NAME
    }

    /// The file with tests added that must fail. Each has `marker`, a lower-case identifier, in
    /// its name. `None` if they might not load or might not be run.
    pub fn plant_failures(&self, path: &str, text: &str, marker: &str) -> Option<String> {
        if !self.is_per_test() || !self.covers(path) {
            return None;
        }
        plant::failures(&plant::Host { runner: &self.runner, path, text, marker })
    }

    /// `None` unless the runner is a known one.
    fn language(&self) -> Option<&'static Language> {
        Language::with_runner(&self.runner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_covers_its_language_in_its_folder() {
        let tree = Tree::new(Path::new("/project"), "api");
        let pytest = Suite::new(&tree, "pytest");
        assert!(pytest.covers("api/tests/test_a.py"));
        assert!(!pytest.covers("api/a.test.js") && !pytest.covers("api2/test_a.py"));
        let make = Suite::new(&tree, "make test");
        assert!(make.covers("api/check.c") && !make.is_per_test() && !make.can_select());
    }
}
