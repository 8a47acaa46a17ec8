//! The one sequence by which `run` and `verify` judge a change: install and build, the secret scan,
//! the proof, and then the linters and scanners.
//!
//! Start at [`Judge::measure_base`], which runs the tests on the base, and [`Judge::prove_claim`],
//! which proves a change against those results. `recall.rs` has the ways to a baseline that cost
//! less. No agent takes part: the role that rules on
//! exceptions is the *arbiter*.

mod analysis;
mod baseline;
mod cache;
mod excluded_files;
mod reach;
mod recall;
mod sandbox_notes;
mod suites;
mod tree_results;

pub use analysis::{leaked_secrets, run_checks};
pub use baseline::{BaseResults, no_baseline_error};
pub use tree_results::TreeResults;

use crate::building::{ProgressSink, Readiness, TreeBuilder};
use crate::change::{ChangeStore, ChangedFile};
use crate::config::Role;
use crate::error::Result;
use crate::languages::Suite;
use crate::proof::{
    Claim, Fault, FinishedProof, LineClaim, LineProof, Objection, ProofContext, ProofResult, prove,
    prove_lines,
};
use crate::testing::{TestExecutor, TestMemory, TestResults, WorkspaceHost};
use crate::workspace::{Repository, TreeId};

/// Measures and judges trees in one workspace, for as long as one stage lasts.
pub struct Judge<'a, 'c, 'm> {
    builder: &'a mut TreeBuilder<'c>,
    changes: &'a ChangeStore,
    sink: &'a mut ProgressSink<'m>,
    memory: &'a mut TestMemory,
    repository: Repository,
}

/// The result of the proof on one tree, with the test results that it rests on.
#[derive(Default)]
pub struct MeasuredProof {
    pub proof: ProofResult,
    /// The results on the claim's `step_base`, with what the proof has measured of them.
    pub before: TestResults,
    /// The tree's suites and their results. The results are empty if the proof stopped before the
    /// whole suite ran.
    pub after: TreeResults,
    /// Whether the claim has to be proved again, after [`Judge::measure_base`].
    pub needs_baseline: bool,
}

/// The suites that a proof has to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SuiteScope {
    All,
    /// All, unless the tests fail in one that the change can reach.
    ReachedFirst,
    /// Only those that the change can reach. The others keep their results from before the change.
    Reached,
}

impl<'a, 'c, 'm> Judge<'a, 'c, 'm> {
    pub fn new(
        builder: &'a mut TreeBuilder<'c>,
        changes: &'a ChangeStore,
        sink: &'a mut ProgressSink<'m>,
        memory: &'a mut TestMemory,
    ) -> Self {
        let repository = builder.workspace.repository().clone();
        Self { builder, changes, sink, memory, repository }
    }

    /// Installs, builds, scans for secrets and proves a claim. [`run_checks`] does the rest of the
    /// sequence. `before` has the suites and the results of the claim's `step_base`.
    pub fn prove_claim(
        &mut self,
        claim: &Claim,
        before: &TreeResults,
        scope: SuiteScope,
    ) -> Result<MeasuredProof> {
        let measured = self.build_and_prove(claim, before, scope)?;
        let ProofResult { objections, evidence } = &measured.proof;
        let has_excuse = objections.is_empty() && !evidence.old_failures.is_empty();
        if !has_excuse || !self.builder.base_lacked_dependencies(claim.step_base, claim.tree)? {
            return Ok(measured);
        }
        tracing::debug!("the old failures may be for want of a package, so the base runs again");
        let before = self.measure_base(claim.step_base)?.measured;
        let claim = Claim { before: &before.results, is_before_recalled: false, ..*claim };
        self.build_and_prove(&claim, &before, scope)
    }

