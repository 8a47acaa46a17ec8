//! `resume` names the settings that it keeps, and `--new-settings` takes the user's.

use crate::support::calculator::*;

const TAKE: [&str; 2] = ["resume", "--new-settings"];

#[test]
fn changed_keys_and_prompts_are_named_each_time_until_they_are_taken() {
    let it = calculator();
    it.write("prompts/reviewer.md", "Old words.").configure("prompts.dir = 'prompts'");
    it.run(&["--pause-after", "triage", "--coder", "spare", "--max-iterations", "2"]).exits(75);
    it.configure("limits.retries = 2");
    it.karajan(&["resume", "--pause-after", "test-writer"]).exits(75).never_says("keeps its own");
    it.write("prompts/reviewer.md", "New words.");
    it.configure("prompts.rules = 'Be brief.'\nroles.reviewer = 'spare'");
    let kept = "keeps its own prompts.rules, roles.reviewer, prompts/reviewer.md,";
    it.karajan(&["resume", "--pause-after", "coder"]).exits(75).says(kept);
    assert!(!it.prompt("coder.1.1").contains("Be brief."));
    it.karajan(&["resume", "--pause-after", "tester"]).exits(75).says(kept);
    it.forget_calls().karajan(&TAKE).exits(0).never_says("keeps its own").never_says("baseline");
    assert_eq!(it.calls(), ["reviewer.1.1 spare"]);
    assert!(it.prompt("reviewer.1.1").contains("New words."));
    it.forget_calls().karajan(&["resume", "--from", "coder"]).exits(0).never_says("keeps its own");
    assert_eq!(it.calls()[0], "coder.1.1 spare");
    assert!(it.prompt("coder.1.1").contains("Be brief."));
}

#[test]
fn a_key_lets_a_rejected_run_pass_without_another_attempt() {
    let it = calculator();
    it.write(".gitignore", "factor\n").write("factor", "1").commit("Ignore");
    it.script("coder", "put src/mul.sh 'echo $(($1 * $2 * $(cat factor)))'");
    it.run(&["--max-iterations", "1"]).exits(1);
    it.configure("workspace.copy = ['factor']").forget_calls();
    it.karajan(&["resume"]).exits(1).says("keeps its own workspace.copy");
    it.karajan(&TAKE).exits(0).says("1 test went from red to green");
    assert_eq!(it.roles(), "reviewer");
    assert_eq!(it.delivered_paths(), ["karajan.toml", "src/mul.sh", "tests/test_mul.sh"]);
}

#[test]
fn what_passed_under_the_old_settings_is_proved_again() {
    for pause in [&[][..], &["--pause-after", "tester"], &["--pause-after", "quality"]] {
        let it = calculator();
        it.write("strict", "#!/bin/sh\n[ ! -e src/mul.sh ] || grep -q '#' src/mul.sh\n");
        it.commit("Strict").run(&[pause, &["--max-iterations", "1"]].concat());
        assert_eq!(it.status()["proof"], "red_green");
        it.configure("workspace.build = './strict'");
        it.karajan(&TAKE).exits(1);
        assert!(it.status()["proof"].is_null(), "{pause:?}");
    }
}

#[test]
fn earlier_steps_and_the_base_are_measured_with_a_new_test_command() {
    let it = two_steps();
    it.write("run-more", it.read("run-tests").replace("name=\\\"", "name=\\\"more "))
        .commit("More");
    it.script("coder.2", "exit 75").run(&["--no-wait"]).exits(75);
    it.script("coder.2", "put src/neg.sh 'echo $((0 - $1))'");
    it.write("karajan.toml", "tests.command = './run-more {report}'\n");
    it.forget_calls().karajan(&TAKE).exits(0).says("2 tests went from red to green");
    assert_eq!(
        it.roles().replace("security reviewer", "reviewer security"),
        "coder reviewer security"
    );
    let report = it.karajan(&["report", "--json"]).exits(0).json();
    let proved = report["evidence"]["red_green"].as_array().unwrap();
    assert!(proved.iter().all(|test| test.as_str().unwrap().contains("more ")), "{proved:?}");
}

#[test]
fn settings_that_a_new_run_would_refuse_are_not_taken() {
    let it = calculator();
    it.run(&["--pause-after", "coder"]).exits(75);
    it.configure("tests.allow_rules = ['nonsense']").karajan(&TAKE).exits(2).says("nonsense");
    it.karajan(&["resume"]).exits(0).says("keeps its own tests.allow_rules");
}

#[test]
fn a_run_that_old_failures_blocked_begins_once_they_are_allowed() {
    let it = calculator();
    it.write("tests/test_old.sh", "false\n").commit("Fail");
    it.configure_user("tests.known_failures = 'block'").run(&[]).exits(1);
    it.configure("tests.known_failures = 'report'").karajan(&TAKE).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
}
