//! The proof: the tests failed before the change and pass after it. `docs/proof.md` has the rules.
//!
//! It looks only at git trees and at tests that it runs itself, so `run` and `verify` share it.

mod allowance;
mod exam;
mod first_look;
mod frozen;
mod green;
mod lab;
mod lineage;
mod must_fail;
mod mutation;
mod overlay;
mod red;
mod results;
mod retirement;
mod source;
mod statement;
mod survey;
mod verdict;
mod weakening;

pub use allowance::{Allowance, Violation, allow_suppressions};
pub use exam::{Mistake, Paper};
pub use first_look::{FirstLook, first_look};
pub use lab::Lab;
pub use results::Results;
pub use retirement::Retirement;
pub use source::check_allowed_rules;
pub use statement::{Mark, Statement};
pub use survey::{Survey, survey};
pub use verdict::{Evidence, Fault, Objection, Probe, Proof, Verdict};

use super::change::Change;
use super::runners::Case;
use crate::error::Result;
use crate::workspace::TreeId;

/// What a change says of itself.
pub struct Claim<'a> {
    /// Where red is looked for.
    pub base: &'a TreeId,
    /// Where this step began. For a change of one step, it is the base.
    pub start: &'a TreeId,
    /// The results on `start`.
    pub before: &'a Results,
    /// The test side as its writer left it, if a coder has worked on the tree since.
    pub frozen: Option<&'a TreeId>,
    pub tree: &'a TreeId,
    /// The task is to change behaviour, so red is needed even if no source changed.
    pub expects_red: bool,
    /// Why red need not be seen.
    pub waiver: Option<&'a str>,
    pub retired: &'a [Retirement],
    /// The source rules that the change may break.
    pub allowed: &'a [Allowance],
}

/// A proof in progress. Each rule is a file that adds to it.
struct Prover<'a, 'lab> {
    lab: &'a mut Lab<'lab>,
    claim: &'a Claim<'a>,
    change: &'a Change,
    verdict: Verdict,
}

/// Also returns the whole suite's results on the claim's tree, if the proof got that far.
pub fn prove(lab: &mut Lab, claim: &Claim) -> Result<(Verdict, Results)> {
    let change = lab.change(claim.start, claim.tree)?;
    lab.workspace.discard(change.files.iter().map(|file| file.exact_path()))?;
    let mut prover = Prover { lab, claim, change: &change, verdict: Verdict::default() };
    let results = prover.apply_rules()?;
    let Prover { lab, mut verdict, .. } = prover;
    if !verdict.objections.is_empty() {
        verdict.evidence.proof = None;
    }
    lab.workspace.restore(claim.tree)?;
    Ok((verdict, results))
}

impl Prover<'_, '_> {
    /// Cheap rules first, and none after an objection: later ones would only echo it.
    fn apply_rules(&mut self) -> Result<Results> {
        self.check_source();
        if self.holds() {
            self.run_own_tests()?;
        }
        if !self.holds() {
            return Ok(Results::default());
        }
        let after = self.lab.run("the whole suite", self.claim.tree, None)?;
        let lineage =
            lineage::Lineage::trace(self.change, self.claim.before, &after, self.lab.suites);
        self.check_green(&after, &lineage)?;
        if self.holds() {
            self.check_frozen_tests(&after)?;
        }
        let mut overlay = overlay::Overlay::default();
        let mut doubt = None;
        if self.holds() {
            doubt = self.check_red(&after, &lineage, &mut overlay)?;
        }
        if self.holds() {
            self.check_weakening(&lineage, &mut overlay)?;
        }
        if let Some(doubt) = doubt.filter(|_| self.holds()) {
            self.check_mutants(&lineage, doubt)?;
        }
        drop(lineage);
        Ok(after)
    }

    /// Where these tests are, and the other changed test files, which may affect them.
    fn files_around<'c>(&self, cases: impl IntoIterator<Item = &'c Case>) -> Option<Vec<String>> {
        let mut files = [results::files_of(cases)?, self.change.test_files()].concat();
        files.sort();
        files.dedup();
        Some(files)
    }

    fn holds(&self) -> bool {
        self.verdict.objections.is_empty()
    }

    fn object(&mut self, fault: Fault, subject: impl Into<String>, detail: impl Into<String>) {
        self.verdict.objections.push(Objection::new(fault, subject, detail));
    }

    fn evidence(&mut self) -> &mut Evidence {
        &mut self.verdict.evidence
    }
}
