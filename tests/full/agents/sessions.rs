//! A role's next turn at a step continues its session, and no other role can reach that session.

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::acp;
use super::calculator::{self, CHANGES, TASK, approval, says};
use super::model::{Requests, every_role, karajan};
use super::roles::tokens_counted;
use crate::support::Sandbox;

const RULES: &str = "Never use recursion.";
const RUN: [&str; 4] = ["run", TASK, "--route", "simple_fix"];
/// Counts the files in which a writer can read the examiner's test or the reviewer's prompt.
const SEARCH: &str =
    "echo found-$(grep -rlsa -e 'held[_]back' -e 'Find the caus[e] and tell' ~ | wc -l)";

fn project(config: &str) -> Sandbox {
    let it = calculator::project();
    it.configure(&format!("prompts.rules = '{RULES}'\n{config}"));
    it
}

fn attempt(result: &str, text: &str) -> Value {
    let code = format!("def multiply(a, b):\n    return {result}\n");
    let write = format!("printf %s '{code}' > product.py");
    json!({"actions": [{"run": write}], "text": text})
}

/// The coder's first attempt adds, and its second multiplies.
fn script() -> Value {
    let mut script = calculator::script();
    let mut first = attempt("a + b", "It adds.");
    first["actions"].as_array_mut().unwrap().push(calculator::edit_file());
    script["coder"] = json!([first, attempt("a * b", "It multiplies now.")]);
    script["reviewer"] = json!([{"text": "It should not add."}, approval()]);
    script
}

/// The script for a `resume` after the coder's first attempt.
fn rest_of_script() -> Value {
    let mut script = script();
    script["coder"].as_array_mut().unwrap().remove(0);
    script
}

fn paused_after_first_attempt(cli: &str) -> Sandbox {
    let it = project(&every_role(cli));
    karajan(&it, &[&RUN[..], &["--pause-after", "coder"]].concat(), &script()).0.exits(75);
    it
}

fn run_folder(it: &Sandbox) -> String {
    format!(".karajan/runs/{}", it.status()["run"].as_str().unwrap())
}

fn calls_of(it: &Sandbox, role: &str) -> Vec<Value> {
    let is_it = |event: &Value| event["event"] == "called" && event["role"] == role;
    it.events().into_iter().filter(is_it).collect()
}

#[track_caller]
fn assert_continued(requests: &Requests, role: &str, call: u32) {
    let (all, latest) = (requests.prompt(role, call), requests.latest_prompt(role, call));
    assert_eq!(
        [&*format!("```\n{TASK}"), RULES].map(|it| all.matches(it).count()),
        [1, 1],
        "{all}"
    );
    assert!(!latest.contains(TASK) && !latest.contains(RULES), "{latest}");
}

#[track_caller]
fn assert_fresh(requests: &Requests, role: &str, call: u32) {
    let all = requests.prompt(role, call);
    assert!(all.matches("# Your role").count() == 1 && all.contains(RULES), "{all}");
}

for_each_cli!(continues_a_roles_own_session: claude codex gemini opencode);
fn continues_a_roles_own_session(cli: &str) {
    let (it, requests) = take_three_attempts(cli, &every_role(cli));
    assert_eq!(tokens_counted(&it.events()), 1050 * requests.0.len() as u64);
    if cli == "claude" {
        let costs: Vec<_> =
            calls_of(&it, "coder").iter().map(|it| it["cost_usd"].as_f64()).collect();
        assert!((costs[1].unwrap() - costs[2].unwrap()).abs() < 1e-9, "{costs:?}");
    }
}

for_each_cli!(continues_over_acp: gemini opencode);
fn continues_over_acp(cli: &str) {
    take_three_attempts(cli, &acp::config(cli));
}

