//! Turns the workspace's refusal to store a file into an objection.

use crate::proof::{Fault, Objection};
use crate::workspace::{RefusalCause, RefusedPath};

impl From<&RefusedPath> for Objection {
    fn from(refusal: &RefusedPath) -> Self {
        let fault = match refusal.cause {
            RefusalCause::Size => Fault::TooLarge,
            RefusalCause::Product => Fault::BuildProduct,
        };
        Self::new(fault, &refusal.path, refusal.explanation())
    }
}
