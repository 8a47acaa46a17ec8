//! What Karajan keeps on disk: a folder for each run, with its journal, artifacts and logs.
//!
//! Start at [`Store`], which finds a project's runs, and [`RunFolder`], which is one run. The
//! folder also has the file operations that other layers share: [`write_atomically`], and
//! [`Confined`] for folders that children can write.

mod artifact;
mod atomic;
mod authorship;
mod batches;
mod compression;
mod confined;
mod journal;
mod links;
mod log;
mod paths;
mod run_folder;
mod runs;
mod storage;

pub use artifact::Artifact;
pub use atomic::{write_atomically, write_json};
pub use batches::BatchLock;
pub use confined::{Confined, read_installed_text, remove_entry};
pub use journal::Journal;
pub use log::Log;
pub use paths::{create_private_folder, entries, file_name, if_found, is_real_folder, read_json};
pub use run_folder::{RunFolder, RunLock};
pub use runs::{FOLDER_NAME, Store, id_at_start, new_id};
pub use storage::STORAGE_FOLDER;
