//! Passes on what the base's tests were seen to need, to a workspace in which they have not run.

use std::collections::BTreeSet;
use std::path::{Component, PathBuf};

use serde::{Deserialize, Serialize};

use super::TreeBuilder;
use crate::error::Result;

/// The ignored files to copy and the packages to build before the base's tests can load. Paths are
/// from the repository's root.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RequiredFiles {
    generated: Vec<PathBuf>,
    packages: BTreeSet<PathBuf>,
}

impl TreeBuilder<'_> {
    /// What the base's tests needed here, or `None` if a new workspace needs nothing more.
    pub fn required_files(&self) -> Option<RequiredFiles> {
        self.state.has_asked_for_files.then(|| RequiredFiles {
            generated: self.workspace.generated_files().map(PathBuf::from).collect(),
            packages: self.state.needed_packages.clone(),
        })
    }

    /// Copies the ignored files that the base's tests need into a recreated workspace, and marks
    /// the packages that they need for building. Call it after [`Self::set_up`].
    pub fn provide(&mut self, required: RequiredFiles) -> Result<()> {
        let RequiredFiles { mut generated, mut packages } = required;
        // The paths are not trusted: they were read from a file, which may have come with a clone.
        let is_inside =
            |path: &PathBuf| path.components().all(|it| matches!(it, Component::Normal(_)));
        generated.retain(|path| is_inside(path) && self.workspace.repository().is_ignored(path));
        packages.retain(is_inside);
        self.state.needed_packages = packages;
        self.state.has_asked_for_files = true;
        self.workspace.bring_generated(&generated)?;
        self.save()
    }

    /// Copies what `other` recorded when the base's tests ran there: the packages to build, the
    /// failed install and the files that the tests write.
    pub fn copy_state_from(&mut self, other: &TreeBuilder) -> Result<()> {
        self.state.needed_packages.clone_from(&other.state.needed_packages);
        self.state.unmade_output.clone_from(&other.state.unmade_output);
        if let Some((base, reason)) = other.state.not_installed.get_key_value(&other.base()?) {
            self.state.not_installed.insert(base.clone(), reason.clone());
        }
        self.workspace.inherit_by_products(&other.workspace)
    }
}
