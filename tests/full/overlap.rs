//! The reading roles work while the baseline runs.
//!
//! A test of the base waits for a file that an agent writes, so a run that waited for its baseline
//! would get no further than the tests' time-out.

use nix::sys::signal::{SIGINT, SIGKILL};

use crate::samples::{GO, JAVASCRIPT, NODE, PYTEST, RUST, Sample, UNITTEST, VITEST};
use crate::support::calculator::FEATURE;
use crate::support::{HOLD, Outcome, Sandbox, wait_until};
use crate::toolchains::equip;

/// For an agent's script: lets the base's test end.
const END_TESTS: &str = r#"touch "$stage/end""#;
/// The shell text with which a test waits for that.
const WAIT: &str = "until [ -e $HOME/../stage/end ]; do sleep 0.05; done";
/// Longer than the tests' head start, after which a reading role could begin.
const LINGER: &str = "sleep 3";

fn project(sample: &Sample, tools: &[&str], settings: &str) -> Sandbox {
    let mut it = sample.project();
    equip(&mut it, tools);
    if tools.contains(&"jest") {
        it.write("package.json", "{}");
    }
    it.configure(&format!("limits.timeouts.tester = '4m'\n{settings}"));
    it
}

/// A pytest project whose second test runs `shell`. Its agents mend `add` on the `feature` route.
fn python(shell: &str) -> Sandbox {
    let it = project(&PYTEST, &["pytest", "python", "python3"], "");
    let test = format!("import os\ndef test_slow(): assert os.system({shell:?}) == 0\n");
    it.write("tests/test_slow.py", test).commit("Add a slow test");
    let new_test = "from calc import add\ndef test_sum(): assert add(2, 3) == 5";
    it.reply("triage", FEATURE)
        .script("test-writer", &format!("put tests/test_sum.py '{new_test}'"))
        .script("coder", "put calc.py 'def add(a, b): return a + b'");
    it
}

/// The journal's calls and baseline events, in order.
fn order(it: &Sandbox) -> String {
    let events = it.events();
    let names = events.iter().filter_map(|event| match event["event"].as_str()? {
        "began" if event["agent"].is_string() => event["role"].as_str(),
        name @ ("tests_loaded" | "baseline") => Some(name),
        _ => None,
    });
    names.collect::<Vec<_>>().join(" ")
}

/// Adds `test` to the sample's test file, with [`WAIT`] for its `WAIT`.
fn triage_runs_during(sample: &Sample, tools: &[&str], command: &str, test: &str) {
    let it = project(sample, tools, &format!("tests.command = '{command}'"));
    let file = sample.tests.0;
    let text = it.read(file).replace("import \"testing\"", "import (\"testing\"; \"os/exec\")");
    it.write(file, text + &test.replace("WAIT", WAIT)).commit("Add a slow test");
    it.script("triage", &format!("{END_TESTS}; echo '{FEATURE}'"));
    it.run(&["--pause-after", "triage"]).exits(75).says("the tests load").says("2 tests pass");
    assert_eq!(order(&it), "tests_loaded triage baseline", "{command}");
}

#[test]
fn unittest_shows_that_its_tests_load() {
    let test = "    def test_slow(self): __import__('os').system('WAIT')\n";
    triage_runs_during(&UNITTEST, &["python"], "python -m unittest discover -s tests", test);
}

#[test]
fn the_javascript_runners_show_that_their_tests_load() {
    let test = "it('waits', async function () { this?.timeout?.(0);
        const { exec } = await import('node:child_process');
        await new Promise((done) => exec('WAIT', done)); }, 240000);\n";
    triage_runs_during(&NODE, &[], "node --test", test);
    triage_runs_during(&VITEST, &["vitest"], "npx vitest run", test);
    let test = test.replace("await import", "require");
    triage_runs_during(&JAVASCRIPT, &["jest"], "npx jest", &test);
    triage_runs_during(&JAVASCRIPT, &["mocha"], "npx mocha", &test);
}

