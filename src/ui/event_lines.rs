//! Describes an event as one line of the checklist that a run shows.

use super::figures;
use crate::agents::Payment;
use crate::checks::Analysis;
use crate::pipeline::{
    CallRecord, Event, RacerStanding, Recipient, Resumption, Screening, Spending,
    kept_settings_notice,
};
use crate::proof::{
    Fault, HeldOutFailure, Mark, Objection, ProofResult, RedPreview, RedStatus, Statement,
};
use crate::roles::{Answer, Review};
use crate::text::{self, count};

/// An event as one line of the checklist on the screen.
pub(super) struct EventLine {
    /// The first column: the role or the stage that the line is about.
    pub label: &'static str,
    pub statement: Statement,
    /// For a call, the agent and what the call cost.
    pub aside: Option<String>,
}

/// The checklist line for an event, or `None` if the event is not shown.
pub(super) fn describe_event(event: &Event) -> Option<EventLine> {
    let (label, statement) = match event {
        Event::Called(call) => return Some(describe_call(call)),
        Event::Agents { recipients } => ("agents", describe_recipients(recipients)),
        Event::TestsLoaded { .. } => {
            ("baseline", Statement::new(Mark::Note, "the tests load, and are still running"))
        }
        Event::Baseline { commands, passed: 0, .. } if commands.is_empty() => {
            ("baseline", Statement::new(Mark::Note, "there are no tests yet"))
        }
        Event::Baseline { passed, failures, .. } => {
            ("baseline", describe_baseline(*passed, failures))
        }
        Event::Screened(screening) => describe_screening(screening)?,
        Event::RedPreviewed { preview, .. } => ("red", describe_red(preview)),
        Event::ProofFinished { proof, is_early: true, .. }
            if proof.objections.first().is_some_and(|it| it.fault.is_test_failure()) =>
        {
            return None;
        }
        Event::ProofFinished { proof, .. } => ("green", describe_proof(proof)),
        Event::Analysed { analysis, .. } => ("analysers", describe_analysis(analysis)),
        Event::HeldOutTestsRan { files, failure, .. } => {
            ("exam", describe_held_out_tests(files, failure.as_ref()))
        }
        Event::Raced { standings } => ("race", describe_race(standings)),
        Event::LinesProved { lines, .. } => ("lines", lines.summary()?),
        Event::Mutated(mutants) => ("mutants", mutants.statement()),
        Event::Resumed(resume) => ("settings", describe_settings(resume)?),
        Event::Edited { .. } => ("you", Statement::new(Mark::Note, "edited the worktree")),
        Event::Waiting { role, until, reason } => {
            let waiting = format!("waiting until {}", text::local_time(*until));
            (role.name(), Statement::new(Mark::Weak, waiting).about([reason]))
        }
        Event::Published { url } => ("published", Statement::new(Mark::Good, url)),
        _ => return None,
    };
    Some(EventLine { label, statement, aside: None })
}

/// Says which vendors will see the code, and which would if an agent failed.
pub fn describe_recipients(recipients: &[Recipient]) -> Statement {
    let (fallbacks, first): (Vec<_>, Vec<_>) = recipients.iter().partition(|it| it.is_fallback);
    let name = |it: &&Recipient| {
        let key = if it.payment == Payment::Key { ", with a key" } else { "" };
        format!("{} ({}{key})", it.vendor.as_deref().unwrap_or("an unknown vendor"), it.agent)
    };
    // Another model of an agent that is named already tells nothing new.
    let is_new = |it: &&&Recipient| {
        !first.iter().any(|known| known.agent.name == it.agent.name && known.vendor == it.vendor)
    };
    let mut words =
        format!("the code goes to {}", Vec::from_iter(first.iter().map(name)).join(", "));
    let others = Vec::from_iter(fallbacks.iter().filter(is_new).map(name));
    if !others.is_empty() {
        words += &format!("; if an agent fails, also to {}", others.join(", "));
    }
    Statement::new(Mark::Note, words)
}

