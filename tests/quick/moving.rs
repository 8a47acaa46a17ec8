//! A stopped run goes on after its repository is moved, and a copy leaves the original alone.

use crate::support::Sandbox;
use crate::support::calculator::*;

const PAUSE: [&str; 2] = ["--pause-after", "test-writer"];

fn go_to(it: &mut Sandbox, folder: &str) {
    (it.repo, it.dir) = (it.root.join(folder), it.root.join(folder));
}

fn worktree(it: &Sandbox) -> String {
    it.status()["worktree"].as_str().unwrap().to_owned()
}

/// Its tests need git's history, a submodule and a virtual environment.
fn demanding() -> Sandbox {
    let it = calculator();
    let script = r#"git init -q ../library; git -C ../library commit -q --allow-empty -m Library
        git -c protocol.file.allow=always submodule -q add "$PWD/../library" lib
        echo .venv >.gitignore; site=.venv/lib/python3/site-packages; mkdir -p .venv/bin $site
        touch .venv/pyvenv.cfg $site/package.py; ln -s /bin/sh .venv/bin/python"#;
    it.shell(script).exits(0);
    let test = r#"git log -1; git status; git -C lib log -1 | grep Library; .venv/bin/python -c true
        site=.venv/lib/python3/site-packages
        [ -f $site/package.py ] || [ -f "$(cat $site/00-borrowed.pth)/package.py" ]"#;
    it.write("tests/test_tools.sh", test).configure("tests.known_failures = 'block'");
    it.script("coder", &format!("sh -e tests/test_tools.sh && {WRITES_CODE}"));
    it
}

#[test]
fn git_submodules_and_the_virtual_environment_work_after_a_move() {
    for flags in [&[][..], &["--in-place"]] {
        let mut it = demanding();
        it.run(&[&PAUSE, flags].concat()).exits(75);
        it.shell(&format!("echo Edited. >>'{}/README.md'", worktree(&it))).exits(0);
        it.shell("mkdir ../deeper; mv ../repo ../deeper/renamed").exits(0);
        go_to(&mut it, "deeper/renamed");
        it.forget_calls().karajan(&["resume"]).exits(0);
        assert_eq!(it.roles(), "coder reviewer");
        assert!(it.delivered("README.md").ends_with("Edited."));
        assert!(it.read(".karajan/report.md").contains("Accepted"));
    }
}

#[test]
fn a_linked_worktree_or_its_repository_can_be_moved() {
    for (script, folder) in [
        ("git worktree move . ../moved", "moved"),
        ("mv ../linked ../moved", "moved"),
        ("mv ../repo ../main; git -C ../main worktree repair", "linked"),
    ] {
        let mut it = calculator();
        it.git(&["worktree", "add", "--quiet", "../linked"]);
        go_to(&mut it, "linked");
        it.script("coder", &format!("git log -1 && {WRITES_CODE}")).run(&PAUSE).exits(75);
        it.shell(script).exits(0);
        go_to(&mut it, folder);
        it.forget_calls().karajan(&["resume"]).exits(0);
        assert_eq!(
            (it.roles(), it.read(".karajan/task.md")),
            ("coder reviewer".into(), "Add mul\n".into())
        );
    }
}

#[test]
fn a_copy_neither_takes_nor_removes_the_originals_workspace() {
    let earlier_release = "rm ~/karajan-workspaces/*/owner.json";
    for (then, original) in
        [("true", "repo"), ("mv ../repo ../moved", "moved"), (earlier_release, "repo")]
    {
        let mut it = calculator();
        it.run(&PAUSE).exits(75);
        let theirs = worktree(&it);
        let copy = "cp -a . ../resumed; cp -a . ../cleaned";
        it.shell(&format!("echo Edited. >>'{theirs}/README.md'; {copy}; {then}")).exits(0);
        go_to(&mut it, "resumed");
        it.karajan(&["resume", "--pause-after", "coder"])
            .exits(75)
            .says("another copy")
            .says(&theirs);
        assert_ne!(worktree(&it), theirs);
        it.karajan(&["resume"]).exits(0);
        assert_eq!(it.delivered("README.md"), "A calculator.");
        go_to(&mut it, "cleaned");
        it.karajan(&["clean", "--force"]).exits(0).says("Removed 1 run");
        go_to(&mut it, original);
        assert_eq!(worktree(&it), theirs);
        it.karajan(&["resume"]).exits(0);
        assert!(it.delivered("README.md").ends_with("Edited."));
        assert_eq!(it.shell("ls ~/karajan-workspaces | grep -v ^reused-").stdout, "");
    }
}

/// `mv` does the same between file systems.
#[test]
fn a_copy_whose_original_is_gone_takes_the_workspace_over() {
    for is_copy_of_copy in [false, true] {
        let mut it = calculator();
        it.run(&PAUSE).exits(75);
        if is_copy_of_copy {
            it.shell("cp -a . ../first").exits(0);
            go_to(&mut it, "first");
            it.karajan(&["resume", "--pause-after", "coder"]).exits(75);
        }
        let edit = format!("echo Edited. >>'{}/README.md'", worktree(&it));
        it.shell(&format!("{edit}; cp -a . ../moved; rm -rf \"$PWD\"")).exits(0);
        go_to(&mut it, "moved");
        it.karajan(&["resume"]).exits(0).never_says("another copy");
        assert!(it.delivered("README.md").ends_with("Edited."));
        let left = it.shell("ls ~/karajan-workspaces | grep -v ^reused-").stdout;
        assert_eq!(left.lines().count(), usize::from(is_copy_of_copy), "{left}");
    }
}
