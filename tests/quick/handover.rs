//! What each role is told of the others' work, in the prompts that the agents really get.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::calculator::*;

#[track_caller]
fn is_told_once(it: &Sandbox, call: &str, all: &[&str]) {
    let prompt = it.prompt(call);
    for words in all {
        assert_eq!(prompt.matches(words).count(), 1, "{words} in {prompt}");
    }
}

#[test]
fn each_role_gets_what_the_others_said() {
    let it = two_steps();
    let review = json!({"verdict": "request_changes", "summary": "THE SUMMARY", "findings": [
        {"severity": "major", "file": "src/add.sh", "message": "THE DEMAND"},
        {"severity": "minor", "file": "src/neg.sh", "message": "THE TRIFLE"},
    ]});
    let edit = r#"put tests/test_add.sh '[ "$(sh src/add.sh 2 3)" -eq 5 ]'"#;
    it.reply("architect", "THE DESIGN")
        .script(
            "test-writer",
            &format!("{WRITES_TEST}; put tests/test_zero.sh true; echo WRITER SAYS"),
        )
        .script(
            "examiner.1",
            "put tests/test_hidden.sh '[ $(sh src/mul.sh 4 4) = 16 ]'; echo SECRET",
        )
        .script("coder.1.1", WRITES_WRONG_CODE)
        .reply("reviewer.1.1", "THE NOTES")
        .script("coder.1.2", &format!("{WRITES_CODE}; put tests/test_add.sh true; echo CODER SAYS"))
        .reply("reviewer.2.1", &review.to_string())
        .reply("security.2.1", &finding("minor", "src/mul.sh", "THE HARDENING"))
        .script("coder.2.2", edit)
        .reply("arbiter.2", GRANTED);
    it.run(&["--thorough"]).exits(0);

    for call in ["coder.1.1", "coder.1.2"] {
        is_told_once(&it, call, &["WRITER SAYS", "tests/test_zero.sh"]);
        assert!(!it.prompt(call).contains("hidden") && !it.prompt(call).contains("SECRET"));
    }
    is_told_once(&it, "reviewer.1.1", &["THE DESIGN"]);
    is_told_once(&it, "arbiter.1.1", &["THE DESIGN", "THE NOTES"]);
    is_told_once(&it, "coder.2.1", &["WRITER SAYS", "CODER SAYS"]);
    assert!(!it.prompt("coder.2.1").contains("SECRET"));
    let findings = ["THE DEMAND", "THE TRIFLE", "THE HARDENING"];
    for call in ["coder.2.2", "arbiter.2.1", "reviewer.2.2", "security.2.2"] {
        is_told_once(&it, call, &findings);
    }
    is_told_once(&it, "arbiter.2.1", &["THE DESIGN", "THE SUMMARY"]);
    let report = it.read(".karajan/report.md");
    let granted =
        "## Decisions\n\n- The arbiter granted the coder's edit of tests/test_add.sh: That";
    assert!(report.contains(granted), "{report}");
}

/// A project whose test of `add` runs through the rows of a file.
fn with_table(path: &str) -> Sandbox {
    let it = calculator();
    let test =
        format!("while read -r a b c; do [ $(sh src/add.sh $a $b) = $c ] || exit 1; done <{path}");
    it.write("tests/test_add.sh", test).write(path, "2 3 5\n").commit("Add a table");
    it
}

#[test]
fn a_new_row_needs_no_arbiter_and_a_shadowing_one_does() {
    let it = with_table("tests/sums.txt");
    it.script("coder", &format!("{WRITES_CODE}; echo 1 1 2 >>tests/sums.txt")).run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
    assert_eq!(it.delivered("tests/sums.txt"), "2 3 5\n1 1 2");

    it.script("coder", &format!("{WRITES_CODE}; echo 2 3 6 >>tests/sums.txt"));
    it.forget_calls().run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder arbiter reviewer");
}

#[test]
fn a_row_that_another_test_needs_goes_to_the_arbiter_after_all() {
    let it = calculator();
    let test = "[ $(ls src | wc -l) = $(wc -l <tests/commands.txt) ]";
    it.write("tests/test_list.sh", test).write("tests/commands.txt", "add +\n").commit("List them");
    it.script("coder", &format!("{WRITES_CODE}; echo mul x >>tests/commands.txt"));
    it.run(&["--max-iterations", "1"]).exits(1).says("tests/test_list.sh");
    assert_eq!(it.roles(), "triage test-writer coder arbiter");
    it.reply("arbiter", GRANTED).forget_calls().run(&["--max-iterations", "1"]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder arbiter reviewer");
}
