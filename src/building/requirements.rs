//! What a tree's manifests ask to have installed, without their version numbers, scripts and settings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ecosystem::Ecosystem;
use crate::error::Result;
use crate::text;
use crate::workspace::{Entry, Repository, TreeId, is_manifest};

const LARGEST_MANIFEST: usize = 64 << 20;
/// The name under which a manifest has whatever concerns no single package.
pub(super) const WHOLE: &str = "";

/// What one manifest says of one package.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Requirement {
    pub manifest: PathBuf,
    pub name: String,
    /// `None` if the manifest does not list the package, though another version of it does.
    pub wanted: Option<Wanted>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Wanted {
    /// In the manifest's own notation.
    pub versions: String,
    /// Whether the tests may do without the package, as with an extra or another system's binary.
    pub is_optional: bool,
}

impl Wanted {
    pub fn needed(versions: impl Into<String>) -> Self {
        Self { versions: versions.into(), is_optional: false }
    }
}

/// One manifest's requirements, by the names of their packages.
pub(super) type Listing = BTreeMap<String, Wanted>;

/// Whether what is installed is what a requirement asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    Met,
    Unmet,
    Unknown,
}

impl From<Option<bool>> for Fit {
    fn from(is_met: Option<bool>) -> Self {
        is_met.map_or(Self::Unknown, |is_met| if is_met { Self::Met } else { Self::Unmet })
    }
}

/// The requirements of `tree` that `other` does not share.
pub(super) fn differing(
    repository: &Repository,
    tree: &TreeId,
    other: &TreeId,
) -> Result<BTreeSet<Requirement>> {
    let mut found = BTreeSet::new();
    for difference in repository.differences(other, tree)? {
        let path = &difference.path;
        if !is_manifest(path) {
            continue;
        }
        let ours = listing(repository, path, difference.new.as_ref())?;
        let theirs = listing(repository, path, difference.old.as_ref())?;
        let names = ours.keys().chain(theirs.keys());
        found.extend(names.filter(|name| ours.get(*name) != theirs.get(*name)).map(|name| {
            let wanted = ours.get(name).cloned();
            Requirement { manifest: path.clone(), name: name.clone(), wanted }
        }));
    }
    Ok(found)
}

fn listing(repository: &Repository, path: &Path, entry: Option<&Entry>) -> Result<Listing> {
    let Some(entry) = entry else { return Ok(Listing::new()) };
    let content = repository.contents(&[entry], LARGEST_MANIFEST)?.pop().flatten();
    Ok(read(path, &content.map_or_else(|| format!("{entry:?}"), |it| text::decode(&it))))
}

/// A manifest that cannot be read package by package counts as a whole.
pub(super) fn read(path: &Path, text: &str) -> Listing {
    let listing = Ecosystem::of(path).and_then(|ecosystem| ecosystem.read(path, text));
    listing.unwrap_or_else(|| Listing::from([(WHOLE.into(), whole(text))]))
}

/// A digest, since a lock file can be large. It is FNV-1a, which is the same in every process.
pub(super) fn whole(text: &str) -> Wanted {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    Wanted::needed(format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step)))
}

pub(super) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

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

    #[test]
    fn only_dependencies_count_in_pythons_manifests() {
        let uv_lock = |own: u8, a: u8| {
            format!(
                "[[package]]\nname='me'\nversion='{own}'\nsource={{editable='.'}}\n\
                 [[package]]\nname='a'\nversion='{a}'\n"
            )
        };
        assert_tells_apart(&[
            (
                "pyproject.toml",
                "[project]\nversion='1'\ndependencies=['a>=1']",
                "[project]\nversion='2'\ndependencies=['a >= 1']\n[dependency-groups]\ndocs=['b']",
                "[project]\nversion='1'\ndependencies=['a>=1']\n[dependency-groups]\ntests=['b']",
            ),
            ("uv.lock", &uv_lock(1, 1), &uv_lock(2, 1), &uv_lock(1, 2)),
            (
                "requirements/dev.txt",
                "a==1",
                "# Pins\na==1 \\\n  --hash=sha256:00  # via b",
                "a==2",
            ),
            (
                "setup.py",
                "setup(version='1', install_requires=['a[x]>=1'])",
                "setup(version='2', install_requires=[\n  \"a[x]>=1\",\n])",
                "setup(version='1', install_requires=['a[x]>=2'])",
            ),
            (
                "setup.cfg",
                "[metadata]\nversion = 1\n[options]\ninstall_requires =\n  a>=1\n",
                "[metadata]\nversion = 2\n[options]\ninstall_requires = a>=1\nzip_safe = 0\n",
                "[metadata]\nversion = 1\n[options]\ninstall_requires =\n  a>=2\n",
            ),
        ]);
    }

    /// Each case is a manifest's path, its text, a harmless edit of that, and one that counts.
    fn assert_tells_apart(cases: &[(&str, &str, &str, &str)]) {
        for &(path, old, harmless, telling) in cases {
            let read = |text| read(Path::new(path), text);
            assert_eq!(read(old), read(harmless), "{path}");
            assert_ne!(read(old), read(telling), "{path}");
        }
    }
}
