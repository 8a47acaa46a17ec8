//! The second half of a call: its reply is on the record, and what it left is stored.
//!
//! Storing files can take long and can fail, so it comes after the `replied` event. Whichever
//! process finds that event without its `called` does the storing, and calls nobody.

use super::Engine;
use crate::agents::{Failure, FailureKind};
use crate::config::Role;
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::context::RunContext;
use crate::pipeline::event::{ReplyRecord, RunEnding};
use crate::pipeline::recorder::Recorder;
use crate::pipeline::{CallRecord, Event, State};
use crate::process::FamilyLock;
use crate::roles::Answer;
use crate::store::RunFolder;
use crate::workspace::TreeId;

/// Completes the calls that an earlier process left with only a reply, the racers' too. It comes
/// before anything else that `resume` does, so their files are never taken for the user's edits.
/// With `may_drop`, files that cannot be stored are given up instead of stopping the run again.
pub(in crate::pipeline) fn complete_calls(
    context: &RunContext,
    folder: &RunFolder,
    recorder: &Recorder,
    may_drop: bool,
) -> Result<()> {
    let _family = FamilyLock::acquire(&folder.path(FamilyLock::FILE_NAME))?;
    let racers = recorder.state().lanes.into_keys().map(|racer| recorder.of_racer(racer));
    for recorder in racers.chain([recorder.clone()]) {
        if recorder.state().replies.is_empty() {
            continue;
        }
        match Engine::open(context, folder, recorder.clone()).and_then(|it| it.store_replies()) {
            Err(error) if may_drop && !error.is_interrupt() => {
                drop_replies(&recorder, &error.message)?;
            }
            stored => stored?,
        }
    }
    Ok(())
}

/// Completes the calls as failures, so that every `replied` has its `called`.
pub(super) fn drop_replies(recorder: &Recorder, why: &str) -> Result<()> {
    let state = recorder.state();
    state.replies.iter().try_for_each(|reply| drop_reply(recorder, reply, why))
}

fn drop_reply(recorder: &Recorder, reply: &ReplyRecord, why: &str) -> Result<()> {
    let tree = recorder.state().progress.tree;
    let failure = Failure::new(FailureKind::Crash, format!("its files were not stored: {why}"));
    let call = reply.to_call(tree.clone(), tree);
    recorder.record(Event::Called(CallRecord { answer: None, failure: Some(failure), ..call }))
}

impl Engine<'_, '_> {
    fn store_replies(&self) -> Result<()> {
        let (workspace, state) = (&self.builder.workspace, self.recorder.state());
        for reply in &state.replies {
            if reply.header.role.edits_files() && workspace.set_up_for().is_none() {
                let why = "the workspace that it worked in is gone";
                drop_reply(&self.recorder, reply, why)?;
                continue;
            }
            if reply.header.role.edits_files() {
                workspace.begin_editors_turn();
            }
            self.store_reply(reply.header.role)?;
            // The held-out tests are in the run's folder now, and must be nowhere else.
            if reply.header.role == Role::Examiner {
                workspace.restore(&state.progress.tree)?;
            }
        }
        Ok(())
    }

    /// Secures what the role's call left, in git and in the artifacts, and records it as done.
    pub(super) fn store_reply(&self, role: Role) -> Result<()> {
        let state = &self.recorder.state();
        let Some(reply) = state.replies.iter().find(|it| it.header.role == role) else {
            return Ok(());
        };
        let tree = self.store_files(reply, state).map_err(|it| self.explain_unstored(it, role))?;
        self.recorder.record(Event::Called(reply.to_call(state.progress.tree.clone(), tree)))
    }

    /// Returns the tree that the call left.
    fn store_files(&self, reply: &ReplyRecord, state: &State) -> Result<TreeId> {
        let tree = if matches!(reply.header.role, Role::TestWriter | Role::Coder) {
            self.keep_attempt(reply.header.role, state)?
        } else {
            state.progress.tree.clone()
        };
        if let Some(answer) = &reply.answer {
            self.write_answer(answer, reply.text.as_deref().unwrap_or_default(), state)?;
        }
        Ok(tree)
    }

    fn explain_unstored(&self, error: Error, role: Role) -> Error {
        let workspace = &self.builder.workspace;
        if error.kind != ErrorKind::Failed || error.hint.is_some() {
            return error;
        }
        if let Err(full) = workspace.check_free_space() {
            return Error { hint: full.hint, ..error };
        }
        let kept = format!("mend that and resume; the {role} is not called again");
        if !role.edits_files() {
            return error.hint(kept);
        }
        let from = if role == Role::Examiner { Role::TestWriter } else { role };
        let place = workspace.root.display();
        error.hint(format!("{kept}\nits files are in {place}; `--from {from}` gives them up"))
    }

    /// Like [`Self::close`], but leaves the files alone if they are a call's only copy.
    pub(super) fn close_unless_unstored(&self, result: Result<RunEnding>) -> RunEnding {
        let state = self.recorder.state();
        // The user wants the checkout back, so it is worth another try.
        let is_stored = !state.has_unstored_files()
            || (state.start.place.in_place && self.store_replies().is_ok());
        match result {
            Err(error) if !is_stored => RunEnding::of(&error),
            result => self.close(result),
        }
    }
}

/// Whether an answer's text is needed besides the answer, to write its artifact.
pub(super) fn is_prose(answer: &Answer) -> bool {
    matches!(answer, Answer::Research | Answer::Design)
}
