//! Turns the workspace's refusal to store a file into an objection.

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
