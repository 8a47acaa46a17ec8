//! Compresses the large files of a finished run, until someone resumes it.

use std::path::{Path, PathBuf};

use super::{Journal, RunFolder, RunLock, write_atomically};
use crate::error::Result;

/// The extension that a compressed file gets.
pub(super) const COMPRESSED: &str = "zst";
/// The size from which a file is compressed. Smaller files stay plain, so that people can open
/// them.
const WORTH_COMPRESSING: u64 = 16 << 10;

impl RunFolder {
    pub fn is_worth_compressing(&self) -> bool {
        !self.bulky_files().is_empty()
    }

    /// Replaces each large file but the journal by a compressed one.
    pub fn compress(&self, _lock: &RunLock) -> Result<()> {
        for path in self.bulky_files() {
            let packed = zstd::stream::read::Encoder::new(fs_err::File::open(&path)?, 3)?;
            write_atomically(&path.with_added_extension(COMPRESSED), packed)?;
            fs_err::remove_file(&path)?;
        }
        Ok(())
    }

    fn bulky_files(&self) -> Vec<PathBuf> {
        let stays = |path: &Path| is_compressed(path) || path.ends_with(Journal::FILE_NAME);
        let bulky =
            self.files().filter(|(path, length)| *length >= WORTH_COMPRESSING && !stays(path));
        bulky.map(|(path, _)| path).collect()
    }

    /// Undoes [`Self::compress`].
    pub fn expand(&self, _lock: &RunLock) -> Result<()> {
        let packed: Vec<_> = self.files().filter(|(path, _)| is_compressed(path)).collect();
        for (path, _) in packed {
            let plain = zstd::Decoder::new(fs_err::File::open(&path)?)?;
            write_atomically(&path.with_extension(""), plain)?;
            fs_err::remove_file(&path)?;
        }
        Ok(())
    }
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == COMPRESSED)
}
