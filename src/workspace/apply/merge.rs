//! The merge of a run's change with the checkout, made with an index and objects of its own.
//!
//! The checkout's side begins as the user's index. Only the files that the merge turns out to
//! concern are read from the disk, so no other file is copied anywhere or goes through a filter.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::files::{self, FileDigest};
use super::scratch::{read_index, scratch_repository, set_entries};
use super::staging::{NAME, Staging};
use super::{AGAIN, list};
use crate::error::{Error, Result};
use crate::workspace::repository::{Git, IndexEntry, failure, fields, is_nested_repository};
use crate::workspace::{CommitId, Difference, Repository, TreeEntry, TreeId};
use crate::{config, process};

/// How many untracked files are searched for moved ones. git looks for renames among no more.
const MOST_MOVE_CANDIDATES: usize = 7000;

/// What is to happen at one path of the checkout.
pub(super) struct PathUpdate {
    pub difference: Difference,
    /// The digest of the user's file that was merged. There is none for a new file, or outside a
    /// sparse checkout.
    pub found: Option<FileDigest>,
}

/// A merge of a run's change with the checkout, while it is being worked out.
pub(super) struct Merge<'a> {
    /// The user's repository.
    users: &'a Repository,
    /// The user's repository with an index and an object store in `staging`.
    scratch: Repository,
    staging: &'a Staging<'a>,
    base: &'a CommitId,
    result: &'a TreeId,
    /// The run's change.
    theirs: BTreeMap<PathBuf, Difference>,
    /// For each path in lower case, how many of the run's paths have that form.
    spellings: HashMap<String, usize>,
    /// The user's index.
    tracked: BTreeMap<PathBuf, IndexEntry>,
    /// The paths that were read from the disk, and what was there.
    seen: BTreeMap<PathBuf, Option<FileDigest>>,
}

impl<'a> Merge<'a> {
    pub fn new(
        users: &'a Repository,
        staging: &'a Staging,
        base: &'a CommitId,
        result: &'a TreeId,
    ) -> Result<Self> {
        let differences = users.differences(&users.tree_of(base)?, result)?;
        refuse_what_is_no_file(&differences)?;
        let mut spellings = HashMap::new();
        for difference in &differences {
            *spellings.entry(files::without_case(&difference.path)).or_default() += 1;
        }
        let theirs = differences.into_iter().map(|it| (it.path.clone(), it)).collect();
        let scratch = scratch_repository(users, staging)?;
        let (tracked, seen) = (read_index(&scratch.git)?, BTreeMap::new());
        Ok(Self { users, scratch, staging, base, result, theirs, spellings, tracked, seen })
    }

    /// Merges, and returns the merged tree and how the checkout differs from it. A conflict is an
    /// error.
    pub fn run(&mut self) -> Result<(TreeId, Vec<PathUpdate>)> {
        let theirs = self.scratch.commit(self.result, self.base, "The run")?;
        self.read(self.theirs.keys().cloned().collect())?;
        let mut has_sought_moves = false;
        loop {
            process::check_interrupt()?;
            let ours = TreeId(self.scratch.git.line(&["write-tree", "--missing-ok"])?);
            let (merged, conflicts) = self.merge(&ours, &theirs)?;
            let differences = self.scratch.differences(&ours, &merged)?;
            // An edit follows a file that the user has moved, to a path that is not read yet.
            if self.read(differences.iter().map(|it| it.path.clone()).collect())? {
                continue;
            }
            if conflicts.is_empty() {
                return Ok((merged, self.changes(differences)?));
            }
            if std::mem::replace(&mut has_sought_moves, true) || !self.add_move_candidates()? {
                let problem = format!("the run and your checkout both changed {}", list(conflicts));
                return Err(Error::conflict(problem));
            }
        }
    }

    /// Runs `git merge-tree`. Returns the merged tree and the paths in conflict. The tree is of no
    /// use if there are any.
    fn merge(&self, ours: &TreeId, theirs: &CommitId) -> Result<(TreeId, BTreeSet<String>)> {
        let ours = self.scratch.commit(ours, self.base, "The checkout")?;
        let args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
        let merge = self.scratch.git.command(&args).args([&ours.0, &theirs.0]).output(&[])?;
        let mut words = fields(&merge.stdout).map(String::from_utf8_lossy);
        let tree = TreeId(words.next().unwrap_or_default().into_owned());
        // A file that is in a folder's way has its commit added to its name.
        let suffixes = [format!("~{ours}"), format!("~{theirs}")];
        let conflicts: BTreeSet<_> =
            words.map(|it| it.replace(&suffixes[0], "").replace(&suffixes[1], "")).collect();
        match merge.status.code() {
            Some(0) => Ok((tree, conflicts)),
            Some(1) if !conflicts.is_empty() => Ok((tree, conflicts)),
            Some(1) if !tree.0.is_empty() => Err(Error::conflict(
                "the run and your checkout disagree on where a folder has moved",
            )),
            _ => Err(failure("merge-tree", &merge)),
        }
    }

