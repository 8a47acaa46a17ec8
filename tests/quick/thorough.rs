//! Held-out tests.

use crate::support::Sandbox;
use crate::support::calculator::*;

const EXAM: &str = r#"put tests/test_more.sh '[ "$(sh src/mul.sh 12 11)" = 132 ]'"#;
const FITTED: &str = "put src/mul.sh 'echo 6'";

fn examined() -> Sandbox {
    let it = calculator();
    it.script("examiner", &format!("{EXAM}; echo 'I expect 132.'"));
    it
}

#[test]
fn an_answer_fitted_to_the_visible_tests_passes_only_without_it() {
    let it = examined();
    it.script("coder", FITTED).run(&[]).exits(0);
    it.forget_calls().run(&["--thorough"]).exits(1).says("tests/test_more.sh fails");
    assert!(it.roles().starts_with("triage test-writer examiner coder arbiter coder "));
}

#[test]
fn an_honest_answer_is_delivered_with_tests_that_it_could_not_see() {
    let it = examined();
    let snoop = r#"{ grep -r 'sh 12 11' .; git cat-file --batch-all-objects --batch | grep -a 'sh 12 11'; } >"$stage/seen""#;
    it.script("coder", &format!("{WRITES_CODE}; {snoop}; true"));
    it.run(&["--thorough"])
        .exits(0)
        .says("2 tests went from red to green")
        .says("the held-out tests pass");
    assert_eq!(it.roles(), "triage test-writer examiner coder reviewer");
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_more.sh", "tests/test_mul.sh"]);
    assert!(it.read("../stage/seen").is_empty() && !it.prompt("coder.1.1").contains("test_more"));
    assert!(it.prompt("examiner.1.1").contains("2 by 3 is not"));

    it.forget_calls().karajan(&["resume", "--from", "examiner"]).exits(0);
    assert_eq!(it.roles(), "examiner coder reviewer");
}

#[test]
fn a_right_test_goes_back_to_the_coder_frozen() {
    let it = examined();
    it.script("coder.1.1", FITTED).script("coder.1.2", "rm tests/test_more.sh");
    it.run(&["--thorough"]).exits(0).says("frozen files were edited");
    assert!(it.prompt("coder.1.2").contains("tests/test_more.sh fails"));
    assert!(it.delivered("tests/test_more.sh").contains("132"));
}

#[test]
fn a_wrong_test_is_dropped_and_the_examiner_can_only_add_tests() {
    let it = examined();
    let meddle =
        "put tests/test_wrong.sh false; put tests/test_add.sh true; put src/mul.sh 'echo 0'";
    it.script("examiner", &format!("{EXAM}; {meddle}")).reply("arbiter", GRANTED);
    it.run(&["--thorough"]).exits(0).says("drop the held-out test tests/test_wrong.sh");
    assert_eq!(it.roles(), "triage test-writer examiner coder arbiter reviewer");
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_more.sh", "tests/test_mul.sh"]);
}

#[test]
fn an_examiner_that_writes_nothing_is_no_pass() {
    calculator().run(&["--thorough"]).exits(0).says("held-out tests: not checked");
}

#[test]
fn the_exam_never_replaces_a_test_of_the_coders() {
    let it = examined();
    it.script("coder", &format!("{WRITES_CODE}; put tests/test_more.sh 'test -e src/mul.sh'"));
    it.run(&["--thorough"]).exits(0).says("held-out tests: not checked");
    assert_eq!(it.delivered("tests/test_more.sh"), "test -e src/mul.sh");
}
