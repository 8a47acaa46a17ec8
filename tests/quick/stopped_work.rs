//! What the user does in a stopped run's workspace, or to its branch, is never lost.

use std::path::PathBuf;

use nix::sys::signal::{SIGINT, SIGKILL};

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox, wait_until};

/// Without reuse, the files are in the run's own folder, where earlier releases had them.
const AT_OLD_PATHS: &str = "limits.max_workspace_cache = 0";
const APPROVES: &str = r#"echo '{"verdict": "approve"}'"#;

fn workspace(it: &Sandbox) -> PathBuf {
    it.status()["worktree"].as_str().unwrap().into()
}

#[track_caller]
fn in_workspace(it: &Sandbox, script: &str) {
    it.shell(&format!("cd {:?}; {script}", workspace(it))).exits(0);
}

fn kill_during(it: &Sandbox, role: &str, script: &str, flags: &[&str]) {
    it.script(&format!("{role}.1.1"), &format!("{script}; {HOLD}"));
    let run = it.run_until_held(flags);
    run.signal(SIGKILL);
    run.wait();
    it.unscript(&format!("{role}.1.1")).release();
}

fn failed_in_review(it: &Sandbox) {
    it.configure("limits.retries = 0").script("reviewer", "exit 1").run(&[]).exits(3);
    it.unscript("reviewer");
}

#[test]
fn an_edit_after_a_failure_or_an_interrupt_is_taken_in() {
    for is_interrupted in [false, true] {
        let it = calculator();
        if is_interrupted {
            let run = it.script("reviewer", HOLD).run_until_held(&[]);
            run.signal(SIGINT);
            run.wait().exits(130);
            it.unscript("reviewer");
        } else {
            failed_in_review(&it);
        }
        in_workspace(&it, "echo Mine. >README.md");
        it.karajan(&["resume"]).exits(0).never_says("set aside");
        assert_eq!(it.delivered("README.md"), "Mine.");
    }
}

#[test]
fn an_edit_made_while_the_run_waits_is_set_aside() {
    for is_interrupted in [false, true] {
        let it = calculator();
        let run = it.script("reviewer.1.1", "exit 75").start(&["run", "Add mul"]);
        wait_until("it waits", || it.events().iter().any(|event| event["event"] == "waiting"));
        in_workspace(&it, "echo Mine. >README.md");
        if is_interrupted {
            run.signal(SIGINT);
        }
        run.wait().exits(if is_interrupted { 130 } else { 0 }).says("while the run waited");
        assert_eq!(it.kept("README.md"), "Mine.");
    }
}

#[test]
fn edits_in_a_submodule_and_a_linked_worktrees_commit_are_saved() {
    let it = calculator();
    it.shell(
        "git init -q ../lib; cd ../lib; echo one >file; git add -A; git commit -qm One; cd ../repo
         git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm Lib",
    )
    .exits(0);
    it.configure(AT_OLD_PATHS).run(&["--pause-after", "test-writer"]).exits(75);
    // As an earlier release left it, with a commit that only its HEAD has.
    let script = format!(
        "w={:?}; mv $w ../files; rm -rf $(dirname $w)/git ../files/.git
         git worktree add -q --detach $w; git -C $w commit -qm 'My commit' --allow-empty
         mv $w/.git ../files; rm -r $w; mv ../files $w; echo Mine. >$w/lib/file",
        workspace(&it)
    );
    it.shell(&script).exits(0);
    it.karajan(&["resume"]).exits(0).says("My commit");
    assert_eq!(it.kept_files(), "1/lib/file:Mine.\n");
}

#[test]
fn an_edit_after_a_kill_is_set_aside_and_every_command_says_where() {
    for (role, script) in [("reviewer", "true"), ("coder", WRITES_CODE)] {
        let it = calculator();
        kill_during(&it, role, script, &[]);
        in_workspace(&it, "echo Mine. >README.md; echo New. >notes.txt");
        let kept = it.kept_reference();
        it.karajan(&["resume"]).exits(0).says(&format!("were set aside in {kept}"));
        assert_eq!((&*it.kept("README.md"), &*it.kept("notes.txt")), ("Mine.", "New."));
        assert_eq!(it.status()["kept_in"][0], kept);
        it.karajan(&["status"]).exits(0).says(&kept);
        it.karajan(&["report"]).exits(0).says("were set aside");
        it.karajan(&["clean"]).exits(0).says("Removed 0 runs");
    }
}

