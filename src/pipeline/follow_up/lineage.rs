//! The runs that share a branch: a first run, and the follow-up runs that came after it.

use super::heads::BranchHeads;
use crate::error::{Error, Result};
use crate::pipeline::{Event, Run, RunOutcome, RunParent, RunStatus};
use crate::store::{RunFolder, RunLock};

/// The newest accepted run of a branch, and the follow-ups of it that have not been accepted. It
/// holds that run's lock, so that two commands cannot continue it at once.
pub(super) struct Lineage {
    pub accepted: Run,
    /// Its follow-up runs, newest first.
    unfinished: Vec<Run>,
    _lock: RunLock,
}

impl Lineage {
    /// The lineage of the branch that this run delivers on. Fails unless it has an accepted run.
    pub fn of(folder: &RunFolder) -> Result<Self> {
        let named = Run::load(folder.clone())?;
        let runs = named.runs_of_branch()?;
        if let Some(Run { folder: live, .. }) =
            runs.iter().find(|it| it.status() == RunStatus::Running)
        {
            let hint = format!("wait for it, or end it with `karajan stop {}`", live.id);
            return Err(Error::usage(format!("run {} is still running", live.id), hint));
        }
        let newest = runs.iter().find(|run| run.has_been_accepted()).unwrap_or(&named);
        let lock = newest.folder.lock()?;
        let accepted = Run::load(newest.folder.clone())?;
        let id = &accepted.folder.id;
        if accepted.status() != RunStatus::Accepted {
            let problem = format!("run {id} is {}, not accepted", accepted.status());
            return Err(Error::usage(
                problem,
                format!("finish it first, with `karajan resume {id}`"),
            ));
        }
        let is_follow_up =
            |run: &Run| run.state.start.parent.as_deref().is_some_and(|it| it.run == *id);
        let unfinished = runs.into_iter().filter(is_follow_up).collect();
        Ok(Self { accepted, unfinished, _lock: lock })
    }

    /// The newest follow-up run that this command began, with the facts that it began with. It is
    /// `None` if the user has moved the local branch since, so that the run could not deliver.
    pub(super) fn unfinished(
        &self,
        command: &str,
        found: &BranchHeads,
    ) -> Option<(&Run, &RunParent)> {
        let mut runs =
            self.unfinished.iter().filter_map(|it| Some((it, it.state.start.parent.as_deref()?)));
        let (run, parent) = runs.find(|(_, parent)| parent.command() == command)?;
        let local = found.local.as_ref();
        (local == parent.local.as_ref() || local == Some(run.state.tip().0))
            .then_some((run, parent))
    }

    /// Lets go of the accepted run, so that it can be resumed.
    pub(super) fn into_accepted(self) -> Run {
        self.accepted
    }
}

impl Run {
    /// The newest later run that has been accepted on this run's branch. The branch then holds that
    /// run's result, and no longer this one's.
    pub fn newest_follow_up(&self) -> Result<Option<Self>> {
        let newest = self.runs_of_branch()?.into_iter().find(Self::has_been_accepted);
        Ok(newest.filter(|run| run.folder.id > self.folder.id))
    }

    /// Fails if a later run has taken over the branch, so that this one can no longer change it.
    pub(in crate::pipeline) fn check_is_newest(&self) -> Result<()> {
        let Some(Run { folder: later, .. }) = self.newest_follow_up()? else { return Ok(()) };
        let (id, branch) = (&self.folder.id, self.state.branch());
        let problem =
            format!("{branch} has moved on since run {id}, to the result of {}", later.id);
        Err(Error::usage(problem, format!("go on from there, with `karajan resume {}`", later.id)))
    }

    /// Every readable run that delivers on this run's branch, newest first.
    fn runs_of_branch(&self) -> Result<Vec<Self>> {
        let branch = self.state.branch();
        let first = branch.trim_start_matches("karajan/");
        let folders =
            self.folder.store.runs()?.into_iter().take_while(|it| it.id.as_str() >= first);
        let is_of_branch = |folder: &RunFolder| {
            folder.id == first || Self::parents_branch(folder).is_some_and(|it| it == branch)
        };
        Ok(folders.filter(is_of_branch).filter_map(|folder| Self::load(folder).ok()).collect())
    }

    /// The branch of a follow-up run, without reading more of its journal than that needs.
    fn parents_branch(folder: &RunFolder) -> Option<String> {
        /// The one field of the `started` event that is needed.
        #[derive(serde::Deserialize)]
        struct ParentHeader {
            parent: Option<serde_json::Value>,
        }
        let parent = folder.read_journal::<ParentHeader>().ok()?.into_iter().next()?.parent?;
        Some(parent["branch"].as_str()?.to_owned())
    }

    fn has_been_accepted(&self) -> bool {
        let is_acceptance =
            |event: &Event| matches!(event, Event::Ended(it) if it.outcome == RunOutcome::Accepted);
        self.entries.iter().any(|entry| is_acceptance(&entry.event))
    }
}
