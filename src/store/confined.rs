//! File operations that stay inside one folder, whatever links a child has left in it.
//!
//! Karajan runs outside the sandbox, so a link that it followed would give a child Karajan's
//! rights. A path is checked and then used, which is sound because a child's processes have ended
//! by then.

use std::fs::Permissions;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use fs_err::File;
use fs_err::os::unix::fs::OpenOptionsExt;
use nix::fcntl::OFlag;

use crate::error::{Error, Result};
use crate::text;

/// A folder that children can write to, with operations that cannot leave it. Links that stay
/// inside it are followed, and no others.
///
/// Each path is either relative to this folder, or absolute.
#[derive(Debug, Clone, Copy)]
pub struct Confined<'a> {
    root: &'a Path,
}

impl<'a> Confined<'a> {
    /// Confines operations to `root`, a folder that Karajan made. If a link has taken its place,
    /// every operation fails.
    pub fn to(root: &'a Path) -> Self {
        Self { root }
    }

    /// The real path that `path` leads to. Fails unless the real path exists and is inside the
    /// folder.
    pub fn resolve(self, path: impl AsRef<Path>) -> io::Result<PathBuf> {
        let (root, path) = (self.real_root()?, self.root.join(path));
        let real = fs_err::canonicalize(&path)?;
        if real.starts_with(root) { Ok(real) } else { Err(self.escape_error(&path)) }
    }

    /// Whether `path` leads to something inside.
    pub fn has(self, path: impl AsRef<Path>) -> bool {
        self.resolve(path).is_ok()
    }

    /// Opens a plain file for reading.
    pub fn open(self, path: impl AsRef<Path>) -> io::Result<File> {
        open_plain_file(&self.resolve(path)?)
    }

    pub fn read(self, path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        read_plain_file(&self.resolve(path)?)
    }

    /// Reads a file, and decodes it as [`text::read`] does.
    pub fn read_text(self, path: impl AsRef<Path>) -> io::Result<String> {
        self.read(path).map(|bytes| text::decode(&bytes))
    }

    /// The real place of the last component of `path`, which is not followed if it is a link.
    pub fn locate(self, path: impl AsRef<Path>) -> io::Result<PathBuf> {
        let path = self.root.join(path);
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(self.escape_error(&path))?;
        Ok(self.resolve(folder)?.join(name))
    }

    /// Removes whatever is at `path`. What lies behind a link that leads out is left alone.
    pub fn remove(self, path: impl AsRef<Path>) -> Result<()> {
        self.check_root()?;
        self.locate(path).map_or(Ok(()), |place| remove_entry(&place))
    }

    /// Makes a folder and those above it, and returns its real path. A link on the way that does
    /// not lead to something inside is replaced, and so is a pipe. A plain file is an error.
    pub fn make_folder(self, path: impl AsRef<Path>) -> Result<PathBuf> {
        self.check_root()?;
        fs_err::create_dir_all(self.root)?;
        let (mut folder, path) = (self.real_root()?, self.root.join(path));
        let inside = path.strip_prefix(self.root).or(path.strip_prefix(&folder));
        for part in inside.map_err(|_| self.escape_error(&path))?.components() {
            let Component::Normal(name) = part else { return Err(self.escape_error(&path).into()) };
            folder.push(name);
            match self.resolve(&folder) {
                Ok(real) if real.is_dir() || real.is_file() => folder = real,
                // Another thread may have made the folder since it was looked for.
                _ if folder.symlink_metadata().is_ok_and(|it| !it.is_dir()) => {
                    remove_entry(&folder)?;
                }
                _ => {}
            }
            fs_err::create_dir_all(&folder)?;
        }
        Ok(folder)
    }

    /// Makes the folders above `path` and removes what is at it. Returns the real path, at which
    /// the caller may create anything.
    pub fn make_way(self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let place = self.make_parent(path.as_ref())?;
        remove_entry(&place).map(|()| place)
    }

    /// Puts a new file in place of whatever is at `path`. The old file is not written to, so its
    /// hard links keep their content.
    pub fn write(self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let place = self.make_parent(path.as_ref())?;
        if place.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            remove_entry(&place)?;
        }
        let write = || -> io::Result<()> {
            let mut draft = tempfile::NamedTempFile::new_in(place.parent().unwrap_or(self.root))?;
            draft.write_all(content.as_ref())?;
            Ok(draft.persist(&place).map(drop)?)
        };
        write().map_err(|it| Error::failed(format!("could not write {}: {it}", place.display())))
    }

    fn make_parent(self, path: &Path) -> Result<PathBuf> {
        let path = self.root.join(path);
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(self.escape_error(&path))?;
        Ok(self.make_folder(folder)?.join(name))
    }

    fn real_root(self) -> io::Result<PathBuf> {
        self.check_root().and_then(|()| fs_err::canonicalize(self.root))
    }

    fn check_root(self) -> io::Result<()> {
        if !self.root.is_symlink() {
            return Ok(());
        }
        let problem = format!("a link has replaced the folder {}; remove it", self.root.display());
        Err(io::Error::new(ErrorKind::PermissionDenied, problem))
    }

    fn escape_error(self, path: &Path) -> io::Error {
        let problem = format!("{} leads out of {}", path.display(), self.root.display());
        io::Error::new(ErrorKind::PermissionDenied, problem)
    }
}

