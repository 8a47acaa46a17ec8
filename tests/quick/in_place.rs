//! A run in place overwrites nothing of the user's that it has not saved, and refuses where it could.

use crate::support::calculator::*;
use crate::support::{Background, HOLD, Sandbox};

const IN_PLACE: &[&str] = &["--in-place"];

/// Waits once, in the first child for which `condition` holds.
fn hold_once(it: &Sandbox, condition: &str) -> String {
    format!("stage={:?}; if {condition} && [ ! -e $stage/released ]; then {HOLD}; fi", it.stage())
}

fn held_in_tests(it: &Sandbox, condition: &str) -> Background {
    it.write(".gitignore", "*.local\n").write("tests/test_slow.sh", hold_once(it, condition));
    it.commit("Slow").run_until_held(IN_PLACE)
}

/// Everything on the shelf, under the reference and in the folder.
fn all_that_is_kept(it: &Sandbox) -> String {
    let log = it.shell(&format!("git log --patch {} || true", it.kept_reference())).stdout;
    log + &it.kept_files()
}

#[test]
fn files_saved_while_tests_a_build_or_an_analyser_run_are_set_aside() {
    let after_coder = "[ -e src/mul.sh ]";
    for (part, condition) in
        [("tests", "true"), ("tests", after_coder), ("build", after_coder), ("check", after_coder)]
    {
        let it = calculator();
        it.write(".gitignore", "*.local\n").write("hold.sh", hold_once(&it, condition));
        match part {
            "tests" => it.write("tests/test_slow.sh", "sh hold.sh").commit("Slow"),
            "build" => it.configure("workspace.build = 'sh hold.sh'"),
            _ => it.configure("quality.checks = [{ name = 'slow', command = 'sh hold.sh' }]"),
        };
        let run = it.run_until_held(IN_PLACE);
        it.write("README.md", "edited").write("ideas.md", "added").write("my.local", "private");
        it.release();
        run.wait().exits(0).says("were set aside in");
        let kept = all_that_is_kept(&it) + &it.shell("cat ideas.md my.local || true").stdout;
        assert!(
            ["edited", "added", "private"].iter().all(|it| kept.contains(it)),
            "{part}: {kept}"
        );
        it.shell("! git cat-file --batch-all-objects --batch | grep -a private").exits(0);
        assert_eq!(it.delivered("README.md"), "A calculator.");
    }
}

#[test]
fn what_tests_builds_and_agents_usually_write_causes_no_notice() {
    let it = calculator();
    it.write(".gitignore", "coverage/\nout/\n*.log\n").write("STATUS", "never\n").write(
        "tests/test_messy.sh",
        "mkdir -p coverage src/__pycache__; ls src >coverage/all; ls src >test.log
         echo $$ | tee report.txt STATUS src/__pycache__/a.pyc",
    );
    it.configure("workspace.build = 'mkdir out; cp src/*.sh out'");
    it.script("coder.1.1", WRITES_WRONG_CODE);
    it.script("coder", &format!("git switch -qc work; git add -A; {WRITES_CODE}"));
    it.run(IN_PLACE).exits(0).never_says("set aside").never_says("may be yours");
    assert_eq!(it.git(&["status", "--porcelain"]), "");
    it.karajan(&["clean"]).exits(0).says("Removed 0 runs").says("test or build output");
    it.karajan(&["clean", "--force"]).exits(0).says("Removed 1 run").says("Deleted ");
    assert_eq!(it.shell("ls ~/karajan-workspaces; git for-each-ref refs/karajan").stdout, "");
}

#[test]
fn an_edit_and_a_commit_after_a_kill_are_set_aside() {
    let it = calculator();
    let run = held_in_tests(&it, "[ -e src/mul.sh ]");
    run.signal(nix::sys::signal::SIGKILL);
    run.wait();
    it.release();
    it.shell("git commit -qm 'My commit' --allow-empty; echo Mine. >README.md").exits(0);
    it.write("my.local", "private").karajan(&["resume"]).exits(0).says("My commit");
    assert!(all_that_is_kept(&it).contains("+Mine."));
    assert_eq!(it.read("my.local"), "private");
}

