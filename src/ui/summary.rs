//! The summary of a run: what was proved, what was not checked, what it cost, and what to type
//! next.

use super::terminal::{Page, colour_of};
use super::{event_lines, figures};
use crate::checks::{Analysis, CheckStatus};
use crate::config::{HumanDuration, Role};
use crate::pipeline::{Run, RunStatus, Stage, State};
use crate::proof::{CheckedRequirement, Mark, MutationReport, RedStatus, Statement, Unproved};
use crate::text;

const PURPOSE_OF_REVISE: &str = "act on its review and its checks";

/// The summary that `status` prints, and that a run ends with.
pub fn run_summary(run: &Run) -> Page {
    let (state, mut page) = (&run.state, Page::default());
    let (mark, word, rest) = verdict(run);
    page.styled(colour_of(mark), format!("{word}:")).line(format!(" {rest}"));
    if let Some((role, question)) = state.open_question() {
        if run.status() != RunStatus::Paused {
            page.marked(Mark::Weak, format!("{} has a question", role.in_sentence()));
        }
        page.quoted(2, &question);
    }
    if let Some(proof) = run.line_proof() {
        page.line_proof(&proof);
    }
    let requirements = CheckedRequirement::summary(state.checked_requirements());
    for statement in requirements.into_iter().chain(statements(state)) {
        page.statement(&statement);
    }
    let assumptions = state.assumptions();
    if !assumptions.is_empty() && !state.is_paused_at_plan() {
        page.statement(&Statement::new(Mark::Note, "decided without you").about(assumptions));
    }
    let kept_in = |place| format!("work that may be yours is kept in {place}");
    page.marked_each(Mark::Weak, state.backup_locations.iter().map(kept_in));
    page.marked_each(Mark::Note, state.ending.iter().flat_map(|ending| &ending.hint));
    let total = &state.spending.total;
    let calls = text::count(total.calls as usize, "agent call");
    let time = HumanDuration(state.spending.time);
    page.aside(format!("{calls}, {}, {}", time, figures::spending(total))).line("");
    for (command, purpose) in next_commands(run) {
        page.suggestion(command, purpose);
    }
    page
}

/// The command that becomes of use once a run has its pull request.
pub fn published_page(run: &Run) -> Page {
    let mut page = Page::default();
    page.suggestion(format!("karajan revise {}", run.folder.id), PURPOSE_OF_REVISE);
    page
}

/// The warning for a run in place that left these files wrong on purpose, if there are any.
pub fn wrong_checkout_warning(run: &Run, files: &[String]) -> Option<String> {
    (!files.is_empty()).then(|| {
        format!(
            "your checkout holds code that is wrong on purpose, since the run died while testing \
             it: {}\ndo not commit it; `karajan resume {}` puts it right",
            text::enumeration(files, 5),
            run.folder.id
        )
    })
}

/// The summary's first line: a mark, the words for the run's state, and the text after them.
pub(super) fn verdict(run: &Run) -> (Mark, &'static str, String) {
    let state = &run.state;
    let reason = state.ending.as_ref().map(|ending| ending.reason.clone()).unwrap_or_default();
    let role = match state.stage() {
        Stage::ProveLines => " at the line proof".into(),
        Stage::Mutate => " at the mutants".into(),
        stage => stage.role().map_or_else(String::new, |role| format!(" at the {role}")),
    };
    let (step, steps) = (state.step_number(), state.step_count());
    match run.status() {
        RunStatus::Accepted if state.red_status() == Some(RedStatus::Waived) => {
            (Mark::Weak, "Accepted, with red waived", state.branch())
        }
        RunStatus::Accepted => (Mark::Good, "Accepted", state.branch()),
        RunStatus::Rejected => (Mark::Bad, "Rejected", reason),
        RunStatus::Failed => (Mark::Bad, "Failed", reason),
        RunStatus::Paused => {
            let asking = state
                .open_question()
                .map(|(role, _)| format!("{} has a question", role.in_sentence()));
            (Mark::Weak, "Paused", asking.unwrap_or(reason))
        }
        RunStatus::Interrupted => {
            (Mark::Weak, "Interrupted", format!("stopped{role}; no finished work is lost"))
        }
        RunStatus::Running => (Mark::Note, "Running", format!("step {step} of {steps}{role}")),
    }
}

