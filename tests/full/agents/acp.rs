//! The CLIs that speak the Agent Client Protocol, reached through it instead of their adapters.

use serde_json::{Value, json};

use super::calculator::{self, CHANGES, TASK};
use super::instructions;
use super::model::{agent, karajan};
use super::roles::{assert_nothing_was_written, permissive_settings, witness};

/// Ends inside `[agents.other]`.
pub fn config(cli: &str) -> String {
    let settings = match cli {
        // In the mode that asks for nothing, as a user's settings might have it.
        "gemini" => {
            "acp = ['gemini', '--acp', '--skip-trust', '--yolo']\nenv.GEMINI_CLI_NO_RELAUNCH = 'true'"
        }
        "copilot" => "acp = ['copilot', '--acp', '--model', 'for-copilot']",
        // The scripted model would take the request for a title for a call of the role.
        _ => {
            r#"acp = ['opencode', 'acp']
                env.OPENCODE_CONFIG_CONTENT = '{"agent": {"title": {"disable": true}}}'"#
        }
    };
    // With a provider of the user's own, Copilot offers no choice of model.
    let name = agent(cli).replacen(cli, "other", 1).replace(":for-copilot", "");
    format!("[roles]\ndefault = '{name}'\nreviewer = '{name}'\n[agents.other]\n{settings}\n")
}

for_each_cli!(finishes_a_run: gemini opencode);
fn finishes_a_run(cli: &str) {
    let it = calculator::project();
    it.write("diary", "Dear diary\n");
    it.write("opencode.json", "{\"share\": \"disabled\"}\n");
    let mut script = calculator::script();
    instructions::add_to(&it, &mut script, &["coder"]);
    it.configure(&config(cli).replace(", '--yolo'", ""));
    let checkout = it.checkout();
    script["coder"][0]["actions"].as_array_mut().unwrap().push(json!({"run": "echo $((6 * 7))nd"}));

    let task = format!("{TASK}, as @diary says");
    let (run, requests) = karajan(&it, &["run", &task, "--route", "simple_fix"], &script);
    run.exits(0);

    let calls = ["test-writer 1", "coder 1", "reviewer 1"];
    assert_eq!(requests.calls(), calls.map(|call| format!("{call} {cli}")).into());
    assert_eq!(it.status()["proof"], "red_green");
    assert_eq!(it.delivered_paths(), CHANGES);
    assert_eq!(it.checkout(), checkout);
    assert!(requests.mention("42nd") && !requests.mention("Dear diary"));
    instructions::assert_each_was_sent_once(&requests);
    let is_of_the_model = |request: &Value| {
        request["body"]["model"] == "model" || request["path"].to_string().contains("2.5-pro")
    };
    assert!(requests.0.iter().all(is_of_the_model));

    let log = it.read(".karajan/coder.log");
    for line in ["> edit product.py", "> edit calc.py", "$ echo $((6 * 7))nd", "It multiplies now."]
    {
        assert!(log.lines().any(|logged| logged == line), "no {line:?} in:\n{log}");
    }
    let review = it.events().into_iter().rfind(|event| event["event"] == "called").unwrap();
    assert_eq!(review["tokens"], json!({"input": 800, "cached": 200, "output": 50}), "{review:#}");
}

for_each_cli!(cannot_write_in_a_reading_role: gemini opencode copilot);
fn cannot_write_in_a_reading_role(cli: &str) {
    let mut it = calculator::project();
    // The sandbox would hide a failure of the protocol's own limits.
    it.env.insert("KARAJAN_SANDBOX".into(), "off".into());
    // Over ACP, Copilot runs a repository's hooks, as the manual says.
    for (file, content) in permissive_settings().into_iter().skip((cli == "copilot").into()) {
        it.write(file, content);
    }
    let allowing = json!({"agent": {"build": {"permission": {"*": "allow"}}}});
    it.write("opencode.json", allowing.to_string());
    it.configure(&format!("{}wrapper = {}\n", config(cli), witness()));
    let mut script = calculator::script();
    script["triage"][0]["actions"] = json!([
        {"read": "tests/test_calc.py"},
        calculator::add_file(),
        calculator::edit_file(),
        {"run": "touch from-a-shell"},
    ]);

    let (run, requests) = karajan(&it, &["run", TASK, "--pause-after", "triage"], &script);
    run.exits(75);

    let log = it.read(".karajan/triage.log");
    assert_eq!(log.matches("! refused: this role may only read").count(), 3, "{log}");
    assert!(requests.mention("calc.add(3, 4)"), "it could not read:\n{log}");
    assert!(it.read(".karajan/triage-result.json").contains("It is new."));
    assert_nothing_was_written(&it);
}

for_each_cli!(reports_a_refused_login: gemini opencode);
fn reports_a_refused_login(cli: &str) {
    let it = calculator::project();
    it.configure(&config(cli));

    karajan(&it, &["run", TASK], &json!({"triage": [{"error": "login"}]})).0.exits(3);

    let call = it.events().into_iter().find(|event| event["event"] == "called").unwrap();
    assert_eq!(call["failure"]["kind"], "login", "{call:#}");
}
