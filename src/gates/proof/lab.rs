//! Puts a tree into the workspace and runs tests on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Results;
use crate::config::{Config, KnownFailures, Role};
use crate::error::{Error, Result};
use crate::gates::change::{Change, Changes};
use crate::gates::runners::{Selection, Site, Suite, Trial};
use crate::store::Log;
use crate::workspace::{TreeId, Workspace};

pub struct Lab<'a> {
    pub workspace: &'a Workspace,
    pub suites: &'a [Suite],
    pub config: &'a Config,
    pub log: &'a mut Log,
    pub on_start: &'a dyn Fn(u32),
    pub on_activity: &'a dyn Fn(&str),
    /// The longest run so far, from which to tell that a mutant hangs.
    pub longest_run: Duration,
}

impl Lab<'_> {
    pub fn change(&self, from: &TreeId, to: &TreeId) -> Result<Arc<Change>> {
        let changes = Changes::new(&self.workspace.project, self.config)?;
        changes.learn(self.suites, &[]);
        changes.between(from, to)
    }

    /// Every test's outcome before any change. A suite that cannot run at all is an error.
    pub fn baseline(&mut self, base: &TreeId) -> Result<Results> {
        let results = self.run("the baseline", base, None)?;
        let Some(trouble) = results.trouble() else { return Ok(results) };
        let problem = format!("the tests cannot be run before any change: {trouble}");
        Err(if results.timed_out() {
            Error::failed(problem).hint("raise `tester` under [limits.timeouts] in karajan.toml")
        } else {
            let hint = "set tests.command in karajan.toml to a command that works; if it needs \
                        files that git ignores, set workspace.setup or workspace.copy";
            Error::usage(problem, hint)
        })
    }

    /// Runs at least the tests in `files`, or all of them.
    pub(super) fn run(
        &mut self,
        what: &str,
        tree: &TreeId,
        files: Option<&[String]>,
    ) -> Result<Results> {
        self.run_within(self.config.limits.timeout_for(Role::Tester), what, tree, files)
    }

    pub(super) fn run_within(
        &mut self,
        timeout: Duration,
        what: &str,
        tree: &TreeId,
        files: Option<&[String]>,
    ) -> Result<Results> {
        (self.on_activity)(&format!("running {what}"));
        self.log.line(&format!("\n=== {what}, on tree {tree:.12} ==="))?;
        self.workspace.restore(tree)?;
        let has_one_of = |suite: &Suite, files: &[String]| files.iter().any(|it| suite.covers(it));
        let files = files.filter(|files| self.suites.iter().any(|suite| has_one_of(suite, files)));
        let site = Site { root: &self.workspace.root, env: &self.workspace.environment() };
        let start = Instant::now();
        let mut results = Results::default();
        for suite in self.suites.iter().filter(|it| files.is_none_or(|files| has_one_of(it, files)))
        {
            let trial = Trial {
                selection: files.map_or(Selection::All, Selection::Files),
                scratch: &self.workspace.scratch_parent()?,
                timeout,
                with_checks: files.is_none(),
                log: self.log,
                on_start: self.on_start,
            };
            results.add(suite, suite.run(&site, trial)?);
        }
        // A full disk fails tests too, and that is nobody's fault.
        self.workspace.check_free_space()?;
        if !results.timed_out() {
            self.longest_run = self.longest_run.max(start.elapsed());
        }
        Ok(results)
    }

    pub(super) fn blocks_old_failures(&self) -> bool {
        self.config.tests.known_failures == KnownFailures::Block
    }
}
