//! The kinds of dependencies that are installed into a folder, and so do not follow a tree by themselves.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::commands::Step;
use super::requirements::{Fit, Listing, Requirement, file_name};
use super::{node, python};
use crate::error::Result;
use crate::workspace::Workspace;

/// A manifest under a folder of such a name describes something that the tests do not run with.
const SIDE_FOLDERS: &str = "__fixtures__ bench benchmark benchmarks demo doc docs example examples \
                            fixture fixtures samples template templates testdata";

/// Cargo, Go and Maven are not among them: they fetch what each tree asks for as they build it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ecosystem {
    Node,
    Python,
    /// Composer and Bundler, for which Karajan can only say that a tree needs others.
    Vendored,
}

/// Where a set of dependencies is: its folders, and the folder that they are counted from.
pub(super) struct Installed<'a> {
    pub top: PathBuf,
    pub folders: &'a [PathBuf],
}

impl Ecosystem {
    pub const ALL: [Self; 3] = [Self::Node, Self::Python, Self::Vendored];

    pub fn of(manifest: &Path) -> Option<Self> {
        match file_name(manifest) {
            name if node::MANIFESTS.contains(&name) => Some(Self::Node),
            name if python::MANIFESTS.contains(&name) || name.ends_with(".txt") => {
                Some(Self::Python)
            }
            "composer.json" | "composer.lock" | "Gemfile" | "Gemfile.lock" => Some(Self::Vendored),
            _ => None,
        }
    }

    pub fn read(self, manifest: &Path, text: &str) -> Option<Listing> {
        match self {
            Self::Node => node::read(manifest, text),
            Self::Python => python::read(manifest, text),
            Self::Vendored => None,
        }
    }

    /// Its folders that are in the worktree now.
    pub fn folders(self, workspace: &Workspace) -> Vec<PathBuf> {
        let is_own = |folder: &PathBuf| match self {
            Self::Node => folder.ends_with("node_modules"),
            Self::Python => workspace.root.join(folder).join("pyvenv.cfg").exists(),
            Self::Vendored => folder.ends_with("vendor"),
        };
        workspace.dependency_folders().into_iter().filter(is_own).collect()
    }

    /// Whether the tests run with what `manifest` lists.
    pub fn follows(self, manifest: &Path, folders: &[PathBuf], workspace: &Workspace) -> bool {
        let package = manifest.parent().unwrap_or(Path::new(""));
        let project = Path::new(&workspace.project.prefix);
        let inside = package.strip_prefix(project).unwrap_or(package);
        let is_aside = inside.iter().any(|part| SIDE_FOLDERS.split(' ').any(|it| part == it));
        Self::of(manifest) == Some(self)
            && !is_aside
            && match self {
                Self::Node => node::install_root(package, folders, workspace).is_some(),
                Self::Python => package.starts_with(project) || project.starts_with(package),
                Self::Vendored => folders.contains(&package.join("vendor")),
            }
    }

    /// The answer for each of `requirements`.
    pub fn check(
        self,
        requirements: &[Requirement],
        installed: &Installed,
        workspace: &Workspace,
    ) -> Result<Vec<Fit>> {
        Ok(match self {
            Self::Node => node::check(requirements, installed),
            Self::Python => python::check(requirements, installed, workspace)?,
            Self::Vendored => vec![Fit::Unknown; requirements.len()],
        })
    }

    /// The installs that bring what is `lacking` into `folders`. Each is a list of ways to try.
    pub fn installs(
        self,
        lacking: &[Requirement],
        folders: &[PathBuf],
        workspace: &Workspace,
    ) -> Result<Option<Vec<Vec<Step>>>> {
        match self {
            Self::Node => Ok(node::installs(lacking, folders, workspace)),
            Self::Python => python::installs(lacking, folders, workspace),
            Self::Vendored => Ok(None),
        }
    }

    /// Whether an installer's output blames the manifest, and not the network or the machine.
    pub fn blames_manifest(self, output: &str) -> bool {
        match self {
            Self::Node => node::MANIFEST_ERRORS.iter().any(|code| output.contains(code)),
            Self::Python => python::blames_manifest(output),
            Self::Vendored => false,
        }
    }
}
