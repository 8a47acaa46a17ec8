//! `.karajan/`: the runs of a project, and the links that show the newest one's files.

use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{Artifact, Journal, RunFolder, RunLock, write_atomically};
use crate::config::Role;
use crate::error::{Error, Result};
use crate::text;

pub const FOLDER_NAME: &str = ".karajan";
const RUNS: &str = "runs";
const CACHE: &str = "cache";
const LATEST: &str = "latest";

#[derive(Debug, Clone)]
pub struct Store {
    dir: PathBuf,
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

    /// Moves edits into the newest run, for editors that replace a link instead of writing through it.
    pub fn adopt_edits(&self) -> Result<()> {
        self.show_newest()
    }

    pub(super) fn show_newest(&self) -> Result<()> {
        let guard = self.lock()?;
        self.link_to(self.runs()?.first(), &guard)
    }

    /// Makes `name` visible at the top, if it is a public file of the newest run.
    pub(super) fn publish(&self, run: &RunFolder, name: &str) -> Result<()> {
        if public_names().any(|public| public == name) {
            let _guard = self.lock()?;
            if self.shown().is_some_and(|shown| shown.id == run.id) {
                self.link(run, name)?;
            }
        }
        Ok(())
    }

    fn link_to(&self, run: Option<&RunFolder>, _guard: &std::fs::File) -> Result<()> {
        let shown = self.shown();
        for name in public_names().chain([LATEST.to_owned()]) {
            let path = self.dir.join(&name);
            if path.is_symlink() {
                fs_err::remove_file(&path)?;
            } else if let Some(shown) = &shown
                && is_newer(&path, &shown.path(&name))
            {
                fs_err::rename(&path, shown.path(&name))?;
            }
        }
        let Some(run) = run else { return Ok(()) };
        fs_err::os::unix::fs::symlink(Path::new(RUNS).join(&run.id), self.dir.join(LATEST))?;
        let mut present = public_names().filter(|name| run.path(name).exists());
        present.try_for_each(|name| self.link(run, &name))
    }

    /// A file of that name that is not ours is left alone.
    fn link(&self, run: &RunFolder, name: &str) -> Result<()> {
        let target = Path::new(RUNS).join(&run.id).join(name);
        match fs_err::os::unix::fs::symlink(target, self.dir.join(name)) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn shown(&self) -> Option<RunFolder> {
        let target = std::fs::read_link(self.dir.join(LATEST)).ok()?;
        Some(self.run(target.file_name()?.to_str()?.to_owned()))
    }

    fn run(&self, id: String) -> RunFolder {
        RunFolder { dir: self.dir.join(RUNS).join(&id), id, store: self.clone() }
    }

    fn lock(&self) -> Result<std::fs::File> {
        let folder = fs_err::File::open(&self.dir)?.into_file();
        folder.lock()?;
        Ok(folder)
    }
}

fn public_names() -> impl Iterator<Item = String> {
    let artifacts = Artifact::ALL.iter().map(|artifact| artifact.file_name().to_owned());
    let logs = Role::ALL.iter().map(|role| format!("{role}.log"));
    artifacts.chain(logs).chain([Journal::FILE_NAME.to_owned()])
}

fn is_newer(file: &Path, than: &Path) -> bool {
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    modified(file).zip(modified(than)).is_some_and(|(file, than)| file >= than)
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
        store.adopt_edits().unwrap();
        assert_eq!(run.read("plan.json").unwrap().unwrap(), "as edited");
        assert!(store.dir.join("plan.json").is_symlink());
    }
}
