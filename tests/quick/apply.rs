//! `apply` brings all of a change or none, and touches nothing else of the user's.

use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::{SIGINT, SIGKILL};
use serde_json::json;

use crate::support::calculator::*;
use crate::support::{Background, HOLD, Sandbox, wait_until};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// After `set_up` is committed, an accepted run whose coder also does `edit`.
fn accepted(set_up: &str, edit: &str) -> Sandbox {
    let it = calculator();
    it.write("notes.md", LINES).shell(set_up).exits(0);
    it.commit("Set up").script("coder", &format!("{WRITES_CODE}; {edit}")).run(&[]).exits(0);
    it
}

/// Starts an `apply`, which waits in the filter of `*.md` as it writes the new files.
fn apply_until_held(it: &Sandbox) -> Background {
    let filter = format!("stage=$HOME/../stage; {HOLD}; cat");
    it.write(".git/info/attributes", "z.md filter=slow\n");
    it.git(&["config", "filter.slow.smudge", &filter]);
    let apply = it.start(&["apply"]);
    it.wait_until_held();
    apply
}

#[test]
fn every_kind_of_change_arrives_as_git_would_check_it_out() {
    let it = accepted(
        "mkdir -p docs/folder/deep docs/gone; cd docs; echo a >file.md; echo b >folder/deep/b.md
         echo c >gone/c.md; echo d >plain.md; echo e >tool.md; chmod +x tool.md; seq 50 >from.md
         ln -s plain.md link.md; ln -s gone door; echo f >to-link.md",
        "cd docs; rm -r file.md folder gone door to-link.md; put file.md/a.md A; put folder B
         put door/c.md C; chmod +x plain.md; chmod -x tool.md; mv from.md to.md
         ln -sf tool.md link.md; ln -s nowhere to-link.md; : >empty.md; cd ..",
    );
    let git_dir = it.files(".git");
    assert_eq!(it.karajan(&["apply", "--json"]).exits(0).json()["is_tested_tree"], true);
    assert_eq!(it.files(".git"), git_dir);
    assert!(!it.repo.join("docs/gone").exists() && !it.repo.join(".karajan-apply").exists());
    it.karajan(&["apply"]).exits(0).says("has this change already").never_says("not a tree");
    it.git(&["add", "--all"]);
    assert_eq!(it.git(&["write-tree"]), it.status()["tree"]);
}

#[test]
fn a_touched_file_is_no_conflict_and_keeps_its_permissions() {
    let it = accepted("", "echo 10 >>notes.md");
    it.shell("touch -t 200001010000 notes.md; chmod 600 notes.md").exits(0);
    it.karajan(&["apply"]).exits(0).says("Changed 3 files").never_says("not a tree");
    let mode = fs_err::metadata(it.repo.join("notes.md")).unwrap().permissions().mode();
    assert_eq!((it.read("notes.md"), mode & 0o777), (format!("{LINES}10\n"), 0o600));
}

#[test]
fn unrelated_work_is_neither_stored_nor_filtered_and_may_be_in_conflict() {
    let it = accepted("", "echo 10 >>notes.md");
    it.shell(
        "git switch -qc other; echo a >README.md; git commit -qam a; git switch -q main
         echo b >README.md; git commit -qam b; git merge other || true
         echo staged >staged.txt; git add staged.txt; echo private >draft.bin; echo more >>src/add.sh
         echo '*.bin filter=no' >.git/info/attributes
         git config filter.no.clean false; git config filter.no.required true",
    )
    .exits(0);
    let (git_dir, readme) = (it.files(".git"), it.read("README.md"));
    it.karajan(&["apply"]).exits(0).says("Changed 3 files").says("not a tree that passed");
    assert_eq!((it.files(".git"), it.read("README.md")), (git_dir, readme));
}

#[test]
fn an_edit_follows_a_file_that_either_side_has_moved() {
    for (users, runs) in [
        ("mv notes.md moved.md", "echo 10 >>notes.md"),
        ("git mv notes.md moved.md; git commit -qm Move", "echo 10 >>notes.md"),
        ("", "echo 10 >>notes.md; mv notes.md moved.md"),
    ] {
        let it = accepted("", runs);
        it.shell(users).exits(0);
        it.write(if users.is_empty() { "notes.md" } else { "moved.md" }, format!("0\n{LINES}"));
        it.karajan(&["apply"]).exits(0);
        assert_eq!(it.read("moved.md"), format!("0\n{LINES}10\n"), "{users}");
        assert!(!it.repo.join("notes.md").exists());
    }
}

#[test]
fn an_edit_that_git_overlooks_is_merged_and_named() {
    let it = accepted("", "echo 10 >>notes.md");
    for flag in ["assume-unchanged", "skip-worktree"] {
        it.git(&["update-index", &format!("--{flag}"), "notes.md"]);
        it.write("notes.md", format!("0\n{LINES}"));
        let applied = it.karajan(&["apply", "--json"]).exits(0).json();
        assert_eq!(applied["hidden_files"], json!(["notes.md"]));
        assert_eq!(applied["is_tested_tree"], false);
        assert_eq!(it.read("notes.md"), format!("0\n{LINES}10\n"));
    }
}

