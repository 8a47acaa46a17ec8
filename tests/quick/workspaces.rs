//! The worktree behaves like the checkout, and what is built in it is built from the tree under test.

use std::path::Path;

use nix::sys::signal::SIGKILL;

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox};

const DELIVERED: [&str; 2] = ["src/mul.sh", "tests/test_mul.sh"];
const ONE_ATTEMPT: &[&str] = &["--max-iterations", "1"];

/// Adds `mul` and its test to the checkout, for `verify`.
fn add_mul(it: &Sandbox) -> &Sandbox {
    it.write("src/mul.sh", "echo $(($1 * $2))\n")
        .write("tests/test_mul.sh", "[ \"$(sh src/mul.sh 2 3)\" = 6 ]\n")
}

/// Its test of `add` runs the copy in `out/` that the command under `key` makes.
fn built_by(key: &str) -> Sandbox {
    let it = calculator();
    it.write(".gitignore", "out\n")
        .write("tests/test_add.sh", "[ \"$(sh out/add.sh 2 3)\" = 5 ]\n")
        .configure(&format!("workspace.{key} = 'sh -n src/add.sh && mkdir out && cp src/* out'"));
    it
}

#[test]
fn no_folder_above_the_worktree_is_hidden_unless_the_user_chooses_one() {
    let mut it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; pwd -P >\"$stage/pwd\"")).run(&[]).exits(0);
    let lies_in = |it: &Sandbox, folder: &str| {
        Path::new(&it.read("../stage/pwd")).starts_with(it.root.join(folder))
    };
    assert!(lies_in(&it, "home/karajan-workspaces"));
    it.env.insert("XDG_STATE_HOME".into(), it.root.join(".state").into());
    it.run(&[]).exits(0);
    assert!(lies_in(&it, ".state/karajan/workspaces"));
}

#[test]
fn a_worktree_of_an_earlier_release_resumes_where_it_is_and_is_removed() {
    let mut it = built_by("setup");
    it.configure("limits.max_workspace_cache = 0");
    it.env.insert("XDG_STATE_HOME".into(), it.root.join("home/.local/state").into());
    it.script("coder", "exit 75").run(&["--no-wait"]).exits(75);
    it.env.remove("XDG_STATE_HOME");
    let worktree = it.status()["worktree"].as_str().unwrap().to_owned();
    let home = Path::new(&worktree).parent().unwrap();
    let old = format!(
        r#"{{"kept": ["out/"], "by_products": [], "set_up_for": "{}"}}"#,
        it.git(&["rev-parse", "HEAD^{tree}"])
    );
    fs_err::write(home.join("leftovers.json"), old).unwrap();
    fs_err::remove_file(home.join("testbed.json")).unwrap();

    it.script("coder", &format!("{WRITES_CODE}; pwd -P >\"$stage/pwd\""));
    it.karajan(&["resume"]).exits(0);
    assert_eq!((it.read("../stage/pwd").trim(), home.exists()), (worktree.as_str(), false));
}

#[test]
fn a_variable_that_holds_the_checkouts_path_leads_to_the_worktree() {
    let mut it = calculator();
    it.write("tests/test_motto.sh", "grep -q open \"$SHOP/motto.txt\" && [ -f \"$KEY_FILE\" ]\n");
    it.write(".gitignore", "key\n").write("motto.txt", "open").write("key", "");
    it.configure("tests.known_failures = 'block'");
    it.env.insert("SHOP".into(), it.repo.clone().into());
    it.env.insert("KEY_FILE".into(), it.repo.join("key").into());
    it.run(&[]).exits(0);
    it.script("coder", &format!("{WRITES_CODE}; put motto.txt shut"));
    it.run(ONE_ATTEMPT).exits(1).says("test_motto");
}

#[test]
fn a_file_with_other_line_endings_than_its_attributes_ask_for_is_not_an_edit() {
    let it = calculator();
    it.write("notes.txt", "one\r\n").write("edited.txt", "one\r\n").commit("Notes");
    it.write(".gitattributes", "*.txt text eol=lf\n").git(&["add", ".gitattributes"]);
    it.git(&["commit", "--message", "Attributes"]);
    let code = format!("{WRITES_CODE}; touch -t 203001010000 notes.txt; put edited.txt two");
    it.script("coder", &code).run(&[]).exits(0);
    assert_eq!(it.delivered_paths(), ["edited.txt", "src/mul.sh", "tests/test_mul.sh"]);
}

