//! An Agent Client Protocol agent that misbehaves. The real ones are in the full tier.

use serde_json::{Value, json};

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox};

const TRIAGES: &str = r#"say '{\"route\": \"simple_fix\", \"complexity\": \"low\", '
    say '\"reason\": \"Small.\"}'
    result '{"stopReason":"end_turn"}'"#;
const PAUSE: [&str; 2] = ["--pause-after", "triage"];

/// The agent `acp` plays `role`. `tests/support/acp-agent.sh` has the script's vocabulary.
fn with_acp(role: &str, on_prompt: &str) -> Sandbox {
    let it = calculator();
    let agent = it.stage().join("acp.sh");
    it.script("acp", include_str!("../support/acp-agent.sh")).script("on-prompt", on_prompt);
    it.configure(&format!(
        "roles.{role} = 'acp'\nagents.acp.acp = ['sh', {agent:?}]\nlimits.retries = 0"
    ));
    it
}

/// Asks for leave to use a tool that it has only described before.
fn asks(kind: &str, path: &str) -> String {
    let tool = json!({"sessionUpdate": "tool_call", "toolCallId": kind, "title": kind, "kind": kind, "locations": [{"path": path}]});
    let options = ["allow_always", "allow_once", "reject_always", "reject_once"]
        .map(|kind| json!({"optionId": kind, "name": kind, "kind": kind}));
    format!(
        "update '{tool}'; ask session/request_permission '\"toolCall\":{},\"options\":{}'\n",
        json!({"toolCallId": kind}),
        json!(options)
    )
}

/// What the agent's requests were answered with.
fn answers(it: &Sandbox) -> Vec<Value> {
    let heard = fs_err::read_to_string(it.stage().join("heard")).unwrap();
    let messages = heard.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let answer =
        |it: Value| it.get("error").unwrap_or(&it["result"]["outcome"]["optionId"]).clone();
    messages.filter(|message| message["id"] == 7).map(answer).collect()
}

fn failure(it: &Sandbox) -> Value {
    it.events().into_iter().rfind(|event| event["event"] == "called").unwrap()["failure"].clone()
}

#[test]
fn a_reader_may_only_read() {
    let kinds = ["read", "search", "edit", "delete", "move", "execute", "switch_mode", "new_kind"];
    let direct = r#"ask fs/write_text_file '"path":"x","content":""'"#;
    let it = with_acp(
        "triage",
        &format!("{}{direct}\n{TRIAGES}", kinds.map(|it| asks(it, "x")).concat()),
    );
    it.run(&PAUSE).exits(75);
    let answers = answers(&it);
    assert_eq!(answers[..2], ["allow_once"; 2]);
    assert_eq!(answers[2..8], ["reject_once"; 6]);
    assert_eq!(answers[8]["code"], -32601);
}

#[test]
fn a_writer_may_write_in_the_worktree() {
    let questions =
        [asks("edit", "src/mul.sh"), asks("execute", "."), asks("delete", "../x")].concat();
    let cost = json!({"sessionUpdate": "usage_update", "used": 1, "size": 2, "cost": {"amount": 0.25, "currency": "USD"}});
    let ending = r#"say Done.; result '{"stopReason":"end_turn"}'"#;
    let work = "echo 'echo $(($1 * $2))' >src/mul.sh";
    let it = with_acp("coder", &format!("{questions}{work}; update '{cost}'; {ending}"));
    it.run(&[]).exits(0).says("$0.25");
    assert_eq!(answers(&it), ["allow_once", "allow_once", "reject_once"]);
}

#[test]
fn an_edit_without_asking_is_put_back_and_reported() {
    let edit = json!({"sessionUpdate": "tool_call", "toolCallId": "1", "title": "x", "kind": "edit", "status": "completed"});
    let it = with_acp("triage", &format!("touch x; update '{edit}'; {TRIAGES}"));
    it.run(&[]).exits(0).says("without asking");
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
}

#[test]
fn noise_is_ignored_and_an_agent_that_stays_is_stopped() {
    let noise = r#"echo Welcome; echo '{"broken'; echo '{}'; printf '\377\n'
        update '{"sessionUpdate":"of_the_future"}'; update 3; send '"id":"unasked","result":{}'"#;
    let it = with_acp("triage", &format!("{noise}; {TRIAGES}; (sleep 600 &); sleep 600"));
    it.run(&PAUSE).exits(75);
    assert!(it.read(".karajan/triage.log").contains("Welcome\n"));
    assert_eq!(it.survivors(), [""; 0]);
}