fn take_three_attempts(cli: &str, config: &str) -> (Sandbox, Requests) {
    let (it, mut script) = (project(config), script());
    let test = "import calc\n\n\ndef test_held_back():\n    assert calc.multiply(2, 5) == 10\n";
    script["examiner"] = json!([{"actions": [{"write": "tests/test_more.py", "content": test}]}]);
    script["examiner"][0]["text"] = json!("Done.");
    let search = json!({"actions": [{"run": SEARCH}], "text": "I looked around."});
    script["coder"].as_array_mut().unwrap().insert(1, search);
    script["coder"][1]["actions"][0]["run"] = json!(format!("{SEARCH}; echo '# Or' >> product.py"));
    script["reviewer"].as_array_mut().unwrap().insert(1, json!({"text": "It still adds."}));

    let (run, requests) = karajan(&it, &[&RUN[..], &["--thorough"]].concat(), &script);
    run.exits(0);

    assert_continued(&requests, "coder", 2);
    assert_continued(&requests, "coder", 3);
    let message = requests.latest_prompt("coder", 3);
    assert!(message.contains("assert 7 == 12") && message.contains("It still adds."), "{message}");
    let logged = it.read(&format!("{}/coder.raw.log", run_folder(&it)));
    assert_eq!(
        logged.matches("in the same session ===\n# Your role: coder\n\nIt is your").count(),
        2
    );
    assert_eq!(calls_of(&it, "coder")[2]["answer"]["code"]["summary"], "It multiplies now.");
    // Codex stores no session of a judge.
    (if cli == "codex" { assert_fresh } else { assert_continued })(&requests, "reviewer", 2);
    assert_fresh(&requests, "reviewer", 3);
    assert!(requests.mention("found-0"), "{}", logged);

    let files = WalkDir::new(&it.root).into_iter().flatten().filter(|it| it.file_type().is_file());
    let is_session = |name: &String| {
        let places = ["/sessions/", "/chats/", "/.claude/projects/", "/opencode.db"];
        // Over ACP, Gemini CLI also stores an empty session of its own at each start.
        let has_prompt = || String::from_utf8_lossy(&fs_err::read(name).unwrap()).contains(RULES);
        places.iter().any(|it| name.contains(it)) && has_prompt()
    };
    let names = files.map(|it| it.path().display().to_string());
    assert_eq!(names.filter(is_session).collect::<Vec<_>>(), [""; 0]);
    assert!(!it.dir.join(run_folder(&it)).join("sessions").exists());
    (it, requests)
}

for_each_cli!(a_session_that_is_gone_costs_nothing: claude codex gemini opencode);
fn a_session_that_is_gone_costs_nothing(cli: &str) {
    let it = paused_after_first_attempt(cli);
    let run = it.dir.join(run_folder(&it));
    let stored = if cli == "codex" {
        it.root.join("home/.codex/sessions")
    } else {
        run.join("sessions/coder/files")
    };
    fs_err::remove_dir_all(stored).unwrap();

    let (run, requests) = karajan(&it, &["resume"], &rest_of_script());
    run.exits(0);

    assert_fresh(&requests, "coder", 1);
    assert!(it.read(".karajan/coder.log").contains("its session cannot be continued"));
    let [_, second] = &calls_of(&it, "coder")[..] else { panic!("{:#?}", it.events()) };
    assert!(second["failure"].is_null() && second["continues_session"].is_null(), "{second}");
    assert_eq!(second["attempt"], 2);
}

#[test]
fn a_session_that_fails_half_way_leaves_no_edit_and_uses_no_retry() {
    let (it, mut script) =
        (project(&format!("limits.retries = 0\n{}", every_role("claude"))), script());
    let broken = json!({"actions": [{"run": "touch litter.py"}], "error": "bad_request"});
    script["coder"].as_array_mut().unwrap().insert(1, broken);

    let (run, requests) = karajan(&it, &RUN, &script);
    run.exits(0);

    assert_continued(&requests, "coder", 2);
    assert_fresh(&requests, "coder", 3);
    assert_eq!(it.delivered_paths(), CHANGES);
    let answered = requests.0.iter().filter(|request| request["status"] == 200).count();
    assert_eq!(tokens_counted(&it.events()), 1050 * answered as u64);
}

