//! What `package.json` and the lock files ask for, and whether a `node_modules` has it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::installed_package;
use crate::building::ecosystem::Installed;
use crate::building::requirements::{Fit, Listing, Requirement, WHOLE, Wanted, file_name, whole};
use crate::building::versions::is_in_npm_range;
use crate::store::read_installed_text;

pub const MANIFESTS: &[&str] = &[
    "bun.lock",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "package.json",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "yarn.lock",
];
/// The settings that choose the versions of other packages' dependencies.
const OVERRIDES: &[&str] = &[
    "/overrides",
    "/resolutions",
    "/pnpm/overrides",
    "/pnpm/patchedDependencies",
    "/patchedDependencies",
    "/catalog",
    "/catalogs",
];

pub fn read(manifest: &Path, text: &str) -> Option<Listing> {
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

fn of_package(package: &Value) -> Listing {
    let mut listing = overrides(package);
    for key in ["devDependencies", "dependencies", "optionalDependencies"] {
        for (name, range) in package[key].as_object().into_iter().flatten() {
            let versions = range.as_str().unwrap_or_default().to_owned();
            listing.insert(
                name.clone(),
                Wanted { versions, is_optional: key.starts_with("optional") },
            );
        }
    }
    listing
}

fn overrides(settings: &Value) -> Listing {
    let found = OVERRIDES.iter().filter_map(|key| Some(format!("{key}{}", settings.pointer(key)?)));
    let found: String = found.collect();
    Listing::from_iter((!found.is_empty()).then(|| (WHOLE.into(), whole(&found))))
}

/// By each package's folder. The project's own packages are links, and are left out.
fn of_npm_lock(lock: &Value) -> Option<Listing> {
    let locked = |(folder, package): (&String, &Value)| {
        let versions = package["version"].as_str().filter(|_| folder.contains("node_modules/"))?;
        let is_optional = ["optional", "devOptional", "peer"].iter().any(|it| package[it] == true);
        Some((folder.clone(), Wanted { versions: versions.into(), is_optional }))
    };
    Some(lock["packages"].as_object()?.iter().filter_map(locked).collect())
}

/// By `name@version`. The keys are read line by line, since the file can have megabytes.
fn of_pnpm_lock(lock: &str) -> Listing {
    let section = lock.lines().skip_while(|line| *line != "packages:").skip(1);
    let mut listing = Listing::new();
    let mut current = String::new();
    for line in section.take_while(|line| line.is_empty() || line.starts_with(' ')) {
        let key = line.strip_prefix("  ").filter(|key| !key.starts_with(' '));
        if let Some(key) = key.and_then(|key| key.strip_suffix(':')) {
            current = key.trim_matches(['\'', '/']).to_owned();
            listing.insert(current.clone(), Wanted::default());
        } else if ["    os:", "    cpu:"].iter().any(|it| line.starts_with(it)) {
            listing.entry(current.clone()).or_default().is_optional = true;
        }
    }
    listing
}

pub fn check(requirements: &[Requirement], installed: &Installed) -> Vec<Fit> {
    let mut pnpm_locks: HashMap<PathBuf, Option<Listing>> = HashMap::new();
    let check = |Requirement { manifest, name, wanted }: &Requirement| {
        let package = manifest.parent().unwrap_or(Path::new(""));
        let dir = installed.top.join(package);
        match (file_name(manifest), wanted) {
            _ if name == WHOLE => Fit::Unknown,
            ("package.json", wanted) => check_dependency(name, wanted.as_ref(), package, installed),
            (_, None) => Fit::Met,
            ("pnpm-lock.yaml", Some(wanted)) => {
                // pnpm keeps a lock file of what it has installed.
                let file = dir.join("node_modules/.pnpm/lock.yaml");
                let read = || read_installed_text(&file).ok().map(|text| of_pnpm_lock(&text));
                let lock = pnpm_locks.entry(dir).or_insert_with(read).as_ref();
                Fit::from(lock.map(|lock| wanted.is_optional || lock.contains_key(name)))
            }
            (_, Some(wanted)) => match installed_package(&dir.join(name))["version"].as_str() {
                Some(version) => Fit::from(Some(version == wanted.versions)),
                None => Fit::from(Some(wanted.is_optional)),
            },
        }
    };
    requirements.iter().map(check).collect()
}

/// Looks `name` up as Node.js would from the folder `package`.
fn check_dependency(
    name: &str,
    wanted: Option<&Wanted>,
    package: &Path,
    installed: &Installed,
) -> Fit {
    let places = package.ancestors().map(|it| installed.top.join(it).join("node_modules"));
    let found = places.map(|it| it.join(name)).find(|it| it.symlink_metadata().is_ok());
    let (Some(folder), Some(wanted)) = (&found, wanted) else {
        // A package that was dropped may still be there as another's dependency.
        let is_met = wanted.is_none_or(|wanted| wanted.is_optional);
        return if found.is_some() { Fit::Unknown } else { Fit::from(Some(is_met)) };
    };
    let leads_to_a_package = |it: &PathBuf| {
        it.iter().any(|part| part == ".pnpm" || part == "node_modules" || part == ".store")
    };
    if std::fs::read_link(folder).is_ok_and(|target| !leads_to_a_package(&target)) {
        // One of the project's own packages, which is always the tree's.
        return Fit::Met;
    }
    let version = installed_package(folder)["version"].as_str().map(str::to_owned);
    Fit::from(version.and_then(|version| is_in_npm_range(&version, &wanted.versions)))
}
