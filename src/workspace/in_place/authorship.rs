//! Tracks who writes which file during a run in place. Without evidence, a file is the user's.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use crate::error::Result;
use crate::workspace::Workspace;
use crate::workspace::files::{files_under, paths_under};

/// How far the file system's clock may lag behind the process's.
const CLOCK_LAG: Duration = Duration::from_millis(10);

/// The evidence on who wrote the untracked files of a checkout. All paths are of single files, from
/// the checkout's root.
#[derive(Debug, Default)]
pub struct Authorship {
    /// The files that were written while the base was built and tested.
    by_base: BTreeSet<PathBuf>,
    /// The files that were written during any build.
    pub by_build: BTreeSet<PathBuf>,
    /// The files that were written at least once while neither the gates nor an editing agent were
    /// at work.
    by_user: BTreeSet<PathBuf>,
    /// The start and the end of each period in which the gates were at work. The last may still be
    /// open.
    spans: Vec<(Timestamp, Timestamp)>,
}

impl Authorship {
    /// Marks each file at or under `top` as the user's if it changed while no gate was at work.
    pub fn note_times(&mut self, root: &Path, top: &Path) {
        for file in files_under(top) {
            let (Ok(found), Ok(path)) = (file.metadata(), file.path().strip_prefix(root)) else {
                continue;
            };
            let nanoseconds = i32::try_from(found.ctime_nsec()).unwrap_or_default();
            let time = Timestamp::new(found.ctime(), nanoseconds).unwrap_or_default();
            if !self.spans.iter().any(|(start, end)| (*start..=*end).contains(&time)) {
                self.by_user.insert(path.into());
            }
        }
    }

    /// Whether the tests or the build wrote `path`. It was moved to the backup `times` times, as
    /// `top` or as a part of that folder. The user can save a file during the baseline too, so
    /// appearing once is not enough.
    pub fn is_output(&self, top: &Path, path: &Path, times: usize) -> bool {
        let is_in_bases_folder = || {
            let next = self.by_base.range(top.to_owned()..).next();
            top != path && next.is_some_and(|it| it.starts_with(top) && self.by_build.contains(it))
        };
        !self.by_user.contains(path)
            && ((self.by_base.contains(path) && times > 1)
                || (self.by_build.contains(path) && is_in_bases_folder()))
    }
}

impl Workspace {
    /// Notes that the gates are about to run tests, builds or analysers, which may write files.
    pub fn begin_gates(&self) {
        let start = Timestamp::now().checked_sub(CLOCK_LAG).unwrap_or_default();
        if let Some(guard) = &self.guard {
            guard.state().authorship.spans.push((start, Timestamp::MAX));
        }
    }

    /// Ends the period that [`Self::begin_gates`] began.
    pub fn end_gates(&self) {
        if let Some(guard) = &self.guard
            && let Some((_, end)) = guard.state().authorship.spans.last_mut()
        {
            *end = Timestamp::now();
        }
    }

    /// Records the files that the base's tests wrote. Call it after they ran.
    pub(in crate::workspace) fn note_bases_output(&self) -> Result<()> {
        let Some(guard) = &self.guard else { return Ok(()) };
        let mut written: Vec<_> = self.untracked.rewritten.iter().cloned().collect();
        for top in self.git.untracked()?.iter().filter(|it| !self.untracked.is_kept(it)) {
            written.extend(paths_under(&self.root.join(top), &self.root));
        }
        guard.state().authorship.by_base.extend(written);
        Ok(())
    }
}
