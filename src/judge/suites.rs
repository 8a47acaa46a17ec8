//! Finds the suites by which a tree is judged.

use super::{Judge, TreeResults};
use crate::error::Result;
use crate::languages::{Suite, suite_context};
use crate::runner::SuiteContext;
use crate::testing::{check_installed, detect_suites};

impl Judge<'_, '_, '_> {
    /// The suites of the tree that is checked out, with no results yet. A suite whose program is
    /// missing is marked as not checked. It is an error instead if the user named that suite, or if
    /// it is the only one.
    pub(super) fn find_suites(&self) -> Result<TreeResults> {
        let settings = &self.builder.config.tests;
        let are_named = settings.command.is_some() || !settings.suites.is_empty();
        let project = self.suite_context();
        let suites = detect_suites(&project, settings)?;
        let mut found = TreeResults { suites, ..TreeResults::default() };
        for suite in found.suites.clone() {
            if let Err(error) = check_installed(&suite, &project) {
                if are_named || found.suites.len() == 1 {
                    return Err(error);
                }
                found.mark_unchecked(&suite, error.message);
            }
        }
        if let Some(watch) = self.sink.load_watch {
            let prefix = &self.builder.workspace.project.prefix;
            watch.expect_suites(found.suites.iter().map(|it| it.typed_from(prefix)).collect());
        }
        Ok(found)
    }

    /// The suites for the changed tree that is checked out, with no results yet. They are the
    /// suites of `before`, so that a change cannot pick an easier runner. Only the first tests of a
    /// project, a package or a language get to choose their runner.
    pub fn suites_after(&self, before: &TreeResults) -> TreeResults {
        let project = self.suite_context();
        let mut found = detect_suites(&project, &self.builder.config.tests).unwrap_or_default();
        // Where no suite could run at all, the first tests may choose one that can.
        let unchecked =
            if before.suites.is_empty() && !found.is_empty() { &[][..] } else { &before.unchecked };
        let mut old: Vec<&Suite> = unchecked.iter().map(|it| &it.suite).collect();
        let mut after = TreeResults { unchecked: unchecked.into(), ..TreeResults::default() };
        let has_tests = before.results.cases().next().is_some()
            || before.results.load_errors().next().is_some();
        if has_tests || before.is_broken || found.is_empty() {
            old.extend(&before.suites);
            after.suites.clone_from(&before.suites);
        }
        found.retain(|new| !old.iter().any(|old| old.overlaps(new)));
        for suite in found {
            match check_installed(&suite, &project) {
                Ok(()) => after.suites.push(suite),
                Err(error) => after.mark_unchecked(&suite, error.message),
            }
        }
        after
    }

    fn suite_context(&self) -> SuiteContext {
        let workspace = &self.builder.workspace;
        suite_context(&workspace.root, &workspace.project.prefix, workspace.environment())
    }
}
