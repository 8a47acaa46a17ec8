//! The line proof in a run and in `verify`: the gap round, the requirements, and the settings.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::calculator::*;

const WRITES_NEG: &str = "put src/neg.sh 'echo $((0 - $1))'";
const WRITES_WRONG_NEG: &str = "put src/neg.sh 'echo $((0 + $1))'";
const TESTS_NEG: &str = r#"put tests/test_neg.sh '[ "$(sh src/neg.sh 2)" = -2 ]'"#;
const ONE_ROUND: &str = "triage test-writer coder test-writer reviewer";
const BLOCK: &str = "tests.unproved = 'block'";

/// The coder adds `neg` beside `mul`, and no test asks for it.
fn with_untested_file() -> Sandbox {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; {WRITES_NEG}"));
    it
}

/// Triage lists `mul` and `neg`, and the test writer covers only the first.
fn with_requirements() -> Sandbox {
    let it = calculator();
    let triage = json!({"route": "simple_fix", "requirements": ["It multiplies.", "It negates."]});
    it.reply("triage", &triage.to_string());
    it.script("test-writer", &format!("{WRITES_TEST}; {}", covers(1, "tests/test_mul.sh")));
    it
}

fn covers(requirement: usize, test: &str) -> String {
    format!("echo '{}'", json!({"covers": [{"requirement": requirement, "tests": [test]}]}))
}

fn report(it: &Sandbox) -> Value {
    it.karajan(&["report", "--json"]).exits(0).json()
}

/// Each entry of `unproved`, as its reason and its file or else its detail.
fn unproved(report: &Value) -> Vec<String> {
    let describe = |entry: &Value| {
        let subject = entry["file"].as_str().or(entry["detail"].as_str()).unwrap();
        format!("{} {subject}", entry["reason"].as_str().unwrap())
    };
    report["unproved"].as_array().unwrap().iter().map(describe).collect()
}

fn count_events(it: &Sandbox, kinds: [&str; 3]) -> [usize; 3] {
    kinds.map(|kind| it.events().iter().filter(|event| event["event"] == kind).count())
}

#[test]
fn a_change_with_nothing_unproved_costs_no_further_call() {
    let it = calculator();
    it.run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
    assert_eq!(count_events(&it, ["green", "analysed", "lines"]), [1, 1, 1]);
    assert!(unproved(&report(&it)).is_empty());
}

#[test]
fn untested_lines_go_to_the_test_writer_whose_test_proves_them() {
    let it = with_untested_file();
    it.configure("limits.max_iterations = 1")
        .script("test-writer.1.2", &format!("{TESTS_NEG}; echo Done."));
    it.run(&[]).exits(0).says("2 of 2 changed pieces proved");
    assert_eq!(it.roles(), ONE_ROUND);
    let prompt = it.prompt("test-writer.1.2");
    assert!(prompt.contains("src/neg.sh:1") && prompt.contains("1: echo $((0 - $1))"), "{prompt}");
    assert!(unproved(&report(&it)).is_empty() && it.delivered_paths().len() == 4);
    assert!(!it.prompt("reviewer.1.1").contains("its author said"));
}

#[test]
fn lines_that_stay_untested_go_to_the_reviewer_with_no_second_proof() {
    for again in [WRITES_TEST, r#"echo '{"untestable": "It is dead code."}'"#] {
        let it = with_untested_file();
        it.script("test-writer.1.2", again).run(&[]).exits(0).says("src/neg.sh:1");
        assert_eq!(it.roles(), ONE_ROUND);
        assert_eq!(count_events(&it, ["green", "analysed", "lines"]), [1, 1, 1]);
        let prompt = it.prompt("reviewer.1.1");
        assert!(prompt.contains("src/neg.sh:1") && prompt.contains("to remove it"), "{prompt}");
        assert_eq!(unproved(&report(&it)), ["untested src/neg.sh"]);
    }
}

#[test]
fn a_test_that_finds_a_bug_in_untested_lines_goes_to_the_coder() {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; {WRITES_WRONG_NEG}"));
    it.script("test-writer.1.2", TESTS_NEG).run(&[]).exits(1).says("tests/test_neg.sh fails");
    it.script("coder", WRITES_NEG).karajan(&["resume", "--note", "Mind the sign."]).exits(0);
    assert_eq!(it.delivered("src/neg.sh"), "echo $((0 - $1))");
}

