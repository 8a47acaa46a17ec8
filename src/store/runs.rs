//! A project's `.karajan/` folder: creating, listing and finding its runs.

use std::collections::BTreeSet;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::paths::{entries, if_found, is_real_folder};
use super::storage::RunStorage;
use super::{Journal, RunFolder, RunLock, write_atomically};
use crate::error::{Error, Result};
use crate::text;

pub const FOLDER_NAME: &str = ".karajan";
pub(super) const RUNS: &str = "runs";

/// The runs of one project.
#[derive(Debug, Clone)]
pub struct Store {
    /// The project's `.karajan/` folder.
    pub(super) dir: PathBuf,
    /// The folder in git's directory that holds the runs, or `None` if they are in `dir`.
    pub(super) storage: Option<RunStorage>,
}

/// A new id. It is the time in UTC, to the microsecond, so that ids sort by age.
pub fn new_id() -> String {
    let now = Timestamp::now();
    format!("{}-{:05x}", now.strftime("%Y%m%d-%H%M%S"), now.subsec_microsecond())
}

/// The id that `name` starts with, if it starts with one.
pub fn id_at_start(name: &str) -> Option<&str> {
    const SHAPE: &str = "00000000-000000-00000";
    let fits = |(found, wanted): (u8, u8)| {
        if wanted == b'-' { found == wanted } else { found.is_ascii_hexdigit() }
    };
    name.get(..SHAPE.len()).filter(|id| id.bytes().zip(SHAPE.bytes()).all(fits))
}

impl Store {
    /// The store of the project in this folder. If it has any runs, the links that a `git clean`
    /// took from `.karajan/` are put back.
    pub fn of(project: &Path) -> Self {
        let (dir, storage) = (project.join(FOLDER_NAME), RunStorage::of(project));
        // The user's own link to another place may be cleaned away too.
        let dir = if storage.is_some() { dir } else { dir.canonicalize().unwrap_or(dir) };
        let store = Self { dir, storage };
        if store.folders().iter().flat_map(|it| entries(it)).any(|it| it.is_dir()) {
            store.repair_links();
        }
        store
    }

    /// Creates and locks the folder of a new run, and points the links at it.
    pub fn create_run(&self) -> Result<(RunFolder, RunLock)> {
        let guard = self.lock()?;
        self.prepare(&guard)?;
        let run = self.run(new_id());
        std::fs::DirBuilder::new().mode(0o700).create(&run.dir).map_err(|error| {
            Error::failed(format!("could not create {}: {error}", run.dir.display()))
        })?;
        let lock = run.lock()?;
        self.prepare(&guard)?;
        self.link_to(Some(&run), &guard)?;
        Ok((run, lock))
    }

    /// Creates `.karajan/` and its `runs`, hidden from git. A `.gitignore` that another tool put
    /// here is left alone, and `runs` then gets its own.
    pub(super) fn prepare(&self, _guard: &std::fs::File) -> Result<()> {
        let rules = text::read(&self.dir.join(".gitignore"));
        let is_shared = rules.is_ok_and(|rules| !rules.lines().any(|rule| rule == "*"));
        let runs = self.dir.join(RUNS);
        if is_shared && self.storage.is_some() && runs.is_symlink() {
            fs_err::remove_file(&runs)?;
        }
        let file = if is_shared { &runs } else { &self.dir }.join(".gitignore");
        if !file.exists() {
            write_atomically(&file, &b"*\n"[..])?;
        }
        match &self.storage {
            Some(storage) => self.link_runs(storage, is_shared),
            None => Ok(fs_err::create_dir_all(runs)?),
        }
    }

    /// The folders in which runs may lie.
    fn folders(&self) -> Vec<PathBuf> {
        let storage = self.storage.iter().map(|it| it.dir.clone());
        storage.chain([self.dir.join(RUNS)]).collect()
    }

    /// The real path of what shows as `.karajan/runs/NAME`. A file must be written to the real path
    /// to outlast a `git clean`.
    fn entry(&self, name: &str) -> PathBuf {
        let runs = self.dir.join(RUNS);
        let is_left_there = is_real_folder(&runs) && is_real_folder(&runs.join(name));
        match &self.storage {
            Some(storage) if !is_left_there => storage.dir.join(name),
            _ => runs.join(name),
        }
    }

