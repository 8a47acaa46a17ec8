//! The records that batches keep: their lists, their claims on tasks, and receipts for removed
//! runs.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{RunFolder, Store, entries, if_found, new_id, write_atomically};
use crate::error::Result;
use crate::process::StopTarget;

const LISTS: &str = "lists";
const CLAIMS: &str = "claims";
const RUNNING: &str = "running";
const LOCK: &str = "lock";

/// A lock on one of the batches' files. The system frees it when its process dies.
#[derive(Debug)]
pub struct BatchLock {
    _file: File,
}

impl Store {
    /// Waits until no other batch is reading or writing the records.
    pub fn lock_batches(&self) -> Result<BatchLock> {
        self.write_batch(".gitignore", b"*\n")?;
        let file = fs_err::File::create(self.batches_path().join(LOCK))?.into_file();
        file.lock()?;
        Ok(BatchLock { _file: file })
    }

    /// The record of each list, with the name of its file.
    pub fn lists<T: DeserializeOwned>(&self) -> Result<Vec<(String, T)>> {
        read_all(&self.batches_path().join(LISTS))
    }

    /// Writes the record of a list, under the name `file`.
    pub fn write_list(&self, file: &str, list: &impl Serialize, _guard: &BatchLock) -> Result<()> {
        self.write_batch(&format!("{LISTS}/{file}"), &serde_json::to_vec(list)?)
    }

    /// The receipts of finished tasks whose runs have been removed.
    pub fn receipts<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        Ok(read_all(&self.receipts_path())?.into_iter().map(|(_, it)| it).collect())
    }

    /// Writes a claim for other batches to see. It holds for as long as the returned lock does.
    pub fn claim(&self, claim: &impl Serialize, _guard: &BatchLock) -> Result<BatchLock> {
        let name = format!("{CLAIMS}/{}", new_id());
        self.write_batch(&name, &serde_json::to_vec(claim)?)?;
        let file = fs_err::File::open(self.batches_path().join(name))?.into_file();
        file.lock()?;
        Ok(BatchLock { _file: file })
    }

    /// The claims of the batches that are running. Those of dead processes are removed.
    pub fn live_claims<T: DeserializeOwned>(&self, _guard: &BatchLock) -> Result<Vec<T>> {
        let (folder, mut live) = (self.batches_path().join(CLAIMS), Vec::new());
        for (name, claim) in read_all(&folder)? {
            let path = folder.join(name);
            match fs_err::File::open(&path)?.into_file().try_lock() {
                Ok(()) => fs_err::remove_file(path)?,
                Err(TryLockError::WouldBlock) => live.push(claim),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
        Ok(live)
    }

    /// Lets `karajan stop` reach this process as a batch, which holds no run between two items.
    /// Each live batch has a numbered folder, and later batches use those folders again.
    pub fn register_batch(&self, _guard: &BatchLock) -> Result<StopTarget> {
        let mut folders =
            (0_u32..).map(|it| self.batches_path().join(RUNNING).join(it.to_string()));
        let folder = folders.find(|it| !StopTarget::is_registered(it)).unwrap_or_default();
        fs_err::create_dir_all(&folder)?;
        StopTarget::register(&folder)
    }

    /// The folders in which a batch may be registered for `karajan stop`.
    pub fn batch_stop_folders(&self) -> Vec<PathBuf> {
        entries(&self.batches_path().join(RUNNING)).collect()
    }

    /// Recreates a removed run's folder from these file names and contents, in one step.
    pub fn restore_run(&self, id: &str, files: &[(&str, &str)]) -> Result<RunFolder> {
        let run = self.run(id.to_owned());
        let draft = tempfile::Builder::new().prefix(".").tempdir_in(run.dir.with_file_name(""))?;
        fs_err::set_permissions(draft.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        for (name, content) in files {
            write_atomically(&draft.path().join(name), content.as_bytes())?;
        }
        fs_err::rename(draft.path(), &run.dir)?;
        self.show_newest().map(|()| run)
    }
}

/// The name and the value of each JSON file in `folder`. Hidden files are skipped, since a draft
/// that a crash left behind has a hidden name.
fn read_all<T: DeserializeOwned>(folder: &Path) -> Result<Vec<(String, T)>> {
    let Some(entries) = if_found(fs_err::read_dir(folder))? else { return Ok(Vec::new()) };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let mut values = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if !name.starts_with('.')
            && let Ok(value) = serde_json::from_slice(&fs_err::read(&path)?)
        {
            values.push((name, value));
        }
    }
    Ok(values)
}
