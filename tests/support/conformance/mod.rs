//! The definition of the conformance suite: its cases, and the data that each language gives.
//!
//! The quick tier checks that the data is complete, and the full tier runs it.

mod cases;
mod data;

pub use cases::{BASE, CASES, Case, Probe, Subject, Verdict};
pub use data::{Capability, FileChanges, LanguageData, language_folders};
