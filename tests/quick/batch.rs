//! A checklist of tasks.

use nix::sys::signal::SIGKILL;

use crate::publishing::on_github;
use crate::support::calculator::*;
use crate::support::{Sandbox, wait_until};

/// Chores, which take two calls each. The coder notes its task, and fails those that say so.
fn backlog(tasks: usize) -> Sandbox {
    let it = calculator();
    let items: String = (1..=tasks).map(|number| format!("- [ ] Task {number}.\r\n")).collect();
    let coder = r#"task=$(grep '^Task ' "$stage/$$.prompt"); echo "$task" >>"$stage/tasks"
                   [ ! -e "$stage/$task" ] || . "$stage/$task"; put README.md "$task""#;
    it.write("../backlog.md", format!("\u{feff}{items}- [x] Task 0.\r\n")).script("coder", coder);
    it
}

fn batch<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["batch", "../backlog.md", "--route", "chore"], flags].concat()
}

fn tasks_begun(it: &Sandbox) -> Vec<String> {
    let tasks = fs_err::read_to_string(it.stage().join("tasks")).unwrap_or_default();
    tasks.lines().map(str::to_owned).collect()
}

#[test]
fn twenty_tasks_at_four_jobs_survive_a_kill() {
    let it = backlog(20);
    it.configure("limits.keep_runs = 3");
    let first = it.start(&batch(&["--jobs", "4"]));
    wait_until("it is half done", || tasks_begun(&it).len() >= 10);
    first.signal(SIGKILL);
    first.wait();
    it.karajan(&batch(&["--jobs", "4"])).exits(0).says("20 of 20 tasks accepted");
    let branches = it.git(&["branch", "--list", "--format=%(subject)", "karajan/*"]);
    assert_eq!(branches.lines().collect::<std::collections::BTreeSet<_>>().len(), 20);
    assert_eq!(branches.lines().count(), 20);
    assert!(tasks_begun(&it).len() <= 20 + 4, "only the calls in flight are made again");
    assert_eq!(it.survivors(), [""; 0]);

    // What a killed coder left may be the user's, so it is set aside and its run stays.
    let set_aside = it.git(&["for-each-ref", "refs/karajan/kept"]);
    let runs = it.karajan(&["list", "--json"]).json();
    for run in &runs.as_array().unwrap()[3..] {
        assert!(set_aside.contains(run["run"].as_str().unwrap()), "{run}");
    }
    it.forget_calls().karajan(&batch(&[])).exits(0).says("20 of 20");
    assert_eq!(it.roles(), "");
}

