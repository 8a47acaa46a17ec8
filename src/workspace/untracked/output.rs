//! Build output: the untracked files that a build wrote, and whether they are still as it left
//! them.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::error::Result;
use crate::process;
use crate::store::Confined;
use crate::workspace::Workspace;
use crate::workspace::files::{FileStamp, stamp};

/// The stamp of a file, or `None` for a folder, which may change as long as it stays one.
fn stamp_of(found: &Metadata) -> Option<FileStamp> {
    (!found.is_dir()).then(|| stamp(found))
}

/// The untracked files and folders that a build wrote, each with a stamp by which a later edit is
/// noticed.
#[derive(Debug, Default)]
pub struct BuildOutput {
    stamps: BTreeMap<PathBuf, Option<FileStamp>>,
    /// Where the files are while another tree's output is in the workspace.
    stored_in: Option<TempDir>,
}

impl BuildOutput {
    pub fn is_empty(&self) -> bool {
        self.stamps.is_empty()
    }

    /// The paths of the files, from the repository's root.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.stamps.iter().filter(|(_, it)| it.is_some()).map(|(path, _)| path.as_path())
    }

    /// Adds what a later command of the same build wrote.
    pub fn extend(&mut self, later: Self) {
        self.stamps.extend(later.stamps);
    }

    fn move_files(&mut self, from: &Path, to: &Path) -> Result<()> {
        let (from, to) = (Confined::to(from), Confined::to(to));
        for (path, stamp) in &mut self.stamps {
            if stamp.is_none() {
                to.make_folder(path)?;
                continue;
            }
            let target = to.make_way(path)?;
            fs_err::rename(from.locate(path)?, &target)?;
            *stamp = stamp_of(&fs_err::symlink_metadata(target)?);
        }
        Ok(())
    }
}

impl Workspace {
    /// The present state of the untracked files that a build could write to. Take it before the
    /// build.
    pub fn untracked_state(&self) -> Result<BuildOutput> {
        self.walk_untracked().map(|(state, _)| state)
    }

    /// Returns what was written since `before`. From now on, [`Workspace::restore`] keeps those
    /// files and any newly installed dependencies, and a snapshot leaves the files out.
    pub fn record_output(&mut self, before: &BuildOutput) -> Result<BuildOutput> {
        let (mut output, dependencies) = self.walk_untracked()?;
        dependencies.iter().for_each(|path| self.keep(path));
        output.stamps.retain(|path, stamp| before.stamps.get(path) != Some(stamp));
        // A folder that only holds dependencies is not output.
        output.stamps.retain(|path, _| !dependencies.iter().any(|it| it.starts_with(path)));
        self.hold(&output)?;
        Ok(output)
    }

    /// Whether nobody has edited or removed any of `output`.
    pub fn is_intact(&self, output: &BuildOutput) -> bool {
        output.stamps.iter().all(|(path, stamp)| {
            self.root.join(path).symlink_metadata().is_ok_and(|it| stamp_of(&it) == *stamp)
        })
    }

    /// Makes the next [`Workspace::restore`] remove all build output that is not the user's own.
    pub fn release_output(&mut self) -> Result<()> {
        if self.untracked.built.is_empty() {
            return Ok(());
        }
        self.untracked.built.clear();
        self.cache().scan = None;
        self.save()
    }

    /// Moves intact `output` out of the workspace, for [`Workspace::bring_back_output`].
    pub fn store_output(&mut self, output: &mut BuildOutput) -> Result<()> {
        let folder = self.scratch()?;
        output.move_files(&self.root, folder.path())?;
        output.stored_in = Some(folder);
        self.release_output()
    }

    /// Undoes [`Workspace::store_output`].
    pub fn bring_back_output(&mut self, output: &mut BuildOutput) -> Result<()> {
        if let Some(folder) = output.stored_in.take() {
            output.move_files(folder.path(), &self.root)?;
        }
        self.cache().scan = None;
        self.hold(output)
    }

    /// Lets `output` outlast every restore, until it is released.
    fn hold(&mut self, output: &BuildOutput) -> Result<()> {
        let paths = output.stamps.keys().flat_map(|path| path.ancestors());
        self.untracked.built.extend(paths.map(Path::to_owned));
        if let Some(guard) = &self.guard {
            guard.state().authorship.by_build.extend(output.files().map(Path::to_owned));
        }
        self.save()
    }

    /// Stamps the untracked files. Also returns the dependencies and caches, which it does not
    /// enter.
    fn walk_untracked(&self) -> Result<(BuildOutput, Vec<PathBuf>)> {
        let (mut state, mut passed_by) = (BuildOutput::default(), Vec::new());
        let build_folders = self.build_folders();
        for top in self.git.untracked()? {
            let top: PathBuf = self.root.join(top).components().collect();
            let mut entries = WalkDir::new(top).follow_root_links(false).into_iter();
            while let Some(entry) = entries.next() {
                process::check_interrupt()?;
                let Ok(entry) = entry else { continue };
                let path = entry.path().strip_prefix(&self.root).unwrap_or(entry.path());
                let is_warm =
                    build_folders.iter().any(|it| it.path == path) && self.untracked.is_kept(path);
                if is_warm || self.rules().is_dependency_or_cache(&self.root, path) {
                    passed_by.push(path.to_owned());
                    if entry.file_type().is_dir() {
                        entries.skip_current_dir();
                    }
                } else if let Ok(file) = entry.metadata()
                    && !self.is_copied(path)
                {
                    state.stamps.insert(path.to_owned(), stamp_of(&file));
                }
            }
        }
        passed_by.retain(|path| !self.rules().is_bytecode(path));
        Ok((state, passed_by))
    }

    /// Whether every restore takes this file from the user's checkout.
    fn is_copied(&self, path: &Path) -> bool {
        self.untracked.generated.contains(path) || self.copied_files.iter().any(|it| it == path)
    }
}
