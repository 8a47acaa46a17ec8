//! Calls agents: asks a question until an answer is in the journal, or no agent is left to try.
//!
//! Start with [`AgentCaller::ask`]. `prompt_input.rs` gathers what goes into a prompt,
//! `instructions.rs` adds the repository's instructions,
//! `failover.rs` chooses the agent, `sending.rs` calls it, `sessions.rs` says in which session,
//! `reading.rs` reads the reply, and `replies.rs` stores what a call left.

mod failover;
mod gaps;
mod handover;
mod instructions;
mod prompt_input;
mod reading;
mod replies;
mod sending;
mod sessions;

use std::time::Duration;

use jiff::Timestamp;

pub use self::failover::UsageTracker;
use self::failover::{FailoverState, NextCall};
use self::reading::read_reply;
pub(super) use self::replies::{drop_replies, held_out_file};
pub use self::sessions::remove_private_folders;
pub(super) use self::sessions::remove_unused_sessions;
use super::RunFiles;
use super::overlap::Overlap;
use crate::config::{AgentName, HumanDuration, Role};
use crate::error::{Error, Result};
use crate::pipeline::{Event, Recorder, RunContext, RunRepository, State};
use crate::roles::{PromptInput, Question};
use crate::workspace::Workspace;
use crate::{process, text};

/// The label under which the edits of a call that gave no answer are saved.
pub(super) const UNFINISHED_TURN: &str = "edits from an agent's unfinished turn";
/// The most bytes of a reply.
const REPLY_LIMIT: usize = 1 << 20;

/// The part of the engine that calls agents in a workspace, with retries and failover, and stores
/// what they leave. It runs no test and builds nothing.
pub(super) struct AgentCaller<'e, 'w> {
    pub context: &'e RunContext,
    pub recorder: &'e Recorder<'w>,
    pub files: &'e RunFiles<'w>,
    pub workspace: &'e Workspace,
    /// Whether to pause at a usage limit instead of waiting.
    pub no_wait: bool,
    /// The overlap, if the calls are made beside the baseline.
    pub overlap: Option<&'e Overlap<'e, 'w>>,
}

impl AgentCaller<'_, '_> {
    /// Gets an answer to each question. Reading roles share the workspace, so several of them can
    /// be asked at once.
    pub fn ask(&self, questions: &[Question], state: &State) -> Result<()> {
        let workspace = self.workspace;
        workspace.give_up_bytecode();
        workspace.restore(&state.progress.tree)?;
        workspace.detach_at(state.tip().0)?;
        let asked = process::side_by_side(questions, |&question| self.ask_one(question));
        asked.into_iter().collect::<Result<()>>()?;
        if questions == [Question::HeldOutTests] {
            return workspace.restore(&state.progress.tree);
        }
        if questions.iter().any(|question| question.role().edits_files()) {
            return Ok(());
        }
        let roles: Vec<_> = questions.iter().map(|question| question.role().name()).collect();
        let roles = roles.join(" or ");
        // In place the edits may be the user's, so the snapshot has saved them.
        let has_edited =
            workspace.snapshot()? != state.progress.tree && !workspace.location.in_place;
        if has_edited {
            let notice =
                format!("the {roles} changed files while only reading; they were put back");
            self.recorder.notify([notice])?;
        }
        Ok(())
    }

    /// Calls the role's agents until one gives a usable answer.
    fn ask_one(&self, question: Question) -> Result<()> {
        let (role, RunContext { tracker, config, .. }) = (question.role(), self.context);
        let mut failover = FailoverState::new(tracker, config.limits.retries);
        self.context.lineup.skipped_in(role).for_each(|(agent, why)| failover.skip(agent, why));
        let mut correction = None;
        loop {
            let state = self.recorder.state();
            tracker.note_spending(&self.recorder.folder.id, self.recorder.spending());
            tracker.check_budgets(&config.limits)?;
            let agent = self.next_agent(role, &state, &failover)?;
            let input = PromptInput { correction, ..self.prompt_input(question, &state)? };
            // Room is reserved first, so that the reply can be recorded even if the disk fills up
            // meanwhile.
            self.workspace.check_free_space()?;
            let room = self.recorder.folder.reserve_room(REPLY_LIMIT)?;
            self.overlap.map_or(Ok(()), Overlap::check_before_call)?;
            let mut call = self.call(question, &agent, &input, &state)?;
            self.overlap.inspect(|it| it.after_call(&mut call, self.workspace));
            let (reply, why_unusable) = read_reply(question, &agent, &call, &state);
            let failure = reply.failure.clone();
            drop(room);
            self.recorder.record(Event::Replied(reply))?;
            self.recorder.notify(call.warnings)?;
            self.store_reply(role)?;
            if let Some(denial) = call.denial {
                return Err(denial.error(format!("the call of {agent} as the {role}")));
            }
            match call.limit_reached {
                Some(limit) => failover.note_failure(&agent, limit, false, Timestamp::now()),
                None if failure.is_none() => failover.note_answer(&agent),
                None => {}
            }
            let Some(failure) = failure else { return Ok(()) };
            self.workspace.check_free_space()?;
            correction = why_unusable;
            failover.note_failure(&agent, failure, call.went_silent, Timestamp::now());
            if role.edits_files() {
                self.give_up_edits(&state)?;
            }
        }
    }

    /// The agent to call next. Waits until there is one.
    fn next_agent(&self, role: Role, state: &State, failover: &FailoverState) -> Result<AgentName> {
        loop {
            match failover.choose(role, &state.agents_for(role), Timestamp::now()) {
                NextCall::Call(agent) => return Ok(agent),
                NextCall::Stop(error) => return Err(error),
                NextCall::Wait { until, reason, is_limit: true } if self.no_wait => {
                    let time = text::local_time(until);
                    return Err(Error::paused(format!("usage limit of {reason}"))
                        .hint(format!("wait until {time}")));
                }
                NextCall::Wait { until, reason, .. } => {
                    self.recorder.record(Event::Waiting { role, until, reason })?;
                    // The wait is timed by the wall clock, which goes on while a laptop sleeps.
                    while let Ok(left) = Duration::try_from(until.duration_since(Timestamp::now()))
                    {
                        self.recorder.activity(
                            role,
                            &format!("waiting; trying again in {}", HumanDuration(left)),
                        );
                        process::sleep(left.min(Duration::from_secs(1)))?;
                    }
                    self.save_edits_of_wait(state)?;
                }
            }
        }
    }

    /// Saves any edits in the workspace. A run that waits for a usage limit looks paused, so the
    /// user may have worked in its files.
    pub fn save_edits_of_wait(&self, state: &State) -> Result<()> {
        // A racer's trees must not reach the user's repository before the race is over.
        if self.recorder.racer.is_some() {
            return Ok(());
        }
        let found = self.workspace.snapshot()?;
        self.git(state).save_edits(&found, "edits made while the run waited")
    }

    /// Undoes a failed call's edits. In place they are saved first, since the user's may be among
    /// them.
    fn give_up_edits(&self, state: &State) -> Result<()> {
        if self.workspace.location.in_place {
            self.git(state).save_edits(&self.workspace.snapshot()?, UNFINISHED_TURN)?;
        }
        self.workspace.restore(&state.progress.tree)
    }

    fn git<'s>(&'s self, state: &'s State) -> RunRepository<'s> {
        RunRepository { repository: self.workspace.repository(), state }
    }
}
