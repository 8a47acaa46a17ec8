//! The line proof: for every part of a change, a test fails without it, or the part is named.
//! `docs/line-proof.md` describes it for users.
//!
//! Start at [`prove_lines`]. It has three parts:
//!
//! - `trials.rs` undoes or breaks each of the change's `pieces.rs`, and runs a `selection.rs` of the
//!   tests on that variant. `outcomes.rs` turns what they showed into the result.
//! - `signs/` reads the added lines for what no variant can show, such as a stub.
//! - `order.rs` runs the new tests by themselves and in another order.

mod blocking;
mod budget;
mod groups;
mod links;
mod order;
mod outcomes;
mod pieces;
mod requirements;
mod result;
mod selection;
mod signs;
mod statement;
mod text_lines;
mod text_pieces;
mod trials;

use std::time::Duration;

pub use requirements::{CheckedRequirement, RequirementCheck, TaskRequirement};
pub use result::{LineProof, PieceCount, ProvedLines, ToleratedLines, Unproved, UnprovedReason};

use self::budget::TimeBudget;
pub(super) use self::signs::fitted_code;
use super::test_diff::TestDiff;
use super::{Evidence, ProofContext};
use crate::error::Result;
use crate::testing::TestResults;
use crate::workspace::TreeId;

/// A whole change for which the other rules of the proof hold, and whose lines are to be proved.
#[derive(Clone, Copy)]
pub struct LineClaim<'a> {
    pub base: &'a TreeId,
    /// The tree that is to be delivered.
    pub tree: &'a TreeId,
    /// The whole suite's results on `base`.
    pub before: &'a TestResults,
    /// The whole suite's results on `tree`.
    pub after: &'a TestResults,
    /// How long the whole suite took on `tree`, if that is known.
    pub suite_duration: Option<Duration>,
    /// What the other rules saw.
    pub evidence: &'a Evidence,
    /// An earlier tree of the same change, with its line proof. What that proved is not tried
    /// again, if only tests have been added since.
    pub earlier: Option<(&'a TreeId, &'a LineProof)>,
}

/// Finds out which of a change's lines the tests prove.
pub fn prove_lines(context: &mut ProofContext, claim: &LineClaim) -> Result<LineProof> {
    let budget = TimeBudget::start(context.config, claim.suite_duration);
    let change = context.change(claim.base, claim.tree)?;
    let diff = TestDiff::between(&change, claim.before, claim.after, context.tests.suites);
    let mut proof = trials::try_pieces(context, claim, &diff, &budget)?;
    proof.add(signs::find(context, claim, &diff)?);
    proof.add(order::check(context, claim, &diff, &budget)?);
    proof.name_changed_tests(&change);
    Ok(proof)
}