#[test]
fn a_requirement_without_a_test_goes_back_once_and_is_then_named() {
    let it = with_requirements();
    it.run(&[]).exits(0).says("It negates.");
    assert_eq!(it.roles(), ONE_ROUND);
    assert!(it.prompt("test-writer.1.1").contains("1. It multiplies.\n2. It negates."));
    assert!(it.prompt("test-writer.1.2").contains("requirement 2 has no test"));
    let entry = json!({
        "file": null, "start": null, "end": null, "reason": "requirement", "detail": "It negates.",
    });
    assert_eq!(report(&it)["unproved"], json!([entry]));
}

#[test]
fn a_forgotten_requirement_gets_a_test_and_then_its_code() {
    let it = with_requirements();
    it.script("test-writer.1.2", &format!("{TESTS_NEG}; {}", covers(2, "tests/test_neg.sh")));
    it.script("coder.1.2", WRITES_NEG).run(&[]).exits(0).says("2 tests went from red to green");
    assert_eq!(it.roles(), "triage test-writer coder test-writer coder reviewer");
    assert!(unproved(&report(&it)).is_empty());
}

#[test]
fn a_requirement_that_is_met_already_needs_only_a_test_that_is_red_on_the_base() {
    let it = with_requirements();
    it.script("coder", &format!("{WRITES_CODE}; {WRITES_NEG}"));
    it.script("test-writer.1.2", &format!("{TESTS_NEG}; {}", covers(2, "tests/test_neg.sh")));
    it.run(&[]).exits(0).says("2 tests went from red to green");
    assert_eq!(it.roles(), ONE_ROUND);
    assert!(unproved(&report(&it)).is_empty());
}

#[test]
fn a_requirement_is_met_by_naming_a_test_only_if_that_was_red() {
    for (test, left) in [("tests/test_mul.sh", 0), ("tests/test_add.sh", 1)] {
        let it = with_requirements();
        it.script("test-writer.1.2", &covers(2, test)).run(&[]).exits(0);
        assert_eq!(count_events(&it, ["green", "analysed", "committed"]), [1, 1, 1]);
        assert_eq!(unproved(&report(&it)).len(), left, "{test}");
    }
}

#[test]
fn the_tests_that_are_claimed_for_each_requirement_are_shown_to_everyone() {
    let it = with_requirements();
    it.script("test-writer.1.2", &covers(2, "./tests/test_mul.sh")).run(&[]).exits(0);
    it.karajan(&["status"]).says("2 of 2 requirements covered by 1 test, according to the test");
    assert!(it.prompt("coder.1.1").contains("1. It multiplies.\n2. It negates."));
    let prompt = it.prompt("reviewer.1.1");
    assert!(prompt.contains("- It negates.\n  - tests/test_mul.sh"), "{prompt}");
    let entry = json!({"text": "It negates.", "tests": ["tests/test_mul.sh"], "met": true});
    assert_eq!(report(&it)["requirements"][1], entry);
    it.karajan(&["report"]).says("## Requirements").says("It negates.\n  - `tests/test_mul.sh`");
    it.karajan(&["report", "--format", "html"]).says("<h2>Requirements").says("It negates.");
}

#[test]
fn the_test_writer_is_told_why_a_named_test_does_not_count() {
    for (test, why) in [("tests/test_add.sh", "was never seen to fail"), ("nope", "names no test")]
    {
        let it = with_requirements();
        it.script("test-writer.1.1", &format!("{WRITES_TEST}; {}", covers(2, test)));
        it.run(&[]).exits(0).says("1 of 2 requirements covered");
        assert!(it.prompt("test-writer.1.2").contains(&format!("`{test}` {why}")));
        assert_eq!(unproved(&report(&it)), ["requirement It negates."]);
    }
}

#[test]
fn a_test_that_fails_in_the_gap_round_until_the_coder_mends_the_code_covers_its_requirement() {
    let it = with_requirements();
    it.write("src/neg.sh", "echo $((0 - $1))\n").commit("Add neg");
    it.script("coder", &format!("{WRITES_CODE}; {WRITES_WRONG_NEG}"));
    it.script("test-writer.1.2", &format!("{TESTS_NEG}; {}", covers(2, "tests/test_neg.sh")));
    it.script("coder.1.2", WRITES_NEG).run(&[]).exits(0).says("2 of 2 requirements covered");
    assert_eq!(it.roles(), "triage test-writer coder test-writer coder reviewer");
    assert!(unproved(&report(&it)).is_empty());
}

