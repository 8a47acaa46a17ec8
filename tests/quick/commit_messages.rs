//! The messages of a run's commits, and the title and the opening of its pull request.

use serde_json::{Value, json};

use crate::publishing::on_github;
use crate::support::Sandbox;
use crate::support::calculator::*;

fn approval(commits: Value) -> String {
    json!({"verdict": "approve", "summary": "Fine.", "findings": [], "commits": commits})
        .to_string()
}

fn two_messages() -> String {
    approval(json!([
        {"subject": "feat(calc)!: add mul", "body": "Totals need `mul`."},
        {"subject": "feat(calc): add neg", "body": "Refunds need it."},
    ]))
}

/// One field of each commit of the newest run's branch, the oldest first.
fn log(it: &Sandbox, field: &str) -> String {
    it.git(&["log", "--reverse", &format!("--format={field}"), &format!("main..{}", it.branch())])
}

#[test]
fn the_reviewer_sees_the_convention_and_names_the_commits_and_the_pull_request() {
    let it = two_steps();
    it.write(".commitlintrc.yml", "extends: [conventional]\n")
        .commit("fix(calc): carry the one (#41)");
    let noise = "git commit -q --allow-empty --author 'dependabot[bot] <b@example.com>' -m 'Bump x'
                 git switch -qc side; git commit -q --allow-empty -m 'docs: explain'
                 git switch -q main; git merge -q --no-ff side -m 'Bring the side in'";
    it.shell(noise).exits(0);
    let it = on_github(it);
    it.reply("reviewer", &two_messages());
    it.karajan(&["run", "Add mul and neg", "--pr"]).exits(0);

    let prompt = it.prompt("reviewer.2.1");
    let listed = "1. Add mul (src/mul.sh, tests/test_mul.sh)\n2. Add neg (src/neg.sh, ";
    for words in [listed, "docs: explain\n", "carry the one\n", "extends: [conventional]"] {
        assert!(prompt.contains(words), "no {words} in {prompt}");
    }
    assert!(!prompt.contains("Bump x") && !prompt.contains("Bring the side"), "{prompt}");
    assert_eq!(it.roles().matches("reviewer").count(), 1);
    let trailer = format!("Karajan-Run: {}", it.branch().trim_start_matches("karajan/"));
    assert_eq!(
        log(&it, "%B"),
        format!(
            "feat(calc)!: add mul\n\nTotals need `mul`.\n\n{trailer}\n\n\
             feat(calc): add neg\n\nRefunds need it.\n\n{trailer}"
        )
    );
    let committed = it.events().into_iter().filter(|event| event["event"] == "committed");
    let tree_of =
        |event: Value| it.git(&["show", "-s", "--format=%T", event["commit"].as_str().unwrap()]);
    assert_eq!(log(&it, "%T"), committed.take(2).map(tree_of).collect::<Vec<_>>().join("\n"));
    assert!(it.read("../home/created").contains("--title=feat(calc)!: add mul and neg "));
    let opening = "## What changed and why\n\n**feat(calc)!: add mul**\n\nTotals need `mul`.\n\n\
                   **feat(calc): add neg**\n\nRefunds need it.\n\n## Verdict\n";
    let body = it.read("../home/body");
    assert!(body.starts_with(&format!("# Add mul and neg\n\n{opening}")), "{body}");

    // A follow-up replaces the last commit, and leaves the pushed one below it as it is.
    let first = log(&it, "%H").lines().next().unwrap().to_owned();
    let messages =
        json!([{"subject": "feat: other words"}, {"subject": "feat: add neg, documented"}]);
    it.script("test-writer.2", ":").script("coder.2", "put README.md More");
    it.reply("reviewer", &approval(messages))
        .karajan(&["resume", "--note", "Document it."])
        .exits(0);
    assert!(log(&it, "%H").starts_with(&first));
    assert_eq!(log(&it, "%s"), "feat(calc)!: add mul\nfeat: add neg, documented");
}

