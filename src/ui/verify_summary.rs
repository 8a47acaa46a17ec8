//! The summary of what `verify` found.

use std::collections::BTreeSet;

use super::summary::describe_checks;
use super::terminal::{Page, colour_of};
use crate::pipeline::{Remedy, VerifyReport};
use crate::proof::{Fault, Mark, MutationReport, RedStatus, Statement};
use crate::text;

const OBJECTIONS_SHOWN: usize = 50;
/// How many objections are shown with their detail, such as a test's output.
const OBJECTIONS_EXPLAINED: usize = 5;

/// The verdict, the objections or the evidence, and the ways to let a rejected change pass.
pub fn verify_summary(result: &VerifyReport) -> Page {
    let mut page = Page::default();
    let (mark, word) = match (result.accepted, result.red_status) {
        (false, _) => (Mark::Bad, "Rejected:"),
        (true, Some(RedStatus::Waived)) => (Mark::Weak, "Accepted, with red waived:"),
        (true, _) => (Mark::Good, "Accepted:"),
    };
    page.styled(colour_of(mark), word)
        .line(format!(" tree {:.12}, against commit {:.12}", result.tree, result.base));
    for (index, objection) in result.objections.iter().take(OBJECTIONS_SHOWN).enumerate() {
        page.marked(Mark::Bad, objection);
        // What is unproved has a list of its own below.
        let has_detail = !objection.detail.is_empty() && objection.fault != Fault::Unproved;
        if index < OBJECTIONS_EXPLAINED && has_detail {
            let detail = text::excerpt(&objection.detail, 500);
            page.aside(format!("    {}", detail.replace('\n', "\n    ")));
        }
    }
    note_the_rest(result.objections.len(), &mut page);
    page.line_proof(&result.lines);
    let mut statements = Vec::new();
    if result.objections.is_empty() {
        statements = [result.evidence.statements(), describe_checks(&result.analysis)].concat();
    }
    statements.extend(result.mutants.iter().map(MutationReport::statement));
    // Once the line proof has run, it names the same lines.
    let suspicions =
        if result.lines.pieces.is_some() { &[] } else { &result.evidence.suspicions[..] };
    let warnings = [
        ("the settings of a test runner or a linter changed", &result.settings_changed[..]),
        ("worth a look", suspicions),
    ];
    let warnings = warnings.into_iter().filter(|(_, items)| !items.is_empty());
    statements.extend(warnings.map(|(text, items)| Statement::new(Mark::Weak, text).about(items)));
    for statement in &statements {
        page.statement(statement);
    }
    page.marked_each(Mark::Weak, &result.notices);
    if !result.accepted {
        page.aside(format!("The whole output is in {}", result.log.display()));
        suggest_remedies(&result.remedies, &mut page);
    }
    page
}

/// Lists the flags as commands to type, and then the keys, which count only once they are committed
/// on the base.
fn suggest_remedies(remedies: &[Remedy], page: &mut Page) {
    let flags: Vec<_> =
        remedies.iter().filter_map(|it| Some((it.flag.as_ref()?, &it.when))).collect();
    for (flag, when) in flags.iter().take(OBJECTIONS_SHOWN) {
        page.suggestion(format!("karajan verify {flag}"), when);
    }
    note_the_rest(flags.len(), page);
    let keys = remedies.iter().filter_map(|it| Some(format!("{}, {}", it.key.as_ref()?, it.when)));
    let keys: BTreeSet<String> = keys.collect();
    if !keys.is_empty() {
        page.aside("Keys that may allow it, in the base's karajan.toml:");
    }
    for key in keys {
        page.aside(format!("  {key}"));
    }
}

/// Says how many lines were left out of a list of `total`, if any were.
fn note_the_rest(total: usize, page: &mut Page) {
    if total > OBJECTIONS_SHOWN {
        page.aside(format!("  and {} more; --json has them all", total - OBJECTIONS_SHOWN));
    }
}
