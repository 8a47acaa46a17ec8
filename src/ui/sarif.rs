//! What is unproved, and what the analysers found, as one report in SARIF 2.1.0.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::checks::{Analysis, sarif_uri, to_sarif};
use crate::proof::{LineProof, Unproved, UnprovedReason};
use crate::text::{self, WORD_JOINER};

/// The name of the tool in the line proof's run. `scripts/action` finds the run by it.
const TOOL: &str = "karajan";

/// The analysers' runs, and then one for the line proof. Scripts may count on the analysers'
/// places in the list.
pub fn sarif_report(analysis: &Analysis, proof: &LineProof) -> Value {
    let mut report = to_sarif(analysis);
    if let Some(runs) = report["runs"].as_array_mut() {
        runs.push(run(proof));
    }
    report
}

/// The line proof as a run. One that has not run has no `results`, which in SARIF differs from an
/// empty list.
fn run(proof: &LineProof) -> Value {
    let reasons: BTreeSet<_> = proof.unproved.iter().map(|it| it.reason).collect();
    let rule = |it: UnprovedReason| json!({"id": it, "shortDescription": {"text": it.label()}});
    let rules: Value = reasons.into_iter().map(rule).collect();
    let mut run = json!({
        "tool": {"driver": {"name": TOOL, "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "invocations": [{"executionSuccessful": proof.pieces.is_some()}],
    });
    if proof.pieces.is_none() {
        let note = json!({"level": "error", "message": {"text": "the line proof has not run"}});
        run["invocations"][0]["toolExecutionNotifications"] = json!([note]);
    }
    if proof.pieces.is_some() || !proof.unproved.is_empty() {
        run["results"] = proof.reading_order().into_iter().map(|(_, it)| result(it)).collect();
    }
    run
}

/// An entry as a result. One without a place is put on the repository's root, since some viewers
/// refuse a report in which a result has no location.
fn result(entry: &Unproved) -> Value {
    let uri = entry.file.as_deref().map_or_else(|| ".".into(), sarif_uri);
    let mut place = json!({"artifactLocation": {"uri": uri}});
    if let Some(start) = entry.start.map(|it| it.max(1)) {
        place["region"] = json!({"startLine": start, "endLine": entry.end.unwrap_or(0).max(start)});
    }
    json!({
        "ruleId": entry.reason,
        "level": "warning",
        "message": {"text": plain_message(&format!("{}: {}", entry.reason.label(), entry.detail))},
        "locations": [{"physicalLocation": place}],
        "properties": entry,
    })
}

/// A text as a SARIF message, in which `{0}` would be a placeholder and `[a](b)` a link.
fn plain_message(text: &str) -> String {
    let text = text::printable(text).replace('{', "{{").replace('}', "}}");
    text.replace("](", &format!("]{WORD_JOINER}("))
}
