//! A store for the objects that racers make, apart from the user's until their race is over.
//!
//! Every workspace borrows the user's objects, so one racer could otherwise read another's attempt,
//! and the held-out tests as soon as another had passed the visible ones.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::git::Git;
use super::plumbing::Plumbing;
use crate::error::Result;
use crate::store::{remove_entry, write_atomically};
use crate::workspace::{Repository, TreeId};

/// The folder in the user's git directory that has a quarantine for each run. git itself never
/// looks there.
const QUARANTINES: &str = "karajan-races";
const OBJECTS: &str = "objects";
const ALTERNATES: &str = "objects/info/alternates";
/// The file that lists the trees to keep, a line each with its title. References cannot be used,
/// since none may name an object that the user's store lacks.
const TREES: &str = "trees";

impl Repository {
    /// This repository, with every new object going to the quarantine of `run`.
    pub fn in_quarantine(&self, run: &str) -> Result<Self> {
        let folder = self.quarantines().join(run);
        let repository = self.writing_to(&folder.join(OBJECTS), &self.git)?;
        Ok(Self { quarantine: Some(folder), ..repository })
    }

    /// This repository as `git` sees it, with new objects going to a store at `objects` that
    /// borrows the user's.
    pub(in crate::workspace) fn writing_to(&self, objects: &Path, git: &Git) -> Result<Self> {
        fs_err::create_dir_all(objects.join("pack"))?;
        write_atomically(&objects.join("info/alternates"), self.alternates().as_slice())?;
        let git = git.env("GIT_OBJECT_DIRECTORY", objects);
        Ok(Self { plumbing: Arc::new(Plumbing::new(&git)), git, ..self.clone() })
    }

    /// Lists `tree` in `quarantine`, to be kept at its release. It is safe from `git gc` for as
    /// long as `base` is.
    pub fn hold(&self, quarantine: &Path, tree: &TreeId, base: &TreeId, title: &str) -> Result<()> {
        // git writes no object that the user has already, even one that they are about to prune.
        let pack = quarantine.join(OBJECTS).join("pack/pack");
        let args = ["pack-objects".as_ref(), "--revs".as_ref(), "-q".as_ref(), pack.as_os_str()];
        self.git.feed(&args, format!("{tree}\n^{base}\n").as_bytes())?;
        let mut list = fs_err::OpenOptions::new();
        let mut list = list.create(true).append(true).open(quarantine.join(TREES))?;
        // The line break comes first, to end a line that a crash cut short.
        list.write_all(format!("\n{tree} {title}").as_bytes())?;
        Ok(list.sync_data()?)
    }

    /// Moves what is in the quarantine of `run` into the repository, and calls `keep` for each tree
    /// that was held, oldest first. After a crash it can be done again.
    pub fn release_quarantine(
        &self,
        run: &str,
        keep: impl Fn(&TreeId, &str) -> Result<()>,
    ) -> Result<()> {
        let folder = self.quarantines().join(run);
        if !folder.exists() {
            return Ok(());
        }
        let git = self.in_quarantine(run)?.git;
        // Without its alternates, git lists only the quarantine's own objects.
        remove_entry(&folder.join(ALTERNATES))?;
        let ids = git.run(&["cat-file", "--batch-all-objects", "--batch-check=%(objectname)"])?;
        // Written straight into the user's store, since it may be too large for memory.
        let pack = self.common_dir.join(OBJECTS).join("pack/pack");
        fs_err::create_dir_all(self.common_dir.join(OBJECTS).join("pack"))?;
        let args = ["pack-objects", "--non-empty", "--window=0", "-q"].map(OsStr::new);
        git.feed(&[&args[..], &[pack.as_os_str()]].concat(), &ids)?;
        let trees = std::fs::read_to_string(folder.join(TREES)).unwrap_or_default();
        for (tree, title) in trees.lines().filter_map(|line| line.split_once(' ')) {
            keep(&TreeId(tree.into()), title)?;
        }
        self.discard_quarantine(run)
    }

    /// Deletes the quarantine of `run`, with all its objects.
    pub fn discard_quarantine(&self, run: &str) -> Result<()> {
        let folder = self.quarantines().join(run);
        // It is renamed first, so that a crash leaves no half of a pack to be released.
        let discarded = folder.with_added_extension("discarded");
        remove_entry(&discarded)?;
        if folder.exists() {
            fs_err::rename(folder, &discarded)?;
        }
        remove_entry(&discarded)
    }

    pub(in crate::workspace) fn quarantines(&self) -> PathBuf {
        self.common_dir.join(QUARANTINES)
    }

    /// The content of the file by which another store borrows the user's objects.
    pub(super) fn alternates(&self) -> Vec<u8> {
        [self.common_dir.join(OBJECTS).as_os_str().as_bytes(), b"\n"].concat()
    }
}
