//! `sync`: a moving base, conflicts, and other people's commits on the branch.

use crate::publishing::on_github;
use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox};

const WRITES_README: &str = "put README.md 'It multiplies.'";
const RESOLVES: &str = "put README.md 'It adds and multiplies.'";

/// An accepted run, which has also changed the README.
fn accepted(it: Sandbox, flags: &[&str]) -> Sandbox {
    it.script("coder", &format!("{WRITES_CODE}; {WRITES_README}")).run(flags).exits(0);
    it.forget_calls();
    it
}

fn with_conflict() -> Sandbox {
    let it = accepted(calculator(), &[]);
    it.write("README.md", "It adds.\n").commit("Describe it");
    it
}

/// The author and the subject of each commit of the newest run's branch that `main` lacks.
fn history(it: &Sandbox) -> String {
    it.git(&["log", "--reverse", "--format=%an: %s", &format!("main..{}", it.branch())])
}

#[test]
fn a_clean_sync_is_a_new_run_that_costs_no_call() {
    let it = two_steps();
    it.run(&[]).exits(0);
    let (first, steps, journal) = (it.status(), history(&it), it.read(".karajan/events.jsonl"));
    let id = first["run"].as_str().unwrap();
    it.forget_calls().karajan(&["sync"]).exits(0).says("is on the newest commit of main");
    it.write("NEWS", "None.\n").commit("Add news");
    let checkout = it.checkout();
    it.karajan(&["sync"]).exits(0).says("red to green").says("not reviewed again");

    let second = it.status();
    assert_eq!((&second["parent"], &second["branch"]), (&first["run"], &first["branch"]));
    assert_eq!(second["base"], it.git(&["rev-parse", "main"]));
    assert_eq!(second["tree"], it.git(&["rev-parse", &format!("{}^{{tree}}", it.branch())]));
    assert_eq!((history(&it), it.calls().len(), it.checkout()), (steps, 0, checkout));
    assert_eq!(
        it.read(&format!(".karajan/runs/{id}/events.jsonl")).get(..journal.len()),
        Some(&*journal)
    );
    it.karajan(&["resume", id, "--note", "More."]).exits(2).says(second["run"].as_str().unwrap());
    it.karajan(&["clean", id]).exits(0).says("Removed");
    assert_eq!(it.karajan(&["sync", "--json"]).exits(0).json()["run"], second["run"]);
}

#[test]
fn apply_points_to_sync_and_then_takes_its_result() {
    let it = with_conflict();
    let id = it.status()["run"].as_str().unwrap().to_owned();
    it.karajan(&["apply"]).exits(1).says(&format!("karajan sync {id}"));
    it.script("coder", RESOLVES).karajan(&["sync", &id]).exits(0).says("resolved the conflicts");
    assert!(it.prompt("coder.1.1").contains("Merge conflict in README.md"));
    assert_eq!((it.roles().as_str(), history(&it).as_str()), ("coder reviewer", "Test: Add mul"));
    it.karajan(&["apply", &id]).exits(0);
    assert_eq!(it.read("README.md"), "It adds and multiplies.\n");
}

#[test]
fn markers_that_no_test_notices_are_never_delivered() {
    let it = with_conflict();
    let before = it.git(&["rev-parse", &it.branch()]);
    it.script("coder.1.1", "true").script("coder", "grep -v '^[<>]' README.md >r; mv r README.md");
    it.karajan(&["sync"]).exits(1).says("README.md is still in conflict");
    assert_eq!(it.git(&["rev-parse", &it.branch()]), before);
    it.forget_calls().karajan(&["sync"]).exits(1);
    assert!(it.calls().is_empty());
    it.script("coder", RESOLVES).karajan(&["resume", "--note", "Keep both."]).exits(0);
    assert_eq!(it.delivered("README.md"), "It adds and multiplies.");
}

