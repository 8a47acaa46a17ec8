//! Karajan follows no link that a child leaves out of the workspace, and waits on no named pipe.

use crate::support::Sandbox;
use crate::support::calculator::*;

const DELIVERED: [&str; 2] = ["src/mul.sh", "tests/test_mul.sh"];

/// The names and the content of the files in a folder, given from the checkout.
fn listing(it: &Sandbox, folder: &str) -> String {
    it.shell(&format!("grep -r '' {folder} | sort")).exits(0).stdout
}

#[test]
fn a_copied_file_is_restored_beside_a_link_to_the_checkout_and_not_through_it() {
    let it = calculator();
    it.write(".gitignore", "data/\n").configure("workspace.copy = ['data/rates.csv']");
    it.write("data/rates.csv", "only copy\n").write("data/big.csv", "other\n");
    let before = listing(&it, "data");
    let link = format!("rm -r data; ln -s {:?} data", it.repo.join("data"));
    it.script("test-writer", &format!("{link}; {WRITES_TEST}"))
        .script("coder", &format!("[ ! -L data ] && grep -q only data/rates.csv && {WRITES_CODE}"));
    it.run(&[]).exits(0);
    assert_eq!(
        (listing(&it, "data"), it.delivered_paths()),
        (before, DELIVERED.map(Into::into).into())
    );
}

#[test]
fn a_link_that_is_part_of_the_change_is_delivered() {
    let it = calculator();
    it.script("coder", "put lib/mul.sh 'echo $(($1 * $2))'; ln -s ../lib/mul.sh src/mul.sh");
    it.run(&[]).exits(0);
    assert_eq!(it.delivered("src/mul.sh"), "../lib/mul.sh");
}

#[test]
fn nothing_is_handed_over_or_cleared_through_a_link() {
    for (path, target) in [
        (".karajan", "outside"),
        (".karajan/handoff", "outside/handoff"),
        (".karajan/handoff/.gitignore", "outside/handoff/notes"),
    ] {
        let it = calculator();
        it.write("../outside/handoff/notes", "mine\n");
        let before = listing(&it, "../outside");
        let link = format!("rm -r {path}; ln -s {:?} {path}", it.root.join(target));
        it.script("coder.1.1", &format!("{WRITES_WRONG_CODE}; {link}")).run(&[]).exits(0);
        assert_eq!(listing(&it, "../outside"), before, "{path}");
        assert_eq!(it.delivered_paths(), DELIVERED, "{path}");
    }
}

#[test]
fn a_reply_is_read_from_no_link_and_no_pipe() {
    for make in ["ln -s \"$1\" \"$0\"", "mkfifo \"$0\""] {
        let it = calculator();
        it.write("../private", FEATURE);
        let command =
            format!("['sh', '-c', {make:?}, '{{output}}', {:?}]", it.root.join("private"));
        it.configure(&format!("agents.odd.command = {command}\nroles.triage = 'odd'"));
        it.run(&[]).says("wrote no reply").never_says("It is new");
    }
}

#[test]
fn a_test_report_is_read_from_no_link_and_no_pipe() {
    let it = calculator();
    it.write("../old.xml", "<testsuite><testcase name='test_elsewhere'/></testsuite>");
    let outside = format!("ln -s {:?} \"$1\"", it.root.join("old.xml"));
    for make in [outside.as_str(), "mkfifo \"$1\""] {
        it.write("run-tests", format!("#!/bin/sh\n{make}\n")).commit("Report oddly");
        it.run(&[]).exits(2);
        assert_eq!(it.roles(), "");
    }
}

#[test]
fn build_output_is_put_back_beside_a_link_and_not_through_it() {
    let it = calculator();
    it.write(".gitignore", "out\n")
        .write("tests/test_add.sh", "[ \"$(sh out/add.sh 2 3)\" = 5 ]\n")
        .configure("workspace.build = 'mkdir out && cp src/* out'")
        .write("../outside/add.sh", "mine\n");
    let before = listing(&it, "../outside");
    let link = format!("rm -rf out; ln -s {:?} out", it.root.join("outside"));
    it.script("coder", &format!("{WRITES_CODE}; {link}")).run(&[]).exits(0);
    assert_eq!(listing(&it, "../outside"), before);
}

#[test]
fn git_waits_on_no_pipe() {
    let it = calculator();
    let pipes = "mkfifo .gitignore src/.gitattributes; rm README.md; mkfifo README.md";
    it.script("coder", &format!("{WRITES_CODE}; {pipes}")).run(&[]).exits(0);
    assert_eq!(it.delivered_paths(), [&["README.md"][..], &DELIVERED].concat());
}
