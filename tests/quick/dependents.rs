//! Runs that come after others: `run --after`, and `(after: 1, 2)` in a checklist.

use nix::sys::signal::SIGKILL;
use serde_json::{Value, json};

use crate::publishing::on_github;
use crate::support::calculator::*;
use crate::support::{HOLD, Outcome, Sandbox, wait_until};

/// For the task "Task a", the coder writes `a.md`, after playing the script `$stage/a` if there is one.
fn project() -> Sandbox {
    let it = calculator();
    let coder = r#"name=$(sed -n 's/^Task //p' "$stage/$$.prompt" | head -n 1)
                   [ ! -e "$stage/$name" ] || . "$stage/$name"; put "$name.md" "All about $name""#;
    it.script("coder", coder);
    it
}

fn run(it: &Sandbox, name: &str, flags: &[&str]) -> Outcome {
    it.karajan(&[&["run", &format!("Task {name}"), "--route", "chore"], flags].concat())
}

/// Makes an accepted run, and returns its branch.
#[track_caller]
fn accept(it: &Sandbox, name: &str, flags: &[&str]) -> String {
    it.shell("rm -f ~/url").exits(0);
    run(it, name, flags).exits(0);
    it.branch()
}

fn batch<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["batch", "../list.md", "--route", "chore", "--json"], flags].concat()
}

/// The names of the tasks whose files a commit has.
fn files(it: &Sandbox, commit: &str) -> String {
    let names = it.git(&["ls-tree", "--name-only", commit]);
    names.lines().filter_map(|name| name.strip_suffix(".md")).filter(|it| it.len() == 1).collect()
}

fn files_of_rows(it: &Sandbox, rows: &Value) -> Vec<String> {
    let branches = rows.as_array().unwrap().iter().map(|row| row["branch"].as_str());
    branches.map(|branch| branch.map_or("-".into(), |branch| files(it, branch))).collect()
}

/// The branch that the newest pull request aims at.
fn aim(it: &Sandbox) -> String {
    let created = it.read("../home/created");
    created.split(' ').find_map(|word| word.strip_prefix("--base=")).unwrap().to_owned()
}

/// Squashes a pushed branch into `main` on the remote, and deletes it there.
fn merge_on_remote(it: &Sandbox, branch: &str) {
    let script = format!(
        "rm -rf ../other; git clone -q ../remote ../other; cd ../other
         git merge -q --squash origin/{branch}; git commit -qm Squashed; git push -q origin main :{branch}"
    );
    it.shell(&script).exits(0);
}

#[test]
fn a_run_starts_from_accepted_results_and_from_nothing_else() {
    let it = project();
    let (a, b) = (accept(&it, "a", &[]), accept(&it, "b", &[]));
    let c = accept(&it, "c", &["--after", &a, "--after", &b]);
    assert_eq!(files(&it, &c), "abc");
    assert_eq!(it.status()["after"], json!([a[8..], b[8..]]));

    let rival = accept(it.write("../stage/d", "put a.md Otherwise"), "d", &[]);
    run(&it, "e", &["--pause-after", "coder"]).exits(75);
    let paused = it.branch();
    it.forget_calls();
    run(&it, "f", &["--after", &a, "--after", &rival])
        .exits(2)
        .says("conflict in a.md")
        .says(&format!("karajan sync {} --onto {a}", &rival[8..]));
    run(&it, "f", &["--after", &paused]).exits(2).says("is paused, not accepted");
    run(&it, "f", &["--after", "nothing"]).exits(2).says("no run starts with");
    assert_eq!((it.roles().as_str(), it.branch()), ("", paused));

    it.shell(&format!("git merge -q --squash {a}; git commit -qm Squashed; git branch -D {a}"))
        .exits(0);
    let plan = run(&it, "f", &["--after", &a, "--dry-run", "--json"]).exits(0).json();
    assert_eq!(plan["base"], it.git(&["rev-parse", "main"]));
}

