//! A log that can be followed as it grows and never outgrows its limit.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use fs_err::{File, OpenOptions};

use crate::error::Result;

const CUT_MARK: &[u8] = b"\n[... cut here to stay within limits.max_artifact_size ...]\n";

/// A function that removes secrets from a log's output. It takes from the pending bytes those that
/// may be written now, or all of them if the flag says that no more will come, and returns them
/// without their secrets.
pub type Mask = fn(&mut Vec<u8>, bool) -> Vec<u8>;

/// A log file with a size limit, open for appending.
#[derive(Debug)]
pub struct Log {
    file: File,
    length: u64,
    limit: u64,
    mask: Mask,
    /// Output that the mask has held back, since it may be the start of a secret.
    pending: Vec<u8>,
    is_best_effort: bool,
}

impl Log {
    /// Opens the file for appending. Whenever it would outgrow `limit` bytes, its middle is cut
    /// out.
    pub fn open(path: impl Into<PathBuf>, limit: u64) -> Result<Self> {
        let file = OpenOptions::new().create(true).read(true).append(true).open(path)?;
        let (length, mask): (_, Mask) = (file.metadata()?.len(), |it, _| std::mem::take(it));
        let limit = limit.max(1024);
        Ok(Self { length, file, limit, mask, pending: Vec::new(), is_best_effort: false })
    }

    /// Sends all that is written through `mask`.
    pub fn masked(mut self, mask: Mask) -> Self {
        self.mask = mask;
        self
    }

    /// Makes the log ignore failed writes, so that a full disk does not cost a call its reply.
    pub fn best_effort(mut self) -> Self {
        self.is_best_effort = true;
        self
    }

    /// Opens the same file again, for a second writer.
    pub fn reopen(&self) -> Result<Self> {
        Ok(Self::open(self.path(), self.limit)?.masked(self.mask))
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.pending.extend_from_slice(bytes);
        self.write_pending(false).or_else(|it| if self.is_best_effort { Ok(()) } else { Err(it) })
    }

    fn write_pending(&mut self, is_last: bool) -> Result<()> {
        let bytes = (self.mask)(&mut self.pending, is_last);
        for chunk in bytes.chunks(usize::try_from(self.limit / 4).unwrap_or(usize::MAX)) {
            if self.length + chunk.len() as u64 > self.limit {
                self.cut_middle()?;
            }
            self.file.write_all(chunk)?;
            self.length += chunk.len() as u64;
        }
        Ok(())
    }

    pub fn line(&mut self, line: &str) -> Result<()> {
        self.write(format!("{line}\n").as_bytes())
    }

    /// Keeps only the start and the end of the file. It works in place rather than by renaming, so
    /// that `tail -f` goes on following the file.
    fn cut_middle(&mut self) -> Result<()> {
        let head_length = self.limit / 4;
        let mut tail = CUT_MARK.to_vec();
        self.file.seek(SeekFrom::Start(self.length - head_length.min(1 << 20)))?;
        self.file.read_to_end(&mut tail)?;
        self.file.set_len(head_length)?;
        self.file.write_all(&tail)?;
        self.length = head_length + tail.len() as u64;
        Ok(())
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        // If the disk is full, the next write that matters will say so.
        let _ = self.write_pending(true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_keeps_its_head_and_its_tail() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = Log::open(folder.path().join("coder.log"), 2000).unwrap();
        for number in 0..10_000 {
            log.line(&format!("line {number}")).unwrap();
        }
        let text = fs_err::read_to_string(log.path()).unwrap();
        assert!(text.len() <= 2000);
        assert!(text.starts_with("line 0\n") && text.ends_with("line 9998\nline 9999\n"));
        assert_eq!(text.matches("cut here").count(), 1);
    }
}