#[test]
fn status_says_when_a_kill_has_left_code_that_is_wrong_on_purpose() {
    const WARNING: &str = "your checkout holds code that is wrong on purpose";
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; put src/neg.sh 'echo $((0 - $1))'"));
    let run = held_in_tests(&it, "[ -e src/mul.sh ] && [ ! -e src/neg.sh ]");
    it.karajan(&["status"]).exits(0).never_says(WARNING);
    run.signal(nix::sys::signal::SIGKILL);
    run.wait();
    it.release();
    it.karajan(&["status"]).exits(0).says(WARNING).says("stopped at the line proof");
    it.karajan(&["list"]).exits(0).says(WARNING).says("puts it right");
    assert_eq!(it.status()["wrong_files"], serde_json::json!(["src/neg.sh"]));
    it.karajan(&["resume"]).exits(0).says("read the lines marked !");
    it.karajan(&["status"]).exits(0).never_says(WARNING);
    assert_eq!(it.read("src/neg.sh").trim(), "echo $((0 - $1))");
}

#[test]
fn a_kill_in_an_agents_turn_leaves_nothing_that_is_wrong_on_purpose() {
    let it = calculator();
    let run = it.script("coder", &format!("{WRITES_CODE}; {HOLD}")).run_until_held(IN_PLACE);
    run.signal(nix::sys::signal::SIGKILL);
    run.wait();
    it.release();
    assert_eq!(it.status()["wrong_files"], serde_json::json!([]));
}

#[test]
fn a_checkout_that_only_looks_clean_is_refused() {
    for (script, cause) in [
        ("git update-index --skip-worktree README.md; echo mine >README.md", "README.md"),
        ("git update-index --assume-unchanged README.md; echo mine >README.md", "README.md"),
        ("git sparse-checkout set tests", "sparse checkout"),
        ("git bisect start", "git bisect"),
    ] {
        let it = calculator();
        it.shell(script).exits(0);
        let before = it.read("README.md");
        it.run(IN_PLACE).exits(2).says(cause);
        assert_eq!((it.roles(), it.read("README.md")), (String::new(), before));
    }
}

#[test]
fn a_flag_that_hides_nothing_stays() {
    let it = calculator();
    it.git(&["update-index", "--skip-worktree", "README.md"]);
    it.run(IN_PLACE).exits(0);
    assert_eq!(it.git(&["ls-files", "-v", "README.md"]), "S README.md");
}

#[test]
fn ignored_files_outlast_a_change_of_their_folder() {
    for change in ["mv conf etc", "rm -r conf", "rm -r conf; put conf file"] {
        for is_accepted in [false, true] {
            let it = calculator();
            it.write(".gitignore", "/conf/key\n").write("conf/notes.md", "Notes.").commit("Conf");
            let code = if is_accepted { WRITES_CODE } else { WRITES_WRONG_CODE };
            it.write("conf/key", "private").script("coder", &format!("{change}; {code}"));
            let outcome = it.run(&["--in-place", "--max-iterations", "1"]);
            if is_accepted {
                outcome.exits(0).says("conf/key");
                assert!(it.kept_files().contains("conf/key:private"), "{change}");
            } else {
                outcome.exits(1);
                assert_eq!(it.read("conf/key"), "private", "{change}");
            }
            it.shell("! git cat-file --batch-all-objects --batch | grep -a private").exits(0);
        }
    }
}

#[test]
fn an_ignored_file_makes_way_for_a_tracked_one_and_comes_back() {
    for (tracked, ignored) in [("data", "data"), ("data", "data/a"), ("data/a", "data")] {
        let it = calculator();
        it.write(tracked, "theirs").commit("Track").git(&["branch", "old"]);
        it.shell("git rm -qr data; echo data >.gitignore; git add -A; git commit -qm Ignore")
            .exits(0);
        it.write(ignored, "private").script("coder", WRITES_WRONG_CODE);
        let flags = ["--in-place", "--base-branch", "old", "--max-iterations", "1"];
        it.run(&flags).exits(1).never_says("set aside");
        assert_eq!(it.read(ignored), "private");
        it.script("coder", WRITES_CODE).run(&flags).exits(0).says("were set aside");
        assert_eq!(it.kept_files(), format!("1/{ignored}:private\n"));
    }
}

#[test]
fn a_commit_and_a_staged_version_are_saved() {
    let it = calculator();
    let run = held_in_tests(&it, "[ -e src/mul.sh ]");
    it.shell("echo one >README.md; git commit -qm 'My commit' README.md").exits(0);
    it.shell("echo two >README.md; git add README.md; echo three >README.md").exits(0);
    it.release();
    run.wait().exits(0).says("My commit").says("staged changes (README.md)");
    let kept = all_that_is_kept(&it);
    assert!(["+one", "+two", "+three"].iter().all(|it| kept.contains(it)), "{kept}");
}

