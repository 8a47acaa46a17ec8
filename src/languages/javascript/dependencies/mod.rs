//! How Node.js projects list and install their packages. `manifests` reads what they ask for,
//! `ranges` compares versions, and `install` plans the commands.

mod install;
mod manifests;
mod ranges;

use std::path::Path;

use serde_json::Value;

use crate::languages::dependencies::{DependencyRules, Installer};
use crate::languages::manifest::json;
use crate::store::Confined;

pub static RULES: DependencyRules = DependencyRules {
    stored_name: "node",
    is_own_folder: |folder| folder.ends_with("node_modules"),
    is_used_by_tests: |package, installed| install::root_of(package, installed).is_some(),
    installer: Some(Installer {
        read: manifests::read,
        check: manifests::check,
        plan: |lacking, installed| Ok(install::plan(lacking, installed)),
        blames_manifest: install::blames_manifest,
        package_name: |name| name.rsplit("node_modules/").next().unwrap_or(name),
    }),
};

/// The `package.json` in the folder `dir` under `root`. One that is missing or broken reads as
/// null.
pub(super) fn package_in(root: &Path, dir: &Path) -> Value {
    json(&Confined::to(root).read_text(dir.join("package.json")).unwrap_or_default())
}

/// The patterns for the members' folders, if `dir` is the root of a workspace.
pub(super) fn member_patterns(root: &Path, dir: &Path) -> Option<Vec<String>> {
    let pnpm = Confined::to(root).read_text(dir.join("pnpm-workspace.yaml")).ok();
    let pnpm: Value = pnpm.and_then(|it| serde_saphyr::from_str(&it).ok()).unwrap_or_default();
    let npm = &package_in(root, dir)["workspaces"];
    let patterns =
        [&pnpm["packages"], npm, &npm["packages"]].into_iter().find_map(Value::as_array)?;
    let patterns = patterns.iter().filter_map(Value::as_str);
    Some(patterns.map(|it| it.trim_start_matches("./").trim_end_matches('/').to_owned()).collect())
}

/// The package manager that installs and builds the package in the folder `dir` under `root`.
pub(super) fn manager(root: &Path, dir: &Path) -> &'static str {
    let marks = [
        ("package-lock.json", "npm"),
        ("pnpm-lock.yaml", "pnpm"),
        ("yarn.lock", "yarn"),
        ("bun.lock", "bun"),
        ("pnpm-workspace.yaml", "pnpm"),
        ("node_modules/.modules.yaml", "pnpm"),
    ];
    let marked = |dir: &Path| marks.iter().find(|(mark, _)| root.join(dir).join(mark).exists());
    dir.ancestors().find_map(marked).map_or("npm", |(_, manager)| manager)
}
