//! Gives an approved change's commits the reviewer's messages, just before the run is accepted.

use super::Engine;
use crate::error::{ErrorKind, Result};
use crate::pipeline::{Event, State};
use crate::store::Artifact;

impl Engine<'_, '_> {
    /// The task that the commits are for, as the user may have edited it.
    pub(super) fn task(&self) -> Result<String> {
        if let Some(words) = self.recorder.state().follow_up_words() {
            return Ok(words);
        }
        Ok(self.folder.read(Artifact::Task.file_name())?.unwrap_or_default())
    }

    /// Makes the reworded commits and records them. The branch moves only afterwards, so a crash
    /// never leaves it at a commit that the journal does not know.
    pub(super) fn reword_commits(&self, state: &State) -> Result<()> {
        self.recorder.record(Event::Reworded { commits: self.git(state).reword(&self.task()?)? })
    }

    /// Brings the branch up to date for a verdict. If the user has begun to use the commits that were
    /// reworded, the run goes back to those, since better words are not worth an error.
    pub(super) fn settle_branch(&self, state: &State) -> Result<()> {
        let moved = self.move_branch(state);
        let (Err(obstacle), Some(commits)) = (&moved, state.commits_before_rewording()) else {
            return moved;
        };
        let has_them = |tip| self.git(state).branch_contains(tip);
        if obstacle.kind != ErrorKind::Usage || !commits.last().map_or(Ok(false), has_them)? {
            return moved;
        }
        tracing::debug!("the rewording is taken back: {obstacle}");
        self.recorder.notify([format!("{obstacle}, so its commits keep their first messages")])?;
        self.recorder.record(Event::Reworded { commits: commits.to_vec() })?;
        self.move_branch(&self.recorder.state())
    }
}