#[test]
fn no_requirement_is_named_where_no_test_can_be_red() {
    let it = calculator();
    it.reply("triage", r#"{"route": "chore", "requirements": ["It is documented."]}"#);
    it.script("coder", "put README.md 'A fine calculator.'").run(&[]).exits(0);
    assert_eq!(it.roles(), "triage coder reviewer");
    assert!(unproved(&report(&it)).is_empty());
}

#[test]
fn a_round_for_a_requirement_that_goes_wrong_leaves_the_proved_change() {
    for (mistake, reason) in [
        ("rm -f tests/test_add.sh", "tests/test_add.sh was removed"),
        ("put src/mul.sh 'echo 6'", "only tests may be edited, and not src/mul.sh"),
        ("put tests/test_neg.sh true; exit 1", "the test-writer gave no usable answer"),
    ] {
        let it = with_requirements();
        it.configure("limits.retries = 0");
        it.script("test-writer.1.2", mistake).script("test-writer.1.3", mistake);
        let said = it.run(&[]).exits(0).says(reason).never_says("dropped").text();
        assert_eq!(said.matches("the gap round was given up").count(), 1, "{said}");
        assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
        assert_eq!(it.delivered("src/mul.sh"), "echo $(($1 * $2))");
        assert!(!it.read(".karajan/latest/coder-output.diff").contains("test_add"));
        assert_eq!(unproved(&report(&it)), ["requirement It negates."]);
    }
}

#[test]
fn a_script_that_repeats_its_edit_for_a_requirement_does_not_undo_the_users() {
    let it = with_requirements();
    it.run(&["--pause-after", "test-writer"]).exits(75);
    let test = format!("{}/tests/test_mul.sh", it.status()["worktree"].as_str().unwrap());
    let stricter = r#"[ "$(sh src/mul.sh 4 5)" = 20 ]"#;
    it.write(&test, stricter).karajan(&["resume"]).exits(0);
    assert_eq!(it.roles(), ONE_ROUND);
    assert_eq!(it.delivered("tests/test_mul.sh"), stricter);
}

#[test]
fn a_requirement_that_blocks_rejects_the_run_until_the_user_strikes_it() {
    let it = with_requirements();
    it.configure(BLOCK).run(&[]).exits(1).says("set tests.unproved in karajan.toml");
    assert!(!it.roles().contains("reviewer"));
    let triage = json!({"route": "simple_fix", "requirements": ["It multiplies."]});
    it.write(".karajan/latest/triage-result.json", triage.to_string());
    it.forget_calls().karajan(&["resume", "--from", "quality"]).exits(0);
    assert_eq!(it.roles(), "reviewer");
}

#[test]
fn verify_rejects_untested_lines_only_if_the_base_says_so() {
    let verify = |config| {
        let it = calculator();
        it.configure(config).write("src/mul.sh", "echo $(($1 * $2))\n");
        it.write("tests/test_mul.sh", "[ \"$(sh src/mul.sh 2 3)\" = 6 ]\n");
        it.write("src/neg.sh", "echo $((0 - $1))\n").karajan(&["verify", "--json"])
    };
    assert_eq!(unproved(&verify("").exits(0).json()), ["untested src/neg.sh"]);
    let blocked = verify(BLOCK).exits(1).json();
    assert_eq!(unproved(&blocked), ["untested src/neg.sh"]);
    assert_eq!(blocked["objections"][0]["fault"], "unproved");
    assert_eq!(blocked["remedies"][0]["key"], "tests.unproved");
}

#[test]
fn verify_tries_mutants_only_if_it_is_thorough() {
    let it = calculator();
    it.write("tests/test_more.sh", "[ \"$(sh src/add.sh 1 1)\" = 2 ]\n");
    assert!(it.karajan(&["verify", "--json"]).exits(0).json()["mutants"].is_null());
    let report = it.karajan(&["verify", "--thorough", "--json"]).exits(0).json();
    assert_eq!(report["mutants"]["survivors"], json!([]));
    it.karajan(&["verify", "--thorough"]).exits(0).says("mutants of the changed functions");
}
