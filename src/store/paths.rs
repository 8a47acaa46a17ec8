//! Questions about files and folders, to which a missing one is an ordinary answer.

use std::path::{Path, PathBuf};

/// Whether `path` is a folder, and not a link to one.
pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_dir())
}

/// The paths in `folder`. They are all listed first, so the caller may change the folder.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect::<Vec<_>>().into_iter()
}

/// The last part of `path`, or an empty text if that is not UTF-8.
pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The value in one of Karajan's own files, or `None` if the file is missing or damaged.
pub fn read_json<T: serde::de::DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(file).ok()?).ok()
}