#[test]
fn the_rust_runners_show_that_their_tests_load() {
    let test = r#"#[test] fn slow() { std::process::Command::new("sh").args(["-c", "WAIT"]).status().unwrap(); }"#;
    triage_runs_during(&RUST, &[], "cargo test", test);
    triage_runs_during(&RUST, &["cargo-nextest"], "cargo nextest run", test);
}

#[test]
fn go_shows_that_its_tests_load() {
    let test = r#"func TestSlow(t *testing.T) { exec.Command("sh", "-c", "WAIT").Run() }"#;
    triage_runs_during(&GO, &["go"], "go test ./...", test);
}

#[test]
fn the_readers_and_the_tests_do_not_see_each_others_files() {
    let test =
        format!("echo x >>$HOME/../stage/runs; touch output; {WAIT}; [ -e output -a ! -e stray ]");
    let it = python(&test).unconfined();
    it.script("researcher", r#"[ ! -e output ] && echo "See $PWD/calc.py.""#)
        .script("architect", "touch stray; rm calc.py; echo Add.");
    let plan = r#"{"steps": [{"title": "Add", "description": "", "kind": "behavior"}]}"#;
    it.script("planner", &format!("[ -e calc.py ] && {END_TESTS} && echo '{plan}'"));

    it.run(&["--pause-after", "planner"])
        .exits(75)
        .says("2 tests pass")
        .says("the architect changed files while only reading")
        .never_says("the researcher changed files");
    assert_eq!(order(&it), "tests_loaded triage researcher architect planner baseline");
    assert_eq!(it.read("../stage/runs"), "x\n");
    assert!(it.prompt("researcher.1.1").contains("The tests run with `"));
    let workspace = it.status()["worktree"].as_str().unwrap().to_owned();
    assert!(it.prompt("architect.1.1").contains(&format!("See {workspace}/calc.py.")));
    assert!(!std::path::Path::new(&workspace).with_file_name("readers").exists());

    it.karajan(&["resume"]).exits(0);
    assert_eq!(it.delivered_paths(), ["calc.py", "tests/test_sum.py"]);
}

#[test]
fn a_stop_ends_the_tests_and_the_agent_and_loses_no_reply() {
    for signal in [SIGINT, SIGKILL] {
        let it = python(&format!("touch output; {WAIT}"));
        it.script("architect", &format!("{HOLD}; echo Add."));
        let run = it.run_until_held(&[]);
        run.signal(signal);
        run.wait();
        wait_until("its processes are gone", || it.survivors().is_empty());
        assert_eq!(it.status()["state"], "interrupted");

        it.write("../stage/end", "").release();
        it.karajan(&["resume"]).exits(0);
        let expected = "tests_loaded triage researcher architect baseline architect planner test-";
        assert!(order(&it).starts_with(expected), "{}", order(&it));
        assert_eq!(it.delivered_paths(), ["calc.py", "tests/test_sum.py"]);
    }
}

#[test]
fn no_writer_begins_before_the_baseline_has_ended_even_after_a_stop() {
    let it = python(&format!("touch output; {WAIT}"));
    it.unscript("triage");
    let run = it.start(&["run", "Mend add"]);
    wait_until("triage has answered", || it.events().iter().any(|it| it["event"] == "called"));
    run.signal(SIGINT);
    run.wait().exits(130);
    it.write("../stage/end", "").karajan(&["resume"]).exits(0).never_says("set aside");
    assert!(order(&it).starts_with("tests_loaded triage baseline test-writer"), "{}", order(&it));
}

#[test]
fn a_base_that_breaks_late_stops_the_run_and_keeps_its_replies() {
    let it = python(&format!("{WAIT}; [ -e $HOME/../stage/mended ] || kill -KILL $PPID"));
    let has_failed = r#"until grep -q 'baseline has failed' "$stage/log"; do sleep 0.05; done"#;
    it.script("triage", &format!("{END_TESTS}; {has_failed}; echo '{FEATURE}'"));
    let log = std::fs::File::create(it.stage().join("log")).unwrap();
    let mut run = it.command(&["run", "Mend add"]);
    let stopped = run.env("KARAJAN_LOG", "debug").stderr(log).output().unwrap();
    Outcome { stderr: it.read("../stage/log"), ..stopped.into() }
        .exits(2)
        .says("the tests cannot be run before any change")
        .says("the replies so far are kept");
    it.karajan(&["resume"]).exits(2);
    assert_eq!(it.roles(), "triage");

    it.write("../stage/mended", "").karajan(&["resume"]).exits(0);
    assert!(order(&it).starts_with("tests_loaded triage baseline researcher"), "{}", order(&it));
}

#[test]
fn a_file_that_does_not_load_keeps_every_role_waiting() {
    let it = python(LINGER);
    for name in ["a", "b", "c"] {
        it.write(&format!("tests/test_{name}.py"), "import missing\n");
    }
    it.commit("Break the base").run(&[]).exits(2).says("cannot be run before any change");
    assert_eq!(it.roles(), "");

    let slow = "it('waits', () => new Promise((done) => setTimeout(done, 4000)));\n";
    for (sample, runner, command) in [
        (JAVASCRIPT, "jest", "npx jest --runInBand"),
        (VITEST, "vitest", "npx vitest run --no-file-parallelism"),
    ] {
        let it = project(&sample, &[runner], &format!("tests.command = '{command}'"));
        it.write(sample.tests.0, it.read(sample.tests.0) + slow);
        // Both runners begin with the largest file.
        let broken = format!("throw new Error('{}');\n", "x".repeat(1000));
        it.write("a.test.js", &broken).write("b.test.js", &broken).commit("Break the base");
        it.run(&[]).exits(2).says("cannot be run before any change").says("xxx");
        assert_eq!(it.roles(), "", "{runner}");
    }
}

#[test]
fn the_researcher_waits_to_be_told_of_a_failure_that_was_seen() {
    let it = python(&format!("{WAIT}; {LINGER}"));
    it.write("tests/test_old.py", "def test_old(): assert 1 == 2\n").commit("Fail");
    it.script("triage", &format!("{END_TESTS}; echo '{FEATURE}'"));
    it.run(&["--pause-after", "researcher"]).exits(75);
    assert_eq!(order(&it), "tests_loaded triage baseline researcher");
    assert!(it.prompt("researcher.1.1").contains("failed before any change: tests/test_old.py"));
}

#[test]
fn an_agent_that_needs_the_workspace_is_called_again_there() {
    let it = python(WAIT);
    it.configure("workspace.setup = 'mkdir -p node_modules/agent'\nlimits.retries = 0");
    it.script("triage", &format!("{END_TESTS}; [ -d node_modules/agent ] && echo '{FEATURE}'"));
    it.run(&["--pause-after", "triage"]).exits(75).says("after the triage");
    assert_eq!(order(&it), "tests_loaded triage baseline triage");
}

#[test]
fn a_usage_limit_pauses_the_run_once_it_has_its_baseline() {
    let it = python(WAIT);
    let limit = r#"echo "usage limit reached|$(($(date +%s) + 3600))" >&2; exit 75"#;
    it.script("triage", &format!("{END_TESTS}; {limit}"));
    it.run(&["--no-wait"]).exits(75).says("usage limit");
    assert_eq!(order(&it), "tests_loaded triage baseline");
    assert_eq!(it.survivors(), [""; 0]);
}

#[test]
fn a_question_during_the_baseline_waits_for_its_end_and_no_other_role_is_called() {
    let it = python(WAIT);
    it.script("triage.1.1", &format!(r#"{END_TESTS}; echo '{{"question": "Which sum?"}}'"#));
    it.run(&[]).exits(75).says("Which sum?");
    assert_eq!(order(&it), "tests_loaded triage baseline");
    it.karajan(&["resume", "--note", "Of two.", "--pause-after", "triage"]).exits(75);
    assert_eq!(order(&it), "tests_loaded triage baseline triage");
}
