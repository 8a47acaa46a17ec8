//! Pull requests: what is pushed, where it is aimed, and what its words can do.

use crate::support::calculator::*;
use crate::support::{Sandbox, system_programs};

const GH: &str = r#"#!/bin/sh
for last; do :; done
case "$1 $2" in
  "issue view") echo '{"title": "Add mul", "body": "It is missing."}' ;;
  "pr list") cat "$HOME/url" 2>/dev/null || true ;;
  "pr create") [ ! -e "$HOME/offline" ] && cp "$last" "$HOME/body" && echo "$*" >"$HOME/created" &&
               echo https://example.com/acme/shop/pull/1 | tee "$HOME/url" ;;
  "api --hostname") cp "$last" "$HOME/body" ;;
  "auth status") [ ! -e "$HOME/logged-out" ] ;;
esac
"#;

/// `gh` needs GitHub, so a script stands in for it. The remote is a real repository, with `main`.
pub fn on_github(it: Sandbox) -> Sandbox {
    assert!(!system_programs().join("gh").exists());
    let remote = "git init -q --bare -b main ../remote; git remote add origin ../remote";
    it.write("../bin/gh", GH).shell(&format!("{remote}; git push -q origin main")).exits(0);
    it
}

fn with_github() -> Sandbox {
    on_github(calculator())
}

fn references(it: &Sandbox, remote: &str) -> String {
    let listing = it.git(&["ls-remote", "--refs", remote]);
    listing.lines().filter_map(|line| line.split('\t').nth(1)).collect::<Vec<_>>().join(" ")
}

/// The commit of the newest run's branch on the remote.
fn pushed(it: &Sandbox) -> String {
    it.git(&["-C", "../remote", "rev-parse", &it.branch()])
}

/// Runs `script` with a function `commit`, and then a dry run with `--pr`.
fn plan_after(it: &Sandbox, script: &str, flags: &[&str]) -> crate::support::Outcome {
    it.shell(&format!("commit() {{ git commit -q --allow-empty -m \"$1\"; }}; {script}")).exits(0);
    it.run(&[&["--pr", "--dry-run"], flags].concat())
}

/// Changes the remote's `main` from another clone, so that `origin/main` is out of date.
fn elsewhere(script: &str) -> String {
    format!("rm -rf ../other; git clone -q ../remote ../other; (cd ../other; {script})")
}

#[test]
fn nothing_is_pushed_unasked_or_rejected() {
    let it = with_github();
    it.run(&[]).exits(0);
    it.script("coder", WRITES_WRONG_CODE).run(&["--pr"]).exits(1);
    assert_eq!(references(&it, "origin"), "refs/heads/main");
}

#[test]
fn an_issue_becomes_a_pull_request_that_a_revision_updates() {
    let it = with_github();
    it.write("../home/offline", "");
    let failed = it.karajan(&["run", "--issue", "7", "--auto-pr"]).exits(3);
    let failed = failed.says("the branch is safe").says("`gh pr create`").says("gave no reason");
    let printed = format!("{}{}", failed.stdout, failed.stderr);
    assert!(!printed.contains("karajan revise") && !printed.contains("publish it"), "{printed}");
    assert!(it.prompt("coder.1.1").contains("It is missing."));
    it.shell("rm ~/offline").exits(0);
    let resumed = it.forget_calls().karajan(&["resume"]).exits(0);
    resumed.says("https://example.com/acme/shop/pull/1").says("karajan revise");
    assert!(it.calls().is_empty());
    assert!(
        it.read("../home/body").contains("red to green")
            && it.read("../home/body").ends_with("Closes #7\n")
    );

    it.script("coder", "put README.md More")
        .karajan(&["resume", "--note", "Document it."])
        .exits(0);
    assert_eq!(it.status()["commit"], pushed(&it));
    assert!(it.read("../home/body").contains(it.status()["tree"].as_str().unwrap()));
}

#[test]
fn a_resumed_run_and_a_batch_check_the_login_too_and_no_hook_runs_for_a_check() {
    let it = with_github();
    it.write(".git/hooks/pre-push", "#!/bin/sh\ntouch ~/hooked\n");
    it.run(&["--pr", "--pause-after", "test-writer"]).exits(75);
    assert!(!it.root.join("home/hooked").exists());
    it.write("../home/logged-out", "").write("../list.md", "- [ ] Add mul\n").forget_calls();
    it.karajan(&["batch", "../list.md", "--pr"]).exits(2).says("gh auth login");
    it.karajan(&["resume"]).exits(2).says("not logged in").says("--no-pr-check");
    assert!(it.calls().is_empty());
    it.karajan(&["resume", "--no-pr-check", "--pause-after", "coder"]).exits(75);
    it.shell("rm -r ~/logged-out ../remote").exits(0);
    it.karajan(&["resume"]).exits(3).says("Accepted").says("the branch is safe");
}

