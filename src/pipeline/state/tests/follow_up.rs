//! Follow-up runs.

use super::*;

/// Plays on until a proof has seen these tests go from red to green, and its tree is committed.
fn proves(run: ScriptedRun, tests: &[&str]) -> ScriptedRun {
    let run = run.until(Prove);
    let green = json!({
        "event": "green", "tree": run.tree(), "objections": [], "is_early": false,
        "evidence": {"proof": "red_green", "red_green": tests},
    });
    run.event(green).until(Commit).succeed()
}

#[test]
fn a_test_that_a_review_round_renamed_is_no_longer_the_evidence_for_an_answer() {
    let inherited = json!({
        "evidence": {"proof": "red_green", "red_green": ["first"]}, "is_thorough": false,
        "is_proved": true, "retired": [], "allowed": [], "requirements": [], "mended_tests": [],
        "known_gaps": [], "resolved": [], "guidance": [], "decisions": [], "changes": [], "title": "",
    });
    let parent = json!({
        "run": "first", "branch": "karajan/first", "heads": ["head"], "tree": "accepted",
        "feedback": [{"keys": ["comment:1"], "is_check": false, "name": "bob", "text": "More."}],
        "other_commits": [], "handled": [], "unsent": [], "inherited": inherited,
    });
    let own_tests = |run: &ScriptedRun| run.progress.as_follow_up.evidence.red_green.join(" ");
    let run = proves(run_with(json!({"parent": parent})), &["kept", "renamed", "passes_on_base"]);
    let run = proves(run, &["first", "kept", "renamed"]);
    assert_eq!(own_tests(&run), "kept renamed passes_on_base");

    let run = run.until(Review).reviewed(Role::Reviewer, &[("blocker", "code")]);
    assert_eq!(own_tests(&proves(run, &["first", "kept", "new_name"])), "kept");
}