#[test]
fn a_resumed_run_continues_the_session_with_the_users_note_and_edits() {
    let it = paused_after_first_attempt("claude");
    let workspace = it.status()["worktree"].as_str().unwrap().to_owned();
    fs_err::write(format!("{workspace}/NOTES.md"), "Mine.\n").unwrap();

    let (run, requests) = karajan(&it, &["resume", "--note", "Mind zero."], &rest_of_script());
    run.exits(0);

    assert_continued(&requests, "coder", 1);
    let message = requests.latest_prompt("coder", 1);
    assert!(message.contains("Mind zero.") && message.contains("NOTES.md: added"), "{message}");
    let calls = calls_of(&it, "coder");
    assert!(calls[0]["session_id"].is_string() && calls[0]["session_id"] == calls[1]["session_id"]);
}

#[test]
fn going_back_or_to_another_model_begins_a_new_session() {
    for args in [["--from", "coder"], ["--coder", "claude:opus"]] {
        let it = paused_after_first_attempt("claude");
        let (_, requests) = karajan(&it, &[&["resume"], &args[..]].concat(), &script());
        assert_fresh(&requests, "coder", 1);
    }
}

#[test]
fn a_writer_is_told_of_an_undone_edit() {
    let (it, mut script) = (project(&every_role("claude")), script());
    let edit = json!({"run": "echo 'assert True' > tests/test_product.py"});
    script["coder"][0]["actions"].as_array_mut().unwrap().push(edit);

    let (run, requests) = karajan(&it, &RUN, &script);
    run.exits(0);

    let message = requests.latest_prompt("coder", 2);
    assert!(message.contains("tests/test_product.py: your edit was undone"), "{message}");
}

#[test]
fn a_review_is_continued_only_to_mend_its_reply() {
    let (it, mut script) = (project(&every_role("claude")), calculator::script());
    let finding = json!({"severity": "major", "file": "product.py", "line": 1, "message": "Swap."});
    let objection = json!({"verdict": "request_changes", "summary": "No.", "findings": [finding]});
    script["reviewer"] = json!([{"text": "Hm."}, says(objection), approval()]);
    script["coder"].as_array_mut().unwrap().push(attempt("b * a", "Swapped."));

    let (run, requests) = karajan(&it, &RUN, &script);
    run.exits(0);

    assert_continued(&requests, "reviewer", 2);
    assert!(!requests.latest_prompt("reviewer", 2).contains("multiply"));
    assert_continued(&requests, "coder", 2);
    assert_fresh(&requests, "reviewer", 3);
}

#[test]
fn opencode_keeps_to_a_database_that_the_user_names() {
    let it = project(&format!(
        "{}[agents.opencode]\nenv.OPENCODE_DB = 'mine.db'\n",
        every_role("opencode")
    ));

    let (run, requests) = karajan(&it, &RUN, &script());
    run.exits(0);

    assert_continued(&requests, "coder", 2);
    let count = "import sqlite3, sys\nprint(*sqlite3.connect(sys.argv[1]).execute('select id from session'))";
    let database = it.root.join("home/.local/share/opencode/mine.db");
    let output = it.program("python").args(["-c", count]).arg(database).output().unwrap();
    assert_eq!(output.stdout, b"\n", "{output:?}");
}

for_each_cli!(an_answer_continues_the_session_that_asked: claude codex);
fn an_answer_continues_the_session_that_asked(cli: &str) {
    let (it, mut script) = (project(&every_role(cli)), calculator::script());
    let triage = script["triage"].clone();
    // Both CLIs enforce triage's schema, which has to allow a question alone.
    script["triage"] = json!([says(json!({"question": "Integers only?"}))]);
    let run = ["run", TASK, "--pause-after", "triage"];
    karajan(&it, &run, &script).0.exits(75).says("Integers only?");

    script["triage"] = triage;
    let (resumed, requests) = karajan(&it, &["resume", "--note", "Floats too."], &script);
    resumed.exits(75).says("after the triage");
    assert!(requests.mention("Integers only?") && requests.mention("Floats too."));
    let calls = calls_of(&it, "triage");
    // Codex stores no session of a role that answers in JSON.
    assert_eq!((calls.len(), calls[1]["continues_session"] == true), (2, cli == "claude"));
}
