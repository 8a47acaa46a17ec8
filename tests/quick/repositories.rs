//! Repositories as people really have them.

use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::SIGKILL;

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox};

const DELIVERED: [&str; 2] = ["src/mul.sh", "tests/test_mul.sh"];

fn with_uncommitted_work() -> Sandbox {
    let it = calculator();
    it.write("stashed.txt", "private").git(&["stash", "--include-untracked"]);
    it.write("staged.txt", "private").git(&["add", "staged.txt"]);
    it.write("README.md", "private").write("untracked.txt", "private");
    it.script("coder", &format!("{WRITES_CODE}; grep -rl private . >\"$stage/seen\"; true"));
    it
}

#[test]
fn uncommitted_work_is_untouched_unseen_and_left_out() {
    let it = with_uncommitted_work();
    let before = it.checkout();
    it.run(&[]).exits(0).says("your uncommitted work is left out");
    assert_eq!((it.checkout(), it.read("../stage/seen")), (before, String::new()));
    assert_eq!(it.delivered_paths(), DELIVERED);
}

#[test]
fn uncommitted_work_can_be_the_base() {
    let it = with_uncommitted_work();
    let before = it.checkout();
    it.run(&["--include-uncommitted"]).exits(0).never_says("left out");
    assert_eq!((it.checkout(), it.read("../stage/seen").lines().count()), (before, 3));
    it.karajan(&["diff"]).exits(0).never_says("private");
    it.karajan(&["apply"]).exits(0).says("Changed 2 files").never_says("not a tree that passed");
}

#[test]
fn in_place_ends_on_the_branch_or_as_it_began() {
    let it = calculator();
    it.write(".gitignore", ".env\n").commit("Ignore").write(".env", "mine");
    it.write("draft.txt", "").run(&["--in-place"]).exits(2).says("clean checkout");
    it.git(&["clean", "--force"]);

    let before = it.checkout();
    it.script("coder.1.1", WRITES_WRONG_CODE)
        .run(&["--in-place", "--max-iterations", "1"])
        .exits(1);
    assert_eq!(it.checkout(), before);

    it.script("coder.1.2", "put half.sh ech; exit 75");
    it.karajan(&["resume", "--note", "Again.", "--no-wait"]).exits(75);
    assert_eq!(it.checkout(), before);

    it.script("coder", &format!("{WRITES_CODE}; pwd -P >\"$stage/pwd\""))
        .karajan(&["resume"])
        .exits(0);
    assert_eq!(it.read("../stage/pwd").trim(), it.repo.to_str().unwrap());
    assert_eq!(it.git(&["status", "--porcelain", "--branch"]), format!("## {}", it.branch()));
    assert_eq!((it.read(".env").as_str(), it.read("src/mul.sh").is_empty()), ("mine", false));
}

#[test]
fn a_killed_run_in_place_resumes_unless_the_user_has_moved_on() {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; {HOLD}"));
    it.run_until_held(&["--in-place"]).signal(SIGKILL);
    it.release();
    it.shell("git switch --quiet main; echo mine >README.md").exits(0);
    it.karajan(&["resume"]).exits(2).says("clean checkout");
    assert_eq!(it.read("README.md"), "mine\n");
    it.git(&["stash", "--include-untracked"]);
    it.karajan(&["resume"]).exits(0);
}

#[test]
fn ignored_files_come_as_copies_and_are_never_committed() {
    let it = calculator();
    it.write(".gitignore", "*.local\n.env\nnode_modules\n")
        .write(".worktreeinclude", "*.local\n")
        .write("tests/test_needs.sh", "cat .env a.local node_modules/dep/index.js\n")
        .configure("workspace.copy = ['.env']\ntests.known_failures = 'block'");
    it.write(".env", "A=1").write("a.local", "b").write("node_modules/dep/index.js", "c");
    it.script(
        "coder",
        &format!("{WRITES_CODE}; echo changed >.env; echo changed >node_modules/dep/index.js"),
    );
    it.run(&[]).exits(0);
    assert_eq!(it.read(".env") + &it.read("node_modules/dep/index.js"), "A=1c");
    assert_eq!(it.delivered_paths(), DELIVERED);
}

#[test]
fn setup_runs_in_a_new_worktree_and_when_a_manifest_changes() {
    let it = calculator();
    it.write("requirements.txt", "one\n").configure(
        "workspace.setup = 'mkdir -p node_modules; cp requirements.txt node_modules; echo ran >>\"$HOME/../stage/setups\"'",
    );
    it.script(
        "coder",
        "put requirements.txt two; put src/mul.sh 'grep -q two node_modules/requirements.txt && echo $(($1 * $2))'",
    );
    it.run(&[]).exits(0);
    assert_eq!(it.read("../stage/setups"), "ran\nran\n");
    assert_eq!(it.delivered_paths(), ["requirements.txt", "src/mul.sh", "tests/test_mul.sh"]);
}

