//! The opening of an accepted run's report: what changed and why.

use serde::Serialize;

use crate::error::Result;
use crate::pipeline::{Run, RunOutcome};
use crate::roles::CommitMessage;

/// The most commits that are described.
const MOST_COMMITS: usize = 30;

/// What one commit changes, and why.
#[derive(Debug, Serialize)]
pub(super) struct DescribedCommit {
    pub subject: String,
    /// The paragraphs and the list items of its body, each on one line.
    pub paragraphs: Vec<String>,
}

impl DescribedCommit {
    /// The commits of an accepted run. Any other run has changed nothing yet.
    pub fn all_of(run: &Run) -> Result<Vec<Self>> {
        let state = &run.state;
        if state.verdict() != Some(RunOutcome::Accepted) {
            return Ok(Vec::new());
        }
        Ok(run.commit_messages()?.into_iter().take(MOST_COMMITS).map(Self::of).collect())
    }

    fn of(message: CommitMessage) -> Self {
        let body = message.body.replace("\n- ", "\n\n- ").replace("\n* ", "\n\n- ");
        let on_one_line = |it: &str| it.split_whitespace().collect::<Vec<_>>().join(" ");
        let paragraphs = body.split("\n\n").map(on_one_line).filter(|it| !it.is_empty());
        Self { subject: message.subject, paragraphs: paragraphs.collect() }
    }
}
