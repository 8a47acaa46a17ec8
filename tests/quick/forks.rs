//! Which repository gets the branch and which the pull request, for someone who works in a fork.
//! `tests/full/github/forks.rs` has the real `gh`.

use crate::support::calculator::*;
use crate::support::{Outcome, Sandbox};

/// It describes a repository by a file in `~/about`, and numbers the pull requests.
const GH: &str = r#"#!/bin/sh
case "$1 $2" in
  "repo view") cat "$HOME/about/$3" 2>/dev/null || true ;;
  "issue view") echo "{\"title\": \"Add mul\", \"body\": \"From $6\"}" ;;
  "auth status") cat "$HOME/login" 2>/dev/null || true ;;
  "api user") if [ "$5" = --include ]; then cat "$HOME/headers"; else echo Me; fi ;;
  "pr view") cat "$HOME/status" 2>/dev/null ;;
  "pr create") for last; do :; done; cp "$last" "$HOME/body"
               echo "$3 $5 $6" >>"$HOME/created"; echo "https://${3#--repo=}/pull/$(grep -c . "$HOME/created")" ;;
esac
"#;
const PARENT: &str = "https://example.com/acme/shop.git";
const FORK: &str = "https://example.com/me/shop.git";
const OF_PARENT: &str = r#""parent": {"name": "shop", "owner": {"login": "acme"}}"#;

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
    describe(&it, "me", OF_PARENT);
    it
}

fn describe(it: &Sandbox, owner: &str, fields: &str) {
    let about = format!(r#"{{"nameWithOwner": "{owner}/shop", {fields}}}"#);
    it.write(&format!("../home/about/example.com/{owner}/shop"), about);
}

fn plan(it: &Sandbox) -> Outcome {
    it.run(&["--pr", "--dry-run"])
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
    describe(&it, "me", &format!(r#""isInOrganization": true, {OF_PARENT}"#));
    stays(&[]);
    it.git(&["remote", "add", "upstream", PARENT]);
    describe(&it, "me", r#""parent": null"#);
    stays(&[]);
    describe(&it, "me", OF_PARENT);
    it.commit("Only in the fork").git(&["push", "--quiet"]);
    stays(&[]).says("stays in the fork");
}

#[test]
fn a_dependent_is_stacked_in_the_fork_until_its_predecessor_is_merged() {
    let it = in_fork();
    it.karajan(&["run", "--issue", "7", "--pr"]).exits(0);
    assert!(it.prompt("coder.1.1").contains("From --repo=example.com/acme/shop"));
    assert!(it.read("../home/body").ends_with("Closes #7\n"));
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

#[test]
fn only_the_users_own_fork_is_picked_for_the_branch() {
    let it = in_fork();
    describe(&it, "eve", OF_PARENT);
    let eve = "https://example.com/eve/shop.git";
    let remotes = format!(
        "git clone -q --bare . ../eve; git config url.../eve.insteadOf {eve}
         git remote set-url origin {PARENT}; git remote add eve {eve}"
    );
    it.shell(&remotes).exits(0);
    plan(&it).exits(2).says("may not push to acme/shop").says("remote.pushDefault");
    it.git(&["remote", "add", "mine", FORK]);
    plan(&it).exits(0).says("the branch goes to me/shop, and the pull request goes to acme/shop");
    it.git(&["remote", "rename", "origin", "upstream"]);
    plan(&it).exits(0).says("the branch goes to me/shop");
    it.git(&["config", "remote.pushDefault", "eve"]);
    plan(&it).exits(0).says("the branch goes to eve/shop");
}

#[test]
fn an_issue_is_read_where_pull_requests_go_and_is_named_in_full_elsewhere() {
    let it = in_fork();
    it.git(&["remote", "add", "upstream", PARENT]);
    let run = ["run", "--issue", "7", "--pr", "--route", "chore", "--base-branch", "origin/main"];
    it.script("coder", "put README.md More").karajan(&run).exits(0);
    assert!(it.read("../home/body").ends_with("Closes acme/shop#7\n"));
    describe(&it, "me", r#""parent": null"#);
    it.forget_calls().karajan(&run).exits(0);
    assert!(it.prompt("coder.1.1").contains("From --repo=example.com/me/shop"));
    assert!(it.read("../home/body").ends_with("Closes #7\n"));
}

#[test]
fn a_remote_from_which_no_pull_request_can_come_is_refused() {
    let it = in_fork();
    let remotes = "git branch -qu upstream/main; git config remote.pushDefault origin";
    it.shell(&format!("git remote add -f upstream {PARENT}; {remotes}")).exits(0);
    describe(&it, "me", r#""parent": null"#);
    plan(&it).exits(2).says("me/shop is no fork of acme/shop");
    describe(&it, "eve", OF_PARENT);
    describe(&it, "me", &OF_PARENT.replace("acme", "eve"));
    plan(&it).exits(0);

    // Without an argument, `gh repo view` describes the repository that it finds by itself.
    let gh = GH.replace("about/$3", "about/example.com/acme/shop");
    it.write("../bin/gh", gh).git(&["remote", "set-url", "origin", "../fork"]);
    plan(&it).exits(2).says("origin, which is not on GitHub");
}

#[test]
fn a_classic_token_needs_a_scope_for_repositories() {
    let it = in_fork();
    let with = |status: &str| plan(it.write("../home/login", status));
    let account = |scopes: &str| format!("Logged in to example.com\n  - Token scopes: {scopes}\n");
    with(&account("'gist', 'repo:status'")).exits(2).says("gh auth refresh");
    with(&(account("none") + &account("'repo'"))).exits(2);
    with(&account("'gist', 'public_repo'")).exits(0);
    with(&format!("Logged in to example.com\n{}", account("'gist'"))).exits(0);
    for (scopes, code) in [("gist", 2), ("gist, public_repo", 0)] {
        it.write("../home/headers", format!("X-Oauth-Scopes: {scopes}\r\n"));
        with("X example.com: the token is missing required scope 'repo'").exits(code);
    }
}

#[test]
fn the_hints_for_a_new_branch_and_for_an_archived_parent_work() {
    let it = in_fork();
    let from = |base: &str| it.run(&["--pr", "--dry-run", "--base-branch", base]).exits(0);
    it.git(&["checkout", "-qb", "feat"]);
    let commit = it.git(&["rev-parse", "--short=12", "HEAD"]);
    plan(&it).exits(2).says(&format!("start with `--base-branch {commit}`"));
    from(&commit).says("aim at acme/shop:main.");
    it.git(&["remote", "add", "-f", "upstream", PARENT]);
    plan(&it).exits(2).says("start with `--base-branch upstream/main`");
    from("upstream/main").says("the branch goes to me/shop");

    it.git(&["checkout", "-q", "main"]);
    describe(&it, "acme", r#""isArchived": true"#);
    plan(&it).exits(2).says("acme/shop is archived").says("`--base-branch origin/main`");
    from("origin/main").says("aim at origin/main.");
}
