//! The bulky files of a finished run, packed until someone resumes it.

use std::path::{Path, PathBuf};

use super::{Journal, RunFolder, RunLock, write_atomically};
use crate::error::Result;

pub(super) const COMPRESSED: &str = "zst";
/// Smaller files stay as they are, where people can open them.
const WORTH_COMPRESSING: u64 = 16 << 10;

impl RunFolder {
    pub fn is_worth_compressing(&self) -> bool {
        !self.bulky_files().is_empty()
    }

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
