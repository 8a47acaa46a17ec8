//! What can be learnt about an agent without paying for a call.

use std::path::PathBuf;

use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct Diagnosis {
    pub path: PathBuf,
    pub version: Option<String>,
    pub tested_version: Option<&'static str>,
    pub login: String,
    pub billing: String,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Problem {
    /// No call can succeed until this is fixed.
    pub blocking: bool,
    pub what: String,
    pub fix: String,
}