fn describe_settings(resume: &Resumption) -> Option<Statement> {
    let kept = &resume.kept_settings;
    match &resume.new_settings {
        Some(new) => Some(Statement::new(Mark::Note, "taken anew").about(&new.keys)),
        None => (!kept.is_empty()).then(|| Statement::new(Mark::Weak, kept_settings_notice(kept))),
    }
}

/// The label and the statement for a screening, or `None` if it found nothing.
fn describe_screening(screening: &Screening) -> Option<(&'static str, Statement)> {
    let Screening { excluded, secrets, frozen_files, .. } = screening;
    if excluded.is_empty() && secrets.is_empty() {
        let edited = Statement::new(Mark::Weak, "frozen files were edited").about(frozen_files);
        return (!frozen_files.is_empty()).then_some(("freeze", edited));
    }
    let reasons = excluded.iter().chain(secrets).map(explained);
    let label = if excluded.is_empty() { "secrets" } else { "files" };
    Some((label, Statement::new(Mark::Bad, "the edit goes back").about(reasons)))
}

fn describe_call(call: &CallRecord) -> EventLine {
    let statement = match (&call.answer, &call.failure) {
        _ if call.remarks.question.is_some() => Statement::new(Mark::Weak, "has a question"),
        (Some(answer), _) => describe_answer(answer, call.tree_before != call.tree_after),
        (None, failure) => {
            Statement::new(Mark::Bad, "no answer").about(failure.iter().map(|it| &it.message))
        }
    };
    let spending = Spending::of(call);
    let time = figures::milliseconds(spending.duration_ms);
    let mut aside = vec![call.header.agent.to_string(), time.to_string()];
    aside.extend(spending.tokens.map(|_| format!("{} tokens", figures::tokens(&spending))));
    aside.extend(spending.cost_usd.map(|_| figures::cost(&spending)));
    EventLine { label: call.header.role.name(), statement, aside: Some(aside.join(", ")) }
}

fn describe_answer(answer: &Answer, has_edited: bool) -> Statement {
    let good = |text: &str| Statement::new(Mark::Good, text);
    match answer {
        Answer::Triage(triage) => good(&triage.route.to_string()),
        Answer::Research => good("read the code"),
        Answer::Design => good("wrote a design"),
        Answer::Plan(plan) => {
            good(&count(plan.steps.len(), "step")).about(plan.steps.iter().map(|it| &it.title))
        }
        Answer::HeldOutTests => good("wrote its tests"),
        Answer::Tests(reply) if reply.untestable.is_some() => {
            Statement::new(Mark::Weak, "sees nothing to test").about(&reply.untestable)
        }
        Answer::Code(reply) if reply.blocked.is_some() => {
            Statement::new(Mark::Bad, "is blocked").about(&reply.blocked)
        }
        Answer::Code(reply) if reply.dispute.is_some() => {
            Statement::new(Mark::Weak, "disputes a test")
                .about(reply.dispute.iter().map(|it| &it.test))
        }
        Answer::Tests(_) | Answer::Code(_) if !has_edited => {
            Statement::new(Mark::Note, "changed nothing")
        }
        Answer::Tests(_) => good("wrote tests"),
        Answer::Code(_) => good("made a change"),
        Answer::Ruling(ruling) => {
            let (mark, text) =
                if ruling.granted { (Mark::Weak, "granted") } else { (Mark::Bad, "refused") };
            Statement::new(mark, text).about([&ruling.reason])
        }
        Answer::FailureNotes(_) => Statement::new(Mark::Note, "wrote notes"),
        Answer::Review(review) | Answer::Audit(review) => describe_review(review),
    }
}

fn describe_held_out_tests(files: &[String], failure: Option<&HeldOutFailure>) -> Statement {
    match failure {
        Some(it) => Statement::new(Mark::Bad, "a held-out test fails").about([&it.objection]),
        None if files.is_empty() => Statement::new(Mark::Weak, "no held-out test is left to run"),
        None => Statement::new(Mark::Good, "the held-out tests pass"),
    }
}

