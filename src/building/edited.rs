//! Puts back the installed dependencies that an agent has edited, since no branch holds such edits.
//!
//! They come from the checkout, from Karajan's own install or from `workspace.setup`. What an agent
//! installed for a changed manifest stays only if none of those can provide it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::requirements::differing;
use super::sets::FROM_CHECKOUT;
use super::{ProgressSink, TreeBuilder};
use crate::error::Result;
use crate::languages::dependencies::{self, DependencyRules, InstallStatus, Requirement};
use crate::languages::{self, is_manifest};
use crate::store::file_name;
use crate::workspace::{PartsByStore, TreeId};

/// What the agent's own install provided for a tree whose manifests differ from the base's.
struct AgentInstall {
    /// The folders of the manifests that differ.
    packages: Vec<PathBuf>,
    /// The requirements that differ.
    changed: BTreeSet<Requirement>,
    /// Those of them that were installed.
    met: BTreeSet<Requirement>,
    /// The dependency folders whose contents no installer of Karajan's would make.
    irreplaceable: Vec<PathBuf>,
}

impl TreeBuilder<'_> {
    /// Whether the tests run with any dependency as an agent left it.
    pub fn has_edited_dependencies(&self) -> bool {
        !self.state.edited_parts.is_empty()
    }

    /// Undoes the edits of dependencies since the last call. They were made for `attempt`, or else
    /// for the workspace's last tree. If that took an install, returns its result.
    pub(super) fn undo_dependency_edits(
        &mut self,
        attempt: Option<&TreeId>,
        sink: &mut ProgressSink,
    ) -> Result<Option<Result<TreeId, String>>> {
        let mut edited = self.workspace.edited_dependencies();
        let is_unneeded = match attempt.filter(|_| self.has_edited_dependencies()) {
            Some(tree) => self.has_manifests_of_base(tree)?,
            None => false,
        };
        if edited.is_empty() && !is_unneeded {
            return self.workspace.trust_dependencies().map(|()| None);
        }
        tracing::debug!("edited dependencies are put back: {:?}", edited.keys());
        sink.log.line("Installed dependencies were edited in the workspace, and are put back.")?;
        for (store, parts) in &self.state.edited_parts {
            edited.entry(store.clone()).or_default().extend(parts.iter().cloned());
        }
        let has_setup = self.config.workspace.setup.is_some();
        if self.state.is_installing && !has_setup {
            self.start_from_the_checkout()?;
        }
        let tree = attempt.cloned().map_or_else(|| self.workspace.last_tree(), Ok)?;
        self.discard_build(&tree)?;
        let (agents, aside) = (self.agent_install(&tree, &edited)?, self.workspace.scratch()?);
        let stores = self.put_back(&edited, aside.path())?;
        if agents.packages.is_empty() || (has_setup && agents.changed.is_empty()) {
            return Ok(None);
        }
        let install = if has_setup { Self::set_up_anew } else { Self::install_for };
        let installed = install(self, &tree, sink)?;
        let needed = self.stores_needed(&agents, &tree, stores, installed.is_ok())?;
        if needed.is_empty() {
            return Ok(Some(installed));
        }
        tracing::debug!("what the agent installed stays, since it cannot be installed: {needed:?}");
        self.return_to_checkouts_sets(&needed, self.workspace.scratch()?.path())?;
        needed.iter().try_for_each(|store| self.keep_agents_parts(&agents, store, aside.path()))?;
        install(self, &tree, sink).map(Some)
    }

    fn agent_install(&self, tree: &TreeId, edited: &PartsByStore) -> Result<AgentInstall> {
        let (repository, base) = (self.workspace.repository(), self.base()?);
        let differences = repository.differences(&base, tree)?;
        let manifests = differences.iter().filter(|it| is_manifest(&it.path));
        let packages = manifests.filter_map(|it| Some(it.path.parent()?.into())).collect();
        let changed = differing(repository, tree, &base)?;
        let has_installer = |store: &Path| {
            let folder = self.workspace.root.join(store);
            self.config.workspace.setup.is_some()
                || all_rules().any(|it| it.installer.is_some() && (it.is_own_folder)(&folder))
        };
        let irreplaceable = edited.keys().filter(|store| {
            self.workspace.has_projects_programs(store)
                || !(changed.is_empty() || has_installer(store))
        });
        let irreplaceable = irreplaceable.cloned().collect();
        Ok(AgentInstall { packages, met: self.installed_now(&changed)?, changed, irreplaceable })
    }

    /// Those `requirements` whose packages are in the workspace. An optional one counts only if it
    /// is really there.
    fn installed_now(&self, requirements: &BTreeSet<Requirement>) -> Result<BTreeSet<Requirement>> {
        let mut met = BTreeSet::new();
        for rules in all_rules() {
            let is_own = |it: &&Requirement| {
                it.wanted.is_some()
                    && dependencies::rules_for(&it.manifest)
                        .is_some_and(|it| std::ptr::eq(it, rules))
            };
            let mut own: Vec<_> = requirements.iter().filter(is_own).cloned().collect();
            own.iter_mut().flat_map(|it| &mut it.wanted).for_each(|it| it.is_optional = false);
            let Some(installer) = rules.installer.as_ref().filter(|_| !own.is_empty()) else {
                continue;
            };
            let sets = self.sets_of(rules)?;
            let statuses = (installer.check)(&own, &self.installed(&sets, sets.active))?;
            let checked = own.into_iter().zip(statuses);
            met.extend(checked.filter(|it| it.1 != InstallStatus::Unmet).map(|it| it.0));
        }
        Ok(met)
    }

    /// Moves the `edited` parts under `aside`, and copies the checkout's. Returns their stores.
    fn put_back(&mut self, edited: &PartsByStore, aside: &Path) -> Result<Vec<PathBuf>> {
        let stores: Vec<_> = edited.keys().cloned().collect();
        let has_setup = self.config.workspace.setup.is_some();
        self.return_to_checkouts_sets(&stores, aside)?;
        for (store, parts) in edited {
            // A set-up may skip a folder that looks complete.
            if has_setup
                || self.workspace.is_layer(store)
                || self.workspace.root.join(store).is_symlink()
            {
                self.workspace.move_dependency_out(store, aside)?;
            } else {
                parts.iter().try_for_each(|it| self.workspace.move_dependency_out(it, aside))?;
                // A folder that held only the agent's packages goes too.
                let _ = self.workspace.files().locate(store).and_then(std::fs::remove_dir);
            }
        }
        self.workspace.refill_dependencies(&stores)?;
        self.state.edited_parts.clear();
        self.state.is_installing |= has_setup;
        self.installed_for = None;
        self.save()?;
        self.workspace.trust_dependencies().map(|()| stores)
    }

    /// Gives up the sets that Karajan installed into any of these `stores`. If one of those is in the
    /// workspace, it is moved under `aside`.
    fn return_to_checkouts_sets(&mut self, stores: &[PathBuf], aside: &Path) -> Result<()> {
        for rules in all_rules() {
            let mut sets = self.sets_of(rules)?;
            let is_affected =
                sets.all.iter().flat_map(|it| &it.folders).any(|it| stores.contains(it));
            if sets.all.len() == 1 || !is_affected {
                continue;
            }
            if sets.active != FROM_CHECKOUT {
                self.state.is_installing = true;
                self.save()?;
                for folder in
                    sets.all[sets.active].folders.iter().chain(&sets.all[FROM_CHECKOUT].folders)
                {
                    self.workspace.move_dependency_out(folder, aside)?;
                }
                self.activate(&mut sets, FROM_CHECKOUT)?;
            }
            sets.all.truncate(1);
            self.note_active(&mut sets, FROM_CHECKOUT)?;
        }
        Ok(())
    }

    /// Those `stores` in which `tree` needs what the agent installed, now that Karajan has tried to
    /// install it too.
    fn stores_needed(
        &self,
        agents: &AgentInstall,
        tree: &TreeId,
        mut stores: Vec<PathBuf>,
        is_installed: bool,
    ) -> Result<Vec<PathBuf>> {
        if !is_installed {
            // Karajan's own install fails only if the manifest is wrong. A set-up may lack a network.
            stores.retain(|_| self.config.workspace.setup.is_some());
            return Ok(stores);
        }
        let is_lacking = !agents.met.is_empty()
            && (!self.has_own_dependencies(tree)
                || !agents.met.is_subset(&self.installed_now(&agents.changed)?));
        stores.retain(|store| {
            let folder = store.parent().unwrap_or(store);
            let is_only_agents = !self.workspace.files().has(store)
                && agents.packages.iter().any(|it| it.starts_with(folder));
            is_lacking || is_only_agents || agents.irreplaceable.contains(store)
        });
        Ok(stores)
    }

    /// Brings back the agent's parts of `store`. Where each part is a package, one of the checkout's
    /// that no changed requirement names stays as the checkout has it.
    fn keep_agents_parts(
        &mut self,
        agents: &AgentInstall,
        store: &Path,
        aside: &Path,
    ) -> Result<()> {
        let has_setup = self.config.workspace.setup.is_some();
        let is_whole = has_setup
            || self.workspace.is_layer(store)
            || agents.irreplaceable.contains(&store.into());
        let names = agents.changed.iter().filter_map(|it| {
            Some((dependencies::rules_for(&it.manifest)?.installer.as_ref()?.package_name)(
                &it.name,
            ))
        });
        let named: BTreeSet<_> = names.map(|name| store.join(name)).collect();
        let root = self.workspace.root.clone();
        let parts = self.workspace.move_dependencies_in(store, aside, |part| {
            // A package manager keeps its launchers and its records in hidden entries.
            let is_shared = file_name(part).starts_with('.');
            is_whole || is_shared || named.contains(part) || !root.join(part).exists()
        })?;
        if !parts.is_empty() {
            self.state.edited_parts.insert(store.into(), parts);
        }
        self.installed_for = None;
        self.save()
    }
}

fn all_rules() -> impl Iterator<Item = &'static DependencyRules> {
    languages::ALL.iter().filter_map(|it| it.dependencies)
}
