//! What a verdict says of failures that may be the sandbox's doing.

use std::collections::BTreeSet;

use crate::gates::proof::Verdict;
use crate::process::Refusal;

/// `doubtful` are the tests that ended in a permission error of unknown cause, on any tree. None of
/// them counts as an old failure, and whoever reads of one learns which key would allow it.
pub(super) fn note_doubts(verdict: &mut Verdict, doubtful: &BTreeSet<String>) {
    let note = || Refusal::Unknown.with_remedy();
    for objection in verdict.objections.iter_mut().filter(|it| doubtful.contains(&it.subject)) {
        objection.detail = format!("Note: {}.\n{}", note(), objection.detail);
    }
    let evidence = &mut verdict.evidence;
    for test in evidence.old_failures.extract_if(.., |test| doubtful.contains(test)) {
        evidence.old_failure_causes.remove(&test);
        evidence.not_checked.push(format!("{test} fails with and without the change: {}", note()));
    }
    for test in evidence.red_green.iter().filter(|test| doubtful.contains(*test)) {
        evidence.not_checked.push(format!("why {test} fails without the change: {}", note()));
    }
}
