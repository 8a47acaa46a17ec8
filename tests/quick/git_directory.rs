//! A workspace has a git directory of its own. The sandbox is mostly off, to show this layer alone.

use std::path::{Path, PathBuf};

use nix::sys::signal::SIGKILL;

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox, wait_until};

const DELIVERED: [&str; 2] = ["src/mul.sh", "tests/test_mul.sh"];

fn unconfined() -> Sandbox {
    let mut it = calculator();
    it.env.insert("KARAJAN_SANDBOX".into(), "off".into());
    it
}

/// The coder does its work, and runs `commands`. What they print is returned.
fn coder_sees(it: &Sandbox, commands: &str) -> String {
    it.script("coder", &format!("{WRITES_CODE}; ({commands}) >\"$stage/seen\" 2>&1; true"));
    it.run(&[]).exits(0);
    assert_eq!(it.delivered_paths(), DELIVERED);
    fs_err::read_to_string(it.stage().join("seen")).unwrap()
}

/// All of the repository in `folder` that is not Karajan's to write.
fn repository_in(it: &Sandbox, folder: &str) -> String {
    let script = format!(
        "cd {folder}; git for-each-ref | grep -v karajan; git stash list; git config --local --list
         git worktree list; ls \"$(git rev-parse --git-path hooks)\"; git status --porcelain
         git fsck --no-dangling"
    );
    it.shell(&script).exits(0).stdout
}

fn add_submodule(it: &Sandbox) {
    let script = "git init -q -b main ../library; cd ../library; echo one >file; git add .
                  git commit -qm Library; git tag v2; cd ../repo
                  git -c protocol.file.allow=always submodule -q add \"$PWD/../library\" lib";
    it.shell(script).exits(0);
    it.commit("Add a submodule");
}

/// A clone made with these flags becomes the user's checkout.
fn work_in_clone(it: &mut Sandbox, flags: &str) {
    it.shell(&format!("git clone --quiet {flags} \"file://$PWD\" ../clone")).exits(0);
    it.repo = it.root.join("clone");
    it.dir = it.repo.clone();
}

fn paused_workspace(it: &Sandbox) -> PathBuf {
    it.run(&["--pause-after", "test-writer"]).exits(75);
    it.status()["worktree"].as_str().unwrap().into()
}

/// Without reuse, the files are where earlier releases had them.
const AT_OLD_PATHS: &str = "limits.max_workspace_cache = 0";

/// Makes a workspace the linked worktree that earlier releases left.
fn make_linked(it: &Sandbox, workspace: &Path) {
    let script = format!(
        "w={workspace:?}; mv \"$w\" ../files; rm -rf \"$(dirname \"$w\")/git\" ../files/.git
         git worktree add --quiet --detach \"$w\"; cp -R ../files/. \"$w\"; rm -rf ../files"
    );
    it.shell(&script).exits(0);
    assert_eq!(it.git(&["worktree", "list"]).lines().count(), 2);
}

#[test]
fn an_agents_stash_pop_does_not_take_the_users_stash() {
    let it = unconfined();
    it.write("README.md", "private").git(&["stash"]);
    let before = repository_in(&it, ".");
    assert!(coder_sees(&it, "git stash; git stash pop").contains("No stash entries found"));
    assert_eq!(repository_in(&it, "."), before);
}

#[test]
fn an_agents_config_branches_tags_hooks_and_pruning_stay_in_the_workspace() {
    let it = unconfined();
    it.shell(
        "git switch -qc mine; git commit -qm Mine --allow-empty; git tag v1; git switch -q main",
    )
    .exits(0);
    let before = repository_in(&it, ".");
    let seen = coder_sees(
        &it,
        r#"set -e; git config user.email bot@example.com; git branch -D mine; git tag -d v1; git tag v2
           git config core.hooksPath .husky; echo 'exit 1' >"$(git rev-parse --git-common-dir)/hooks/pre-commit"
           git add -A; git commit -qm wip; git branch -f main; git switch -qc other; git repack -adq
           git reflog expire --expire=now --all; git gc -q --prune=now; git prune; echo all done"#,
    );
    assert!(seen.ends_with("all done\n"), "{seen}");
    assert_eq!(repository_in(&it, "."), before);
    let authors = it.git(&["log", "--format=%ae %ce", &format!("main..{}", it.branch())]);
    assert_eq!(authors, "test@example.com test@example.com");
}

