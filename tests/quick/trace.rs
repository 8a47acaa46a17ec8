//! The trace that `KARAJAN_LOG` turns on: what it tells, and where it must not go.

use std::os::unix::ffi::OsStringExt;

use regex::Regex;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::calculator::*;
use crate::support::{Outcome, Sandbox};

fn traced(mut it: Sandbox, filter: &str) -> Sandbox {
    it.env.insert("KARAJAN_LOG".into(), filter.into());
    it
}

/// A checkout with an honest change in it, for `verify`.
fn with_change(filter: &str) -> Sandbox {
    let it = traced(Sandbox::new(FILES), filter);
    it.write("tests/test_mul.sh", "[ \"$(sh src/mul.sh 2 3)\" = 6 ]\n");
    it.write("src/mul.sh", "echo $(($1 * $2))\n");
    it
}

fn trace_of(outcome: &Outcome) -> Vec<&str> {
    outcome.stderr.lines().filter(|line| line.contains("s DEBUG ")).collect()
}

#[track_caller]
fn assert_traces(outcome: &Outcome, patterns: &[&str]) {
    for pattern in patterns {
        let regex = Regex::new(pattern).unwrap();
        let is_there = trace_of(outcome).iter().any(|line| regex.is_match(line));
        assert!(is_there, "no line has {pattern}:\n{}", outcome.stderr);
    }
}

#[test]
fn a_run_traces_its_children_and_decisions_and_keeps_stdout_clean() {
    let it = traced(calculator(), "debug");
    let crashes_once = r#"[ -e "$stage/once" ] || { : >"$stage/once"; echo broken >&2; exit 9; }"#;
    it.script("coder", &format!("{crashes_once}; {WRITES_CODE}"));
    let outcome = it.run(&["--json"]).exits(0);
    assert_traces(
        &outcome,
        &[
            r"process::command: started `\S*git .*` in /\S+, not confined pid=\d+$",
            r"process::supervisor: started `.*run-tests.*` in /\S+, confined pid=\d+$",
            r"process::supervisor: exited with code 9 pid=\d+ took=",
            r"agents::.*: fake failed: exited with code 9: broken kind=Crash$",
            r"pipeline::.*: fake is tried again",
            r"agents::.*: fake replied",
            r"testing::.*: found the suite `./run-tests",
            r"building::.*: no build is needed",
            r"building::.*: no install is needed",
            r"change: tests/test_mul.sh .*kind=Test",
            r"testing::.*: asked to run the new tests on the old source, on tree \w{12} variant=OldSource",
            r"testing::.*: ran the whole suite: 2 passed, 0 failed, 0 skipped, 0 did not load$",
            r"proof.*: tests/test_mul.sh is red",
            r"proof: rule `green` holds$",
            r"checks.*: secrets: Pass",
            r#"pipeline::.*: journalled .*"event":"green".* next=Commit$"#,
        ],
    );
    let events = outcome.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(events.collect::<Vec<_>>(), it.events());
}

#[test]
fn every_child_that_starts_is_seen_to_end() {
    let outcome = with_change("karajan::process=debug").karajan(&["verify"]).exits(0);
    let pids = |pattern| {
        let found = Regex::new(pattern).unwrap();
        let mut pids: Vec<_> =
            found.captures_iter(&outcome.stderr).map(|it| it[1].to_owned()).collect();
        pids.sort();
        pids
    };
    let started = pids(r"confined pid=(\d+)");
    assert!(started.len() > 10, "{}", outcome.stderr);
    assert_eq!(started, pids(r"pid=(\d+) took="));
}

#[test]
fn a_filter_picks_one_part_and_a_rule_says_why_it_objects() {
    let it = with_change("karajan::proof=debug");
    it.write("src/mul.sh", "echo 0\n");
    let outcome = it.karajan(&["verify"]).exits(1);
    let expected = ["rule `green` objects: tests/test_mul.sh fails", "rule `red` is skipped"];
    assert_traces(&outcome, &expected);
    assert!(trace_of(&outcome).iter().all(|line| line.contains(" karajan::proof")));
}

