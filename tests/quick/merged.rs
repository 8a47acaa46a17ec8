//! What `list` and `status` say has been merged. `src/workspace/merged/` tests each way of merging.

use serde_json::{Value, json};

use crate::publishing::on_github;
use crate::support::Sandbox;
use crate::support::calculator::*;

/// Makes a run that writes one file, and returns its branch.
fn chore(it: &Sandbox, name: &str, flags: &[&str]) -> String {
    it.script("coder", &format!("put {name}.md 'All about {name}'"));
    it.run(&[&["--route", "chore"], flags].concat()).exits(0);
    it.branch()
}

/// Oldest run first.
fn merged(it: &Sandbox) -> Value {
    let runs = it.karajan(&["list", "--json"]).exits(0).json();
    runs.as_array().unwrap().iter().rev().map(|run| run["merged"].clone()).collect()
}

#[test]
fn a_squash_on_the_remote_shows_once_it_is_fetched_and_needs_no_network() {
    let it = on_github(calculator());
    let first = chore(&it, "one", &["--pr"]);
    let second = chore(&it, "two", &["--after", &first]);
    assert_eq!(merged(&it), json!([false, false]));

    // A bot rewrites the run's only line, and then the branch is squashed.
    let squash = format!(
        "git clone -q ../remote ../other; cd ../other; git checkout -q {first}
         echo Formatted >one.md; git commit -qam Format; git push -q; git checkout -q main
         git merge -q --squash {first}; git commit -qm Squashed; git push -q"
    );
    it.shell(&squash).exits(0);
    assert_eq!(merged(&it), json!([false, false]));
    it.shell("git fetch -q; rm -rf ../remote").exits(0);
    assert_eq!(merged(&it), json!([true, false]));
    assert_eq!(it.karajan(&["list"]).stdout.matches("merged").count(), 1);

    it.git(&["branch", "-D", &first]);
    let plan = it.run(&["--after", &first, "--dry-run", "--json"]).exits(0).json();
    assert_eq!(plan["base"], it.git(&["rev-parse", "origin/main"]));

    // The dependent counts as merged in the branch that its predecessor started from.
    it.git(&["cherry-pick", &second]);
    it.git(&["branch", "-D", &second]);
    assert_eq!(it.status()["merged"], true);
}

#[test]
fn it_is_unknown_once_the_branch_that_the_run_started_from_is_gone() {
    let it = calculator();
    it.git(&["branch", "topic"]);
    chore(&it, "one", &["--base-branch", "topic"]);
    it.git(&["branch", "-D", "topic"]);
    assert_eq!(merged(&it), json!([null]));
}
