//! Brings a run's change into the user's checkout: all of it, or none. Start at [`Applier::apply`].
//!
//! All that can fail for want of room or by a filter is done first, in a folder of its own: the
//! merge, and the writing of every new file. Then the files are renamed into their places,
//! following a written plan, so that the renames can be undone. Nothing is written to the user's
//! index or objects.

mod files;
mod merge;
mod operation;
mod plan;
mod scratch;
mod staging;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use self::merge::Merge;
use self::plan::ApplyPlan;
use self::staging::Staging;
use super::{CommitId, Repository, TreeId};
use crate::error::{Error, ErrorKind, Result};
use crate::{process, text};

/// The end of every hint.
const AGAIN: &str = "then run `karajan apply` again";

/// The user's checkout, locked for an `apply` so that nothing else of Karajan's writes to it.
pub struct Applier<'a> {
    repository: &'a Repository,
    staging: Staging<'a>,
    lock: std::fs::File,
}

/// What a successful `apply` did.
pub struct ApplyOutcome {
    /// How many files were written or removed.
    pub files: usize,
    /// Whether the checkout is now the run's tree, but for Karajan's configuration.
    pub is_runs_tree: bool,
    /// The changed files that the index marks as outside a sparse checkout, or not to be looked at.
    pub hidden: Vec<PathBuf>,
}

impl<'a> Applier<'a> {
    /// Locks the checkout, and fails if a run in place or another `apply` has it.
    pub fn new(repository: &'a Repository) -> Result<Self> {
        let lock = repository.reserve_checkout().map_err(|error| match error.kind {
            ErrorKind::Usage => Error::usage(
                "a run with --in-place or another `apply` is at work in this checkout",
                format!("wait until it has ended, {AGAIN}"),
            ),
            _ => error,
        })?;
        Ok(Self { repository, staging: Staging::of(&repository.root)?, lock })
    }

    /// Undoes an `apply` that was killed, and returns a notice for the user if there was one.
    pub fn recover(&self) -> Result<Option<String>> {
        let Some(plan) = ApplyPlan::read(&self.staging)? else {
            return self.staging.discard().map(|()| None);
        };
        let outcome = if self.repository.reference("HEAD")? == plan.head {
            self.undo(&plan)?.unwrap_or_else(|| "It was undone.".to_owned())
        } else {
            // Its files may be committed by now, and putting the old ones back would revert that.
            format!("HEAD has moved since, so it was not undone.{}", self.keep_old_files()?)
        };
        self.staging.discard()?;
        Ok(Some(format!("An earlier `apply` was cut short. {outcome}")))
    }

    /// Merges the change from `base` to `result` into the checkout's files, or changes nothing.
    pub fn apply(&self, base: &CommitId, result: &TreeId) -> Result<ApplyOutcome> {
        let (plan, applied) =
            self.prepare(base, result).map_err(|error| self.give_up(error, None))?;
        if let Err(error) = plan.carry_out(&self.staging) {
            let with_both = |second| Error { message: format!("{error}, and {second}"), ..second };
            let exception = self.undo(&plan).map_err(with_both)?;
            return Err(self.give_up(error, exception));
        }
        plan.remove_emptied_folders(&self.staging);
        // The change is applied. If the clean-up fails, the next `apply` does it.
        let _ = self.staging.discard();
        Ok(applied)
    }

    /// Whether the checkout has the change from `base` to `result`, committed or not. It is `None`
    /// if the two conflict, as they also do once the change has been built on.
    pub fn has_change(&self, base: &CommitId, result: &TreeId) -> Result<Option<bool>> {
        let merge = || Merge::new(self.repository, &self.staging, base, result)?.run();
        match self.staging.create().and_then(|()| merge()) {
            Ok((_, updates)) => self.staging.discard().map(|()| Some(updates.is_empty())),
            Err(error) if error.kind == ErrorKind::Conflict => {
                self.staging.discard().map(|()| None)
            }
            Err(error) => Err(self.give_up(error, None)),
        }
    }

    /// Merges and writes the new files to the staging folder, without touching the user's files.
    fn prepare(&self, base: &CommitId, result: &TreeId) -> Result<(ApplyPlan, ApplyOutcome)> {
        self.staging.create()?;
        let mut merge = Merge::new(self.repository, &self.staging, base, result)?;
        let (tree, changes) = merge.run()?;
        merge.write_files(&tree, &changes)?;
        let plan = ApplyPlan::new(&self.staging, &changes, self.repository.reference("HEAD")?)?;
        let applied = ApplyOutcome {
            files: plan.files().count(),
            // An unrelated file that cannot be read is no reason to give up.
            is_runs_tree: merge.leads_to_runs_tree(&tree).unwrap_or(false),
            hidden: plan.files().filter(|it| merge.is_hidden(it)).map(PathBuf::from).collect(),
        };
        Ok((plan, applied))
    }

    /// Undoes `plan`. Returns a few sentences on the files that it left alone because they were
    /// edited meanwhile, if there are any.
    fn undo(&self, plan: &ApplyPlan) -> Result<Option<String>> {
        let edited = plan.undo(&self.staging).map_err(|error| {
            let old = self.staging.old("");
            let problem = format!("the change is half applied, since undoing it failed: {error}");
            let hint =
                format!("mend that, {AGAIN}; your files as they were are in {}", old.display());
            Error::failed(problem).hint(hint)
        })?;
        if edited.is_empty() {
            return Ok(None);
        }
        let (edited, kept) = (list(&edited), self.keep_old_files()?);
        Ok(Some(format!("It was undone, but not in what was edited since: {edited}.{kept}")))
    }

    /// Keeps the replaced files. Returns a sentence on where they are, or nothing if there are
    /// none.
    fn keep_old_files(&self) -> Result<String> {
        let sentence =
            |folder: PathBuf| format!(" The earlier versions are in {}.", folder.display());
        Ok(self.staging.keep_old_files()?.map(sentence).unwrap_or_default())
    }

    /// Tidies up and words the error, after a failure that has left the checkout as it was.
    /// `exception` describes any files that could not be put back.
    fn give_up(&self, error: Error, exception: Option<String>) -> Error {
        // An interrupt stops git, which then fails.
        let mut error = process::check_interrupt().err().unwrap_or(error);
        if error.kind == ErrorKind::Failed && error.hint.is_none() {
            // git does not say why it could not write a file.
            error = match self.staging.try_writing() {
                Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                    Error::failed(format!("{error}: {cause}"))
                }
                _ => error,
            };
        }
        let _ = self.staging.discard();
        error.message = match (exception, error.is_interrupt()) {
            (Some(exception), _) => format!("the `apply` failed: {error}. {exception}"),
            (None, true) => "interrupted; nothing was applied".to_owned(),
            (None, false) => format!("nothing was applied: {error}"),
        };
        if error.kind == ErrorKind::Failed {
            error.hint.get_or_insert_with(|| format!("mend that, {AGAIN}"));
        }
        error
    }
}

/// Unlocks explicitly, because a child that another thread is starting has a copy of the file,
/// which would keep the lock.
impl Drop for Applier<'_> {
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

/// The first few paths, as a list for a message.
fn list(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    let names = paths.into_iter().map(|path| path.as_ref().display().to_string());
    text::bounded(names, 20).join(", ")
}