#[test]
fn it_exits_0_only_if_all_are_accepted_and_then_resumes_the_rest() {
    let it = backlog(3);
    it.write("../stage/Task 1.", r#"echo '{"blocked": "No."}'"#)
        .write("../stage/Task 2.", "exit 9");
    let rows = it.karajan(&batch(&["--json"])).exits(3).json();
    let states: Vec<_> = rows.as_array().unwrap().iter().map(|row| &row["state"]).collect();
    assert_eq!(states, ["rejected", "failed", "accepted"]);
    it.write("../stage/Task 2.", "").forget_calls().karajan(&batch(&[])).exits(1).says("2 of 3");
    assert_eq!(it.roles(), "coder reviewer");
}

#[test]
fn shards_divide_the_list() {
    let it = backlog(5);
    it.karajan(&batch(&["--shard", "2/2"])).exits(0);
    assert_eq!(tasks_begun(&it), ["Task 2.", "Task 4."]);
    it.karajan(&batch(&["--shard", "3/2"])).exits(2).says("like 2/4");
    it.karajan(&["batch", "README.md"]).exits(2).says("has no checklist");
}

#[test]
fn runs_share_their_limits_and_their_budget() {
    let it = backlog(3);
    it.configure("roles.default = ['fake', 'spare']").script("fake:", "exit 75");
    it.karajan(&batch(&[])).exits(0);
    assert_eq!(it.calls().iter().filter(|call| call.ends_with("fake")).count(), 1);

    let it = backlog(3);
    it.configure("limits.max_time = '1ms'").karajan(&batch(&[])).exits(75).says("not started");
    assert_eq!(it.karajan(&["list", "--json"]).json().as_array().unwrap().len(), 1);
}

#[test]
fn a_rejected_item_is_not_paid_for_again_once_its_run_is_gone() {
    let it = backlog(1);
    it.reply("coder", r#"{"blocked": "No."}"#).karajan(&batch(&[])).exits(1);
    it.karajan(&["clean"]).exits(0).says("Removed 1 run");
    it.forget_calls().karajan(&batch(&[])).exits(1).says("rejected");
    assert_eq!(it.roles(), "");
}

/// The subject of the commit that each run's branch starts from, oldest run first.
fn bases(it: &Sandbox) -> Vec<String> {
    let branches = it.git(&["branch", "--list", "--format=%(refname)~", "karajan/*"]);
    branches.lines().map(|parent| it.git(&["log", "-1", "--format=%s", parent])).collect()
}

fn go_private(it: &Sandbox) {
    it.git(&["checkout", "--quiet", "-b", "private"]);
    it.commit("Private");
}

#[test]
fn a_batch_stays_where_it_began_while_the_user_works_elsewhere() {
    let it = on_github(backlog(2));
    let wait = r#"until [ -e "$stage/go" ]; do sleep 0.05; done"#;
    let running = it.write("../stage/Task 1.", wait).start(&batch(&["--pr"]));
    wait_until("the first item has begun", || !tasks_begun(&it).is_empty());
    go_private(&it);
    it.write("../stage/go", "");
    running.wait().exits(0).says("HEAD has moved");
    assert_eq!(bases(&it), ["Start"; 2]);
    assert!(!it.git(&["-C", "../remote", "log", "--all", "--format=%s"]).contains("Private"));
}

/// A batch of two whose first item has met a usage limit, after which the user changed branches.
fn stopped_batch() -> Sandbox {
    let it = backlog(2);
    it.write("../stage/Task 1.", "exit 75").karajan(&batch(&["--no-wait"])).exits(75);
    go_private(it.write("../stage/Task 1.", ""));
    it
}

#[test]
fn a_stopped_batch_goes_on_where_it_began_and_a_finished_one_binds_no_new_item() {
    let it = stopped_batch();
    it.karajan(&["resume"]).exits(0);
    it.karajan(&batch(&[])).exits(0).says("HEAD has moved").says("of `main`");
    it.write("../backlog.md", it.read("../backlog.md") + "- [ ] Task 3.\n");
    it.karajan(&batch(&[])).exits(0).never_says("has moved");
    assert_eq!(bases(&it), ["Start", "Start", "Private"]);
}

#[test]
fn a_batch_from_before_its_start_was_stored_goes_on_from_its_stopped_run() {
    let it = stopped_batch();
    it.shell("rm -r .karajan/runs/.batches").exits(0);
    it.karajan(&batch(&[])).exits(0).says("HEAD has moved");
    assert_eq!(bases(&it), ["Start"; 2]);
}

#[test]
fn a_stopped_batch_stays_where_it_began_when_its_list_moves() {
    let it = stopped_batch();
    it.shell("mv ../backlog.md ../moved.md").exits(0);
    it.karajan(&["batch", "../moved.md", "--route", "chore"]).exits(0).says("HEAD has moved");
    assert_eq!(bases(&it), ["Start"; 2]);
}

#[test]
fn a_batch_that_an_earlier_release_stopped_goes_on_where_it_began() {
    let it = stopped_batch();
    let undo = r#"cd .karajan/runs; rm -r */item.json .batches/lists .batches/claims
                  for file in .batches/2*; do
                    sed 's/,"items":[^]]*]//' "$file" >draft; mv draft "$file"
                  done; ! grep items .batches/2*"#;
    it.shell(undo).exits(0);
    it.karajan(&batch(&[])).exits(0).says("HEAD has moved");
    assert_eq!(bases(&it), ["Start"; 2]);
    assert_eq!(it.karajan(&["list", "--json"]).json().as_array().unwrap().len(), 2);
}

#[test]
fn another_base_moves_the_rest_of_a_batch() {
    let it = stopped_batch();
    it.karajan(&batch(&["--base-branch", "private"])).exits(0).never_says("has moved");
    assert_eq!(bases(&it), ["Start", "Private"]);
}

#[test]
fn a_batch_that_could_not_begin_starts_from_the_repair() {
    let it = backlog(1);
    let runner = it.read("run-tests");
    it.write("run-tests", "#!/bin/sh\nexit 127\n").commit("Break").karajan(&batch(&[])).exits(2);
    it.write("run-tests", runner).commit("Repair").karajan(&batch(&[])).exits(0);
    assert_eq!(bases(&it), ["Repair"]);
}
