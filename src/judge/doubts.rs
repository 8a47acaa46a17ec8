//! What a verdict says of results that may be the sandbox's doing.

use crate::building::SuspectedRefusals;
use crate::process::Refusal;
use crate::proof::Verdict;
use crate::text;

/// No doubtful test counts as an old failure, and whoever reads of one learns which key would allow it.
pub(super) fn note_doubts(verdict: &mut Verdict, doubts: &SuspectedRefusals) {
    let note = |test: &String| doubts.refused.get(test).map(Refusal::with_remedy);
    for objection in &mut verdict.objections {
        if let Some(note) = note(&objection.subject) {
            objection.detail = format!("Note: {note}.\n{}", objection.detail);
        }
    }
    let evidence = &mut verdict.evidence;
    let is_doubtful =
        |test: &mut String| doubts.refused.contains_key(test) || doubts.unexplained.contains(test);
    for test in evidence.old_failures.extract_if(.., is_doubtful) {
        let note = note(&test).unwrap_or_else(|| Refusal::Unknown.with_remedy());
        let cause = evidence.old_failure_causes.remove(&test);
        let cause = cause.map(|it| format!(" ({})", text::headline(&it, 200))).unwrap_or_default();
        evidence.not_checked.push(format!("{test} fails on both sides: {note}{cause}"));
    }
    for (test, note) in evidence.red_green.iter().filter_map(|test| Some((test, note(test)?))) {
        evidence.not_checked.push(format!("why {test} fails without the change: {note}"));
    }
    for (name, files) in &doubts.skipped {
        let note = Refusal::Variable(name.clone()).with_remedy();
        let lines = files.iter().map(|file| format!("the skipped tests of {file}: {note}"));
        evidence.not_checked.extend(lines);
    }
}
