//! The links at the top of `.karajan/`, which show the newest run's files.

use std::io::ErrorKind;
use std::path::Path;

use super::runs::RUNS;
use super::{Artifact, Journal, RunFolder, Store};
use crate::config::Role;
use crate::error::Result;

const LATEST: &str = "latest";

impl Store {
    /// Also takes in the edits of an editor that replaced a link instead of writing through it.
    pub fn show_newest(&self) -> Result<()> {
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

    pub(super) fn link_to(&self, run: Option<&RunFolder>, _guard: &std::fs::File) -> Result<()> {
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

    pub(super) fn lock(&self) -> Result<std::fs::File> {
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
