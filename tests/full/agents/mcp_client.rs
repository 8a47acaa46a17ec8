//! A real CLI as the client of `karajan mcp`.

use serde_json::json;

use super::model;
use crate::support::{Outcome, tools};

/// Nobody can approve a call in `codex exec`, so it makes only those whose annotations need none.
#[test]
fn codex_calls_verify_without_an_approval() {
    let it = model::sandbox(&[("karajan.toml", "tests.command = 'true'\n")]);
    let (settings, karajan) = ("../home/.codex/config.toml", env!("CARGO_BIN_EXE_karajan"));
    let server =
        format!("[mcp_servers.karajan]\ncommand = {karajan:?}\nargs = ['mcp']\nrequired = true\n");
    it.write(settings, it.read(settings) + &server).write("README.md", "New.\n");
    let call = "// @exec: {\"yield_time_ms\": 120000}\ntext(await tools.mcp__karajan__verify({}))";
    let script =
        json!({"client": [{"actions": [{"tool": "exec", "input": call}], "text": "Done."}]});
    it.write("../script.json", script.to_string());
    let mut command = it.program("unshare");
    command
        .env("OPENAI_API_KEY", "dummy")
        .args(["--map-root-user", "--net", "python", "-B"])
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/full/scripted_model"))
        .args([it.root.join("script.json"), it.root.join("requests.jsonl")])
        .arg(tools().join("agents/codex"))
        .args(["exec", "# Your role: client"]);
    Outcome::from(command.output().unwrap()).exits(0);
    let requests = it.read("../requests.jsonl").replace(['\\', ' '], "");
    assert!(requests.contains(r#""accepted":true"#), "{}", requests.lines().last().unwrap());
}
