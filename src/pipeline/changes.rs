//! What a run's commits change and why, in words for its report and for its follow-up runs.

use super::Run;
use crate::error::Result;
use crate::roles::CommitMessage;
use crate::text;

/// The most characters of the task or a reply that stand in for a message which the reviewer did
/// not give.
const LONGEST_REASON: usize = 600;

impl Run {
    /// A message for each commit that a step or a revision made on the run's branch, oldest first.
    pub fn commit_messages(&self) -> Result<Vec<CommitMessage>> {
        let state = &self.state;
        let task = state.follow_up_words().map_or_else(|| self.task(), Ok)?;
        let task = text::abridged(text::from_title(&task), LONGEST_REASON);
        // A long reply was cut, and its JSON may then not have been recognised.
        let reply = state.first_coders_reply().and_then(|it| it.split("{\"").next());
        let reply = text::abridged(reply.unwrap_or_default(), LONGEST_REASON);
        let commits = state.progress.commits.iter().skip(state.inherited_commits());
        let messages = commits.map(|commit| match (state.message_of(commit), &commit.step) {
            (Some(message), _) => message.clone(),
            (None, step) if step.title == state.start.title => {
                let message = CommitMessage::of_text(&task);
                if message.body.is_empty() { message.with_paragraph(&reply) } else { message }
            }
            (None, step) => CommitMessage::of_text(&step.title).with_paragraph(&step.description),
        });
        let earlier = state.start.parent.iter().flat_map(|parent| &parent.inherited.changes);
        Ok(earlier.cloned().chain(messages).collect())
    }
}
