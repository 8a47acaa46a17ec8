//! Nothing freezes, nothing survives, and nothing of the caller's reaches a child.

use nix::sys::signal::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

use crate::support::calculator::*;
use crate::support::{Background, HOLD, Sandbox, wait_until};

/// Children that ignore SIGTERM, lose their parent, and read the terminal.
const UNRULY: &str = "trap '' TERM INT HUP; (sleep 600 &); (cat /dev/tty; sleep 600) 2>/dev/null &";

fn with_unruly_coder() -> Sandbox {
    let it = calculator();
    let session = if cfg!(target_os = "linux") { "(setsid sleep 600 &);" } else { "" };
    it.script("coder.1.1", &format!("[ -e \"$stage/released\" ] || {{ {UNRULY} {session} put half.sh ech; {HOLD}; }}; {WRITES_CODE}"));
    it
}

#[test]
fn a_signal_stops_every_descendant_and_the_run_resumes() {
    std::thread::scope(|scope| {
        for (signal, code) in
            [(SIGINT, Some(130)), (SIGTERM, Some(143)), (SIGHUP, Some(129)), (SIGKILL, None)]
        {
            scope.spawn(move || {
                let it = with_unruly_coder();
                let run = it.run_until_held(&[]);
                run.signal(signal);
                match code {
                    Some(code) => drop(run.wait().exits(code).says("karajan resume")),
                    None => wait_until("its agents are gone", || it.survivors().is_empty()),
                }
                assert_eq!(it.survivors(), [""; 0]);
                assert_eq!(it.status()["state"], "interrupted");
                it.release();
                it.forget_calls()
                    .karajan(&["resume"])
                    .exits(0)
                    .says("set aside in refs/karajan/attempts/");
                assert_eq!(it.roles(), "coder reviewer");
                assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
            });
        }
    });
}

#[test]
fn a_second_interrupt_does_not_wait_for_the_grace() {
    let it = calculator();
    // It survives the first signal, and could only note the second if it were asked nicely again.
    it.script(
        "coder",
        r#"trap 'touch "$stage/held"' TERM; touch "$stage/held"; while :; do sleep 0.02; done"#,
    );
    let run = it.run_until_held(&[]);
    run.signal(SIGINT);
    it.wait_until_held();
    run.signal(SIGINT);
    run.wait().exits(130);
    assert_eq!(it.survivors(), [""; 0]);
}

#[test]
fn a_stranger_is_never_signalled() {
    let it = calculator();
    let mut stranger = it.program("sleep");
    stranger.arg("601");
    let _stranger = Background::start(stranger);
    it.script("coder", HOLD);
    let run = it.run_until_held(&[]);
    run.signal(SIGTERM);
    run.wait().exits(143);
    assert_eq!(it.survivors().len(), 1);
}

#[test]
fn a_grandchild_that_holds_stdout_does_not_hold_up_the_run() {
    let it = calculator();
    it.script("reviewer", r#"sleep 600 & echo '{"verdict": "approve"}'"#);
    it.run(&[]).exits(0);
    assert_eq!(it.survivors(), [""; 0]);
}

#[test]
fn a_live_run_shows_its_agent_and_its_log_and_cannot_be_resumed() {
    let it = calculator();
    it.script("coder", &format!("echo \"thinking in $$\"; {HOLD}; {WRITES_CODE}; echo finished"));
    let run = it.run_until_held(&[]);
    wait_until("the log has it", || it.read(".karajan/coder.log").contains("thinking"));
    wait_until("the pid is known", || it.status()["pid"].is_u64());
    let status = it.status();
    assert_eq!((&status["state"], &status["role"]), (&"running".into(), &"coder".into()));
    assert!(it.read(".karajan/coder.log").contains(&format!("thinking in {}", status["pid"])));
    it.karajan(&["resume"]).exits(2).says("already running");
    it.karajan(&["clean", "--force"]).exits(0).says("it is running");
    let follower = it.start(&["logs", "-f", "--role", "coder"]);
    it.release();
    run.wait().exits(0);
    follower.wait().exits(0).says("thinking").says("finished");
}

#[test]
fn of_two_resumes_only_one_goes_on() {
    let it = calculator();
    it.run(&["--pause-after", "test-writer"]).exits(75);
    it.script("coder", &format!("{HOLD}; {WRITES_CODE}"));
    let both = [it.start(&["resume"]), it.start(&["resume"])];
    it.wait_until_held();
    it.release();
    let codes = both.map(|resume| resume.wait().code);
    assert!(codes.contains(&Some(0)), "{codes:?}");
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
}

#[test]
fn a_huge_prompt_arrives_whole_at_an_agent_that_prints_before_it_reads() {
    let it = calculator();
    let task = "日本語 😀 ".repeat(60_000) + "the end";
    let agent = "head -c 1000000 /dev/zero | tr '\\\\0' x; echo; exec sh \\\"$HOME/../stage/agent.sh\\\" fake";
    it.write("../task.md", &task)
        .configure(&format!("agents.fake.command = ['sh', '-c', \"{agent}\"]"));
    it.script("researcher", "yes Notes. | head -c 1000000").reply("triage", FEATURE);
    it.karajan(&["run", "--task-file", "../task.md"]).exits(0);
    assert!(it.prompt("coder.1.1").len() > 2_000_000 && it.prompt("coder.1.1").contains(&task));
}

#[test]
fn a_command_agent_can_use_files_instead_of_pipes() {
    let it = calculator();
    let agent = r#"sh "$HOME/../stage/agent.sh" fake <"$0" >"$1"; echo noise"#;
    it.configure(&format!(
        "agents.fake.command = ['sh', '-c', '{agent}', '{{input}}', '{{output}}']"
    ));
    it.run(&[]).exits(0);
    assert!(it.prompt("coder.1.1").contains("Add mul"));
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
}

#[test]
fn children_inherit_nothing_of_a_calling_agent_or_hook() {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; env >\"$stage/env\"; pwd -P >\"$stage/pwd\""));
    it.write("tests/test_stdin.sh", "cat\n").commit("Read stdin");
    let mut command = it.command(&["run", "Add mul"]);
    command.envs([
        ("CLAUDECODE", "1"),
        ("GIT_DIR", "/nowhere"),
        ("GIT_INDEX_FILE", "/nowhere/index"),
        ("PWD", "/stale"),
    ]);
    command.stdin(std::process::Stdio::piped());
    let run = Background::start(command);
    wait_until("it is accepted", || {
        it.events().last().is_some_and(|event| event["event"] == "ended")
    });
    run.wait().exits(0);
    let env = it.read("../stage/env");
    assert!(!env.contains("CLAUDECODE") && !env.contains("/nowhere"), "{env}");
    assert!(env.contains(&format!("PWD={}", it.read("../stage/pwd"))));
}
