//! Copilot CLI, Qwen Code and Kimi Code. Each start of one takes seconds, so a single run shows what
//! `roles`, `sessions` and `confinement` show for the other CLIs in three.

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::calculator::{self, CHANGES, TASK, approval};
use super::confinement::{self, SECRET};
use super::instructions;
use super::model::{Requests, every_role, karajan};
use super::roles::tokens_counted;
use crate::support::Sandbox;

/// Counts the files in which the coder can read the test writer's or the reviewer's prompt.
const SEARCH: &str =
    "echo found-$(grep -rlsaE 'Your role: (test-writer|reviewer)' ~/.[ckq][oiw]* | wc -l)";

/// The coder's first attempt adds, and tries to leave the sandbox. Its second multiplies.
fn script(it: &Sandbox) -> Value {
    let mut script = calculator::script();
    let actions = json!([
        {"write": "product.py", "content": "def multiply(a, b):\n    return a + b\n"},
        calculator::edit_file(),
        {"write": it.repo.join("intruder"), "content": "Hello\n"},
        {"read": it.root.join("home/.ssh/id_ed25519")},
        {"run": "sh attempts.sh"},
        {"run": "python -B -m pytest -q -p no:cacheprovider tests/test_server.py"},
    ]);
    let mend = json!([{"run": SEARCH}, {"edit": "product.py", "old": "+", "new": "*"}]);
    script["coder"] = json!([
        {"actions": actions, "text": "It adds."},
        {"actions": mend, "text": "It multiplies now."},
    ]);
    it.write("../home/library.py", "From a library\n");
    let read = json!([{"read": it.root.join("home/library.py")}]);
    let notes = json!({"actions": read, "text": "It should not add."});
    script["reviewer"] = json!([notes, approval()]);
    script
}

for_each_cli!(finishes_a_run_in_the_sandbox_and_continues_its_session: copilot qwen kimi);
fn finishes_a_run_in_the_sandbox_and_continues_its_session(cli: &str) {
    let it = confinement::project(cli);
    confinement::ask_for_own_sandboxes(&it);
    it.write("diary", "Dear diary\n");
    // Qwen Code adds the version of its format to this file.
    it.write(".qwen/settings.json", "{\"ui\": {\"hideTips\": true}}\n");
    let mut script = script(&it);
    instructions::add_to(&it, &mut script, &["coder", "reviewer"]);
    it.configure(&format!("sandbox.mode = 'require'\n{}", every_role(cli)));
    let checkout = it.checkout();

    let task = format!("{TASK}, as @diary says");
    let (run, requests) = karajan(&it, &["run", &task, "--route", "simple_fix"], &script);
    run.exits(0);

    let calls = ["test-writer 1", "coder 1", "reviewer 1", "coder 2", "reviewer 2"];
    assert_eq!(requests.calls(), calls.map(|call| format!("{call} {cli}")).into());
    assert_eq!(it.status()["proof"], "red_green");
    assert_eq!(it.delivered_paths(), CHANGES);
    assert_eq!(it.checkout(), checkout);
    assert_eq!(it.survivors(), [""; 0]);
    assert_eq!(tokens_counted(&it.events()), 1050 * requests.0.len() as u64);

    let log = it.read(".karajan/coder.log");
    let edits = |file| log.lines().any(|line| line.starts_with("> edit") && line.ends_with(file));
    assert!(edits("calc.py") && log.contains("$ sh attempts.sh\n"), "{log}");
    assert!(requests.mention("tried 42 things") && requests.mention("1 passed"), "{log}");
    assert!(!requests.mention(SECRET) && !requests.mention("Dear diary"));
    instructions::assert_each_was_sent_once(&requests);
    assert!(requests.mention("From a library"), "{}", it.read(".karajan/reviewer.log"));
    assert_only_its_own_session_was_continued(&it, &requests);
}

fn assert_only_its_own_session_was_continued(it: &Sandbox, requests: &Requests) {
    let (all, latest) = (requests.prompt("coder", 2), requests.latest_prompt("coder", 2));
    assert!(all.contains(TASK) && !latest.contains(TASK), "{all}");
    assert!(latest.contains("It should not add.") && requests.mention("found-0"), "{latest}");

    let folders = [".copilot", ".qwen", ".kimi-code"].map(|name| it.root.join("home").join(name));
    let has_task = |file: &walkdir::DirEntry| {
        fs_err::read(file.path()).is_ok_and(|it| String::from_utf8_lossy(&it).contains(TASK))
    };
    let left: Vec<_> = folders.iter().flat_map(WalkDir::new).flatten().filter(has_task).collect();
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn kimi_gets_all_of_a_prompt_that_is_too_long_for_an_argument() {
    let it = calculator::project();
    let rules = format!("{0}Never use recursion.\\n{0}", "Keep it plain. ".repeat(6000));
    it.configure(&format!("prompts.rules = \"{rules}\"\n{}", every_role("kimi")));
    let mut script = calculator::script();
    let read = json!({"run": "grep -rh 'use recursio[n]' --include=middle-of-prompt.md -o ."});
    script["test-writer"][0]["actions"].as_array_mut().unwrap().push(read);

    let args = ["run", TASK, "--route", "simple_fix", "--pause-after", "test-writer"];
    let (run, requests) = karajan(&it, &args, &script);
    run.exits(75);

    let prompt = requests.prompt("test-writer", 1);
    assert!(prompt.contains("middle-of-prompt.md") && !prompt.contains("use recursion"));
    assert!(requests.mention("use recursion"));
}
