//! The quality gate and the secret scan, with checks that are shell commands.

use serde_json::Value;

use crate::support::calculator::{FEATURE, WRITES_CODE, WRITES_TEST, calculator};
use crate::support::{Outcome, Sandbox};

/// Prints `file:line:text` for each TODO, and notes that it ran.
const FINDS_TODOS: &str = r#"
[[quality.checks]]
name = 'tidy'
command = 'ls src | xargs >>"$HOME/../stage/looked-at"; ! grep -rn TODO src tests'
"#;

fn verify(it: &Sandbox) -> Outcome {
    it.karajan(&["verify", "--refactor", "--json"])
}

fn with_check(command: &str) -> Sandbox {
    let it = calculator();
    it.configure(&format!("[[quality.checks]]\nname = 'own'\ncommand = '''{command} '''"));
    it.write("README.md", "Changed.\n");
    it
}

fn token() -> String {
    ["ghp_", "Qm27xLw9Rt4Nb0Vz6Yc2Hd8Jk3Ps5Fg1Ae7U"].concat()
}

#[test]
fn each_finding_goes_to_its_author_and_the_base_is_checked_once() {
    let it = calculator();
    it.write("src/old.sh", "# TODO: an old matter\n").configure(FINDS_TODOS);
    it.script(
        "test-writer.1.1",
        &format!("{WRITES_TEST}; echo '# TODO: test' >>tests/test_mul.sh"),
    )
    .script("coder.1.1", &format!("{WRITES_CODE}; echo '# TODO: code' >>src/mul.sh"));
    it.run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder coder test-writer reviewer");
    assert!(
        it.prompt("test-writer.1.2").contains("tests/test_mul.sh:2: tidy exit-code: # TODO: test")
    );
    let prompt = it.prompt("coder.1.2");
    assert!(prompt.contains("src/mul.sh:2: tidy exit-code: # TODO: code"));
    assert!(!prompt.contains("an old matter"));
    let (change, base) = ("add.sh mul.sh old.sh\n", "add.sh old.sh\n");
    assert_eq!(it.read("../stage/looked-at"), [change, base, change, change].concat());
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
}

#[test]
fn the_security_agent_and_both_reports_get_what_does_not_block() {
    let result = r#"{"ruleId": "weak", "level": "note", "message": {"text": "Worth a look."},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": "src/mul.sh"}}}]}"#;
    let script = format!(
        "#!/bin/sh\n[ -f src/mul.sh ] && found='{result}'\necho \"{{\\\"runs\\\": [{{\\\"results\\\": [$found]}}]}}\"\n"
    );
    let it = calculator();
    it.write("scan", script).reply("triage", FEATURE);
    it.configure("security.checks = [{ name = 'scan', command = './scan', format = 'sarif' }]");
    it.run(&[]).exits(0);
    assert!(it.prompt("security.1.1").contains("Worth a look."));
    assert!(it.read(".karajan/security-report.json").contains("Worth a look."));

    let sarif = it.karajan(&["report", "--format", "sarif"]).exits(0).json();
    let is_scan = |run: &&Value| run["tool"]["driver"]["name"] == "scan";
    let run = sarif["runs"].as_array().unwrap().iter().find(is_scan).unwrap();
    assert_eq!(run["results"][0]["ruleId"], "weak");
}

#[test]
fn the_checks_run_side_by_side() {
    let it = calculator();
    // Opening a pipe waits for its other end.
    it.shell("mkfifo \"$HOME/../stage/pipe\"").exits(0);
    it.configure(
        "quality.checks = [{ name = 'writer', command = 'echo >\"$HOME/../stage/pipe\"' }]\n\
         security.checks = [{ name = 'reader', command = 'cat \"$HOME/../stage/pipe\"' }]\n\
         limits.timeout = '1m'",
    );
    let outcome = verify(it.write("README.md", "Changed.\n")).exits(0);
    assert_eq!([outcome.outline("writer"), outcome.outline("reader")], ["pass"; 2]);
}

#[test]
fn a_command_that_names_no_place_is_compared_by_its_words() {
    for (command, code, expected) in [
        ("! grep Changed README.md", 1, "fail, exit-code"),
        ("echo failed after $$ ms; exit 1", 0, "not_checked"),
        ("echo failed; grep Changed README.md; exit 1", 1, "fail, exit-code"),
    ] {
        assert_eq!(verify(&with_check(command)).exits(code).outline("own"), expected, "{command}");
    }
}

#[test]
fn a_command_that_is_missing_killed_or_stuck_fails_the_run() {
    for (command, words) in [("no-such-linter", "not found"), ("kill -KILL $$", "signal")] {
        verify(&with_check(command)).exits(3).says("could not check with `own`").says(words);
    }
    let stuck = with_check("sleep 600");
    stuck.configure("[limits.timeouts]\nquality = '100ms'").write("README.md", "Again.\n");
    verify(&stuck).exits(3).says("could not check with `own`");
}

#[test]
fn a_linter_that_is_set_up_but_not_installed_is_shown_as_not_checked() {
    let it = calculator();
    it.write(".gitleaksignore", "").commit("Set up").write("README.md", "Changed.\n");
    it.karajan(&["verify"]).exits(0).says("gitleaks: not checked: `gitleaks` is not installed");
}

