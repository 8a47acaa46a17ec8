//! The second half of a call: once its reply is in the journal, the files that the agent wrote are
//! stored.
//!
//! Storing files can take long and can fail, so it comes after the `replied` event. A process that
//! finds that event without its `called` stores the files, and does not call the agent again.

use super::AgentCaller;
use crate::agents::{Failure, FailureKind};
use crate::config::Role;
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::event::{CallHeader, ReplyRecord};
use crate::pipeline::{CallRecord, Event, Recorder, State};
use crate::proof::{HeldOutTests, Objection};
use crate::roles::Answer;
use crate::secrets;
use crate::workspace::TreeId;

/// Completes the pending calls as failures, so that every `replied` event has its `called`.
pub fn drop_replies(recorder: &Recorder, why: &str) -> Result<()> {
    let state = recorder.state();
    state.replies.iter().try_for_each(|reply| drop_reply(recorder, reply, why))
}

fn drop_reply(recorder: &Recorder, reply: &ReplyRecord, why: &str) -> Result<()> {
    let tree = recorder.state().progress.tree;
    let failure = Failure::new(FailureKind::Crash, format!("its files were not stored: {why}"));
    let call = reply.to_call(tree.clone(), tree);
    let (answer, remarks, failure) = (None, Default::default(), Some(failure));
    recorder.record(Event::Called(CallRecord { answer, remarks, failure, ..call }))
}

impl AgentCaller<'_, '_> {
    /// Completes every call that has only its reply in the journal.
    pub fn store_replies(&self) -> Result<()> {
        let (workspace, state) = (self.workspace, self.recorder.state());
        for reply in &state.replies {
            let role = reply.header.role;
            if role.edits_files() && workspace.set_up_for().is_none() {
                drop_reply(self.recorder, reply, "the workspace that it worked in is gone")?;
                continue;
            }
            if role.edits_files() {
                workspace.begin_agent_edits()?;
            }
            self.store_reply(role)?;
            // The held-out tests are in the run's folder now, and must be nowhere else.
            if role == Role::Examiner {
                workspace.restore(&state.progress.tree)?;
            }
        }
        Ok(())
    }

    /// Stores what the role's call left, in git and in the artifacts, and records the call as
    /// complete.
    pub(super) fn store_reply(&self, role: Role) -> Result<()> {
        let state = &self.recorder.state();
        let reply = state.replies.iter().find(|it| it.header.role == role);
        let Some(reply) = reply else { return Ok(()) };
        let tree = self.store_files(reply, state).map_err(|it| self.explain_unstored(it, role))?;
        self.recorder.record(Event::Called(reply.to_call(state.progress.tree.clone(), tree)))
    }

    /// Stores the call's edits and its artifact, and returns the tree that it left.
    fn store_files(&self, reply: &ReplyRecord, state: &State) -> Result<TreeId> {
        let CallHeader { role, step, attempt, .. } = reply.header;
        let mut tree = state.progress.tree.clone();
        if matches!(role, Role::TestWriter | Role::Coder) {
            secrets::remove_copied_values(self.workspace)?;
            tree = self.workspace.snapshot_attempt()?;
            if reply.remarks.question.is_some() {
                // No screening follows a question, and the next one no longer finds these files.
                let excluded = self.workspace.excluded_from(&tree);
                let notice = |it| format!("left out of the {role}'s edit: {}", Objection::from(it));
                self.recorder.notify(excluded.iter().map(notice))?;
            }
        }
        if tree != state.progress.tree {
            let title = format!("The {role}'s attempt {attempt} at step {step}");
            self.git(state).keep_attempt(&tree, &title)?;
        }
        match &reply.answer {
            Some(Answer::HeldOutTests) => self.store_held_out_tests(state)?,
            Some(it) => self.files.write_answer(it, reply.text.as_deref().unwrap_or(""), state)?,
            None => {}
        }
        Ok(tree)
    }

    /// Copies the examiner's files to the run's folder. They stay out of git, where the coder could
    /// find them.
    fn store_held_out_tests(&self, state: &State) -> Result<()> {
        let files = self.workspace.edited_texts(self.files.artifact_limit())?;
        // A file with a copied file's secret would never be run, and must not be stored.
        let files = files.filter(|(_, text)| !secrets::holds_copied_value(text)).collect();
        let tests = HeldOutTests { written_on: state.progress.tree.clone(), files };
        self.recorder.folder.write_json(&held_out_file(state), &tests)
    }

    /// Adds a hint to an error in storing a call's files, which says how to go on.
    fn explain_unstored(&self, error: Error, role: Role) -> Error {
        let workspace = self.workspace;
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
}

/// The name of the file in the run's folder that has the current step's held-out tests.
pub fn held_out_file(state: &State) -> String {
    format!("exam-{}.json", state.step_number())
}
