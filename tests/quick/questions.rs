//! A role's question to the user, without a terminal.

use nix::sys::signal::SIGKILL;
use serde_json::json;

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox};

const ASKS: &str = r#"{"question": "Integers or floats?"}"#;
const ANSWER: [&str; 3] = ["resume", "--note", "Integers."];

fn asking() -> String {
    format!("echo '{ASKS}'")
}

#[track_caller]
fn assert_is_told(it: &Sandbox, call: &str) {
    let prompt = it.prompt(call);
    assert!(prompt.contains("Integers or floats?\n\nThe user answered:\nIntegers."), "{prompt}");
}

#[test]
fn a_question_pauses_the_run_shows_everywhere_and_reaches_every_later_role() {
    let it = calculator();
    it.write("prompts/reviewer.md", "{{ task }} {{ guidance | join }}");
    it.configure("prompts.dir = 'prompts'").reply("test-writer.1.1", ASKS);
    it.run(&["--max-iterations", "1"]).exits(75).says("Integers or floats?").says("--note");
    assert_eq!(it.status()["question"], "Integers or floats?");
    for command in
        ["status", "list", "list --json", "report", "report --format html", "report --json"]
    {
        it.karajan(&Vec::from_iter(command.split(' '))).exits(0).says("Integers or floats?");
    }
    it.karajan(&["resume"]).exits(75).says("Integers or floats?");
    assert_eq!(it.roles(), "triage test-writer");

    it.karajan(&ANSWER).exits(0);
    for call in ["test-writer.1.2", "coder.1.1", "reviewer.1.1"] {
        assert_is_told(&it, call);
    }
    let decision = "The test-writer asked: Integers or floats? The user answered: Integers.";
    let status = it.status();
    assert_eq!((&status["question"], &status["decisions"]), (&json!(null), &json!([decision])));
}

