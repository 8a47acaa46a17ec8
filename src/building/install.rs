//! Gives each tree the dependencies of its own manifests, where no `workspace.setup` does.
//!
//! A requirement that all the trees share is left as the user installed it. Any other is checked
//! against what is installed. If no set of dependencies meets them all, a copy of the checkout's
//! is updated, and kept, so that going back and forth between two trees is a rename.

use std::collections::BTreeSet;
use std::time::Duration;

use super::commands::{Step, StepResult};
use super::ecosystem::Ecosystem;
use super::requirements::{Requirement, WHOLE, differing, file_name};
use super::sets::{SEEDED, Set, Sets, set_name};
use super::state::set_reason;
use super::{ProgressSink, TreeBuilder};
use crate::config::Role;
use crate::error::Result;
use crate::process::{Deadlines, Refusal};
use crate::workspace::{TreeId, is_manifest};

/// An installer that prints nothing for this long is taken to wait for a network that is not there.
const SILENCE: Duration = Duration::from_secs(90);
const NAMES_SHOWN: usize = 5;

/// An install that is not worth trying again.
pub(super) struct FailedInstall {
    lacking: Vec<Requirement>,
    shortfall: Shortfall,
}

/// Why a tree does not have its own dependencies.
#[derive(Clone)]
enum Shortfall {
    /// Its manifest is wrong. This is the installer's output.
    Wrong(String),
    /// They cannot be had here. This is a sentence for the verdict.
    Unavailable(String),
}

