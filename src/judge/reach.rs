//! Spares an attempt in a monorepo the suites that its change cannot reach. That is a guess which
//! only saves time, since the tree that is delivered gets every suite.

use super::{Judge, MeasuredProof, SuiteScope, TreeResults};
use crate::change::{Change, ChangedFile, FileKind};
use crate::error::Result;
use crate::languages::{Suite, test_rules};
use crate::limits::LARGEST_TEXT;
use crate::proof::Claim;
use crate::runner::TestCase;
use crate::testing::{SuiteReport, TestResults, is_of};
use crate::text::tokens::has_phrase;
use crate::text::{self, path};
use crate::workspace::TreeId;

impl Judge<'_, '_, '_> {
    /// Proves a claim with only the suites that its change can reach. Returns `None` if all the
    /// suites of `after` have to run. Those that have run by then are not run again.
    pub(super) fn prove_where_reached(
        &mut self,
        claim: &Claim,
        before: &TreeResults,
        after: &TreeResults,
        scope: SuiteScope,
    ) -> Result<Option<MeasuredProof>> {
        if scope == SuiteScope::All || claim.is_repair || after.suites.len() < 2 {
            return Ok(None);
        }
        let change = self.changes.between(claim.step_base, claim.tree)?;
        let suites = self.reached_suites(&after.suites, &change, claim.tree)?;
        tracing::debug!("the change reaches {} of {} suites", suites.len(), after.suites.len());
        if suites.is_empty() || suites.len() == after.suites.len() {
            return Ok(None);
        }
        let is_reached = |case: &TestCase| suites.iter().any(|suite| is_of(suite, case));
        let claim = Claim { before: &claim.before.with_only(is_reached), ..*claim };
        let reached = TreeResults { suites: suites.clone(), ..after.clone() };
        let mut measured = self.prove_in(&claim, before, reached)?;
        let objections = &measured.proof.objections;
        if measured.needs_baseline || objections.iter().any(|it| it.fault.is_test_failure()) {
            return Ok(Some(measured));
        } else if scope == SuiteScope::ReachedFirst || !objections.is_empty() {
            // The red test may be in another suite.
            return Ok(None);
        }
        let others = before.results.cases().filter(|case| !is_reached(case)).cloned();
        let results =
            TestResults::from(SuiteReport::from(measured.after.results)).updated_by(others);
        measured.after = TreeResults { results, duration_ms: before.duration_ms, ..after.clone() };
        measured.proof.evidence.lacks_suites = true;
        Ok(Some(measured))
    }

    /// The suites that have a changed file, and those whose manifests name the folder of a suite
    /// that is reached. `tree` is the changed tree.
    fn reached_suites(
        &self,
        suites: &[Suite],
        change: &Change,
        tree: &TreeId,
    ) -> Result<Vec<Suite>> {
        let mut is_reached = vec![false; suites.len()];
        for file in change.files.iter().filter(|file| !is_only_prose(file)) {
            let has_file = |suite: &Suite| path::below(&suite.dir, &file.path).is_some();
            let is_covered = suites.iter().any(|suite| suite.covers(&file.path));
            let is_shared = !suites.iter().any(has_file);
            for (suite, is_reached) in suites.iter().zip(&mut is_reached) {
                *is_reached |=
                    is_shared || suite.covers(&file.path) || (!is_covered && has_file(suite));
            }
        }
        let manifests = suites.iter().map(|suite| self.manifests_of(suite, tree));
        let manifests = manifests.collect::<Result<Vec<String>>>()?;
        let reached = |flags: &[bool]| -> Vec<Suite> {
            suites.iter().zip(flags).filter(|(_, it)| **it).map(|(it, _)| it.clone()).collect()
        };
        loop {
            let found = reached(&is_reached);
            for (text, is_reached) in manifests.iter().zip(&mut is_reached) {
                *is_reached |= found.iter().any(|it| has_phrase(text, path::file_name(&it.dir)));
            }
            if reached(&is_reached).len() == found.len() {
                return Ok(found);
            }
        }
    }

    /// The text of the manifests in a suite's folder.
    fn manifests_of(&self, suite: &Suite, tree: &TreeId) -> Result<String> {
        let mut all = String::new();
        for name in test_rules().flat_map(|it| it.project_files.split_whitespace()) {
            let file = path::join_inside(&suite.dir, name);
            let bytes = self.repository.small_file_in(tree, &file, LARGEST_TEXT)?;
            all += &text::decode(&bytes.unwrap_or_default());
        }
        Ok(all)
    }
}

fn is_only_prose(file: &ChangedFile) -> bool {
    file.kind == FileKind::Other && file.path.ends_with(".md")
}
