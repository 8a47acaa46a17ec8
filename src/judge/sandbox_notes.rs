//! Adds notes to a proof's result about the test results that the sandbox may have caused.

use crate::building::SuspectedDenials;
use crate::process::SandboxDenial;
use crate::proof::ProofResult;
use crate::text;

/// Moves the failures that the sandbox may have caused from the old failures to what was not
/// checked. Each mention of such a test names the setting that would lift the restriction.
pub(super) fn add_to(proof: &mut ProofResult, suspected: &SuspectedDenials) {
    let note = |test: &String| suspected.denied.get(test).map(SandboxDenial::with_remedy);
    for objection in &mut proof.objections {
        if let Some(note) = note(&objection.subject) {
            objection.detail = format!("Note: {note}.\n{}", objection.detail);
        }
    }
    let evidence = &mut proof.evidence;
    let is_suspected = |test: &mut String| {
        suspected.denied.contains_key(test) || suspected.unexplained.contains(test)
    };
    for test in evidence.old_failures.extract_if(.., is_suspected) {
        let note = note(&test).unwrap_or_else(|| SandboxDenial::Unknown.with_remedy());
        let cause = evidence.old_failure_causes.remove(&test);
        let cause = cause.map(|it| format!(" ({})", text::headline(&it, 200))).unwrap_or_default();
        evidence.not_checked.push(format!("{test} fails on both sides: {note}{cause}"));
    }
    for (test, note) in evidence.red_green.iter().filter_map(|test| Some((test, note(test)?))) {
        evidence.not_checked.push(format!("why {test} fails without the change: {note}"));
    }
    for (name, files) in &suspected.skipped {
        let note = SandboxDenial::Variable(name.clone()).with_remedy();
        let lines = files.iter().map(|file| format!("the skipped tests of {file}: {note}"));
        evidence.not_checked.extend(lines);
    }
}