#[test]
fn a_list_may_have_spaces_and_a_final_comma() {
    let outcome = with_change("DEBUG, karajan::process = off,").karajan(&["verify"]).exits(0);
    outcome.says("karajan::proof").never_says("karajan::process");
}

#[test]
fn an_empty_value_traces_nothing() {
    with_change("").karajan(&["verify"]).exits(0).never_says("DEBUG");
}

#[test]
fn no_child_is_asked_to_trace_and_no_trace_is_stored() {
    let it = traced(calculator(), "trace");
    it.script("coder", &format!("echo \"level: ${{KARAJAN_LOG-none}}\"; {WRITES_CODE}"));
    it.run(&[]).exits(0).says("DEBUG");
    it.karajan(&["logs", "--role", "coder"]).exits(0).says("level: none");
    for entry in WalkDir::new(it.repo.join(".karajan")).into_iter().map(Result::unwrap) {
        let text = fs_err::read_to_string(entry.path()).unwrap_or_default();
        assert!(!text.contains("DEBUG karajan"), "{}", entry.path().display());
    }
}

#[test]
fn the_trace_has_no_secret_no_variable_and_no_control_character() {
    let (secret, plain) = ("q7Lm2xVb9'Zr4Tn8Kd3W", "an-ordinary-value");
    let mut it = with_change("trace");
    it.env.extend([("SHOP_TOKEN".into(), secret.into()), ("SHOP_NAME".into(), plain.into())]);
    let command = format!("./run-tests {{report}} \\\"{secret}\\\" '\\u001b[31mred\\u0007\\nnext'");
    it.write("karajan.toml", format!("tests.command = \"{command}\"\n"));
    it.git(&["commit", "--quiet", "--message", "Configure", "karajan.toml"]);
    let outcome = it.karajan(&["verify"]).exits(0);
    assert_traces(&outcome, &[r#"started `.*"\[redacted\]".*red.*\\nnext"#]);
    assert!(!outcome.stderr.contains(|c: char| c.is_control() && c != '\n'));
    outcome.never_says("q7Lm2xVb9").never_says("Zr4Tn8Kd3W").never_says(plain);
}

#[test]
fn the_mcp_server_traces_neither_to_stdout_nor_its_messages() {
    let it = traced(Sandbox::new(FILES), "trace");
    let client = json!({"name": "a-private-name", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
    it.write("../request", format!("{request}\n"));
    let input = std::fs::File::open(it.root.join("request")).unwrap();
    let outcome = Outcome::from(it.command(&["mcp"]).stdin(input).output().unwrap());
    assert_eq!(outcome.never_says("rmcp::").never_says("a-private-name").json()["id"], 1);
}

#[test]
fn a_closed_stderr_does_not_stop_the_command() {
    let it = with_change("debug");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = it.command(&["verify", "--json"]).stderr(writer).output().unwrap();
    assert_eq!(Outcome::from(output).exits(0).json()["accepted"], true);
}

#[test]
fn a_bad_value_is_refused_with_the_way_to_mend_it() {
    let mut it = Sandbox::new(FILES);
    for (value, why) in [
        (&b"verbose"[..], "`verbose` is not a level"),
        (b"proof=debug", "`proof` is not `karajan::` followed by one of: agents "),
        (b"karajan::prof=debug", "`karajan::prof` is not"),
        (b"1", "`1` is not a level"),
        (b"karajan=", "`` is not a level"),
        (b"karajan=loud", "level"),
        (b"\xff", "is not a level"),
    ] {
        it.env.insert("KARAJAN_LOG".into(), OsStringExt::from_vec(value.into()));
        let outcome = it.karajan(&["list"]).exits(2).says("KARAJAN_LOG cannot be").says(why);
        outcome.says("hint: set it to `debug`");
    }
}
