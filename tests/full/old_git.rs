//! The oldest git that Karajan supports, on what newer releases do in another way.

use crate::support::calculator::*;
use crate::support::{Sandbox, tools};

fn with_old_git() -> Sandbox {
    let it = calculator();
    it.link(&tools().join("old-git/bin/git"));
    it.shell("git --version").says("2.38.1");
    it
}

#[test]
fn a_change_cannot_hide_from_the_review_and_its_attributes_apply_to_its_files() {
    let it = with_old_git();
    it.write(".gitattributes", "*.lock -diff\n").commit("Attributes");
    let attributes = r"printf '*.lock -diff\n*.txt -diff text eol=crlf\n' >.gitattributes";
    it.script("coder", &format!("{attributes}; put notes.txt Shown; put a.lock Hidden"));
    it.run(&["--route", "chore"]).exits(0);
    it.karajan(&["apply"]).exits(0);
    assert_eq!(it.read("notes.txt"), "Shown\r\n");

    // The checkout has the change's attributes now.
    let diff = it.karajan(&["diff"]).exits(0).stdout;
    assert!(diff.contains("+Shown") && !diff.contains("+Hidden"), "{diff}");
}

#[test]
fn a_run_is_published_and_moved_onto_a_newer_base() {
    let it = with_old_git();
    let gh = "#!/bin/sh\n[ \"$2\" != create ] || echo https://example.com/pull/1\n";
    let remote = "git clone -q --bare . ../remote; git remote add origin ../remote";
    it.write("../bin/gh", gh).shell(remote).exits(0);
    it.run(&["--pr"]).exits(0);
    it.write("NEWS", "More\n").commit("More").git(&["push", "--quiet", "origin", "main"]);
    it.karajan(&["sync"]).exits(0);
    assert_eq!(it.status()["base"], it.git(&["rev-parse", "main"]));
    assert_eq!(it.status()["commit"], it.git(&["-C", "../remote", "rev-parse", &it.branch()]));
}
