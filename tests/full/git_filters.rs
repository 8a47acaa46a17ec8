//! Real git-crypt and Git LFS work in a workspace, for agents, for tests and in what is delivered.

use crate::support::Sandbox;
use crate::support::calculator::*;
use crate::toolchains::equip;

/// A repository whose `data/` goes through a filter, and whose tests need it readable.
fn filtered_by(tool: &str, set_up: &str) -> Sandbox {
    let mut it = calculator();
    equip(&mut it, &[tool]);
    it.shell(set_up).exits(0);
    it.write("data/colour", "red\n").commit("Add data");
    it.write("data/colour", "teal\n").write("tests/test_data.sh", "grep -q teal data/colour\n");
    it.configure("tests.known_failures = 'block'");
    it
}

/// The coder reads an old version, adds a filtered file, and ends with `last`.
fn run_with_filtered_files(it: &Sandbox, last: &str) {
    let look = format!(
        "git checkout -q HEAD^ -- data; cat data/colour; git checkout -q HEAD -- data
         echo large >data/size; git add -A; git commit -qm wip; git status --short; {last}"
    );
    it.script("coder", &format!("{WRITES_CODE}; ({look}) >\"$stage/seen\" 2>&1"));
    it.script(
        "test-writer",
        &format!("{WRITES_TEST}; echo 'grep large data/size' >>tests/test_mul.sh"),
    );
    it.run(&[]).exits(0);
    assert_eq!(it.read("../stage/seen"), "red\n");
    assert_eq!(it.delivered_paths(), ["data/size", "src/mul.sh", "tests/test_mul.sh"]);
    assert!(!it.delivered("data/size").contains("large"));
    it.git(&["switch", "--quiet", &it.branch()]);
    assert_eq!(it.read("data/size") + &it.read("data/colour"), "large\nteal\n");
}

#[test]
fn git_crypt_is_unlocked_in_the_workspace_and_locking_it_there_costs_the_user_no_key() {
    let set_up = "git-crypt init; echo 'data/** filter=git-crypt diff=git-crypt' >.gitattributes";
    let it = filtered_by("git-crypt", set_up);
    let lock = "git-crypt lock; echo teal >data/colour; echo large >data/size";
    run_with_filtered_files(&it, lock);
}

#[test]
fn git_lfs_reads_the_users_objects_and_pruning_in_the_workspace_leaves_them() {
    let it = filtered_by("git-lfs", "git lfs install --local; git lfs track 'data/**'");
    run_with_filtered_files(&it, "git lfs prune --force >/dev/null 2>&1");
    it.git(&["checkout", "--quiet", "main^", "--", "data"]);
    assert_eq!(it.read("data/colour"), "red\n");
}

#[test]
fn a_file_that_git_lfs_tracks_may_be_past_the_limit_on_size() {
    let it = filtered_by("git-lfs", "git lfs install --local; git lfs track 'data/**'");
    let large = "dd if=/dev/null of=data/model bs=1048576 seek=101";
    it.script("coder", &format!("{WRITES_CODE}; {large}"));
    it.run(&[]).exits(0);
    assert!(it.delivered("data/model").ends_with(&format!("size {}", 101 << 20)));
}
