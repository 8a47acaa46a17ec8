//! A folder of the project, in which a tool's configuration is looked for and the tool runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::change::{Change, ChangedFile};
use crate::languages::files::Convention;
use crate::process::Environment;
use crate::store::Confined;
use crate::text;

/// The files in which a project may run its linters, besides its workflows and task files.
const AUTOMATION: [&str; 4] = [".pre-commit-config.yaml", ".gitlab-ci.yml", "Makefile", "justfile"];
pub(super) const WORKFLOWS: &str = ".github/workflows";

/// A view of one folder of the repository, either as it is on disk or as it was before a change.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a> {
    /// The absolute path of the repository's root.
    pub root: &'a Path,
    /// The folder's path from the root.
    pub path: &'a Path,
    /// If set, the folder is shown as it was before this change.
    pub before: Option<&'a Change>,
}

impl<'a> Folder<'a> {
    pub fn on_disk(root: &'a Path, path: &'a Path) -> Self {
        Self { root, path, before: None }
    }

    pub fn absolute(&self) -> PathBuf {
        // Collecting drops the slash that joining an empty path leaves.
        self.root.join(self.path).components().collect()
    }

    /// This folder and those above it, as far as the root.
    pub fn upwards(&self) -> impl Iterator<Item = Self> {
        self.path.ancestors().map(|path| Self { path, ..*self })
    }

    /// Whether the folder has a file or a subfolder with this name.
    pub fn has(&self, name: &str) -> bool {
        let path = self.path.join(name);
        self.old_files_under(&path).next().is_some()
            || (self.changed_file(&path).is_none() && self.root.join(path).exists())
    }

    /// Whether the folder has any of these names, which are separated by spaces.
    pub fn has_any(&self, names: &str) -> bool {
        names.split_whitespace().any(|name| self.has(name))
    }

    /// Whether the file `name` exists and contains `words`.
    pub fn mentions(&self, name: &str, words: &str) -> bool {
        self.read(name).is_some_and(|text| text.contains(words))
    }

    /// Whether the project's own hooks, tasks or CI jobs contain any of these texts.
    pub fn automates(&self, any_of: &[&str]) -> bool {
        let workflows = self.list(WORKFLOWS).into_iter().map(|name| format!("{WORKFLOWS}/{name}"));
        let tasks = AUTOMATION.into_iter().chain(Convention::TaskFile.entries());
        let mut texts =
            tasks.map(String::from).chain(workflows).filter_map(|name| self.read(&name));
        texts.any(|text| any_of.iter().any(|words| text.contains(words)))
    }

    /// The names in a subfolder, with those of the files that the change deleted.
    pub fn list(&self, name: &str) -> BTreeSet<String> {
        let path = self.path.join(name);
        let on_disk = std::fs::read_dir(self.root.join(&path)).into_iter().flatten().flatten();
        let old = self.old_files_under(&path).filter(|file| file.parent() == Some(&path));
        let old_names = old.filter_map(Path::file_name).map(Into::into);
        let names = on_disk.map(|entry| entry.file_name()).chain(old_names);
        names.filter_map(|name| name.into_string().ok()).collect()
    }

    /// The text of a file in the folder, or `None` if it has no such file.
    pub fn read(&self, name: &str) -> Option<String> {
        let path = self.path.join(name);
        match self.before.zip(self.changed_file(&path)) {
            Some((change, file)) => change.old_text(file).ok(),
            None => Confined::to(self.root).read(path).ok().map(|bytes| text::decode(&bytes)),
        }
    }

    fn changed_file(&self, path: &Path) -> Option<&ChangedFile> {
        self.before?.file(&path.to_string_lossy())
    }

    /// The base's files at or under `path` that the change edited or deleted.
    fn old_files_under(&self, path: &Path) -> impl Iterator<Item = &Path> {
        let files = self.before.iter().flat_map(|it| it.files_under(&path.to_string_lossy()));
        files.filter(|file| file.old.is_some()).map(ChangedFile::exact_path)
    }

    /// The path from the root of a file that a tool has named here, if it is inside the root.
    pub fn locate(&self, file: &str) -> Option<String> {
        let path = text::path::normalize(&self.absolute().join(file));
        Some(path.strip_prefix(self.root).ok()?.to_string_lossy().into_owned())
    }

    /// The environment for a tool that runs here: no colours, and a `PATH` with the programs that a
    /// package script would find.
    pub fn environment(&self, inherited: &Environment) -> Environment {
        let mut env = inherited.clone();
        crate::languages::prepare_for_tools(&mut env, self.root, self.path);
        env
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_given_from_the_root_or_not_at_all() {
        let folder = Folder::on_disk(Path::new("/project"), Path::new("web"));
        for (file, expected) in [
            ("/project/a.py", Some("a.py")),
            ("./src/a.js", Some("web/src/a.js")),
            ("../lib/./a.js", Some("lib/a.js")),
            ("../../a.js", None),
            ("/project-two/a.py", None),
        ] {
            assert_eq!(folder.locate(file).as_deref(), expected, "{file}");
        }
    }
}
