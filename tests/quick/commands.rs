//! The commands around a run.

use crate::support::Sandbox;
use crate::support::calculator::*;

#[test]
fn the_demo_runs_with_only_git_and_cargo() {
    let it = Sandbox::new(&[]).with_only("git cargo rustc rustdoc cc ld");
    it.shows_the_demo("cargo test", "src/lib.rs:3");
}

#[test]
fn the_demo_says_what_to_install_if_no_tool_really_runs() {
    let it = Sandbox::new(&[]).with_only("git");
    it.write("../bin/python3", "#!/bin/sh\necho 'pyenv: python3: command not found' >&2; exit 127");
    it.write("../bin/node", "#!/bin/sh\n");
    it.karajan(&["demo"])
        .exits(2)
        .says("`python3` could not run the sample's test: pyenv: python3: command not found")
        .says("`node` could not run")
        .says("`cargo` is not on the PATH")
        .says("install one of these: Python 3.8 or newer, or Node.js");
    assert_eq!(fs_err::read_dir(it.root.join("tmp")).unwrap().count(), 0);
}

#[test]
fn apply_keeps_unrelated_work() {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; printf 'More.\\n' >>README.md"));
    it.write("README.md", "A\n\ncalculator\n\n.\n").commit("Reword").run(&[]).exits(0);
    it.write("staged.txt", "a").git(&["add", "staged.txt"]);
    it.write("README.md", "My\n\ncalculator\n\n.\n");
    it.karajan(&["apply"]).exits(0).says("Changed 3 files").says("karajan verify");
    assert_eq!(it.read("README.md"), "My\n\ncalculator\n\n.\nMore.\n");
    assert_eq!(it.git(&["diff", "--cached", "--name-only"]), "staged.txt");
    it.karajan(&["apply"]).exits(0).says("has this change already");
}

#[test]
fn apply_changes_nothing_on_a_conflict_even_with_an_ignored_file() {
    let it = calculator();
    it.run(&[]).exits(0);
    it.write("src/mul.sh", "mine");
    for exclude in ["", "src/mul.sh"] {
        it.write(".git/info/exclude", exclude);
        it.karajan(&["apply", "--force"]).exits(1).says("src/mul.sh").says("git merge");
        assert_eq!(it.read("src/mul.sh"), "mine");
        assert!(!it.repo.join("tests/test_mul.sh").exists());
    }
}

#[test]
fn a_rejected_attempt_is_applied_only_by_force() {
    let it = calculator();
    it.script("coder", WRITES_WRONG_CODE).run(&["--max-iterations", "1"]).exits(1);
    it.git(&["gc", "--quiet", "--prune=now"]);
    it.karajan(&["apply"]).exits(2).says("--force");
    it.karajan(&["apply", "--force"]).exits(0);
    assert_eq!(it.read("src/mul.sh"), "echo 101\n");
}

#[test]
fn a_dry_run_calls_and_writes_nothing() {
    let it = calculator();
    it.run(&["--dry-run", "--reviewer", "spare", "--coder-model", "big"])
        .exits(0)
        .says("fake:big")
        .says("./run-tests");
    let plan = it.run(&["--dry-run", "--json", "--reviewer", "spare"]).exits(0).json();
    assert_eq!(plan["roles"]["arbiter"][0], "spare");
    assert!(it.calls().is_empty() && !it.repo.join(".karajan").exists());
}

#[test]
fn every_reading_command_prints_one_json_value() {
    let it = calculator();
    it.run(&["--quiet"]).exits(0).never_says("asking");
    let id = it.status()["run"].as_str().unwrap().to_owned();
    for command in ["status", "logs", "diff", "report", "apply"] {
        assert!(
            it.karajan(&[command, &id[..12], "--json"]).exits(0).json().is_object(),
            "{command}"
        );
    }
    assert_eq!(it.karajan(&["report", "--format", "sarif"]).exits(0).json()["version"], "2.1.0");
    assert_eq!(it.karajan(&["doctor", "--json"]).exits(0).json()["ready"], true);
    assert_eq!(it.karajan(&["status", "nope", "--json"]).exits(2).json()["exit_code"], 2);
    it.karajan(&["completions", "zsh"]).exits(0).says("--pause-after");
}

#[test]
fn init_writes_one_file_that_works_and_carries_over_from_karajan_code() {
    let it = Sandbox::new(&[("Cargo.toml", "[package]\nname = 'a'\n"), ("src/lib.rs", "")]);
    let theirs = "\u{feff}coder: fake\r\nreviewer: spare\r\nmax_iterations: 5\r\nmax_budget_usd: 2\r\nsonarqube:\r\n  enabled: true\r\n";
    it.write(".karajan/kj.config.yml", theirs).commit("Use another tool");
    it.karajan(&["init"]).exits(0).says("Left behind in kj.config.yml: sonarqube");
    assert_eq!(it.git(&["status", "--porcelain", "--ignored"]), "?? karajan.toml");
    insta::assert_snapshot!(it.read("karajan.toml"));
    it.run(&["--dry-run"]).exits(0).says("cargo test");
    it.karajan(&["init"]).exits(2).says("exists already");
}

#[test]
fn the_files_of_karajan_code_are_left_alone() {
    let it = calculator();
    it.write(".karajan/kj.config.yml", "coder: claude\n")
        .write(".karajan/.gitignore", "sessions/\n")
        .commit("Use another tool");
    it.run(&[]).exits(0);
    assert_eq!(it.git(&["status", "--porcelain", ".karajan/runs", ".karajan/cache"]), "");
    it.karajan(&["clean", "--force"]).exits(0);
    assert_eq!(it.git(&["status", "--porcelain"]), "");
}

#[test]
fn apply_does_not_put_a_folder_over_an_ignored_file() {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; put out/a.txt a")).run(&[]).exits(0);
    it.write("out", "mine").write(".git/info/exclude", "out");
    it.karajan(&["apply"]).exits(1);
    assert_eq!(it.read("out"), "mine");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let mut command = Sandbox::new(&[]).command(&["schema"]);
    command.current_dir("/").stdout(std::fs::File::create("/dev/full").unwrap());
    crate::support::Outcome::from(command.output().unwrap()).exits(3).says("stdout");
}
