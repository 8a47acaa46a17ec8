//! `.karajan/`: the runs of a project.

use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{RunFolder, RunLock, write_atomically};
use crate::error::{Error, Result};
use crate::text;

pub const FOLDER_NAME: &str = ".karajan";
pub(super) const RUNS: &str = "runs";
const CACHE: &str = "cache";

#[derive(Debug, Clone)]
pub struct Store {
    pub(super) dir: PathBuf,
}

/// The time in UTC, to the microsecond, so that ids sort by age.
pub fn new_id() -> String {
    let now = Timestamp::now();
    format!("{}-{:05x}", now.strftime("%Y%m%d-%H%M%S"), now.subsec_microsecond())
}

impl Store {
    pub fn of(project: &Path) -> Self {
        Self { dir: project.join(FOLDER_NAME) }
    }

    pub fn create_run(&self) -> Result<(RunFolder, RunLock)> {
        fs_err::create_dir_all(self.dir.join(RUNS))?;
        self.hide_from_git()?;
        let guard = self.lock()?;
        let run = self.run(new_id());
        std::fs::DirBuilder::new().mode(0o700).create(&run.dir).map_err(|error| {
            Error::failed(format!("could not create {}: {error}", run.dir.display()))
        })?;
        let lock = run.lock()?;
        self.link_to(Some(&run), &guard)?;
        Ok((run, lock))
    }

    /// A `.gitignore` that another tool put here is left alone, and our folders get their own.
    fn hide_from_git(&self) -> Result<()> {
        let folders: &[&str] = match text::read(&self.dir.join(".gitignore")) {
            Ok(rules) if rules.lines().any(|rule| rule == "*") => &[],
            Ok(_) => &[RUNS, CACHE],
            Err(_) => &[""],
        };
        folders.iter().try_for_each(|folder| {
            write_atomically(&self.dir.join(folder).join(".gitignore"), &b"*\n"[..])
        })
    }

    /// Newest first.
    pub fn runs(&self) -> Result<Vec<RunFolder>> {
        let entries = match fs_err::read_dir(self.dir.join(RUNS)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let folders = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|t| t.is_dir()));
        let mut ids: Vec<_> =
            folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        ids.retain(|id| !id.starts_with('.'));
        ids.sort_by(|a, b| b.cmp(a));
        Ok(ids.into_iter().map(|id| self.run(id)).collect())
    }

    /// By id or unique prefix; the newest if there is neither.
    pub fn find(&self, prefix: Option<&str>) -> Result<RunFolder> {
        let mut runs = self.runs()?;
        let Some(prefix) = prefix else {
            return runs.into_iter().next().ok_or_else(|| {
                Error::usage(
                    "this project has no runs",
                    "start one with `karajan run --task \"…\"`",
                )
            });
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

    /// For what several runs share and any of them can make again.
    pub fn cache_path(&self, name: &str) -> PathBuf {
        self.dir.join(CACHE).join(name)
    }

    /// Holds a small file for each finished task of a batch whose run has been removed.
    pub fn receipts_path(&self) -> PathBuf {
        self.dir.join(RUNS).join(".receipts")
    }

    /// Holds a small file for each list that a batch has worked on, which says how it began.
    pub fn batches_path(&self) -> PathBuf {
        self.dir.join(RUNS).join(".batches")
    }

    /// Writes a file in [`Self::batches_path`].
    pub fn write_batch(&self, id: &str, content: &[u8]) -> Result<()> {
        self.hide_from_git()?;
        write_atomically(&self.batches_path().join(id), content)
    }

    pub(super) fn run(&self, id: String) -> RunFolder {
        RunFolder { dir: self.dir.join(RUNS).join(&id), id, store: self.clone() }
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
