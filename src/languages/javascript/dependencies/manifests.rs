//! What `package.json` and the lock files ask for, and whether a `node_modules` has it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::ranges::is_in_npm_range;
use crate::error::Result;
use crate::languages::dependencies::InstallStatus::{self, Met, Unknown};
use crate::languages::dependencies::{
    InstalledSet, ManifestListing, Requirement, VersionSpec, WHOLE_MANIFEST, spec_from_hash,
};
use crate::languages::manifest::json;
use crate::store::{file_name, read_installed_text};

/// The settings that choose the versions of other packages' dependencies.
const OVERRIDES: &str = "/overrides /resolutions /pnpm/overrides /pnpm/patchedDependencies \
                         /patchedDependencies /catalog /catalogs";

/// The packages that a manifest or a lock file asks for, or `None` if its format is not known.
pub fn read(manifest: &Path, text: &str) -> Option<ManifestListing> {
    match file_name(manifest) {
        "package.json" => Some(of_package(&serde_json::from_str(text).ok()?)),
        "pnpm-workspace.yaml" => Some(overrides(&serde_saphyr::from_str(text).ok()?)),
        "package-lock.json" | "npm-shrinkwrap.json" => {
            of_npm_lock(&serde_json::from_str(text).ok()?)
        }
        "pnpm-lock.yaml" => Some(of_pnpm_lock(text)),
        _ => None,
    }
}

fn of_package(package: &Value) -> ManifestListing {
    let mut listing = overrides(package);
    for key in ["devDependencies", "dependencies", "optionalDependencies"] {
        for (name, range) in package[key].as_object().into_iter().flatten() {
            let versions = range.as_str().unwrap_or_default().to_owned();
            let is_optional = key.starts_with("optional");
            listing.insert(name.clone(), VersionSpec { versions, is_optional });
        }
    }
    listing
}

/// A listing with one entry for all the [`OVERRIDES`] together, if there are any.
fn overrides(settings: &Value) -> ManifestListing {
    let setting = |key| Some(format!("{key}{}", settings.pointer(key)?));
    let found: String = OVERRIDES.split(' ').filter_map(setting).collect();
    let entry = (!found.is_empty()).then(|| (WHOLE_MANIFEST.into(), spec_from_hash(&found)));
    ManifestListing::from_iter(entry)
}

/// The packages of npm's lock file, by their folders. The project's own packages are links, and are
/// left out.
fn of_npm_lock(lock: &Value) -> Option<ManifestListing> {
    let locked = |(folder, package): (&String, &Value)| {
        let versions = package["version"].as_str().filter(|_| folder.contains("node_modules/"))?;
        let is_optional = ["optional", "devOptional", "peer"].iter().any(|it| package[it] == true);
        Some((folder.clone(), VersionSpec { versions: versions.into(), is_optional }))
    };
    Some(lock["packages"].as_object()?.iter().filter_map(locked).collect())
}

/// The packages of pnpm's lock file, by `name@version`. The file is read line by line and not as
/// YAML, since it can have megabytes.
fn of_pnpm_lock(lock: &str) -> ManifestListing {
    let section = lock.lines().skip_while(|line| *line != "packages:").skip(1);
    let mut listing = ManifestListing::new();
    let mut current = String::new();
    for line in section.take_while(|line| line.is_empty() || line.starts_with(' ')) {
        let key = line.strip_prefix("  ").filter(|key| !key.starts_with(' '));
        if let Some(key) = key.and_then(|key| key.strip_suffix(':')) {
            current = key.trim_matches(['\'', '/']).to_owned();
            listing.insert(current.clone(), VersionSpec::default());
        } else if ["    os:", "    cpu:"].iter().any(|it| line.starts_with(it)) {
            listing.entry(current.clone()).or_default().is_optional = true;
        }
    }
    listing
}