#[test]
fn an_interrupted_agents_work_is_not_taken_for_the_users() {
    for is_edited in [false, true] {
        let it = calculator();
        it.write(".gitignore", "*.log\n").commit("Ignore");
        let script =
            format!("put half.sh ech; put a.log x; git add -A; git commit -qm wip; {HOLD}");
        let run = it.script("coder.1.1", &script).run_until_held(&[]);
        run.signal(SIGINT);
        run.wait().exits(130);
        if is_edited {
            in_workspace(&it, "echo Mine. >README.md");
        }
        it.unscript("coder.1.1")
            .karajan(&["resume"])
            .exits(0)
            .never_says("a.log")
            .never_says("wip");
        assert_eq!(it.status()["kept_in"].as_array().unwrap().len(), usize::from(is_edited));
    }
}

#[test]
fn commits_stashes_and_ignored_files_of_a_pause_are_saved() {
    let it = calculator();
    it.write(".gitignore", ".env\n*.local\n").configure("workspace.copy = ['.env']");
    it.write(".env", "A=1\n").run(&["--pause-after", "test-writer"]).exits(75);
    in_workspace(
        &it,
        "git switch -qc mine; echo One. >README.md; git commit -qam 'My commit'; git checkout -q --detach HEAD^
         echo Two. >README.md; git stash -q; echo private >>.env; echo private >my.local",
    );
    it.karajan(&["resume"]).exits(0).says("My commit").says(".env, my.local");
    let log = it.git(&["log", "--patch", "-m", &it.kept_reference()]);
    assert!(log.contains("+One.") && log.contains("+Two."), "{log}");
    assert_eq!(it.kept_files(), "1/.env:A=1\n1/.env:private\n1/my.local:private\n");
    it.shell("! git cat-file --batch-all-objects --batch | grep -a private; git fsck").exits(0);
    let deleted = format!("Deleted {}", it.kept_reference());
    it.karajan(&["clean", "--force"]).exits(0).says(&deleted);
    assert_eq!(it.shell("ls ~/karajan-workspaces; git for-each-ref refs/karajan").stdout, "");
}

#[test]
fn a_secret_of_an_ignored_file_is_saved_outside_git() {
    for (script, saved) in [
        ("cp .env backup.txt", "(backup.txt)"),
        ("cp .env backup.txt; git add -A; git commit -qm Backup; rm backup.txt", "(worktree.git/"),
        ("rm .env; echo Xk29-fjq8-Lm3z >my.local; git stash -q --all", "(worktree.git/"),
    ] {
        let it = calculator();
        it.write(".gitignore", ".env\n*.local\n").configure("workspace.copy = ['.env']");
        kill_during(it.write(".env", "DB_PASSWORD=Xk29-fjq8-Lm3z\n"), "reviewer", "true", &[]);
        in_workspace(&it, script);
        it.karajan(&["resume"]).exits(0).says(saved);
        it.shell("! git cat-file --batch-all-objects --batch | grep -a Xk29").exits(0);
    }
}

#[test]
fn a_damaged_workspace_gives_up_its_edits_before_it_is_made_again() {
    for damage in [
        "echo junk >$own/index",
        "rm $own/index",
        "echo junk >$own/leftovers.json",
        "rm -rf $own/leftovers.json $own/index $own/stopped $own/git .git",
    ] {
        let it = calculator();
        it.run(&["--pause-after", "test-writer"]).exits(75);
        let own = "own=$(echo ~/karajan-workspaces/2*)";
        in_workspace(&it, &format!("echo Mine. >README.md; {own}; {damage}"));
        it.karajan(&["resume"]).exits(0).says("(README.md) were set aside");
        assert_eq!(it.kept("README.md"), "Mine.", "{damage}");
    }
}

#[test]
fn a_large_file_is_set_aside_outside_git() {
    let it = calculator();
    kill_during(&it, "reviewer", "true", &[]);
    in_workspace(&it, "head -c 20000000 /dev/zero >dump");
    it.karajan(&["resume"]).exits(0).says("(dump) were set aside");
    assert_eq!(it.git(&["for-each-ref", "refs/karajan"]), "");
    it.shell("test -s ~/karajan-workspaces/*.kept/1/dump").exits(0);
}

