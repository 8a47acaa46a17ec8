//! A lock that every child inherits, so that it is free only when the last of them is gone.

use std::fs::TryLockError;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};

use super::orphans::ProcessMark;
use super::{Moment, interrupt, keeper};
use crate::error::Result;

/// After Karajan is killed, its keepers need a moment to stop their agents. A `resume` in that
/// moment would share the workspace with them, so it waits here.
///
/// The file holds the [`ProcessMark`] of the run's processes, for when nobody was left to stop them.
pub struct InheritedLock {
    file: std::fs::File,
}

impl InheritedLock {
    /// In a run's folder.
    pub const FILE_NAME: &str = "family.lock";

    pub fn acquire(path: &Path) -> Result<Self> {
        Self::end_orphans(path);
        let mut file = fs_err::File::create(path)?.into_file();
        // A run can go on without it, and says so itself if the disk is full.
        let _ = file.write_all(ProcessMark::own().0.to_string().as_bytes());
        // Whatever holds on for longer is no agent: a credential helper that git started, say.
        let patience = keeper::GRACE + Duration::from_secs(5);
        let start = Moment::now();
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < patience
        {
            interrupt::sleep(Duration::from_millis(20))?;
        }
        fcntl(&file, FcntlArg::F_SETFD(FdFlag::empty())).map_err(std::io::Error::from)?;
        Ok(Self { file })
    }

    /// Ends the processes that the lock's last holder left without a keeper.
    pub fn end_orphans(path: &Path) {
        let (mut options, mut text) = (std::fs::File::options(), String::new());
        let file = options.read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path);
        let _ = file.and_then(|file| file.take(64).read_to_string(&mut text));
        if let Some(mark) = ProcessMark::parse(&text) {
            mark.end_orphans();
        }
    }
}

/// A run that comes this far has seen its agents out. git's plumbing may still hold the file.
impl Drop for InheritedLock {
    fn drop(&mut self) {
        let _ = self.file.set_len(0);
        let _ = self.file.unlock();
    }
}