#[test]
fn failures_are_classified() {
    let limit = r#"error '{"code":-32603,"message":"Internal error","data":{"details":"Usage limit reached"}}'"#;
    for (on_prompt, code, kind, words) in [
        (r#"error '{"code":-32000,"message":"Wer da?"}'"#, 3, "login", "Wer da?"),
        (limit, 75, "usage_limit", "Usage limit reached"),
        (
            r#"error '{"code":-32603,"message":"Internal error","data":"x is null"}'"#,
            3,
            "crash",
            "x is null",
        ),
        (r#"error '{"code":-32603,"message":"Internal error"}'"#, 3, "crash", "Internal error"),
        (r#"say Half; result '{"stopReason":"max_tokens"}'"#, 3, "unusable_reply", "tokens"),
        (r#"result '{"stopReason":"end_turn"}'"#, 3, "unusable_reply", "empty"),
        (r#"say 'Error: 401 Nein.'; result '{"stopReason":"end_turn"}'"#, 3, "login", "Nein"),
        ("say Half; echo Ouch >&2; exit 0", 3, "crash", "Ouch"),
    ] {
        let it = with_acp("triage", on_prompt);
        it.run(&["--no-wait"]).exits(code).says(words);
        assert_eq!(failure(&it)["kind"], kind, "{on_prompt}");
    }
}

#[test]
fn an_agent_that_never_reads_times_out() {
    let it = calculator();
    it.configure("roles.triage = 'deaf'\nagents.deaf.acp = ['sleep', '600']");
    it.configure("limits.retries = 0\nlimits.timeouts.triage = '1s'");
    it.run(&[]).exits(3).says("did not answer the ACP handshake");
    assert_eq!(failure(&it)["kind"], "timeout");
    assert_eq!(it.survivors(), [""; 0]);
}

#[test]
fn an_interrupted_call_leaves_no_process_and_resumes() {
    let it = with_acp("triage", &format!("{HOLD}; {TRIAGES}"));
    let run = it.run_until_held(&[]);
    run.signal(nix::sys::signal::SIGINT);
    run.wait().exits(130);
    assert_eq!(it.survivors(), [""; 0]);
    it.release();
    it.karajan(&["resume"]).exits(0);
}

#[test]
fn a_model_that_cannot_be_chosen_is_not_ignored() {
    let it = with_acp("coder", TRIAGES);
    it.run(&["--coder", "acp:big"]).exits(3).says("no choice of model");
}

#[test]
fn doctor_shakes_hands_and_opens_no_session() {
    let it = with_acp("triage", TRIAGES);
    it.karajan(&["doctor"]).exits(0).says("version 1.2.3");
    assert!(!fs_err::read_to_string(it.stage().join("heard")).unwrap().contains("session/"));
    it.configure("agents.acp.version = '2'");
    it.run(&[]).exits(2).says("but 1.2.3 is installed");
    it.script("acp", "echo 'Unknown flag' >&2; exit 2");
    it.karajan(&["doctor"]).exits(2).says("Unknown flag").says("its ACP mode");
}

#[test]
fn a_notice_of_a_refusal_is_never_the_reply() {
    let stops = r#"say 'Info: Operation cancelled by user'; result '{"stopReason":"end_turn"}'"#;
    let tries = format!("say 'I will write it down.'\n{}{stops}", asks("edit", "x"));
    let it = with_acp("triage", &tries);
    it.run(&[]).exits(3).says("its reply is empty");

    let once = format!("case $line in *'That was refused'*) {TRIAGES};; *) {tries};; esac");
    let it = with_acp("triage", &once.replace("Info: Operation cancelled by user", "Aborted."));
    it.run(&PAUSE).exits(75);
    assert_eq!(answers(&it), ["reject_once"]);
}

#[test]
fn a_readers_mode_is_set_through_a_config_option() {
    let modes = ["yolo", "default"].map(|mode| json!({"value": mode, "name": mode}));
    let option = json!({"id": "m", "name": "Mode", "category": "mode", "type": "select", "currentValue": "yolo", "options": modes});
    let session = json!({"sessionId": "s", "configOptions": [option]});
    let answer = r#"*set_config_option*) result '{"configOptions":[]}' ;;"#;
    let agent = include_str!("../support/acp-agent.sh")
        .replace(r#"'{"sessionId":"s"}' ;;"#, &format!("'{session}' ;;\n{answer}"));
    let it = with_acp("triage", TRIAGES);
    it.script("acp", &agent).run(&PAUSE).exits(75);
    let heard = fs_err::read_to_string(it.stage().join("heard")).unwrap();
    let request = heard.lines().find(|line| line.contains("session/set_config_option")).unwrap();
    assert!(request.contains(r#""configId":"m""#) && request.contains(r#""value":"default""#));
}

#[test]
fn an_acp_setting_under_a_built_in_name_replaces_that_agent() {
    let it = with_acp("coder", TRIAGES);
    let agent = it.stage().join("acp.sh");
    it.configure(&format!("roles.triage = 'qwen'\nagents.qwen.acp = ['sh', {agent:?}]"));
    it.run(&PAUSE).exits(75);
    assert!(it.read(".karajan/triage-result.json").contains("Small."));
}

#[test]
fn cursor_is_told_to_use_its_saved_login() {
    let methods = r#""authMethods":[{"id":"cursor_login","name":"Log in"}],"agentInfo""#;
    let guard = r#"*'"method":"authenticate"'*) is_in=yes; result '{}' ;;
        *session/new*) [ "$is_in" ] && result '{"sessionId":"s"}' || error '{"code":-32000,"message":"No"}' ;;"#;
    let agent = include_str!("../support/acp-agent.sh")
        .replace(r#""agentInfo""#, methods)
        .replace("case $line in", &format!("case $line in\n{guard}"));
    with_acp("triage", TRIAGES).script("acp", &agent).run(&PAUSE).exits(75);
}