#[test]
fn what_a_killed_examiner_left_is_saved_where_no_coder_can_read_it() {
    let it = calculator();
    kill_during(&it, "examiner", "put tests/test_more.sh 'true # held out'", &["--thorough"]);
    it.karajan(&["resume"]).exits(0);
    assert!(it.kept_files().contains("held out"));
    it.shell("! git cat-file --batch-all-objects --batch | grep -a 'held out'").exits(0);
}

#[test]
fn a_forced_clean_saves_what_nobody_was_told_of() {
    let it = calculator();
    failed_in_review(&it);
    let (kept, folder) = (it.kept_reference(), workspace(&it));
    in_workspace(&it, "echo Mine. >README.md");
    it.karajan(&["clean", "--force"]).exits(0).says("Removed 1 run").says(&kept);
    it.karajan(&["clean", "--force"]).exits(0).says("Removed 0 runs").never_says("Deleted");
    assert_eq!(
        (&*it.git(&["show", &format!("{kept}:README.md")]), folder.exists()),
        ("Mine.", false)
    );
}

#[test]
fn retention_saves_edits_in_a_workspace_that_outlived_its_verdict() {
    let it = calculator();
    it.configure(AT_OLD_PATHS);
    it.configure("limits.keep_runs = 1").run(&["--pause-after", "reviewer"]).exits(75);
    let (folder, kept, run) = (workspace(&it), it.kept_reference(), it.status()["run"].clone());
    let home = folder.parent().unwrap();
    it.shell(&format!("cp -a {home:?} ../copy")).exits(0);
    it.karajan(&["resume"]).exits(0);
    it.shell(&format!("mv ../copy {home:?}; echo Mine. >{folder:?}/README.md")).exits(0);
    it.run(&[]).exits(0);
    assert_eq!(it.git(&["show", &format!("{kept}:README.md")]), "Mine.");
    it.karajan(&["status", run.as_str().unwrap()]).exits(0).says(&kept);
}

#[test]
fn a_commit_on_top_of_the_result_stays_on_the_branch() {
    let it = calculator();
    let run = it.script("reviewer", &format!("{HOLD}; {APPROVES}")).run_until_held(&[]);
    it.git(&["switch", &it.branch()]);
    it.write("README.md", "Mine.").commit("Mine").release();
    run.wait().exits(0).says("also has commits of yours");
    assert_eq!((&*it.delivered("README.md"), &*it.git(&["status", "--porcelain"])), ("Mine.", ""));
}

#[test]
fn a_branch_that_is_in_use_is_not_moved_and_the_run_resumes_without_a_call() {
    for (use_it, problem, free_it) in [
        ("git switch $b", "is checked out", "git switch main"),
        ("git worktree add ../other $b", "is checked out", "git worktree remove ../other"),
        (
            "git switch $b; git commit --allow-empty -m Mine; git switch main",
            "commits that the run did not make",
            "git branch -m $b mine",
        ),
    ] {
        let it = calculator();
        let run = it.script("coder", &format!("{WRITES_CODE}; {HOLD}")).run_until_held(&[]);
        let branch = it.branch();
        it.shell(&format!("b={branch}; {use_it}")).exits(0);
        let commit = it.git(&["rev-parse", &branch]);
        it.release();
        run.wait().exits(2).says(problem);
        assert_eq!(it.git(&["rev-parse", &branch]), commit);
        it.shell(&format!("b={branch}; {free_it}")).exits(0);
        it.forget_calls().karajan(&["resume"]).exits(0);
        assert_eq!((&*it.roles(), it.delivered_paths().len()), ("", 2));
    }
}

#[test]
fn a_branch_called_karajan_is_named_before_any_call() {
    let it = calculator();
    it.git(&["branch", "karajan"]);
    it.run(&[]).exits(2).says("git branch -m karajan");
    assert_eq!(it.roles(), "");
}

#[test]
fn resume_restores_an_accepted_runs_branch_or_says_that_it_is_gone() {
    let it = calculator();
    it.run(&[]).exits(0);
    let branch = it.branch();
    let commit = it.git(&["rev-parse", &branch]);
    it.git(&["branch", "-D", &branch]);
    it.karajan(&["resume"]).exits(0).says("was restored");
    assert_eq!(it.git(&["rev-parse", &branch]), commit);
    assert_eq!(it.status()["state"], "accepted");
    it.git(&["branch", "-D", &branch]);
    it.shell("git reflog expire --expire=now --all; git gc -q --prune=now").exits(0);
    it.karajan(&["resume"]).exits(2).says("is gone").never_says("Accepted:");
}