#[test]
fn a_change_that_merges_cleanly_and_breaks_a_new_test_goes_to_the_coder() {
    let it = accepted(calculator(), &[]);
    it.write("tests/test_headers.sh", "for f in src/*; do grep -q '^#' \"$f\" || exit 1; done\n");
    it.write("src/add.sh", "# Adds.\necho $(($1 + $2))\n").commit("Demand headers");
    it.script("coder", "echo '# Multiplies.' >>src/mul.sh").karajan(&["sync"]).exits(0);
    assert!(it.prompt("coder.1.1").contains("tests/test_headers.sh fails"));
    assert_eq!(it.roles(), "coder reviewer");
}

#[test]
fn red_is_measured_on_the_new_base() {
    let it = accepted(calculator(), &[]);
    it.write("src/mul.sh", "echo $(($2 * $1))\n").commit("Add mul too");
    it.script("coder", WRITES_CODE)
        .karajan(&["sync"])
        .exits(1)
        .says("no test fails on main without");
    assert_eq!(it.roles(), "coder");
}

#[test]
fn a_change_that_was_merged_needs_no_sync() {
    let it = accepted(calculator(), &[]);
    it.git(&["merge", "--squash", &it.branch()]);
    it.commit("Squash").karajan(&["sync"]).exits(0).says("main has the change already");
}

#[test]
fn a_conflict_in_tests_needs_the_arbiter_only_if_a_side_loses_something() {
    let ours = r#"[ "$(sh src/mul.sh 2 3)" = 6 ]"#;
    let theirs = r#"[ "$(sh src/add.sh 1 1)" = 2 ]"#;
    let it = calculator();
    it.script("test-writer", &format!("echo '{ours}' >>tests/test_add.sh")).run(&[]).exits(0);
    it.shell(&format!("echo '{theirs}' >>tests/test_add.sh")).exits(0);
    let without =
        |pattern| format!("grep -v '{pattern}' tests/test_add.sh >t; mv t tests/test_add.sh");
    it.commit("Test more").forget_calls();
    it.script("coder.1.1", &without("^[<=>]\\| 1 1")).script("coder", &without("^[<=>]"));
    it.karajan(&["sync"]).exits(0);
    assert_eq!(it.roles(), "coder arbiter coder reviewer");
    assert!(it.delivered("tests/test_add.sh").ends_with(&format!("{ours}\n{theirs}")));
}

#[test]
fn commits_here_and_on_the_remote_are_both_kept() {
    let it = accepted(on_github(calculator()), &["--pr"]);
    let branch = it.branch();
    let commit = "git add -A; git commit -qm Edit; git rev-parse HEAD";
    let elsewhere = |branch, script| {
        let clone =
            format!("rm -rf ../other; git clone -qb {branch} ../remote ../other; cd ../other");
        it.shell(&format!("{clone}; {script}; {commit}; git push -q")).exits(0).stdout
    };
    let theirs = [elsewhere(&*branch, "echo Theirs >README.md"), elsewhere("main", "echo 1 >NEWS")];
    let mine = it.shell(&format!("git switch -q {branch}; echo Mine >README.md; {commit}")).stdout;
    it.karajan(&["sync"]).exits(2).says("is checked out");
    it.shell("git switch -q main; echo 1 >PRIVATE; git add -A; git commit -qm Private").exits(0);
    it.script("coder", RESOLVES).karajan(&["sync"]).exits(0).says("2 commits by others");
    let pushed = it.git(&["-C", "../remote", "log", "--format=%H%n%s", &branch]);
    assert!(
        [&theirs[0], &theirs[1], &mine].iter().all(|commit| pushed.contains(*commit)),
        "{pushed}"
    );
    assert!(
        !pushed.contains("Private") && pushed.starts_with(it.status()["commit"].as_str().unwrap())
    );
}

#[test]
fn onto_leaves_the_old_base_behind_and_keeps_each_author() {
    let it = calculator();
    it.git(&["switch", "--quiet", "--create", "topic"]);
    it.write("TOPIC", "Unrelated.\n").commit("Start a topic");
    let it = accepted(it, &[]);
    let bobs = "echo Bob >AUTHORS; git add -A; git -c user.name=Bob commit -qm Sign";
    it.shell(&format!("git switch -q {}; {bobs}; git switch -q main", it.branch())).exits(0);
    it.write("README.md", "It adds.\n").commit("Describe it");
    it.karajan(&["sync", "--onto", "nowhere"]).exits(2).says("is no branch or commit");
    it.script("coder", RESOLVES).karajan(&["sync", "--onto", "main"]).exits(0);
    assert_eq!(history(&it), "Test: Add mul\nBob: Sign");
    assert_eq!(it.delivered_paths(), ["AUTHORS", "README.md", "src/mul.sh", "tests/test_mul.sh"]);
    it.karajan(&["sync"]).exits(0).says("is on the newest commit of main");
}

