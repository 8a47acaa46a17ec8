//! What is kept of old runs, and that a stored run stays readable.

use crate::support::calculator::*;
use crate::support::{Outcome, Sandbox};

fn states(it: &Sandbox) -> String {
    let runs = it.karajan(&["list", "--json"]).exits(0).json();
    let states: Vec<_> =
        runs.as_array().unwrap().iter().map(|run| run["state"].as_str().unwrap()).collect();
    states.join(" ")
}

#[test]
fn old_runs_are_compressed_and_still_read_and_resumed() {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; seq 20000"));
    it.run(&[]).exits(0);
    let old = it.status()["run"].as_str().unwrap().to_owned();
    it.run(&[]).exits(0);
    assert!(it.repo.join(format!(".karajan/runs/{old}/coder.log.zst")).exists());
    it.karajan(&["logs", &old]).exits(0).says("\n19999\n");
    it.karajan(&["report", &old]).exits(0).says("Accepted");
    it.karajan(&["resume", &old, "--from", "coder"]).exits(0);
}

#[test]
fn nothing_is_pruned_that_is_resumable_or_exists_nowhere_else() {
    let it = calculator();
    it.configure("limits.keep_runs = 1");
    it.run(&["--pause-after", "coder"]).exits(75);
    it.script("coder.1.1", WRITES_WRONG_CODE).run(&["--max-iterations", "1"]).exits(1);
    it.unscript("coder.1.1").run(&[]).exits(0);
    it.git(&["branch", "-D", &it.branch()]);
    it.run(&[]).exits(0);
    let pruned = it.branch();
    it.run(&[]).exits(0);
    assert_eq!(states(&it), "accepted accepted rejected paused");

    it.karajan(&["clean"])
        .exits(0)
        .says("Removed 1 run")
        .says("on no branch")
        .says("can be resumed");
    it.karajan(&["clean", "--force"]).exits(0).says("Removed 3 runs");
    assert_eq!(states(&it), "");
    assert_eq!(it.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(it.git(&["for-each-ref", "refs/karajan"]), "");
    assert_eq!(it.git(&["branch", "--list", "karajan/*"]).lines().count(), 2);
    it.git(&["rev-parse", "--verify", &pruned]);
}

/// A feature run that was paused in its second step. Never make this fixture again: add another.
fn stored_run_of_format_1() -> Sandbox {
    let it = two_steps();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");
    let script = r#"git fast-import --quiet --force <"$0/repository.txt"; git reset --quiet --hard
                    mkdir .karajan; echo '*' >.karajan/.gitignore; cp -R "$0/runs" .karajan"#;
    Outcome::from(it.program("sh").args(["-ec", script, fixture]).output().unwrap()).exits(0);
    it
}

#[test]
fn a_run_of_format_1_opens_and_resumes() {
    let it = stored_run_of_format_1();
    assert_eq!((states(&it).as_str(), &it.status()["step"]), ("paused", &2.into()));
    it.karajan(&["report"]).exits(0).says("2. Add neg");
    it.karajan(&["diff"]).exits(0).says("tests/test_neg.sh");
    it.karajan(&["logs"]).exits(0).says("2 by 3 is not");
    it.karajan(&["resume"]).exits(0).says("2 tests went from red to green");
    assert_eq!(
        it.roles().replace("security reviewer", "reviewer security"),
        "coder reviewer security"
    );
}

#[test]
fn a_run_of_a_later_format_is_refused_and_kept() {
    let it = stored_run_of_format_1();
    let journal = format!(".karajan/runs/{}/events.jsonl", it.status()["run"].as_str().unwrap());
    it.write(&journal, it.read(&journal).replace(r#""format":1"#, r#""format":99"#));
    it.karajan(&["resume"]).exits(2).says("format 99").says("upgrade");
    it.karajan(&["clean"]).exits(0).says("Removed 0 runs");
}
