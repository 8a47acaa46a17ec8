//! What a batch remembers: no item is paid for twice, and no two items are taken for one.

use serde_json::Value;

use crate::publishing::on_github;
use crate::support::calculator::*;
use crate::support::{HOLD, Outcome, Sandbox};

fn chores() -> Sandbox {
    let it = calculator();
    it.script("coder", "put README.md $$");
    it
}

fn batch(it: &Sandbox, name: &str, flags: &[&str]) -> Outcome {
    let file = format!("../{name}");
    it.karajan(&[&["batch", &file, "--route", "chore", "--quiet"], flags].concat())
}

/// Saves the list and runs it, and expects that many new runs.
#[track_caller]
fn pays(it: &Sandbox, runs: usize, name: &str, list: &str) -> Outcome {
    it.forget_calls().write(&format!("../{name}"), list);
    let outcome = batch(it, name, &["--json"]).exits(0);
    assert_eq!(it.roles().matches("coder").count(), runs, "{}", outcome.text());
    outcome
}

fn column(outcome: &Outcome, field: &str) -> Vec<Value> {
    outcome.json().as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
fn an_item_keeps_its_run_through_every_change_of_layout_and_name() {
    let it = chores();
    let list = "# Plan\n- [ ] Fix add\n  It subtracts.\n  - [ ] a\n  - b\n- [ ] Two\n";
    let runs = column(&pays(&it, 2, "a.md", list), "run");
    let list = "Plan\n===\n\n1. [ ] Two\n2. [ ] Fix\nadd It subtracts.\n\n     * b\n     * [x] a\n";
    let again = pays(&it, 0, "a.md", list).never_says("! ");
    assert_eq!(column(&again, "run"), [runs[1].clone(), runs[0].clone()]);

    it.karajan(&["clean"]).exits(0).says("Removed 2 runs");
    it.shell("rm -r ../a.md .karajan/runs/.batches").exits(0);
    let list = format!("{list}3. [ ] Three\n");
    pays(&it, 1, "docs/b.md", &list).says("is taken for the list that was run as");
    pays(&it, 0, "docs/b.md", &list).never_says("! ");
    pays(&it, 0, "a.md", &list);
    pays(&it, 0, "a.md", &list.replace("Plan", "Backlog")).says("line 4: taken for the item");
    pays(&it, 0, "a.md", &list.replace("Plan", "Backlog")).never_says("! ");
    pays(&it, 1, "a.md", &list.replace("Two", "two"));
}

#[test]
fn the_same_words_in_two_places_are_two_items() {
    let it = chores();
    let section = |name: &str| format!("## {name}\n- [ ] Add tests\n");
    let [parser, lexer, printer] = ["Parser", "Lexer", "Printer"].map(section);
    let first = column(&pays(&it, 1, "a.md", &parser), "run");
    let both = column(&pays(&it, 1, "a.md", &format!("{lexer}{parser}")), "run");
    assert_eq!(both[1], first[0]);
    assert!(it.prompt("coder.1.1").contains("this item stands under: Lexer"));
    assert_eq!(column(&pays(&it, 0, "a.md", &format!("# New\n{lexer}")), "run"), both[..1]);
    pays(&it, 1, "a.md", &printer).says("line 2: gets a run of its own");
    pays(&it, 0, "a.md", &format!("{parser}- [ ] Add  tests\n"))
        .says("line 3: not run: it repeats");
}

#[test]
fn a_list_that_gets_numbers_and_no_more_indentation_keeps_its_runs() {
    let it = chores();
    let list = "- [ ] One\n\n  More.\n  - [ ] Part\n";
    pays(&it, 1, "a.md", list);
    pays(&it, 0, "a.md", &list.replacen('-', "10.", 1)).never_says("! ");
}

#[test]
fn two_lists_with_an_item_in_common_are_two_lists() {
    let it = chores();
    pays(&it, 2, "a.md", "- [ ] One\n- [ ] Update the changelog\n");
    pays(&it, 2, "b.md", "- [ ] Two\n- [ ] Update the changelog\n").says("a run of its own");
}

#[test]
fn an_open_child_is_run_unless_its_parents_run_had_it() {
    let it = chores();
    let list = "- [ ] Epic\n  - [ ] Part\n- [x] Old\n  - [ ] Left\n<!--\n- [ ] No\n-->\n";
    let outcome = pays(&it, 2, "a.md", list).says("! ../a.md, line 6: not run: it is in a comment");
    assert_eq!(column(&outcome, "title"), ["Epic", "Left"]);
    pays(&it, 0, "a.md", &list.replacen("[ ]", "[x]", 1)).says("line 2: not run: it was part of");
}

#[test]
fn shards_share_out_every_item_once_whatever_is_ticked_between_them() {
    let it = chores();
    it.script("coder", "exit 75");
    let list = "- [ ] A\n  - [ ] B\n  - [ ] C\n- [ ] D\n\n> - [ ] E\n\n# H\n- [ ] D\n- [ ] D\n";
    let lines = |shard: &str| {
        column(&batch(&it, "a.md", &["--json", "--no-wait", "--shard", shard]).exits(75), "line")
    };
    it.write("../a.md", list);
    assert_eq!((lines("1/2"), lines("2/2")), (vec![1.into(), 6.into()], vec![4.into(), 9.into()]));
    it.write("../a.md", list.replacen("[ ]", "[x]", 1));
    assert_eq!(lines("1/2"), [2, 3, 6]);
    assert_eq!(lines("2/2"), [4, 9]);
}

#[test]
fn the_lock_holds_when_the_list_is_replaced_linked_copied_or_moved() {
    let it = chores();
    it.script("coder", &format!("{HOLD}; put README.md $$"));
    it.write("../a.md", "- [ ] One\n- [ ] Two\n");
    let first = it.start(&["batch", "../a.md", "--route", "chore"]);
    it.wait_until_held();
    for (edit, name) in [
        ("ln a.md hard.md", "hard.md"),
        ("{ cat a.md; echo '- [ ] Three'; } >new; mv new a.md", "a.md"),
        ("ln -s a.md soft.md", "soft.md"),
        ("cp a.md copy.md", "copy.md"),
        ("mv a.md moved.md", "moved.md"),
    ] {
        it.shell(&format!("cd ..; {edit}")).exits(0);
        batch(&it, name, &[]).exits(2).says("another batch is at work on this list");
        batch(&it, name, &["--shard", "3/3"]).exits(2).says("another batch");
    }
    it.release();
    first.wait().exits(0);
    pays(&it, 1, "moved.md", &it.read("../moved.md"));
}

#[test]
fn shards_run_side_by_side_only_if_they_have_no_item_in_common() {
    let it = chores();
    let coder = format!(r#"if grep -q Slow "$stage/$$.prompt"; then {HOLD}; fi; put README.md $$"#);
    it.script("coder", &coder).write("../a.md", "- [ ] Slow\n- [ ] Two\n");
    let first = it.start(&["batch", "../a.md", "--route", "chore", "--shard", "1/2"]);
    it.wait_until_held();
    batch(&it, "a.md", &["--shard", "2/2"]).exits(0);
    batch(&it, "a.md", &["--shard", "1/2"]).exits(2).says("another batch");
    it.write("../a.md", "- [ ] Two\n- [ ] Slow\n");
    batch(&it, "a.md", &["--shard", "2/2"]).exits(2).says("another batch");
    it.release();
    first.wait().exits(0);
}

#[test]
fn missing_pull_requests_are_opened_after_retention_and_clean() {
    let it = chores();
    it.configure("limits.keep_runs = 1");
    let it = on_github(it);
    let gh = "#!/bin/sh\n[ \"$2\" = create ] || exit 0\n[ -e ~/online ] && echo https://example.com/$$ | tee -a ~/opened\n";
    it.write("../bin/gh", gh).write("../a.md", "- [ ] One\n- [ ] Two\n- [ ] Three\n");
    let runs = column(&batch(&it, "a.md", &["--pr", "--json"]).exits(3), "run");
    let oldest = runs[0].as_str().unwrap();
    it.karajan(&["clean"]).exits(0).says("Removed 0").says("its pull request is still to open");
    it.karajan(&["report", oldest]).exits(0);
    it.karajan(&["clean", "--force", oldest]).exits(0).says("Removed 1");
    it.karajan(&["report", oldest]).exits(2).says("opens its pull request");

    it.write("../home/online", "").forget_calls();
    for _ in 0..2 {
        let urls = column(&batch(&it, "a.md", &["--pr", "--json"]).exits(0), "pull_request");
        assert_eq!(urls, it.read("../home/opened").lines().collect::<Vec<_>>());
    }
    assert_eq!(it.roles(), "");
    it.karajan(&["clean"]).exits(0);
    it.karajan(&["report", oldest]).exits(2).says("its report is at https://example.com/");
}

#[test]
fn a_removed_run_is_still_waived_and_its_id_leads_to_its_work() {
    let it = calculator();
    it.script("coder", "put src/add.sh 'echo $(($2 + $1))'").write("../a.md", "- [ ] Swap\n");
    let swap = |flag: &str| it.karajan(&["batch", "../a.md", "--route", "refactor", flag]).exits(0);
    let before = swap("--json").json();
    it.karajan(&["clean"]).exits(0);
    swap("--quiet").says("waived").says("git merge karajan/ID");
    let after = swap("--json").json();
    assert_eq!((&after[0]["proof"], &after[0]["is_removed"]), (&"waived".into(), &true.into()));
    assert_eq!(after[0]["usage"], before[0]["usage"]);
    let id = before[0]["run"].as_str().unwrap();
    for command in ["report", "apply", "diff"] {
        it.karajan(&[command, id]).exits(2).says(&format!("`git merge karajan/{id}`"));
    }
}

#[test]
fn a_removed_run_counts_towards_the_budget_until_its_batch_is_over() {
    let it = chores();
    it.write("../a.md", "- [ ] One\n- [ ] Two\n");
    batch(&it, "a.md", &["--shard", "1/2"]).exits(0);
    let receipt = format!(".karajan/runs/.receipts/{}", it.status()["run"].as_str().unwrap());
    it.karajan(&["clean"]).exits(0);
    it.write(&receipt, it.read(&receipt).replace(r#""cost_usd":null"#, r#""cost_usd":5"#));
    it.configure("limits.max_cost_usd = 4").forget_calls();
    batch(&it, "a.md", &[]).exits(75);
    assert_eq!(it.roles(), "");
    pays(&it, 1, "a.md", "- [ ] One\n- [ ] Three\n");
}

#[test]
fn the_receipts_of_earlier_releases_count() {
    let it = chores();
    let name = it.root.join("old.md");
    for (run, task) in
        [("1", "Fix add\n    It subtracts."), ("2", "Delete, but only"), ("3", "Test")]
    {
        let run = format!("20260101-000000-0000{run}");
        let receipt =
            serde_json::json!({"batch": name, "task": task, "run": run, "verdict": "accepted"});
        it.write(&format!(".karajan/runs/.receipts/{run}"), receipt.to_string());
    }
    let list = "- [ ] Fix add\n  It subtracts.\n- [ ] Delete, but only\nif asked\n\
                # A\n- [ ] Test\n# B\n- [ ] Test\n";
    pays(&it, 1, "new.md", list);
    assert!(it.prompt("coder.1.1").contains("stands under: B"));
    pays(&it, 0, "new.md", &list.replace("only\nif", "only if"));
}

#[test]
fn an_item_whose_run_cannot_be_read_is_not_paid_for_again() {
    let it = chores();
    pays(&it, 1, "a.md", "- [ ] One\n");
    let journal = ".karajan/events.jsonl";
    it.write(journal, it.read(journal).replace(r#""format":1"#, r#""format":99"#)).forget_calls();
    batch(&it, "a.md", &[]).exits(2).says("format 99");
    assert_eq!(it.roles(), "");
}
