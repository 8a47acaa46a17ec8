//! The rules by which each tree gets the dependencies that its own manifests list.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::build::BuildCommand;
use crate::error::Result;
use crate::workspace::Workspace;

/// The name, in a [`ManifestListing`], of the entry for the parts of a manifest that concern no
/// single package.
pub const WHOLE_MANIFEST: &str = "";

/// The rules for a language whose dependencies are installed into a folder, and so do not change
/// with the tree by themselves.
///
/// The manifests and the folders are those that the language's `workspace` rules name.
pub struct DependencyRules {
    /// The name under which its sets of dependencies are stored, such as `"node"`. It must never
    /// change.
    pub stored_name: &'static str,
    /// Whether the folder of dependencies at this absolute path belongs to this language.
    pub is_own_folder: fn(&Path) -> bool,
    /// Whether the tests use the dependencies of the manifest in this folder, which is relative to
    /// the repository's root.
    pub is_used_by_tests: fn(&Path, &InstalledSet) -> bool,
    /// How dependencies are installed. With `None`, the verdict only says that a tree needed other
    /// dependencies than it had.
    pub installer: Option<Installer>,
}

/// The functions that read a language's manifests, and install the packages that are missing.
pub struct Installer {
    /// Reads a manifest, given its path and its text. If it returns `None`, any edit of the
    /// manifest counts as a change of dependencies.
    pub read: fn(&Path, &str) -> Option<ManifestListing>,
    /// Says for each of the requirements whether the installed set meets it.
    pub check: fn(&[Requirement], &InstalledSet) -> Result<Vec<InstallStatus>>,
    /// Returns the commands that add these requirements to the set, or `None` if there are none.
    pub plan: fn(&[Requirement], &InstalledSet) -> Result<Option<InstallPlan>>,
    /// Whether the output of a failed install blames the manifest, rather than the network or the
    /// machine.
    pub blames_manifest: fn(&str) -> bool,
    /// Returns the package that a name in a listing stands for, such as `a` for `node_modules/a`.
    pub package_name: fn(&str) -> &str,
}

/// A list of installs that must all succeed. Each is a list of commands to try until one works.
pub type InstallPlan = Vec<Vec<BuildCommand>>;

/// One set of a language's installed dependencies.
pub struct InstalledSet<'a> {
    pub workspace: &'a Workspace,
    /// The folder that holds the set: the workspace's root, or its storage while it is not in use.
    pub top: PathBuf,
    /// The set's folders, relative to `top`.
    pub folders: &'a [PathBuf],
}

/// What one manifest asks of one package.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Requirement {
    pub manifest: PathBuf,
    pub name: String,
    /// The versions that it accepts, or `None` if only another tree's manifest lists the package.
    pub wanted: Option<VersionSpec>,
}

/// The versions of a package that a manifest accepts.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VersionSpec {
    /// The versions, in the manifest's own notation.
    pub versions: String,
    /// Whether the tests may do without the package, as with an extra or another system's binary.
    pub is_optional: bool,
}

/// One manifest's requirements, by the names of their packages. It leaves out the project's own
/// version number, scripts and settings, since a change of those needs no install.
pub type ManifestListing = BTreeMap<String, VersionSpec>;

/// The answer to whether the installed packages meet a requirement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InstallStatus {
    Met,
    Unmet,
    Unknown,
}

impl From<Option<bool>> for InstallStatus {
    fn from(is_met: Option<bool>) -> Self {
        is_met.map_or(Self::Unknown, |is_met| if is_met { Self::Met } else { Self::Unmet })
    }
}

/// The rules of the language whose dependencies `manifest` lists.
pub fn rules_for(manifest: &Path) -> Option<&'static DependencyRules> {
    super::ALL.iter().find(|it| it.workspace.is_manifest(manifest))?.dependencies
}

/// Reads a manifest of any language. One that cannot be read package by package gets the single
/// entry [`WHOLE_MANIFEST`].
pub fn read_manifest(path: &Path, text: &str) -> ManifestListing {
    let listing = rules_for(path).and_then(|it| (it.installer.as_ref()?.read)(path, text));
    listing
        .unwrap_or_else(|| ManifestListing::from([(WHOLE_MANIFEST.into(), spec_from_hash(text))]))
}

/// A spec that changes whenever `text` does. It is a hash, since a lock file can be large.
pub fn spec_from_hash(text: &str) -> VersionSpec {
    let versions = format!("{:016x}", crate::text::stable_hash(text.bytes()));
    VersionSpec { versions, is_optional: false }
}

/// Checks that a manifest's listing changes only with its dependencies. Each case is the manifest's
/// path, its text, an edit that leaves the dependencies alone, and an edit that changes them.
#[cfg(test)]
pub fn assert_tells_apart(cases: &[(&str, &str, &str, &str)]) {
    for &(path, old, harmless, telling) in cases {
        let read = |text| read_manifest(Path::new(path), text);
        assert_eq!(read(old), read(harmless), "{path}");
        assert_ne!(read(old), read(telling), "{path}");
    }
}
