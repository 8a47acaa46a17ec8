//! Sets of installed dependencies: which requirements each one fails, and how to switch between
//! them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::TreeBuilder;
use super::requirements::differing;
use crate::error::Result;
use crate::languages::dependencies::{DependencyRules, InstallStatus, InstalledSet, Requirement};
use crate::workspace::TreeId;

/// The index of the set that was copied from the checkout.
pub(super) const FROM_CHECKOUT: usize = 0;

/// The sets of one language's dependencies, of which one is in the workspace.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct DependencySets {
    /// The language's `stored_name`.
    #[serde(skip)]
    name: String,
    pub all: Vec<DependencySet>,
    /// The index of the set that is in the workspace.
    pub active: usize,
}

impl DependencySets {
    /// The name under which the set at `index` is stored while it is not in use.
    pub fn name_of(&self, index: usize) -> String {
        format!("{}-{index}", self.name)
    }
}

/// The folders of dependencies as one install left them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct DependencySet {
    /// The tree that the set was installed for. A requirement that cannot be checked counts as met
    /// if this tree's manifest has the same requirement.
    pub tree: TreeId,
    /// The set's folders, as of when it was last in the workspace.
    pub folders: Vec<PathBuf>,
    /// The requirements that a successful install did not meet, such as another system's binaries.
    #[serde(rename = "excused")] // The stored name, kept for compatibility.
    pub unmet_after_install: Vec<Requirement>,
}

impl TreeBuilder<'_> {
    /// The sets of one language. The active set's folders are listed afresh, since an agent may
    /// have installed more.
    pub(super) fn sets_of(&self, rules: &DependencyRules) -> Result<DependencySets> {
        let saved =
            self.state.sets.get(rules.stored_name).filter(|sets| sets.active < sets.all.len());
        let mut sets = saved.cloned().unwrap_or_default();
        sets.name = rules.stored_name.into();
        if sets.all.is_empty() {
            let tree =
                self.workspace.checkout_manifests().cloned().map_or_else(|| self.base(), Ok)?;
            sets.all.push(DependencySet { tree, ..Default::default() });
        }
        sets.all[sets.active].folders = self.folders_of(rules);
        Ok(sets)
    }

    /// The language's folders of dependencies that are in the workspace now.
    pub(super) fn folders_of(&self, rules: &DependencyRules) -> Vec<PathBuf> {
        let is_own = |folder: &PathBuf| (rules.is_own_folder)(&self.workspace.root.join(folder));
        self.workspace.dependency_folders().into_iter().filter(is_own).collect()
    }

    /// Where the set at `index` is now, in the form that a language's rules take.
    pub(super) fn installed<'a>(
        &'a self,
        sets: &'a DependencySets,
        index: usize,
    ) -> InstalledSet<'a> {
        let workspace = &self.workspace;
        let top = if index == sets.active {
            workspace.root.clone()
        } else {
            workspace.stored_dependencies(&sets.name_of(index))
        };
        InstalledSet { workspace, top, folders: &sets.all[index].folders }
    }

    /// The `requirements` of `tree` that the set at `index` does not meet.
    pub(super) fn lacking(
        &self,
        rules: &DependencyRules,
        sets: &DependencySets,
        index: usize,
        tree: &TreeId,
        requirements: &[Requirement],
    ) -> Result<Vec<Requirement>> {
        let statuses = match &rules.installer {
            Some(installer) => (installer.check)(requirements, &self.installed(sets, index))?,
            None => vec![InstallStatus::Unknown; requirements.len()],
        };
        let (set, repository) = (&sets.all[index], self.workspace.repository());
        let is_known = repository.has_tree(&set.tree)?;
        let unshared = is_known.then(|| differing(repository, tree, &set.tree)).transpose()?;
        let is_lacking = |(requirement, status): &(&Requirement, InstallStatus)| match status {
            InstallStatus::Met => false,
            InstallStatus::Unmet => !set.unmet_after_install.contains(requirement),
            InstallStatus::Unknown => unshared.as_ref().is_none_or(|it| it.contains(requirement)),
        };
        Ok(requirements.iter().zip(statuses).filter(is_lacking).map(|it| it.0.clone()).collect())
    }

    /// Makes the set at `index` the active one.
    pub(super) fn switch(&mut self, sets: &mut DependencySets, index: usize) -> Result<()> {
        if index == sets.active {
            return Ok(());
        }
        self.store_active(sets)?;
        self.activate(sets, index)
    }

    /// Moves the active set out of the workspace. Until [`Self::note_active`], the saved state says
    /// that an install is under way.
    pub(super) fn store_active(&mut self, sets: &DependencySets) -> Result<()> {
        self.state.is_installing = true;
        self.save()?;
        let folders = &sets.all[sets.active].folders;
        self.workspace.store_dependencies(folders, &sets.name_of(sets.active))
    }

    /// Moves the stored set at `index` into the workspace.
    pub(super) fn activate(&mut self, sets: &mut DependencySets, index: usize) -> Result<()> {
        let folders = &sets.all[index].folders;
        self.workspace.bring_back_dependencies(folders, &sets.name_of(index))?;
        self.note_active(sets, index)
    }

    /// Records that the set at `index` is in the workspace, and is complete.
    pub(super) fn note_active(&mut self, sets: &mut DependencySets, index: usize) -> Result<()> {
        sets.active = index;
        self.state.sets.insert(sets.name.clone(), sets.clone());
        self.state.is_installing = false;
        self.save()
    }

    /// Drops every set and copies the checkout's again. Call it if a process died while the sets
    /// were being moved or installed.
    pub(super) fn start_from_the_checkout(&mut self) -> Result<()> {
        self.workspace.reset_dependencies()?;
        self.state.sets.clear();
        self.state.edited_parts.clear();
        self.state.is_installing = false;
        self.save()
    }
}