    /// All the project's runs, newest first.
    pub fn runs(&self) -> Result<Vec<RunFolder>> {
        let mut ids = BTreeSet::new();
        for folder in self.folders().iter().filter(|it| it.is_dir()) {
            let entries = if_found(fs_err::read_dir(folder))?.into_iter().flatten().flatten();
            let folders = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
            ids.extend(folders.filter_map(|entry| entry.file_name().into_string().ok()));
        }
        // Another tool may keep folders here too.
        let runs = ids.into_iter().rev().filter(|id| !id.starts_with('.')).map(|id| self.run(id));
        let is_ours = |run: &RunFolder| {
            id_at_start(&run.id).is_some() || run.path(Journal::FILE_NAME).exists()
        };
        Ok(runs.filter(is_ours).collect())
    }

    /// The run whose id starts with `prefix`, or without a prefix the newest run.
    pub fn find(&self, prefix: Option<&str>) -> Result<RunFolder> {
        let mut runs = self.runs()?;
        let Some(prefix) = prefix else {
            let hint = "start one with `karajan run --task \"…\"`";
            return runs.into_iter().next().ok_or(Error::usage("this project has no runs", hint));
        };
        let prefix = prefix.strip_prefix("karajan/").unwrap_or(prefix);
        runs.retain(|run| run.id.starts_with(prefix));
        match runs.len() {
            1 => Ok(runs.remove(0)),
            0 => Err(Error::usage(format!("no run starts with `{prefix}`"), "see `karajan list`")),
            many => Err(Error::usage(
                format!("{many} runs start with `{prefix}`"),
                "give more of the id; see `karajan list`",
            )),
        }
    }

    /// Removes the baselines that earlier releases kept here. Any other file is another tool's.
    pub fn remove_old_cache(&self) {
        let is_ours = |path: &PathBuf| super::file_name(path).starts_with("baseline-");
        entries(&self.dir.join("cache"))
            .filter(is_ours)
            .for_each(|it| drop(std::fs::remove_file(it)));
    }

    /// The folder with a small file for each finished task of a batch whose run has been removed.
    pub fn receipts_path(&self) -> PathBuf {
        self.entry(".receipts")
    }

    /// The folder with a small file for each list that a batch has worked on, which says how it
    /// began.
    pub fn batches_path(&self) -> PathBuf {
        self.entry(".batches")
    }

    /// Writes a file in [`Self::batches_path`].
    pub fn write_batch(&self, id: &str, content: &[u8]) -> Result<()> {
        self.prepare(&self.lock()?)?;
        write_atomically(&self.batches_path().join(id), content)
    }

    pub(super) fn run(&self, id: String) -> RunFolder {
        RunFolder { dir: self.entry(&id), id, store: self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_shows_the_newest_run_only() {
        let project = tempfile::tempdir().unwrap();
        let store = Store::of(project.path());
        let top = |name: &str| fs_err::read_to_string(store.dir.join(name)).ok();
        let (old, _old_lock) = store.create_run().unwrap();
        old.write("plan.json", "old plan").unwrap();
        let (new, new_lock) = store.create_run().unwrap();
        new.write("task.md", "new task").unwrap();
        old.write("task.md", "old task").unwrap();
        assert_eq!((top("task.md").as_deref(), top("plan.json")), (Some("new task"), None));

        new.remove(&new_lock).unwrap();
        assert_eq!(top("plan.json").as_deref(), Some("old plan"));
    }

    #[test]
    fn an_edit_that_replaced_a_link_reaches_the_run() {
        let project = tempfile::tempdir().unwrap();
        let store = Store::of(project.path());
        let (run, _lock) = store.create_run().unwrap();
        run.write("plan.json", "as planned").unwrap();
        write_atomically(&store.dir.join("plan.json"), &b"as edited"[..]).unwrap();
        store.show_newest().unwrap();
        assert_eq!(run.read("plan.json").unwrap().unwrap(), "as edited");
        assert!(store.dir.join("plan.json").is_symlink());
    }
}
