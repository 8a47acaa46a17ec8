//! Test results that the sandbox may have caused.

use std::collections::{BTreeMap, BTreeSet};

use crate::process::SandboxDenial;

/// The test results in one workspace, on any tree, that the sandbox may have caused. The verdict
/// mentions them, so that the user knows what to allow.
#[derive(Debug, Default)]
pub struct SuspectedDenials {
    /// The tests and files that ended in a permission error, each with what the sandbox may have
    /// denied.
    pub denied: BTreeMap<String, SandboxDenial>,
    /// The tests and files that ended in an error which hides its cause, such as a failed command.
    pub unexplained: BTreeSet<String>,
    /// For each withheld variable, the test files that name it and had a test skipped.
    pub skipped: BTreeMap<String, BTreeSet<String>>,
}
