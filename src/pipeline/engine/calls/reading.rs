//! Turns what an agent replied into the record of its call.

use tracing::debug;

use crate::agents::{CallResult, Failure, FailureKind};
use crate::config::AgentName;
use crate::pipeline::State;
use crate::pipeline::event::{CallHeader, ReplyRecord};
use crate::roles::{Answer, Question, Remarks};

/// Makes the record of a call. If the reply is unusable, the reason is returned too, in words for
/// the agent that is asked again.
pub(super) fn read_reply(
    question: Question,
    agent: &AgentName,
    call: &CallResult,
    state: &State,
) -> (ReplyRecord, Option<String>) {
    let read =
        call.outcome.as_ref().ok().map(|reply| read_answer(question, reply, state)).transpose();
    let ((answer, remarks), why) = (read.clone().ok().flatten().unwrap_or_default(), read.err());
    let unusable =
        |why| Failure::new(FailureKind::UnusableReply, format!("its reply is unusable: {why}"));
    let failure = call.outcome.as_ref().err().cloned().or(why.as_ref().map(unusable));
    // Only these two artifacts are the reply itself.
    let is_prose = matches!(answer, Some(Answer::Research | Answer::Design));
    let text = call.outcome.as_ref().ok().filter(|_| is_prose).cloned();
    let header = CallHeader {
        role: question.role(),
        agent: agent.clone(),
        step: state.step_number(),
        attempt: state.attempt_of(question.role()),
        exit_code: call.exit_code,
        duration_ms: u64::try_from(call.duration.as_millis()).unwrap_or(u64::MAX),
        session_id: call.session_id.clone(),
        continues_session: call.continues_session,
    };
    (ReplyRecord { header, usage: call.usage.clone(), answer, remarks, failure, text }, why)
}

/// The answer and the remarks in a reply. A reading role that asks has no answer yet, unless nobody
/// can be asked and it has done its work all the same. The error says why the reply is unusable.
pub(super) fn read_answer(
    question: Question,
    reply: &str,
    state: &State,
) -> Result<(Option<Answer>, Remarks), String> {
    let (role, answer) = (question.role(), question.read(reply));
    let mut remarks = Remarks::read(question, reply);
    if remarks.question.is_none() || role.edits_files() {
        return Ok((Some(answer?), remarks));
    }
    let has_work = match answer {
        // The prose before a first question may be no more than its introduction.
        Ok(Answer::Design) => state.was_told_to_decide() && !Remarks::strip_from(reply).is_empty(),
        _ => answer.is_ok(),
    };
    let is_taken = has_work && !state.may_ask(role);
    debug!(is_taken, "the {role}'s reply has a question");
    if is_taken {
        remarks.leave_unanswered();
    }
    Ok((answer.ok().filter(|_| is_taken), remarks))
}