fn describe_review(review: &Review) -> Statement {
    let objects = Statement::new(Mark::Bad, "asks for changes");
    match review.blocks() {
        false => Statement::new(Mark::Good, "approves"),
        true if review.findings.is_empty() => objects.about([&review.summary]),
        true => objects.about(review.findings.iter().filter(|it| it.blocks())),
    }
}

/// The winner of a race, with a line on how each racer did.
pub(super) fn describe_race(standings: &[RacerStanding]) -> Statement {
    let result = match standings.first().filter(|first| first.failure.is_none()) {
        Some(winner) => Statement::new(Mark::Good, format!("{} won the race", winner.agent)),
        None => Statement::new(Mark::Bad, "nobody won the race"),
    };
    result.about(standings.iter().map(describe_standing))
}

fn describe_standing(standing: &RacerStanding) -> String {
    let RacerStanding { agent, failure, findings, changed_lines, spending, .. } = standing;
    let time = figures::milliseconds(spending.duration_ms).to_string();
    let mut costs = vec![count(spending.calls as usize, "call"), time];
    costs.extend(spending.cost_usd.map(|_| figures::cost(spending)));
    let size =
        || format!("{}, {}", count(*findings, "finding"), count(*changed_lines, "changed line"));
    format!("{agent} ({}): {}", costs.join(", "), failure.clone().unwrap_or_else(size))
}

/// The mark for a number of passed tests. If none passed, it is a warning.
fn mark_for(passed: usize) -> Mark {
    if passed == 0 { Mark::Weak } else { Mark::Good }
}

fn describe_baseline(passed: usize, failures: &[String]) -> Statement {
    let (mark, passed) = (mark_for(passed), format!("{} passed", count(passed, "test")));
    if failures.is_empty() {
        return Statement::new(mark, passed);
    }
    let text = format!("{passed}, {} failed already", failures.len());
    Statement::new(Mark::Weak, text).about(failures)
}

fn describe_red(preview: &RedPreview) -> Statement {
    if !preview.objections.is_empty() {
        Statement::new(Mark::Bad, "the tests go back").about(&preview.objections)
    } else if preview.failing_tests.is_empty() {
        Statement::new(Mark::Note, "no new test fails; an older one will have to do")
    } else {
        Statement::new(Mark::Good, "the new tests fail, as they should")
            .about(&preview.failing_tests)
    }
}

fn describe_proof(ProofResult { objections, evidence }: &ProofResult) -> Statement {
    let (mark, passed) = (mark_for(evidence.passed), format!("{} passed", evidence.count_passed()));
    match evidence.red_status {
        _ if !objections.is_empty() => {
            Statement::new(Mark::Bad, "not proved").about(objections.iter().map(explained))
        }
        Some(RedStatus::Waived) => Statement::new(Mark::Weak, format!("{passed}; red was waived")),
        Some(RedStatus::RedGreen) => Statement::new(
            Mark::Good,
            format!("{passed}, {} of them red before", evidence.red_green.len()),
        ),
        _ => Statement::new(mark, passed),
    }
}

/// The objection in words. One that comes from a rule has its detail added. For the others, the
/// detail is a test's output, which is too long for a line.
fn explained(objection: &Objection) -> String {
    use Fault::{BuildProduct, GamesTests, NeverRed, Secret, TooLarge};
    let is_rule =
        matches!(objection.fault, GamesTests | NeverRed | Secret | TooLarge | BuildProduct);
    if is_rule { format!("{objection}: {}", objection.detail) } else { objection.to_string() }
}

fn describe_analysis(analysis: &Analysis) -> Statement {
    let blocking: Vec<_> = analysis.findings().filter(|finding| finding.blocking).collect();
    match blocking.len() {
        0 => Statement::new(Mark::Good, "no blocking finding"),
        found => Statement::new(Mark::Bad, count(found, "new finding")).about(blocking),
    }
}
