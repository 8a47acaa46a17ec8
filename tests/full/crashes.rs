//! Kills, floods and full disks. These need no outside tool, but too much time for the quick tier.

use std::io::{Read, Write};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::signal::SIGKILL;

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox, wait_until};

const RANDOM_KILLS: usize = 50;

/// Two steps, a refused edit, a failure with notes, and a round of review.
fn eventful() -> Sandbox {
    let it = two_steps();
    it.script("coder.1.1", &format!("{WRITES_WRONG_CODE}; put tests/test_add.sh true"))
        .reply("reviewer.2.1", &finding("major", "src/neg.sh", "Say what it does."))
        // Twice would show, so this tells whether a call starts from a known tree.
        .script("coder.2.2", "echo '# Negates.' >>src/neg.sh");
    it
}

struct Undisturbed {
    tree: serde_json::Value,
    calls: Vec<String>,
    events: usize,
    duration: Duration,
}

fn undisturbed() -> Undisturbed {
    let (it, start) = (eventful(), Instant::now());
    it.run(&[]).exits(0);
    let duration = start.elapsed();
    Undisturbed {
        tree: it.status()["tree"].clone(),
        calls: finished_calls(&it),
        events: it.events().len(),
        duration,
    }
}

fn finished_calls(it: &Sandbox) -> Vec<String> {
    let calls = it.events().into_iter().filter(|event| event["event"] == "replied");
    let name = |call: serde_json::Value| {
        format!("{}.{}.{} fake", call["role"].as_str().unwrap(), call["step"], call["attempt"])
    };
    let mut calls: Vec<_> = calls.map(name).collect();
    calls.sort();
    calls
}

fn check_resume(it: &Sandbox, expected: &Undisturbed, when: &str) {
    let finished = finished_calls(it);
    let has_begun = !it.events().is_empty();
    let outcome = if has_begun { it.karajan(&["resume"]) } else { it.run(&[]) };
    assert_eq!(outcome.code, Some(0), "killed {when}:\n{}", outcome.text());
    assert_eq!(
        it.git(&["rev-parse", &format!("{}^{{tree}}", it.branch())]),
        expected.tree,
        "killed {when}"
    );
    assert_eq!(finished_calls(it), expected.calls, "killed {when}");
    assert_eq!(it.status()["usage"]["calls"], expected.calls.len(), "killed {when}");
    for call in finished {
        assert_eq!(it.calls().iter().filter(|it| **it == call).count(), 1, "{call}, killed {when}");
    }
    assert_eq!(it.git(&["worktree", "list"]).lines().count(), 1, "killed {when}");
    // What a killed agent left may as well be the user's, so that alone is kept.
    assert_eq!(it.git(&["for-each-ref", "refs/karajan/attempts"]), "", "killed {when}");
    assert!(it.read(".karajan/report.md").contains("Accepted"), "killed {when}");
    assert_eq!(it.survivors(), [""; 0], "killed {when}");
}

/// `--json` prints an event just after journalling it. A pipe that holds one line, and is not
/// read, therefore stops Karajan at exactly the boundary that is wanted.
fn kill_after_event(it: &Sandbox, count: usize) {
    let (reader, writer) = nix::unistd::pipe2(OFlag::O_DIRECT | OFlag::O_CLOEXEC).unwrap();
    fcntl(&writer, FcntlArg::F_SETPIPE_SZ(4096)).unwrap();
    let (mut reader, mut writer) = (std::fs::File::from(reader), std::fs::File::from(writer));
    writer.write_all(b"\n").unwrap();
    let mut run =
        it.command(&["run", "Add mul", "--json", "--quiet"]).stdout(writer).spawn().unwrap();
    for _ in 1..count {
        let mut line = [0; 4096];
        let length = reader.read(&mut line).unwrap();
        assert!(line[..length].ends_with(b"\n"));
    }
    wait_until("the event is in the journal", || it.events().len() >= count);
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(it.events().len(), count);
}

#[test]
fn a_kill_at_every_journal_boundary_loses_nothing() {
    let expected = undisturbed();
    for count in 1..=expected.events {
        let it = eventful();
        kill_after_event(&it, count);
        check_resume(&it, &expected, &format!("after event {count}"));
    }
}