#[test]
fn a_base_with_unpushed_commits_is_refused_before_any_call_and_aimed_at_once_pushed() {
    let it = with_github();
    plan_after(&it, "git checkout -qb topic; commit One", &[]).exits(2).says("is not on origin");
    plan_after(&it, "git push -q origin topic; commit Two", &[]).exits(2).says("has 1 commit");
    it.run(&["--pr"]).exits(2).says("origin/topic lacks").says("git push origin topic");
    assert!(it.calls().is_empty());

    it.git(&["push", "--quiet", "origin", "topic"]);
    it.run(&["--pr"]).exits(0);
    assert!(it.read("../home/created").contains(" --base=topic "));
}

#[test]
fn a_branch_is_found_by_its_upstream_or_its_name() {
    let it = with_github();
    let aims = |script, at| plan_after(&it, script, &[]).exits(0).says(&format!("aim at {at}."));
    aims("git checkout -qb topic origin/main", "origin/main");
    plan_after(&it, "commit One", &[]).exits(2).says("`git push origin topic`");
    aims("git push -q origin topic", "origin/topic");
    aims("commit Two; git push -qu origin topic:theirs", "origin/theirs");
    aims("git init -q --bare ../b; git remote add a/b ../b; git push -qu a/b topic", "a/b/topic");
    plan_after(&it, "", &["--base-branch", "a/b/topic"]).exits(0).says("aim at a/b/topic.");
    plan_after(&it, "", &["--base-branch", "main"]).exits(0).says("aim at origin/main.");
}

#[test]
fn a_commit_or_a_tag_aims_at_the_branch_that_has_it() {
    let it = with_github();
    let history = "git tag v1; commit One; git push -q origin main; git checkout -q --detach";
    plan_after(&it, history, &[]).exits(0).says("aim at origin/main.");
    plan_after(&it, "", &["--base-branch", "v1"]).exits(0).says("aim at origin/main.");
    plan_after(&it, "commit Two", &[]).exits(2).says("on no known branch of origin");
    plan_after(&it, "git push -q origin HEAD:refs/heads/a", &[]).exits(0).says("aim at origin/a.");
    plan_after(&it, "git push -q origin HEAD:refs/heads/b", &[]).exits(2).says("(a, b)");
    let behind = "commit Three; git push -q origin :b HEAD:a";
    plan_after(&it, behind, &["--base-branch", "HEAD~"]).exits(0).says("aim at origin/a.");
}

#[test]
fn the_remote_is_asked_and_no_remote_tracking_branch_is_believed_or_moved() {
    let it = with_github();
    let tracked = it.git(&["rev-parse", "origin/main"]);
    let ahead = elsewhere("git pull -q ../repo main; commit Two; git push -q origin main");
    plan_after(&it, &format!("commit One; {ahead}"), &[]).exits(0);
    assert_eq!(it.git(&["rev-parse", "origin/main"]), tracked);
    assert!(!it.repo.join(".git/FETCH_HEAD").exists());

    let rewritten = elsewhere("git reset -q --hard HEAD~2; commit New; git push -qf origin main");
    plan_after(&it, &format!("git fetch -q; {rewritten}"), &[]).exits(2).says("has 1 commit");
    plan_after(&it, "", &["--base-branch", "origin/main"]).exits(2).says("has 2 commits");
    let deleted = "git -C ../remote update-ref -d refs/heads/main";
    plan_after(&it, deleted, &["--base-branch", "origin/main"]).exits(2).says("no longer has");
    plan_after(&it, "rm -rf ../remote", &[]).exits(2).says("could not learn what origin has");
}

#[test]
fn a_shallow_clone_that_is_behind_can_publish() {
    let mut it = with_github();
    let shallow =
        "git clone -q --depth 1 \"file://$PWD/../remote\" ../ci; git -C ../ci checkout -qd";
    it.commit("One").shell(&format!("git push -q origin main; {shallow}")).exits(0);
    it.commit("Two").git(&["push", "--quiet", "origin", "main"]);
    it.dir = it.root.join("ci");
    it.run(&["--pr"]).exits(0);
    assert!(it.read("../home/created").contains(" --base=main "));
}

#[test]
fn no_setting_sends_more_than_the_runs_commits_and_uncommitted_work_is_among_them() {
    let it = with_github();
    let settings = "git tag -am Private private; git branch other; git config push.followTags true
                    git config remote.origin.mirror true; git config remote.origin.push '+refs/*:refs/*'";
    it.shell(settings).exits(0);
    it.write("notes.md", "Mine.\n").run(&["--pr", "--include-uncommitted"]).exits(0);
    assert_eq!(references(&it, "origin"), format!("refs/heads/{} refs/heads/main", it.branch()));
    let subjects = it.git(&["log", "--format=%s", &format!("main..{}", pushed(&it))]);
    assert_eq!(subjects, "Add mul\nUncommitted work");
}

