//! A place for a workspace that belongs to no run.

use std::path::PathBuf;

use crate::error::Result;
use crate::store;
use crate::workspace::{Repository, WorkspacePlace};

const PREFIX: &str = "verify-";
const LOGS_KEPT: usize = 10;

/// A place for the workspace of one `verify`. Dropping it removes the workspace, and leaves the log
/// for a while.
pub struct TemporaryPlace {
    pub place: WorkspacePlace,
    pub log: PathBuf,
    repository: Repository,
    /// A lock on the log, which tells a place in use from one whose process was killed.
    _lock: std::fs::File,
}

impl TemporaryPlace {
    pub fn new(repository: &Repository) -> Result<Self> {
        let place = WorkspacePlace::new(&format!("{PREFIX}{}", store::new_id()), false)?;
        remove_abandoned(repository)?;
        let log = place.home.with_extension("log");
        let lock = fs_err::File::create(&log)?.into_file();
        lock.lock()?;
        Ok(Self { place, log, repository: repository.clone(), _lock: lock })
    }
}

impl Drop for TemporaryPlace {
    fn drop(&mut self) {
        // Whatever is left is removed later, with the abandoned places.
        let _ = self.place.remove(&self.repository);
    }
}

/// Removes the workspaces of killed processes, and all but the newest logs.
fn remove_abandoned(repository: &Repository) -> Result<()> {
    let entries = WorkspacePlace::parent_folders()?.into_iter().flat_map(|it| store::entries(&it));
    let is_log = |path: &PathBuf| store::file_name(path).starts_with(PREFIX) && path.is_file();
    let mut logs: Vec<_> = entries.filter(is_log).collect();
    logs.sort_by(|a, b| b.file_name().cmp(&a.file_name()));
    logs.dedup();
    for (age, log) in logs.iter().enumerate() {
        // An empty log may be one that its process is about to lock.
        let is_free = |file: std::fs::File| {
            file.metadata().is_ok_and(|it| it.len() > 0) && file.try_lock().is_ok()
        };
        let place = WorkspacePlace { home: log.with_extension(""), in_place: false };
        if (age >= LOGS_KEPT || place.home.exists()) && std::fs::File::open(log).is_ok_and(is_free)
        {
            // Two processes may be doing this at once, so a failure is ignored.
            let _ = place.remove(repository);
            let _ = std::fs::remove_file(log);
        }
    }
    Ok(())
}