#[test]
fn a_kill_at_a_random_instant_loses_nothing() {
    let (expected, mut random) = (undisturbed(), fastrand::Rng::with_seed(1));
    for _ in 0..RANDOM_KILLS {
        let (it, share) = (eventful(), random.f64());
        let run = it.start(&["run", "Add mul"]);
        std::thread::sleep(expected.duration.mul_f64(share));
        run.signal(SIGKILL);
        run.wait();
        check_resume(&it, &expected, &format!("at {share:.3} of the run"));
    }
}

#[test]
fn a_flood_of_500_mb_keeps_memory_and_the_run_folder_small() {
    let it = calculator();
    let flood = "yes 'a line of output' | head -c 400000000; head -c 100000000 /dev/zero | tr '\\0' x; echo";
    it.configure("limits.max_artifact_size = '5MB'")
        .script("coder", &format!("{WRITES_CODE}; echo first words; {flood}; echo '{{\"dispute\": {{\"test\": \"t\", \"reason\": \"Last words.\"}}}}'"))
        .script("reviewer", &format!(r#"{HOLD}; echo '{{"verdict": "approve"}}'"#));
    let run = it.run_until_held(&[]);
    let status = fs_err::read_to_string(format!("/proc/{}/status", run.pid())).unwrap();
    let kilobytes = |name| -> u64 {
        let value = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        value.trim().trim_end_matches(" kB").parse().unwrap()
    };
    // Less the pages of unoptimised code, which a release does not have. `scripts/bench` counts all.
    let peak = kilobytes("VmHWM:") - kilobytes("RssFile:");
    it.release();
    run.wait().exits(0);
    assert!(peak * 1024 < 20_000_000, "{peak} kB");
    assert!(it.prompt("arbiter.1.1").contains("Last words."));
    let files = fs_err::read_dir(it.repo.join(".karajan/latest/")).unwrap();
    let size: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!(size <= 5_000_000, "{size} bytes");
    let log = it.read(".karajan/coder.log");
    assert!(log.contains("first words") && log.contains("Last words."));
}

#[test]
fn a_run_on_a_disk_that_fills_up_resumes_once_there_is_room() {
    const FILL: &str = r#"[ -e "$stage/filled" ] || { touch "$stage/filled"; cat /dev/zero >"$DISK/other/ballast" 2>/dev/null; }; true"#;
    const SCRIPT: &str = r#"mount -t tmpfs -o size=8m disk "$DISK"; mkdir "$DISK/other"; cp -a . "$DISK/repo"; cd "$DISK/repo"
        "$0" run --task 'Add mul' && exit 9 || echo "once: exit $?"
        "$0" resume && exit 9 || echo "twice: exit $?"
        rm "$DISK/other/ballast"; "$0" resume; git diff --name-only HEAD "$(git branch --list --format='%(refname)' 'karajan/*')""#;
    let route = r#"echo '{"route": "simple_fix"}'"#;
    for (part, script) in [
        ("triage", format!("{route}; {FILL}")),
        ("coder", format!("{FILL}; {WRITES_CODE}")),
        ("coder", format!("{WRITES_CODE}; {FILL}")),
        ("tests", FILL.replace("$stage", "$HOME/../stage")),
        ("test-writer", format!("{WRITES_TEST}; {FILL}")),
    ] {
        let mut it = calculator();
        let disk = it.root.join("disk");
        fs_err::create_dir(&disk).unwrap();
        it.env.extend([
            ("XDG_STATE_HOME".into(), disk.join("state").into()),
            ("DISK".into(), disk.into()),
        ]);
        match part {
            "tests" => it
                .write("tests/test_fill.sh", format!("[ -e src/mul.sh ] || exit 0\n{script}"))
                .commit("Fill"),
            role => it.script(role, &script),
        };
        let outcome = it.shell_with_mounts(SCRIPT).exits(0).says("the disk is full");
        outcome.says("once: exit 3").says("twice: exit 3").says("src/mul.sh\ntests/test_mul.sh\n");
        // Only the coder that could not write its file has to be called again.
        let calls = if script.starts_with(FILL) && part == "coder" { 5 } else { 4 };
        assert_eq!(it.calls().len(), calls, "{script}: {}", it.roles());
    }
}

#[test]
fn an_agent_that_waits_for_a_long_command_is_not_idle() {
    let it = calculator();
    it.configure("limits.idle_timeout = '2s'\nlimits.retries = 0");
    it.script("coder", &format!("setsid -w sleep 6; sleep 0.5; {WRITES_CODE}"));
    it.run(&[]).exits(0);
}
