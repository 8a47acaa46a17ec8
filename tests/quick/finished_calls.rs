//! A call that finished is never made again, whatever happens while its files are stored.

use nix::sys::signal::{SIGINT, SIGKILL};

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox, wait_until};

const DELIVERED: [&str; 2] = ["src/mul.sh", "tests/test_mul.sh"];

/// git runs `trouble` whenever it stores `file`, until the test calls `release`.
fn troubled(file: &str, trouble: &str) -> Sandbox {
    let it = calculator();
    let stage = it.stage();
    let filter =
        format!("#!/bin/sh\nstage={stage:?}\n[ -e $stage/released ] || {{ {trouble}; }}\ncat\n");
    it.write("../bin/trouble", filter).write(".gitattributes", format!("{file} filter=trouble\n"));
    for (key, value) in [("clean", "trouble"), ("smudge", "cat"), ("required", "true")] {
        it.git(&["config", &format!("filter.trouble.{key}"), value]);
    }
    it.commit("Filter");
    it
}

/// Each call was made once, has both of its events, and is counted once.
#[track_caller]
fn assert_paid_once(it: &Sandbox, roles: &str) {
    assert_eq!(it.roles().replace("security reviewer", "reviewer security"), roles);
    let count = |name: &str| it.events().iter().filter(|it| it["event"] == name).count();
    let calls = it.calls().len();
    assert_eq!((count("replied"), count("called")), (calls, calls));
    assert_eq!(it.status()["usage"]["calls"], calls);
}

#[test]
fn a_signal_while_files_are_stored_costs_no_call() {
    for (file, signal, flags) in [
        ("src/mul.sh", SIGKILL, &[][..]),
        ("tests/test_mul.sh", SIGINT, &[]),
        ("src/mul.sh", SIGKILL, &["--in-place"]),
        ("src/mul.sh", SIGINT, &["--in-place"]),
    ] {
        let it = troubled(file, HOLD);
        let run = it.run_until_held(flags);
        run.signal(signal);
        it.release();
        run.wait();
        wait_until("git is gone", || it.survivors().is_empty());
        assert_eq!(it.status()["usage"]["calls"], it.calls().len());
        it.karajan(&["resume"]).exits(0).never_says("set aside");
        assert_paid_once(&it, "triage test-writer coder reviewer");
        assert_eq!(it.git(&["diff", "--name-only", "main", &it.branch()]), DELIVERED.join("\n"));
    }
}

#[test]
fn an_error_while_files_are_stored_costs_no_call() {
    for flags in [&[][..], &["--in-place"]] {
        let it = troubled("src/mul.sh", "exit 1");
        it.run(flags).exits(3).says("the coder is not called again");
        it.karajan(&["resume"]).exits(3).says("`--from coder` gives them up");
        it.release();
        it.karajan(&["resume"]).exits(0).never_says("set aside");
        assert_paid_once(&it, "triage test-writer coder reviewer");
    }
}

#[test]
fn no_racer_is_called_again() {
    let it = troubled("src/mul.sh", "exit 1");
    it.run(&["--race", "fake,spare"]).exits(3);
    it.release();
    it.karajan(&["resume"]).exits(0).says("won the race");
    assert_paid_once(&it, "triage test-writer coder coder reviewer");
    assert_eq!(it.delivered_paths(), DELIVERED);
}

#[test]
fn an_artifact_that_cannot_be_written_costs_no_call() {
    let it = calculator().unconfined();
    let exam = r#"put tests/test_more.sh '[ "$(sh src/mul.sh 12 11)" = 132 ]'"#;
    let snoop = r#"git cat-file --batch-all-objects --batch | grep -a 'sh 12 11' >"$stage/seen""#;
    it.script("coder", &format!("{snoop}; ls tests >>\"$stage/seen\"; {WRITES_CODE}"));
    let parts = [
        ("researcher", "research-summary.md", "echo 'Look in src/.'"),
        ("examiner", "exam-1.json", exam),
        ("reviewer", "review-notes.md", r#"echo '{"verdict": "approve", "summary": "Neat."}'"#),
    ];
    for (role, file, script) in parts {
        it.script(role, &format!("mkdir \"$stage/../repo/.karajan/latest/{file}\"; {script}"));
    }
    let mut outcome = it.run(&["--route", "feature", "--thorough"]);
    for (role, file, _) in parts {
        outcome.exits(3).says(&format!("the {role} is not called again"));
        it.shell(&format!("rmdir .karajan/latest/{file}")).exits(0);
        outcome = it.karajan(&["resume"]);
    }
    outcome.exits(0).says("the held-out tests pass");
    let roles = "researcher architect planner test-writer examiner coder reviewer security";
    assert_paid_once(&it, roles);
    assert_eq!(it.read(".karajan/research-summary.md"), "Look in src/.\n");
    assert!(it.read(".karajan/review-notes.md").contains("Neat."));
    assert_eq!(it.read("../stage/seen"), "test_add.sh\ntest_mul.sh\n");
}

#[test]
fn a_call_is_made_again_only_if_its_files_are_lost_or_given_up() {
    for flags in [&[][..], &["--from", "coder"]] {
        let it = troubled("src/junk", "exit 1");
        it.script("coder", "put src/junk x").run(&[]).exits(3);
        if flags.is_empty() {
            it.shell("rm -rf ~/karajan-workspaces").exits(0);
        } else {
            // Or the files could not be saved before they are replaced.
            it.release();
        }
        it.script("coder", WRITES_CODE).karajan(&[&["resume"], flags].concat()).exits(0);
        assert_paid_once(&it, "triage test-writer coder coder reviewer");
        assert_eq!(it.delivered_paths(), DELIVERED);
    }
}

#[test]
fn only_what_changed_after_the_reply_is_taken_for_the_users() {
    let it = troubled("src/mul.sh", "exit 1");
    it.run(&[]).exits(3);
    it.release();
    let worktree = it.status()["worktree"].as_str().unwrap().to_owned();
    it.shell(&format!("echo Mine. >>'{worktree}/README.md'")).exits(0);
    it.karajan(&["resume"]).exits(0).says("edits in the worktree (README.md) were set aside");
    assert_paid_once(&it, "triage test-writer coder reviewer");
}
