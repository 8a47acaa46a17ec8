//! Where a person or a script learns which lines are unproved.

use serde_json::{Value, json};

use crate::publishing::on_github;
use crate::support::Sandbox;
use crate::support::calculator::*;

const COUNT: &str = "1 of 2 changed pieces proved; 1 thing to read";

/// A project whose coder also writes a file that no test runs.
fn with_a_gap() -> Sandbox {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; put src/div.sh 'echo $(($1 / $2))'"));
    it
}

#[track_caller]
fn assert_names_the_gap(value: &Value) {
    assert_eq!(value["pieces"], json!({"total": 2, "proved": 1}));
    let [entry] = &value["unproved"].as_array().unwrap()[..] else { panic!("{value:#}") };
    let fields = ["file", "start", "end", "reason"].map(|name| &entry[name]);
    assert_eq!(json!(fields), json!(["src/div.sh", 1, 1, "untested"]));
}

#[test]
fn every_account_of_a_run_names_the_unproved_line() {
    let it = on_github(with_a_gap());
    it.run(&["--pr"]).exits(0).says(&format!("\n! {COUNT}\n    src/div.sh:1: "));
    it.karajan(&["status"]).exits(0).says(COUNT).says("read the lines marked !");
    assert_names_the_gap(&it.status());
    let report = it.karajan(&["report", "--json"]).exits(0).json();
    assert_names_the_gap(&report);
    assert_eq!(report["proved"][0]["test"], "tests/test_mul.sh");
    assert_eq!(report["tolerated"], json!([]));
    let body = it.read("../home/body");
    let first = format!("What to read\n\n{COUNT}:\n\n- `src/div.sh:1` **untested:** ");
    assert!(body.split("\n## ").nth(3).unwrap().starts_with(&first), "{body}");
    let page = it.karajan(&["report", "--format", "html"]).exits(0);
    page.says("href=\"#unproved-0\"").says("id=\"unproved-0\"").says("proved by tests");
    let sarif = it.karajan(&["report", "--format", "sarif"]).exits(0).json();
    let own_run = sarif["runs"].as_array().unwrap().last().unwrap();
    assert_eq!(own_run["results"][0]["properties"], report["unproved"][0]);
}

#[test]
fn a_piped_diff_is_a_patch_unless_marks_are_asked_for() {
    let it = with_a_gap();
    it.run(&[]).exits(0);
    let patch = it.karajan(&["diff"]).exits(0).stdout;
    assert_eq!(it.karajan(&["diff", "--marks", "--no-marks"]).exits(0).stdout, patch);
    assert_eq!(it.karajan(&["diff", "--marks", "--json"]).exits(0).json()["diff"], patch);
    it.write("../patch", patch).git(&["apply", "--check", "../patch"]);
    it.karajan(&["diff", "--no-marks", "--marks"])
        .exits(0)
        .says("\n┌ untested: ")
        .says("\n! +echo $(($1 / $2))\n")
        .says("\n┌ proved by tests/test_mul.sh\n✓ +echo $(($1 * $2))\n")
        .says("\n· +got=")
        .says(COUNT);
}

/// `script` gives the command a terminal.
#[cfg(target_os = "linux")]
#[test]
fn a_diff_on_a_terminal_is_marked_unless_that_is_turned_off() {
    let it = with_a_gap();
    it.run(&[]).exits(0);
    let on_terminal = |flag: &str| {
        let mut command = it.program("script");
        command.args(["-qec", &format!("exec \"$PROGRAM\" diff {flag}"), "/dev/null"]);
        command.env("PROGRAM", env!("CARGO_BIN_EXE_karajan")).env("NO_COLOR", "1");
        crate::support::Outcome::from(command.output().unwrap()).exits(0)
    };
    on_terminal("").says("\n! +echo $(($1 / $2))").says(COUNT);
    on_terminal("--no-marks").says("\n+echo $(($1 / $2))").never_says("proved");
}

#[test]
fn a_later_attempt_does_not_get_the_marks_of_an_earlier_one() {
    let it = calculator();
    it.reply("reviewer", &finding("major", "src/mul.sh", "Quote the result."))
        .script("coder", WRITES_WRONG_CODE)
        .script("coder.1.1", WRITES_CODE);
    it.run(&["--max-iterations", "2"]).exits(1).says("1 of 1 changed piece proved");
    it.karajan(&["diff", "--marks"]).exits(0).says("no line is marked").never_says("✓");
    let report = it.karajan(&["report", "--json"]).exits(0).json();
    let fields = ["pieces", "unproved", "proved"].map(|name| report.get(name).unwrap());
    assert_eq!(json!(fields), json!([null, [], []]));
}

#[test]
fn a_run_that_was_accepted_without_a_line_proof_does_not_look_proved() {
    let it = calculator();
    it.run(&[]).exits(0).says("\n✓ 1 of 1 changed piece proved\n");
    let (path, journal) = (".karajan/latest/events.jsonl", it.read(".karajan/events.jsonl"));
    let lines = journal.split_inclusive('\n').filter(|line| !line.contains("\"unproved\":"));
    it.write(path, lines.collect::<String>());
    for command in [&["status"][..], &["report"], &["diff", "--marks"]] {
        it.karajan(command).exits(0).says("were not checked").never_says("piece proved");
    }
    let report = it.karajan(&["report", "--json"]).exits(0).json();
    let entry = &report["unproved"][0];
    let fields = [&report["state"], &report["pieces"], &entry["reason"], &entry["file"]];
    assert_eq!(json!(fields), json!(["accepted", null, "not_checked", null]));
}

#[test]
fn a_batch_names_the_unproved_line_even_after_the_run_is_removed() {
    let it = with_a_gap();
    it.write("../backlog.md", "- [ ] Add mul\n");
    it.karajan(&["batch", "../backlog.md"]).exits(0).says(COUNT).says("src/div.sh:1: ");
    it.karajan(&["clean"]).exits(0);
    let results = it.karajan(&["batch", "../backlog.md", "--json"]).exits(0).json();
    assert_eq!(results[0]["is_removed"], true);
    assert_names_the_gap(&results[0]);
}

#[test]
fn verify_names_the_unproved_line_and_writes_it_as_sarif() {
    let it = calculator();
    it.write("tests/test_mul.sh", "[ \"$(sh src/mul.sh 2 3)\" = 6 ]\n")
        .write("src/mul.sh", "echo $(($1 * $2))\n")
        .write("src/div.sh", "echo $(($1 / $2))\n");
    it.karajan(&["verify", "--sarif", "../found"]).exits(0).says(COUNT).says("src/div.sh:1: ");
    let sarif: Value = serde_json::from_str(&it.read("../found")).unwrap();
    let result = &sarif["runs"].as_array().unwrap().last().unwrap()["results"][0];
    let region = json!({"startLine": 1, "endLine": 1});
    let place = json!({"artifactLocation": {"uri": "src/div.sh"}, "region": region});
    assert_eq!(result["locations"], json!([{"physicalLocation": place}]));
    it.karajan(&["verify", "--sarif", "../no/folder"]).exits(3).says("Accepted").says("no/folder");
}
