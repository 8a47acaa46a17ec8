//! The operations that take the checkout to the merged files, in an order that works.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::files::{FileDigest, failure, look, without_case};
use super::merge::PathUpdate;
use super::operation::{FileAction, FileOperation};
use super::staging::Staging;
use super::{AGAIN, list};
use crate::error::{Error, Result};
use crate::process;
use crate::store::write_json;
use crate::workspace::{CommitId, Difference};

/// The operations of one `apply`, which are written down first so that they can be undone.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ApplyPlan {
    /// The commit that HEAD named when the plan was made.
    pub head: Option<CommitId>,
    #[serde(rename = "steps")] // The stored name, kept for compatibility.
    pub operations: Vec<FileOperation>,
}

impl ApplyPlan {
    /// Plans `changes`, whose new files are in `staging`. Fails if anything of the user's is in
    /// their way.
    pub fn new(staging: &Staging, changes: &[PathUpdate], head: Option<CommitId>) -> Result<Self> {
        let mut builder = PlanBuilder::new(staging.root, changes);
        for change in changes.iter().filter(|it| it.difference.new.is_some()) {
            process::check_interrupt()?;
            let (path, old) = (&change.difference.path, change.found);
            let new = finish_file(staging, change)?;
            if old.is_none() {
                builder.clear_for(path)?;
            }
            if old != Some(new) {
                builder.operations.push(FileOperation::new(path, FileAction::Write { old, new }));
            }
        }
        if !builder.obstacles.is_empty() {
            let problem = "the run needs the place of files that git does not track";
            return Err(Error::conflict(format!("{problem}: {}", list(&builder.obstacles)))
                .hint(format!("move them away, {AGAIN}")));
        }
        // Removals come last where they can, so that a moved file is always in one place or the
        // other.
        for (path, old) in builder.leaving {
            builder.operations.push(FileOperation::new(path, FileAction::Remove { old }));
        }
        Ok(Self { head, operations: builder.operations })
    }

    /// The plan of an `apply` that did not get to its end, if there is one.
    pub fn read(staging: &Staging) -> Result<Option<Self>> {
        if !staging.plan().symlink_metadata().is_ok_and(|it| it.is_file()) {
            return Ok(None);
        }
        let plan = serde_json::from_slice::<Self>(&fs_err::read(staging.plan())?).ok();
        let plan = plan.filter(|plan| plan.operations.iter().all(FileOperation::is_in_checkout));
        plan.map(Some).ok_or_else(|| {
            let (plan, old) = (staging.plan(), staging.old(""));
            Error::usage(
                format!("an earlier `apply` was cut short, and {} is damaged", plan.display()),
                format!("take what you need from {}, delete the plan, {AGAIN}", old.display()),
            )
        })
    }

    /// The files that it writes or removes.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.operations.iter().filter(|operation| operation.is_of_file()).map(FileOperation::path)
    }

    pub fn write(&self, staging: &Staging) -> Result<()> {
        write_json(&staging.plan(), self)
    }

    /// Writes the plan down, carries out each operation, and then removes the plan.
    pub fn carry_out(&self, staging: &Staging) -> Result<()> {
        self.write(staging)?;
        for operation in &self.operations {
            process::check_interrupt()?;
            operation.take(staging)?;
        }
        Ok(fs_err::remove_file(staging.plan())?)
    }

    /// Undoes the operations, last first. Returns the files that it left alone because they were
    /// edited meanwhile. It undoes all that it can before it fails.
    pub fn undo(&self, staging: &Staging) -> Result<Vec<&Path>> {
        let outcomes: Vec<_> =
            self.operations.iter().rev().map(|it| (it, it.undo(staging))).collect();
        let mut edited = Vec::new();
        for (operation, is_undone) in outcomes.into_iter().rev() {
            if !is_undone? {
                edited.push(operation.path());
            }
        }
        Ok(edited)
    }

    /// Removes the folders that the plan has emptied. Like git, it spares the folder that the user
    /// is in.
    pub fn remove_emptied_folders(&self, staging: &Staging) {
        let current = std::env::current_dir().unwrap_or_default();
        let is_removal = |it: &&FileOperation| matches!(it.action, FileAction::Remove { .. });
        for operation in self.operations.iter().filter(is_removal) {
            let folders = operation.path().ancestors().skip(1).filter(|it| it.parent().is_some());
            let mut folders = folders.map(|it| staging.root.join(it));
            folders.all(|folder| folder != current && fs::remove_dir(folder).is_ok());
        }
    }
}