#[test]
fn each_of_the_five_roles_may_ask_and_the_pause_after_the_planner_still_comes() {
    let it = calculator();
    it.reply("triage", FEATURE)
        .reply("triage.1.1", r#"{"route": "chore", "reason": null, "question": "Of triage?"}"#)
        .reply("architect.1.1", "One thing first.\n```json\n{\"question\": \"Of architect?\"}\n```")
        .reply("planner.1.1", r#"{"steps": null, "question": "Of planner?"}"#)
        .reply("test-writer.1.1", r#"{"question": "Of test-writer?"}"#)
        .reply("coder.1.1", r#"{"blocked": "Unclear.", "question": "Of coder?"}"#);
    it.run(&["--pause-after", "planner"]).exits(75).says("Of triage?");
    for next in ["Of architect?", "Of planner?", "after the planner"] {
        it.karajan(&ANSWER).exits(75).says(next);
    }
    it.karajan(&["resume"]).exits(75).says("Of test-writer?");
    it.karajan(&ANSWER).exits(75).says("Of coder?");
    it.karajan(&ANSWER).exits(0);
    assert_eq!((it.calls().len(), &it.status()["route"]), (13, &json!("feature")));
    assert_eq!(it.prompt("security.1.1").matches("The user answered").count(), 5);
}

#[test]
fn edits_beside_a_question_are_kept_and_screened_in_place_too() {
    for flags in [&[][..], &["--in-place"]] {
        let it = calculator();
        let checkout = it.checkout();
        let edits = format!("{WRITES_CODE}; put tests/test_add.sh true; {}", asking());
        it.script("coder.1.1", &edits).reply("coder", "It was right already.");
        it.run(flags).exits(75);
        assert_eq!(it.checkout(), checkout);
        it.karajan(&ANSWER).exits(0).says("frozen files were edited");
        assert_eq!(it.roles(), "triage test-writer coder coder arbiter reviewer");
        assert!(
            it.delivered("src/mul.sh").contains('*') && it.delivered("tests/test_add.sh") != "true"
        );
    }
}

#[test]
fn a_question_has_no_secret_and_no_control_character() {
    let it = calculator();
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    it.reply(
        "triage",
        &json!({"question": format!("\x1b[2JUse {token}?\n✓ Accepted")}).to_string(),
    );
    it.run(&[]).exits(75).never_says(&token).never_says("\x1b").says("\n  ✓ Accepted");
    it.karajan(&["report", "--json"]).exits(0).never_says(&token).never_says("u001b");
    assert!(!it.read(".karajan/events.jsonl").contains(&token));
}

#[test]
fn with_assume_the_roles_decide_and_the_report_lists_what_they_assumed() {
    let it = calculator();
    it.reply("triage", r#"{"route": "simple_fix", "question": "Which shell?"}"#)
        .reply("test-writer.1.1", ASKS)
        .script("coder", &format!(r#"{WRITES_CODE}; echo '{{"assumptions": ["No overflow."]}}'"#));
    it.run(&["--assume", "--max-iterations", "1"]).exits(0).says("No overflow.");
    assert_eq!(it.roles(), "triage test-writer test-writer coder reviewer");
    let triage = it.prompt("triage.1.1");
    assert!(triage.contains("Nobody can be asked") && !triage.contains(r#"{"question""#));
    assert!(it.prompt("test-writer.1.2").contains("Integers or floats?\n\nNobody can answer."));
    assert!(it.prompt("reviewer.1.1").contains("The coder assumed: No overflow."));
    for format in ["markdown", "html", "json"] {
        let report = it.karajan(&["report", "--format", format]).exits(0);
        report.says("Which shell?").says("Integers or floats?").says("No overflow.");
    }
}

#[test]
fn a_kill_around_the_answer_neither_loses_it_nor_asks_again() {
    let it = calculator();
    it.reply("coder.1.1", ASKS).script("coder", &format!("{HOLD}; {WRITES_CODE}"));
    it.run(&[]).exits(75);
    // As if Karajan had been killed as soon as the reply was in the journal.
    let journal = it.read(".karajan/events.jsonl");
    let end = journal.rfind(r#""event":"called""#).unwrap();
    it.write(".karajan/events.jsonl", &journal[..=journal[..end].rfind('\n').unwrap()]);
    it.karajan(&["resume"]).exits(75).says("Integers or floats?");

    let resumed = it.start(&ANSWER);
    it.wait_until_held();
    resumed.signal(SIGKILL);
    resumed.wait();
    it.release();
    it.karajan(&["resume"]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder coder coder reviewer");
    assert_is_told(&it, "coder.1.2");
}

#[test]
fn a_race_pauses_for_a_question_only_if_nobody_has_won() {
    let it = calculator();
    it.reply("spare:coder", ASKS);
    it.run(&["--race", "fake,spare"]).exits(0).says("the coder asks: Integers or floats?");
    it.reply("coder.1.1", ASKS).unscript("spare:coder").forget_calls();
    it.run(&["--race", "fake,spare"]).exits(75);
    assert_eq!(it.status()["question"], "Integers or floats?");
    it.karajan(&ANSWER).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder coder coder coder reviewer");
    assert_is_told(&it, "reviewer.1.1");
}

#[test]
fn in_a_batch_a_question_pauses_only_its_item() {
    let it = calculator();
    let asks_if_vague = format!(r#"grep -q Vague "$stage/$$.prompt" && {} && exit"#, asking());
    it.script("test-writer.1.1", &format!("{asks_if_vague}; {WRITES_TEST}"));
    it.write("../tasks.md", "- [ ] Vague mul\n- [ ] Add mul\n");
    it.karajan(&["batch", "../tasks.md"])
        .exits(75)
        .says("      Integers or floats?")
        .says("1 of 2");
    let rows = it.forget_calls().karajan(&["batch", "../tasks.md", "--json"]).exits(75).json();
    assert_eq!((&rows[0]["question"], it.calls().len()), (&json!("Integers or floats?"), 0));
    it.karajan(&["batch", "../tasks.md", "--assume"]).exits(0).says("2 of 2");
}

#[test]
fn the_pause_after_the_planner_shows_the_design_the_steps_and_the_open_decisions() {
    let it = two_steps();
    it.reply("architect", "One file each.\n{\"assumptions\": [\"Only integers.\"]}");
    let paused = it.run(&["--pause-after", "planner"]).exits(75);
    for shown in [paused, it.karajan(&["status"]).exits(0)] {
        shown
            .says("Design\n  One file each.\n\nSteps\n  1. Add mul\n     In src/mul.sh.\n  2. Add neg")
            .says("Open decisions\n  - The architect assumed: Only integers.");
    }
    it.write(".karajan/plan.json", "{");
    it.karajan(&["status"]).exits(0).says("plan.json").says("1. Add mul");
}

#[test]
fn a_note_answers_the_question_that_a_run_was_rejected_over() {
    let it = calculator();
    it.reply("coder", ASKS).run(&["--assume", "--route", "chore"]).exits(1);
    it.script("coder", "put README.md More");
    it.karajan(&ANSWER).exits(0).never_says("decided without you");
    let answered = "The coder asked: Integers or floats? The user answered: Integers.";
    assert_eq!(it.status()["decisions"], json!([answered]));
}