impl TreeBuilder<'_> {
    /// `tree` is checked out. Returns the installer's output if the tree's manifest is wrong.
    pub(super) fn install(
        &mut self,
        tree: &TreeId,
        sink: &mut ProgressSink,
    ) -> Result<Option<String>> {
        if self.state.is_installing && !self.workspace.place.in_place {
            self.start_from_the_checkout()?;
        }
        let mut reasons = Vec::new();
        if let Some(last) = self.installed_for.take()
            && !self.manifests_differ(&last, tree)?
        {
            reasons.extend(self.state.not_installed.get(&last).cloned());
        } else {
            let contested = self.contested_requirements(tree)?;
            for ecosystem in Ecosystem::ALL {
                match self.follow(ecosystem, tree, &contested, sink)? {
                    Some(Shortfall::Wrong(output)) => return Ok(Some(output)),
                    Some(Shortfall::Unavailable(reason)) => reasons.push(reason),
                    None => {}
                }
            }
        }
        let reason = (!reasons.is_empty()).then(|| reasons.join("; "));
        if set_reason(&mut self.state.not_installed, tree, reason) {
            self.save()?;
        }
        self.installed_for = Some(tree.clone());
        Ok(None)
    }

    /// `tree` with the lock files that an install has just updated, unless it brings its own.
    pub(super) fn with_updated_locks(&mut self, tree: &TreeId) -> Result<TreeId> {
        let (repository, base) = (self.workspace.repository(), self.base()?);
        if !self.has_own_dependencies(tree) || !self.manifests_differ(&base, tree)? {
            return self.workspace.restore(tree).map(|()| tree.clone());
        }
        let own = repository.differences(&base, tree)?;
        let mut updates = repository.differences(tree, &self.workspace.snapshot()?)?;
        updates.retain(|it| {
            let is_lock = is_manifest(&it.path) && file_name(&it.path).contains("lock");
            is_lock && it.old.is_some() && !own.iter().any(|edit| edit.path == it.path)
        });
        let edits: Vec<_> = updates.into_iter().map(|it| (it.path, it.new)).collect();
        let settled = self.workspace.edit_tree(tree, &edits)?;
        let sets = self.state.sets.values_mut().flat_map(|sets| &mut sets.all);
        sets.filter(|set| set.tree == *tree).for_each(|set| set.tree = settled.clone());
        self.save()?;
        self.workspace.restore(&settled).map(|()| settled)
    }

    /// Whether installing for `tree` runs only what the user has asked for.
    pub(super) fn has_manifests_of_base(&self, tree: &TreeId) -> Result<bool> {
        let base = self.base()?;
        Ok(base == *tree || !self.manifests_differ(&base, tree)?)
    }

    fn manifests_differ(&self, a: &TreeId, b: &TreeId) -> Result<bool> {
        Ok(self.workspace.repository().differences(a, b)?.iter().any(|it| is_manifest(&it.path)))
    }

    /// The requirements of `tree` that the base, the checkout or a tree seen earlier does not share.
    fn contested_requirements(&mut self, tree: &TreeId) -> Result<BTreeSet<Requirement>> {
        let (repository, base) = (self.workspace.repository(), self.base()?);
        let mut contested = differing(repository, tree, &base)?;
        let mut is_new = !contested.is_empty();
        let seeded_for = self.workspace.seeded_for().filter(|it| **it != base);
        for other in self.state.manifest_versions.iter().chain(seeded_for) {
            if repository.has_tree(other)? {
                let found = differing(repository, tree, other)?;
                is_new &= !found.is_empty();
                // A package that only other trees need does no harm, unless this one has dropped it.
                contested
                    .extend(found.into_iter().filter(|it| it.wanted.is_some() || it.name == WHOLE));
            }
        }
        if is_new {
            self.state.manifest_versions.push(tree.clone());
            self.save()?;
        }
        Ok(contested)
    }

    /// Puts a set that meets the contested requirements into the worktree, or else the checkout's.
    fn follow(
        &mut self,
        ecosystem: Ecosystem,
        tree: &TreeId,
        contested: &BTreeSet<Requirement>,
        sink: &mut ProgressSink,
    ) -> Result<Option<Shortfall>> {
        if !contested.iter().any(|it| Ecosystem::of(&it.manifest) == Some(ecosystem)) {
            return Ok(None);
        }
        let mut sets = self.sets_of(ecosystem)?;
        let folders = &sets.all[sets.active].folders;
        let is_followed =
            |it: &&Requirement| ecosystem.follows(&it.manifest, folders, &self.workspace);
        let contested: Vec<_> = contested.iter().filter(is_followed).cloned().collect();
        if contested.is_empty() {
            return Ok(None);
        }
        for index in std::iter::once(sets.active).chain(0..sets.all.len()) {
            if self.lacking(ecosystem, &sets, index, tree, &contested)?.is_empty() {
                return self.switch(ecosystem, &mut sets, index).map(|()| None);
            }
        }
        self.switch(ecosystem, &mut sets, SEEDED)?;
        let lacking = self.lacking(ecosystem, &sets, SEEDED, tree, &contested)?;
        if let Some(failed) = self.failed_installs.iter().find(|it| it.lacking == lacking) {
            return Ok(Some(failed.shortfall.clone()));
        }
        let shortfall = self.install_set(ecosystem, &mut sets, tree, &lacking, sink)?;
        let failed = shortfall.clone().map(|shortfall| FailedInstall { lacking, shortfall });
        self.failed_installs.extend(failed);
        Ok(shortfall)
    }

    /// Installs what is `lacking` into a copy of the checkout's set, which is the active one.
    fn install_set(
        &mut self,
        ecosystem: Ecosystem,
        sets: &mut Sets,
        tree: &TreeId,
        lacking: &[Requirement],
        sink: &mut ProgressSink,
    ) -> Result<Option<Shortfall>> {
        let unavailable = |why: &str| Shortfall::Unavailable(format!("{} ({why})", names(lacking)));
        if self.workspace.place.in_place {
            return Ok(Some(unavailable("Karajan installs nothing in your checkout")));
        }
        let folders = sets.all[SEEDED].folders.clone();
        let Some(mut installs) = ecosystem.installs(lacking, &folders, &self.workspace)? else {
            return Ok(Some(unavailable("there is no known way to install into the worktree")));
        };
        let has_credentials = self.has_manifests_of_base(tree)?;
        installs.iter_mut().flatten().for_each(|step| step.has_credentials = has_credentials);
        self.store_active(ecosystem, sets)?;
        self.workspace.copy_dependencies(&folders, &set_name(ecosystem, SEEDED))?;
        let failure = self.run_installs(&installs, sink);
        self.workspace.keep_installed_dependencies()?;
        let folders = ecosystem.folders(&self.workspace);
        if matches!(failure, Ok(None)) {
            let index = sets.all.len();
            sets.all.push(Set { tree: tree.clone(), folders, excused: Vec::new() });
            sets.active = index;
            sets.all[index].excused = self.lacking(ecosystem, sets, index, tree, lacking)?;
            return self.note_active(ecosystem, sets, index).map(|()| None);
        }
        self.workspace.remove_dependencies(&folders)?;
        self.activate(ecosystem, sets, SEEDED)?;
        failure?.map(|failure| self.blame(ecosystem, tree, lacking, &failure)).transpose()
    }

    /// Whether a failed install is the fault of the tree's manifest.
    fn blame(
        &self,
        ecosystem: Ecosystem,
        tree: &TreeId,
        lacking: &[Requirement],
        failure: &StepResult,
    ) -> Result<Shortfall> {
        // What the base asks for too may have left the registry since, which is not the change's fault.
        let own = differing(self.workspace.repository(), tree, &self.base()?)?;
        let is_named = |it: &Requirement| own.contains(it) && failure.outcome.contains(&it.name);
        // A registry says "not found" of a private package to whoever has no token.
        let is_refused =
            ["E401", "E403", "E404", "FETCH_40"].iter().any(|it| failure.outcome.contains(it));
        let token =
            self.workspace.sandbox.hidden_npm_file().filter(|_| is_refused && !own.is_empty());
        let mut why = failure.summary();
        if let Some(file) = token {
            why += &format!("; it may need a token: {}", Refusal::Read(file.into()).with_remedy());
        } else if failure.refusal.is_none()
            && ecosystem.blames_manifest(&failure.outcome)
            && lacking.iter().any(is_named)
        {
            return Ok(Shortfall::Wrong(failure.to_string()));
        }
        Ok(Shortfall::Unavailable(format!("{} ({why})", names(lacking))))
    }

    /// Returns the last way that was tried, if all the ways of one install failed.
    fn run_installs(
        &self,
        installs: &[Vec<Step>],
        sink: &mut ProgressSink,
    ) -> Result<Option<StepResult>> {
        for ways in installs {
            let mut failure = None;
            for step in ways {
                let total = self.config.limits.timeout_for(Role::Tester);
                let deadlines = Deadlines { total, idle: Some(SILENCE) };
                let result = self.run_within(deadlines, "the installer", step, sink)?;
                failure = (!result.is_success).then_some(result);
                if failure.is_none() {
                    break;
                }
            }
            if failure.is_some() {
                return Ok(failure);
            }
        }
        Ok(None)
    }
}

/// "what package.json says of a, b and 3 more".
fn names(requirements: &[Requirement]) -> String {
    let manifests: BTreeSet<_> =
        requirements.iter().map(|it| it.manifest.display().to_string()).collect();
    let manifests = super::notes::list(manifests, NAMES_SHOWN);
    let packages = requirements.iter().filter(|it| it.name != WHOLE);
    let packages: BTreeSet<_> =
        packages.filter_map(|it| it.name.rsplit("node_modules/").next()).collect();
    if packages.is_empty() {
        return format!("what {manifests} asks for");
    }
    format!("what {manifests} says of {}", super::notes::list(packages, NAMES_SHOWN))
}
