//! Time in which Karajan is suspended counts towards no limit.

use std::time::Duration;

use nix::sys::signal::{SIGCONT, SIGHUP, SIGSTOP};

use crate::support::calculator::*;
use crate::support::{Background, HOLD, Outcome, Sandbox};

/// Suspends a run that is held, and lets its child go on meanwhile.
fn suspend(it: &Sandbox, run: Background, seconds: u64) -> Outcome {
    run.signal(SIGSTOP);
    it.release();
    std::thread::sleep(Duration::from_secs(seconds));
    run.signal(SIGCONT);
    run.wait()
}

#[test]
fn a_suspension_counts_towards_no_time_out_and_no_budget() {
    let it = calculator();
    it.configure("[limits]\ntimeouts.coder = '10s'\nidle_timeout = '10s'\nmax_time = '15s'");
    // It cannot get rid of its output while Karajan stands still.
    it.script("coder", &format!("{HOLD}; seq 200000 >&2; {WRITES_CODE}"));
    suspend(&it, it.run_until_held(&[]), 16).exits(0).never_says("timed out");
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
    let suspended: u64 = it.events().iter().filter_map(|it| it["suspended_ms"].as_u64()).sum();
    assert!(suspended > 15_000, "{suspended}");
    assert!(it.status()["usage_by_role"]["coder"]["duration_ms"].as_u64().unwrap() < 10_000);
}

#[test]
fn tests_that_ran_during_a_suspension_are_timed_again_before_a_limit_is_set() {
    let it = calculator();
    let test = format!("stage=$HOME/../stage; echo run >>\"$stage/runs\"; {HOLD}");
    it.write("tests/test_slow.sh", test).commit("Add a slow test");
    suspend(&it, it.run_until_held(&["--pause-after", "triage"]), 3).exits(75);
    assert_eq!(it.read("../stage/runs"), "run\nrun\n");
}

/// Writing to `/dev/full` fails, as it does to a terminal that is gone.
#[cfg(target_os = "linux")]
#[test]
fn a_call_that_ended_during_a_suspension_outlasts_the_terminal() {
    let it = calculator();
    it.script("coder", &format!("{HOLD}; {WRITES_CODE}"));
    let mut command = it.program("sh");
    let script = r#"exec "$0" run --json 'Add mul' >/dev/full 2>&1"#;
    command.args(["-c", script, env!("CARGO_BIN_EXE_karajan")]);
    let run = Background::start(command);
    it.wait_until_held();
    run.signal(SIGSTOP);
    it.release();
    let is_gone = || !it.survivors().iter().any(|process| process.contains("agent.sh"));
    crate::support::wait_until("the coder has ended", is_gone);
    run.signal(SIGHUP).signal(SIGCONT).signal(SIGHUP);
    run.wait().exits(129);
    it.karajan(&["resume"]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
}

#[test]
fn a_hangup_that_is_ignored_stops_nothing() {
    let it = calculator();
    it.script("coder", &format!("{HOLD}; {WRITES_CODE}"));
    let mut command = it.program("sh");
    command.args(["-c", r#"trap '' HUP; exec "$0" run 'Add mul'"#, env!("CARGO_BIN_EXE_karajan")]);
    let run = Background::start(command);
    it.wait_until_held();
    run.signal(SIGHUP);
    it.release();
    run.wait().exits(0);
}

/// `script` gives the run a terminal, which closes when `script` is killed.
#[cfg(target_os = "linux")]
#[test]
fn a_run_with_live_lines_ends_in_order_when_its_terminal_closes() {
    let it = calculator();
    it.script("coder", HOLD);
    let mut command = it.program("script");
    command.args(["-qc", r#"exec "$PROGRAM" run 'Add mul'"#, "/dev/null"]);
    command.env("PROGRAM", env!("CARGO_BIN_EXE_karajan")).env("TERM", "xterm");
    let terminal = Background::start(command);
    it.wait_until_held();
    drop(terminal);
    crate::support::wait_until("the run has ended", || it.survivors().is_empty());
    assert_eq!(it.events().last().unwrap()["exit_code"], 129);
    assert!(!it.read(".karajan/report.md").is_empty());
}
