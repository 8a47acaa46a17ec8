//! The links at the top of `.karajan/`, which show the newest run's files.

use std::io::ErrorKind;
use std::path::Path;

use super::runs::RUNS;
use super::{Artifact, Journal, RunFolder, Store, create_private_folder};
use crate::config::Role;
use crate::error::Result;

const LATEST: &str = "latest";

impl Store {
    /// Points the links at the newest run. If an editor replaced a link by a file, that file's
    /// content goes into the run first.
    pub fn show_newest(&self) -> Result<()> {
        let guard = self.lock()?;
        self.prepare(&guard)?;
        self.link_to(self.runs()?.first(), &guard)
    }

    /// Makes `name` visible at the top, if it is a public file of the newest run.
    pub(super) fn link_at_top(&self, name: &str) {
        if public_names().any(|public| public == name) {
            self.repair_links();
        }
    }

    /// Makes every link that is missing. No run depends on them, and the user may be deleting them
    /// just now, so a failure is ignored until the next time.
    pub(super) fn repair_links(&self) {
        let _ = self.lock().and_then(|guard| {
            self.prepare(&guard)?;
            match self.shown().filter(|run| run.dir.exists()) {
                Some(run) => self.link_files(&run),
                None => self.link_to(self.runs()?.first(), &guard),
            }
        });
    }

    /// Replaces all the links by links to `run`'s files, or only removes them if there is no run.
    pub(super) fn link_to(&self, run: Option<&RunFolder>, _guard: &std::fs::File) -> Result<()> {
        let shown = self.shown();
        for name in public_names().chain([LATEST.to_owned()]) {
            let path = self.dir.join(&name);
            if path.is_symlink() {
                fs_err::remove_file(&path)?;
            } else if let Some(shown) = &shown
                && is_newer(&path, &shown.path(&name))
            {
                // The run may be on another file system.
                super::write_atomically(&shown.path(&name), fs_err::File::open(&path)?)?;
                fs_err::remove_file(&path)?;
            }
        }
        let Some(run) = run else { return Ok(()) };
        fs_err::os::unix::fs::symlink(Path::new(RUNS).join(&run.id), self.dir.join(LATEST))?;
        self.link_files(run)
    }

    fn link_files(&self, run: &RunFolder) -> Result<()> {
        let is_missing = |name: &String| !self.dir.join(name).is_symlink();
        let mut present = public_names().filter(is_missing).filter(|it| run.path(it).exists());
        present.try_for_each(|name| self.link(run, &name))
    }

    /// Links one file of `run`. A file of that name that is not Karajan's is left alone.
    fn link(&self, run: &RunFolder, name: &str) -> Result<()> {
        let target = Path::new(RUNS).join(&run.id).join(name);
        match fs_err::os::unix::fs::symlink(target, self.dir.join(name)) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// The run that the links lead to now.
    fn shown(&self) -> Option<RunFolder> {
        let target = std::fs::read_link(self.dir.join(LATEST)).ok()?;
        Some(self.run(target.file_name()?.to_str()?.to_owned()))
    }

    /// Waits until no other process is changing the links or creating a run.
    pub(super) fn lock(&self) -> Result<std::fs::File> {
        let folder = match &self.storage {
            Some(storage) => create_private_folder(&storage.dir).map(|()| &storage.dir)?,
            None => fs_err::create_dir_all(&self.dir).map(|()| &self.dir)?,
        };
        let folder = fs_err::File::open(folder)?.into_file();
        folder.lock()?;
        Ok(folder)
    }
}

/// The names of the files that get a link.
fn public_names() -> impl Iterator<Item = String> {
    let artifacts = Artifact::ALL.iter().map(|artifact| artifact.file_name().to_owned());
    let logs = Role::ALL.iter().map(|role| format!("{role}.log"));
    artifacts.chain(logs).chain([Journal::FILE_NAME.to_owned()])
}

fn is_newer(file: &Path, than: &Path) -> bool {
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    modified(file).zip(modified(than)).is_some_and(|(file, than)| file >= than)
}
