//! A location for a workspace that belongs to no run.

use std::path::PathBuf;

use crate::error::Result;
use crate::workspace::{Repository, WorkspaceLocation};
use crate::{process, store};

const PREFIX: &str = "verify-";
const LOGS_KEPT: usize = 10;

/// A location for the workspace of one `verify`. Dropping it releases the workspace, and leaves the
/// log for a while.
pub struct TemporaryLocation {
    pub location: WorkspaceLocation,
    pub log: PathBuf,
    repository: Repository,
    /// A lock on the log, which tells a location in use from one whose process was killed.
    _lock: std::fs::File,
}

impl TemporaryLocation {
    pub fn new(repository: &Repository) -> Result<Self> {
        let location = WorkspaceLocation::new(&format!("{PREFIX}{}", store::new_id()), false)?;
        Self::remove_abandoned(repository)?;
        let log = location.dir.with_extension("log");
        let lock = fs_err::File::create(&log)?.into_file();
        lock.lock()?;
        Ok(Self { location, log, repository: repository.clone(), _lock: lock })
    }

    /// Removes the workspaces of killed processes, and all but the newest logs.
    pub fn remove_abandoned(repository: &Repository) -> Result<()> {
        let entries =
            WorkspaceLocation::parent_folders()?.into_iter().flat_map(|it| store::entries(&it));
        let is_log = |path: &PathBuf| store::file_name(path).starts_with(PREFIX) && path.is_file();
        let mut logs: Vec<_> = entries.filter(is_log).collect();
        logs.sort_by(|a, b| b.file_name().cmp(&a.file_name()));
        logs.dedup();
        for (age, log) in logs.iter().enumerate() {
            // An empty log may be one that its process is about to lock.
            let is_free = |file: std::fs::File| {
                file.metadata().is_ok_and(|it| it.len() > 0) && file.try_lock().is_ok()
            };
            let location = WorkspaceLocation { dir: log.with_extension(""), in_place: false };
            if (age >= LOGS_KEPT || location.dir.exists())
                && std::fs::File::open(log).is_ok_and(is_free)
            {
                // Two processes may be doing this at once, so a failure is ignored.
                let _ = location.remove(repository);
                let _ = std::fs::remove_file(log);
            }
        }
        Ok(())
    }
}

impl Drop for TemporaryLocation {
    fn drop(&mut self) {
        // Whatever is left is removed later, with the abandoned locations.
        let _ = process::clean_up(|| self.location.release(&self.repository));
    }
}

impl WorkspaceLocation {
    /// Whether this is the location of a workspace that belongs to no run, and so has no agents.
    pub(in crate::workspace) fn is_temporary(&self) -> bool {
        store::file_name(&self.dir).starts_with(PREFIX)
    }
}
