//! A lock that every child inherits, so that it is free only when the last of them is gone.

use std::fs::TryLockError;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};

use super::{interrupt, keeper};
use crate::error::Result;

/// After Karajan is killed, its keepers need a moment to stop their agents. A `resume` in that
/// moment would share the workspace with them, so it waits here.
pub struct FamilyLock {
    file: std::fs::File,
}

impl FamilyLock {
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = fs_err::File::create(path)?.into_file();
        // Whatever holds on for longer is no agent: a credential helper that git started, say.
        let patience = keeper::GRACE + Duration::from_secs(5);
        let start = Instant::now();
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < patience
        {
            interrupt::sleep(Duration::from_millis(20))?;
        }
        fcntl(&file, FcntlArg::F_SETFD(FdFlag::empty())).map_err(std::io::Error::from)?;
        Ok(Self { file })
    }
}

/// A run that comes this far has seen its agents out. git's plumbing may still hold the file.
impl Drop for FamilyLock {
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
