//! A failure that the sandbox causes is named, with its key. It is neither old nor an agent's.

use crate::support::calculator::*;

const WRITES_HOME: &str = "echo 1 > ~/.calc/state";

#[test]
fn an_old_test_that_is_refused_stops_the_run_before_any_call() {
    let it = calculator();
    it.write("../home/.calc/state", "").write("tests/test_state.sh", WRITES_HOME).commit("State");
    for command in [&["run", "Add mul"][..], &["verify"], &["doctor"]] {
        it.karajan(command)
            .exits(2)
            .says("`tests/test_state.sh` failed: the sandbox refused a write to")
            .says("home/.calc/state\" to sandbox.allow_write in");
    }
    assert_eq!(it.roles(), "");
    it.configure_user("sandbox.allow_write = ['~/.calc']").run(&[]).exits(0).says("3 tests passed");
}

#[test]
fn a_new_test_that_is_refused_is_not_red_and_the_run_resumes_once_it_is_allowed() {
    let it = calculator();
    let test = "put tests/test_state.sh 'mkdir -p ~/.calc/a; test -e src/mul.sh'";
    it.script("test-writer", &format!("{WRITES_TEST}; {test}"));
    it.run(&[]).exits(2).says("the sandbox refused a write to").says("sandbox.allow_write");
    it.configure_user("sandbox.allow_write = ['~/.calc']").karajan(&["resume"]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
}

#[test]
fn a_refused_read_variable_build_or_analyser_names_its_key() {
    for (file, text, code, key) in [
        ("tests/test_key.sh", "cat ~/.ssh/id", 2, "sandbox.allow_read"),
        ("tests/test_key.sh", ": \"${GH_TOKEN?}\"", 2, "add \"GH_TOKEN\" to sandbox.pass_env"),
        ("karajan.toml", "workspace.build = 'touch ~/built'", 2, "workspace.build failed: the"),
        ("karajan.toml", "workspace.setup = 'touch ~/set-up'", 2, "sandbox.allow_write"),
        (
            "karajan.toml",
            "quality.checks = [{ name = 'own', command = 'touch ~/checked' }]",
            3,
            "sandbox.allow_write",
        ),
    ] {
        let mut it = calculator();
        it.env.insert("GH_TOKEN".into(), "dummy".into());
        it.write("../home/.ssh/id", "dummy\n");
        if file == "karajan.toml" {
            it.configure(text);
        } else {
            it.write(file, text).commit("Need more");
        }
        it.run(&[]).exits(code).says(key);
        assert!(it.calls().iter().all(|call| call.contains(".1 ")), "{text}");
    }
}

#[test]
fn a_permission_error_without_a_path_is_no_old_failure() {
    let it = calculator();
    it.write("src/save.sh", "echo 'Os { code: 13, kind: PermissionDenied }'; exit 1\n");
    it.write("tests/test_save.sh", "sh src/save.sh\n").commit("Save");
    it.write("src/mul.sh", "echo 6\n").write("tests/test_mul.sh", "test -e src/mul.sh\n");
    let evidence = &it.karajan(&["verify", "--json"]).exits(0).json()["evidence"];
    assert_eq!(evidence["old_failures"], serde_json::json!([]));
    let not_checked = evidence["not_checked"].to_string();
    assert!(not_checked.contains("test_save.sh") && not_checked.contains("sandbox.allow_write"));
}

#[test]
fn a_test_that_stages_a_permission_error_is_red_like_any_other() {
    let it = calculator();
    let test = "test -e src/mul.sh || { echo \"$HOME/x: Permission denied\"; exit 1; }\n";
    it.write("src/mul.sh", "echo 6\n").write("tests/test_mul.sh", test);
    it.karajan(&["verify"]).exits(0).says("1 test went from red to green");
}

#[test]
fn an_error_that_hides_its_cause_is_no_old_failure() {
    let it = calculator();
    let test = "(: > ~/db) 2> /dev/null || { echo 'unable to open database file'; exit 1; }\n";
    it.write("tests/test_db.sh", test).commit("Open");
    it.write("src/mul.sh", "echo 6\n").write("tests/test_mul.sh", "test -e src/mul.sh\n");
    let outcome = it.karajan(&["verify"]).exits(0).never_says("before the change too");
    outcome.says("tests/test_db.sh fails on both sides: the sandbox may have refused it a file");
}

#[test]
fn a_new_name_beside_the_checkout_is_explained() {
    let it = calculator();
    it.write("tests/test_temp.sh", format!("touch {:?}/$$\n", it.root)).commit("Touch");
    it.run(&[]).exits(2).says("nothing new can be made directly in").says("use $TMPDIR");
}

#[test]
fn an_allowed_path_is_made_only_if_it_is_a_folder_and_covers_all_below_it() {
    let it = calculator();
    it.write("tests/test_state.sh", "touch ~/.local/state/calc/a\n").commit("State");
    it.shell("mkdir -p ~/.local/state/calc").exits(0);
    it.configure_user("sandbox.allow_write = ['~/.local', '~/.calcrc', '~/.calc']");
    it.run(&[]).exits(0).says(".calcrc, which does not exist: create it");
    assert!(it.root.join("home/.calc").is_dir() && !it.root.join("home/.calcrc").exists());
}

#[test]
fn what_a_shell_would_expand_is_refused_in_the_settings() {
    for (setting, words) in [
        ("allow_write = ['$HOME/.calc']", "`$HOME/.calc` in the sandbox's paths is not expanded"),
        ("allow_read = ['~/.calc/*']", "name a folder to allow all that is in it"),
        ("pass_env = ['AWS_*']", "`AWS_*` in sandbox.pass_env is not the name of a variable"),
    ] {
        calculator().configure_user(&format!("sandbox.{setting}")).run(&[]).exits(2).says(words);
    }
}
