//! The folder of a repository that Karajan works on.

use std::path::{Path, PathBuf};

use super::{Repository, WorkspaceRuleSet};
use crate::config;
use crate::error::Result;

/// The folder of a repository that Karajan works on. In a monorepo it is one of several.
#[derive(Debug, Clone)]
pub struct Project {
    pub repository: Repository,
    /// The project's path from the repository's root, which is empty for the root itself.
    pub prefix: String,
}

impl Project {
    /// The project that holds `dir`: the nearest folder upwards with a `karajan.toml`, else the
    /// nearest with a manifest, else the repository's root.
    pub fn around(dir: &Path, rules: WorkspaceRuleSet) -> Result<Self> {
        let repository = Repository::around(dir, rules)?;
        Self::within(&repository, dir, |file| repository.root.join(file).is_file())
    }

    /// [`Self::around`] for any version of the files. `has_file` says whether that version has a
    /// file, given its path from the root.
    pub fn within(
        repository: &Repository,
        dir: &Path,
        has_file: impl Fn(&Path) -> bool,
    ) -> Result<Self> {
        let dir = fs_err::canonicalize(dir)?;
        let inside = dir.strip_prefix(&repository.root).unwrap_or(Path::new(""));
        let nearest_with = |names: &[&str]| {
            inside.ancestors().find(|dir| names.iter().any(|name| has_file(&dir.join(name))))
        };
        let manifests: Vec<_> = repository.rules().words(|it| it.manifests).collect();
        let prefix = nearest_with(&[config::FILE_NAME]).or_else(|| nearest_with(&manifests));
        let prefix = prefix.map(|prefix| prefix.to_string_lossy().into_owned()).unwrap_or_default();
        Ok(Self { repository: repository.clone(), prefix })
    }

    /// The project's folder in the user's checkout.
    pub fn dir(&self) -> PathBuf {
        self.dir_under(&self.repository.root)
    }

    /// The project's folder in a copy of the repository at `root`.
    pub fn dir_under(&self, root: &Path) -> PathBuf {
        // Collecting drops the slash that joining an empty prefix leaves.
        root.join(&self.prefix).components().collect()
    }
}
