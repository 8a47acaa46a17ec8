//! Reads a workspace as a tree, and sets it to any tree.
//!
//! The workspace has an index of its own, so nothing that an agent does to git's index or HEAD can
//! hide an edit.

use std::cell::RefCell;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{MutexGuard, PoisonError};
use std::time::SystemTime;

use super::scan::Scan;
use super::submodules;
use crate::error::Result;
use crate::store::{is_real_folder, remove_entry};
use crate::workspace::admission::candidates::ChangeInspector;
use crate::workspace::admission::{Admission, ExcludedPath, Staged};
use crate::workspace::files::is_backdated;
use crate::workspace::in_place::Intent;
use crate::workspace::repository::is_nested_repository;
use crate::workspace::{TreeEdit, TreeId, Workspace};

/// What is known about a workspace's files without looking at them. Whatever changes the files
/// empties this first, so that after a failure nothing is taken for granted.
#[derive(Debug, Default)]
pub struct TreeCache {
    /// The tree that the index holds, and that the files held when they were last set or read.
    pub tree: Option<TreeId>,
    pub scan: Option<Scan>,
}

impl Workspace {
    pub(in crate::workspace) fn cache(&self) -> MutexGuard<'_, TreeCache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stores the files as a tree. Files that may not be stored are moved to the backup.
    pub fn snapshot(&self) -> Result<TreeId> {
        let may_be_users = true;
        self.store_files(may_be_users).map(|(tree, _)| tree)
    }

    /// Stores the files as a tree after an agent has edited them. [`Workspace::excluded_from`] then
    /// says what was left out. In a workspace those files are the agent's own, and the next restore
    /// removes them.
    pub fn snapshot_attempt(&self) -> Result<TreeId> {
        let (tree, excluded) = self.store_files(self.location.in_place)?;
        self.note_attempt(&tree, excluded).map(|()| tree)
    }

    /// Stores the files as a tree, and returns it with the excluded paths. If `may_be_users`, the
    /// excluded files are moved to the backup.
    fn store_files(&self, may_be_users: bool) -> Result<(TreeId, Vec<ExcludedPath>)> {
        self.back_up_before_snapshot()?;
        let mut cache = self.cache();
        let TreeCache { tree, scan } = std::mem::take(&mut *cache);
        let scan = self.scan(scan.filter(|_| tree.is_some()))?;
        let admission = self.admit(self.changed_files(&scan)?)?;
        if self.guard.is_none() {
            self.note_edited(&admission.admitted);
            admission.admitted.iter().for_each(|path| self.correct_time_of(path));
        }
        let tree = match tree {
            Some(unchanged) if admission.admitted.is_empty() => unchanged,
            _ => self.git.record(&admission.admitted)?,
        };
        self.back_up_late_edits(&tree, &admission.admitted)?;
        let mut scan = scan.after_recording(&admission.admitted, &self.root);
        if may_be_users && !admission.held_back.is_empty() {
            self.set_aside(&admission.held_back)?;
            scan = None;
        }
        *cache = TreeCache { tree: Some(tree.clone()), scan };
        Ok((tree, admission.excluded))
    }

    /// Gives an edited file the present time if it claims to be older, since a compiler would take
    /// its last build for up to date.
    fn correct_time_of(&self, path: &Path) {
        let found = self.root.join(path).symlink_metadata();
        if found.is_ok_and(|it| it.is_file() && it.nlink() == 1 && is_backdated(&it)) {
            // If this fails, the proof still checks the file out again.
            let _ =
                self.files().open(path).and_then(|it| it.file().set_modified(SystemTime::now()));
        }
    }

    fn admit(&self, changed: Vec<PathBuf>) -> Result<Admission> {
        if changed.is_empty() {
            return Ok(Admission::default());
        }
        let base = &self.base().cloned().map_or_else(|| self.git.record(&[]), Ok)?;
        ChangeInspector { repository: self.repository(), git: &self.git, base }
            .admit(changed, Staged::Counted)
    }

    /// The paths at which someone's work differs from the index.
    fn changed_files(&self, scan: &Scan) -> Result<Vec<PathBuf>> {
        let mut changed = self.new_files(scan)?;
        // An ignored file is still the user's own after an agent has moved it to a path that is not
        // ignored.
        if let Some(guard) = &self.guard {
            changed.retain(|it| !guard.ignored_copies.knows(&self.root.join(it)));
        }
        if !self.location.in_place
            && let Some(nested) = changed.iter().find(|path| is_nested_repository(path))
            && self.root.join(nested).join(".git").symlink_metadata().is_ok()
        {
            // A scaffolding tool ran `git init`. Its files are the work; its repository is not.
            self.files().remove(nested.join(".git"))?;
            return self.changed_files(scan);
        }
        for path in self.git.without_untouched(scan.modified.clone())? {
            if !self.untracked.is_by_product(&path) && !self.is_rewritten_by_tests(&path)? {
                changed.push(path);
            }
        }
        let submodules = submodules::list(&self.git)?;
        changed.retain(|path| !is_nested_repository(path) && !submodules.contains_key(path));
        Ok(changed)
    }