#[test]
fn a_pull_request_aims_at_the_predecessor_or_at_a_pushed_merge_of_several() {
    let it = on_github(project());
    let a = accept(&it, "a", &[]);
    run(it.forget_calls(), "b", &["--after", &a, "--pr"]).exits(2).says("is not on the remote");
    assert_eq!(it.roles(), "");
    it.git(&["push", "origin", &a]);
    let b = accept(&it, "b", &["--after", &a, "--pr"]);
    assert_eq!(aim(&it), a);

    let c = accept(&it, "c", &["--pr"]);
    let plan = |flags: &[&str]| run(&it, "d", &[flags, &["--pr", "--dry-run"]].concat()).exits(0);
    plan(&["--after", &a, "--after", &b]).says(&format!("aim at origin/{b}"));
    plan(&["--after", &b, "--after", &c]).says("aim at origin/karajan/after-");
    assert!(!it.git(&["ls-remote"]).contains("after-"));
    accept(&it, "d", &["--after", &b, "--after", &c, "--pr"]);
    assert_eq!(it.git(&["-C", "../remote", "rev-parse", &aim(&it)]), it.status()["base"]);
    assert_eq!(files(&it, it.status()["base"].as_str().unwrap()), "abc");
}

#[test]
fn a_pull_request_aims_at_the_branch_that_its_predecessor_was_merged_into() {
    let it = on_github(project());
    let a = accept(&it, "a", &["--pr"]);
    run(&it, "b", &["--after", &a, "--pr", "--pause-after", "coder"]).exits(75);
    merge_on_remote(&it, &a);
    it.shell("rm ~/url").exits(0);
    it.karajan(&["resume"]).exits(0);
    assert_eq!(aim(&it), "main");

    accept(&it, "c", &["--after", &a, "--pr"]);
    assert_eq!(aim(&it), "main");
    assert_eq!(it.git(&["-C", "../remote", "rev-parse", "main"]), it.status()["base"]);
}