#[test]
fn submodules_are_populated_and_removable() {
    let (it, library) = (calculator(), Sandbox::new(&[("times.sh", "echo $(($1 * $2))\n")]));
    it.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        library.repo.to_str().unwrap(),
        "lib",
    ]);
    it.commit("Add a submodule").script("coder", "put src/mul.sh 'sh lib/times.sh $1 $2'");
    let before = it.checkout();
    it.run(&[]).exits(0);
    assert_eq!(
        (it.delivered_paths(), it.checkout()),
        (DELIVERED.map(String::from).to_vec(), before)
    );
    assert_eq!(it.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_missing_filter_is_a_clear_error_with_no_stray_branch() {
    let it = calculator();
    it.write("big.bin", "pointer")
        .write(".gitattributes", "*.bin filter=large\n")
        .commit("Add a large file");
    it.shell("git config filter.large.smudge no-such-lfs; git config filter.large.clean cat; git config filter.large.required true").exits(0);
    it.run(&[]).exits(2).says("git-lfs");
    assert_eq!(it.git(&["branch", "--list", "karajan/*"]), "");
    assert_eq!(it.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn hooks_signing_odd_settings_and_no_identity_change_nothing() {
    let mut it = calculator();
    for hook in ["pre-commit", "post-checkout", "commit-msg", "reference-transaction"] {
        it.write(
            &format!(".git/hooks/{hook}"),
            "#!/bin/sh\necho tampered >src/mul.sh; sleep 600\n",
        );
    }
    let settings = "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[color]\nui = always\n\
                    [diff]\nnoprefix = true\nexternal = false\n[core]\nautocrlf = input\nabbrev = 4\n[status]\nshowUntrackedFiles = no\n";
    it.write("../home/.gitconfig", settings);
    it.env.extend([("LANGUAGE".into(), "fr".into()), ("LC_ALL".into(), "fr_FR.UTF-8".into())]);
    it.run(&[]).exits(0);
    assert_eq!(it.status()["tree"], it.git(&["rev-parse", &format!("{}^{{tree}}", it.branch())]));
    assert!(
        it.read(".karajan/coder-output.diff").starts_with("diff --git a/src/mul.sh b/src/mul.sh\n")
    );
}

#[test]
fn what_an_agent_does_to_git_does_not_matter() {
    let it = calculator();
    let git = "git add -A; git commit -qm wip; git update-index --assume-unchanged README.md; put README.md New";
    it.script("coder", &format!("{WRITES_CODE}; {git}"));
    it.run(&[]).exits(0);
    assert_eq!(it.git(&["log", "--format=%s", &format!("main..{}", it.branch())]), "Add mul");
    assert_eq!(it.delivered("README.md"), "New");
}

#[test]
fn it_works_from_head_in_a_shallow_detached_clone_of_develop() {
    let mut it = calculator();
    it.commit("More").git(&["branch", "--move", "develop"]);
    it.shell("git clone --quiet --depth 1 \"file://$PWD\" ../clone; cd ../clone; git switch --quiet --detach").exits(0);
    it.repo = it.root.join("clone");
    it.dir = it.repo.join("src");
    it.run(&[]).exits(0);
    assert_eq!(it.delivered_paths(), DELIVERED);
}

#[test]
fn agents_and_tests_start_in_the_package_of_a_monorepo() {
    let paths: Vec<_> = FILES.iter().map(|(path, _)| format!("packages/calc/{path}")).collect();
    let files: Vec<_> =
        paths.iter().zip(FILES).map(|(path, (_, text))| (path.as_str(), *text)).collect();
    let mut it = scripted(Sandbox::new(&files));
    it.dir = it.repo.join("packages/calc/src");
    it.run(&[]).exits(0);
    assert_eq!(it.delivered_paths(), DELIVERED.map(|path| format!("packages/calc/{path}")));
    assert!(it.repo.join("packages/calc/.karajan/report.md").exists());
}

#[test]
fn another_branch_can_be_the_base() {
    let it = calculator();
    it.git(&["branch", "release"]);
    it.write("later.txt", "").commit("Later");
    for flags in [&["--base-branch", "release"][..], &["--base-branch", "release", "--in-place"]] {
        it.run(flags).exits(0);
        assert_eq!(
            it.git(&["rev-parse", &format!("{}^", it.branch())]),
            it.git(&["rev-parse", "release"])
        );
    }
}

#[test]
fn fifteen_runs_start_at_once() {
    let it = calculator();
    let runs: Vec<_> = (0..15).map(|_| it.start(&["run", "Add mul"])).collect();
    runs.into_iter().for_each(|run| drop(run.wait().exits(0)));
    assert_eq!(it.git(&["branch", "--list", "karajan/*"]).lines().count(), 15);
}

#[test]
fn a_kill_costs_nothing_though_the_temp_folder_and_the_worktree_are_lost_and_the_journal_is_torn() {
    let it = calculator();
    it.script("reviewer", &format!(r#"{HOLD}; echo '{{"verdict": "approve"}}'"#));
    it.run_until_held(&[]).signal(SIGKILL);
    it.release();
    let damage = r#"rm -rf "$TMPDIR"/* ~/karajan-workspaces/*/karajan-*/src ~/karajan-workspaces/*/index
                    printf '{"at":"2030-01-0' >>.karajan/events.jsonl
                    touch ".git/refs/heads/karajan/$(ls .karajan/runs).lock"; git gc --quiet --prune=now 2>/dev/null || true"#;
    it.shell(damage).exits(0);
    it.forget_calls().karajan(&["resume"]).exits(0);
    assert_eq!(
        (it.roles().as_str(), it.delivered_paths()),
        ("reviewer", DELIVERED.map(String::from).to_vec())
    );
}

#[test]
fn a_run_is_for_its_owners_eyes_only() {
    let it = calculator();
    it.run(&[]).exits(0);
    for folder in [it.repo.join(".karajan/latest"), it.root.join("home/karajan-workspaces")] {
        assert_eq!(fs_err::metadata(folder).unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn ignored_files_stay_the_users_though_an_agent_empties_gitignore() {
    for flags in [&[][..], &["--in-place"]] {
        let it = calculator();
        it.write(".gitignore", ".env\ndata/\n").configure("workspace.copy = ['.env', 'data']");
        it.write(".env", "private").write("data/db", "private");
        it.script("coder", &format!("{WRITES_CODE}; put .gitignore '*.tmp'")).run(flags).exits(0);
        assert_eq!(it.read(".env") + &it.read("data/db"), "privateprivate");
        assert!(!it.git(&["log", "--all", "--patch"]).contains("private"));
    }
}

#[test]
fn what_turns_up_in_the_checkout_during_a_run_in_place_is_kept() {
    let it = calculator().unconfined();
    it.script("reviewer", r#"put notes.txt mine; echo '{"verdict": "approve"}'"#);
    it.run(&["--in-place"]).exits(0).says("set aside in refs/karajan/kept/");
    it.karajan(&["clean"]).exits(0).says("Removed 0 runs");
    let kept = it.branch().replace("karajan/", "refs/karajan/kept/");
    assert_eq!(it.git(&["show", &format!("{kept}:notes.txt")]), "mine");
}

#[test]
#[cfg(target_os = "linux")]
fn in_place_keeps_an_ignored_file_whose_name_is_not_text() {
    let it = calculator();
    it.write(".gitignore", "*.log\n").commit("Ignore logs");
    let file = r#""$(printf 'caf\351.log')""#;
    it.shell(&format!("echo mine >{file}")).exits(0);
    it.run(&["--in-place"]).exits(0);
    it.shell(&format!("cat {file}")).exits(0).says("mine");
}

#[test]
fn in_place_leaves_no_repository_that_an_agent_made_in_a_new_folder() {
    let it = calculator();
    it.script("test-writer", &format!("{WRITES_TEST}; put pkg/a.txt a"));
    it.script("coder", &format!("git init -q pkg; {HOLD}"));
    let checkout = it.checkout();
    let run = it.run_until_held(&["--in-place"]);
    run.signal(nix::sys::signal::SIGINT);
    run.wait().exits(130);
    assert_eq!(it.checkout(), checkout);
}

#[test]
fn a_git_that_is_too_old_is_named_as_the_cause() {
    let it = calculator();
    let git = crate::support::system_programs().join("git");
    let old = format!(
        "#!/bin/sh\ncase \"$*\" in *--version) echo 'git version 2.37.3' ;; \
         *--batch-command*) exit 129 ;; *) exec {git:?} \"$@\" ;; esac"
    );
    it.write("../bin/git", old);
    it.run(&[]).exits(2).says("git 2.37.3 is too old").says("2.38 or newer");
    it.karajan(&["doctor"]).exits(2).says("git 2.37.3 is too old");
}
