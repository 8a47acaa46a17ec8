//! One run's folder: its lock and its files.

use std::fs::TryLockError;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::compression::COMPRESSED;
use super::runs::RUNS;
use super::{Journal, Log, Store, if_found, journal, write_atomically};
use crate::error::{Error, Result};
use crate::process::{self, StopTarget};
use crate::text;

const LOCK: &str = "lock";
/// Into how many shares a folder's size limit is divided. Up to four logs grow at once, and the
/// artifacts need room too.
const LOG_SHARES: u64 = 5;

/// The folder that holds one run's journal, artifacts and logs.
#[derive(Debug, Clone)]
pub struct RunFolder {
    pub id: String,
    /// The folder's real path. [`Self::shown_dir`] is the one for messages.
    pub dir: PathBuf,
    pub store: Store,
}

/// The lock that the one process which may change a run holds. The system frees it when that
/// process dies.
#[derive(Debug)]
pub struct RunLock {
    _file: std::fs::File,
    /// It is dropped after the file, so that the run can be resumed as soon as `stop` returns.
    _stop_target: Option<StopTarget>,
}

impl RunFolder {
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    /// The folder's path under `.karajan/`, by which people know it.
    pub fn shown_dir(&self) -> PathBuf {
        self.store.dir.join(RUNS).join(&self.id)
    }

    /// Reserves `bytes` of the disk until the returned file is dropped, for a write that must not
    /// fail.
    pub fn reserve_room(&self, bytes: usize) -> Result<std::fs::File> {
        // Zeros would take no room on a file system that compresses.
        let mut block = [0; 4096];
        let reserved = tempfile::tempfile_in(&self.dir).and_then(|mut file| {
            for _ in 0..bytes.div_ceil(block.len()) {
                fastrand::fill(&mut block);
                file.write_all(&block)?;
            }
            Ok(file)
        });
        reserved.map_err(|error| {
            Error::failed(format!("could not write to {}: {error}", self.shown_dir().display()))
        })
    }

    /// Locks the run, or returns `None` if another process has it.
    pub fn try_lock(&self) -> Result<Option<RunLock>> {
        let file = fs_err::File::create(self.path(LOCK))?.into_file();
        match file.try_lock() {
            Ok(()) => Ok(Some(RunLock { _file: file, _stop_target: None })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Locks the run in order to work on it, and fails if another process is running it. `karajan
    /// stop` reaches this process for as long as it holds the lock.
    pub fn lock(&self) -> Result<RunLock> {
        // `status` takes the lock for an instant to see whether it is free.
        for _ in 0..10 {
            if let Some(lock) = self.try_lock()? {
                return Ok(RunLock {
                    _stop_target: Some(StopTarget::register(&self.dir)?),
                    ..lock
                });
            }
            process::sleep(Duration::from_millis(10))?;
        }
        let problem = format!("run {} is already running", self.id);
        Err(Error::usage(problem, format!("follow it with `karajan logs {} -f`", self.id)))
    }

    /// Whether a process holds the run's lock.
    pub fn is_live(&self) -> bool {
        std::fs::File::open(self.path(LOCK))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn open_journal(&self, _lock: &RunLock) -> Result<Journal> {
        let mut journal = Journal::open(&self.path(Journal::FILE_NAME))?;
        journal.store = Some(self.store.clone());
        self.store.link_at_top(Journal::FILE_NAME);
        Ok(journal)
    }

    pub fn read_journal<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let bytes = self.read_bytes(Journal::FILE_NAME)?.unwrap_or_default();
        journal::parse(&bytes, &self.path(Journal::FILE_NAME))
    }

    /// Replaces a file in one step, and links it from `.karajan/` if it is a public one.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        write_atomically(&self.path(name), content.as_ref())?;
        self.store.link_at_top(name);
        Ok(())
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(name, serde_json::to_string_pretty(value)? + "\n")
    }

    /// The text of a file, or `None` if it is missing. People edit these files, so any encoding
    /// that editors save in is accepted.
    pub fn read(&self, name: &str) -> Result<Option<String>> {
        Ok(self.read_bytes(name)?.map(|bytes| text::decode(&bytes)))
    }

    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let parsed = self.read(name)?.map(|text| serde_json::from_str(&text)).transpose();
        parsed.map_err(|error| {
            let path = self.shown_dir().join(name);
            Error::usage(format!("{}: {error}", path.display()), "correct the file, then try again")
        })
    }

    /// The content of a file, compressed or not, or `None` if it is missing.
    pub fn read_bytes(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.path(name);
        if let Some(bytes) = if_found(fs_err::read(&path))? {
            return Ok(Some(bytes));
        }
        let compressed = if_found(fs_err::File::open(path.with_added_extension(COMPRESSED)))?;
        Ok(compressed.map(zstd::decode_all).transpose()?)
    }

    /// Reads a log from `offset` to its end. Also returns the offset that it read from, which is
    /// smaller if the log has been cut since.
    pub fn read_from(&self, name: &str, offset: u64) -> Result<Option<(u64, Vec<u8>)>> {
        let Ok(mut file) = fs_err::File::open(self.path(name)) else {
            let whole = self.read_bytes(name)?.filter(|_| offset == 0);
            return Ok(whole.map(|bytes| (0, bytes)));
        };
        let start = file.seek(SeekFrom::Start(offset.min(file.metadata()?.len())))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Some((start, bytes)))
    }

    /// The last `limit` bytes of a log.
    pub fn read_tail(&self, name: &str, limit: u64) -> Result<String> {
        let length = self.path(name).metadata().map_or(0, |metadata| metadata.len());
        let (_, bytes) = self.read_from(name, length.saturating_sub(limit))?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Opens a log, which may grow by a share of what the folder has left of its size limit `cap`.
    pub fn log(&self, name: &str, cap: u64) -> Result<Log> {
        let path = self.path(name);
        let length = path.metadata().map_or(0, |metadata| metadata.len());
        let share = cap.saturating_sub(self.size()) / LOG_SHARES;
        let log = Log::open(path, (length + share).min(length.max(cap / LOG_SHARES)))?;
        self.store.link_at_top(name);
        Ok(log)
    }

    /// The total size of the folder's files, in bytes.
    pub fn size(&self) -> u64 {
        self.files().map(|(_, length)| length).sum()
    }

    pub fn remove(&self, _lock: &RunLock) -> Result<()> {
        fs_err::remove_dir_all(&self.dir)?;
        self.store.show_newest()
    }

    /// The path and the size of each file in the folder.
    pub(super) fn files(&self) -> impl Iterator<Item = (PathBuf, u64)> {
        let files = WalkDir::new(&self.dir).into_iter().flatten();
        files.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
            let length = entry.metadata().ok()?.len();
            Some((entry.into_path(), length))
        })
    }
}
