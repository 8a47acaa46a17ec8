//! Reads a stored run back from its folder.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::event::FORMAT;
use super::lifecycle::launch::CONFIG_FILE;
use super::{Event, JournalEntry, RunOutcome, State, wire};
use crate::config::{Config, Layers};
use crate::error::{Error, Result};
use crate::proof::LineProof;
use crate::store::{Artifact, RunFolder};
use crate::workspace::{Project, Repository, WorkspaceLocation};
use crate::{checks, secrets, text};

/// A stored run: its folder, its journal, and the state that the journal folds into.
#[derive(Debug, Clone)]
pub struct Run {
    pub folder: RunFolder,
    pub entries: Vec<JournalEntry>,
    pub state: State,
    /// Whether a process was working on it when it was read.
    pub is_live: bool,
    /// The original repository's workspace for this run, if the repository was copied and the copy
    /// has no workspace yet.
    pub(super) originals_location: Option<WorkspaceLocation>,
}

/// The status of a run, as `karajan status` shows it: running, or how it last ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    Accepted,
    Rejected,
    Failed,
    Paused,
    Interrupted,
}

impl Run {
    /// Reads the folder's journal, and folds it into the state.
    pub fn load(folder: RunFolder) -> Result<Self> {
        // This is asked before the journal is read, so that a run which ends in between shows its
        // ending.
        let is_live = folder.is_live();
        let entries =
            wire::read_journal(&folder).map_err(|error| newer_format(&folder).unwrap_or(error))?;
        let Some(JournalEntry { event: Event::Started(start), .. }) = entries.first() else {
            let hint =
                if is_live { "try again in a moment" } else { "start it again with `karajan run`" };
            return Err(Error::usage(format!("run {} has not begun", folder.id), hint));
        };
        if start.format > FORMAT {
            return Err(newer_format(&folder).unwrap_or_else(|| Error::failed("unknown format")));
        }
        let mut state = State::default();
        entries.iter().for_each(|entry| state.apply(entry));
        // The run's id and its workspace's location decide what `clean` removes. The journal is not
        // trusted with them, since it may have come with a clone.
        state.start.run = folder.id.clone();
        state.start.location.confine(&folder.id)?;
        let originals_location = state.start.location.separate_from_original(&folder.dir);
        for (racer, racer_state) in &mut state.racer_states {
            racer_state.start.run.clone_from(&folder.id);
            racer_state.start.location = state.start.location.of_racer(*racer);
        }
        Ok(Self { folder, entries, state, is_live, originals_location })
    }

    /// Whether the folder's journal has any line, even one that cannot be read.
    pub fn has_begun(folder: &RunFolder) -> bool {
        !folder.read_journal::<serde::de::IgnoredAny>().is_ok_and(|lines| lines.is_empty())
    }

    /// Whether the run is running, or else how it ended. One that was killed counts as interrupted.
    pub fn status(&self) -> RunStatus {
        match &self.state.ending {
            Some(ending) => ending.outcome.into(),
            None if self.is_live => RunStatus::Running,
            None => RunStatus::Interrupted,
        }
    }

