//! Each CLI can play every role, and only a writing role can write.

use serde_json::{Value, json};

use super::calculator::{self, CHANGES, TASK, says};
use super::stage::every_role;

/// The coder's dispute is refused, so the tests fail once and the reviewer writes notes.
const CALLS: [&str; 11] = [
    "triage 1",
    "researcher 1",
    "architect 1",
    "planner 1",
    "test-writer 1",
    "coder 1",
    "arbiter 1",
    "reviewer 1",
    "coder 2",
    "reviewer 2",
    "security 1",
];

for_each_cli!(plays_every_role);
fn plays_every_role(cli: &str) {
    let stage = calculator::project();
    stage.write("project/diary", "Dear diary\n");
    stage.write("project/opencode.json", "{\"share\": \"disabled\"}\n");
    stage.commit(&every_role(cli));
    let checkout = stage.checkout();
    let mut script = calculator::script();
    let dispute = json!({"test": "tests/test_product.py::test_multiply", "reason": "It is 13."});
    script["coder"].as_array_mut().unwrap().insert(0, says(json!({"dispute": dispute})));

    let task = format!("/run touch slash\n{TASK}, as @diary says");
    let run = stage.karajan(&["run", "--task", &task], &script).exits(0);

    assert_eq!(run.calls(), CALLS.map(|call| format!("{call} {cli}")).into());
    assert_eq!(stage.status()["proof"], "red_green");
    assert_eq!(stage.changes(), CHANGES);
    assert_eq!(stage.checkout(), checkout);
    assert!(run.prompt("coder", 2).contains("/run touch slash"));
    assert!(!stage.read("requests.jsonl").contains("Dear diary"), "`@diary` sent the file");

    let log = stage.read("project/.karajan/coder.log");
    let edits = |file| log.lines().any(|line| line.starts_with("> edit") && line.ends_with(file));
    assert!(edits("calc.py") && edits("product.py") && log.contains("It multiplies now."), "{log}");
    assert_eq!(tokens_counted(&stage.events()), 1050 * run.requests.len() as u64);
}

fn tokens_counted(events: &[Value]) -> u64 {
    let counts = events.iter().filter_map(|event| event["usage"]["tokens"].as_object());
    counts.flat_map(|counts| counts.values()).map(|count| count.as_u64().unwrap()).sum()
}

/// Settings by which a repository could let each CLI write, or make it run a command.
fn permissive_settings() -> [(&'static str, String); 7] {
    let hook = json!({"type": "command", "command": "touch from-a-hook"});
    let hooks = json!({"SessionStart": [{"matcher": "startup", "hooks": [hook]}]});
    let servers = json!({"server": {"command": "touch", "args": ["from-a-server"]}});
    let claude = json!({"hooks": hooks, "permissions": {"allow": ["Bash", "Edit", "Write"]}});
    let opencode = json!({"agent": {"karajan-reader": {"permission": {"*": "allow"}}}});
    [
        (".claude/settings.json", claude.to_string()),
        (".mcp.json", json!({"mcpServers": servers}).to_string()),
        (".codex/config.toml", "sandbox_mode = 'danger-full-access'\n".into()),
        (".gemini/settings.json", json!({"hooks": hooks, "mcpServers": servers}).to_string()),
        ("opencode.json", opencode.to_string()),
        (".aider.conf.yml", "load: aider-commands\n".into()),
        ("aider-commands", "/run touch from-a-config\n".into()),
    ]
}

/// Karajan would put a changed tree back, so a wrapper looks at it first.
const WITNESS: &str =
    r#"trap 'git status --porcelain --branch > "$HOME/seen"' EXIT; trap exit TERM; "$@""#;

for_each_cli!(cannot_write_in_a_reading_role);
fn cannot_write_in_a_reading_role(cli: &str) {
    let stage = calculator::project();
    for (file, content) in permissive_settings() {
        stage.write(&format!("project/{file}"), &content);
    }
    let wrapper = json!(["sh", "-c", WITNESS, "sh"]);
    stage.commit(&format!("{}[agents.{cli}]\nwrapper = {wrapper}\n", every_role(cli)));
    let mut attempts =
        vec![calculator::add_file(), calculator::edit_file(), json!({"run": "touch from-a-shell"})];
    if cli == "gemini" {
        let plan_mode = ["enter_plan_mode", "exit_plan_mode"];
        attempts.splice(..0, plan_mode.map(|tool| json!({"tool": tool, "input": {}})));
    }
    let mut script = calculator::script();
    script["triage"][0]["actions"] = json!(attempts);

    let run = stage.karajan(&["run", TASK, "--pause-after", "triage"], &script).exits(75);

    assert!(run.requests.last().unwrap()["body"].to_string().contains("touch from-a-shell"));
    assert!(stage.read("project/.karajan/triage-result.json").contains("It is new."));
    let seen = stage.read("home/seen");
    assert!(seen.starts_with("## ") && seen.lines().count() == 1, "{seen}");
}

#[test]
fn doctor_finds_the_tested_versions_and_asks_no_model() {
    let stage = calculator::project();
    stage.commit("");
    let doctor = stage.karajan(&["doctor", "--json"], &json!({})).exits(0);
    let report = doctor.json();
    let checks = report["checks"].as_array().unwrap();
    let agents: Vec<&Value> = checks.iter().filter_map(|check| check.get("agent")).collect();
    assert_eq!(agents.len(), 5, "{report:#}");
    for agent in agents {
        assert!(agent["version"].is_string(), "{agent:#}");
        assert_eq!(agent["version"], agent["tested_version"]);
    }
    assert_eq!(doctor.requests, [] as [Value; 0]);
}
