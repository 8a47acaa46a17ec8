use super::*;
pub(super) fn try_pieces(
    _: &mut ProofContext,
    _: &LineClaim,
    _: &TestDiff,
    _: &TimeBudget,
) -> Result<LineProof> {
    Ok(Default::default())
}
