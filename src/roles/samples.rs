//! Sample inputs of every shape that a question can have. A project's own templates are tried on
//! them.

use super::{
    ArbiterRequest, Attachment, CommitToName, Complaint, PromptInput, Question, Route, Step,
};
use crate::config::Role;
use crate::proof::Violation;

/// The sample inputs for a question, each with the words that describe it in an error.
pub(super) fn inputs_for(question: Question) -> Vec<(&'static str, PromptInput)> {
    let shows_diff = matches!(
        question,
        Question::HeldOutTests
            | Question::Ruling
            | Question::FailureNotes
            | Question::Review
            | Question::Audit
    );
    let diff = shows_diff.then(|| Attachment::Text(text()));
    let request =
        (question == Question::Ruling).then(|| ArbiterRequest::Untestable { reason: text() });
    let full = PromptInput { diff: diff.clone(), request: request.clone(), ..full() };
    let bare = PromptInput { diff, request, ..PromptInput::default() };
    let mut inputs =
        vec![("with every value set", full.clone()), ("with every optional value missing", bare)];
    if shows_diff {
        let diff = Some(Attachment::File { path: text(), summary: text() });
        inputs.push(("with a diff that is in a file", PromptInput { diff, ..full.clone() }));
    }
    if question == Question::Ruling {
        let requests = [
            ArbiterRequest::Edit { role: Role::Coder, files: vec![text()] },
            ArbiterRequest::Dispute { test: text(), reason: text() },
            ArbiterRequest::Drop { test: text(), failure: text() },
            ArbiterRequest::Allow {
                violations: vec![Violation { rule: text(), file: text() }],
                findings: vec![text()],
                reason: None,
            },
        ];
        let with = |request| PromptInput { request: Some(request), ..full.clone() };
        inputs.extend(requests.map(|it| ("with another kind of petition", with(it))));
    }
    inputs
}

/// An input with every value set that any question can have.
fn full() -> PromptInput {
    let step = Step { title: text(), description: text(), ..Step::default() };
    let complaints = vec![Complaint::new(text(), text())];
    PromptInput {
        task: text(),
        guidance: vec![text()],
        may_ask: true,
        assumptions: vec![text()],
        house_rules: Some(text()),
        route: Some(Route::Feature),
        requirements: vec![text()],
        requirement_tests: vec![text()],
        research: Some(text()),
        architecture: Some(text()),
        plan: vec![step.clone()],
        step: Some(step),
        step_number: 1,
        is_revision: true,
        is_follow_up: true,
        is_closing_gaps: true,
        test_commands: vec![text()],
        one_file_commands: vec![text()],
        old_failures: vec![text()],
        red: complaints.clone(),
        new_tests: vec![text()],
        test_reply: Some(text()),
        earlier_steps: complaints.clone(),
        review_summaries: complaints.clone(),
        waiver: Some(text()),
        complaints,
        failure_notes: Some(text()),
        test_log: Some(text()),
        diff: None,
        explanation: Some(text()),
        request: None,
        facts: vec![text()],
        has_unproved: true,
        gap_reply: Some("another text".into()),
        findings: vec![text()],
        earlier_findings: vec![text()],
        minor_findings: vec![text()],
        commits: vec![CommitToName { title: text(), files: text() }],
        recent_subjects: vec![text()],
        commit_rules: Some(text()),
        correction: None,
    }
}

fn text() -> String {
    "text".into()
}
