//! A suite with hundreds of failures: what is said of it stays short.

use crate::support::Sandbox;
use crate::support::calculator::*;

const FAILURES: usize = 200;

/// Its runner also reports many tests that fail, with long messages, whenever `condition` holds.
fn with_failures(condition: &str) -> Sandbox {
    let it = calculator();
    let cases = |body: &str| -> String {
        (0..FAILURES)
            .map(|n| format!("<testcase name='test_of_the_database_{n}'>{body}</testcase>"))
            .collect()
    };
    let failure = format!("<failure message='{}'/>", "no database");
    it.write("../home/failing.xml", cases(&failure)).write("../home/passing.xml", cases(""));
    let more = format!("if {condition}; then cat ~/failing.xml; else cat ~/passing.xml; fi");
    let runner = it
        .read("run-tests")
        .replace("  echo '</testsuite>'", &format!("{more}\necho '</testsuite>'"));
    it.write("run-tests", runner).commit("Add many tests");
    it
}

#[track_caller]
fn assert_short(text: &str) {
    assert!(text.matches("test_of_the_database").count() <= 50, "{text}");
}

#[test]
fn old_failures_are_counted_and_not_listed() {
    let it = with_failures("true");
    assert_short(&it.run(&[]).exits(0).says("200 tests failed before the change too").text());
    for call in ["test-writer.1.1", "coder.1.1", "reviewer.1.1"] {
        assert_short(&it.prompt(call));
        assert!(it.prompt(call).contains("and 170 more"), "{call}");
    }
    assert_short(&it.read(".karajan/report.md"));
}

#[test]
fn so_are_the_tests_that_a_change_breaks() {
    let it = with_failures("[ -e src/slip.sh ]");
    it.script("coder.1.1", &format!("{WRITES_CODE}; put src/slip.sh true"))
        .script("coder", "rm src/slip.sh");
    assert_short(&it.run(&[]).exits(0).text());
    for call in ["reviewer.1.1", "coder.1.2"] {
        assert_short(&it.prompt(call));
        assert!(it.prompt(call).contains("and 170 more"), "{call}");
    }
    // Each failure is on the record by name, and only the first have their output there.
    let green = it.events().into_iter().find(|event| event["event"] == "green").unwrap();
    let objections = green["objections"].as_array().unwrap();
    let with_output = objections.iter().filter(|objection| objection["detail"] != "").count();
    assert_eq!((objections.len(), with_output), (FAILURES, 50));
}