    /// The line proof of the newest attempt, or `None` if that attempt has not got so far. A run
    /// that an earlier release accepted gets one which says that its lines were not checked.
    pub fn line_proof(&self) -> Option<Cow<'_, LineProof>> {
        let measured = self.state.progress.assessment.lines.as_ref();
        match measured.filter(|_| self.state.is_proved()) {
            Some(proof) => Some(Cow::Borrowed(proof)),
            None => (self.status() == RunStatus::Accepted)
                .then(|| Cow::Owned(LineProof::of_earlier_release())),
        }
    }

    /// The files of the checkout that are wrong on purpose, because this run in place died while it
    /// tested some other tree than its attempt.
    pub fn wrong_files(&self, repository: &Repository) -> Vec<String> {
        let state = &self.state;
        // An agent's edit that is not in the journal yet differs too, but is not wrong.
        if self.is_live || state.has_pending_replies() {
            return Vec::new();
        }
        let files = state.start.location.files_left_unlike(repository, &state.progress.tree);
        let files = files.inspect_err(|error| debug!("the checkout was not compared: {error}"));
        files.into_iter().flatten().map(|path| path.to_string_lossy().into_owned()).collect()
    }

    /// Whether the run is accepted, and its pull request is still to be opened or updated.
    pub fn is_pull_request_due(&self) -> bool {
        let is_wanted = self.state.start.pull_request.is_some();
        let is_newest = || self.newest_follow_up().is_ok_and(|later| later.is_none());
        is_wanted
            && self.status() == RunStatus::Accepted
            && !self.state.is_published()
            && is_newest()
    }

    /// Fails if the user has saved a file for the agents in an encoding that would garble it.
    pub fn check_encodings(&self) -> Result<()> {
        use Artifact::{Architecture, Plan, Research, Task, Triage};
        for name in [Task, Triage, Research, Architecture, Plan].map(Artifact::file_name) {
            let bytes = self.folder.read_bytes(name)?.unwrap_or_default();
            // What an agent wrote may hold a NUL.
            if name == Task.file_name() || str::from_utf8(&bytes).is_err() {
                text::decode_exactly(&bytes, self.folder.path(name).display())?;
            }
        }
        Ok(())
    }

    /// Reads the copied files' secret values again, so that they are masked in what is shown of
    /// this run. No run stores them. Returns the configuration that the run keeps.
    pub fn register_copied_secrets(&self, project: &Project) -> Result<Config> {
        let mut layers = Layers::default();
        layers.add_file(&self.folder.path(CONFIG_FILE))?;
        let (config, base) = (layers.config()?, &self.state.start.base_tree);
        // If git has lost the base, only the files in the run's folder can be shown, and the values
        // are masked in those already.
        if project.repository.has_tree(base)? {
            checks::register_copied_secrets(project, &config, base)?;
        }
        Ok(config)
    }

    /// The text of the task, with its secrets masked.
    pub fn task(&self) -> Result<String> {
        Ok(secrets::redact(&self.exact_task()?).into_owned())
    }

    /// The text of the task as it is stored.
    pub(super) fn exact_task(&self) -> Result<String> {
        Ok(self.folder.read(Artifact::Task.file_name())?.unwrap_or_default())
    }

    /// The diff from the base to the newest attempt. Once git has discarded those trees, it comes
    /// from the artifact.
    pub fn diff(&self, repository: &Repository) -> Result<Vec<u8>> {
        let (base, tree) = (&self.state.start.base_tree, &self.state.progress.tree);
        if repository.has_tree(base)? && repository.has_tree(tree)? {
            return repository.patch(base, tree);
        }
        Ok(self.folder.read_bytes(Artifact::Diff.file_name())?.unwrap_or_default())
    }
}

/// The error for a run that a newer Karajan has stored, or `None` if its format is readable.
fn newer_format(folder: &RunFolder) -> Option<Error> {
    /// The one field of a journal's first line that every format has.
    #[derive(Deserialize)]
    struct FormatHeader {
        format: Option<u32>,
    }
    let format =
        folder.read_journal::<FormatHeader>().ok()?.first()?.format.filter(|&it| it > FORMAT)?;
    let problem =
        format!("run {} has format {format}, and this Karajan reads up to {FORMAT}", folder.id);
    Some(Error::usage(problem, "upgrade Karajan"))
}

impl From<RunOutcome> for RunStatus {
    fn from(outcome: RunOutcome) -> Self {
        match outcome {
            RunOutcome::Accepted => Self::Accepted,
            RunOutcome::Rejected => Self::Rejected,
            RunOutcome::Failed => Self::Failed,
            RunOutcome::Paused => Self::Paused,
            RunOutcome::Interrupted => Self::Interrupted,
        }
    }
}

impl Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
