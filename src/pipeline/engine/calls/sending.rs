//! Makes one call: in the role's last session if it can, and otherwise with the whole prompt.

use super::instructions::warning_about;
use super::{AgentCaller, REPLY_LIMIT, sessions};
use crate::agents::{CallRequest, CallResult, SessionRequest};
use crate::config::{AgentName, HumanDuration, Role};
use crate::error::{Error, Result};
use crate::pipeline::{Event, State};
use crate::roles::{PromptInput, Question};
use crate::secrets;
use crate::store::Log;
use crate::workspace::CoveredFiles;

/// How long an agent may print nothing, unless `limits.idle_timeout` is set.
const IDLE_TIMEOUT: HumanDuration = HumanDuration::minutes(10);

impl AgentCaller<'_, '_> {
    /// Calls the agent once. If its session cannot be continued, the new session that takes its
    /// place is part of the same call, so that the failure costs no attempt and no retry.
    pub(super) fn call(
        &self,
        question: Question,
        name: &AgentName,
        input: &PromptInput,
        state: &State,
    ) -> Result<CallResult> {
        let (role, templates) = (question.role(), &self.context.templates);
        let mut prompt = templates.render(question, input)?;
        let (step, attempt) = (state.step_number(), state.attempt_of(role));
        self.recorder.record(Event::Began { role, step, attempt, agent: Some(name.clone()) })?;
        let mut lost = None;
        if let Some((id, message)) = self.next_turn(question, name, input, state) {
            let mut call = self.send(question, name, &message, Some(id), state)?;
            let Some(failure) = call.outcome.as_ref().err().filter(|_| call.has_lost_session)
            else {
                self.settle_session(question, input, &mut call, state);
                return Ok(call);
            };
            let notice = format!("! its session cannot be continued: {}", failure.message);
            tracing::debug!("{notice}");
            self.files.log(role, "log")?.line(&notice)?;
            if role.edits_files() {
                self.give_up_edits(state)?;
                // That may have removed the files which the prompt refers to.
                prompt = templates.render(question, &self.prompt_input(question, state)?)?;
            }
            lost = Some(call);
        }
        sessions::discard(self.context, &self.session_folder(role));
        let mut call = self.send(question, name, &prompt, None, state)?;
        if let Some(lost) = lost {
            call.usage.add(&lost.usage);
            call.duration += lost.duration;
        }
        self.settle_session(question, input, &mut call, state);
        Ok(call)
    }

    /// Logs a message, and starts the agent with it, in the session `continued` or a new one.
    fn send(
        &self,
        question: Question,
        name: &AgentName,
        message: &str,
        continued: Option<&str>,
        state: &State,
    ) -> Result<CallResult> {
        let role = question.role();
        let (workspace, limits) = (self.workspace, &self.context.config.limits);
        let agent = self.context.lineup.agents.get(name);
        let agent = agent.ok_or_else(|| Error::failed(format!("no role has the agent {name}")))?;
        let prompt = secrets::mask_values(message);
        let files = self.files_of_interest(state)?;
        let instructions =
            self.instructions_for(role, agent, continued.is_some(), &files, state)?;
        let whole = instructions.put_into(&prompt);
        let (mut log, mut raw_log) =
            self.begin_logs(role, name, &whole, continued.is_some(), state)?;
        let env = if role.edits_files() {
            workspace.begin_agent_edits()?;
            workspace.environment()
        } else {
            workspace.reading_environment()?
        };
        let covered = CoveredFiles::cover(workspace, &instructions.edited_and_loaded)?;
        let mut call = agent.call(CallRequest {
            role,
            step: state.step_number(),
            attempt: state.attempt_of(role),
            prompt: &prompt,
            instructions: &instructions,
            session: SessionRequest { folder: &self.session_folder(role), continued },
            schema: question.schema().as_ref(),
            files: &files,
            dir: &workspace.dir,
            root: &workspace.root,
            env: &env,
            sandbox: &workspace.sandbox,
            scratch: &workspace.handoff_folder()?,
            log: &mut log,
            raw_log: &mut raw_log,
            timeout: limits.timeout_for(role),
            idle_timeout: limits.idle_timeout.unwrap_or(IDLE_TIMEOUT).0,
            reply_limit: REPLY_LIMIT.min(self.files.artifact_limit()),
            on_start: &|pid| self.recorder.spawned(role, pid),
            on_activity: &|text| self.recorder.activity(role, text),
        })?;
        if call.session_id.is_some() {
            self.note_instructions(role, &instructions);
        }
        if covered.is_none() {
            call.warnings.extend(warning_about(&instructions, role, name));
        }
        Ok(call)
    }

    /// Writes the heading of a call to the role's log, and with the message to its raw log.
    fn begin_logs(
        &self,
        role: Role,
        name: &AgentName,
        message: &str,
        is_continued: bool,
        state: &State,
    ) -> Result<(Log, Log)> {
        let (step, attempt) = (state.step_number(), state.attempt_of(role));
        let mut log = self.files.log(role, "log")?;
        let mut raw_log = self.files.log(role, "raw.log")?;
        let session = if is_continued { ", in the same session" } else { "" };
        let heading = format!("=== {role}: {name}, step {step}, attempt {attempt}{session} ===");
        log.line(&heading)?;
        raw_log.line(&format!("{heading}\n{message}\n=== its output ==="))?;
        Ok((log.best_effort(), raw_log.best_effort()))
    }
}
