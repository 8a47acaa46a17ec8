//! The checks before any call, and pull requests from a fork, with a new and an old `gh`.

use super::{NEW_GH, OLD_GH, OnGitHub};

const FORK: &str = "git@github.localhost:me/shop.git";

#[test]
fn what_would_stop_the_pull_request_is_found_before_any_call() {
    for gh in [NEW_GH, OLD_GH] {
        let mut it = OnGitHub::with_addresses(gh);
        let refuses = |it: &OnGitHub, words| it.run(&["--pr"]).exits(2).says(words);
        it.hub().refusal = Some(401);
        refuses(&it, "refuses `gh`'s login").says("gh auth login --hostname github.localhost");
        it.hub().refusal = Some(502);
        it.run(&["--pr", "--dry-run"]).exits(0).says("can be opened is not known");
        it.hub().refusal = None;
        it.hub().overrides = vec![("viewerPermission", "READ".into())];
        refuses(&it, "may not push to ann/shop").says("gh repo fork --remote");
        it.hub().overrides = vec![("isArchived", true.into())];
        refuses(&it, "ann/shop is archived");
        it.hub().overrides.clear();
        it.write("../remote/read-only", "");
        refuses(&it, "git may not push to origin");

        let move_to = |url| it.git(&["remote", "set-url", "origin", url]);
        it.shell("cp -a ../hub/me ../hub/gone").exits(0);
        move_to("git@github.localhost:gone/shop.git");
        refuses(&it, "has no repository github.localhost/gone/shop");
        move_to("git@elsewhere.localhost:me/shop.git");
        refuses(&it, "not logged in to elsewhere.localhost");
        move_to("../fork");
        refuses(&it, "no remote of this repository is on a GitHub host");
        move_to(FORK);
        it.it.env.retain(|name, _| name != "GH_TOKEN" && name != "GH_HOST");
        refuses(&it, "not logged in to github.localhost");
        assert!(it.calls().is_empty() && it.runs().is_empty());
        assert_eq!(it.git(&["-C", "../fork", "branch", "--format=%(refname)"]), "refs/heads/main");
    }
}

#[test]
fn a_fork_with_a_remote_for_its_parent_works_with_the_gh_of_debian() {
    let it = OnGitHub::with_addresses(OLD_GH);
    let remotes = format!("git remote rename origin upstream; git remote add origin {FORK}");
    it.shell(&format!("{remotes}; git fetch -q origin; git branch -qu origin/main")).exits(0);
    contribute(&it);
    it.shell("gh pr edit 1 --body New").exits(1).says("Projects (classic)");
}

#[test]
fn a_fork_without_a_remote_for_its_parent_works_too() {
    let it = OnGitHub::with_addresses(NEW_GH);
    it.git(&["remote", "set-url", "origin", FORK]);
    it.run(&["--pr", "--dry-run"])
        .exits(0)
        .says("aim at ann/shop:main.")
        .says("set-default me/shop");
    contribute(&it);
    assert_eq!(it.git(&["remote"]), "origin");
}

/// Opens a pull request in a parent that the user may only read, and changes it in every way.
fn contribute(it: &OnGitHub) {
    it.write("../remote/read-only", "");
    let mut hub = it.hub();
    hub.overrides = vec![("viewerPermission", "READ".into())];
    (hub.has_namesake, hub.hides_permissions) = (true, true);
    drop(hub);
    it.run(&["--pr"]).exits(0);
    let (branch, is_published) = (it.branch(), || {
        let (status, body) = (it.status(), it.hub().field("body"));
        assert_eq!(status["pull_request"], "http://github.localhost/ann/shop/pull/1");
        assert_eq!(status["commit"], it.git(&["-C", "../fork", "rev-parse", &it.branch()]));
        assert!(body.contains(status["tree"].as_str().unwrap()), "{body}");
    });
    assert_eq!(it.hub().field("headRefName"), format!("me:{branch}"));
    it.script("coder", "put README.md More").karajan(&["resume", "--note", "Say more."]).exits(0);
    is_published();

    let long = format!(
        "{}\n{}",
        "My words. ".repeat(6400),
        it.hub()
            .field("body")
            .split_once("\n## Verdict")
            .map(|it| format!("## Verdict{}", it.1))
            .unwrap()
    );
    it.hub().set("body", &long);
    it.hub().say("ann", "Document it.");
    let answer =
        r#"{"answers": [{"feedback": 1, "text": "SAID"}]}"#.replace("SAID", &"<b> ".repeat(20_000));
    it.write("../stage/answer", answer).reply("triage", r#"{"route": "chore"}"#);
    it.script("coder", r#"echo Again >>README.md; cat "$stage/answer""#);
    it.karajan(&["revise"]).exits(0);
    is_published();
    assert!(it.hub().conversation[1]["body"].as_str().unwrap().contains("Karajan: Pushed"));

    let main = it.push_as("bob", "main", "echo 1 >VERSION");
    it.karajan(&["sync"]).exits(0);
    is_published();
    assert_eq!(it.status()["base"], main);
    assert!(it.hub().field("body").starts_with(&long[..64_000]));
    assert_eq!(it.git(&["-C", "../remote", "branch", "--format=%(refname)"]), "refs/heads/main");
}
