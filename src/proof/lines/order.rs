use super::*;
pub(super) fn check(
    _: &mut ProofContext,
    _: &LineClaim,
    _: &TestDiff,
    _: &TimeBudget,
) -> Result<Vec<Unproved>> {
    Ok(Default::default())
}