#[test]
fn a_stop_halts_only_its_dependents_which_go_on_once_it_is_resumed_and_removed() {
    let it = project();
    let list = "- [ ] Task a (after: 2)\n- [ ] Task b (after: 3)\n- [x] Task x\n\
                - [ ] Task c (after: 1, 5)\n- [ ] Task d\n";
    it.write("../list.md", list).write("../stage/b", r#"echo '{"question": "Why?"}'; exit"#);
    let rows = it.karajan(&batch(&[])).exits(75).json();
    assert_eq!(files_of_rows(&it, &rows), ["-", "", "-", "d"]);
    assert_eq!([&rows[0]["waits_for"], &rows[2]["waits_for"]], [&json!([2]), &json!([1])]);
    assert!(rows[0]["error"].as_str().unwrap().starts_with("waits for item 2, which is paused"));

    it.write("../stage/b", "");
    it.karajan(&["resume", rows[1]["run"].as_str().unwrap(), "--note", "Because."]).exits(0);
    it.karajan(&["clean"]).exits(0).says("Removed 2 runs");
    // Neither an item's suffix nor its position is a part of its identity.
    let list = "- [ ] Task d\n- [ ] Task b\n- [ ] Task a (after: 2)\n- [ ] Task c (after: 3, 1)\n";
    let rows = it.write("../list.md", list).forget_calls().karajan(&batch(&[])).exits(0).json();
    assert_eq!(files_of_rows(&it, &rows), ["d", "b", "ab", "abcd"]);
    assert_eq!(it.roles(), "coder reviewer coder reviewer");
    assert!(!it.prompt("coder.1.1").contains("after:"));
}

#[test]
fn a_conflict_halts_one_item_and_a_cycle_the_whole_list_before_any_call() {
    let it = project();
    it.write("../list.md", "- [ ] Task a\n- [ ] Task b (after: 3)\n- [ ] Task c (after: 2)\n");
    it.karajan(&batch(&[])).exits(2).says("line 2: the items form a cycle");
    assert_eq!(it.roles(), "");

    it.write(
        "../list.md",
        "- [ ] Task a\n- [ ] Task b\n- [ ] Task c (after: 1, 2)\n- [ ] Task d\n",
    );
    let rows = it.write("../stage/b", "put a.md Otherwise").karajan(&batch(&[])).exits(2).json();
    assert_eq!(files_of_rows(&it, &rows), ["a", "ab", "-", "d"]);
    assert!(rows[2]["error"].as_str().unwrap().contains("conflict in a.md"));

    // An item that is ticked before it is merged still gives its result.
    it.write("../list.md", "- [x] Task a\n- [ ] Task c (after: 1)\n");
    assert_eq!(files_of_rows(&it, &it.karajan(&batch(&[])).exits(0).json()), ["ac"]);

    // What the user did for a ticked item is merged with a result from before that.
    it.write("x.md", "By hand").commit("Do x");
    it.write("../list.md", "- [ ] Task a\n- [x] Task x\n- [ ] Task e (after: 1, 2)\n");
    assert_eq!(files_of_rows(&it, &it.karajan(&batch(&[])).exits(0).json()), ["a", "aex"]);
}

#[test]
fn jobs_and_shards_keep_the_order_through_a_kill() {
    let it = project();
    it.write("../list.md", "- [ ] Task a\n- [ ] Task b (after: 1)\n- [ ] Task c (after: 2)\n");
    let flags = batch(&["--jobs", "3", "--shard", "1/2"]);
    let killed = it.write("../stage/b", HOLD).start(&flags);
    it.wait_until_held();
    killed.signal(SIGKILL);
    killed.wait();
    wait_until("its agent is gone", || it.survivors().is_empty());
    it.release();
    assert_eq!(it.karajan(&batch(&["--shard", "2/2"])).exits(0).json(), json!([]));
    let rows = it.forget_calls().karajan(&flags).exits(0).json();
    assert_eq!(files_of_rows(&it, &rows), ["a", "ab", "abc"]);
    assert_eq!(it.roles(), "coder reviewer coder reviewer");
}

/// Two accepted runs that each add a line to `list.md`, of which the second comes after the first.
fn two_in_one_file() -> (Sandbox, String, String) {
    let it = project();
    it.write("list.md", "Start\n").commit("Begin a list");
    it.write("../stage/a", "echo First >>list.md").write("../stage/b", "echo Second >>list.md");
    let a = accept(&it, "a", &[]);
    let b = accept(&it, "b", &["--after", &a]);
    (it, a, b)
}

#[test]
fn a_result_that_another_holds_by_content_is_dropped() {
    let (it, a, b) = two_in_one_file();
    it.shell(&format!("git merge -q --squash {a}; git commit -qm Squashed")).exits(0);
    it.karajan(&["sync", &b]).exits(0);
    for [first, second] in [[&a, &b], [&b, &a]] {
        let flags = ["--after", first, "--after", second, "--dry-run", "--json"];
        assert_eq!(run(&it, "c", &flags).exits(0).json()["base"], it.git(&["rev-parse", &b]));
    }
}

#[test]
fn a_dependent_does_not_conflict_with_its_predecessor_once_that_is_synced() {
    let (it, a, b) = two_in_one_file();
    let list_after = |[first, second]: [&str; 2]| {
        let flags = ["--after", first, "--after", second, "--dry-run", "--json"];
        let base = run(&it, "c", &flags).exits(0).json()["base"].as_str().unwrap().to_owned();
        assert_eq!(files(&it, &base), "abn");
        it.git(&["show", &format!("{base}:list.md")])
    };
    it.write("n.md", "News\n").commit("Add news").karajan(&["sync", &a]).exits(0);
    assert_eq!([[&*a, &b], [&b, &a]].map(list_after), ["Start\nFirst\nSecond"; 2]);

    // After this sync, the predecessor no longer has the content that its dependent started from.
    it.write("a.md", "Mine\n").commit("Take the name");
    it.script("coder", "put a.md Both").karajan(&["sync", &a]).exits(0);
    assert_eq!([[&*a, &b], [&b, &a]].map(list_after), ["Start\nFirst\nSecond"; 2]);
}

#[test]
fn apply_says_which_predecessors_to_apply_first() {
    let (it, a, b) = two_in_one_file();
    let (c, checkout) = (accept(&it, "c", &["--after", &b]), it.checkout());
    let commands = [&a, &b, &c].map(|it| format!("karajan apply {}", &it[8..])).join(" && ");
    it.karajan(&["apply", &c]).exits(2).says(&commands);
    assert_eq!(it.checkout(), checkout);
    for branch in [&a, &b, &c, &b] {
        it.karajan(&["apply", branch]).exits(0).never_says("your checkout lacks");
    }
    assert_eq!(it.read("list.md"), "Start\nFirst\nSecond\n");
    it.shell("git stash -uq").exits(0);
    it.karajan(&["apply", "--force", &c]).exits(0).says("which your checkout lacks");
}