    /// The path and the text of each new or edited text file of at most `limit` bytes. Unlike a
    /// snapshot, it stores nothing. Each file is read only when the iterator gets to it.
    pub fn edited_texts(&self, limit: usize) -> Result<impl Iterator<Item = (String, String)>> {
        let read = move |path: PathBuf| {
            let file = self.files().locate(&path).ok()?;
            file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= limit as u64)?;
            Some((path.into_os_string().into_string().ok()?, std::fs::read_to_string(file).ok()?))
        };
        Ok(self.changed_files(&self.scan(None)?)?.into_iter().filter_map(read))
    }

    /// Rewrites a file that [`Workspace::edited_texts`] gave, and keeps its mode.
    pub fn replace_text(&self, path: &str, text: &str) -> Result<()> {
        self.cache().scan = None;
        let mode = fs_err::symlink_metadata(self.files().locate(path)?)?.permissions();
        self.files().write(path, text)?;
        Ok(fs_err::set_permissions(self.files().locate(path)?, mode)?)
    }

    /// Sets the workspace to `tree`. Afterwards it has that tree's files, the dependencies, the
    /// last build's output, the caches of Karajan's own test runs, and nothing else. Whatever was
    /// done to its own git directory is undone. A file that is rewritten gets a new time, so that
    /// build tools notice.
    pub fn restore(&self, tree: &TreeId) -> Result<()> {
        if let Some(guard) = &self.guard {
            return self.restore_checkout(guard, tree);
        }
        let mut cache = self.cache();
        let TreeCache { tree: before, scan } = std::mem::take(&mut *cache);
        self.clear_handoff()?;
        let was_exposed = self.discard_foreign_builds()?;
        let (scan, has_bytecode) = (scan.filter(|_| !was_exposed), self.switch_test_caches(tree)?);
        let is_same = before.as_ref() == Some(tree);
        // A checkout looks at the tracked files anyway, so another tree calls for no scan.
        let scan = if is_same { Some(self.scan(scan)?) } else { scan.filter(Scan::is_current) };
        let was_restored = scan.as_ref().is_some_and(|scan| scan.is_restored);
        if !(is_same && was_restored) {
            let untracked = match scan {
                Some(scan) if is_same && scan.modified.is_empty() => scan.untracked,
                _ => {
                    self.reset_submodules_git_dirs()?;
                    self.git.run(&["read-tree", "--reset", "-u", &tree.0])?;
                    if was_restored && !has_bytecode { Vec::new() } else { self.git.untracked()? }
                }
            };
            let bytecode = self.remove_untracked(&untracked)?;
            self.restore_untracked(tree)?;
            self.remove_stale_bytecode(&bytecode)?;
        }
        if let Some(mut git_dir) = self.own_git_dir() {
            git_dir.reset()?;
        }
        *cache = TreeCache { tree: Some(tree.clone()), scan: Some(Scan::restored()) };
        Ok(())
    }

    /// Removes the `untracked` paths, but for what is kept or built. Returns the folders of
    /// bytecode that it came across, which it leaves.
    fn remove_untracked(&self, untracked: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let bytecode = RefCell::new(Vec::new());
        let remove = |path: &Path, file: &Path| {
            if self.rules().is_bytecode(path) && is_real_folder(file) {
                bytecode.borrow_mut().push(path.into());
                return Ok(());
            }
            remove_entry(file)
        };
        untracked.iter().try_for_each(|path| self.untracked.sweep(&self.root, path, &remove))?;
        Ok(bytecode.into_inner())
    }

    /// Puts back what no tree holds: the submodules' files, the generated files and the copied
    /// files.
    pub(in crate::workspace) fn restore_untracked(&self, tree: &TreeId) -> Result<()> {
        self.files().make_folder(&self.dir)?;
        self.check_out_submodules()?;
        self.copy_generated(tree)?;
        self.copied_files.iter().try_for_each(|path| self.refresh_copy(path))
    }

    /// Makes the next [`Workspace::restore`] check these files out again, so that the tests see the
    /// stored content, which a clean filter may have changed. A file that git itself wrote stays as
    /// it is, so that nothing is compiled again for it.
    pub fn force_fresh_checkout_of<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> Result<()> {
        if let Some(guard) = &self.guard {
            self.back_up_edits(guard, Intent::Overwrite)?;
            self.cache().tree = None;
            return self.withdraw_files(guard, paths);
        }
        let paths = paths.filter(|path| self.claim_for_checkout(path));
        let files = paths.map(|path| self.root.join(path)).inspect(|_| self.cache().tree = None);
        let is_inside = |file: &PathBuf| file.canonicalize().is_ok_and(|real| real == *file);
        files.filter(|it| it.is_file() && is_inside(it)).try_for_each(|it| remove_entry(&it))
    }

    /// Returns `tree` with `edits` made. The workspace's files do not change.
    pub fn edit_tree(&self, tree: &TreeId, edits: &[TreeEdit]) -> Result<TreeId> {
        self.repository().edit_tree(tree, edits, &self.scratch_parent()?)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::time::Duration;

    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use walkdir::WalkDir;

    use super::*;
    use crate::workspace::{Project, Repository, WorkspaceLocation};

    /// Each may be a file at one moment and a folder at the next.
    const PATHS: &[&str] = &["a", "a/b", "a/b/c", "a/x.log", "a/b/x.log", "d", "d/e", "x.log"];

    /// A file's path and its text.
    type Files = BTreeMap<PathBuf, String>;

    #[derive(Debug, Clone)]
    enum Step {
        /// A child writes or removes these files.
        Edit(Vec<(&'static str, Option<u8>)>),
        Snapshot,
        Restore(Index),
    }

    fn steps() -> impl Strategy<Value = Vec<Step>> {
        let edits = prop::collection::vec((select(PATHS), any::<Option<u8>>()), 0..4);
        let step = prop_oneof![
            edits.prop_map(Step::Edit),
            Just(Step::Snapshot),
            any::<Index>().prop_map(Step::Restore),
        ];
        prop::collection::vec(step, 30)
    }

    fn edit(root: &Path, path: &str, content: Option<u8>) {
        let file = root.join(path);
        remove_entry(&file).unwrap();
        if let Some(content) = content {
            file.ancestors().filter(|it| it.is_file()).for_each(|it| remove_entry(it).unwrap());
            fs_err::create_dir_all(file.parent().unwrap()).unwrap();
            fs_err::write(file, content.to_string()).unwrap();
        }
    }

    fn files_in(root: &Path) -> Files {
        let paths = WalkDir::new(root).into_iter().map(|entry| entry.unwrap().into_path());
        let files = paths.filter(|path| path.is_file() && !path.ends_with(".git"));
        let read = |path: PathBuf| {
            (path.strip_prefix(root).unwrap().into(), fs_err::read_to_string(&path).unwrap())
        };
        files.map(read).collect()
    }

    fn new_workspace(dir: &Path) -> (Workspace, TreeId) {
        let checkout = dir.join("checkout");
        edit(&checkout, "a/b", Some(0));
        fs_err::write(checkout.join(".gitignore"), "*.log\n").unwrap();
        let repository = Repository::create(&checkout).unwrap();
        let head = repository.head().unwrap();
        let project = Project::around(&checkout, repository.rules()).unwrap();
        let location = WorkspaceLocation { dir: dir.join("home"), in_place: false };
        let workspace = Workspace::create(&project, &location, &head, &Default::default()).unwrap();
        (workspace, repository.tree_of(&head).unwrap())
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(16))]

        #[test]
        fn a_restored_tree_is_what_was_there_and_nothing_else(steps in steps()) {
            let dir = tempfile::tempdir().unwrap();
            let (workspace, base) = new_workspace(dir.path());
            let root = &workspace.root;
            let mut seen = vec![(base, files_in(root))];
            for step in steps {
                match step {
                    Step::Edit(edits) => {
                        crate::process::sleep(Duration::ZERO).unwrap();
                        edits.into_iter().for_each(|(path, content)| edit(root, path, content));
                    }
                    Step::Snapshot => {
                        let (tree, mut files) = (workspace.snapshot().unwrap(), files_in(root));
                        files.retain(|path, _| !path.ends_with("x.log"));
                        for (earlier, its_files) in &seen {
                            prop_assert_eq!(*earlier == tree, *its_files == files);
                        }
                        seen.push((tree, files));
                    }
                    Step::Restore(index) => {
                        let (tree, files) = index.get(&seen);
                        workspace.restore(tree).unwrap();
                        prop_assert_eq!(&files_in(root), files);
                    }
                }
            }
        }
    }
}
