//! The objections to files that may not enter the repository.

use crate::proof::{Fault, Objection};
use crate::workspace::{Ground, Refusal};

impl From<&Refusal> for Objection {
    fn from(refusal: &Refusal) -> Self {
        let fault = match refusal.ground {
            Ground::Size => Fault::TooLarge,
            Ground::Product => Fault::BuildProduct,
        };
        Self::new(fault, &refusal.path, refusal.explanation())
    }
}
