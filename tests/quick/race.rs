//! Several coders on one set of tests.

use nix::sys::signal::SIGKILL;

use crate::support::calculator::*;
use crate::support::{HOLD, wait_until};

const RACE: [&str; 2] = ["--race", "fake,spare"];

#[test]
fn coders_work_at_the_same_time_and_the_right_one_is_delivered() {
    let it = calculator();
    let meet = |own, other| {
        format!(r#"touch "$stage/{own}"; until [ -e "$stage/{other}" ]; do sleep 0.02; done"#)
    };
    it.script("fake:coder", &format!("{}; {WRITES_WRONG_CODE}", meet("a", "b")))
        .script("spare:coder", &format!("{}; {WRITES_CODE}; echo Multiplied.", meet("b", "a")));
    it.run(&RACE).exits(0).says("spare won the race");
    assert_eq!(it.roles().matches("test-writer").count(), 1);
    assert_eq!(it.delivered("src/mul.sh"), "echo $(($1 * $2))");
    assert!(it.read(".karajan/report.md").contains("after the coder's 3 attempts"));
    assert!(it.read(".karajan/coder-output.diff").contains("$1 * $2"));
    assert_eq!(it.git(&["worktree", "list"]).lines().count(), 1);
    it.karajan(&["logs", "--role", "coder"]).exits(0).says("==> coder.2 <==").says("Multiplied.");
}

#[test]
fn the_fewest_findings_win_and_then_the_smallest_diff() {
    let it = calculator();
    it.script("fake:coder", &format!("{WRITES_CODE}; echo '# Multiplies.' >>src/mul.sh"));
    it.run(&RACE).exits(0).says("spare won the race");
    it.configure("quality.checks = [{ name = 'doc', command = '[ ! -e src/mul.sh ] || grep -q Multiplies src/mul.sh' }]");
    it.run(&RACE).exits(0).says("fake won the race");
}

#[test]
fn one_racers_crash_or_limit_does_not_end_the_race() {
    for trouble in ["exit 9", "exit 75"] {
        let it = calculator();
        it.configure("roles.reviewer = 'spare'").script("fake:coder", trouble);
        it.run(&RACE).exits(0).says("spare won the race");
    }
}

#[test]
fn without_a_winner_it_is_rejected_or_resumable() {
    let it = calculator();
    it.script("coder", WRITES_WRONG_CODE);
    it.run(&[RACE[0], RACE[1], "--max-iterations", "1"]).exits(1).says("no racer passed");
    it.script("coder", WRITES_CODE).karajan(&["resume", "--note", "Multiply."]).exits(0);

    it.script("fake:coder", WRITES_WRONG_CODE).script("spare:coder", "exit 9");
    it.run(&RACE).exits(3);
    it.unscript("spare:coder").forget_calls().karajan(&["resume"]).exits(0);
    assert_eq!(it.calls(), ["coder.1.3 spare", "reviewer.1.1 fake"]);
}

#[test]
fn a_killed_race_of_two_steps_resumes_without_paying_the_finished_racer_again() {
    let it = two_steps();
    it.script("spare:coder", &format!("{HOLD}; echo 'Too late.'"));
    let run = it.run_until_held(&RACE);
    wait_until("one racer has finished", || it.events().iter().any(|it| it["event"] == "finished"));
    run.signal(SIGKILL);
    run.wait();
    it.release();
    it.forget_calls().karajan(&["resume"]).exits(0);
    assert!(
        !it.calls().contains(&"coder.1.1 fake".into())
            && it.calls().contains(&"coder.2.1 spare".into())
    );
    assert_eq!((it.delivered_paths().len(), it.survivors().len()), (4, 0));
}

#[test]
fn a_stopped_race_can_go_on_with_one_coder() {
    let it = calculator();
    it.script("coder", "exit 9").run(&["--race", "fake,fake:big"]).exits(3);
    it.script("spare:coder", WRITES_CODE).karajan(&["resume", "--coder", "spare"]).exits(0);
}
