//! What counts as red, as a baseline and as flaky, with a runner that writes JUnit XML.

use crate::support::Sandbox;
use crate::support::calculator::*;

/// The calculator, whose runner starts with this line.
fn with_runner_line(line: &str) -> Sandbox {
    let it = calculator();
    it.write("run-tests", FILES[1].1.replacen('\n', &format!("\n{line}\n"), 1)).commit("Runner");
    it
}

const LACKS_MUL: &str = "[ -f tests/test_mul.sh ] && [ ! -f src/mul.sh ] &&";
const NEEDS_ADD: &str = "grep -q + src/add.sh || { echo 'add.sh: syntax error' >&2; exit 2; }";

fn add_mul(it: &Sandbox) {
    it.write("tests/test_mul.sh", "[ \"$(sh src/mul.sh 2 3)\" = 6 ]\n");
    it.write("src/mul.sh", "echo $(($1 * $2))\n");
}

fn broken() -> Sandbox {
    let it = with_runner_line(NEEDS_ADD);
    it.write("src/add.sh", "echo $((\n").commit("Break it");
    it
}

#[test]
fn death_by_a_signal_is_never_red() {
    for death in ["kill -9 $$", "sh -c 'kill -SEGV $$'; exit"] {
        let it =
            with_runner_line(&format!("{LACKS_MUL} {{ echo error in test_mul.sh; {death}; }}"));
        it.run(&["--max-iterations", "1"]).exits(1).says("did not run to the end");
        add_mul(&it);
        it.karajan(&["verify"]).exits(1).says("did not run on the old source");
    }
}

#[test]
fn a_new_test_that_stops_the_report_is_red_if_the_output_names_it() {
    let it =
        with_runner_line(&format!("{LACKS_MUL} {{ echo 'test_mul.sh: cannot load'; exit 1; }}"));
    it.run(&[]).exits(0).says("1 test went from red to green");
    let it = with_runner_line(&format!("{LACKS_MUL} exit 1"));
    add_mul(&it);
    it.karajan(&["verify"]).exits(1).says("did not run on the old source");
}

#[test]
fn a_base_that_is_no_baseline_stops_before_any_call_and_doctor_finds_it() {
    let it = broken();
    it.run(&[]).exits(2).says("add.sh: syntax error").says("workspace.copy").says("--broken-base");
    assert_eq!(it.roles(), "");
    it.karajan(&["doctor"]).exits(2).says("add.sh: syntax error").says("workspace.copy");
    add_mul(&it);
    it.karajan(&["verify"]).exits(2).says("add.sh: syntax error");
}

#[test]
fn a_repair_is_accepted_with_red_waived() {
    let it = broken();
    let mend = "echo 'echo $(($1 + $2))' >src/add.sh";
    it.script("test-writer", ":").script("coder", mend);
    it.run(&["--broken-base"]).exits(0).says("red was waived");
    it.shell(mend).exits(0);
    let verdict = it.karajan(&["verify", "--json"]).exits(0).json();
    assert_eq!(verdict["proof"], "waived");
    assert_eq!(verdict["evidence"]["red_green"], serde_json::json!([]));
}

#[test]
fn a_repair_must_pass_the_bases_own_tests() {
    let it = broken();
    it.write("src/add.sh", "echo $(($1 + 0))\n").write("tests/test_add.sh", "true\n");
    it.karajan(&["verify"]).exits(1).says("tests/test_add.sh fails");
    it.karajan(&["verify", "--retire", "tests/test_add.sh"]).exits(0).says("retired");
}

#[test]
fn a_base_that_crashed_once_buys_no_waiver() {
    let it = with_runner_line("[ -e ~/../stage/ran ] || { : >~/../stage/ran; exit 9; }");
    it.write("src/neg.sh", "echo $((0 - $1))\n");
    it.karajan(&["verify"]).exits(1).says("no test fails without the change");
}

#[test]
fn a_command_that_always_fails_and_says_no_more_gives_no_verdict() {
    let it = calculator();
    it.write("karajan.toml", "tests.command = 'echo no settings; exit 1'\n").commit("Configure");
    it.write("README.md", "Another word.\n");
    it.karajan(&["verify"]).exits(2).says("no settings").says("tests.command");
}

#[test]
fn trying_again_does_not_launder_a_failure() {
    let it = calculator();
    let lucky = "[ -f src/mul.sh ]; echo >>~/../stage/tries; [ $(wc -l <~/../stage/tries) -gt 1 ]";
    it.script("test-writer", &format!("put tests/test_mul.sh '{lucky}'"));
    it.run(&[]).exits(1).says("tests/test_mul.sh is flaky");
}

#[test]
fn red_stands_when_the_change_has_altered_a_database() {
    let it = calculator();
    let test = "[ ! -f src/migrate.sh ] || sh src/migrate.sh; [ -f ~/../stage/column ]";
    it.script("test-writer", &format!("put tests/test_column.sh '{test}'"));
    it.script("coder", "put src/migrate.sh ': >~/../stage/column'");
    it.run(&[]).exits(0).says("1 test went from red to green").says("passes there now");
}

#[test]
fn the_tests_of_concurrent_runs_take_turns() {
    let it = with_runner_line(
        "mkdir ~/../stage/port || : >~/../stage/clash; sleep 0.2; rmdir ~/../stage/port",
    );
    it.write("../list.md", "- [ ] One.\n- [ ] Two.\n");
    it.karajan(&["batch", "../list.md", "--jobs", "2"]).exits(0);
    assert!(!it.root.join("stage/clash").exists());
}

#[test]
fn an_old_failure_is_named_with_its_cause() {
    let it = calculator();
    it.write("tests/test_db.sh", "echo the database is down; exit 1").commit("Need a database");
    add_mul(&it);
    it.karajan(&["verify"]).exits(0).says("tests/test_db.sh").says("the database is down");
}

#[test]
fn a_rejected_run_in_place_leaves_no_build_of_its_code() {
    let it = calculator();
    it.write(".gitignore", "built\n").write("built/notes", "mine");
    it.configure("workspace.build = 'cat src/*.sh >built/all'").script("coder", WRITES_WRONG_CODE);
    it.run(&["--in-place", "--max-iterations", "1"]).exits(1);
    assert_eq!(it.read("built/all"), it.read("src/add.sh"));
    assert_eq!(it.read("built/notes"), "mine");
}

#[test]
fn a_step_after_a_repair_shows_its_own_red() {
    let it = two_steps();
    it.write("run-tests", FILES[1].1.replacen('\n', &format!("\n{NEEDS_ADD}\n"), 1));
    it.write("src/add.sh", "echo $((\n").commit("Break it");
    it.script("test-writer.1", ":").script("coder.1", "echo 'echo $(($1 + $2))' >src/add.sh");
    it.run(&["--broken-base"])
        .exits(0)
        .says("red was waived")
        .says("1 test went from red to green");
}
