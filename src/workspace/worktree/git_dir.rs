//! The git directory that agents and tests see. They may do anything to it, so Karajan writes it
//! and never lets its own git read it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::Result;
use crate::store::remove_entry;
use crate::workspace::CommitId;
use crate::workspace::files::{FileStamp, stamp};

/// The folders that git, or a tool that installs hooks, expects to find even when they are empty.
const FOLDERS: &[&str] = &["hooks", "info", "objects/pack", "refs/heads", "refs/tags"];
/// Where git puts the repository of a submodule that it clones.
const MODULES: &str = "modules";

/// The files of a git directory, by their paths in it.
pub type GitDirFiles = BTreeMap<PathBuf, GitDirFile>;

/// One file of a git directory, as it is to be written.
#[derive(Debug)]
pub struct GitDirFile {
    content: Vec<u8>,
    is_executable: bool,
    /// The time to give the file. git compares an index's time with its files' to notice edits made
    /// in the same second.
    modified: Option<SystemTime>,
    /// The file's stamp when it was last written, by which a child's edit is noticed.
    written: Option<FileStamp>,
}

/// A git directory, and what it holds whenever a role or a test starts.
#[derive(Debug)]
pub struct GitDir {
    folder: PathBuf,
    files: GitDirFiles,
    /// The `.git` file that leads here, unless the folder is the `.git` itself.
    pointer: Option<(PathBuf, GitDirFile)>,
    head: Option<CommitId>,
    /// Whether the submodules that a set-up command cloned stay, since Karajan cannot remake them.
    pub keeps_modules: bool,
}

impl GitDir {
    /// A git directory at `folder` for the files in `root`. Nothing is written before
    /// [`GitDir::reset`].
    pub fn new(folder: PathBuf, root: &Path, files: GitDirFiles) -> Self {
        let dot_git = root.join(".git");
        let line = [b"gitdir: ", folder.as_os_str().as_bytes(), b"\n"].concat();
        let pointer = (dot_git != folder).then(|| (dot_git, GitDirFile::new(line)));
        Self { keeps_modules: pointer.is_some(), folder, files, pointer, head: None }
    }

    pub fn is_at(&self, commit: &CommitId) -> bool {
        self.head.as_ref() == Some(commit)
    }

    /// Detaches HEAD at `commit`, whose files the index at `index` lists, from the next reset on.
    pub fn set_head(&mut self, commit: &CommitId, index: &Path) -> Result<()> {
        self.files.insert("index".into(), GitDirFile::read(index)?);
        self.files.insert("HEAD".into(), GitDirFile::new(format!("{commit}\n")));
        self.head = Some(commit.clone());
        Ok(())
    }

    /// Undoes whatever was done to the directory, without following a link and without running git.
    pub fn reset(&mut self) -> Result<()> {
        let parents = self.files.keys().filter_map(|path| path.parent());
        let innermost = parents.chain(FOLDERS.iter().map(Path::new));
        // Sorted, so a folder is known to be no link before anything in it is touched.
        let folders: BTreeSet<&Path> = innermost.flat_map(Path::ancestors).collect();
        for folder in &folders {
            let full_path: PathBuf = self.folder.join(folder).components().collect();
            make_folder(&full_path)?;
            for entry in fs_err::read_dir(&full_path)? {
                let entry = entry?;
                let path = folder.join(entry.file_name());
                let is_kept =
                    self.keeps_modules && path == Path::new(MODULES) && entry.file_type()?.is_dir();
                if !(is_kept || folders.contains(&*path) || self.files.contains_key(&path)) {
                    remove_entry(&entry.path())?;
                }
            }
        }
        for (path, file) in &mut self.files {
            file.write_if_changed(&self.folder.join(path))?;
        }
        self.pointer.iter_mut().try_for_each(|(path, file)| file.write_if_changed(path))
    }
}

impl GitDirFile {
    pub fn new(content: impl Into<Vec<u8>>) -> Self {
        Self { content: content.into(), is_executable: false, modified: None, written: None }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let metadata = fs_err::metadata(path)?;
        Ok(Self {
            is_executable: metadata.mode() & 0o100 != 0,
            modified: Some(metadata.modified()?),
            ..Self::new(fs_err::read(path)?)
        })
    }

    fn write_if_changed(&mut self, path: &Path) -> Result<()> {
        let current = || path.symlink_metadata().ok().map(|it| stamp(&it));
        if self.written.is_some() && self.written == current() {
            return Ok(());
        }
        remove_entry(path)?;
        let mut file = fs_err::File::create_new(path)?;
        file.write_all(&self.content)?;
        if self.is_executable {
            file.set_permissions(Permissions::from_mode(0o700))?;
        }
        self.modified.map(|time| file.file().set_modified(time)).transpose()?;
        drop(file);
        self.written = current();
        Ok(())
    }
}

/// Makes `path` a folder that its owner can use. One that exists is not replaced, because a sandbox
/// knows it by its inode.
fn make_folder(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() && found.mode() & 0o700 == 0o700 => Ok(()),
        Ok(found) if found.is_dir() => {
            Ok(fs_err::set_permissions(path, Permissions::from_mode(0o700))?)
        }
        _ => {
            remove_entry(path)?;
            Ok(fs_err::create_dir(path)?)
        }
    }
}
