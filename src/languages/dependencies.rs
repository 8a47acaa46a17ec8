//! What a language must say for each tree to get the dependencies of its own manifests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::build::BuildStep;
use crate::error::Result;
use crate::workspace::Workspace;

/// The name under which a manifest has whatever concerns no single package.
pub const WHOLE: &str = "";

/// How the dependencies of a language are found, where they are installed into a folder and so do
/// not follow a tree by themselves.
///
/// The manifests and the folders are those that the language's `workspace` rules name.
pub struct DependencyRules {
    /// The name under which its sets of dependencies are stored. It must never change.
    /// Example: `"node"`.
    pub stored_name: &'static str,
    /// Whether the folder of dependencies at this full path is one of this language's.
    pub is_own_folder: fn(&Path) -> bool,
    /// Whether the tests run with what the manifest in this folder lists. The folder is given from
    /// the repository's root.
    pub is_followed: fn(&Path, &InstalledSet) -> bool,
    /// How they are installed. With `None`, the verdict only says that a tree needed others.
    pub installer: Option<Installer>,
}

/// How a language's manifests are read, and how what they lack is installed.
pub struct Installer {
    /// Reads a manifest, given its path and its text. `None` makes any edit of it count.
    pub read: fn(&Path, &str) -> Option<ManifestListing>,
    /// Says for each of the requirements whether the set meets it.
    pub check: fn(&[Requirement], &InstalledSet) -> Result<Vec<InstallStatus>>,
    /// The commands that add these requirements to the set, or `None` if there is no known way.
    pub plan: fn(&[Requirement], &InstalledSet) -> Result<Option<InstallPlan>>,
    /// Whether the output of a failed install blames the manifest, and not the network or the machine.
    pub blames_manifest: fn(&str) -> bool,
    /// The package that a name in a listing stands for, such as `a` for `node_modules/a`.
    pub package_name: fn(&str) -> &str,
}

/// Installs that must all succeed. Each is a list of commands to try until one works.
pub type InstallPlan = Vec<Vec<BuildStep>>;

/// One set of a language's installed dependencies.
pub struct InstalledSet<'a> {
    pub workspace: &'a Workspace,
    /// The worktree's root, or the folder in which the set lies while it is not in use.
    pub top: PathBuf,
    /// Its folders, from `top`.
    pub folders: &'a [PathBuf],
}

/// What one manifest says of one package.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Requirement {
    pub manifest: PathBuf,
    pub name: String,
    /// `None` if the manifest does not list the package, though another version of it does.
    pub wanted: Option<VersionSpec>,
}

/// The versions of a package that a manifest accepts.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VersionSpec {
    /// In the manifest's own notation.
    pub versions: String,
    /// Whether the tests may do without the package, as with an extra or another system's binary.
    pub is_optional: bool,
}

/// One manifest's requirements, by the names of their packages. It leaves out the project's own
/// version number, scripts and settings, since a change of those needs no install.
pub type ManifestListing = BTreeMap<String, VersionSpec>;

/// Whether what is installed is what a requirement asks for.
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

/// Reads a manifest of any language. One that cannot be read package by package counts as a whole.
pub fn read_manifest(path: &Path, text: &str) -> ManifestListing {
    let listing = rules_for(path).and_then(|it| (it.installer.as_ref()?.read)(path, text));
    listing.unwrap_or_else(|| ManifestListing::from([(WHOLE.into(), whole(text))]))
}

/// A spec that stands for all of `text`. It is a digest, since a lock file can be large: FNV-1a,
/// which is the same in every process.
pub fn whole(text: &str) -> VersionSpec {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let versions = format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step));
    VersionSpec { versions, is_optional: false }
}

/// Each case is a manifest's path, its text, a harmless edit of that, and one that counts.
#[cfg(test)]
pub fn assert_tells_apart(cases: &[(&str, &str, &str, &str)]) {
    for &(path, old, harmless, telling) in cases {
        let read = |text| read_manifest(Path::new(path), text);
        assert_eq!(read(old), read(harmless), "{path}");
        assert_ne!(read(old), read(telling), "{path}");
    }
}