/// The evidence for the newest attempt apart from the line proof, and the objections to that
/// attempt that are still open.
pub(super) fn statements(state: &State) -> Vec<Statement> {
    let progress = &state.progress;
    let mut all = state.follow_up_statements();
    if state.is_proved() {
        all.extend(progress.evidence.statements());
        all.extend(state.start.is_thorough.then(|| match &progress.held_out_files[..] {
            [] => Statement::new(Mark::Weak, "held-out tests: not checked: there were none"),
            files => Statement::new(Mark::Good, "the held-out tests pass").about(files),
        }));
        all.extend(progress.assessment.mutants.iter().map(MutationReport::statement));
        all.extend(progress.assessment.analysis.iter().flat_map(describe_checks));
        let unformatted = progress.formatting.warnings().into_iter();
        all.extend(unformatted.map(|text| Statement::new(Mark::Weak, text)));
        let reviews = [
            (Role::Reviewer.name(), &progress.assessment.review),
            ("security agent", &progress.assessment.audit),
        ];
        for (who, review) in reviews {
            let approval = review.as_ref().filter(|review| !review.blocks());
            all.extend(approval.map(|it| {
                Statement::new(Mark::Good, format!("the {who} approves")).about(&it.findings)
            }));
        }
    }
    all.extend(progress.races.iter().map(|standings| event_lines::describe_race(standings)));
    for (request, ruling) in progress.granted_rulings() {
        let text = format!("the arbiter granted {request}");
        all.push(Statement::new(Mark::Weak, text).about([&ruling.reason]));
    }
    if state.was_accepted && *state.stage() != Stage::Accept {
        let text = format!("{} still holds the result that was accepted", state.branch());
        all.push(Statement::new(Mark::Note, text));
    }
    let open: Vec<_> = progress.work.complaints.values().flatten().map(|it| &it.what).collect();
    all.extend((!open.is_empty()).then(|| Statement::new(Mark::Bad, "still open").about(open)));
    all
}

/// One statement for all the analysers that passed, and one for each that did not.
pub(super) fn describe_checks(analysis: &Analysis) -> Vec<Statement> {
    let checks = analysis.quality.iter().chain(&analysis.security);
    let (passed, others): (Vec<_>, Vec<_>) = checks.partition(|it| it.status == CheckStatus::Pass);
    let mut all = Vec::new();
    if !passed.is_empty() {
        let names: Vec<_> = passed.iter().map(|it| it.name.as_str()).collect();
        let text = format!("nothing blocks in {}", names.join(", "));
        all.push(Statement::new(Mark::Good, text).about(passed.iter().flat_map(|it| &it.findings)));
    }
    for check in others {
        let reason = text::headline(check.reason.as_deref().unwrap_or_default(), 200);
        all.push(match check.status {
            CheckStatus::Fail => {
                Statement::new(Mark::Bad, format!("{} objects", check.name)).about(&check.findings)
            }
            _ => Statement::new(Mark::Weak, format!("{}: not checked: {reason}", check.name)),
        });
    }
    if !analysis.security.is_empty() && !analysis.has_linter() {
        let text = "quality: not checked: no linter is set up for these files";
        all.push(Statement::new(Mark::Weak, text));
    }
    all
}

/// The commands that the user may want next, each with its purpose.
fn next_commands(run: &Run) -> Vec<(String, &'static str)> {
    let command = |words: &str| format!("karajan {words} {}", run.folder.id);
    let has_attempt = run.state.progress.tree != run.state.start.base_tree;
    let has_place = |entry: &Unproved| entry.file.is_some();
    let has_marks = run.line_proof().is_some_and(|it| it.unproved.iter().any(has_place));
    let marks = has_marks.then(|| (command("diff"), "read the lines marked !"));
    let resume = (command("resume"), "go on from here");
    match run.status() {
        RunStatus::Accepted if run.state.start.location.in_place => {
            marks.into_iter().chain([(command("report"), "see the evidence")]).collect()
        }
        RunStatus::Accepted => {
            let diff = marks.unwrap_or_else(|| (command("diff"), "read the change"));
            let next = match run.state.start.pull_request {
                // The summary comes before the push, and `published_page` follows if that works.
                Some(_) if run.is_pull_request_due() && run.is_live => return vec![diff],
                Some(_) if run.is_pull_request_due() => (command("resume"), "publish it"),
                Some(_) => (command("revise"), PURPOSE_OF_REVISE),
                None => (command("apply"), "bring it into your checkout"),
            };
            vec![diff, next]
        }
        RunStatus::Rejected => {
            let diff = has_attempt.then(|| (command("diff"), "read the last attempt"));
            let note = (command("resume") + " --note \"…\"", "guide it, and try again");
            diff.into_iter().chain([note]).collect()
        }
        RunStatus::Failed => vec![(command("logs"), "see what happened"), resume],
        RunStatus::Paused | RunStatus::Interrupted if run.state.open_question().is_some() => vec![
            (command("resume") + " --note \"…\"", "answer it"),
            (command("resume") + " --assume", "let the roles decide"),
        ],
        RunStatus::Paused | RunStatus::Interrupted => vec![resume],
        RunStatus::Running => vec![(command("logs -f"), "follow it")],
    }
}
