//! The analysers, the reviews, and the revisions that they ask for.

use super::*;

fn reviewed(route: &str, severity: &str, file: &str) -> ScriptedRun {
    run(route).until(Review).reviewed(Role::Reviewer, &[(severity, file)])
}

#[test]
fn a_minor_finding_does_not_block() {
    reviewed("simple_fix", "minor", "code").assert_at(Accept);
}

#[test]
fn a_finding_goes_to_the_author_of_its_file() {
    for file in ["tests/a", "./tests/a", "/work/tests/a", "a"] {
        reviewed("simple_fix", "major", file).assert_at(TESTS);
    }
    reviewed("simple_fix", "major", "code").assert_at(CODE);
    reviewed("chore", "major", "tests/a").assert_at(CODE);
    run("simple_fix").until(Analyse).analysed(&[("lint", "tests/a")]).assert_at(TESTS);
}

#[test]
fn the_coder_mends_its_findings_first_and_the_test_writer_what_is_left() {
    let both = [("lint", "code"), ("lint", "tests/a")];
    let before = run("simple_fix").until(Analyse);
    before.clone().analysed_in_order(&both, false).assert_at(TESTS);
    let mended = before.analysed(&both).assert_at(CODE).until(Analyse);
    let left = mended.analysed(&both[1..]).assert_at(TESTS);
    assert_eq!(left.progress.failed_analyses, 1);
    assert_eq!(left.until(Analyse).analysed(&both[1..]).progress.failed_analyses, 2);
}

#[test]
fn a_request_for_changes_without_findings_goes_to_the_coder() {
    let review =
        json!({"review": {"verdict": "request_changes", "summary": "No.", "findings": []}});
    let run = run("simple_fix").until(Review).answer(Role::Reviewer, review).assert_at(CODE);
    assert_eq!(run.complaints(Role::Coder), ["the reviewer role asks for changes"]);
}

#[test]
fn both_reviews_are_awaited_and_either_can_block() {
    let run_on = reviewed("feature", "major", "code").assert_at(Review);
    assert_eq!(run_on.open_reviews(), [Question::Audit]);
    run_on.succeed().assert_at(CODE);
    let audited = run("feature").until(Review).reviewed(Role::Security, &[("blocker", "code")]);
    audited.assert_at(Review).succeed().assert_at(CODE);
}

#[test]
fn a_revision_passes_every_gate_again_and_replaces_the_last_commit() {
    let revision = reviewed("simple_fix", "major", "code");
    assert_eq!(revision.step_base().to_string(), "base");
    assert_eq!(revision.clone().path(), "Code ScreenEdit Prove Commit Analyse ProveLines Review");
    let run = revision.until(Accept);
    assert_eq!((run.progress.commits.len(), run.own_commits.len()), (1, 3));
}

#[test]
fn revised_tests_need_not_fail_by_themselves() {
    let path = reviewed("simple_fix", "major", "tests/a").path();
    assert_eq!(path, "Tests ScreenEdit Prove Commit Analyse ProveLines Review");
}

#[test]
fn the_rounds_of_review_and_of_analysis_run_out() {
    let run_on = reviewed("simple_fix", "major", "code").until(Review);
    let rejected = run_on.reviewed(Role::Reviewer, &[("major", "tests/a")]);
    rejected.assert_rejected("the review still objects after 2 rounds", TESTS);
    let object = |run: ScriptedRun| run.until(Analyse).analysed(&[("lint", "code")]);
    object(object(run("chore"))).assert_rejected("the analysers still object after 2 rounds", CODE);
}

#[test]
fn a_secret_in_any_commit_has_them_all_squashed() {
    let built = run("feature").planned(&["behavior", "chore"]).until(Analyse);
    let commits_after = |check| built.clone().analysed(&[(check, "code")]).until(Accept);
    assert_eq!(commits_after("lint").progress.commits.len(), 2);
    let squashed = commits_after("secrets");
    assert!(matches!(&squashed.progress.commits[..], [only] if only.step.title == "The task"));
}

#[test]
fn a_run_is_published_only_while_its_pull_request_has_the_last_commit() {
    let run = run("chore").accepted().event(json!({"event": "published", "url": "there"}));
    assert!(run.is_published());
    assert!(!run.resumed(json!({"note": "More."})).accepted().is_published());
}
