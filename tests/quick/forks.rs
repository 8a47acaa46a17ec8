//! Which repository gets the branch and which the pull request, for someone who works in a fork.
//! `tests/full/github/forks.rs` has the real `gh`.

use crate::support::Sandbox;
use crate::support::calculator::*;

/// It describes a repository by a file in `~/about`, and numbers the pull requests.
const GH: &str = r#"#!/bin/sh
case "$1 $2" in
  "repo view") cat "$HOME/about/$3" 2>/dev/null || true ;;
  "issue view") echo "{\"title\": \"Add mul\", \"body\": \"From $6\"}" ;;
  "pr view") cat "$HOME/status" 2>/dev/null ;;
  "pr create") echo "$3 $5 $6" >>"$HOME/created"; echo "https://${3#--repo=}/pull/$(grep -c . "$HOME/created")" ;;
esac
"#;
const PARENT: &str = "https://example.com/acme/shop.git";
const FORK: &str = "https://example.com/me/shop.git";

/// The calculator as a clone of the fork, which has no other remote.
fn in_fork() -> Sandbox {
    let it = calculator();
    let script = format!(
        "git clone -q --bare . ../parent; git clone -q --bare . ../fork
         git config url.../parent.insteadOf {PARENT}; git config url.../fork.insteadOf {FORK}
         git remote add origin {FORK}; git fetch -q; git branch -qu origin/main"
    );
    it.write("../bin/gh", GH).shell(&script).exits(0);
    describe(&it, "acme", r#""viewerPermission": "READ""#);
    describe(&it, "me", r#""parent": {"name": "shop", "owner": {"login": "acme"}}"#);
    it
}

fn describe(it: &Sandbox, owner: &str, fields: &str) {
    let about = format!(r#"{{"nameWithOwner": "{owner}/shop", {fields}}}"#);
    it.write(&format!("../home/about/example.com/{owner}/shop"), about);
}

fn last_created(it: &Sandbox) -> String {
    it.read("../home/created").lines().last().unwrap().to_owned()
}

#[test]
fn the_parent_gets_the_pull_request_however_the_remotes_are_set_up() {
    let it = in_fork();
    let aims = |script: &str, at: &str| {
        it.shell(script).exits(0);
        it.run(&["--pr", "--dry-run"]).exits(0).says(&format!("aim at {at}."))
    };
    aims("git checkout -q --detach", "acme/shop:main");
    aims(&format!("git checkout -q main; git remote add -f upstream {PARENT}"), "upstream/main");
    aims("git branch -qu upstream/main", "upstream/main");
    let swapped = "git remote rename origin mine; git remote rename upstream origin";
    aims(swapped, "origin/main");
    aims("git config remote.pushDefault mine; git branch -qu mine/main", "origin/main");
    let one_remote = format!("git remote remove mine; git config remote.origin.pushurl {FORK}");
    aims(&format!("git config --unset remote.pushDefault; {one_remote}"), "origin/main");
    it.run(&["--pr"]).exits(0);
    let branch = it.branch();
    assert_eq!(last_created(&it), format!("--repo=example.com/acme/shop me:{branch} --base=main"));
    assert_eq!(it.status()["commit"], it.git(&["-C", "../fork", "rev-parse", &branch]));
}

#[test]
fn the_fork_keeps_a_pull_request_that_is_meant_for_it_or_that_the_parent_cannot_take() {
    let it = in_fork();
    let stays = |flags: &[&str]| {
        it.run(&[&["--pr", "--dry-run"], flags].concat()).exits(0).says("aim at origin/main.")
    };
    stays(&["--base-branch", "origin/main"]).says("stays in the fork me/shop");
    it.git(&["config", "remote.origin.gh-resolved", "base"]);
    stays(&[]);
    it.shell("git config --unset remote.origin.gh-resolved; mv ../parent ../hidden").exits(0);
    stays(&[]).says("stays in the fork");
    it.shell("mv ../hidden ../parent").exits(0);
    let parent = r#""parent": {"name": "shop", "owner": {"login": "acme"}}"#;
    describe(&it, "me", &format!(r#""isInOrganization": true, {parent}"#));
    stays(&[]);
    it.git(&["remote", "add", "upstream", PARENT]);
    describe(&it, "me", r#""parent": null"#);
    stays(&[]);
    describe(&it, "me", parent);
    it.commit("Only in the fork").git(&["push", "--quiet"]);
    stays(&[]).says("stays in the fork");
}

#[test]
fn a_dependent_is_stacked_in_the_fork_until_its_predecessor_is_merged() {
    let it = in_fork();
    it.karajan(&["run", "--issue", "7", "--pr"]).exits(0);
    assert!(it.prompt("coder.1.1").contains("From --repo=example.com/acme/shop"));
    let (first, branch) = (it.status()["run"].as_str().unwrap().to_owned(), it.branch());
    let after = ["--pr", "--route", "chore", "--after", &first];
    it.script("coder", "put README.md More").run(&after).exits(0).says("`karajan sync` opens one");
    let second = it.branch();
    assert_eq!(last_created(&it), format!("--repo=example.com/me/shop {second} --base={branch}"));

    let merge = format!("git push -q ../parent {branch}:main; git push -q origin :{branch}");
    it.shell(&merge).exits(0);
    it.write("../home/status", format!(r#"{{"state": "CLOSED", "baseRefName": "{branch}"}}"#));
    it.karajan(&["sync"]).exits(0).says("replaces https://example.com/me/shop/pull/2");
    assert_eq!(last_created(&it), format!("--repo=example.com/acme/shop me:{second} --base=main"));
    assert_eq!(it.status()["pull_request"], "https://example.com/acme/shop/pull/3");

    it.script("coder", "put NEWS More").run(&after).exits(0);
    let third = it.branch();
    assert_eq!(last_created(&it), format!("--repo=example.com/acme/shop me:{third} --base=main"));
}
