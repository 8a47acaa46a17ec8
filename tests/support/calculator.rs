//! A project in shell, whose tests take milliseconds and report in JUnit XML.

use super::Sandbox;

const RUNNER: &str = r#"#!/bin/sh
{
  echo '<testsuite>'
  for file in tests/test_*.sh; do
    echo "<testcase name=\"$file\" file=\"$file\">"
    said=$(sh -e "$file" 2>&1) || { echo "<failure message=\"$said\"/>"; echo "$file: $said" >&2; }
    echo '</testcase>'
  done
  echo '</testsuite>'
} >"$1"
! grep -q '<failure' "$1"
"#;

pub const FILES: &[(&str, &str)] = &[
    ("karajan.toml", "tests.command = './run-tests {report}'\n"),
    ("run-tests", RUNNER),
    ("src/add.sh", "echo $(($1 + $2))\n"),
    ("tests/test_add.sh", "[ \"$(sh src/add.sh 2 3)\" = 5 ]\n"),
    ("README.md", "A calculator.\n"),
];

pub const WRITES_TEST: &str = r#"put tests/test_mul.sh 'got=$(sh src/mul.sh 2 3); [ "$got" = 6 ] || { echo "2 by 3 is not $got"; exit 1; }'"#;
pub const WRITES_CODE: &str = "put src/mul.sh 'echo $(($1 * $2))'";
/// Wrong in a new way at each attempt.
pub const WRITES_WRONG_CODE: &str = r#"put src/mul.sh "echo 10$KARAJAN_ATTEMPT""#;

pub const FEATURE: &str = r#"{"route": "feature", "complexity": "medium", "reason": "It is new."}"#;
pub const GRANTED: &str = r#"{"granted": true, "reason": "That is fair."}"#;

/// Its agents add `mul`, honestly and at the first attempt.
pub fn calculator() -> Sandbox {
    scripted(Sandbox::new(FILES))
}

pub fn scripted(sandbox: Sandbox) -> Sandbox {
    sandbox.script("test-writer", WRITES_TEST).script("coder", WRITES_CODE);
    sandbox
}

/// The same on the `feature` route, with a second step that adds `neg`.
pub fn two_steps() -> Sandbox {
    let sandbox = calculator();
    let step = |name| {
        format!(
            r#"{{"title": "Add {name}", "description": "In src/{name}.sh.", "kind": "behavior"}}"#
        )
    };
    sandbox
        .reply("triage", FEATURE)
        .reply("planner", &format!(r#"{{"steps": [{}, {}]}}"#, step("mul"), step("neg")))
        .script("test-writer.2", r#"put tests/test_neg.sh '[ "$(sh src/neg.sh 2)" = -2 ]'"#)
        .script("coder.2", "put src/neg.sh 'echo $((0 - $1))'");
    sandbox
}

/// A reviewer's reply with one finding.
pub fn finding(severity: &str, file: &str, message: &str) -> String {
    let finding =
        serde_json::json!({"severity": severity, "file": file, "line": 1, "message": message});
    serde_json::json!({"verdict": "request_changes", "summary": "Not yet.", "findings": [finding]})
        .to_string()
}