/// Reads a file of an installed package, which a package manager may have linked from anywhere.
/// Nothing but a plain file is read.
pub fn read_installed_text(path: &Path) -> io::Result<String> {
    read_plain_file(path).map(|bytes| text::decode(&bytes))
}

fn read_plain_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_plain_file(path)?.read_to_end(&mut bytes).map(|_| bytes)
}

/// Opens a file for reading, and fails on anything else. An ordinary `open` of a named pipe would
/// wait for a writer for ever.
fn open_plain_file(path: &Path) -> io::Result<File> {
    let flags = OFlag::O_NONBLOCK.bits();
    let file = fs_err::OpenOptions::new().read(true).custom_flags(flags).open(path)?;
    if file.metadata()?.is_file() {
        return Ok(file);
    }
    Err(io::Error::new(ErrorKind::InvalidInput, format!("{} is no plain file", path.display())))
}

/// Removes whatever is at `path`, without following a link there. The folders above it must be
/// Karajan's own: below a folder that a child can write to, use [`Confined::remove`].
pub fn remove_entry(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs_err::remove_dir_all(path).or_else(|_| {
            make_folders_writable(path);
            fs_err::remove_dir_all(path)
        }),
        _ => fs_err::remove_file(path),
    };
    match removed {
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Err(error.into())
        }
        _ => Ok(()),
    }
}

/// Lets the owner write every folder under `top`. Go's module cache and tests of permissions leave
/// read-only ones.
fn make_folders_writable(top: &Path) {
    for entry in walkdir::WalkDir::new(top).follow_root_links(false).into_iter().flatten() {
        if entry.file_type().is_dir() {
            let _ = std::fs::set_permissions(entry.path(), Permissions::from_mode(0o700));
        }
    }
}

#[cfg(test)]
mod tests {
    use fs_err::os::unix::fs::symlink;
    use nix::sys::stat::Mode;

    use super::*;

    /// `root` has links to the folder `outside` and to its file, and one to a folder of its own.
    fn folders() -> (tempfile::TempDir, PathBuf, PathBuf) {
        let top = tempfile::tempdir().unwrap();
        let [root, outside] = ["root", "outside"].map(|name| top.path().join(name));
        for (folder, text) in [(root.join("own"), "inside"), (outside.clone(), "outside")] {
            fs_err::create_dir_all(&folder).unwrap();
            fs_err::write(folder.join("a"), text).unwrap();
        }
        symlink("../outside", root.join("folder")).unwrap();
        symlink(outside.join("a"), root.join("file")).unwrap();
        symlink(outside.join("new"), root.join("dangling")).unwrap();
        symlink(root.join("own"), root.join("alias")).unwrap();
        nix::unistd::mkfifo(&root.join("pipe"), Mode::S_IRWXU).unwrap();
        (top, root, outside)
    }

    const WAYS_OUT: [&str; 7] =
        ["folder/a", "folder/", "file", "dangling", "dangling/a", "pipe", "pipe/a"];

    #[test]
    fn only_plain_files_inside_are_read() {
        let (_top, root, _) = folders();
        assert_eq!(Confined::to(&root).read_text("alias/a").unwrap(), "inside");
        for path in WAYS_OUT.iter().chain(&["../outside/a", "own"]) {
            assert!(Confined::to(&root).read(path).is_err(), "{path}");
        }
    }

    #[test]
    fn nothing_outside_is_written_or_removed() {
        for path in WAYS_OUT {
            let (_top, root, outside) = folders();
            Confined::to(&root).write(path, "new").unwrap();
            assert_eq!(Confined::to(&root).read_text(path.trim_end_matches('/')).unwrap(), "new");
            let (_other, root, other_outside) = folders();
            Confined::to(&root).remove(path).unwrap();
            assert!(Confined::to(&root).write("../outside/a", "new").is_err());
            for outside in [outside, other_outside] {
                assert_eq!(fs_err::read_dir(&outside).unwrap().count(), 1, "{path}");
                assert_eq!(fs_err::read(outside.join("a")).unwrap(), b"outside", "{path}");
            }
        }
    }

    #[test]
    fn a_link_that_stays_inside_is_kept() {
        let (_top, root, _) = folders();
        Confined::to(&root).write("alias/b/c", "new").unwrap();
        Confined::to(&root).remove("alias/a").unwrap();
        assert!(root.join("own/b/c").is_file() && !root.join("own/a").exists());
    }

    #[test]
    fn a_root_that_a_link_has_replaced_is_refused() {
        let (_top, root, _) = folders();
        let link = root.join("folder");
        let confined = Confined::to(&link);
        assert!(confined.read("a").is_err() && confined.remove("a").is_err());
        assert!(confined.write("a", "new").is_err());
    }
}
