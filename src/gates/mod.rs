//! What Karajan measures for itself: the proof, the quality gate and the security scans.

pub mod analysis;
pub mod change;
mod changed_file;
pub mod judge;
pub mod proof;
pub mod runners;
pub mod secrets;
pub mod syntax;
pub mod testbed;
pub mod testing;

use changed_file::ChangedFile;
