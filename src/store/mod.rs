//! What Karajan keeps on disk: a folder for each run, with its journal, artifacts and logs.

mod log;

pub use log::Log;
