use super::*;
pub(super) fn find(_: &mut ProofContext, _: &LineClaim, _: &TestDiff) -> Result<Vec<Unproved>> {
    Ok(Default::default())
}