    /// Puts these paths, and those that affect them, into the index as they are on the disk.
    /// Returns whether any had not been read before.
    fn read(&mut self, paths: Vec<PathBuf>) -> Result<bool> {
        let mut fresh: BTreeSet<_> = paths.iter().flat_map(|it| self.bearing_on(it)).collect();
        fresh.retain(|path| !self.seen.contains_key(path));
        let (mut entries, mut present) = (Vec::new(), Vec::new());
        for path in &fresh {
            process::check_interrupt()?;
            let (tracked, is_in_submodule) = (self.tracked.get(path), self.is_in_submodule(path));
            let found = if is_in_submodule { None } else { self.digest(path)? };
            if found.is_some() {
                // Where the disk has no modes or links, git takes them from the entry that is
                // there.
                let runs = self.theirs.get(path).and_then(|it| it.new.as_ref());
                entries.push((path, tracked.map(|it| &it.entry).or(runs)));
                present.push(path.clone());
            } else if tracked.is_some_and(|it| !it.is_skipped) && !is_in_submodule {
                entries.push((path, None));
            }
            self.seen.insert(path.clone(), found);
        }
        let git = &self.scratch.git;
        set_entries(git, entries, self.result)?;
        git.add_files(git.without_untouched(present)?)?;
        Ok(!fresh.is_empty())
    }

    /// The paths that affect how `path` merges: itself, the `.gitattributes` above it, and the
    /// tracked files that are below it or where it needs a folder.
    fn bearing_on(&self, path: &Path) -> Vec<PathBuf> {
        let folders = || path.ancestors().skip(1);
        let later = self.tracked.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
        let below = later.map(|(it, _)| it.as_path()).take_while(|it| it.starts_with(path));
        let tracked = folders().filter(|it| self.tracked.contains_key(*it)).chain(below);
        let attributes = folders().map(|folder| folder.join(".gitattributes"));
        tracked.chain([path]).map(PathBuf::from).chain(attributes).collect()
    }

    fn is_in_submodule(&self, path: &Path) -> bool {
        path.ancestors().filter_map(|it| self.tracked.get(it)).any(|it| !it.entry.is_blob())
    }

    /// The digest of the user's file at `path`. Where the run has two spellings of a path, only the
    /// one on the disk counts.
    fn digest(&self, path: &Path) -> Result<Option<FileDigest>> {
        let root = self.staging.root;
        let has_twin = self.spellings.get(&files::without_case(path)).is_some_and(|&it| it > 1);
        if has_twin && !files::is_spelled_so(root, path) {
            return Ok(None);
        }
        FileDigest::of(root, path)
    }

