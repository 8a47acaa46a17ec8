//! The product's voice: its prompts, its errors and its report.

use regex::Regex;

use crate::support::Sandbox;
use crate::support::calculator::*;

/// Without what differs from one run to the next.
fn steady(it: &Sandbox, text: &str) -> String {
    let patterns = [
        (r"\d{8}-\d{6}-[0-9a-f]{5}", "[run]"),
        (r"\b[0-9a-f]{40}\b|\b[0-9a-f]{12}\b", "[object]"),
        (r"\b(\d+m )?\d+(\.\d)?s\b", "[time]"),
        (r"(?m)^index [0-9a-f.]+", "index [objects]"),
        (r"\(os error \d+\)", "(os error)"),
    ];
    let text = text.replace(it.root.to_str().unwrap(), "");
    patterns.iter().fold(text, |text, (pattern, name)| {
        Regex::new(pattern).unwrap().replace_all(&text, *name).into_owned()
    })
}

/// A run in which every kind of prompt is sent.
fn eventful_run() -> (Sandbox, String) {
    let it = two_steps();
    it.write("tests/test_old.sh", "false\n").configure("prompts.rules = 'Keep to POSIX sh.'");
    it.script(
        "coder.1.1",
        &format!("{WRITES_WRONG_CODE}; put tests/test_add.sh true; echo 'That test was slow.'"),
    )
    .script("test-writer", &WRITES_TEST.replace("2 3)", "2 3 2>/dev/null || true)"))
    .reply("reviewer.1.1", &finding("major", "src/mul.sh", "It prints a constant."))
    .reply("reviewer.2.1", &finding("major", "src/neg.sh", "Quote the result."))
    .script("coder.2.2", r#"put src/neg.sh 'echo "$((0 - $1))"'; echo 'Quoted it.'"#);
    let text = it.karajan(&["run", "Add mul and neg"]).exits(0).text();
    (it, text)
}

#[test]
fn a_run_from_prompts_to_report() {
    let (it, screen) = eventful_run();
    let calls = "triage.1.1 researcher.1.1 architect.1.1 planner.1.1 test-writer.1.1 coder.1.1 arbiter.1.1 \
                 reviewer.1.1 coder.1.2 coder.2.2 reviewer.2.2 security.2.1";
    for call in calls.split_whitespace() {
        insta::assert_snapshot!(format!("prompt-{call}"), steady(&it, &it.prompt(call)));
    }
    insta::assert_snapshot!("report", steady(&it, &it.read(".karajan/report.md")));
    // The security agent works beside the reviewer, so its lines have no fixed place.
    let lines: Vec<_> = screen.lines().filter(|line| !line.contains("security     ")).collect();
    insta::assert_snapshot!("screen", steady(&it, &lines.join("\n")));
}

#[test]
fn errors_come_before_any_call_and_say_what_to_do() {
    let config = |toml: &str| format!("printf '%s\\n' {} >>karajan.toml", shell_words::quote(toml));
    let run = "run --task x";
    let cases = [
        ("rm -rf .git".into(), run),
        ("rm -rf .git; git init --quiet".into(), run),
        ("rm ~/.config/karajan/config.toml".into(), run),
        (String::new(), "run --task x --coder claude"),
        (String::new(), "run --task x --coder fkae"),
        (config("limits.max_iteration = 2"), run),
        (config("tests.known_failures = 'blok'"), run),
        (config("limits.timeout = 'soon'"), run),
        (config("[limits"), run),
        (config("workspace.setup = 'echo no network; exit 1'"), run),
        (config("quality.tools.ruff = {}"), run),
        ("echo \"tests.command = 'no-such-runner'\" >karajan.toml".into(), run),
        ("git rm --quiet karajan.toml; git commit --quiet -m Less".into(), run),
        (String::new(), "run --task="),
        (String::new(), "run --task-file missing.md"),
        ("yes | head -c 1100000 >../big.md".into(), "run --task-file ../big.md"),
        (String::new(), "run --task x --base-branch nope"),
        (String::new(), "run --task x --pr"),
        (String::new(), "resume"),
        (String::new(), "verify --base nope"),
    ];
    let mut transcript = String::new();
    for (setup, command) in cases {
        let it = calculator();
        it.shell(&setup).exits(0);
        let args: Vec<_> = command.split(' ').chain(["--quiet"]).collect();
        let outcome = it.karajan(&args).exits(2).says("hint: ");
        assert!(it.calls().is_empty());
        assert_eq!(
            it.shell("ls .karajan/runs ~/karajan-workspaces 2>/dev/null | grep -c ^2 || true")
                .stdout,
            "0\n"
        );
        let setup = if setup.is_empty() { setup } else { format!("$ {setup}\n") };
        transcript += &steady(&it, &format!("{setup}$ karajan {command}\n{}\n", outcome.text()));
    }
    insta::assert_snapshot!(transcript);
}