#[test]
fn a_checkout_that_the_user_takes_to_another_branch_is_left_alone() {
    let it = calculator();
    let run = held_in_tests(&it, "[ -e src/mul.sh ]");
    it.shell("git switch -q main; echo one >README.md; git commit -qam Mine; echo two >README.md")
        .exits(0);
    let before = it.checkout();
    it.release();
    run.wait().exits(3).says("was moved to main");
    assert_eq!(it.checkout(), before);
    it.git(&["stash", "--include-untracked"]);
    it.forget_calls().karajan(&["resume"]).exits(0);
    assert_eq!((&*it.roles(), &*it.git(&["show", "main:README.md"])), ("reviewer", "one"));
}

#[test]
fn a_file_saved_during_a_turn_whose_work_is_dropped_is_set_aside() {
    for (first, second) in [("exit 1", "true"), (WRITES_WRONG_CODE, "rm ideas.md")] {
        let it = calculator();
        it.script("coder.1.1", &format!("{HOLD}; {first}"));
        it.script("coder", &format!("{second}; {WRITES_CODE}"));
        let run = it.run_until_held(IN_PLACE);
        it.write("ideas.md", "Mine.").release();
        run.wait().exits(0).says("(ideas.md) were set aside");
        assert_eq!(it.kept("ideas.md"), "Mine.");
    }
}

#[test]
fn a_file_that_is_saved_again_and_again_is_still_the_users() {
    for (path, in_tests, in_review) in [
        ("README.md", "true", "true"),
        ("my.local", "true", "true"),
        ("my.local", "[ -e tests/test_mul.sh ]", "false"),
        ("scratch/idea$$", "true", "false"),
    ] {
        let it = calculator().unconfined();
        let save = |when| format!("if {when}; then mkdir -p scratch; echo Mine. >{path}; fi");
        it.write(".gitignore", "*.local\nscratch/\n").write("tests/test_user.sh", save(in_tests));
        let approve = r#"echo '{"verdict": "approve"}'"#;
        it.commit("User").script("reviewer", &format!("sleep 0.1; {}; {approve}", save(in_review)));
        it.run(IN_PLACE).exits(0).says("were set aside in");
        assert_ne!(it.status()["kept_in"], serde_json::json!([]), "{path}");
        it.karajan(&["clean"]).exits(0).says("Removed 0 runs");
        assert!(all_that_is_kept(&it).contains("Mine."), "{path}");
    }
}

#[test]
fn a_save_just_before_a_file_is_replaced_is_kept() {
    let it = calculator().unconfined();
    // git runs the filter after Karajan's last look at the checkout, to make the new file.
    let (file, once) = (it.repo.join("src/mul.sh"), it.stage().join("saved"));
    let filter = format!("mkdir {once:?} 2>/dev/null && echo Mine. >{file:?}; cat");
    it.write(".gitattributes", "src/mul.sh filter=save\n").commit("Filter");
    it.git(&["config", "filter.save.smudge", &filter]);
    it.run(IN_PLACE).exits(0).says("src/mul.sh");
    assert!(all_that_is_kept(&it).contains("Mine."));
    assert_eq!(it.git(&["status", "--porcelain"]), "");
}

#[test]
fn links_modes_and_attributes_come_and_go_with_their_tree() {
    for is_accepted in [false, true] {
        let it = calculator();
        it.write("old/deep/a.md", "A.").commit("Old");
        let code = if is_accepted { WRITES_CODE } else { WRITES_WRONG_CODE };
        let change = "rm -r old; ln -s README.md old; chmod +x README.md; put new/a.txt A.
                      put new/.gitattributes '*.txt text eol=crlf'";
        it.script("coder", &format!("{change}; {code}"));
        let outcome = it.run(&["--in-place", "--max-iterations", "1"]);
        outcome.exits(i32::from(!is_accepted)).never_says("set aside");
        assert_eq!(it.git(&["status", "--porcelain", "--ignored", "--", ":!.karajan"]), "");
        let check = if is_accepted {
            "[ -L old ] && [ -x README.md ] && od -c new/a.txt | grep -qF '\\r'"
        } else {
            "[ -f old/deep/a.md ] && [ ! -x README.md ] && [ ! -e new ]"
        };
        it.shell(check).exits(0);
    }
}
