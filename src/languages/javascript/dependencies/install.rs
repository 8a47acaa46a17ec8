//! The commands that update a `node_modules` to its manifest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::regex;

use super::{manager, member_patterns};
use crate::languages::build::BuildCommand;
use crate::languages::dependencies::{InstallPlan, InstalledSet, Requirement};

/// Whether an installer says that the manifest is not JSON, or names a version that does not exist.
pub fn blames_manifest(output: &str) -> bool {
    let by_npm = regex!("EJSONPARSE|EINVALIDTAGNAME|EINVALIDPACKAGENAME|ETARGET");
    let by_others = regex!("ERR_PNPM_(JSON_PARSE|NO_MATCHING_VERSION)|Couldn't find any versions");
    by_npm.is_match(output) || by_others.is_match(output)
}

/// The variables for an install. They turn off questions and retries, and also git hooks, which
/// would go into the user's repository.
const SETTINGS: &[(&str, &str)] = &[
    ("CI", "true"),
    ("HUSKY", "0"),
    ("SKIP_INSTALL_SIMPLE_GIT_HOOKS", "1"),
    ("COREPACK_ENABLE_DOWNLOAD_PROMPT", "0"),
    ("YARN_ENABLE_IMMUTABLE_INSTALLS", "false"),
    ("YARN_HTTP_RETRY", "0"),
    ("YARN_HTTP_TIMEOUT", "20000"),
    ("npm_config_fetch_retries", "0"),
    ("npm_config_fetch_timeout", "20000"),
    ("npm_config_update_notifier", "false"),
    ("pnpm_config_fetch_retries", "0"),
    ("pnpm_config_fetch_timeout", "20000"),
];

/// The folder in which the dependencies of `package` are installed, if they are or have to be.
pub fn root_of(package: &Path, installed: &InstalledSet) -> Option<PathBuf> {
    let has_modules = |dir: &&Path| installed.folders.contains(&dir.join("node_modules"));
    let is_workspace = |dir: &&Path| member_patterns(&installed.workspace.root, dir).is_some();
    let shared = package.ancestors().filter(has_modules).find(is_workspace);
    let own = Some(package).filter(|it| has_modules(it) || is_first_package(it, installed));
    shared.or(own).map(Path::to_owned)
}

/// Whether the change gives the project its `package.json`, so that the user cannot have installed
/// anything for it.
fn is_first_package(package: &Path, InstalledSet { workspace, .. }: &InstalledSet) -> bool {
    let has_manifest = |base| workspace.repository().has_path(base, &package.join("package.json"));
    package == Path::new(&workspace.project.prefix)
        && workspace.base().is_some_and(|base| has_manifest(base).is_ok_and(|it| !it))
}

/// One install for each folder of dependencies. It is tried first with the package manager's cache
/// alone, and then with the network.
pub fn plan(lacking: &[Requirement], installed: &InstalledSet) -> Option<InstallPlan> {
    let roots = lacking.iter().map(|it| root_of(it.manifest.parent()?, installed));
    let (roots, root) = (roots.collect::<Option<BTreeSet<_>>>()?, &installed.workspace.root);
    let commands = |dir: &PathBuf| {
        let (command, offline) = match manager(root, dir) {
            "npm" => ("npm install --no-audit --no-fund --loglevel=http", "--offline"),
            "pnpm" => ("pnpm install --no-frozen-lockfile", "--offline"),
            "yarn" if root.join(dir).join(".yarnrc.yml").exists() => ("yarn install", ""),
            "yarn" => ("yarn install --non-interactive --network-timeout 20000", "--offline"),
            _ => ("bun install", ""),
        };
        let from_cache = (!offline.is_empty()).then(|| format!("{command} {offline}"));
        let scripts = from_cache.into_iter().chain([command.to_owned()]);
        scripts.map(|script| BuildCommand::new(script, dir).env(SETTINGS)).collect()
    };
    Some(roots.iter().map(commands).collect())
}
