//! Chooses the targets that cargo builds and starts for some files, or for the picked tests.

use std::collections::BTreeSet;

use super::packages;
use super::picking::is_doctest;
use super::targets::{CargoMetadata, CargoPackage, CargoTarget};
use crate::runner::{Invocation, SuiteContext, TestJob};
use crate::text::{path, tokens::has_phrase};

/// The options that choose every target of a kind. Those of single targets can take their place.
const KIND_OPTIONS: &str = "--all-targets --bins --examples --lib --tests";
/// The other options that choose targets.
const TARGET_OPTIONS: &str = "--bench --benches --bin --doc --example --test";
/// The options that choose packages, apart from `--workspace`.
pub const PACKAGE_OPTIONS: &str = "--exclude --manifest-path --package -p";

/// A target that a command builds as a test binary.
pub struct TestedTarget<'m> {
    /// The target's root file, from the repository's root.
    pub root: String,
    pub package: &'m CargoPackage,
    pub target: &'m CargoTarget,
}

/// Whether the command says which targets to test. It then runs no doctests, unless it has `--doc`.
pub fn chooses_targets(invocation: &Invocation) -> bool {
    invocation.has(KIND_OPTIONS) || invocation.has(TARGET_OPTIONS)
}

impl CargoMetadata {
    /// The packages that the command tests. All count as such if it names some.
    pub fn tested_packages(&self, invocation: &Invocation) -> Vec<&CargoPackage> {
        let names_one = invocation.args.iter().any(|word| word.text.starts_with("-p"));
        let is_whole = names_one || invocation.has("--workspace --all --package");
        let is_default = |it: &CargoPackage| self.workspace_default_members.contains(&it.id);
        self.packages.iter().filter(|package| is_whole || is_default(package)).collect()
    }

    /// The targets that the command tests. All of a kind count as such if it names some.
    pub fn tested_targets(
        &self,
        command: &Invocation,
        context: &SuiteContext,
    ) -> Vec<TestedTarget<'_>> {
        let is_tested = |target: &CargoTarget| {
            let options = match target.kind() {
                "lib" => "--all-targets --lib --benches",
                "bin" => "--all-targets --bin --bins --benches",
                "test" => "--all-targets --test",
                "bench" => "--all-targets --bench --benches",
                "example" => "--all-targets --example --examples",
                _ => "",
            };
            let by_default = !chooses_targets(command) || command.has("--tests");
            command.has(options) || (target.test && by_default)
        };
        let mut tested = Vec::new();
        for package in self.tested_packages(command) {
            for target in package.targets.iter().filter(|target| is_tested(target)) {
                let root = context.locate(&target.src_path);
                tested.extend(root.map(|root| TestedTarget { root, package, target }));
            }
        }
        tested
    }

    /// Makes the command build only the targets that may hold the selected files, if it can.
    pub fn select_files(&self, job: &TestJob, invocation: &mut Invocation) {
        let Some(files) = &job.selection else { return };
        // No flag selects doctests together with other tests.
        let has_doctests = |text: String| text.contains("/// ```") || text.contains("//! ```");
        let has_chosen = chooses_targets(invocation) || invocation.has(PACKAGE_OPTIONS);
        if has_chosen || files.iter().any(|file| has_doctests(job.context.read(file))) {
            return;
        }
        let tested = self.tested_targets(invocation, &job.context);
        let chosen: Option<Vec<_>> = files.iter().map(|file| holders(&tested, file)).collect();
        let chosen = chosen.unwrap_or_default().concat();
        // Naming a target is an error unless the features that it requires are on.
        if chosen.iter().all(|it| it.target.required_features.is_empty()) {
            add_flags(&chosen, invocation);
        }
    }

    /// Makes the command build only the targets that may hold the picked tests, and no doctests.
    /// Returns the targets that it then tests.
    pub fn select_picked(
        &self,
        job: &mut TestJob,
        command: &mut Invocation,
    ) -> Vec<TestedTarget<'_>> {
        let mut tested = self.tested_targets(command, &job.context);
        let can_choose =
            !command.has_moved && !command.has(TARGET_OPTIONS) && !command.has("--manifest-path");
        if let Some(chosen) = holders_of_picked(&tested, job).filter(|_| can_choose) {
            command.remove_switches(KIND_OPTIONS);
            let flags = add_flags(&chosen, command);
            let wanted = BTreeSet::from_iter(chosen.iter().map(|it| it.package.name.clone()));
            tested.retain(|it| flags.contains(&it.target.flag()));
            let has_others = tested.iter().any(|it| !wanted.contains(&it.package.name));
            if has_others && packages::select(&wanted, &job.context, command) {
                tested.retain(|it| wanted.contains(&it.package.name));
            }
            job.is_narrowed = true;
        } else if !chooses_targets(command) {
            tracing::debug!("the targets of the picked tests are not known, so all are built");
            command.prepend(&["--tests"]);
            job.is_narrowed = true;
        }
        tested
    }
}

/// Adds the options that choose these targets, and returns them.
pub fn add_flags(chosen: &[&TestedTarget], invocation: &mut Invocation) -> BTreeSet<String> {
    let flags = BTreeSet::from_iter(chosen.iter().map(|it| it.target.flag()));
    invocation.prepend(&Vec::from_iter(flags.iter().map(String::as_str)));
    flags
}

/// The targets that a file may belong to. Any file but a root may belong to each target whose root
/// is in the nearest folder.
fn holders<'t, 'm>(
    tested: &'t [TestedTarget<'m>],
    file: &str,
) -> Option<Vec<&'t TestedTarget<'m>>> {
    let is_root = tested.iter().any(|it| it.root == file);
    let folder = path::ancestors(path::parent(file))
        .find(|dir| tested.iter().any(|it| path::parent(&it.root) == *dir))?;
    let holds = |root: &str| if is_root { root == file } else { path::parent(root) == folder };
    Some(tested.iter().filter(|it| holds(&it.root)).collect())
}

/// The targets that hold the picked tests, or `None` if one of those is not known. A wrong guess
/// costs only time, since a picked test without a result is run again without hints.
fn holders_of_picked<'t, 'm>(
    tested: &'t [TestedTarget<'m>],
    job: &TestJob,
) -> Option<Vec<&'t TestedTarget<'m>>> {
    // The group of a picked case is the root file of its target.
    let cases = job.hints.cases.iter().filter(|case| !is_doctest(case));
    let roots = BTreeSet::from_iter(cases.map(|case| &case.group));
    let mut files = BTreeSet::from_iter(job.hints.names.iter().map(|name| &name.file));
    if job.hints.name_marker.is_some() {
        files.extend(job.selection.as_ref()?);
    }
    let mut chosen = Vec::new();
    for &file in files.union(&roots) {
        let mut holders = holders(tested, file)?;
        let declares_it = |it: &&TestedTarget| {
            let inner = path::below(path::parent(&it.root), file).unwrap_or_default();
            let module = inner.split(['/', '.']).next().unwrap_or_default();
            has_phrase(&job.context.read(&it.root), &format!("mod {module}"))
        };
        if holders.len() > 1 && holders.iter().any(declares_it) {
            holders.retain(declares_it);
        }
        // A case that was reported shows that the features which its target requires are on.
        let is_usable =
            |it: &&TestedTarget| it.target.required_features.is_empty() || roots.contains(&it.root);
        if !holders.iter().all(is_usable) {
            return None;
        }
        chosen.extend(holders);
    }
    Some(chosen).filter(|chosen| !chosen.is_empty())
}
