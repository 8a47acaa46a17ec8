//! Asks an agent a question until there is an answer on the record, or no hope of one.

use std::time::Duration;

use jiff::Timestamp;

use super::Engine;
use super::failover::{FailoverState, NextCall};
use super::replies::is_prose;
use crate::agents::{Call, Failure, FailureKind, Request};
use crate::config::{AgentName, Role, Span};
use crate::error::{Error, Result};
use crate::pipeline::event::{CallHeader, ReplyRecord};
use crate::pipeline::{Event, State};
use crate::roles::{PromptInput, Question};
use crate::secrets;
use crate::workspace::TreeId;
use crate::{process, text};

const UNUSABLE: &str = "its reply is unusable: ";
const REPLY_LIMIT: usize = 1 << 20;
const IDLE_TIMEOUT: Span = Span::minutes(10);

impl Engine<'_, '_> {
    /// Reading roles share the worktree, so several of them can be asked at once.
    pub(super) fn ask(&self, questions: &[Question], state: &State) -> Result<()> {
        let workspace = &self.builder.workspace;
        workspace.restore(&state.progress.tree)?;
        workspace.detach_at(state.tip().0)?;
        let asked = process::side_by_side(questions, |&question| self.ask_one(question));
        asked.into_iter().collect::<Result<()>>()?;
        if questions == [Question::Exam] {
            return workspace.restore(&state.progress.tree);
        }
        if questions.iter().any(|question| question.role().edits_files()) {
            return Ok(());
        }
        let roles: Vec<_> = questions.iter().map(|question| question.role().name()).collect();
        let roles = roles.join(" or ");
        match workspace.snapshot()? {
            found if found == state.progress.tree => Ok(()),
            // They may be the user's, so the snapshot has saved them.
            _ if workspace.place.in_place => Ok(()),
            _ => self.recorder.notice(format!(
                "the {roles} changed files while only reading; they were put back"
            )),
        }
    }

    fn ask_one(&self, question: Question) -> Result<()> {
        let role = question.role();
        let (mut correction, mut failover) = (None, FailoverState::new(&self.context.tracker));
        loop {
            let state = self.recorder.state();
            self.context.tracker.note_spending(&self.folder.id, self.recorder.spending());
            self.context.tracker.check_budgets(&self.context.config.limits)?;
            let agent = self.wait_for_agent(role, &state, &failover)?;
            let input = PromptInput {
                correction: correction.take(),
                ..self.prompt_input(question, &state)?
            };
            // Nobody is paid unless the reply can be recorded, even if the disk fills up meanwhile.
            self.builder.workspace.check_free_space()?;
            let room = self.folder.reserve_room(REPLY_LIMIT)?;
            let mut call = self.call(question, &agent, &input, &state)?;
            let (limit_reached, refusal) = (call.limit_reached.take(), call.refusal.take());
            let warnings = std::mem::take(&mut call.warnings);
            let reply = read_reply(question, &agent, call, &state);
            let failure = reply.failure.clone();
            drop(room);
            self.recorder.record(Event::Replied(reply))?;
            warnings.into_iter().try_for_each(|warning| self.recorder.notice(warning))?;
            self.store_reply(role)?;
            if let Some(refusal) = refusal {
                return Err(refusal.error(format!("the call of {agent} as the {role}")));
            }
            let retries = self.context.config.limits.retries;
            match limit_reached {
                Some(limit) => failover.note_failure(&agent, limit, retries, Timestamp::now()),
                None if failure.is_none() => failover.note_answer(&agent),
                None => {}
            }
            let Some(failure) = failure else { return Ok(()) };
            self.builder.workspace.check_free_space()?;
            correction = failure.message.strip_prefix(UNUSABLE).map(str::to_owned);
            failover.note_failure(&agent, failure, retries, Timestamp::now());
            if role.edits_files() {
                self.give_up_edits(&state)?;
            }
        }
    }

