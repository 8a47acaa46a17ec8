//! Has git read `.gitattributes` from a tree, and not from the checkout.

use std::path::Path;
use std::sync::OnceLock;

use super::Git;
use crate::error::Result;
use crate::workspace::{Repository, TreeId};

/// The first release of git that reads `GIT_ATTR_SOURCE`. Older ones ignore it.
const FIRST_WITH_SOURCE: (u32, u32) = (2, 41);

impl Repository {
    /// Calls `work` with a form of `git` that has the attributes of `tree`. That may run in an
    /// empty folder, so `work` must name files by their absolute paths.
    pub(super) fn with_attributes_of<T>(
        &self,
        git: &Git,
        tree: &TreeId,
        work: impl FnOnce(&Git) -> Result<T>,
    ) -> Result<T> {
        if self.reads_attribute_source() {
            return work(&git.env("GIT_ATTR_SOURCE", &tree.0));
        }
        let (index, empty) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let git = self.in_work_tree(git, empty.path()).with_index(&index.path().join("index"));
        let git = git.setting("core.sparseCheckout=false").setting("index.sparse=false");
        git.run(&["read-tree", &tree.0])?;
        work(&git)
    }

    pub(in crate::workspace) fn reads_attribute_source(&self) -> bool {
        static READS: OnceLock<bool> = OnceLock::new();
        *READS.get_or_init(|| {
            let version = self.git_version().ok().and_then(|it| super::release_of(&it));
            tracing::debug!("git's release is {version:?}");
            version.is_some_and(|it| it >= FIRST_WITH_SOURCE)
        })
    }

    /// `git` with `folder` as its work tree. Where that has no `.gitattributes`, git takes them
    /// from the index.
    pub(in crate::workspace) fn in_work_tree(&self, git: &Git, folder: &Path) -> Git {
        git.in_folder(folder).env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", folder)
    }
}
