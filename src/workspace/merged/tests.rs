//! Each way of merging a change, and what only looks like one, in a real repository.

use super::CommittedChange;
use crate::process::Command;
use crate::workspace::Repository;

/// `edit FILE SCRIPT` edits a file with `sed` and commits it.
const HELPERS: &str = r#"export HOME="$PWD/.git" GIT_CONFIG_NOSYSTEM=1 GIT_EDITOR=true
git config user.name Test; git config user.email test@example.com
edit() { sed "$2" "$1" >draft; mv draft "$1"; git add -A; git commit -qm "$2"; }
squash() { git merge -q --squash work; git commit -qm Squashed; }
discard() { git branch -qD work; git reflog expire --expire=now --all; git gc -q --prune=now; }
"#;

/// Whether a change of two commits and two files is found in `main` after `script`.
fn is_merged_after(script: &str) -> Option<bool> {
    let dir = tempfile::tempdir().unwrap();
    let numbers: String = (1..=20).map(|it| format!("line {it}\n")).collect();
    for name in ["code", "test", "other"] {
        fs_err::write(dir.path().join(name), &numbers).unwrap();
    }
    let repository = Repository::create(dir.path()).unwrap();
    let play = |script: &str| {
        let shell = Command::shell(&format!("set -e; {HELPERS}{script}"), dir.path());
        let output = shell.output(&[]).unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
    };
    play("git checkout -qb work; edit test 's/line 20/new test/'; edit code 's/line 5/mended/'");
    let (base, tip) = (repository.resolve("main").unwrap().unwrap(), repository.head().unwrap());
    let change = CommittedChange { base, tree: repository.tree_of(&tip).unwrap(), tip };
    play(&format!("git checkout -q main; {script}"));
    repository.is_merged(&change, &repository.head().unwrap())
}

#[test]
fn every_way_of_merging_is_recognised_whatever_happens_to_the_lines_later() {
    for script in [
        "git merge -q work",
        "edit other 1d; git merge -q work; edit code s/mended/again/",
        "edit code 1d; edit test 1d; git cherry-pick main..work; edit code s/mended/again/",
        "edit code 3d; squash; git branch -qD work; edit code s/mended/again/; git rm -q test; git commit -qm Gone",
        "git checkout -q work -- .; edit code 's/line 6/by hand/'",
        "squash; edit code 1d; discard",
    ] {
        assert_eq!(is_merged_after(script), Some(true), "{script}");
    }
}

#[test]
fn a_change_that_is_missing_or_only_half_there_is_not_merged() {
    for script in [
        "true",
        "edit other 1d",
        "git cherry-pick work~",
        "edit code 's/line 5/another way/'; edit test 's/line 20/another test/'",
    ] {
        assert_eq!(is_merged_after(script), Some(false), "{script}");
    }
}

#[test]
fn what_git_cannot_tell_is_unknown() {
    for script in [
        "git checkout -q work -- .; edit code 's/mended/resolved by hand/'",
        "edit code 's/line 9/mended/'; edit test 's/line 9/new test/'",
        "edit code 1d; squash; discard",
        "git checkout -q --orphan unrelated; edit other 1d",
    ] {
        assert_eq!(is_merged_after(script), None, "{script}");
    }
}
