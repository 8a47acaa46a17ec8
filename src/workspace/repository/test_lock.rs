//! What the test runs of one repository share: the lock that keeps them from overlapping, and the
//! folder of their results.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use crate::error::Result;
use crate::process;
use crate::workspace::Repository;

const POLL: Duration = Duration::from_millis(50);

impl Repository {
    /// The folder in which commands leave their test results, as baselines for later ones.
    pub fn baselines_folder(&self) -> PathBuf {
        self.common_dir.join("karajan-baselines")
    }

    /// Waits for the lock on running tests, which is held until the file is dropped. Several shared
    /// locks can be held at once, and an exclusive lock only alone. `on_wait` is called once if
    /// there is a wait.
    pub fn lock_tests(&self, is_shared: bool, on_wait: impl FnOnce()) -> Result<File> {
        // Locking a folder that git already has leaves no file behind.
        let folder = fs_err::File::open(self.common_dir.join("objects"))?.into_file();
        let mut on_wait = Some(on_wait);
        loop {
            match if is_shared { folder.try_lock_shared() } else { folder.try_lock() } {
                Ok(()) => return Ok(folder),
                Err(TryLockError::Error(error)) => return Err(error.into()),
                Err(TryLockError::WouldBlock) => {
                    if let Some(tell) = on_wait.take() {
                        tell();
                    }
                }
            }
            process::sleep(POLL)?;
        }
    }
}
