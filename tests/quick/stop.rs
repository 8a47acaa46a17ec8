//! `karajan stop`.

use nix::sys::signal::{SIGKILL, SIGSTOP};
use serde_json::json;

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox, wait_until};

const CHORE: &[&str] = &["--route", "chore"];

fn with_slow_coder() -> Sandbox {
    let it = calculator();
    it.script("coder", &format!("{HOLD}; put README.md More"));
    it
}

fn newest(it: &Sandbox) -> String {
    it.status()["run"].as_str().unwrap().to_owned()
}

#[test]
fn it_stops_the_live_run_although_that_is_suspended_and_not_the_newest() {
    let it = with_slow_coder();
    it.karajan(&["stop"]).exits(0).says("No run is live");
    let (run, id) = (it.run_until_held(CHORE), newest(&it));
    it.run(&["--pause-after", "triage"]).exits(75);
    it.karajan(&["stop", &newest(&it)]).exits(0).says("is not live; it is paused");
    it.karajan(&["stop", "nothing"]).exits(2).says("no run starts with");
    run.signal(SIGSTOP);
    assert_eq!(it.karajan(&["stop", "--json"]).exits(0).json()["stopped"], json!([id]));
    assert_eq!(it.survivors(), [""; 0]);
    it.release();
    it.karajan(&["resume", &id]).exits(0);
    run.wait().exits(130);
}

#[test]
fn of_several_live_runs_it_stops_only_the_one_that_is_named() {
    let it = with_slow_coder();
    let (first, first_id) = (it.run_until_held(CHORE), newest(&it));
    let (second, second_id) = (it.run_until_held(CHORE), newest(&it));
    it.karajan(&["stop"]).exits(2).says(&first_id).says(&second_id);
    it.karajan(&["stop", &first_id]).exits(0).says("it is interrupted");
    first.wait().exits(130);
    assert_eq!(it.status()["state"], "running");

    // What a killed run leaves in its folder names no process.
    second.signal(SIGKILL);
    second.wait();
    it.karajan(&["stop", &second_id]).exits(0).says("is not live");
    wait_until("its agent is gone", || it.survivors().is_empty());
}

#[test]
fn a_batch_that_waits_for_a_limit_stops_as_a_whole() {
    let it = calculator();
    it.script("coder", "exit 75")
        .write("../list.md", "- [ ] One\n- [ ] Two (after: 1)\n- [ ] Three\n");
    let batch = it.start(&["batch", "../list.md", "--route", "chore"]);
    wait_until("it waits", || it.events().iter().any(|event| event["event"] == "waiting"));
    it.karajan(&["stop", &newest(&it)]).exits(0).says("the whole batch");
    batch.wait().exits(130).says("waits for item 1, which is interrupted");
    assert_eq!(it.karajan(&["list", "--json"]).json().as_array().unwrap().len(), 1);
}

/// `script` gives the run a terminal.
#[cfg(target_os = "linux")]
#[test]
fn it_stops_a_run_that_waits_at_a_prompt_whose_hook_has_run_once() {
    let it = calculator();
    it.reply("triage", r#"{"question": "Of what?"}"#);
    it.configure_user("hooks.on_stop = 'grep -c \"Of what\" >>~/told'");
    let mut command = it.program("script");
    command.args(["-qefc", r#"exec "$PROGRAM" run 'Add mul'"#, "../home/screen"]);
    command.env("PROGRAM", env!("CARGO_BIN_EXE_karajan")).stdin(std::process::Stdio::piped());
    let terminal = crate::support::Background::start(command);
    let screen = || fs_err::read_to_string(it.root.join("home/screen")).unwrap_or_default();
    wait_until("it asks", || screen().contains("Your answer"));
    it.karajan(&["stop"]).exits(0).says("it is paused");
    terminal.wait().exits(130);
    assert_eq!(it.read("../home/told").lines().count(), 1);
}

#[test]
fn stopping_a_sync_does_not_name_its_parent() {
    let it = calculator();
    it.script("coder", "put README.md More").run(CHORE).exits(0);
    it.write("README.md", "Other\n").commit("Describe it").script("coder", HOLD);
    let sync = it.start(&["sync"]);
    it.wait_until_held();
    let id = newest(&it);
    assert_eq!(it.karajan(&["stop", "--json"]).exits(0).json()["stopped"], json!([id]));
    sync.wait().exits(130);
}