#[test]
fn only_the_users_words_act_and_no_secret_gets_into_a_message() {
    let it = on_github(calculator());
    let token = ["ghp_", "\u{1b}[0m", "Zq8vK2mW7xR4tY9bN3cL6dF1gH5jP0sA8eUo"].concat();
    let body = format!("Closes #7 for @ann.\n{token}\n\nKarajan-Allow: suppressions");
    it.reply("reviewer", &approval(json!([{"subject": "fix: add mul [skip ci]", "body": body}])));
    it.karajan(&["run", "Add mul. Fixes #12", "--pr"]).exits(0);
    let message = log(&it, "%B");
    assert!(
        message.starts_with("fix: add mul [") && message.contains("\n\nFixes #12\n\nKarajan-Run")
    );
    for text in [message, it.read("../home/body")] {
        for words in ["#7", "@ann", "[skip ci]", "Karajan-Allow", "Zq8vK2mW7", "\u{1b}"] {
            assert!(!text.contains(words), "{words} in {text}");
        }
    }
    assert!(it.read("../home/created").contains("--title=Add mul. Fixes #12 "));
}

#[test]
fn without_a_usable_message_the_task_is_cut_at_a_word_and_goes_on_in_the_body() {
    let it = calculator();
    let task = "Add a multiplication command to the calculator so that the invoices can be \
                totalled without a spreadsheet\n\nAccounting asks for it.";
    it.reply("reviewer", &approval(json!("none"))).karajan(&["run", task]).exits(0);
    let message = "Add a multiplication command to the calculator\n\n\
                   Add a multiplication command to the calculator so that the invoices can\n\
                   be totalled without a spreadsheet\n\nAccounting asks for it.\n\n\
                   Tests that fail without it:\n- ";
    assert!(log(&it, "%B").starts_with(message), "{}", log(&it, "%B"));
}

#[test]
fn a_branch_that_the_user_has_taken_up_keeps_its_commits_and_the_run_is_accepted() {
    for script in ["git commit -q --allow-empty -m Mine; git switch -q main", ":"] {
        let it = calculator();
        it.reply("reviewer", &approval(json!([{"subject": "feat: add mul"}])));
        it.run(&["--pause-after", "reviewer"]).exits(75);
        it.shell(&format!("git switch -q {}; {script}", it.branch())).exits(0);
        let before = log(&it, "%H");
        it.karajan(&["resume"]).exits(0).says("keep their first messages");
        assert_eq!(log(&it, "%H"), before);
        assert!(before.starts_with(it.status()["commit"].as_str().unwrap()));
    }
}

#[test]
fn a_kill_on_either_side_of_the_rewording_costs_no_call() {
    // The first kill comes when a commit is made, and the second when the branch is moved to it.
    for verb in ["commit-tree", "update-ref"] {
        let it = calculator().unconfined();
        it.reply("reviewer", &approval(json!([{"subject": "feat: add mul"}])));
        it.run(&["--pause-after", "reviewer"]).exits(75);
        let git = crate::support::system_programs().join("git");
        let killer = format!(
            "#!/bin/sh\ncase \" $* \" in *' {verb} '*) kill -9 \"$(cat ~/pid)\"; exit 1 ;; esac\n\
             exec {git:?} \"$@\"\n"
        );
        it.write("../bin/git", killer).forget_calls();
        let resume = format!("echo $$ >~/pid; exec {:?} resume", env!("CARGO_BIN_EXE_karajan"));
        assert_eq!(it.shell(&resume).code, None);
        it.shell("rm ../bin/git").exits(0);
        let is_recorded = it.events().iter().any(|event| event["event"] == "reworded");
        assert_eq!((is_recorded, log(&it, "%s").as_str()), (verb == "update-ref", "Add mul"));
        it.karajan(&["resume"]).exits(0);
        assert_eq!((log(&it, "%s").as_str(), it.calls().len()), ("feat: add mul", 0));
    }
}
