//! The starting point of a run that comes after others: the result of its one predecessor, or a
//! merge of the results of several.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::combining::ResultCombiner;
use crate::error::{Error, Result};
use crate::pipeline::batch::predecessor_from_receipt;
use crate::pipeline::forge::dependent::{destination_of_merge, published_result};
use crate::pipeline::{Destination, PullRequest, Run, RunOptions, RunStatus, StartingPoint};
use crate::store::Store;
use crate::workspace::{CommittedChange, Project, Repository};

/// The result of an accepted run, which other runs can start from. A batch's receipt stores it too.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Predecessor {
    /// The run's id.
    pub run: String,
    pub branch: String,
    pub change: CommittedChange,
    /// The full names of the branches that it may have been merged into, the nearest first.
    pub targets: Vec<String>,
    /// Where its own pull request went, if it had one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination: Option<Destination>,
}

/// A commit that has a predecessor's result, and where a pull request on top of it would go.
pub struct PredecessorResult {
    /// Its name in messages, which is usually the predecessor's id.
    pub name: String,
    pub start: StartingPoint,
    pub destination: Option<Destination>,
}

impl Predecessor {
    /// The run whose id starts with `prefix`. It is a usage error unless that run is accepted.
    pub fn find(store: &Store, repository: &Repository, prefix: &str) -> Result<Self> {
        let run = match store.find(Some(prefix)) {
            Ok(folder) => Run::load(folder)?,
            Err(error) => {
                let removed = "if its folder was removed, start from its branch with --base-branch";
                let error = error.hint(format!("see `karajan list`; {removed}"));
                return predecessor_from_receipt(store, repository, prefix)?.ok_or(error);
            }
        };
        let (id, status) = (&run.folder.id, run.status());
        if status == RunStatus::Accepted {
            return Self::of(&run);
        }
        let hint = match status {
            RunStatus::Running => "wait until it is accepted".into(),
            RunStatus::Rejected => format!("continue it with `karajan resume {id} --note …`"),
            _ => format!("finish it with `karajan resume {id}`"),
        };
        Err(Error::usage(
            format!("run {id} is {status}, not accepted, so no run can come after it"),
            hint,
        ))
    }

    /// The result of an accepted run. This is the one place that says what that result is.
    pub fn of(run: &Run) -> Result<Self> {
        if let Some(later) = run.newest_follow_up()? {
            return Self::of(&later);
        }
        let (state, targets) = (&run.state, run.merge_targets(&HashMap::new()));
        let (branch, change) = (state.branch(), state.committed_change());
        let destination = state.destination().cloned();
        Ok(Self { run: run.folder.id.clone(), branch, change, targets, destination })
    }

    /// The full name of its local branch.
    pub fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// The starting point at its own commit.
    pub fn own_start(&self) -> StartingPoint {
        let (commit, reference) = (self.change.tip.clone(), Some(self.reference()));
        StartingPoint { commit, reference, original_branch: None }
    }

    /// Where its result is in this repository: at its own commit, unless it has been merged and its
    /// branch is gone.
    fn local_result(&self, repository: &Repository) -> Result<PredecessorResult> {
        let is_gone = repository.reference(&self.reference())?.is_none();
        let merged = if is_gone { self.merged_into(repository)? } else { None };
        let start = merged.unwrap_or_else(|| self.own_start());
        if repository.resolve(&start.commit.to_string())?.is_none() {
            return Err(Error::usage(
                format!("git has discarded the result of run {}, whose branch is gone", self.run),
                "if it has been merged, start from that branch with --base-branch",
            ));
        }
        Ok(PredecessorResult { name: self.run.clone(), start, destination: None })
    }
}

impl RunOptions {
    /// Makes the run start from the results of `predecessors`, and aims its pull request there. If
    /// the options have a starting point already, that stands in for each result that it holds.
    /// With `keeps_start`, the run needs what that starting point has in any case.
    pub fn start_after(
        &mut self,
        project: &Project,
        predecessors: &[Predecessor],
        keeps_start: bool,
    ) -> Result<()> {
        let (repository, store) = (&project.repository, &Store::of(&project.dir()));
        let combiner = ResultCombiner { repository, store, predecessors };
        let mut results = Vec::from_iter(self.start_as_result().filter(|_| keeps_start));
        for predecessor in predecessors {
            if !self.after.contains(&predecessor.run) {
                self.after.push(predecessor.run.clone());
                let result = self.result_of(repository, predecessor)?;
                debug!(run = predecessor.run, start = ?result.start, "found a predecessor's result");
                combiner.add(&mut results, result)?;
            }
        }
        let (commit, reference, destination) = match &results[..] {
            [] => return Ok(()),
            [PredecessorResult { start, destination, .. }] => {
                (start.commit.clone(), start.reference.clone(), destination.clone())
            }
            [first, others @ ..] => {
                let commit = combiner.merge(first, others)?;
                let destination =
                    first.destination.as_ref().map(|it| destination_of_merge(it, &commit));
                (commit, None, destination)
            }
        };
        let original_branch = repository.current_branch()?;
        self.start = Some(StartingPoint { commit, reference, original_branch });
        self.pull_request = self.pull_request.take().map(|it| PullRequest { destination, ..it });
        Ok(())
    }

    fn result_of(
        &self,
        repository: &Repository,
        predecessor: &Predecessor,
    ) -> Result<PredecessorResult> {
        if let Some(own) = self.start_as_result()
            && predecessor.is_in(repository, &own.start.commit)?
        {
            Ok(own)
        } else if self.pull_request.is_some() {
            published_result(repository, predecessor)
        } else {
            predecessor.local_result(repository)
        }
    }

    /// The starting point that the options have already, if any.
    fn start_as_result(&self) -> Option<PredecessorResult> {
        let destination = self.pull_request.as_ref().and_then(|it| it.destination.clone());
        self.start.clone().map(|start| PredecessorResult { name: start.name(), start, destination })
    }
}