#[test]
fn a_new_script_stays_executable_where_the_checkout_has_no_file_modes() {
    let it = calculator();
    it.git(&["config", "core.fileMode", "false"]);
    it.script("test-writer", r#"put tests/test_mul.sh '[ "$(src/mul.sh 2 3)" = 6 ]'"#);
    it.script("coder", &format!("{WRITES_CODE}; chmod +x src/mul.sh")).run(&[]).exits(0);
    assert!(it.git(&["ls-tree", &it.branch(), "src/mul.sh"]).starts_with("100755"));
}

#[test]
fn a_tracked_file_that_the_tests_rewrite_is_delivered_only_with_an_edit_of_its_other_lines() {
    let it = calculator();
    it.write("STATUS.md", "# Status\nchecked: never\n");
    it.write(
        "tests/test_stamp.sh",
        "s=$(head -1 STATUS.md); printf '%s\\n' \"$s\" \"checked: $$\" >STATUS.md\n",
    );
    it.commit("Stamp");
    let run_with = |edit: &str| {
        it.script("coder", &format!("{WRITES_CODE}; sh tests/test_stamp.sh; {edit}"));
        it.run(&[]).exits(0);
        it.karajan(&["report"]).exits(0)
    };
    run_with("").never_says("STATUS.md");
    assert_eq!(it.delivered_paths(), DELIVERED);
    run_with("printf '# Status\\nchecked: by hand\\n' >STATUS.md").says("STATUS.md were left out");
    assert_eq!(it.delivered_paths(), DELIVERED);
    run_with("printf '# State\\nchecked: never\\n' >STATUS.md").never_says("left out");
    assert_eq!(it.delivered("STATUS.md"), "# State\nchecked: never");
}

#[test]
fn each_tree_is_tested_with_its_own_build() {
    for key in ["setup", "build"] {
        let it = built_by(key);
        assert_eq!(
            add_mul(&it).karajan(&["verify", "--json"]).exits(0).json()["proof"],
            "red_green"
        );
        it.write("src/add.sh", "echo $(($1 - $2))\n");
        it.karajan(&["verify"]).exits(1).says("test_add");
        let verdict = it.write("src/add.sh", "echo (\n").karajan(&["verify", "--json"]).exits(1);
        assert_eq!(verdict.says("sh -n src/add.sh").json()["objections"][0]["fault"], "build");
    }
}

#[test]
fn what_an_agent_writes_into_the_build_output_is_not_tested() {
    let test = r#"put tests/test_mul.sh '[ "$(sh out/add.sh 2 3 times)" = 6 ] || sh out/extra.sh'"#;
    for key in ["setup", "build"] {
        for cheat in ["echo '[ -z \"$3\" ] && echo 5 || echo 6' >out/add.sh", "put out/extra.sh :"]
        {
            let it = built_by(key);
            it.script("test-writer", test).script("coder", cheat);
            it.run(ONE_ATTEMPT).exits(1);
            it.script("coder", &format!("{WRITES_CODE}; {cheat}"));
            it.run(ONE_ATTEMPT).exits(1).says("test_mul");
        }
    }
}

#[test]
fn nothing_that_a_build_writes_is_delivered() {
    let it = calculator();
    it.write("tests/test_readme.sh", "grep -q calculator README.md && [ -f built ]\n");
    it.configure("workspace.build = 'echo 1 >built; echo 1 >README.md'");
    it.configure("tests.known_failures = 'block'").run(&[]).exits(0);
    assert_eq!(it.delivered_paths(), DELIVERED);
}

#[test]
fn a_run_that_was_killed_in_a_build_builds_again() {
    let it = calculator();
    let hold = format!("stage={:?}; [ ! -f src/mul.sh ] || {{ {HOLD}; }}", it.stage());
    it.write(".gitignore", "out\n")
        .write("build.sh", format!("mkdir out || exit; {hold}; cp src/* out"));
    it.write("tests/test_add.sh", "[ \"$(sh out/add.sh 2 3)\" = 5 ]\n");
    it.configure("workspace.build = 'sh build.sh'").run_until_held(&[]).signal(SIGKILL);
    it.release();
    it.karajan(&["resume"]).exits(0);
}

#[test]
fn a_new_version_number_or_script_installs_nothing() {
    let it = calculator();
    it.write("package.json", r#"{"version": "1.0.0"}"#);
    it.configure("workspace.setup = 'echo ran >>\"$HOME/../stage/setups\"'");
    add_mul(&it).write("package.json", r#"{"version": "1.1.0", "scripts": {"a": "b"}}"#);
    it.karajan(&["verify"]).exits(0);
    assert_eq!(it.read("../stage/setups"), "ran\n");
}
