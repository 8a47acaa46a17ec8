//! Gives each tree the dependencies of its own manifests, in a project without `workspace.setup`.
//!
//! A requirement that all the trees share is left as the user installed it. One that differs
//! between trees is checked against what is installed. If no set of installed dependencies meets
//! those requirements, a copy of the checkout's set is updated and kept, so that going back and
//! forth between two trees is a rename.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::commands::CommandResult;
use super::requirements::differing;
use super::sets::{DependencySet, DependencySets, FROM_CHECKOUT};
use super::state::set_reason;
use super::{ProgressSink, TreeBuilder};
use crate::config::Role;
use crate::error::Result;
use crate::languages::dependencies::{
    self, DependencyRules, InstallPlan, Requirement, WHOLE_MANIFEST,
};
use crate::languages::{self, is_manifest};
use crate::process::{Deadlines, SandboxDenial};
use crate::store::file_name;
use crate::text;
use crate::workspace::TreeId;

/// How long an installer may print nothing before it is taken to wait for a missing network.
const SILENCE: Duration = Duration::from_secs(90);
const NAMES_SHOWN: usize = 5;
/// The names of folders whose manifests describe something that the tests do not run with.
const SIDE_FOLDERS: &str = "__fixtures__ bench benchmark benchmarks demo doc docs example examples \
                            fixture fixtures samples template templates testdata";

/// The reason why a tree does not have its own dependencies.
#[derive(Clone)]
pub(super) enum InstallFailure {
    /// The tree's manifest is wrong. Holds the installer's output.
    Wrong(String),
    /// The dependencies cannot be installed here. Holds a sentence for the verdict.
    Unavailable(String),
}