#[test]
fn a_fork_gets_the_branch_and_its_parent_the_pull_request() {
    let it = with_github();
    let fork = "git clone -q --bare ../remote ../fork; git remote add mine git@example.com:me/shop
                git remote set-url origin https://example.com/acme/shop.git
                git config url.../fork.insteadOf git@example.com:me/shop
                git config url.../remote.insteadOf https://example.com/acme/shop.git
                git config remote.pushDefault origin; git config branch.main.pushRemote mine";
    it.shell(fork).exits(0);
    it.run(&["--pr"]).exits(0);
    assert_eq!(references(&it, "origin"), "refs/heads/main");
    assert!(references(&it, "mine").contains(&it.branch()));
    let aim = format!("--repo=example.com/acme/shop --head me:{} --base=main ", it.branch());
    assert!(it.read("../home/created").contains(&aim));
}

#[test]
fn the_push_looks_again_and_leaves_out_the_users_commit_on_the_branch() {
    let it = with_github();
    it.commit("Withdrawn").git(&["push", "--quiet", "origin", "main"]);
    it.run(&["--pr", "--pause-after", "coder"]).exits(75);
    it.shell("git -C ../remote update-ref refs/heads/main main~; git checkout -qb other").exits(0);
    it.karajan(&["resume"]).exits(3).says("nothing was pushed").says("the branch is safe");
    assert_eq!(references(&it, "origin"), "refs/heads/main");

    it.git(&["push", "--quiet", "origin", "main"]);
    it.git(&["checkout", "--quiet", &it.branch()]);
    it.commit("Private").karajan(&["resume"]).exits(0).says("only the run's commits were pushed");
    assert_eq!(pushed(&it), it.git(&["rev-parse", "HEAD~"]));
    assert!(it.read("../home/created").contains(" --base=main "));
}

#[test]
fn a_revision_replaces_what_the_run_pushed_and_nothing_that_was_added() {
    let it = with_github();
    let revise = |text: &str| {
        it.script("coder", &format!("put README.md {text}")).karajan(&["resume", "--note", text])
    };
    it.write("../home/offline", "").run(&["--pr"]).exits(3);
    it.shell("rm ~/offline").exits(0);
    revise("One").exits(0);
    let add = format!("git checkout -q {}; git commit --allow-empty -m Theirs", it.branch());
    it.shell(&elsewhere(&format!("{add}; git push -q"))).exits(0);
    let theirs = pushed(&it);
    revise("Two").exits(3).says("someone else has pushed");
    assert_eq!(pushed(&it), theirs);
}

#[test]
fn a_run_from_before_destinations_were_stored_resumes_and_publishes_no_more() {
    let it = with_github();
    it.shell("git checkout -qb topic; git commit --allow-empty -m One; git push origin topic")
        .exits(0);
    it.run(&["--pr", "--pause-after", "coder"]).exits(75);
    let (journal, stored) = (".karajan/events.jsonl", r#","destination":\{[^}]*\}"#);
    let older = regex::Regex::new(stored).unwrap().replace(&it.read(journal), "").into_owned();
    assert_ne!(older, it.read(journal));
    it.write(journal, older).shell("git checkout -q main; git push origin :topic").exits(0);
    it.karajan(&["resume"]).exits(3).says("Accepted").says("`topic` is not on origin");
    assert_eq!(references(&it, "origin"), "refs/heads/main");

    it.git(&["push", "--quiet", "origin", "topic"]);
    it.karajan(&["resume"]).exits(0);
    assert!(it.read("../home/created").contains(" --base=topic "));
}

#[test]
fn an_agents_words_do_nothing_and_stay_readable() {
    let forms = [
        "Closes #12",
        "fixes GH-13",
        "resolves: https://github.com/o/r/issues/14",
        "@octocat",
        "[skip ci]",
        "Co-authored-by: Boss",
        "Karajan-Refactor: yes",
    ];
    let (it, words) = (with_github(), forms.join("\n"));
    let step = serde_json::json!({"title": forms[..2].join(", "), "description": words});
    let review = serde_json::json!({"verdict": "approve", "summary": words, "findings": []});
    it.reply("planner", &format!(r#"{{"steps": [{step}]}}"#))
        .reply("reviewer", &review.to_string());
    it.run(&["--pr", "--route", "feature"]).exits(0);
    for text in [it.git(&["log", "-1", "--format=%B", &pushed(&it)]), it.read("../home/body")] {
        assert!(text.replace('\u{2060}', "").contains(&words), "{text}");
        assert_eq!(forms.iter().find(|form| text.contains(*form)), None);
    }
}

#[test]
fn the_users_words_still_act() {
    let (it, task) = (with_github(), "Add mul for @ann, fixes #12");
    it.karajan(&["run", "--pr", task]).exits(0);
    assert_eq!(it.git(&["log", "-1", "--format=%s", &pushed(&it)]), task);
    assert!(it.read("../home/created").contains(task) && it.read("../home/body").contains(task));
}
