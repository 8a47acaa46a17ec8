//! Questions, the offer after the planner, and the display, on a real pseudo-terminal.

use crate::support::HOLD;
use crate::support::calculator::*;

const QUESTION: &str = "Should the product of two numbers be rounded towards zero, or to the \
                        nearest even number, as bankers do?";

fn asks() -> String {
    serde_json::json!({"question": QUESTION}).to_string()
}

#[test]
fn a_question_is_asked_and_answered_on_the_terminal_and_wrapped_at_words() {
    let it = calculator();
    it.reply("test-writer.1.1", &asks());
    let mut terminal = it.on_terminal(44, "run 'Add mul'");
    terminal.replies("Your answer", "\n").replies(">\nYour answer", "Towards zero.\nAlways.\n");
    terminal.wait().exits(0).says(
        "The test-writer asks:\n  Should the product of two numbers be\n  rounded towards zero, or \
         to the nearest\n  even number, as bankers do?\n",
    );
    assert!(it.prompt("coder.1.1").contains("Towards zero.\nAlways."));
    assert_eq!(it.roles(), "triage test-writer test-writer coder reviewer");
}

#[test]
fn leaving_a_question_keeps_the_run_paused_and_costs_no_call() {
    let it = calculator();
    it.reply("triage.1.1", &asks());
    it.on_terminal(80, "run 'Add mul'").replies("Your answer", "half\x03").wait().exits(130);
    it.on_terminal(80, "resume").replies("Your answer", "\x04").wait().exits(75).says("--note");
    for arguments in ["resume --json", "resume </dev/null", "resume 2>/dev/null"] {
        it.on_terminal(80, arguments).wait().exits(75).never_says("Your answer");
    }
    assert_eq!((it.roles().as_str(), &it.status()["question"]), ("triage", &QUESTION.into()));
    it.karajan(&["status"]).exits(0).says(QUESTION);

    let mut forgotten = it.on_terminal(80, "resume");
    forgotten.shows("Your answer");
    it.karajan(&["resume", "--assume"]).exits(0);
    forgotten.replies("Your answer", "Late.\n").wait().exits(2).says("another command has resumed");
    assert_eq!(it.status()["state"], "accepted");
}

#[test]
fn the_plan_can_be_edited_until_it_is_valid_and_gets_a_note() {
    let mut it = two_steps();
    let editor = r#"#!/bin/sh
grep -q steps "$2" && echo '{' >"$2" || echo '{"steps": [{"title": "Only mul"}]}' >"$2"
"#;
    it.write("../bin/editor", editor);
    it.env.extend([("VISUAL".into(), "editor --wait".into()), ("EDITOR".into(), "false".into())]);
    let mut terminal = it.on_terminal(100, "run 'Add mul' --pause-after planner");
    terminal.replies("Add a function.*2. Add neg", "e\n").replies("error: .*plan.json", "g\n");
    terminal.replies("> g\nerror: .*plan.json", "l\n").wait().exits(75);
    it.write(".karajan/plan.json", r#"{"steps": [{"title": "Add mul"}]}"#);

    let mut terminal = it.on_terminal(100, "resume --pause-after planner");
    terminal.shows("1. Add mul");
    it.write(".karajan/plan.json", r#"{"steps": [{"title": "My step"}]}"#);
    it.write(".karajan/architecture.md", "My design");
    assert_eq!(it.status()["plan"]["design"], "My design");
    assert_eq!(it.status()["plan"]["steps"][0]["title"], "My step");
    terminal.replies("1. Add mul", "r\n").replies("Your note", "Think again.\n");
    terminal.replies("Think again.*2. Add neg", "e\n").replies("error: ", "e\n");
    terminal.replies("1. Only mul", "n\n").replies("Only mul.*Your note", "Keep it tiny.\n");
    terminal.wait().exits(0);
    assert!(it.prompt("architect.1.1").contains("Think again."));
    for (call, is_told) in [("architect.1.1", true), ("planner.1.1", true), ("coder.1.1", false)] {
        assert_eq!(
            ["My design", "My step"].map(|edit| it.prompt(call).contains(edit)),
            [is_told; 2]
        );
    }
    assert!(it.prompt("coder.1.1").contains("Keep it tiny."));
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
    it.karajan(&["status", "--json"]).says("edited its steps").says("added: Keep it tiny.");
}

#[test]
fn the_live_lines_show_only_what_is_running() {
    let it = calculator();
    let wait_for = |name: &str| format!("until [ -e $HOME/../stage/{name} ]; do sleep 0.02; done");
    it.write("tests/test_slow.sh", wait_for("tests"))
        .configure(&format!("workspace.build = '{}'", wait_for("build")))
        .configure(&format!("workspace.format = '{}; true'", wait_for("format")))
        .configure(&format!(
            "quality.checks = [{{ name = 'spelling', command = '{}' }}]",
            wait_for("spelling")
        ));
    it.script("reviewer", &format!(r#"{HOLD}; echo '{{"verdict": "approve"}}'"#))
        .script("security.1.1", "echo 'try again in 20 minutes' >&2; exit 75");
    let mut terminal = it.on_terminal(100, "run 'Add mul' --route feature");
    for (shown, name) in [
        (r"tester +\w+ running .*build", "build"),
        (r"tester +\w+ running the baseline", "tests"),
        ("formatting the edit", "format"),
        (r"quality +\w+ running spelling", "spelling"),
    ] {
        terminal.shows(shown);
        it.write(&format!("../stage/{name}"), "");
    }
    let screen = terminal.shows(r"(?s)reviewer +fake \d.*security +\w+ waiting; trying again in");
    assert!(!screen.contains('○') && !screen.contains("running spelling"), "{screen}");
    it.release();
    terminal.shows(r"✓ reviewer .*\n. security +\w+ waiting; trying again in.*\z");
}

#[test]
fn an_answer_has_nothing_that_was_typed_ahead_and_is_taken_whole_or_not_at_all() {
    let it = calculator();
    it.script("triage.1.1", &format!("{HOLD}; echo '{}'", asks()));
    let mut terminal = it.on_terminal(200, "run -q 'Add mul' --pause-after triage");
    it.wait_until_held();
    terminal.types("git status\nhalf a li").shows("half a li");
    it.unscript("triage.1.1").release();
    terminal.replies("Triage asks", &format!("{}\n", "word ".repeat(1200)));
    terminal.replies("resume --note", "One.\nTwo.\nThr").shows("Thr");
    terminal.types("ee.\n").wait().exits(75);
    let decision = format!("Triage asked: {QUESTION} The user answered: One. Two. Three.");
    assert_eq!(it.status()["decisions"], serde_json::json!([decision]));
}

#[test]
fn stop_leaves_the_editor_alone_and_says_so() {
    let mut it = two_steps();
    let editor = "echo Editing; until [ -e ~/closed ]; do sleep 0.05; done; echo Saved >\"$1\"";
    it.write("../bin/editor", format!("#!/bin/sh\n{editor}\n"));
    it.env.insert("VISUAL".into(), "editor".into());
    let mut terminal = it.on_terminal(100, "run 'Add mul' --pause-after planner");
    terminal.replies("Add neg", "d\n").shows("Editing");
    it.karajan(&["stop"]).exits(0).says("it is paused").says("open in an editor");
    it.write("../home/closed", "");
    terminal.wait().exits(130);
    assert_eq!(it.read(".karajan/architecture.md"), "Saved\n");
}
