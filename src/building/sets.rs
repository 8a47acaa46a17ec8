//! Sets of installed dependencies: what each one lacks, and how one takes another's place.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::TreeBuilder;
use super::ecosystem::{Ecosystem, Installed};
use super::requirements::{Fit, Requirement, differing};
use crate::error::Result;
use crate::workspace::TreeId;

/// The set that came from the checkout.
pub(super) const SEEDED: usize = 0;

/// The sets of one ecosystem's dependencies, of which one is in the worktree.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Sets {
    pub all: Vec<Set>,
    pub active: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Set {
    /// The tree that it was installed for, which is believed where nothing can be checked.
    pub tree: TreeId,
    /// Its folders, as of when it was last in the worktree.
    pub folders: Vec<PathBuf>,
    /// What a successful install did not bring, such as another system's binaries.
    pub excused: Vec<Requirement>,
}

impl TreeBuilder<'_> {
    /// With the active set's folders as they are now, since an agent may have installed more.
    pub(super) fn sets_of(&self, ecosystem: Ecosystem) -> Result<Sets> {
        let saved = self.state.sets.get(&ecosystem).filter(|sets| sets.active < sets.all.len());
        let mut sets = saved.cloned().unwrap_or_default();
        if sets.all.is_empty() {
            let tree = self.workspace.seeded_for().cloned().map_or_else(|| self.base(), Ok)?;
            sets.all.push(Set { tree, folders: Vec::new(), excused: Vec::new() });
        }
        sets.all[sets.active].folders = ecosystem.folders(&self.workspace);
        Ok(sets)
    }

    /// Those of `tree`'s `requirements` that the set at `index` does not meet.
    pub(super) fn lacking(
        &self,
        ecosystem: Ecosystem,
        sets: &Sets,
        index: usize,
        tree: &TreeId,
        requirements: &[Requirement],
    ) -> Result<Vec<Requirement>> {
        let (set, workspace) = (&sets.all[index], &self.workspace);
        let top = if index == sets.active {
            workspace.root.clone()
        } else {
            workspace.stored_dependencies(&set_name(ecosystem, index))
        };
        let installed = Installed { top, folders: &set.folders };
        let fits = ecosystem.check(requirements, &installed, workspace)?;
        let repository = workspace.repository();
        let is_known = repository.has_tree(&set.tree)?;
        let unshared = is_known.then(|| differing(repository, tree, &set.tree)).transpose()?;
        let is_lacking = |(requirement, fit): &(&Requirement, Fit)| match fit {
            Fit::Met => false,
            Fit::Unmet => !set.excused.contains(requirement),
            Fit::Unknown => unshared.as_ref().is_none_or(|it| it.contains(requirement)),
        };
        Ok(requirements.iter().zip(fits).filter(is_lacking).map(|it| it.0.clone()).collect())
    }

    pub(super) fn switch(
        &mut self,
        ecosystem: Ecosystem,
        sets: &mut Sets,
        index: usize,
    ) -> Result<()> {
        if index == sets.active {
            return Ok(());
        }
        self.store_active(ecosystem, sets)?;
        self.activate(ecosystem, sets, index)
    }

    pub(super) fn store_active(&mut self, ecosystem: Ecosystem, sets: &Sets) -> Result<()> {
        self.state.is_installing = true;
        self.save()?;
        let folders = &sets.all[sets.active].folders;
        self.workspace.store_dependencies(folders, &set_name(ecosystem, sets.active))
    }

    pub(super) fn activate(
        &mut self,
        ecosystem: Ecosystem,
        sets: &mut Sets,
        index: usize,
    ) -> Result<()> {
        let folders = &sets.all[index].folders;
        self.workspace.bring_back_dependencies(folders, &set_name(ecosystem, index))?;
        self.note_active(ecosystem, sets, index)
    }

    pub(super) fn note_active(
        &mut self,
        ecosystem: Ecosystem,
        sets: &mut Sets,
        index: usize,
    ) -> Result<()> {
        sets.active = index;
        self.state.sets.insert(ecosystem, sets.clone());
        self.state.is_installing = false;
        self.save()
    }

    /// For when a process died while the sets were being moved or installed.
    pub(super) fn start_from_the_checkout(&mut self) -> Result<()> {
        self.workspace.seed_again()?;
        self.state.sets.clear();
        self.state.is_installing = false;
        self.save()
    }
}

pub(super) fn set_name(ecosystem: Ecosystem, index: usize) -> String {
    format!("{ecosystem:?}-{index}").to_lowercase()
}