    fn build_and_prove(
        &mut self,
        claim: &Claim,
        before: &TreeResults,
        scope: SuiteScope,
    ) -> Result<MeasuredProof> {
        let edited = self.changes.between(claim.step_base, claim.tree)?;
        let paths = edited.files.iter().map(ChangedFile::exact_path);
        self.builder.workspace.force_fresh_checkout_of(paths)?;
        let mut objections = match self.builder.prepare(claim.tree, self.sink)? {
            Readiness::InstallFailed(output) => vec![Objection::new(Fault::Setup, "", output)],
            Readiness::BuildFailed(output) => vec![Objection::new(Fault::Build, "", output)],
            Readiness::Ready => Vec::new(),
        };
        let after = self.suites_after(before);
        self.changes.record_reported_tests(&after.suites, &[]);
        let whole = self.changes.between(claim.run_base, claim.tree)?;
        objections.extend(leaked_secrets(&whole, self.builder.config));
        if let Some(objection) = objections.first() {
            tracing::debug!("the proof is skipped: {objection}");
            let needs_baseline = before.is_recalled && objection.fault == Fault::Build;
            let proof = ProofResult { objections, ..ProofResult::default() };
            return Ok(MeasuredProof { proof, after, needs_baseline, ..MeasuredProof::default() });
        }
        let mut measured = match self.prove_where_reached(claim, before, &after, scope)? {
            Some(measured) => measured,
            None => self.prove_in(claim, before, after)?,
        };
        let MeasuredProof { proof, after, needs_baseline, .. } = &mut measured;
        if *needs_baseline {
            tracing::debug!("the proof needs the whole suite's results on the base");
            return Ok(measured);
        }
        // The proof tried other trees. The agents and analysers must find the claim's tree in the
        // workspace.
        self.builder.prepare(claim.tree, self.sink)?;
        let notes = self.builder.notes(claim.red_base, claim.tree)?;
        proof.evidence.generated = notes.generated;
        proof.evidence.not_checked.extend(notes.not_checked);
        proof.evidence.not_checked.extend(after.unchecked.iter().map(ToString::to_string));
        sandbox_notes::add_to(proof, &self.builder.suspected_denials);
        if proof.objections.is_empty() && !proof.evidence.lacks_suites {
            let writes_files = self.memory.trees_that_write.contains(claim.tree);
            self.keep_as_baseline(claim.tree, after, writes_files)?;
        }
        Ok(measured)
    }

    /// Applies the rules of the proof with the suites of `after`, and fills in their results.
    fn prove_in(
        &mut self,
        claim: &Claim,
        before: &TreeResults,
        mut after: TreeResults,
    ) -> Result<MeasuredProof> {
        let mut context = self.proof_context(&after.suites, before)?;
        let finished = prove(&mut context, claim)?;
        let duration = context.tests.suite_duration();
        drop(context);
        after.set_results(finished.after, duration);
        let FinishedProof { result: proof, before, needs_baseline, .. } = finished;
        Ok(MeasuredProof { proof, before, after, needs_baseline })
    }

    /// Proves the lines of a whole change for which [`Self::prove_claim`] holds. `after` has the
    /// suites of the claim's tree.
    pub fn prove_lines(&mut self, claim: &LineClaim, after: &TreeResults) -> Result<LineProof> {
        self.changes.record_reported_tests(&after.suites, after.results.cases());
        let lines = prove_lines(&mut self.proof_context(&after.suites, after)?, claim)?;
        self.builder.prepare(claim.tree, self.sink).map(|_| lines)
    }

    /// Runs `work` with the suites of `tree`, and leaves the workspace at that tree.
    pub fn with_proof_context<T>(
        &mut self,
        tree: &TreeId,
        before: &TreeResults,
        work: impl FnOnce(&mut ProofContext) -> Result<T>,
    ) -> Result<T> {
        self.builder.workspace.restore(tree)?;
        let suites = self.suites_after(before).suites;
        self.changes.record_reported_tests(&suites, &[]);
        let done = work(&mut self.proof_context(&suites, before)?)?;
        self.builder.prepare(tree, self.sink).map(|_| done)
    }

    fn proof_context<'l>(
        &'l mut self,
        suites: &'l [Suite],
        before: &TreeResults,
    ) -> Result<ProofContext<'l>> {
        let (config, scratch) = (self.builder.config, self.builder.workspace.scratch_parent()?);
        let host = WorkspaceHost { builder: self.builder, sink: self.sink };
        let tests = TestExecutor {
            host: Box::new(host),
            suites,
            memory: self.memory,
            timeout: config.limits.timeout_for(Role::TestRun),
            earlier_duration: before.duration(),
        };
        let (changes, repository) = (self.changes, &self.repository);
        Ok(ProofContext { tests, changes, repository, config, scratch })
    }
}
