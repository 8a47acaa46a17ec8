//! The commands that update a `node_modules` to its manifest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{manager, member_patterns};
use crate::building::commands::Step;
use crate::building::requirements::Requirement;
use crate::workspace::Workspace;

/// What installers say of a manifest that is no JSON, or that names a version that does not exist.
pub const MANIFEST_ERRORS: &[&str] = &[
    "EJSONPARSE",
    "EINVALIDTAGNAME",
    "EINVALIDPACKAGENAME",
    "ETARGET",
    "ERR_PNPM_JSON_PARSE",
    "ERR_PNPM_NO_MATCHING_VERSION",
    "Couldn't find any versions",
];

/// No questions, no retries, and no git hooks, which would go into the user's repository.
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

/// The folder in which the dependencies of `package` are installed, if they are.
pub fn install_root(package: &Path, folders: &[PathBuf], workspace: &Workspace) -> Option<PathBuf> {
    let has_modules = |dir: &&Path| folders.contains(&dir.join("node_modules"));
    let is_workspace = |dir: &&Path| member_patterns(&workspace.root, dir).is_some();
    let shared = package.ancestors().filter(has_modules).find(is_workspace);
    shared.or(Some(package).filter(has_modules)).map(Path::to_owned)
}

/// One for each folder: first from the package manager's cache alone, then with the network.
pub fn installs(
    lacking: &[Requirement],
    folders: &[PathBuf],
    workspace: &Workspace,
) -> Option<Vec<Vec<Step>>> {
    let root_of = |it: &Requirement| install_root(it.manifest.parent()?, folders, workspace);
    let roots: BTreeSet<_> = lacking.iter().map(root_of).collect::<Option<_>>()?;
    let ways = |dir: &PathBuf| {
        let (command, offline) = match manager(&workspace.root, dir) {
            "npm" => ("npm install --no-audit --no-fund --loglevel=http", "--offline"),
            "pnpm" => ("pnpm install --no-frozen-lockfile", "--offline"),
            "yarn" if workspace.root.join(dir).join(".yarnrc.yml").exists() => ("yarn install", ""),
            "yarn" => ("yarn install --non-interactive --network-timeout 20000", "--offline"),
            _ => ("bun install", ""),
        };
        let from_cache = (!offline.is_empty()).then(|| format!("{command} {offline}"));
        let scripts = from_cache.into_iter().chain([command.to_owned()]);
        scripts.map(|script| Step::new(script, dir).env(SETTINGS)).collect()
    };
    Some(roots.iter().map(ways).collect())
}
