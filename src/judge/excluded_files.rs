//! Makes an objection of a file that was excluded from a change, because it is too large or is a
//! build product.

use crate::proof::{Fault, Objection};
use crate::workspace::{ExcludedPath, ExclusionCause};

impl From<&ExcludedPath> for Objection {
    fn from(excluded: &ExcludedPath) -> Self {
        let fault = match excluded.cause {
            ExclusionCause::Size => Fault::TooLarge,
            ExclusionCause::Product => Fault::BuildProduct,
        };
        Self::new(fault, &excluded.path, excluded.explanation())
    }
}
