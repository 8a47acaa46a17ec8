//! The opening of an accepted run's report: what changed and why.

use serde::Serialize;

use crate::error::Result;
use crate::pipeline::{Run, RunOutcome};
use crate::roles::CommitMessage;
use crate::text;

/// The most characters of the task or a reply that stand in for a message which the reviewer did not give.
const LONGEST_REASON: usize = 600;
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
        let task = run.task()?;
        let task = text::abridged(task.trim_start_matches(['#', ' ', '\n']), LONGEST_REASON);
        // The coder's reply says what it did, and may end in JSON that is meant for Karajan.
        let reply = state.first_coders_reply().and_then(|it| it.split("{\"").next());
        let reply = text::abridged(reply.unwrap_or_default(), LONGEST_REASON);
        let commits = state.progress.commits.iter().take(MOST_COMMITS);
        let messages = commits.map(|commit| match (state.message_of(commit), &commit.step) {
            (Some(message), _) => message.clone(),
            (None, step) if step.title == state.start.title => {
                let message = CommitMessage::of_text(&task);
                if message.body.is_empty() { message.with_paragraph(&reply) } else { message }
            }
            (None, step) => CommitMessage::of_text(&step.title).with_paragraph(&step.description),
        });
        Ok(messages.map(Self::of).collect())
    }

    fn of(message: CommitMessage) -> Self {
        let body = message.body.replace("\n- ", "\n\n- ").replace("\n* ", "\n\n- ");
        let on_one_line = |it: &str| it.split_whitespace().collect::<Vec<_>>().join(" ");
        let paragraphs = body.split("\n\n").map(on_one_line).filter(|it| !it.is_empty());
        Self { subject: message.subject, paragraphs: paragraphs.collect() }
    }
}
