//! Agents that crash, hang, talk nonsense or run into a limit.

use crate::support::calculator::*;
use crate::support::wait_until;

#[test]
fn an_unusable_reply_is_asked_for_again_from_the_same_role() {
    let it = calculator();
    it.reply("reviewer.1.1", "Looks great, ship it!");
    it.run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer reviewer");
    assert!(it.prompt("reviewer.1.2").contains("Your last reply could not be used"));
}

#[test]
fn exit_0_without_a_result_fails_the_run_and_resume_pays_for_nothing_twice() {
    let it = calculator();
    it.script("reviewer", "true");
    it.run(&[]).exits(3).says("karajan resume");
    assert_eq!(it.status()["state"], "failed");
    it.unscript("reviewer").forget_calls().karajan(&["resume"]).exits(0);
    assert_eq!(it.calls(), ["reviewer.1.3 fake"]);
}

#[test]
fn a_crash_is_on_the_record_and_its_retry_starts_from_a_known_tree() {
    let it = calculator();
    it.script("coder.1.1", "put half.sh 'ech'; echo 'out of memory' >&2; exit 9");
    it.run(&[]).exits(0).says("out of memory");
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
    assert!(it.events().iter().any(|event| event["role"] == "coder" && event["exit_code"] == 9));
    assert!(it.read(".karajan/coder.log").contains("out of memory"));

    it.configure("limits.retries = 0").forget_calls();
    it.run(&[]).exits(3);
    assert_eq!(it.roles(), "triage test-writer coder");
}

#[test]
fn a_hanging_agent_times_out_and_a_longer_time_out_counts_on_resume() {
    let it = calculator();
    it.configure("limits = { retries = 0, timeouts.coder = '300ms' }")
        .script("coder.1.1", "sleep 600");
    it.run(&[]).exits(3).says("timed out").says("[limits.timeouts]");
    assert_eq!(it.survivors(), [""; 0]);
    it.write("karajan.toml", "").script("coder", &format!("sleep 0.5; {WRITES_CODE}"));
    it.karajan(&["resume"]).exits(0);
}

#[test]
fn a_suite_that_never_ends_with_the_change_is_a_time_out() {
    let it = calculator();
    it.configure("limits.timeouts.tester = '3s'")
        .script("test-writer", "put tests/test_mul.sh 'sleep 600'");
    it.run(&["--max-iterations", "1"]).exits(1).says("did not run to the end");
    assert_eq!(it.survivors(), [""; 0]);
}

#[test]
fn a_usage_limit_fails_over_and_benches_the_agent_for_later_roles() {
    let it = calculator();
    it.configure("roles.default = ['fake', 'spare']").script("fake:test-writer", "exit 75");
    it.run(&[]).exits(0);
    let calls = [
        "triage.1.1 fake",
        "test-writer.1.1 fake",
        "test-writer.1.2 spare",
        "coder.1.1 spare",
        "reviewer.1.1 spare",
    ];
    assert_eq!(it.calls(), calls);
}

#[test]
fn with_no_agent_left_a_limit_pauses_or_waits() {
    let it = calculator();
    it.script("coder.1.1", "exit 75");
    it.run(&["--no-wait"]).exits(75).says("usage limit").says("karajan resume");
    assert_eq!(it.status()["state"], "paused");
    it.karajan(&["resume"]).exits(0);

    let reset = r#"echo "usage limit reached|$(($(date +%s) + 2))" >&2; exit 75"#;
    it.script("coder.1.1", reset).run(&[]).exits(0).says("waiting until");
}

#[test]
fn a_wait_can_be_interrupted_and_resumed_at_once_with_another_agent() {
    let it = calculator();
    it.script("fake:coder", "exit 75");
    let run = it.start(&["run", "Add mul"]);
    wait_until("it waits", || it.events().iter().any(|event| event["event"] == "waiting"));
    run.signal(nix::sys::signal::SIGINT);
    run.wait().exits(130);
    it.karajan(&["resume", "--coder", "spare"]).exits(0);
}

#[test]
fn an_edit_made_while_a_run_in_place_waits_survives_an_interrupt() {
    let it = calculator();
    let run = it.script("coder", "exit 75").start(&["run", "Add mul", "--in-place"]);
    wait_until("it waits", || it.events().iter().any(|event| event["event"] == "waiting"));
    it.write("README.md", "Mine.");
    run.signal(nix::sys::signal::SIGINT);
    run.wait().exits(130);
    let attempts = it.branch().replace("karajan/", "refs/karajan/attempts/");
    assert_eq!(it.git(&["show", &format!("{attempts}:README.md")]), "Mine.");
}

#[test]
fn a_spent_budget_pauses_before_the_next_call() {
    let it = calculator();
    it.write("karajan.toml", format!("{}limits.max_time = '1ms'\n", FILES[0].1));
    it.run(&[]).exits(75).says("limits.max_time");
    it.karajan(&["resume"]).exits(75);
    assert_eq!(it.roles(), "");
    it.git(&["checkout", "karajan.toml"]);
    it.karajan(&["resume"]).exits(0);
}

#[test]
fn a_configured_check_that_talks_nonsense_fails_the_run_and_is_not_the_coders_fault() {
    let it = calculator();
    it.configure(
        "quality.checks = [{ name = 'odd', command = 'echo nonsense', format = 'sarif' }]",
    );
    it.run(&[]).exits(3).says("odd");
    assert_eq!(it.roles(), "triage test-writer coder");
}

#[test]
fn a_git_that_fails_to_diff_is_never_a_pass() {
    let it = calculator();
    let git = which::which("git").unwrap();
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *diff-tree*) echo broken >&2; exit 128;; esac\nexec {git:?} \"$@\"\n"
    );
    it.write("../bin/git", script);
    it.run(&[]).exits(3).says("broken");
}

#[test]
fn a_suite_that_broke_since_its_baseline_was_cached_is_no_agents_fault() {
    let it = calculator();
    let guarded = FILES[1].1.replacen('\n', "\n[ ! -e ~/broken ] || exit 127\n", 1);
    it.write("run-tests", guarded).commit("Depend on the machine").run(&[]).exits(0);
    it.write("../home/broken", "").forget_calls();
    it.run(&[]).exits(3).says("cannot be run before any change");
    it.shell("rm ~/broken").exits(0);
    it.karajan(&["resume"]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
}

#[test]
fn where_old_failures_block_the_baseline_is_never_recalled() {
    let it = calculator();
    it.write("tests/test_machine.sh", "[ ! -e ~/broken ]");
    it.configure("tests.known_failures = 'block'").run(&[]).exits(0);
    it.write("../home/broken", "").forget_calls();
    it.run(&[]).exits(1).says("tests fail before any change");
    assert_eq!(it.roles(), "");
}

#[test]
fn an_agent_that_does_nothing_is_stopped_and_the_hint_names_that_limit() {
    let it = calculator();
    it.configure("limits.idle_timeout = '2s'\nlimits.retries = 0").script("triage", "sleep 60");
    it.run(&[]).exits(3).says("went silent").says("raise limits.idle_timeout");
}