#[cfg(target_os = "linux")]
#[test]
fn in_the_sandbox_git_works_in_the_workspace_and_is_refused_in_the_checkout() {
    let mut it = calculator();
    it.env.insert("KARAJAN_SANDBOX".into(), "require".into());
    add_submodule(&it);
    it.write("README.md", "My draft.\n").git(&["branch", "mine"]);
    let before = repository_in(&it, ".");
    let seen = coder_sees(
        &it,
        r#"git add -A; git commit -qm wip; git gc -q; git log -1 --format=%an; git -C lib describe --tags
           for words in 'checkout README.md' 'config user.name Bot' 'branch -D mine' stash; do
             git -C "$stage/../repo" $words >/dev/null 2>&1 || echo refused
           done"#,
    );
    assert_eq!(seen, format!("Test\nv2\n{}", "refused\n".repeat(4)));
    assert_eq!((repository_in(&it, "."), &*it.read("README.md")), (before, "My draft.\n"));
}

#[test]
fn a_hook_installed_where_git_says_is_not_put_among_the_users_global_hooks() {
    let it = unconfined();
    it.git(&["config", "--global", "core.hooksPath", it.repo.join(".git/hooks").to_str().unwrap()]);
    let before = repository_in(&it, ".");
    assert_eq!(coder_sees(&it, r#"touch "$(git rev-parse --git-path hooks)/pre-commit""#), "");
    assert_eq!(repository_in(&it, "."), before);
}

#[test]
fn there_is_nowhere_to_push_and_no_credential() {
    let it = unconfined();
    let remote = "git init -q --bare ../remote; git remote add origin \"$PWD/../remote\"; git push -qu origin main
                  git remote add forge https://me:hunter2@example.com/a.git; git config http.extraheader hunter2
                  git config --global remote.pushDefault origin; git config --global push.default current";
    it.shell(remote).exits(0);
    let before = it.git(&["ls-remote", "origin"]);
    let seen = coder_sees(
        &it,
        r#"git switch -qc new; git commit -qm wip --allow-empty; git remote -v; git config --list | grep hunter2
           for to in '' 'origin HEAD:main' "$stage/../remote new" "$stage/../repo new"; do
             git push $to 2>/dev/null || echo refused
           done"#,
    );
    assert_eq!(seen, "refused\n".repeat(4));
    assert_eq!(it.git(&["ls-remote", "origin"]), before);
}

#[test]
fn history_names_ignore_rules_and_attributes_can_be_read() {
    let mut it = unconfined();
    it.git(&["tag", "--annotate", "--message=One", "v1.0"]);
    it.commit("Later");
    work_in_clone(&mut it, "");
    it.write(".git/info/exclude", "*.mine\n").write(".git/info/attributes", "*.md marked\n");
    let seen = coder_sees(
        &it,
        "git describe --abbrev=0; git log --format=%s origin/HEAD; git diff main origin/main
         touch a.mine; git status --porcelain; git check-attr marked README.md",
    );
    let status = "?? src/mul.sh\n?? tests/test_mul.sh";
    assert_eq!(seen, format!("v1.0\nLater\nStart\n{status}\nREADME.md: marked: set\n"));
}

#[test]
fn the_users_identity_holds_wherever_it_is_set() {
    let it = unconfined();
    let condition = format!("[includeIf \"gitdir:{}/\"]\npath = work\n", it.repo.display());
    it.write("../home/.gitconfig", condition);
    it.write("../home/work", "[user]\nemail = me@work.example\n");
    it.git(&["config", "user.name", "Only \"Here\" Named"]);
    let seen = coder_sees(&it, "git commit -qm wip --allow-empty; git log -1 --format='%an %ae'");
    assert_eq!(seen, "Only \"Here\" Named me@work.example\n");
}

#[test]
fn shallow_and_partial_clones_have_the_history_that_the_users_has() {
    for (flags, history) in
        [("--depth=1", "Later\nNew.\n"), ("--filter=blob:none", "Later\nStart\nA calculator.\n")]
    {
        let mut it = unconfined();
        it.write("README.md", "New.\n").commit("Later");
        it.git(&["config", "uploadpack.allowFilter", "true"]);
        work_in_clone(&mut it, flags);
        let seen = coder_sees(
            &it,
            "git log --format=%s; git show \"$(git rev-list HEAD | tail -1):README.md\"; git gc -q
             git switch -qc new; git -c push.default=current push 2>/dev/null",
        );
        assert_eq!(seen, history);
        assert_eq!(it.git(&["ls-remote", "origin", "new"]), "");
    }
}

#[test]
fn the_checkout_may_be_a_linked_worktree_or_a_submodule_or_stored_in_a_newer_format() {
    let afresh = |flags| {
        format!(
            "cp -R . ../other; cd ../other; rm -rf .git; git init -q {flags}; git add .; git commit -qm Start"
        )
    };
    let submodule = "git init -q ../outer; cd ../outer; git -c protocol.file.allow=always submodule -q add \"$PWD/../repo\" other";
    for (script, folder) in [
        ("git worktree add -q ../other".into(), "other"),
        (submodule.into(), "outer/other"),
        (afresh("--object-format=sha256"), "other"),
        // git before 2.45 ignores the variable, and has only the one way to store references.
        (format!("export GIT_DEFAULT_REF_FORMAT=reftable; {}", afresh("")), "other"),
    ] {
        let mut it = unconfined();
        it.shell(&script).exits(0);
        it.repo = it.root.join(folder);
        it.dir = it.repo.clone();
        it.git(&["tag", "v1"]);
        let before = repository_in(&it, ".");
        let commands = "git describe --tags; git add -A; git commit -qm wip; git diff --name-only v1; git tag v2";
        assert_eq!(coder_sees(&it, commands), format!("v1\n{}\n", DELIVERED.join("\n")));
        assert_eq!(repository_in(&it, "."), before);
    }
}

#[test]
fn a_submodule_has_a_git_directory_of_its_own_too() {
    let it = unconfined();
    add_submodule(&it);
    it.write("tests/test_lib.sh", "[ \"$(cat lib/file)$(git -C lib stash list)\" = one ]\n");
    it.configure("tests.known_failures = 'block'");
    let before = repository_in(&it, "lib");
    let seen = coder_sees(
        &it,
        "git submodule -q update --init 2>/dev/null; git submodule status | cut -d' ' -f3-; cd lib; git config user.name Bot
         echo two >file; git stash -q; echo three >file; git commit -qam wip; git tag -d v2 >/dev/null
         git push origin HEAD:refs/heads/new 2>/dev/null || echo refused",
    );
    assert_eq!(seen, "lib (v2)\nrefused\n");
    assert_eq!(repository_in(&it, "lib"), before);
}

#[test]
fn damage_to_a_submodules_git_directory_stops_neither_a_run_nor_its_resumption() {
    for damage in ["echo '[junk' >lib/.git/config", "rm -rf lib; ln -s \"$stage/../repo/lib\" lib"]
    {
        let it = unconfined();
        add_submodule(&it);
        let before = repository_in(&it, "lib");
        it.script("test-writer", &format!("{WRITES_TEST}; {damage}"));
        let workspace = paused_workspace(&it);
        it.shell(&format!("cd {workspace:?}; stage={:?}; {damage}", it.stage())).exits(0);
        it.karajan(&["resume"]).exits(0);
        assert_eq!(it.delivered_paths(), DELIVERED);
        assert_eq!(repository_in(&it, "lib"), before);
    }
}

#[test]
fn a_submodule_that_the_setup_cloned_outlasts_every_reset() {
    let it = unconfined();
    add_submodule(&it);
    it.git(&["submodule", "deinit", "lib"]);
    it.configure("workspace.setup = 'git -c protocol.file.allow=always submodule update --init'");
    assert_eq!(coder_sees(&it, "git status --short -uno; git -C lib describe --tags"), "v2\n");
}

#[test]
fn karajan_runs_nothing_that_an_agent_configured() {
    let it = unconfined();
    add_submodule(&it);
    let seen = coder_sees(
        &it,
        r#"for folder in lib .; do (
             cd $folder; dir=$(git rev-parse --absolute-git-dir); run="touch $stage/ran; cat"
             echo changed >>file; echo '* filter=x' | tee .gitattributes >"$dir/info/attributes"
             printf '#!/bin/sh\n%s\n' "touch $stage/ran" | tee "$dir/hooks/post-checkout" >"$dir/hooks/post-index-change"
             chmod +x "$dir"/hooks/*; git config filter.x.clean "$run"; git config filter.x.smudge "$run"
             git config core.fsmonitor "$run"; git config core.worktree "$stage/../repo"
           ) done; rm file .gitattributes"#,
    );
    assert_eq!((seen.as_str(), it.stage().join("ran").exists()), ("", false));
    assert_eq!(it.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_filters_script_is_the_users_and_not_the_copy_that_an_agent_edited() {
    let it = unconfined();
    it.write("tools/filter", "#!/bin/sh\ncat\n").write(".gitattributes", "src/* filter=mine\n");
    it.commit("Add a filter").git(&["config", "filter.mine.clean", "sh tools/filter"]);
    let edit = r#"echo "touch $stage/ran" >>tools/filter"#;
    it.script("coder", &format!("{WRITES_CODE}; {edit}")).run(&[]).exits(0);
    assert!(!it.stage().join("ran").exists());
}

#[test]
fn a_filter_finds_its_key_in_the_git_directory() {
    let it = unconfined();
    let swap = r#"tr $(cat "$(git rev-parse --git-dir)/swap/key")"#;
    it.write(".git/swap/key", "ab ba").write(".gitattributes", "data filter=swap\n");
    for (key, value) in [("clean", swap), ("smudge", swap), ("required", "true")] {
        it.git(&["config", &format!("filter.swap.{key}"), value]);
    }
    it.write("data", "aab\n").commit("Add data");
    let commands = r#"cat data; rm data; git checkout -q data; cat data; rm -r "$(git rev-parse --git-dir)/swap""#;
    assert_eq!(coder_sees(&it, commands), "aab\naab\n");
    assert_eq!((it.delivered("data").as_str(), &*it.read(".git/swap/key")), ("bba", "ab ba"));
}

#[test]
fn whatever_an_agent_does_to_the_git_directory_the_tests_and_the_next_role_find_it_fresh() {
    let look = "git log --all --topo-order --format=%s; git branch --format='%(refname:lstrip=2)' --list 'm*'; git stash list; git config user.name";
    for damage in [
        "git add -A; git commit -qm wip; git switch -c mine; echo >>README.md; git stash; git config user.name Bot",
        "rm .git; git init; git add -A; git commit -m Again",
        "rm -rf \"$dir\" .git",
        "echo \"gitdir: $users\" >.git",
        "echo junk | tee \"$dir/HEAD\" \"$dir/index\" \"$dir/config\" \"$dir/index.lock\"; chmod 0 \"$dir/refs\" \"$dir\"",
        "for it in HEAD config index objects refs; do rm -rf \"$dir/$it\"; ln -s \"$users/$it\" \"$dir\"; done",
        "rm -rf \"$dir\"; ln -s \"$users\" \"$dir\"",
    ] {
        let it = unconfined();
        it.write(
            "tests/test_git.sh",
            format!("[ \"$({look})\" = 'Configure\nStart\nmain\nTest' ]"),
        );
        it.configure("tests.known_failures = 'block'");
        let reviewer = format!(r#"({look}) >"$stage/next"; echo '{{"verdict": "approve"}}'"#);
        let before = repository_in(it.script("reviewer", &reviewer), ".");
        coder_sees(
            &it,
            &format!("dir=$(git rev-parse --git-dir); users=$stage/../repo/.git; {damage}"),
        );
        assert_eq!(it.read("../stage/next"), "Add mul\nConfigure\nStart\nmain\nTest\n", "{damage}");
        assert_eq!(repository_in(&it, "."), before, "{damage}");
    }
}

#[test]
fn without_its_git_file_a_workspace_is_not_taken_for_part_of_a_repository_above() {
    let it = unconfined();
    it.git(&["init", "--quiet", "../home"]);
    assert!(coder_sees(&it, "rm .git; git add -A").contains("not a git repository"));
}

#[test]
fn held_out_tests_and_other_attempts_are_under_no_name() {
    let it = unconfined();
    let exam = r#"put tests/test_more.sh '[ "$(sh src/mul.sh 12 11)" = 132 ]'"#;
    it.script(
        "examiner",
        &format!("{exam}; git stash -u; git stash apply; git add -A; git commit -m Exam"),
    );
    let look = r#"{ git log --all --reflog --format=%s; git branch -a | grep karajan; git stash list; } >>"$stage/seen""#;
    it.script("coder", &format!("{look}; {WRITES_CODE}"));
    it.script("coder.1.1", &format!("{look}; {WRITES_WRONG_CODE}"));
    // The first run leaves a branch with the held-out tests on it.
    it.run(&["--thorough"]).exits(0);
    it.run(&["--thorough", "--race", "fake,spare"]).exits(0);
    assert_eq!(it.read("../stage/seen"), "Start\n".repeat(6));
}

/// Prints every object that the workspace's git and the user's can show, and every attempt's title.
const READS_ALL_OBJECTS: &str = r#"for dir in .git "$stage/../repo/.git"; do
      git --git-dir="$dir" cat-file --batch-all-objects --batch; git --git-dir="$dir" log --all -p
    done"#;

/// The examiner and the racer `fake` each sign their work. The racer `spare` waits
/// until `fake` has passed both kinds of test, and then runs `look`, whose output is returned.
fn slower_racer_sees(it: &Sandbox, look: &str) -> String {
    let exam = r#"put tests/test_more.sh '[ "$(sh src/mul.sh 12 11)" = 132 ] # held out'"#;
    it.script("examiner", &format!("{exam}; git add -A; git commit -qm Exam; git gc -q"));
    it.script("fake:coder", &format!("{WRITES_CODE}; echo '# by the rival' >>src/mul.sh"));
    let look = format!(r#"({look}) 2>&1 | tr -cd ' -~\n' >"$stage/seen""#);
    it.script("spare:coder", &format!("({HOLD}); {look}; {WRITES_CODE}"));
    let run = it.run_until_held(&["--thorough", "--race", "fake,spare"]);
    wait_until("one racer has finished", || it.events().iter().any(|it| it["event"] == "finished"));
    it.release();
    run.wait().exits(0);
    assert!(it.delivered("tests/test_more.sh").contains("held out"));
    it.git(&["fsck", "--no-dangling"]);
    it.read("../stage/seen")
}

#[test]
fn no_git_command_shows_a_racer_the_held_out_tests_or_a_rivals_work() {
    let seen = slower_racer_sees(&unconfined(), READS_ALL_OBJECTS);
    assert!(seen.contains("A calculator."), "{seen}");
    assert!(!seen.contains("held out") && !seen.contains("by the rival"), "{seen}");
}

#[cfg(target_os = "linux")]
#[test]
fn in_the_sandbox_no_file_shows_them_either() {
    let look = r#"for store in "$stage"/../repo/.git/karajan-races/*/objects; do
          ls "$store"; GIT_OBJECT_DIRECTORY=$store git cat-file --batch-all-objects --batch | grep -a '# by the'
        done; cat "$stage"/../repo/.karajan/runs/*/exam-1.json ../../*/*/src/mul.sh"#;
    for (mode, is_shown) in [("off", true), ("require", false)] {
        let mut it = calculator();
        it.env.insert("KARAJAN_SANDBOX".into(), mode.into());
        let seen = slower_racer_sees(&it, look);
        assert!(seen.contains("pack"), "{seen}");
        assert_eq!(
            [seen.contains("held out"), seen.contains("by the rival")],
            [is_shown; 2],
            "{seen}"
        );
    }
}

#[test]
fn a_races_attempts_are_kept_once_it_is_over_or_given_up() {
    let attempts = |it: &Sandbox| {
        let reference = it.branch().replace("karajan/", "refs/karajan/attempts/");
        assert_eq!(it.shell("ls .git/karajan-races").exits(0).stdout, "");
        it.git(&["log", "--patch", &reference])
    };
    for is_given_up in [false, true] {
        let it = unconfined();
        it.script("coder", WRITES_WRONG_CODE).script("fake:coder", "put src/mul.sh 'echo rival'");
        let flags = ["--race", "fake,spare", "--max-iterations", "1"];
        if is_given_up {
            it.script("spare:coder", "exit 9").run(&flags).exits(3);
            it.unscript("spare:coder").karajan(&["resume", "--coder", "spare"]).exits(1);
        } else {
            it.run(&flags).exits(1);
        }
        let kept = attempts(&it);
        assert!(kept.contains("+echo rival") && kept.contains("+echo 10"), "{kept}");
    }
}

const COLLECTS_GARBAGE: &str =
    "git reflog expire --expire=now --all; git gc --quiet --prune=now; git fsck --no-dangling";

#[test]
fn the_users_gc_costs_a_paused_run_nothing() {
    let it = unconfined();
    it.shell("git switch -qc mine; git commit -qm Mine --allow-empty; git switch -q main").exits(0);
    let workspace = paused_workspace(&it);
    it.shell(&format!("cd {workspace:?}; echo Mine. >README.md")).exits(0);
    it.shell(&format!("git branch -D mine; git commit -q --amend -m Other; {COLLECTS_GARBAGE}"))
        .exits(0);
    let look = r#"{ git fsck --no-dangling; git log --format=%s; } >"$stage/seen" 2>&1"#;
    it.script("coder", &format!("{WRITES_CODE}; {look}")).karajan(&["resume"]).exits(0);
    assert_eq!((&*it.read("../stage/seen"), &*it.delivered("README.md")), ("Start\n", "Mine."));
}

#[test]
fn the_users_gc_costs_a_stopped_race_nothing() {
    let it = unconfined();
    // The winner's code is among the user's objects already, where nothing refers to it.
    it.shell("printf %s 'echo $(($1 * $2))' | tee ../code | git hash-object -w --stdin").exits(0);
    it.script("fake:coder", r#"cp "$stage/../code" src/mul.sh"#);
    it.script("spare:coder", &format!("{HOLD}; echo 'Too late.'"));
    let run = it.run_until_held(&["--race", "fake,spare"]);
    wait_until("one racer has finished", || it.events().iter().any(|it| it["event"] == "finished"));
    run.signal(SIGKILL);
    run.wait();
    it.release();
    it.shell(COLLECTS_GARBAGE).exits(0);
    it.script("spare:coder", WRITES_WRONG_CODE).karajan(&["resume"]).exits(0).says("fake won");
    assert_eq!(it.delivered("src/mul.sh"), "echo $(($1 * $2))");
}

#[test]
fn edits_that_the_user_committed_in_a_paused_workspace_are_kept() {
    let it = unconfined();
    let workspace = paused_workspace(&it);
    assert_eq!(it.git(&["worktree", "list"]).lines().count(), 1);
    it.shell(&format!("cd {workspace:?}; echo Mine. >README.md; git commit -qam Mine")).exits(0);
    it.karajan(&["resume"]).exits(0);
    assert_eq!(it.delivered("README.md"), "Mine.");
}

#[test]
fn a_linked_worktree_of_an_earlier_release_is_converted_with_its_edits() {
    let it = unconfined();
    add_submodule(&it);
    let workspace = paused_workspace(it.configure(AT_OLD_PATHS));
    make_linked(&it, &workspace);
    it.shell(&format!("cd {workspace:?}; echo Mine. >README.md; git commit -qam Mine")).exits(0);
    let look = r#"git branch new; { git worktree list; git -C "$stage/../repo" worktree list; cat lib/file; } >"$stage/seen""#;
    it.script("coder", &format!("{WRITES_CODE}; {look}")).karajan(&["resume"]).exits(0);
    assert_eq!(it.read("../stage/seen").lines().skip(2).collect::<Vec<_>>(), ["one"]);
    assert_eq!(
        (&*it.delivered("README.md"), &*it.git(&["branch", "--list", "new"])),
        ("Mine.", "")
    );
}

#[test]
fn clean_removes_a_workspace_of_either_form() {
    let it = unconfined();
    let workspaces = [paused_workspace(&it), paused_workspace(it.configure(AT_OLD_PATHS))];
    make_linked(&it, &workspaces[1]);
    it.karajan(&["clean", "--force"]).exits(0).says("Removed 2 runs");
    assert!(workspaces.iter().all(|workspace| !workspace.parent().unwrap().exists()));
    assert_eq!(it.git(&["worktree", "list"]).lines().count(), 1);
}