    fn wait_for_agent(
        &self,
        role: Role,
        state: &State,
        failover: &FailoverState,
    ) -> Result<AgentName> {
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
                    // By the wall clock, which goes on while a laptop sleeps.
                    while let Ok(left) = Duration::try_from(until.duration_since(Timestamp::now()))
                    {
                        self.recorder.activity(role, &format!("trying again in {}", Span(left)));
                        process::sleep(left.min(Duration::from_secs(1)))?;
                    }
                    self.save_edits_of_wait(state)?;
                }
            }
        }
    }

    fn call(
        &self,
        question: Question,
        name: &AgentName,
        input: &PromptInput,
        state: &State,
    ) -> Result<Call> {
        let role = question.role();
        let (workspace, limits) = (&self.builder.workspace, &self.context.config.limits);
        let agent = self
            .context
            .agents
            .get(name)
            .ok_or_else(|| Error::failed(format!("{name} is not cast")))?;
        let prompt =
            secrets::mask_values(&self.context.templates.render(question, input)?).into_owned();
        let (step, attempt) = (state.step_number(), state.attempt_of(role));
        let (mut log, mut raw_log) = (self.log(role, "log")?, self.log(role, "raw.log")?);
        let heading = format!("=== {role}: {name}, step {step}, attempt {attempt} ===");
        log.line(&heading)?;
        raw_log.line(&format!("{heading}\n{prompt}\n=== its output ==="))?;
        self.recorder.record(Event::Began { role, step, attempt, agent: Some(name.clone()) })?;
        let env = if role.edits_files() {
            workspace.begin_editors_turn();
            workspace.environment()
        } else {
            workspace.reading_environment()?
        };
        let (mut log, mut raw_log) = (log.dispensable(), raw_log.dispensable());
        agent.call(Request {
            role,
            step,
            attempt,
            prompt: &prompt,
            schema: question.schema().as_ref(),
            files: &self.files_of_interest(state)?,
            dir: &workspace.dir,
            root: &workspace.root,
            env: &env,
            scratch: &workspace.handoff_folder()?,
            log: &mut log,
            raw_log: &mut raw_log,
            timeout: limits.timeout_for(role),
            idle_timeout: limits.idle_timeout.unwrap_or(IDLE_TIMEOUT).0,
            reply_limit: REPLY_LIMIT.min(self.artifact_limit()),
            on_start: &|pid| self.recorder.spawned(role, pid),
            on_activity: &|text| self.recorder.activity(role, text),
        })
    }

    pub(super) fn keep_attempt(&self, role: Role, state: &State) -> Result<TreeId> {
        secrets::remove_copied_values(&self.builder.workspace)?;
        let tree = self.builder.workspace.snapshot_attempt()?;
        if tree != state.progress.tree {
            let title = format!(
                "The {role}'s attempt {} at step {}",
                state.attempt_of(role),
                state.step_number()
            );
            self.history(state).keep(&tree, &title)?;
        }
        Ok(tree)
    }
}

fn read_reply(question: Question, agent: &AgentName, call: Call, state: &State) -> ReplyRecord {
    let role = question.role();
    let read = call.outcome.and_then(|reply| match question.read(&reply) {
        Ok(answer) => Ok((is_prose(&answer).then_some(reply), answer)),
        Err(why) => Err(Failure::new(FailureKind::UnusableReply, format!("{UNUSABLE}{why}"))),
    });
    let failure = read.as_ref().err().cloned();
    let (text, answer) = read.ok().unzip();
    let header = CallHeader {
        role,
        agent: agent.clone(),
        step: state.step_number(),
        attempt: state.attempt_of(role),
        exit_code: call.exit_code,
        duration_ms: u64::try_from(call.duration.as_millis()).unwrap_or(u64::MAX),
    };
    ReplyRecord { header, usage: call.usage, answer, failure, text: text.flatten() }
}
