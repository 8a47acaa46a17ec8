//! What `verify` found.

use super::summary::of_checks;
use super::terminal::{Page, colour_of};
use crate::gates::proof::{Mark, Proof, Statement};
use crate::pipeline::Verification;
use crate::text;

const OBJECTIONS_EXPLAINED: usize = 5;

pub fn of_verification(result: &Verification) -> Page {
    let mut page = Page::default();
    let (mark, word) = match (result.accepted, result.proof) {
        (false, _) => (Mark::Bad, "Rejected:"),
        (true, Some(Proof::Waived)) => (Mark::Weak, "Accepted, with red waived:"),
        (true, _) => (Mark::Good, "Accepted:"),
    };
    page.styled(colour_of(mark), word)
        .line(format!(" tree {:.12}, against commit {:.12}", result.tree, result.base));
    for (index, objection) in result.objections.iter().take(10 * OBJECTIONS_EXPLAINED).enumerate() {
        page.marked(Mark::Bad, objection);
        if index < OBJECTIONS_EXPLAINED && !objection.detail.is_empty() {
            page.aside(format!(
                "    {}",
                text::excerpt(&objection.detail, 500).replace('\n', "\n    ")
            ));
        }
    }
    let mut statements = Vec::new();
    if result.objections.is_empty() {
        statements
            .extend(result.evidence.statements().into_iter().chain(of_checks(&result.analysis)));
    }
    let worth_a_look = |text: &str, items: &[String]| {
        (!items.is_empty()).then(|| Statement::new(Mark::Weak, text).about(items))
    };
    statements.extend(worth_a_look(
        "the settings of a test runner or a linter changed",
        &result.settings_changed,
    ));
    statements.extend(worth_a_look("worth a look", &result.evidence.signs));
    for statement in &statements {
        page.statement(statement);
    }
    if !result.accepted {
        page.aside(format!("The whole output is in {}", result.log.display()));
        suggest_flags(result, &mut page);
    }
    page
}

fn suggest_flags(result: &Verification, page: &mut Page) {
    use crate::gates::proof::Fault::{NeverRed, NoChange, Removed, Weakened};
    let Some(objection) = result.objections.first() else { return };
    match objection.fault {
        Removed | Weakened => {
            let test = shell_words::quote(&objection.subject);
            page.suggestion(format!("karajan verify --retire {test}"), "if that is intended")
        }
        NeverRed => page.suggestion("karajan verify --refactor", "if no behaviour changes"),
        NoChange => page.suggestion("karajan verify --base HEAD~1", "to judge the last commit"),
        _ => page,
    };
}
