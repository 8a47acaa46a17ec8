//! Finds the workspaces and references of runs whose folders are gone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::store::{self, entries, id_at_start};
use crate::workspace::repository::{fields, to_path};
use crate::workspace::{Repository, WorkspaceLocation};

/// The workspaces and references that are left of a run whose journal is gone.
#[derive(Debug, Default)]
pub struct OrphanedRun {
    pub locations: Vec<WorkspaceLocation>,
    pub references: Vec<String>,
}

impl Repository {
    /// The runs that have left workspaces, references or racers' objects in this repository, and
    /// have no folder in any of its checkouts and projects. They are listed by id.
    pub fn orphaned_runs(&self) -> Result<BTreeMap<String, OrphanedRun>> {
        let mut lost = BTreeMap::<String, OrphanedRun>::new();
        let names = self.git.lines(&["for-each-ref", "--format=%(refname)", "refs/karajan"])?;
        // A backup that has outlived its run is for the user to delete.
        for name in names.iter().filter(|name| !name.starts_with("refs/karajan/kept/")) {
            if let Some(id) = name.split('/').find_map(id_at_start) {
                lost.entry(id.into()).or_default().references.push(name.into());
            }
        }
        for (id, dir) in WorkspaceLocation::parent_folders()?.iter().flat_map(|it| runs_in(it)) {
            let location = WorkspaceLocation { dir, in_place: false };
            if location.belongs_to(self) {
                lost.entry(id).or_default().locations.push(location);
            }
        }
        for (id, _) in runs_in(&self.quarantines()) {
            lost.entry(id).or_default();
        }
        // The runs are listed last. A run that starts meanwhile makes its folder first, and so is
        // never taken for an orphan.
        let known = if lost.is_empty() { BTreeSet::new() } else { self.known_runs()? };
        lost.retain(|id, _| !known.contains(id));
        Ok(lost)
    }

    /// The ids of the runs that have a folder in any checkout and project of this repository.
    fn known_runs(&self) -> Result<BTreeSet<String>> {
        let mut folders = Vec::from_iter(self.storage_folders().iter().flat_map(|it| entries(it)));
        // The runs of an earlier release, and those that the user has linked elsewhere.
        let checkouts = self.git.run(&["worktree", "list", "--porcelain", "-z"])?;
        let checkouts = fields(&checkouts).filter_map(|it| it.strip_prefix(b"worktree "));
        for checkout in checkouts.map(to_path).chain([self.root.clone()]) {
            let list = ["ls-files", "-z", "--cached", "--others", "--directory"];
            let paths = self.git.in_folder(&checkout).paths(&list).unwrap_or_default();
            let tops = paths.iter().filter_map(|path| {
                path.ancestors().find(|folder| folder.ends_with(store::FOLDER_NAME))
            });
            let tops: BTreeSet<_> = tops.collect();
            folders.extend(tops.into_iter().map(|top| checkout.join(top).join("runs")));
        }
        Ok(folders.iter().flat_map(|it| runs_in(it)).map(|(id, _)| id).collect())
    }

    /// The folders in which the runs of each checkout lie.
    pub(in crate::workspace) fn storage_folders(&self) -> Vec<PathBuf> {
        let linked = entries(&self.common_dir.join("worktrees"));
        let others = linked.map(|it| it.join(store::STORAGE_FOLDER)).filter(|it| it.exists());
        let own = [&self.common_dir, &self.git_dir].map(|it| it.join(store::STORAGE_FOLDER));
        others.chain(own).collect()
    }
}

/// The folders in `parent` that are named after a run, each with that run's id.
fn runs_in(parent: &Path) -> Vec<(String, PathBuf)> {
    let with_id = |path: PathBuf| Some((id_at_start(path.file_name()?.to_str()?)?.into(), path));
    entries(parent).filter(|path| path.is_dir()).filter_map(with_id).collect()
}