impl TreeBuilder<'_> {
    /// Gives `tree`, which must be checked out, its dependencies. Returns the installer's output if
    /// the tree's manifest is wrong.
    pub(super) fn install(
        &mut self,
        tree: &TreeId,
        sink: &mut ProgressSink,
    ) -> Result<Option<String>> {
        if self.state.is_installing && !self.workspace.location.in_place {
            self.start_from_the_checkout()?;
        }
        let mut reasons = Vec::new();
        if let Some(last) = self.installed_for.take()
            && !self.manifests_differ(&last, tree)?
        {
            tracing::debug!("no install is needed: tree {tree:.12} has the manifests of the last");
            reasons.extend(self.state.not_installed.get(&last).cloned());
        } else {
            let to_check = self.requirements_to_check(tree)?;
            let count = to_check.len();
            tracing::debug!("{count} requirements of tree {tree:.12} may need an install");
            let mut all: Vec<_> = languages::ALL.iter().filter_map(|it| it.dependencies).collect();
            all.sort_by_key(|rules| rules.stored_name);
            for rules in all {
                match self.satisfy_requirements(rules, tree, &to_check, sink)? {
                    Some(InstallFailure::Wrong(output)) => return Ok(Some(output)),
                    Some(InstallFailure::Unavailable(reason)) => reasons.push(reason),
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

    /// Returns `tree` with the lock files that an install has just updated, and restores that tree.
    /// A lock file that the change itself edited stays as it is.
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
        let updated = self.workspace.edit_tree(tree, &edits)?;
        let sets = self.state.sets.values_mut().flat_map(|sets| &mut sets.all);
        sets.filter(|set| set.tree == *tree).for_each(|set| set.tree = updated.clone());
        self.save()?;
        self.workspace.restore(&updated).map(|()| updated)
    }

    /// Whether `tree` has the base's manifests, so that installing for it runs only what the user
    /// has asked for.
    pub(super) fn has_manifests_of_base(&self, tree: &TreeId) -> Result<bool> {
        Ok(!self.manifests_differ(&self.base()?, tree)?)
    }

    /// Whether `base` needs a package that `tree` does not, or in another version, and the user has
    /// not installed it. Nothing checked that until `tree` was seen, so the base was measured
    /// without it.
    pub fn base_lacked_dependencies(&self, base: &TreeId, tree: &TreeId) -> Result<bool> {
        if self.config.workspace.setup.is_some() || !self.manifests_differ(base, tree)? {
            return Ok(false);
        }
        let repository = self.workspace.repository();
        let checked = self.workspace.checkout_manifests().map(|it| differing(repository, base, it));
        let checked = checked.transpose()?.unwrap_or_default();
        for requirement in differing(repository, base, tree)?.difference(&checked) {
            let rules = dependencies::rules_for(&requirement.manifest);
            let Some(rules) = rules.filter(|_| requirement.wanted.is_some()) else { continue };
            let (sets, one) = (self.sets_of(rules)?, std::slice::from_ref(requirement));
            if !self.lacking(rules, &sets, FROM_CHECKOUT, base, one)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn manifests_differ(&self, a: &TreeId, b: &TreeId) -> Result<bool> {
        Ok(self.workspace.repository().differences(a, b)?.iter().any(|it| is_manifest(&it.path)))
    }

    /// The requirements of `tree` that the base, the checkout or a tree seen earlier does not
    /// share.
    fn requirements_to_check(&mut self, tree: &TreeId) -> Result<BTreeSet<Requirement>> {
        let (repository, base) = (self.workspace.repository(), self.base()?);
        let mut to_check = differing(repository, tree, &base)?;
        let mut is_new = !to_check.is_empty();
        let checkout_manifests = self.workspace.checkout_manifests().filter(|it| **it != base);
        for other in self.state.manifest_versions.iter().chain(checkout_manifests) {
            if repository.has_tree(other)? {
                let found = differing(repository, tree, other)?;
                is_new &= !found.is_empty();
                // A package that only other trees need does no harm, unless `tree` has dropped it.
                let is_wanted = |it: &Requirement| it.wanted.is_some() || it.name == WHOLE_MANIFEST;
                to_check.extend(found.into_iter().filter(is_wanted));
            }
        }
        if is_new {
            self.state.manifest_versions.push(tree.clone());
            self.save()?;
        }
        Ok(to_check)
    }

    /// Makes one language's dependencies meet the requirements in `to_check`, by switching to a set
    /// that does or by installing a new one. If that fails, the checkout's set is left in the
    /// workspace.
    fn satisfy_requirements(
        &mut self,
        rules: &DependencyRules,
        tree: &TreeId,
        to_check: &BTreeSet<Requirement>,
        sink: &mut ProgressSink,
    ) -> Result<Option<InstallFailure>> {
        let is_own = |it: &&Requirement| {
            dependencies::rules_for(&it.manifest).is_some_and(|own| std::ptr::eq(own, rules))
        };
        let mut to_check: Vec<_> = to_check.iter().filter(is_own).cloned().collect();
        if to_check.is_empty() {
            return Ok(None);
        }
        let mut sets = self.sets_of(rules)?;
        let installed = self.installed(&sets, sets.active);
        to_check.retain(|requirement| {
            let package = requirement.manifest.parent().unwrap_or(Path::new(""));
            let inside = package.strip_prefix(&self.workspace.project.prefix).unwrap_or(package);
            let is_side_package =
                inside.iter().any(|part| SIDE_FOLDERS.split(' ').any(|it| part == it));
            !is_side_package && (rules.is_used_by_tests)(package, &installed)
        });
        if to_check.is_empty() {
            return Ok(None);
        }
        for index in std::iter::once(sets.active).chain(0..sets.all.len()) {
            if self.lacking(rules, &sets, index, tree, &to_check)?.is_empty() {
                return self.switch(&mut sets, index).map(|()| None);
            }
        }
        self.switch(&mut sets, FROM_CHECKOUT)?;
        let lacking = self.lacking(rules, &sets, FROM_CHECKOUT, tree, &to_check)?;
        if let Some(failure) = self.failed_installs.get(&lacking) {
            return Ok(Some(failure.clone()));
        }
        let failure = self.install_set(rules, &mut sets, tree, &lacking, sink)?;
        if let Some(failure) = &failure {
            self.failed_installs.insert(lacking, failure.clone());
        }
        Ok(failure)
    }

    /// Installs what is `lacking` into a copy of the checkout's set, which is the active one.
    fn install_set(
        &mut self,
        rules: &DependencyRules,
        sets: &mut DependencySets,
        tree: &TreeId,
        lacking: &[Requirement],
        sink: &mut ProgressSink,
    ) -> Result<Option<InstallFailure>> {
        if self.workspace.location.in_place {
            return Ok(Some(unavailable(lacking, "Karajan installs nothing in your checkout")));
        }
        let installed = self.installed(sets, FROM_CHECKOUT);
        let plan = rules.installer.as_ref().map(|it| (it.plan)(lacking, &installed)).transpose()?;
        let Some(mut installs) = plan.flatten() else {
            let why = "there is no known way to install into the worktree";
            return Ok(Some(unavailable(lacking, why)));
        };
        let has_credentials = self.has_manifests_of_base(tree)?;
        installs.iter_mut().flatten().for_each(|command| command.has_credentials = has_credentials);
        self.store_active(sets)?;
        self.workspace
            .copy_dependencies(&sets.all[FROM_CHECKOUT].folders, &sets.name_of(FROM_CHECKOUT))?;
        let failure = self.run_installs(&installs, sink);
        self.workspace.keep_installed_dependencies()?;
        let folders = self.folders_of(rules);
        if matches!(failure, Ok(None)) {
            let index = sets.all.len();
            sets.all.push(DependencySet { tree: tree.clone(), folders, ..Default::default() });
            sets.active = index;
            sets.all[index].unmet_after_install =
                self.lacking(rules, sets, index, tree, lacking)?;
            return self.note_active(sets, index).map(|()| None);
        }
        self.workspace.remove_dependencies(&folders)?;
        self.activate(sets, FROM_CHECKOUT)?;
        failure?.map(|failure| self.blame(rules, tree, lacking, &failure)).transpose()
    }

    /// Decides whether a failed install is the fault of the tree's manifest.
    fn blame(
        &self,
        rules: &DependencyRules,
        tree: &TreeId,
        lacking: &[Requirement],
        failure: &CommandResult,
    ) -> Result<InstallFailure> {
        // A package that the base asks for too may have left the registry since, which is not the
        // change's fault.
        let own = differing(self.workspace.repository(), tree, &self.base()?)?;
        let is_named = |it: &Requirement| own.contains(it) && failure.outcome.contains(&it.name);
        let hidden_settings = self.workspace.sandbox.settings_missed_in(&failure.outcome);
        let mut why = failure.summary();
        if !own.is_empty()
            && let Some(file) = hidden_settings
        {
            let denial = SandboxDenial::Read(file.into());
            why += &format!("; it may need a token: {}", denial.with_remedy());
        } else if failure.denial.is_none()
            && rules.installer.as_ref().is_some_and(|it| (it.blames_manifest)(&failure.outcome))
            && lacking.iter().any(is_named)
        {
            return Ok(InstallFailure::Wrong(failure.to_string()));
        }
        Ok(unavailable(lacking, &why))
    }

    /// Runs each install, trying its alternative commands until one succeeds. If every alternative
    /// of an install fails, returns the result of the last one.
    fn run_installs(
        &self,
        installs: &InstallPlan,
        sink: &mut ProgressSink,
    ) -> Result<Option<CommandResult>> {
        let total = self.config.limits.timeout_for(Role::TestRun);
        let deadlines = Deadlines { total, idle: Some(SILENCE) };
        for alternatives in installs {
            for (tried, command) in (1..).zip(alternatives) {
                let result = self.run_within(deadlines, "the installer", command, sink)?;
                if result.is_success {
                    break;
                } else if tried == alternatives.len() {
                    return Ok(Some(result));
                }
            }
        }
        Ok(None)
    }
}

/// The failure that reads "what package.json says of a, b and 3 more (`why`)".
fn unavailable(requirements: &[Requirement], why: &str) -> InstallFailure {
    let manifests = requirements.iter().map(|it| it.manifest.to_string_lossy());
    let manifests = text::enumeration(manifests.collect::<BTreeSet<_>>(), NAMES_SHOWN);
    let packages = requirements.iter().filter(|it| it.name != WHOLE_MANIFEST).filter_map(|it| {
        Some((dependencies::rules_for(&it.manifest)?.installer.as_ref()?.package_name)(&it.name))
    });
    let packages = text::enumeration(packages.collect::<BTreeSet<_>>(), NAMES_SHOWN);
    let wish = if packages.is_empty() { "asks for".into() } else { format!("says of {packages}") };
    InstallFailure::Unavailable(format!("what {manifests} {wish} ({why})"))
}
