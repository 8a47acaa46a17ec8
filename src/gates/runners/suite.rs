//! A test command, the folder it runs in, and the runner that can read its results.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{
    Invocation, Job, LANGUAGES, Language, Report, Tree, exit_code, junit, plant, shell, tree,
};
use crate::error::Result;
use crate::process::Environment;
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
            Invocation::parse(command, tree).map_or(exit_code::NAME, |(runner, _)| runner.name)
        };
        Self { dir: tree.dir.clone(), command: command.into(), runner: runner.into() }
    }

    /// Fails only on I/O trouble or an interrupt. Whatever the tests do is in the report.
    pub fn run(&self, site: &Site, mut trial: Trial) -> Result<Report> {
        if let Selection::Files(files) = trial.selection
            && self.can_select()
        {
            let is_usable = |file: &&String| self.covers(file) && site.root.join(file).is_file();
            let files: Vec<String> = files.iter().filter(is_usable).cloned().collect();
            if !files.is_empty() {
                let start = Instant::now();
                let report = self.attempt(site, &mut trial, Some(files))?;
                // Nothing at all: the files are helpers, or their tests run from compiled copies.
                if report != Report::default() {
                    return Ok(report);
                }
                trial.timeout = trial.timeout.saturating_sub(start.elapsed());
            }
        }
        self.attempt(site, &mut trial, None)
    }

    fn attempt(
        &self,
        site: &Site,
        trial: &mut Trial,
        files: Option<Vec<String>>,
    ) -> Result<Report> {
        let tree = Tree::new(site.root, &self.dir);
        if !tree.working_dir().is_dir() {
            let reason = format!("the suite's folder `{}` does not exist", self.dir);
            return Ok(Report::troubled(reason));
        }
        let mut job = Job::new(site, tree, trial)?;
        let report = match self.runner.as_str() {
            junit::NAME => junit::run(&mut job, &self.command)?,
            exit_code::NAME => exit_code::run(&mut job, &self.command)?,
            // Parsed for each run, because a package script is part of the tree under test.
            name => {
                if let Some((runner, invocation)) = Invocation::parse(&self.command, &job.tree) {
                    // Files are named from the suite's folder.
                    job.selection = files.filter(|_| !shell::changes_folder(&invocation.prelude));
                    (runner.run)(&mut job, invocation)?
                } else {
                    let reason = format!("`{}` no longer runs {name}", self.command);
                    return Ok(Report::troubled(reason));
                }
            }
        };
        Ok(job.conclude(report))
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
        LANGUAGES.iter().find(|language| language.has_runner(&self.runner))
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
