//! The folder in which `apply` works. It lies in the checkout, so that a file moves in by a rename.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::AGAIN;
use super::files::{failure, look};
use crate::error::{Error, Result};
use crate::store::{self, remove_entry};

pub(super) const NAME: &str = ".karajan-apply";
const WORK: &str = "work";
/// The folder of the new files, by their paths in the checkout.
const NEW: &str = "new";
/// The folder of the user's files that were replaced.
const OLD: &str = "old";
const PLAN: &str = "plan.json";

/// The folder in which `apply` prepares new files and keeps the replaced ones.
pub(super) struct Staging<'a> {
    /// The top of the checkout.
    pub root: &'a Path,
    folder: PathBuf,
}

impl<'a> Staging<'a> {
    /// The staging folder of the checkout at `root`, without creating it. Fails if a file or a link
    /// is in its place.
    pub fn of(root: &'a Path) -> Result<Self> {
        let work = Path::new(NAME).join(WORK);
        for path in [NAME.into(), work.join(NEW), work.join(OLD), work] {
            if look(root, &path).map_err(failure("read", &path))?.is_some_and(|it| !it.is_dir()) {
                let problem = format!("`apply` needs {} for a folder of its own", path.display());
                return Err(Error::usage(problem, format!("move that away, {AGAIN}")));
            }
        }
        Ok(Self { root, folder: root.join(NAME) })
    }

    pub fn create(&self) -> Result<()> {
        let create = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            let ignore = self.folder.join(".gitignore");
            let _ = fs::remove_file(&ignore);
            fs::File::create_new(ignore)?.write_all(b"*\n")?;
            [NEW, OLD].iter().try_for_each(|name| fs::create_dir_all(self.path(name)))
        };
        create().map_err(failure("make", &self.folder))
    }

    /// The path of a scratch file.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(WORK).join(name)
    }

    /// Where the new version of the checkout's `path` waits.
    pub fn incoming(&self, path: impl AsRef<Path>) -> PathBuf {
        self.path(NEW).join(path)
    }

    /// Where the replaced version of the checkout's `path` is kept.
    pub fn old(&self, path: impl AsRef<Path>) -> PathBuf {
        self.path(OLD).join(path)
    }

    /// The path of the plan, which exists from before the checkout's first change until after its
    /// last.
    pub fn plan(&self) -> PathBuf {
        self.path(PLAN)
    }

    /// Moves the replaced files, if there are any, to where nothing removes them.
    pub fn keep_old_files(&self) -> Result<Option<PathBuf>> {
        if WalkDir::new(self.old("")).into_iter().flatten().all(|it| it.file_type().is_dir()) {
            return Ok(None);
        }
        let kept = self.folder.join(format!("kept-{}", store::new_id()));
        fs_err::rename(self.path(OLD), &kept)?;
        Ok(Some(kept))
    }

    /// Writes a test file, to find out whether the disk or the user's quota is full.
    pub fn try_writing(&self) -> io::Result<()> {
        let mut file = fs::File::create(self.path("trial"))?;
        // Random, or a file system that compresses would find room for it.
        let mut bytes = vec![0; 1 << 20];
        fastrand::fill(&mut bytes);
        file.write_all(&bytes).and_then(|()| file.sync_all())
    }

    /// Removes the folder, except for what [`Self::keep_old_files`] has kept.
    pub fn discard(&self) -> Result<()> {
        let Ok(entries) = fs::read_dir(&self.folder) else { return Ok(()) };
        let keeps_files =
            entries.flatten().any(|it| it.file_name() != WORK && it.file_name() != ".gitignore");
        // The plan goes first, since it must never be followed with some of its files missing.
        for path in [self.plan(), self.folder.join(WORK)] {
            if path.symlink_metadata().is_ok() {
                remove_entry(&path)?;
            }
        }
        if keeps_files { Ok(()) } else { remove_entry(&self.folder) }
    }
}
