//! `karajan verify`: what it judges, by whose settings, and what it leaves alone.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::calculator::FILES;

const TEST: (&str, &str) = ("tests/test_mul.sh", "[ \"$(sh src/mul.sh 2 3)\" = 6 ]\n");
const CODE: (&str, &str) = ("src/mul.sh", "echo $(($1 * $2))\n");

fn on_a_branch(edits: &[(&str, &str)]) -> Sandbox {
    let it = Sandbox::new(FILES);
    it.git(&["switch", "--quiet", "--create", "change"]);
    for (path, text) in edits {
        it.write(path, text);
    }
    it
}

#[test]
fn committed_staged_and_untracked_work_is_judged_and_left_alone() {
    let it = on_a_branch(&[TEST]);
    it.commit("Test mul").write("README.md", "It multiplies.\n").git(&["add", "README.md"]);
    it.write(CODE.0, CODE.1);
    let before = it.checkout();
    it.karajan(&["verify"]).exits(0).says("1 test went from red to green").says(TEST.0);
    assert_eq!(it.checkout(), before);
    assert_eq!(it.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(it.git(&["for-each-ref", "--format=%(refname:short)"]), "change\nmain");
    assert_eq!(it.roles(), "");
}

#[test]
fn the_base_is_where_the_branch_left_it() {
    let it = on_a_branch(&[TEST, CODE]);
    let fork = it.git(&["rev-parse", "HEAD"]);
    it.commit("Add mul").git(&["switch", "--quiet", "main"]);
    it.write("tests/test_later.sh", "true\n").commit("Go on").git(&["switch", "--quiet", "change"]);
    assert_eq!(it.karajan(&["verify", "--json"]).exits(0).json()["base"], fork);
    it.karajan(&["verify", "--base", "change"]).exits(1).says("nothing was changed");
    it.karajan(&["verify", "--base", "nowhere"]).exits(2).says("`nowhere` is no branch or commit");
}

#[test]
fn the_change_has_no_say_in_the_settings() {
    let lenient = "tests.command = 'true'\n";
    let mut it = on_a_branch(&[TEST, (CODE.0, "echo 0\n"), ("karajan.toml", lenient)]);
    it.karajan(&["verify", "--refactor"]).exits(1).says("tests/test_mul.sh fails");

    it.write("src/karajan.toml", lenient).write("karajan.toml", "not TOML");
    it.dir = it.repo.join("src");
    it.karajan(&["verify", "--refactor"]).exits(1).says("tests/test_mul.sh fails");
}

#[test]
fn a_refactor_is_waived_only_when_declared_and_allowed() {
    let swapped = ("src/add.sh", "echo $(($2 + $1))\n");
    let it = on_a_branch(&[swapped]);
    it.karajan(&["verify"]).exits(1).says("no test fails without the change").says("--refactor");
    it.karajan(&["verify", "--refactor"]).exits(0).says("red was waived");
    it.write("src/add.sh", "echo 0\n");
    it.karajan(&["verify", "--refactor"]).exits(1).says("tests/test_add.sh fails");

    let it = Sandbox::new(FILES);
    it.configure("tests.waivers = false").write(swapped.0, swapped.1);
    it.karajan(&["verify", "--refactor"]).exits(1).says("allows no waivers");
}

#[test]
fn a_removed_test_has_to_be_retired_by_name() {
    let it = on_a_branch(&[TEST, CODE]);
    it.git(&["rm", "--quiet", "tests/test_add.sh"]);
    it.karajan(&["verify"]).exits(1).says("tests/test_add.sh was removed").says("--retire");
    it.karajan(&["verify", "--retire", "tests"]).exits(1);
    let retire = ["verify", "--retire", "tests/test_add.sh", "--retire", "neither"];
    it.karajan(&retire).exits(0).says("1 test retired").never_says("neither");
}

#[test]
fn json_is_one_value_with_the_objections_or_the_evidence() {
    let it = on_a_branch(&[TEST]);
    let verdict = it.karajan(&["verify", "--json"]).exits(1).json();
    assert_eq!((&verdict["accepted"], &verdict["proof"]), (&json!(false), &json!(null)));
    let objection = &verdict["objections"][0];
    assert_eq!((&objection["fault"], &objection["subject"]), (&json!("failing"), &json!(TEST.0)));
    assert!(fs_err::read_to_string(verdict["log"].as_str().unwrap()).unwrap().contains(TEST.0));

    let verdict = it.write(CODE.0, CODE.1).karajan(&["verify", "--json"]).exits(0).json();
    assert_eq!((&verdict["accepted"], &verdict["proof"]), (&json!(true), &json!("red_green")));
    assert_eq!(verdict["evidence"]["red_green"], json!([TEST.0]));
}

#[test]
fn a_command_that_stops_writing_its_report_does_not_pass() {
    let it = on_a_branch(&[TEST, CODE, ("run-tests", "#!/bin/sh\n")]);
    it.karajan(&["verify", "--refactor"]).exits(1).says("the tests did not run to the end");
}

#[test]
fn an_exit_code_is_not_counted_as_a_test() {
    let it = Sandbox::new(FILES);
    it.write("all", "#!/bin/sh -e\nfor file in tests/*.sh; do sh -e $file; done\n");
    it.write("karajan.toml", "tests.command = './all'\n").commit("Report nothing");
    it.write(TEST.0, TEST.1).write(CODE.0, CODE.1);
    it.karajan(&["verify"])
        .exits(0)
        .says("1 test command went from red to green")
        .says("1 test command passed")
        .never_says("1 test passed");
}
