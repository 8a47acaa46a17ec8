//! The readers' copy: a second checkout, in which reading roles work while the base's tests have
//! the workspace.

use std::ops::Deref;

use super::trees::TreeCache;
use crate::error::Result;
use crate::sandbox::Sandbox;
use crate::store::remove_entry;
use crate::workspace::location::create_private_folder;
use crate::workspace::{CommitId, Project, Workspace, WorkspaceLocation};

/// The name of the copy's folder. It lies in the folder of the run's workspace, so that whatever a
/// killed process leaves of it goes with that workspace.
pub(super) const READERS: &str = "readers";

/// A workspace that has a commit's files and the copied files, but no dependencies and no build,
/// so that it is quick to make. It is removed when it is dropped, since the user never works in it.
pub struct ReadersCopy(Workspace);

impl ReadersCopy {
    /// Checks out `commit` for the run whose own workspace is at `owner`.
    pub fn create(
        project: &Project,
        owner: &WorkspaceLocation,
        commit: &CommitId,
        copy: &[String],
        sandbox: &Sandbox,
    ) -> Result<Self> {
        let location = WorkspaceLocation { dir: owner.dir.join(READERS), in_place: false };
        remove_entry(&location.dir)?;
        create_private_folder(&location.dir)?;
        let mut readers = Self(Workspace::at(project, &location, copy)?);
        let (workspace, tree) = (&mut readers.0, project.repository.tree_of(commit)?);
        workspace.untracked.base = Some(tree.clone());
        workspace.untracked.by_products.extend(workspace.copied_files.iter().cloned());
        workspace.check_out(commit)?;
        workspace.restore_untracked(&tree)?;
        *workspace.cache() = TreeCache { tree: Some(tree), scan: None };
        workspace.confine(sandbox)?;
        Ok(readers)
    }
}

impl Deref for ReadersCopy {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.0
    }
}

impl Drop for ReadersCopy {
    fn drop(&mut self) {
        // What cannot be removed now goes with the run's workspace.
        let _ = remove_entry(&self.0.location.dir);
    }
}
