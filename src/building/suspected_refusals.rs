//! Test results that may be the sandbox's doing.

use std::collections::{BTreeMap, BTreeSet};

use crate::process::Refusal;

/// What has been seen in one workspace, on any tree, that the sandbox may have caused.
#[derive(Debug, Default)]
pub struct SuspectedRefusals {
    /// The tests and files that ended in a permission error, with what may have been refused.
    pub refused: BTreeMap<String, Refusal>,
    /// Those that ended in an error which hides its cause, such as a failed command.
    pub unexplained: BTreeSet<String>,
    /// For each withheld variable, the test files that name it and had a test skipped.
    pub skipped: BTreeMap<String, BTreeSet<String>>,
}
