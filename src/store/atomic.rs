//! Writes that leave a file whole even after a crash.

use std::io::{self, Read};
use std::path::Path;

use crate::error::{Error, Result};

/// Writes `value` as JSON, with [`write_atomically`].
pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_atomically(path, serde_json::to_vec(value)?.as_slice())
}

/// Replaces the file at `path` in one step, so that it holds either all of `content` or what it
/// held before. Only its owner can read it.
pub fn write_atomically(path: &Path, mut content: impl Read) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut write = || -> io::Result<()> {
        fs_err::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        io::copy(&mut content, draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        std::fs::File::open(folder)?.sync_all()
    };
    write().map_err(|error| Error::failed(format!("could not write {}: {error}", path.display())))
}