    /// Adds untracked files to the index, in case the user has moved a file that the run changed.
    /// Returns whether there are any.
    fn add_move_candidates(&self) -> Result<bool> {
        let is_gone = |it: &&Difference| self.seen.get(&it.path) == Some(&None);
        let mut largest = None;
        for old in self.theirs.values().filter(is_gone).filter_map(|it| it.old.as_ref()) {
            largest = largest.max(self.users.plumbing.find(&old.object)?.map(|it| it.size as u64));
        }
        let Some(largest) = largest else { return Ok(false) };
        // git takes two files for the same only if half of the larger one is in the other.
        let could_be_one = |path: &PathBuf| {
            let file = self.staging.root.join(path);
            file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= 2 * largest)
                && std::fs::File::open(file).is_ok()
        };
        let git = self.git_for_unrelated_files();
        let untracked = git.list_files(&["--others"])?.into_iter();
        let candidates = Vec::from_iter(untracked.filter(could_be_one).take(MOST_MOVE_CANDIDATES));
        git.add_files(candidates.clone())?;
        Ok(!candidates.is_empty())
    }

    /// git for reading files that are no part of the change. Git LFS keeps a copy of each file that
    /// it is shown, so its store is moved to `staging`.
    fn git_for_unrelated_files(&self) -> Git {
        self.scratch.git.setting(format!("lfs.storage={}", self.staging.path("lfs").display()))
    }

    /// The updates for these differences. Fails if they cannot be made by changing files alone.
    fn changes(&self, differences: Vec<Difference>) -> Result<Vec<PathUpdate>> {
        refuse_what_is_no_file(&differences)?;
        let removed = differences.iter().filter(|it| it.new.is_none()).map(|it| it.path.as_path());
        let skipped: Vec<_> = removed.filter(|it| self.is_skipped(it)).collect();
        let is_sparse = || self.users.git.ask(&["config", "--bool", "core.sparseCheckout"]);
        // A skipped file is missing already, so only the index could say that it is deleted.
        if !skipped.is_empty() && is_sparse()?.as_deref() == Some("true") {
            let folders = skipped.iter().map(|&path| {
                path.parent().filter(|it| it.parent().is_some()).unwrap_or(path).to_string_lossy()
            });
            let folders = shell_words::join(folders.collect::<BTreeSet<_>>());
            return Err(Error::usage(
                format!("the run removes files outside your sparse checkout: {}", list(skipped)),
                format!("bring them in with `git sparse-checkout add {folders}`, {AGAIN}"),
            ));
        }
        let change = |difference: Difference| {
            let found = self.seen.get(&difference.path).copied().flatten();
            PathUpdate { found: found.filter(|_| difference.old.is_some()), difference }
        };
        Ok(differences.into_iter().map(change).collect())
    }

    /// Writes the new files to `staging` as a checkout of `merged` would.
    pub fn write_files(&self, merged: &TreeId, changes: &[PathUpdate]) -> Result<()> {
        let new = changes.iter().map(|it| &it.difference).filter(|it| it.new.is_some());
        let paths: Vec<_> = new.map(|it| it.path.clone()).collect();
        if paths.is_empty() {
            return Ok(());
        }
        let git = self.scratch.git.with_index(&self.staging.path("merged-index"));
        git.run(&["read-tree", &merged.0])?;
        let prefix = self.staging.incoming("");
        let sets_attributes = |it: &PathUpdate| it.difference.path.ends_with(".gitattributes");
        if changes.iter().any(sets_attributes) && !self.users.reads_attribute_source() {
            fs_err::create_dir_all(&prefix)?;
            let git = self.users.in_work_tree(&git, &prefix);
            return git.feed_paths(&["checkout-index", "-z", "--stdin"], &paths);
        }
        // From the top of the checkout, where git runs: the whole path may not be text.
        let prefix = prefix.strip_prefix(self.staging.root).unwrap_or(&prefix);
        let prefix = format!("--prefix={}/", prefix.display());
        let git = git.env("GIT_ATTR_SOURCE", &merged.0);
        git.feed_paths(&["checkout-index", &prefix, "-z", "--stdin"], &paths)
    }

    /// Whether the user's index tells git not to look at the file.
    pub fn is_hidden(&self, path: &Path) -> bool {
        self.tracked.get(path).is_some_and(|it| it.is_hidden)
    }

    fn is_skipped(&self, path: &Path) -> bool {
        self.tracked.get(path).is_some_and(|it| it.is_skipped)
    }

    /// Whether the checkout will be the run's tree, untracked files included. Call it last, since
    /// it changes the scratch index.
    pub fn leads_to_runs_tree(&self, merged: &TreeId) -> Result<bool> {
        let counts = |path: &Path| !path.ends_with(config::FILE_NAME);
        let exists = |path: &Path| self.staging.root.join(path).symlink_metadata().is_ok();
        let mut differences = self.scratch.differences(merged, self.result)?;
        differences.retain(|it| counts(&it.path));
        let differs = |Difference { path, new, .. }: &Difference| {
            self.seen.contains_key(path) || new.is_none() && (exists(path) || self.is_skipped(path))
        };
        if differences.iter().any(differs) {
            return Ok(false);
        }
        // With the run's entries in the index, and no flags, git tells whether the files match.
        let hidden = self.tracked.iter().filter(|(path, it)| it.is_hidden && exists(path));
        let mut entries: BTreeMap<_, _> =
            hidden.map(|(path, it)| (path, Some(&it.entry))).collect();
        entries.extend(differences.iter().map(|it| (&it.path, it.new.as_ref())));
        let git = self.git_for_unrelated_files();
        set_entries(&git, entries.into_iter().collect(), self.result)?;
        let mut others = git.list_files(&["--modified", "--others"])?;
        others.retain(|it| counts(it) && !self.seen.contains_key(it) && !is_nested_repository(it));
        let is_tracked = |path: &PathBuf| self.tracked.contains_key(path);
        Ok(others.iter().all(is_tracked) && self.scratch.git.without_untouched(others)?.is_empty())
    }
}

/// Fails on a change to a submodule or to the staging folder. A submodule's commit is in the index
/// alone, which `apply` leaves as it is.
fn refuse_what_is_no_file(differences: &[Difference]) -> Result<()> {
    let is_unfit =
        |it: &&Difference| !it.entries().all(TreeEntry::is_blob) || it.path.starts_with(NAME);
    let unfit: Vec<_> = differences.iter().filter(is_unfit).map(|it| &it.path).collect();
    if unfit.is_empty() {
        return Ok(());
    }
    let problem = format!("the run changes a submodule or the folder {NAME}");
    Err(Error::conflict(format!("{problem}, which only git can do: {}", list(unfit))))
}
