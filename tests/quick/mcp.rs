//! `karajan mcp`, spoken to line by line: bad arguments, and the ways in which a client can leave.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use nix::sys::signal::{SIGKILL, SIGTERM, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox, wait_until};

struct Server {
    child: Child,
    stdout: BufReader<ChildStdout>,
    last_id: u32,
}

impl Server {
    fn start(it: &Sandbox) -> Self {
        let mut child =
            it.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self { child, stdout, last_id: 0 };
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        server.ask("initialize", hello).response();
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn send(&mut self, message: Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> &mut Self {
        self.last_id += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self
    }

    fn response(&mut self) -> Value {
        let lines = (&mut self.stdout).lines();
        let mut messages = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|message| message["id"] == self.last_id).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments})).response()["result"]
            .take()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}

#[test]
fn a_client_that_leaves_leaves_a_resumable_run_and_no_process() {
    std::thread::scope(|scope| {
        for signal in [None, Some(SIGTERM), Some(SIGKILL)] {
            scope.spawn(move || {
                let it = calculator();
                it.script("coder", &format!("trap '' TERM; {HOLD}; {WRITES_CODE}"));
                let mut server = Server::start(&it);
                server.ask("tools/call", json!({"name": "run", "arguments": {"task": "Add mul"}}));
                it.wait_until_held();
                if let Some(signal) = signal {
                    kill(Pid::from_raw(server.child.id().cast_signed()), signal).unwrap();
                    server.child.wait().unwrap();
                }
                drop(server);
                if signal == Some(SIGKILL) {
                    wait_until("its agents are gone", || it.survivors().is_empty());
                }
                assert_eq!(it.survivors(), [""; 0]);
                assert_eq!(it.events().last().unwrap()["state"], "interrupted", "{signal:?}");
                it.release();
                it.forget_calls().karajan(&["resume"]).exits(0);
                assert_eq!(it.roles(), "coder reviewer");
            });
        }
    });
}

#[test]
fn arguments_stay_text() {
    let it = calculator();
    let mut server = Server::start(&it);
    let task = format!("--in-place $(touch x) 'Add mul'\n{}", "in full ".repeat(30_000));
    let paused = server.call("run", json!({"task": task, "pause_after": "test-writer"}));
    assert_eq!(paused["isError"], false);
    assert_eq!(paused["structuredContent"]["exit_code"], 75);
    assert!(it.prompt("test-writer.1.1").contains(task.trim()));

    for _once_more_when_it_is_done in 0..2 {
        let ending = server.call("resume", json!({}));
        assert_eq!(ending["structuredContent"]["state"], "accepted", "{ending}");
    }
    let ending = server.call("resume", json!({"from": "coder", "note": "--help"}));
    assert_eq!(ending["structuredContent"]["state"], "accepted", "{ending}");

    for (tool, arguments, words) in [
        ("status", json!({"run": "--help"}), "--help"),
        ("verify", json!({"base": "--refactor"}), "--refactor"),
        ("verify", json!({"base": "a\0b"}), "nul byte"),
        ("verify", json!({"bsae": "main"}), "unknown field `bsae`"),
        ("run", json!({}), "missing field `task`"),
        ("run", json!({"task": " "}), "the task is empty"),
        ("run", json!({"task": "Add", "route": "quick"}), "simple_fix"),
        ("run", json!({"task": "Add", "coder": "faek"}), "did you mean `fake`?"),
    ] {
        let result = server.call(tool, arguments);
        assert!(result["isError"] == true && result.to_string().contains(words), "{result}");
    }
    assert!(server.ask("tools/call", json!({"name": "clean"})).response()["error"].is_object());
}

#[test]
fn each_tool_passes_on_what_is_unproved() {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; put src/div.sh 'echo $(($1 / $2))'"));
    let mut server = Server::start(&it);
    let (run, status) =
        (server.call("run", json!({"task": "Add mul"})), server.call("status", json!({})));
    it.karajan(&["apply"]).exits(0);
    for result in [run, status, server.call("verify", json!({}))] {
        assert_eq!(result["structuredContent"]["unproved"][0]["file"], "src/div.sh", "{result}");
    }
    assert!(server.call("report", json!({})).to_string().contains("`src/div.sh:1` **untested:**"));
}

#[test]
fn a_rejection_is_an_answer_and_a_crash_is_an_error() {
    let it = calculator();
    let mut server = Server::start(&it);
    for (coder, state, is_error) in
        [(WRITES_WRONG_CODE, "rejected", false), ("exit 1", "failed", true)]
    {
        it.script("coder", coder);
        let result = server.call("run", json!({"task": "Add mul", "max_iterations": 1}));
        assert_eq!(result["structuredContent"]["state"], state, "{result}");
        assert_eq!(result["isError"], is_error);
    }
}

#[test]
fn a_task_goes_from_a_question_to_a_merged_pull_request_with_a_dependent() {
    let it = crate::publishing::on_github(calculator());
    let mut server = Server::start(&it);
    let mut call = |tool, arguments| server.call(tool, arguments)["structuredContent"].take();
    it.reply("test-writer.1.1", r#"{"question": "Of integers?"}"#);
    let asked = call("run", json!({"task": "Add mul", "pr": true}));
    assert_eq!((&asked["question"], &asked["exit_code"]), (&json!("Of integers?"), &json!(75)));
    let first = call("resume", json!({"note": "Only of integers."}));
    assert_eq!(first["pull_request"], "https://example.com/acme/shop/pull/1", "{first}");

    it.script("coder", "put README.md More");
    let task = json!({"task": "Say so", "route": "chore", "after": [first["run"]], "assume": true});
    assert_eq!(call("run", task)["base"], first["commit"]);
    it.git(&["merge", first["branch"].as_str().unwrap()]);
    let runs = call("list", json!({}))["runs"].take();
    assert_eq!([&runs[0]["merged"], &runs[1]["merged"]], [false, true]);
}

#[test]
fn stop_reaches_a_run_that_the_server_started_and_a_hook_disturbs_nothing() {
    let it = calculator();
    it.script("coder", HOLD).configure_user("hooks.on_stop = 'echo {; cat >~/told; exit 1'");
    let (mut server, mut other) = (Server::start(&it), Server::start(&it));
    server.ask("tools/call", json!({"name": "run", "arguments": {"task": "Add mul"}}));
    it.wait_until_held();
    assert_eq!(
        other.call("stop", json!({}))["structuredContent"]["stopped"][0],
        it.status()["run"]
    );
    assert_eq!(server.response()["result"]["structuredContent"]["exit_code"], 130);
    assert!(it.read("../home/told").contains("interrupted"));
    assert_eq!(server.call("stop", json!({}))["structuredContent"]["stopped"], json!([]));
}

#[test]
fn an_agent_inside_a_run_cannot_start_another() {
    let mut it = calculator();
    it.env.insert("KARAJAN_ROLE".into(), "coder".into());
    let listing = Server::start(&it).ask("tools/list", json!({})).response();
    let names: Vec<_> =
        listing["result"]["tools"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["verify", "status", "report", "list"]);
}
