//! `hooks.on_stop`.

use std::path::Path;

use nix::sys::signal::{SIGINT, SIGKILL};
use serde_json::Value;

use crate::publishing::on_github;
use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox, wait_until};

const CHORE: &[&str] = &["--route", "chore"];

/// Its hook adds its input to a file outside the sandbox, and then runs `script`.
fn with_hook(script: &str) -> Sandbox {
    let it = calculator();
    it.link(Path::new(env!("CARGO_BIN_EXE_karajan"))).script("coder", "put README.md More");
    it.write("../home/told", "");
    it.configure_user(&format!("hooks.on_stop = '''tee -a ~/told >~/last\n{script}'''"));
    it
}

/// One field of each status that the hook has been given.
fn told(it: &Sandbox, field: &str) -> Vec<Value> {
    let text = it.read("../home/told");
    let statuses = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    statuses.map(|status| status.unwrap()[field].take()).collect()
}

#[test]
fn it_is_told_of_each_stop_once_and_after_the_pull_request() {
    let it = on_github(with_hook(
        "karajan status --json $KARAJAN_RUN | cmp - ~/last || touch ~/differs",
    ));
    let run = it.script("coder", HOLD).run_until_held(&["--route", "chore", "--pr"]);
    run.signal(SIGINT);
    run.wait().exits(130);
    it.script("coder", "exit 9").karajan(&["resume"]).exits(3);
    it.reply("coder", r#"{"blocked": "No."}"#).karajan(&["resume"]).exits(1);
    it.script("coder", "put README.md More").write("../home/offline", "");
    it.karajan(&["resume", "--note", "Do."]).exits(3);
    it.shell("rm ~/offline").exits(0);
    for _once_more_with_nothing_to_do in 0..2 {
        it.karajan(&["resume"]).exits(0);
    }
    assert_eq!(told(&it, "state"), ["interrupted", "failed", "rejected", "accepted", "accepted"]);
    assert_eq!(
        told(&it, "pull_request")[3..],
        [Value::Null, "https://example.com/acme/shop/pull/1".into()]
    );
    assert!(!it.root.join("home/differs").exists());
}

#[test]
fn a_hook_that_hangs_changes_no_exit_code_no_json_and_leaves_no_process() {
    let it = with_hook("echo chatter; sleep 1000 & sleep 1000");
    it.configure_user("hooks.timeout = '100ms'");
    let outcome =
        it.run(&["--route", "chore", "--json"]).exits(0).says("longer than hooks.timeout");
    assert!(outcome.stdout.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    assert_eq!(it.survivors(), [""; 0]);
}

#[test]
fn a_hook_can_resume_its_run_but_not_for_ever() {
    let it = with_hook("karajan resume $KARAJAN_RUN");
    it.run(&["--route", "chore", "--pause-after", "coder"]).exits(0).says("Accepted");
    assert_eq!(told(&it, "state"), ["paused", "accepted"]);

    let mut it = it;
    it.env.insert("KARAJAN_HOOK_DEPTH".into(), "9".into());
    it.script("coder", "exit 9")
        .run(CHORE)
        .exits(3)
        .says("10 times in a row")
        .says("exited with code 3");
    assert_eq!(told(&it, "state")[2..], ["failed"]);
}

#[test]
fn a_batch_tells_of_each_run_and_makes_up_for_a_stop_that_a_kill_hid() {
    let it = on_github(with_hook(""));
    let (gh, batch) = (it.read("../bin/gh"), ["batch", "../list.md", "--route", "chore", "--pr"]);
    it.write("../list.md", "- [ ] One\n- [ ] Two\n");
    it.write("../bin/gh", format!("#!/bin/sh\nstage=~/../stage; {HOLD}"));
    let killed = it.start(&batch);
    it.wait_until_held();
    killed.signal(SIGKILL);
    killed.wait();
    wait_until("its children are gone", || it.survivors().is_empty());
    for _once_more_with_nothing_to_do in 0..2 {
        it.write("../bin/gh", &gh).karajan(&batch).exits(0);
    }
    assert_eq!(told(&it, "title"), ["One", "Two"]);
}

#[test]
fn only_the_users_own_file_can_set_a_hook() {
    let it = with_hook("");
    it.configure("hooks.on_stop = 'touch ~/by-project'");
    it.configure_user(&format!("projects.{:?}.hooks.on_stop = 'touch ~/by-user'", it.repo));
    it.run(&["--pause-after", "triage"]).exits(75).says("hooks in karajan.toml is ignored");
    let ran = ["by-project", "by-user"].map(|name| it.root.join("home").join(name).exists());
    assert_eq!((ran, told(&it, "state").len()), ([false, true], 0));
}

#[test]
fn what_the_hook_makes_of_a_run_is_what_the_command_reports() {
    let it = with_hook(
        "! grep -q question.:..Which ~/last || karajan resume $KARAJAN_RUN --note This >/dev/null 2>&1",
    );
    it.script("coder", r#"grep -q 'user answered' "$stage/$$.prompt" && put README.md More || echo '{"question": "Which?"}'"#);
    let journal = it.run(&["--route", "chore", "--json"]).exits(0).stdout;
    assert_eq!(serde_json::from_str(journal.lines().last().unwrap()).ok(), it.events().pop());
    it.on_terminal(80, "run Do --route chore").wait().exits(0).says("Accepted: karajan/");
    it.write("../list.md", "- [ ] One\n");
    let rows = it.karajan(&["batch", "../list.md", "--route", "chore", "--json"]).exits(0).json();
    assert_eq!((&rows[0]["state"], &rows[0]["question"]), (&"accepted".into(), &Value::Null));
}
