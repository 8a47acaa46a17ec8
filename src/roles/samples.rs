//! Briefs of every shape that a question can come with, on which to try a project's templates.

use super::{Attachment, Brief, Complaint, Petition, Question, Route, Step};
use crate::config::Role;
use crate::proof::Violation;

/// Each with words for what sets it apart.
pub(super) fn briefs_for(question: Question) -> Vec<(&'static str, Brief)> {
    let shows_diff = matches!(
        question,
        Question::Exam | Question::Ruling | Question::Advice | Question::Review | Question::Audit
    );
    let diff = shows_diff.then(|| Attachment::Text(text()));
    let petition = (question == Question::Ruling).then(|| Petition::Untestable { reason: text() });
    let full = Brief { diff: diff.clone(), petition: petition.clone(), ..full() };
    let mut briefs = vec![
        ("with every value set", full.clone()),
        ("with every optional value missing", Brief { diff, petition, ..Brief::default() }),
    ];
    if shows_diff {
        let diff = Some(Attachment::File { path: text(), summary: text() });
        briefs.push(("with a diff that is in a file", Brief { diff, ..full.clone() }));
    }
    if question == Question::Ruling {
        let petitions = [
            Petition::Edit { role: Role::Coder, files: vec![text()] },
            Petition::Dispute { test: text(), reason: text() },
            Petition::Drop { test: text(), failure: text() },
            Petition::Allow {
                violations: vec![Violation { rule: text(), file: text() }],
                findings: vec![text()],
                reason: None,
            },
        ];
        let with = |petition| Brief { petition: Some(petition), ..full.clone() };
        briefs.extend(petitions.map(|it| ("with another kind of petition", with(it))));
    }
    briefs
}

fn full() -> Brief {
    let step = Step { title: text(), description: text(), ..Step::default() };
    let complaints = vec![Complaint::new(text(), text())];
    Brief {
        task: text(),
        guidance: vec![text()],
        house_rules: Some(text()),
        route: Some(Route::Feature),
        research: Some(text()),
        architecture: Some(text()),
        plan: vec![step.clone()],
        step: Some(step),
        step_number: 1,
        is_revision: true,
        is_follow_up: true,
        test_commands: vec![text()],
        old_failures: vec![text()],
        red: complaints.clone(),
        waiver: Some(text()),
        complaints,
        advice: Some(text()),
        test_log: Some(text()),
        diff: None,
        explanation: Some(text()),
        petition: None,
        facts: vec![text()],
        findings: vec![text()],
        correction: None,
    }
}

fn text() -> String {
    "text".into()
}
