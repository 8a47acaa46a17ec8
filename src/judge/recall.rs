//! Gets a baseline without running the base's tests: from an earlier command, or from a list of them.
//! The proof then runs on the base only what the change leaves in doubt.

use std::sync::Arc;

use tracing::debug;

use super::cache::{BaselineCache, CachedBaseline};
use super::{Judge, TreeResults};
use crate::error::Result;
use crate::languages::Suite;
use crate::proof::SuiteProblem;
use crate::runner::TestCase;
use crate::testing::{TestRequest, TestResults, Variant, is_of};
use crate::workspace::{TreeId, machine_stamp};

impl Judge<'_, '_, '_> {
    /// The results that an earlier command measured on `base`, with all that a run needs to know
    /// about the files that the tests write.
    pub fn recall_base(&mut self, base: &TreeId) -> Result<Option<TreeResults>> {
        self.recall(base, |it| !it.has_unknown_by_products && !it.measured.results.is_listing())
    }

    /// The cheapest baseline that `verify` can begin with: a recalled one, or else a list of the
    /// base's tests. `None` if the tests have to run.
    pub fn recall_or_list_base(&mut self, base: &TreeId) -> Result<Option<TreeResults>> {
        if let Some(recalled) = self.recall(base, |_| true)? {
            return Ok(Some(recalled));
        }
        self.builder.prepare(base, self.sink)?;
        let mut listed = self.find_suites()?;
        if !listed.suites.iter().any(Suite::can_list) {
            return Ok(None);
        }
        let request = TestRequest::new("a listing of the base's tests", base).only_listing();
        let mut context = self.proof_context(&listed.suites, &TreeResults::default())?;
        let results = Arc::unwrap_or_clone(context.tests.run(request.on(Variant::Baseline))?);
        drop(context);
        if !results.is_listing()
            || !results.is_complete()
            || !SuiteProblem::find_all(&results).is_empty()
        {
            debug!("the listing cannot serve as a baseline: {results}");
            return Ok(None);
        }
        listed.results = results;
        self.changes.record_reported_tests(&listed.suites, listed.results.cases());
        self.keep_as_baseline(base, &listed, true)?;
        Ok(Some(listed))
    }

    fn recall(
        &mut self,
        base: &TreeId,
        is_enough: impl Fn(&CachedBaseline) -> bool,
    ) -> Result<Option<TreeResults>> {
        let cached = BaselineCache::of(self.builder).and_then(|cache| cache.read(base));
        let Some(CachedBaseline { measured, commands_stamp, side_effects, .. }) =
            cached.filter(is_enough)
        else {
            return Ok(None);
        };
        self.builder.prepare(base, self.sink)?;
        if self.find_suites()?.suites != measured.suites
            || stamp_of(&measured.suites) != commands_stamp
            || !self.builder.has_files_of(&side_effects)
        {
            return Ok(None);
        }
        let needs = self.builder.adopt_needs(&side_effects)?;
        if !self.still_fail(base, &measured)? {
            debug!("a failure in the recalled baseline is gone, so it is not used");
            return self.builder.withdraw_needs(needs).map(|()| None);
        }
        // Only now, since an agent's file at the path of a by-product is left out of its change.
        self.builder.adopt_by_products(&side_effects)?;
        self.sink.log.line("The baseline of this tree is known from an earlier command.")?;
        debug!("the baseline is known from an earlier command: {}", measured.results);
        self.changes.record_reported_tests(&measured.suites, measured.results.cases());
        Ok(Some(TreeResults { is_recalled: true, ..measured }))
    }

    /// Whether the tests that failed in a recalled baseline fail now too. A failure may have been due
    /// to the machine.
    fn still_fail(&mut self, base: &TreeId, recalled: &TreeResults) -> Result<bool> {
        let failed: Vec<&TestCase> = recalled.results.failed().collect();
        if failed.is_empty() {
            return Ok(true);
        }
        let request = TestRequest::new("the base's failing tests", base).cases(Some(&failed));
        let request = request.with_ids_of(&recalled.results).on(Variant::Baseline).alone();
        let results = self.proof_context(&recalled.suites, recalled)?.tests.run(request)?;
        Ok(failed.iter().all(|case| results.outcome_of(case).is_failed()))
    }

    /// Keeps a tree's results for later commands, if those can check in a short time whatever in
    /// them could excuse a change. Otherwise any earlier results of the tree are dropped.
    pub(super) fn keep_as_baseline(
        &self,
        tree: &TreeId,
        measured: &TreeResults,
        has_unknown_by_products: bool,
    ) -> Result<()> {
        let Some(cache) = BaselineCache::of(self.builder) else { return Ok(()) };
        if is_worth_keeping(&measured.suites, &measured.results)
            && self.builder.has_own_dependencies(tree)
            && !self.builder.has_edited_dependencies()
        {
            let (measured, side_effects) = (measured.clone(), self.builder.side_effects()?);
            let commands_stamp = stamp_of(&measured.suites);
            cache.write(
                tree,
                &CachedBaseline { measured, commands_stamp, side_effects, has_unknown_by_products },
            );
        } else {
            cache.remove(tree);
        }
        Ok(())
    }
}

fn stamp_of(suites: &[Suite]) -> u64 {
    machine_stamp(suites.iter().map(|suite| suite.command.as_str()))
}

fn is_worth_keeping(suites: &[Suite], results: &TestResults) -> bool {
    let can_run_alone = |case| suites.iter().any(|it| it.can_select() && is_of(it, case));
    results.is_complete()
        && results.failed_checks().next().is_none()
        && results.failed().all(can_run_alone)
        && SuiteProblem::find_all(results).is_empty()
}
