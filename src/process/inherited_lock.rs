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

/// A run's lock file, which stays locked for as long as any of its processes lives.
///
/// After Karajan is killed, its keepers need a moment to stop their agents. A `resume` in that
/// moment would share the workspace with them, so it waits for this lock. The file also holds the
/// [`ProcessMark`] of the run's processes, so that they can be found if no keeper was left to stop
/// them.
pub struct InheritedLock {
    file: std::fs::File,
}

impl InheritedLock {
    /// The name of the lock file in a run's folder. The stored name is kept for compatibility.
    pub const FILE_NAME: &str = "family.lock";

    /// Ends the last holder's orphans, and takes the lock. It waits a few seconds for it at most,
    /// and then goes on without it.
    pub fn acquire(path: &Path) -> Result<Self> {
        Self::end_orphans(path);
        let mut file = fs_err::File::create(path)?.into_file();
        // A run can go on without the mark, and reports a full disk by itself.
        let _ = file.write_all(ProcessMark::own().0.to_string().as_bytes());
        // What holds the lock for longer is not an agent, but perhaps a credential helper that git
        // started.
        let (start, limit) = (Moment::now(), keeper::GRACE + Duration::from_secs(5));
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < limit {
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

/// Clears the mark and unlocks the file. The run's agents have ended by now, but git's plumbing may
/// still have the file open.
impl Drop for InheritedLock {
    fn drop(&mut self) {
        let _ = self.file.set_len(0);
        let _ = self.file.unlock();
    }
}
