//! Runs outlast whatever cleans the checkout, and `clean` finds what a lost run left.

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox};

const CLEANERS: [&str; 4] =
    ["git clean -xfdq", "git clean -xffdq", "git stash -q --all", "rm -rf .karajan"];

fn run_count(it: &Sandbox) -> usize {
    it.karajan(&["list", "--json"]).exits(0).json().as_array().unwrap().len()
}

#[test]
fn a_run_goes_on_while_the_checkout_is_cleaned() {
    for cleaner in CLEANERS {
        let it = calculator();
        it.script("coder", &format!("echo before; {HOLD}; {WRITES_CODE}; echo after"));
        let run = it.run_until_held(&[]);
        it.shell(cleaner).exits(0);
        assert!(!it.repo.join(".karajan").exists(), "{cleaner}");
        it.release();
        run.wait().exits(0);
        assert!(it.read(".karajan/coder.log").contains("before\nafter"), "{cleaner}");
        assert_eq!(it.read(".karajan/task.md"), "Add mul\n");
        assert_eq!(it.git(&["add", "--all", "--verbose"]), "");
    }
}

#[test]
fn stopped_and_finished_runs_and_a_batch_outlast_it() {
    let it = two_steps();
    it.write("../list.md", "- [ ] Add mul\n").karajan(&["batch", "../list.md"]).exits(0);
    it.run(&["--pause-after", "planner"]).exits(75).says("repo/.karajan/runs/2");
    let plan = format!(".karajan/runs/{}/plan.json", it.status()["run"].as_str().unwrap());
    it.write(&plan, it.read(&plan).replace("In src/mul.sh.", "Mind the gap."));
    for cleaner in CLEANERS {
        it.shell(cleaner).exits(0);
        assert_eq!(run_count(&it), 2, "{cleaner}");
        assert_eq!(it.read(".karajan/plan.json"), it.read(&plan));
    }
    it.shell(CLEANERS[0]).exits(0);
    it.forget_calls().karajan(&["batch", "../list.md"]).exits(0);
    it.karajan(&["resume"]).exits(0);
    assert!(it.roles().starts_with("test-writer coder test-writer coder "));
    assert!(it.prompt("coder.1.1").contains("Mind the gap."));
}

#[test]
fn the_runs_of_an_earlier_release_are_taken_in_beside_another_tools_files() {
    for theirs in [
        "true",
        "echo sessions >.karajan/.gitignore; mkdir .karajan/runs/theirs; echo 1 >.karajan/runs/theirs/a",
    ] {
        let it = calculator();
        it.run(&["--pause-after", "coder"]).exits(75);
        let as_before = "rm .karajan/runs; mv .git/karajan-runs/project .karajan/runs
                         rm ~/karajan-workspaces/*/owner.json";
        it.shell(&format!("{as_before}; {theirs}")).exits(0);
        let worktree = it.status()["worktree"].clone();
        assert!(worktree.is_string() && it.read(".karajan/latest/task.md") == "Add mul\n");
        assert_eq!(it.repo.join(".karajan/runs/theirs/a").exists(), theirs != "true");
        assert_eq!((run_count(&it), it.git(&["status", "-s", ".karajan/runs"])), (1, "".into()));
        it.shell(CLEANERS[0]).exits(0);
        it.forget_calls().karajan(&["resume"]).exits(0);
        assert_eq!(it.roles(), "reviewer");
    }
}

#[test]
fn runs_that_the_user_committed_or_linked_elsewhere_stay_there() {
    let it = calculator();
    it.run(&[]).exits(0);
    it.shell(
        "rm .karajan/runs; mv .git/karajan-runs/project .karajan/runs; git add -f .karajan/runs",
    )
    .exits(0);
    it.commit("Keep a run").run(&[]).exits(0);
    assert_eq!((run_count(&it), it.git(&["status", "-s"])), (2, "".into()));

    let it = calculator();
    it.shell("mkdir ../elsewhere; ln -s ../elsewhere .karajan; echo .karajan >.git/info/exclude")
        .exits(0);
    it.run(&[]).exits(0);
    it.shell("test -f ../elsewhere/runs/2*/report.md && test ! -e .git/karajan-runs").exits(0);
}

#[test]
fn the_sandbox_hides_the_runs_where_they_really_are() {
    let it = calculator();
    let look = r#"cat "$stage"/../repo/.git/karajan-runs/*/*/task.md >"$stage/seen" 2>&1"#;
    it.script("coder", &format!("{look}; {WRITES_CODE}")).run(&[]).exits(0);
    assert!(it.read("../stage/seen").contains("task.md: "), "{}", it.read("../stage/seen"));
}

#[test]
fn clean_removes_what_a_lost_run_left_and_nothing_of_other_runs() {
    let mut it = calculator();
    it.run(&["--pause-after", "coder"]).exits(75);
    let lost = it.status()["run"].as_str().unwrap().to_owned();
    it.shell("git worktree add -q ../linked; git clone -q . ../other").exits(0);
    for checkout in ["linked", "other"] {
        it.dir = it.root.join(checkout);
        it.run(&["--pause-after", "coder"]).exits(75);
    }
    it.dir = it.repo.clone();
    it.shell(&format!(
        "rm -r .karajan/runs/{lost}; cd ~/karajan-workspaces/{lost}/karajan-*; echo Mine. >notes"
    ))
    .exits(0);
    it.karajan(&["clean"]).exits(0).says(&format!("Kept {lost}: its journal is gone"));
    let sweep = it.karajan(&["clean", "--force", "--json"]).exits(0).json();
    assert_eq!(sweep["removed"], serde_json::json!([lost]));
    it.shell(&format!("cd ~/karajan-workspaces; grep -r Mine. {lost}.kept; rm -r {lost}.kept"))
        .exits(0);
    let left = it
        .shell("ls ~/karajan-workspaces | grep -v ^reused-; git for-each-ref refs/karajan")
        .exits(0);
    assert_eq!(left.never_says(&lost).stdout.lines().count(), 3);
}