/// Says for each of the requirements whether the installed packages meet it.
pub fn check(requirements: &[Requirement], installed: &InstalledSet) -> Result<Vec<InstallStatus>> {
    let mut pnpm_locks: HashMap<PathBuf, Option<ManifestListing>> = HashMap::new();
    let check = |requirement: &Requirement| {
        let Requirement { manifest, name, wanted } = requirement;
        let dir = installed.top.join(manifest.parent().unwrap_or(Path::new("")));
        match (file_name(manifest), wanted) {
            _ if name == WHOLE_MANIFEST => Unknown,
            ("package.json", _) => check_dependency(requirement, &installed.top),
            (_, None) => Met,
            ("pnpm-lock.yaml", Some(wanted)) => {
                // pnpm keeps a lock file of what it has installed.
                let file = dir.join("node_modules/.pnpm/lock.yaml");
                let read = || read_installed_text(&file).ok().map(|text| of_pnpm_lock(&text));
                let lock = pnpm_locks.entry(dir).or_insert_with(read).as_ref();
                InstallStatus::from(lock.map(|lock| wanted.is_optional || lock.contains_key(name)))
            }
            (_, Some(wanted)) => {
                let is_same = installed_version(&dir.join(name)).map(|it| it == wanted.versions);
                InstallStatus::from(is_same.or(Some(wanted.is_optional)))
            }
        }
    };
    Ok(requirements.iter().map(check).collect())
}

/// Checks a dependency of a `package.json`, which it looks up as Node.js would from there.
fn check_dependency(requirement: &Requirement, top: &Path) -> InstallStatus {
    let Requirement { manifest, name, wanted } = requirement;
    let places = manifest.ancestors().skip(1).map(|it| top.join(it).join("node_modules"));
    let found = places.map(|it| it.join(name)).find(|it| it.symlink_metadata().is_ok());
    let (Some(folder), Some(wanted)) = (&found, wanted) else {
        // A package that was dropped may still be there as another's dependency.
        let is_met = wanted.as_ref().is_none_or(|wanted| wanted.is_optional);
        return if found.is_some() { Unknown } else { Some(is_met).into() };
    };
    let leads_to_a_package = |it: &PathBuf| {
        it.iter().any(|part| part == ".pnpm" || part == "node_modules" || part == ".store")
    };
    if std::fs::read_link(folder).is_ok_and(|target| !leads_to_a_package(&target)) {
        // One of the project's own packages, which is always the tree's.
        return Met;
    }
    installed_version(folder).and_then(|version| is_in_npm_range(&version, &wanted.versions)).into()
}

/// The version of the package that is installed in `folder`.
fn installed_version(folder: &Path) -> Option<String> {
    let package = json(&read_installed_text(&folder.join("package.json")).ok()?);
    package["version"].as_str().map(String::from)
}

#[cfg(test)]
mod tests {
    use crate::languages::dependencies::assert_tells_apart;

    #[test]
    fn only_dependencies_count_in_nodes_manifests() {
        let npm_lock = |own: u8, a: u8| {
            format!(
                r#"{{"packages": {{"": {{"version": "{own}"}}, "node_modules/a": {{"version": "{a}"}}}}}}"#
            )
        };
        assert_tells_apart(&[
            (
                "package.json",
                r#"{"version": "1", "dependencies": {"a": "1"}}"#,
                r#"{"version": "2", "scripts": {"b": "c"}, "devDependencies": {"a": "1"}}"#,
                r#"{"version": "1", "dependencies": {"a": "1"}, "overrides": {"b": "2"}}"#,
            ),
            ("package-lock.json", &npm_lock(1, 1), &npm_lock(2, 1), &npm_lock(1, 2)),
            (
                "pnpm-lock.yaml",
                "importers:\n  a:\n    specifier: 1\npackages:\n  a@1.0.0:\n    x: y\n",
                "importers:\n  a:\n    specifier: 2\npackages:\n  a@1.0.0:\n    x: y\n",
                "importers:\n  a:\n    specifier: 1\npackages:\n  a@1.0.1:\n    x: y\n",
            ),
        ]);
    }
}