/// Gives a new file the permissions of the one that it replaces, syncs it to the disk, and returns
/// its digest.
fn finish_file(staging: &Staging, change: &PathUpdate) -> Result<FileDigest> {
    let Difference { path, old, new, .. } = &change.difference;
    let file = staging.incoming(path);
    let finish = || {
        let written = file.symlink_metadata()?;
        if !written.is_file() {
            return Ok(());
        }
        if let Some(found) = look(staging.root, path)?.filter(Metadata::is_file) {
            let (had, is_executable) = (found.mode() & 0o777, written.mode() & 0o100 != 0);
            let mode = match old.as_ref().zip(new.as_ref()) {
                Some((old, new)) if old.mode == new.mode => had,
                _ if is_executable => had | (had & 0o444) >> 2,
                _ => had & !0o111,
            };
            if mode != written.mode() & 0o777 {
                fs::set_permissions(&file, Permissions::from_mode(mode))?;
            }
        }
        fs::File::open(&file)?.sync_all()
    };
    finish().map_err(failure("write", path))?;
    let missing = || Error::failed(format!("git did not write {}", path.display()));
    FileDigest::of(&staging.incoming(""), path)?.ok_or_else(missing)
}

/// A plan that is being put together: its operations so far, and how they change the checkout.
struct PlanBuilder<'a> {
    root: &'a Path,
    operations: Vec<FileOperation>,
    /// The files that are to be removed, and have no operation yet.
    leaving: BTreeMap<&'a Path, FileDigest>,
    /// All the files that are to be removed, by their paths in lower case.
    spellings: HashMap<String, &'a Path>,
    /// The folders that the operations create.
    made: BTreeSet<&'a Path>,
    /// The untracked files that are in a new file's way.
    obstacles: BTreeSet<PathBuf>,
}

impl<'a> PlanBuilder<'a> {
    fn new(root: &'a Path, changes: &'a [PathUpdate]) -> Self {
        let removals = changes.iter().filter(|it| it.difference.new.is_none());
        let leaving: BTreeMap<_, _> =
            removals.filter_map(|it| Some((it.difference.path.as_path(), it.found?))).collect();
        let spellings = leaving.keys().map(|&path| (without_case(path), path)).collect();
        let (operations, made, obstacles) = Default::default();
        Self { root, operations, leaving, spellings, made, obstacles }
    }

    /// Adds the operations after which `path` is vacant and has its folders.
    fn clear_for(&mut self, path: &'a Path) -> Result<()> {
        let places: Vec<_> = path.ancestors().filter(|it| it.parent().is_some()).collect();
        for place in places.into_iter().rev() {
            match look(self.root, place).map_err(failure("read", place))? {
                _ if self.made.contains(place) => continue,
                Some(found) if found.is_dir() && place != path => continue,
                Some(found) if found.is_dir() => self.remove_folder(place)?,
                Some(_) => self.remove_file(place),
                None => {}
            }
            if place != path {
                self.made.insert(place);
                self.operations.push(FileOperation::new(place, FileAction::MakeFolder));
            }
        }
        Ok(())
    }

    fn remove_folder(&mut self, folder: &Path) -> Result<()> {
        for entry in WalkDir::new(self.root.join(folder)).contents_first(true) {
            let found = entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())));
            let (found, path) = found.map_err(|error| failure("read", folder)(error.into()))?;
            let path = path.strip_prefix(self.root).unwrap_or(&path);
            if found.is_dir() {
                let mode = found.mode() & 0o7777;
                self.operations.push(FileOperation::new(path, FileAction::RemoveFolder { mode }));
            } else {
                self.remove_file(path);
            }
        }
        Ok(())
    }

    /// Adds the removal of the file at `path`, or notes it as an obstacle if the change does not
    /// remove it. Where the file system ignores case, the change may remove it under another
    /// spelling.
    fn remove_file(&mut self, path: &Path) {
        let inode = |path: &Path| self.root.join(path).symlink_metadata().map(|it| it.ino()).ok();
        let twin = self.spellings.get(&without_case(path)).filter(|it| inode(it) == inode(path));
        match self.leaving.remove_entry(twin.copied().unwrap_or(path)) {
            Some((path, old)) => {
                self.operations.push(FileOperation::new(path, FileAction::Remove { old }))
            }
            None => drop(self.obstacles.insert(path.into())),
        }
    }
}