#[test]
fn a_suppression_blocks_unless_it_only_moved_or_the_project_says_so() {
    let it = calculator();
    it.write("old.py", "import os  # noqa: F401\n").configure(FINDS_TODOS);
    it.shell("rm old.py").exits(0);
    it.write("new.py", "import re\nimport sys\nimport json\nimport os  # noqa: F401\n");
    assert_eq!(verify(&it).exits(0).outline("suppressions"), "pass");

    let widened = "import os  # noqa: F401, E402\n";
    assert_eq!(
        verify(it.write("new.py", widened)).exits(1).outline("suppressions"),
        "fail, ruff new.py:1"
    );

    it.write("new.py", "").configure("[quality]\nsuppressions = 'report'").write("new.py", widened);
    assert_eq!(verify(&it).exits(0).outline("suppressions"), "pass, (ruff new.py:1)");
}

#[test]
fn a_rule_that_is_added_to_a_suppression_of_several_lines_is_found() {
    for (file, text, expected) in [
        ("a.rs", "#[allow(\n    dead_code,\n)]\nfn f() {}\n", "fail, clippy a.rs:3"),
        ("a.js", "/* eslint-disable\n    dead_code,\n*/\n", "fail, eslint a.js:3"),
    ] {
        let it = calculator();
        it.write(file, text).configure(FINDS_TODOS);
        it.write(file, text.replace(",\n", ",\n    unused,\n"));
        assert_eq!(verify(&it).exits(1).outline("suppressions"), expected);
    }
}

#[test]
fn a_change_cannot_switch_a_tool_off_by_deleting_what_sets_it_up() {
    for (tool, folder, file) in
        [("ruff", ".github", "workflows/ci.yml"), ("semgrep", ".semgrep", "rules.yml")]
    {
        let it = calculator();
        it.write(&format!("{folder}/{file}"), "run: ruff check\n").commit("Set up");
        it.write("../bin/ruff", "#!/bin/sh\nexit 2\n").write("a.py", "");
        it.shell(&format!("rm -r {folder}")).exits(0);
        assert_eq!(verify(&it).exits(0).outline(tool), "not_checked");
    }
}

#[test]
fn a_secret_in_a_new_file_blocks_until_the_base_allows_it() {
    let it = calculator();
    let outcome = verify(it.write("deploy.env", token())).exits(1).never_says(&token()).text();
    let id = &outcome[outcome.find("id:").unwrap()..][.."id:12345678".len()];
    let allowance = format!("security.allow_secrets = ['{id}']");

    it.write("karajan.toml", format!("{}{allowance}", it.read("karajan.toml")));
    verify(&it).exits(1);
    it.git(&["commit", "--all", "--message", "Allow it"]);
    assert_eq!(verify(&it).exits(0).outline("secrets"), "pass");
}

#[test]
fn a_secret_that_a_check_prints_is_in_neither_the_report_nor_the_log() {
    let it = with_check("grep -q Changed README.md || exit 0; cat \"$HOME/token\"; exit 1");
    it.write("../home/token", token());
    let report = verify(&it).exits(1).says("[redacted]").never_says(&token()).json();
    let log = fs_err::read_to_string(report["log"].as_str().unwrap()).unwrap();
    assert!(log.contains("[redacted]") && !log.contains(&token()));
}

#[test]
fn what_only_gitleaks_finds_is_kept_out_of_the_branchs_history_too() {
    // Plays back its recording if it is handed the file that the recording is about.
    let recording =
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/analysis/gitleaks/findings");
    let script = format!(
        "#!/bin/sh\nuntil [ \"$1\" = --report-path ]; do shift; done\n\
         [ -f src/app.py ] || {{ echo '[]' >\"$2\"; exit 0; }}\n\
         cp '{recording}/stdout.txt' \"$2\"; exit 3\n"
    );
    let it = calculator();
    it.write("../bin/gitleaks", script)
        .script("coder.1.1", &format!("{WRITES_CODE}; put src/app.py '\n# house_12345678'"))
        .script("coder.1.2", "rm src/app.py");
    it.run(&[]).exits(0).says("house-key");
    assert_eq!(it.roles(), "triage test-writer coder coder reviewer");
    assert!(!it.git(&["log", "--patch", &it.branch()]).contains("house_12345678"));
}

#[test]
fn agents_and_tests_do_not_get_sonarqubes_token() {
    let mut it = calculator();
    it.env.insert("SONAR_TOKEN".into(), "opensesame".into());
    it.write("tests/test_env.sh", "env >>\"$HOME/../stage/seen\"\n")
        .configure("quality.sonar = { url = 'https://sonar.invalid', project_key = 'a', command = 'false' }")
        .script("coder", &format!("{WRITES_CODE}; env >>\"$HOME/../stage/seen\""));
    it.run(&[]).exits(3).says("could not check with `sonar`");
    let seen = it.read("../stage/seen");
    assert!(seen.contains("KARAJAN_ROLE=coder") && !seen.contains("opensesame"));
}

#[test]
fn the_projects_other_checks_are_named_if_they_would_read_the_change() {
    let hooks = "repos:\n- hooks:\n  - id: isort\n  - id: check-yaml\n  - id: black\n  \
                 - {id: trailing-whitespace, exclude: txt$}\n  - {id: words, stages: [commit-msg]}\n";
    let make = "lint:\n\tflake8 --max-line-length 99\n\tpylint old\n\tcodespell\n";
    let it = Sandbox::new(&[(".pre-commit-config.yaml", hooks), ("Makefile", make), ("old/a", "")]);
    it.configure(
        "tests.command = 'true'\nquality.checks = [{name = 'codespell', command = 'true'}]",
    );
    it.write("a.txt", "a\n").karajan(&["verify", "--refactor"]).exits(0).never_says("other-checks");
    let line =
        "other-checks: not checked: the project also runs flake8, isort, trailing-whitespace\n";
    it.write("a.py", "a = 1\n").karajan(&["verify", "--refactor"]).exits(0).says(line);
}
