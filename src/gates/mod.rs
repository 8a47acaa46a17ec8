//! What Karajan measures for itself: the proof, the quality gate and the security scans.

pub mod runners;
pub mod syntax;
