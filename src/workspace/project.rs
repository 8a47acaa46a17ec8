//! The folder of a repository that Karajan works on.

use std::path::{Path, PathBuf};

use super::{Repository, dependencies};
use crate::config;
use crate::error::Result;
use crate::process::Environment;

const MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "Gemfile",
    "Pipfile",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "go.mod",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
];

/// They list dependencies, but mark no project.
const DEPENDENCY_LISTS: &[&str] = &[
    "Cargo.lock",
    "Gemfile.lock",
    "Pipfile.lock",
    "bun.lock",
    "composer.lock",
    "go.sum",
    "go.work",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "pdm.lock",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "poetry.lock",
    "uv.lock",
    "yarn.lock",
];

/// A file that says which dependencies to install.
pub fn is_manifest(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    MANIFESTS.contains(&name)
        || DEPENDENCY_LISTS.contains(&name)
        || (name.ends_with(".txt")
            && (name.contains("requirements")
                || path.parent().is_some_and(|folder| folder.ends_with("requirements"))))
}

#[derive(Debug, Clone)]
pub struct Project {
    pub repository: Repository,
    /// From the repository's root; empty for the root itself.
    pub prefix: String,
}

impl Project {
    /// The nearest folder upwards with a `karajan.toml`, else with a manifest, else the root.
    pub fn around(dir: &Path) -> Result<Self> {
        Self::around_with(dir, |repository, file| repository.root.join(file).is_file())
    }

    /// `has_file` says whether the repository has a file, given by its path from the root.
    pub fn around_with(dir: &Path, has_file: impl Fn(&Repository, &Path) -> bool) -> Result<Self> {
        let repository = Repository::around(dir)?;
        let dir = fs_err::canonicalize(dir)?;
        let inside = dir.strip_prefix(&repository.root).unwrap_or(Path::new(""));
        let nearest_with = |names: &[&str]| {
            let has_one =
                |dir: &&Path| names.iter().any(|name| has_file(&repository, &dir.join(name)));
            inside.ancestors().find(has_one)
        };
        let prefix = nearest_with(&[config::FILE_NAME]).or_else(|| nearest_with(MANIFESTS));
        let prefix = prefix.map(|prefix| prefix.to_string_lossy().into_owned()).unwrap_or_default();
        Ok(Self { repository, prefix })
    }

    /// In the user's checkout.
    pub fn dir(&self) -> PathBuf {
        self.dir_under(&self.repository.root)
    }

    /// The untracked files of the checkout that `patterns` and `.worktreeinclude` name.
    pub fn files_to_copy(&self, patterns: &[String]) -> Result<Vec<PathBuf>> {
        dependencies::requested_files(self, patterns)
    }

    /// For looking at the tools of the user's checkout.
    pub fn environment(&self) -> Environment {
        dependencies::environment(self, &self.repository.root)
    }

    pub(super) fn dir_under(&self, root: &Path) -> PathBuf {
        // Collecting drops the slash that joining an empty prefix leaves.
        root.join(&self.prefix).components().collect()
    }
}
