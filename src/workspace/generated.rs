//! Generated code that git ignores, brought from the user's checkout.

use std::path::{Component, Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use super::{Repository, TreeId, Workspace, dependencies, python};
use crate::error::Result;

/// The keys by which setuptools-scm, hatch, PDM, versioningit and Versioneer name a version file.
const VERSION_FILE_KEY: &str = r#"(?-u)\b(version[_-]file|versionfile_source|write[_-]to|file|path)["']?\s*[=:]\s*["']?([\w./-]+)"#;
/// How many entries of one ignored folder are looked at. A larger one holds data, not code.
const MOST_ENTRIES: usize = 5000;

impl Repository {
    /// Whether git ignores this path of the user's checkout.
    pub fn is_ignored(&self, path: &Path) -> bool {
        let git = self.git.env("GIT_LITERAL_PATHSPECS", "0");
        git.run(&[Path::new("check-ignore"), Path::new("--"), &Path::new(".").join(path)]).is_ok()
    }

    /// The files of the user's checkout that git ignores, but for dependencies, caches and
    /// whatever is hidden.
    pub fn ignored_files(&self) -> Result<Vec<PathBuf>> {
        let is_foreign = |path: &Path| {
            path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
                || dependencies::is_dependency_or_cache(&self.root, path)
        };
        let inside = |path: &Path| path.strip_prefix(&self.root).unwrap_or(path).to_owned();
        let listing = ["ls-files", "-z", "--exclude-standard", "--others", "--ignored"];
        let mut files = Vec::new();
        for top in self.git.paths(&[&listing[..], &["--directory"]].concat())? {
            let entries = WalkDir::new(self.root.join(top)).follow_root_links(false).into_iter();
            let entries = entries.filter_entry(|it| !is_foreign(&inside(it.path()))).flatten();
            let found = entries.take(MOST_ENTRIES).filter(|it| it.file_type().is_file());
            files.extend(found.map(|it| inside(it.path())));
        }
        files.sort();
        files.dedup();
        Ok(files)
    }
}

impl Workspace {
    /// The generated files that are brought from the checkout, from the repository's root.
    pub fn generated_files(&self) -> impl Iterator<Item = &Path> {
        self.leftovers.generated.iter().map(PathBuf::as_path)
    }

    /// From the next [`Workspace::restore`] on, every tree gets a copy of these files.
    pub fn bring_generated(&mut self, paths: &[PathBuf]) -> Result<()> {
        self.leftovers.generated.extend(paths.iter().cloned());
        self.known().scan = None;
        self.save()
    }

    /// Undoes [`Workspace::bring_generated`].
    pub fn withdraw_generated(&mut self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            self.leftovers.generated.remove(path);
            self.files().remove(path)?;
        }
        self.known().scan = None;
        self.save()
    }

    /// A tree that has a file of its own at such a path keeps it.
    pub(super) fn copy_generated(&self, tree: &TreeId) -> Result<()> {
        for path in &self.leftovers.generated {
            if !self.repository().has_path(tree, path)? {
                dependencies::copy(&self.repository().root, &self.root, path)?;
            }
        }
        Ok(())
    }

    /// The ignored version files that the build settings of the checked-out tree name.
    pub(super) fn version_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for package in python::packages(&self.dir) {
            let folder = package.strip_prefix(&self.root).unwrap_or(&package);
            let settings =
                python::MANIFESTS.iter().flat_map(|it| self.files().read_text(package.join(it)));
            for name in settings.flat_map(|text| named_version_files(&text)) {
                // PDM counts from the folder of the packages, and `write_to` from the repository's.
                files.extend([folder.join(&name), folder.join("src").join(&name), name]);
            }
        }
        let repository = self.repository();
        files.sort();
        files.dedup();
        files.retain(|path| {
            !self.root.join(path).exists()
                && repository.root.join(path).is_file()
                && repository.is_ignored(path)
        });
        files
    }
}

fn named_version_files(settings: &str) -> Vec<PathBuf> {
    let Ok(key) = Regex::new(VERSION_FILE_KEY) else { return Vec::new() };
    let is_version_file = |key: &str, path: &str| {
        !matches!(key, "file" | "path")
            || ["version", "__about__"].iter().any(|word| path.to_lowercase().contains(word))
    };
    let found = key.captures_iter(settings).map(|it| it.extract().1);
    let named = found.filter(|[key, path]| is_version_file(key, path));
    let paths = named.map(|[_, path]| PathBuf::from(path.trim_start_matches("./")));
    paths.filter(|path| path.components().all(|it| matches!(it, Component::Normal(_)))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_build_tool_names_its_version_file() {
        for settings in [
            "[tool.setuptools_scm]\nversion_file = 'a/_version.py'",
            "[tool.hatch]\nbuild.hooks.vcs.version-file = \"a/_version.py\"",
            "[tool.pdm.version]\nwrite_to = './a/_version.py'",
            "[tool.versioningit.write]\nfile = 'a/_version.py'",
            "setup(use_scm_version={'write_to': 'a/_version.py'})",
            "[versioneer]\nversionfile_source = a/_version.py",
        ] {
            assert_eq!(named_version_files(settings), [Path::new("a/_version.py")], "{settings}");
        }
        let others = "file = 'local_settings.py'\nwrite_to = '../version.py'\npath = '/version'";
        assert_eq!(named_version_files(others), [] as [&Path; 0]);
    }
}
