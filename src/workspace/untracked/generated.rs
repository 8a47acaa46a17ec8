//! Generated code that git ignores, brought from the user's checkout.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::Result;
use crate::workspace::{Repository, TreeId, Workspace};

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
                || self.rules().is_dependency_or_cache(&self.root, path)
        };
        let inside = |path: &Path| path.strip_prefix(&self.root).unwrap_or(path).to_owned();
        let listing = ["ls-files", "-z", "--exclude-standard", "--others", "--ignored"];
        let mut files = BTreeSet::new();
        for top in self.git.paths(&[&listing[..], &["--directory"]].concat())? {
            let entries = WalkDir::new(self.root.join(top)).follow_root_links(false).into_iter();
            let entries = entries.filter_entry(|it| !is_foreign(&inside(it.path()))).flatten();
            let found = entries.take(MOST_ENTRIES).filter(|it| it.file_type().is_file());
            files.extend(found.map(|it| inside(it.path())));
        }
        Ok(Vec::from_iter(files))
    }
}

impl Workspace {
    /// The generated files that are brought from the checkout, from the repository's root.
    pub fn generated_files(&self) -> impl Iterator<Item = &Path> {
        self.untracked.generated.iter().map(PathBuf::as_path)
    }

    /// From the next [`Workspace::restore`] on, every tree gets a copy of these files.
    pub fn bring_generated(&mut self, paths: &[PathBuf]) -> Result<()> {
        self.untracked.generated.extend(paths.iter().cloned());
        if !paths.is_empty() {
            self.cache().scan = None;
        }
        self.save_if_set_up()
    }

    /// Writes the record of untracked files to the disk, unless the set-up has yet to finish. A saved
    /// record says that the workspace is complete, so the set-up writes the first one.
    pub fn save_if_set_up(&self) -> Result<()> {
        if self.set_up_for().is_some() { self.save() } else { Ok(()) }
    }

    /// Undoes [`Workspace::bring_generated`].
    pub fn withdraw_generated(&mut self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            self.untracked.generated.remove(path);
            self.files().remove(path)?;
        }
        self.cache().scan = None;
        self.save()
    }

    /// Copies the generated files from the checkout. If `tree` has a file of its own at such a
    /// path, the tree's file stays.
    pub(in crate::workspace) fn copy_generated(&self, tree: &TreeId) -> Result<()> {
        for path in &self.untracked.generated {
            if !self.repository().has_path(tree, path)? {
                self.refresh_copy(path)?;
            }
        }
        Ok(())
    }

    /// The ignored files of the checkout that the build settings of the checked-out tree name.
    pub(in crate::workspace) fn declared_generated_files(&self) -> BTreeSet<PathBuf> {
        let finders = self.rules().all(|it| it.generated_files);
        let mut files: BTreeSet<_> = finders.flat_map(|find| find(self)).collect();
        let repository = self.repository();
        files.retain(|path| {
            !self.root.join(path).exists()
                && repository.root.join(path).is_file()
                && repository.is_ignored(path)
        });
        files
    }
}
