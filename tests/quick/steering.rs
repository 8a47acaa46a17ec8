//! Pauses, notes, edits by hand, and going back to a role.

use std::path::PathBuf;

use crate::support::calculator::*;

#[test]
fn a_plan_that_was_edited_in_a_pause_is_followed() {
    let it = two_steps();
    it.run(&["--pause-after", "planner"]).exits(75).says("after the planner");
    assert_eq!(it.roles(), "triage researcher architect planner");

    it.write(".karajan/plan.json", "{\"steps\": []}");
    it.karajan(&["resume"]).exits(2).says("plan.json").says("1 to 50 steps");

    // Like an editor that saves by replacing the file.
    fs_err::remove_file(it.repo.join(".karajan/plan.json")).unwrap();
    it.write(".karajan/plan.json", "\u{feff}{\"steps\": [{\"title\": \"Only mul\"}]}\r\n");
    it.write(".karajan/architecture.md", "Keep it tiny.");
    it.karajan(&["resume"]).exits(0);
    assert!(
        it.prompt("coder.1.1").contains("Only mul")
            && it.prompt("coder.1.1").contains("Keep it tiny.")
    );
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
}

#[test]
fn tests_that_were_edited_in_a_pause_are_the_ones_to_pass() {
    let it = calculator();
    it.run(&["--pause-after", "test-writer"]).exits(75);
    let worktree = PathBuf::from(it.status()["worktree"].as_str().unwrap());
    fs_err::write(worktree.join("tests/test_mul.sh"), "[ \"$(sh src/mul.sh 4 5)\" = 20 ]\n")
        .unwrap();
    it.karajan(&["resume"]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
    assert!(it.delivered("tests/test_mul.sh").contains("20"));
}

#[test]
fn an_edit_after_the_review_meets_every_gate_again() {
    let it = calculator();
    it.run(&["--pause-after", "reviewer"]).exits(75);
    let worktree = PathBuf::from(it.status()["worktree"].as_str().unwrap());
    fs_err::write(worktree.join("src/mul.sh"), "echo 0\n").unwrap();
    it.reply("coder", "It is as you wanted.")
        .karajan(&["resume"])
        .exits(1)
        .says("tests/test_mul.sh fails");
}

#[test]
fn from_runs_a_role_and_all_after_it_again() {
    let it = two_steps();
    it.run(&[]).exits(0);
    let tree = it.status()["tree"].clone();
    let again = |role: &str| {
        it.forget_calls().karajan(&["resume", "--from", role]).exits(0);
        assert_eq!(it.status()["tree"], tree, "{role}");
        assert_eq!(it.status()["proof"], "red_green", "{role}");
        it.roles().replace("security reviewer", "reviewer security")
    };
    assert_eq!(again("security"), "security");
    for role in ["reviewer", "quality", "tester"] {
        assert_eq!(again(role), "reviewer security", "{role}");
    }
    it.write(
        ".karajan/plan.json",
        it.read(".karajan/plan.json").replace("In src/mul.sh.", "Mind the gap."),
    );
    assert_eq!(again("coder"), "coder test-writer coder reviewer security");
    assert!(it.prompt("coder.1.1").contains("Mind the gap."));
    assert!(again("test-writer").starts_with("test-writer coder test-writer"));
    assert!(again("architect").starts_with("architect planner test-writer"));
    assert!(again("triage").starts_with("triage researcher"));
    assert_eq!(it.git(&["rev-list", "--count", &format!("main..{}", it.branch())]), "2");
}

#[test]
fn from_never_skips_a_gate() {
    let it = calculator();
    it.script(
        "coder",
        &format!(
            "{WRITES_WRONG_CODE}; put tests/test_mul.sh true; echo '{{\"blocked\": \"No.\"}}'"
        ),
    );
    it.run(&[]).exits(1);
    for role in ["quality", "reviewer", "security"] {
        it.karajan(&["resume", "--from", role]).exits(2).says("has not come as far");
    }
    it.karajan(&["resume", "--from", "tester"]).exits(1).says("refused");
}

#[test]
fn resuming_a_finished_run_repeats_its_verdict_for_free() {
    let it = calculator();
    it.run(&[]).exits(0);
    it.forget_calls().karajan(&["resume"]).exits(0).says("Accepted");
    assert_eq!(it.roles(), "");
}

#[test]
fn a_note_gives_a_rejected_run_more_attempts_and_a_finished_one_more_work() {
    let it = calculator();
    it.script("coder.1.1", WRITES_WRONG_CODE);
    it.run(&["--max-iterations", "1"]).exits(1);
    it.karajan(&["resume"]).exits(1);
    it.karajan(&["resume", "--note", "Use a star."]).exits(0);
    assert!(
        it.prompt("coder.1.2").contains("Use a star.")
            && it.prompt("reviewer.1.1").contains("Use a star.")
    );

    it.script("coder", "put README.md 'It multiplies.'").forget_calls();
    it.karajan(&["resume", "--note", "Document it."]).exits(0);
    assert_eq!(it.roles(), "test-writer coder reviewer");
    assert_eq!(it.delivered_paths(), ["README.md", "src/mul.sh", "tests/test_mul.sh"]);
}

#[test]
fn a_branch_that_the_user_has_taken_over_is_not_moved() {
    let it = calculator();
    it.run(&[]).exits(0);
    it.git(&["switch", &it.branch()]);
    it.karajan(&["resume", "--from", "coder"]).exits(2).says("is checked out");
    it.write("mine.txt", "mine").commit("Mine").git(&["switch", "main"]);
    it.karajan(&["resume", "--from", "coder"]).exits(2).says("commits that the run did not make");
    assert_eq!(it.delivered("mine.txt"), "mine");
}

#[test]
fn a_project_has_its_own_prompts_and_a_run_keeps_them() {
    let it = calculator();
    it.write("prompts/coder.md", "Ours: {{ task }}")
        .configure("prompts = { dir = 'prompts', rules = 'No tabs.' }");
    it.run(&["--pause-after", "triage"]).exits(75);
    it.write("prompts/coder.md", "{{ tsak }}");
    it.karajan(&["resume"]).exits(0);
    assert!(
        it.prompt("coder.1.1").contains("Ours: Add mul")
            && it.prompt("reviewer.1.1").contains("No tabs.")
    );
    it.run(&[]).exits(2).says("coder.md");
}

#[test]
fn an_edit_of_the_users_does_not_approve_the_coders() {
    let it = calculator();
    it.script("coder", "put src/mul.sh 'echo 7'; put tests/test_mul.sh 'test -e src/mul.sh'")
        .script("arbiter.1.1", "exit 75");
    it.run(&["--no-wait"]).exits(75);
    let worktree = PathBuf::from(it.status()["worktree"].as_str().unwrap());
    fs_err::write(worktree.join("README.md"), "Mine.").unwrap();
    it.karajan(&["resume"]).exits(1).says("refused");
    it.karajan(&["diff"]).exits(0).says("Mine.");
}

#[test]
fn from_coder_has_the_tests_as_the_user_edited_or_the_writer_mended_them() {
    let it = calculator();
    it.run(&["--pause-after", "test-writer"]).exits(75);
    let worktree = PathBuf::from(it.status()["worktree"].as_str().unwrap());
    fs_err::write(worktree.join("tests/test_mine.sh"), "true\n").unwrap();
    it.karajan(&["resume", "--from", "coder"]).exits(0);
    assert_eq!(it.delivered("tests/test_mine.sh"), "true");

    let dispute = r#"echo '{"dispute": {"test": "tests/test_mul.sh", "reason": "It is 6."}}'"#;
    it.script("test-writer.1.1", &WRITES_TEST.replace("= 6", "= 7"))
        .script("coder.1.1", &format!("{WRITES_CODE}; {dispute}"));
    it.reply("arbiter", GRANTED).run(&[]).exits(0);
    it.unscript("arbiter").unscript("coder.1.1").karajan(&["resume", "--from", "coder"]).exits(0);
}

#[test]
fn the_branch_keeps_an_accepted_result_until_another_is_accepted() {
    let it = calculator();
    it.run(&[]).exits(0);
    let accepted = it.git(&["rev-parse", &it.branch()]);
    it.git(&["gc", "--quiet", "--prune=now"]);
    it.karajan(&["resume", "--from", "coder"]).exits(2).says("--from test-writer");
    assert_eq!(it.status()["state"], "accepted");

    it.script("coder", &format!("{WRITES_CODE}; put NOTES.md $KARAJAN_ATTEMPT"))
        .reply("reviewer", &finding("major", "a", "No."));
    it.karajan(&["resume", "--from", "test-writer"]).exits(1).says("still holds the result");
    assert_eq!(it.git(&["rev-parse", &it.branch()]), accepted);

    it.reply("spare:reviewer", r#"{"verdict": "approve"}"#);
    it.karajan(&["resume", "--reviewer", "spare"]).exits(0);
    assert_eq!(it.delivered("NOTES.md"), "4");
}

#[test]
fn a_step_that_is_cut_from_the_plan_is_dropped() {
    let it = two_steps();
    it.script("coder.2", "exit 75").run(&["--no-wait"]).exits(75);
    it.write(".karajan/plan.json", r#"{"steps": [{"title": "Add mul"}]}"#);
    it.forget_calls().karajan(&["resume"]).exits(0);
    assert_eq!((it.calls().len(), it.delivered_paths().len()), (2, 2));
}

#[test]
fn a_follow_up_needs_a_test_that_fails_on_the_accepted_tree() {
    let it = calculator();
    it.run(&[]).exits(0);
    it.script("test-writer", "cp tests/test_mul.sh tests/test_copy.sh")
        .script("coder", "put src/mul.sh 'echo $(($2 * $1))'");
    it.karajan(&["resume", "--note", "Swap them."])
        .exits(1)
        .says("no test fails without the change")
        .says(" --refactor`");
    it.karajan(&["resume", "--refactor"])
        .exits(0)
        .says("red was waived")
        .says("1 test went from red to green");
}

#[test]
fn a_follow_up_adds_its_evidence_to_the_earlier_through_a_review() {
    let it = calculator();
    it.run(&[]).exits(0);
    it.script("test-writer", r#"put tests/test_neg.sh '[ "$(sh src/neg.sh 2)" = -2 ]'; cp tests/test_mul.sh tests/test_copy.sh"#)
        .script("coder", r#"put src/neg.sh 'echo $((0 - $1))'; put NOTES.md $KARAJAN_ATTEMPT"#)
        .reply("reviewer.1.2", &finding("major", "NOTES.md", "Say more."));
    let outcome = it.karajan(&["resume", "--note", "Add neg."]).exits(0);
    assert!(outcome.stdout.contains(
        "2 tests went from red to green\n    tests/test_mul.sh\n    tests/test_neg.sh\n"
    ));
    assert_eq!(it.delivered("NOTES.md"), "3");
}