#[test]
fn a_killed_sync_goes_on_and_a_later_note_adds_a_commit() {
    let it = with_conflict();
    it.script("coder", RESOLVES)
        .script("reviewer", &format!(r#"{HOLD}; echo '{{"verdict": "approve"}}'"#));
    let sync = it.start(&["sync"]);
    it.wait_until_held();
    it.karajan(&["sync"]).exits(2).says("is still running");
    drop(sync);
    it.release();
    it.karajan(&["sync"]).exits(0);
    assert_eq!(it.roles(), "coder reviewer reviewer");
    let synced = it.git(&["rev-parse", &it.branch()]);
    it.script("coder", "put NEWS More").script("test-writer", "true");
    it.karajan(&["resume", "--note", "Add news."]).exits(0);
    assert_eq!(it.git(&["rev-parse", &format!("{}^", it.branch())]), synced);
}

#[test]
fn only_an_accepted_run_from_a_branch_is_synced() {
    let it = calculator();
    it.git(&["switch", "--quiet", "--detach"]);
    it.run(&["--pause-after", "triage"]).exits(75);
    it.karajan(&["sync"]).exits(2).says("is paused, not accepted");
    it.karajan(&["resume"]).exits(0);
    it.karajan(&["sync"]).exits(2).says("--onto");
}

#[test]
fn each_rebased_commit_keeps_its_own_part_of_a_file_in_conflict() {
    let it = two_steps();
    it.script("coder.1", &format!("{WRITES_CODE}; echo Mul >>README.md"));
    it.script("coder.2", "put src/neg.sh 'echo $((0 - $1))'; echo Neg >>README.md");
    it.run(&[]).exits(0);
    it.write("README.md", "A calculator.\nSub\n").commit("Describe sub");
    let resolves = "grep -v '^[<=>]' README.md >r; mv r README.md";
    it.script("coder.1", resolves).karajan(&["sync"]).exits(0);
    assert_eq!(
        it.git(&["show", &format!("{}^:README.md", it.branch())]),
        "A calculator.\nMul\nSub"
    );
    assert_eq!(history(&it).lines().count(), 2);
    it.commit("Go on").karajan(&["sync"]).exits(0).says("resolved the conflicts");
}

#[test]
fn uncommitted_work_stays_the_base() {
    let it = calculator();
    it.write("NOTES", "Mine.\n");
    let it = accepted(it, &["--include-uncommitted"]);
    it.shell("echo 1 >NEWS; git add NEWS; git commit -qm News").exits(0);
    it.karajan(&["sync"]).exits(0);
    it.karajan(&["sync"]).exits(0).says("is on the newest commit");
    it.karajan(&["diff"]).exits(0).never_says("NOTES");
    it.write("NOTES", "Mine, edited.\n").karajan(&["apply"]).exits(0);
}

#[test]
fn the_run_of_an_open_pull_request_is_removed_only_on_request() {
    let it = calculator();
    it.configure("limits.keep_runs = 1");
    let it = accepted(on_github(it), &["--pr"]);
    let branch = it.branch();
    it.run(&[]).exits(0);
    it.karajan(&["sync", &branch]).exits(0);
    it.karajan(&["clean"]).exits(0);
    it.karajan(&["sync", &branch]).exits(2).says(&format!("--base-branch {branch}"));
}

#[test]
fn a_commit_that_was_dropped_from_the_base_is_left_behind() {
    let it = calculator();
    it.write("MISTAKE", "Oops.\n").commit("Slip");
    let it = accepted(it, &[]);
    it.git(&["reset", "--quiet", "--hard", "HEAD^"]);
    it.karajan(&["sync"]).exits(0);
    assert_eq!(history(&it), "Test: Add mul");
}