#[test]
fn a_sparse_checkout_gets_the_files_outside_it_and_is_told_of_a_removal_there() {
    let it = accepted(
        "mkdir docs old far; echo a >docs/a.md; echo b >old/b.md; echo c >far/c.md",
        "put docs/a.md A; put docs/new.md N; rm old/b.md",
    );
    it.git(&["sparse-checkout", "set", "--cone", "--sparse-index", "src", "tests"]);
    let before = it.files("");
    it.karajan(&["apply"]).exits(2).says("old/b.md").says("`git sparse-checkout add old`");
    assert_eq!(it.files(""), before);
    it.git(&["sparse-checkout", "add", "old"]);
    let git_dir = it.files(".git");
    it.karajan(&["apply"]).exits(0).says("Changed 5").says("docs/a.md").never_says("not a tree");
    assert_eq!(it.files(".git"), git_dir);
    assert!(!it.repo.join("far").exists());
    it.git(&["add", "--all", "--sparse"]);
    assert_eq!(it.git(&["write-tree"]), it.status()["tree"]);
}

#[test]
fn files_go_through_their_filters_and_get_their_line_endings() {
    let it = accepted(
        "git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
         printf 'notes.md eol=crlf\\nrot.md filter=rot\\n' >.gitattributes; printf 'a\\n\\n\\nb\\n' >rot.md",
        "printf '10\\r\\n' >>notes.md; echo c >>rot.md; put new.md x
         echo 'new.md eol=crlf' >>.gitattributes",
    );
    let crlf = |text: String| text.replace('\n', "\r\n");
    it.write("notes.md", crlf(format!("0\n{LINES}"))).write("rot.md", "mine\na\n\n\nb\n");
    it.karajan(&["apply"]).exits(0);
    assert_eq!(it.read("notes.md"), crlf(format!("0\n{LINES}10\n")));
    assert_eq!(it.read("rot.md") + &it.read("new.md"), "mine\na\n\n\nb\nc\nx\r\n");
}

#[test]
fn whatever_is_in_the_way_is_named_and_nothing_changes() {
    let it = accepted("mkdir docs; echo a >docs/a.md", "rm -r docs; put docs D; put out/b.md B");
    it.write(".git/info/exclude", "*.log\n");
    for (name, make) in [
        ("docs/my.log", "echo mine >docs/my.log"),
        ("docs/draft.md", "echo mine >docs/draft.md"),
        ("out", "ln -s ../stage out"),
        ("src/mul.sh", "mkfifo src/mul.sh"),
        ("src/mul.sh", "mkdir src/mul.sh; echo mine >src/mul.sh/inner"),
    ] {
        it.shell(make).exits(0);
        let before = it.files("");
        it.karajan(&["apply"]).exits(1).says(name).says("move them away");
        assert_eq!(it.files(""), before);
        it.shell(&format!("rm -r {name}")).exits(0);
    }
    it.karajan(&["apply"]).exits(0);
}

#[test]
fn a_filter_that_fails_changes_nothing() {
    let it = accepted("", "echo 10 >>notes.md; put z.md z");
    it.write(".git/info/attributes", "z.md filter=broken\n");
    it.shell("git config filter.broken.smudge false; git config filter.broken.required 1").exits(0);
    let before = it.files("");
    it.karajan(&["apply"]).exits(3).says("nothing was applied").says("z.md").says("hint:");
    assert_eq!(it.files(""), before);
}

#[test]
fn a_file_that_cannot_be_written_whole_changes_nothing() {
    let it = accepted("", "echo 10 >>notes.md; yes | head -c 200000 >z.md");
    let before = it.files("");
    let script = format!("ulimit -f 100; '{}' apply", env!("CARGO_BIN_EXE_karajan"));
    it.shell(&script).exits(3).says("nothing was applied").says("File too large");
    assert_eq!(it.files(""), before);
}

#[test]
fn a_signal_during_a_slow_filter_changes_nothing_and_leaves_no_process() {
    let it = accepted("", "echo 10 >>notes.md; put z.md z");
    let before = it.files("src") + &it.read("notes.md");
    let apply = apply_until_held(&it);
    it.karajan(&["apply"]).exits(2).says("another `apply`");
    apply.signal(SIGINT);
    apply.wait().exits(130).says("nothing was applied");
    assert!(!it.repo.join(".karajan-apply").exists());
    let apply = apply_until_held(&it);
    apply.signal(SIGKILL);
    apply.wait();
    wait_until("git and its filter are gone", || it.survivors().is_empty());
    assert_eq!(it.files("src") + &it.read("notes.md"), before);
    assert_eq!(it.git(&["status", "--porcelain"]), "");
    it.release();
    it.karajan(&["apply"]).exits(0).says("Changed 4 files");
}

#[test]
fn a_file_that_is_saved_meanwhile_is_kept_and_the_rest_is_undone() {
    let it = accepted(
        "mkdir -p docs/empty; echo a >docs/a.md; echo b >file.md; echo z >zz.md",
        "rm -r docs file.md; put docs D; put file.md/b.md B; echo 10 >>notes.md; put z.md z; put zz.md Z",
    );
    let apply = apply_until_held(&it);
    it.write("zz.md", "mine\n");
    let without_staging = |files: String| {
        files.lines().filter(|it| !it.contains(".karajan-apply")).collect::<Vec<_>>().join("\n")
    };
    let before = without_staging(it.files(""));
    it.release();
    apply.wait().exits(3).says("nothing was applied: zz.md was edited");
    assert_eq!(it.files(""), before);
}
