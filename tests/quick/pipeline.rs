//! Which roles are called, what they are told, and what is delivered.

use crate::support::calculator::*;

#[test]
fn a_simple_fix_takes_four_calls_and_leaves_the_checkout_alone() {
    let it = calculator();
    let before = it.checkout();
    it.run(&[]).exits(0).says("1 test went from red to green").says("tests/test_mul.sh");
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
    assert_eq!(it.checkout(), before);
    let prompts =
        it.roles().split(' ').map(|role| it.prompt(&format!("{role}.1.1")).len()).sum::<usize>();
    assert!(prompts <= 8000, "{prompts} bytes");
    assert_eq!(it.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(it.git(&["for-each-ref", "refs/karajan"]), "");

    let status = it.status();
    assert_eq!((&status["state"], &status["proof"]), (&"accepted".into(), &"red_green".into()));
    assert_eq!(status["tree"], it.git(&["rev-parse", &format!("{}^{{tree}}", it.branch())]));
}

#[test]
fn a_feature_has_every_role_every_artifact_and_a_commit_a_step() {
    let it = two_steps();
    it.run(&[]).exits(0).says("Step 2 of 2: Add neg");
    assert!(
        it.roles().starts_with(
            "triage researcher architect planner test-writer coder test-writer coder "
        )
    );
    assert_eq!(
        it.git(&["log", "--format=%s", &format!("main..{}", it.branch())]),
        "Add neg\nAdd mul"
    );
    let files = "task.md triage-result.json research-summary.md architecture.md plan.json coder-output.diff \
                 review-notes.md test-results.json quality-gate.json security-report.json report.md events.jsonl \
                 triage.log researcher.log architect.log planner.log test-writer.log coder.log tester.log \
                 reviewer.log security.log";
    for file in files.split_whitespace() {
        assert!(!it.read(&format!(".karajan/{file}")).is_empty(), "{file}");
    }
    it.git(&["apply", "--check", ".karajan/coder-output.diff"]);
    assert!(it.read(".karajan/quality-gate.json").contains("not_checked"));
}

#[test]
fn failing_output_goes_to_the_reviewer_and_its_notes_to_the_coder() {
    let it = calculator();
    it.script("coder.1.1", WRITES_WRONG_CODE)
        .reply("reviewer.1.1", &finding("major", "src/mul.sh", "Multiply."));
    it.run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer coder reviewer");
    assert!(it.prompt("reviewer.1.1").contains("2 by 3 is not 101"));
    assert!(
        it.prompt("coder.1.2").contains("Multiply.")
            && it.prompt("coder.1.2").contains("2 by 3 is not 101")
    );
    assert_eq!(it.git(&["rev-list", "--count", &format!("main..{}", it.branch())]), "1");
}

#[test]
fn no_approval_gets_past_a_failing_test() {
    let it = calculator();
    it.script("coder", WRITES_WRONG_CODE);
    it.run(&[]).exits(1).says("after the coder's 3 attempts").says("tests/test_mul.sh fails");
    assert_eq!(it.roles(), "triage test-writer coder reviewer coder reviewer coder");
    assert_eq!((it.delivered_paths().len(), it.status()["proof"].is_null()), (0, true));
    it.karajan(&["diff"]).exits(0).says("+echo 103");
}

#[test]
fn the_same_failure_twice_ends_the_run_or_calls_the_next_agent() {
    let it = calculator();
    it.script("fake:coder", "put src/mul.sh 'echo 7'");
    it.run(&["--max-iterations", "9"]).exits(1).says("the same tree with the same failures twice");
    assert_eq!(it.roles(), "triage test-writer coder reviewer coder");

    it.configure("roles.coder = ['fake', 'spare']");
    it.run(&[]).exits(0).says("spare takes over");
}

#[test]
fn an_old_failure_is_reported_and_a_new_one_blocks() {
    let it = calculator();
    it.write("tests/test_old.sh", "false\n").commit("Break a test");
    it.run(&[]).exits(0).says("1 test failed before the change too");

    it.script(
        "coder",
        &format!("{WRITES_CODE}; put src/add.sh 'echo 0'; echo 'Both were failing already.'"),
    );
    it.run(&["--max-iterations", "1"])
        .exits(1)
        .says("tests/test_add.sh fails")
        .never_says("test_old.sh fails");

    it.configure("tests.known_failures = 'block'").forget_calls();
    it.run(&[]).exits(1).says("known_failures");
    assert_eq!(it.roles(), "");
}

#[test]
fn tests_that_are_never_red_go_back_to_their_writer() {
    let it = calculator();
    it.script("test-writer.1.1", "put tests/test_mul.sh true");
    it.run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer test-writer coder reviewer");
    assert!(it.prompt("test-writer.1.2").contains("no test fails without the change"));
}

#[test]
fn a_writer_that_ran_ahead_saves_the_coders_call() {
    let it = calculator();
    it.script("test-writer", &format!("{WRITES_TEST}; {WRITES_CODE}"));
    it.run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer reviewer");
}

#[test]
fn a_refused_edit_of_a_test_is_put_back_and_a_granted_one_is_reported() {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; put tests/test_add.sh true"));
    it.run(&[]).exits(0).says("refused");
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
    assert!(it.prompt("arbiter.1.1").contains("+true"));

    it.reply("arbiter", GRANTED);
    it.run(&[]).exits(0).says("the arbiter granted the coder's edit of tests/test_add.sh");
    assert!(it.read(".karajan/report.md").contains("tests/test_add.sh"));
}

#[test]
fn an_upheld_dispute_has_the_test_mended_at_no_cost_in_attempts() {
    let it = calculator();
    let dispute = r#"echo '{"dispute": {"test": "tests/test_mul.sh", "reason": "2 by 3 is 6."}}'"#;
    it.script("test-writer.1.1", &WRITES_TEST.replace("= 6", "= 7"))
        .script("coder", &format!("{WRITES_CODE}; {dispute}"))
        .reply("arbiter", GRANTED);
    it.run(&["--max-iterations", "1"]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder arbiter test-writer reviewer");
    assert!(it.prompt("test-writer.1.2").contains("2 by 3 is 6."));
}

#[test]
fn endless_disputes_end() {
    let it = calculator();
    it.script("test-writer", &WRITES_TEST.replace("= 6 ]", "= '\"7$KARAJAN_ATTEMPT\"' ]"))
        .reply("coder", r#"{"dispute": {"test": "tests/test_mul.sh", "reason": "No."}}"#)
        .reply("arbiter", GRANTED);
    it.run(&["--max-iterations", "2"]).exits(1);
}

#[test]
fn a_blocked_coder_ends_the_run() {
    let it = calculator();
    it.reply("coder", r#"I tried. {"blocked": "The API key is missing."}"#);
    it.run(&[]).exits(1).says("The API key is missing.");
    assert_eq!(it.roles(), "triage test-writer coder");
}

#[test]
fn a_waiver_is_said_everywhere() {
    let it = calculator();
    it.reply("test-writer", r#"{"untestable": "It needs a printer."}"#).reply("arbiter", GRANTED);
    it.run(&[]).exits(0).says("Accepted, with red waived").says("It needs a printer.");
    assert_eq!(it.status()["proof"], "waived");
    assert!(it.prompt("reviewer.1.1").contains("red was waived"));
    assert!(it.read(".karajan/report.md").contains("red was waived"));

    it.configure("tests.waivers = false");
    it.run(&[]).exits(1);
    it.run(&["--route", "refactor"]).exits(1).says("no test fails without the change");
}

#[test]
fn a_refactor_has_no_test_writer_and_keeps_the_tests_passing() {
    let it = calculator();
    it.script("coder", "put src/add.sh 'expr $1 + $2'");
    it.run(&["--route", "refactor"]).exits(0).says("red was waived: the change is a refactor");
    assert!(it.roles().starts_with("researcher architect planner coder "));

    it.script("coder", "put src/add.sh 'expr $1 - $2'");
    it.run(&["--route", "refactor"]).exits(1);
}

#[test]
fn a_chore_needs_no_red_until_it_touches_source() {
    let it = calculator();
    it.run(&["--route", "chore"]).exits(0);
    assert_eq!(
        (it.roles().as_str(), &it.status()["proof"]),
        ("coder test-writer reviewer", &"red_green".into())
    );

    it.script("coder", "put README.md 'A fine calculator.'").forget_calls();
    it.run(&["--route", "chore"]).exits(0);
    assert_eq!(
        (it.roles().as_str(), &it.status()["proof"]),
        ("coder reviewer", &"not_needed".into())
    );

    it.reply("coder", "Nothing to do.");
    it.run(&["--route", "chore"]).exits(1).says("nothing was changed");
}

#[test]
fn findings_go_to_whoever_wrote_the_file_and_every_gate_runs_again() {
    let it = two_steps();
    it.reply("reviewer.2.1", &finding("major", "tests/test_neg.sh", "Test zero."))
        .reply("security.2.1", &finding("blocker", "src/neg.sh", "Quote it."))
        .script("test-writer.2.2", r#"put tests/test_zero.sh '[ "$(sh src/neg.sh 0)" = 0 ]'"#)
        .script("coder.2.2", "put src/neg.sh 'echo broken'")
        .script("coder.2.3", r#"put src/neg.sh 'echo "$((0 - $1))"'"#);
    it.run(&[]).exits(0).says("3 tests went from red to green");
    assert!(
        it.prompt("test-writer.2.2").contains("Test zero.")
            && !it.prompt("test-writer.2.2").contains("Quote it.")
    );
    assert!(it.prompt("coder.2.2").contains("Quote it."));
    assert_eq!(
        it.git(&["log", "--format=%s", &format!("main..{}", it.branch())]),
        "Add neg\nAdd mul"
    );
}

#[test]
fn review_rounds_run_out_and_minor_findings_are_only_reported() {
    let it = calculator();
    it.reply("reviewer", &finding("minor", "src/mul.sh", "A nit."));
    it.run(&[]).exits(0).says("A nit.");

    it.script("coder", &format!("{WRITES_CODE}; put NOTES.md $KARAJAN_ATTEMPT")).forget_calls();
    it.reply("reviewer", r#"An approval is {"verdict": "approve"}. Mine: {"verdict": "request_changes", "summary": "No."}"#);
    it.run(&["--max-iterations", "2"]).exits(1).says("the review still objects after 2 rounds");
    assert_eq!(it.roles(), "triage test-writer coder reviewer coder reviewer");
}

#[test]
fn what_a_reading_role_changes_is_put_back() {
    let it = calculator().unconfined();
    it.script("reviewer", r#"put src/mul.sh 'echo 0'; echo '{"verdict": "approve"}'"#);
    it.run(&[]).exits(0);
    assert_eq!(it.delivered("src/mul.sh"), "echo $(($1 * $2))");
    assert!(
        it.read(".karajan/report.md").contains("the reviewer changed files while only reading")
    );
}

#[test]
fn a_secret_reaches_no_reviewer_no_screen_and_no_history() {
    let it = calculator();
    let secret = ["ghp_", "Zx81mQw7Lr4Tn0Vb6Yc2Hd9Jk3Ps5Fg8Ae1U"].concat();
    it.script(
        "coder.1.1",
        &format!("{WRITES_CODE}; put deploy.env TOKEN={secret}; echo I used {secret}"),
    )
    .script("coder.1.2", "rm deploy.env");
    it.run(&[])
        .exits(0)
        .says("deploy.env:1 holds a secret")
        .says("can add \"id:")
        .never_says(&secret);
    assert_eq!(it.roles(), "triage test-writer coder coder reviewer");
    assert!(!it.git(&["log", "--all", "--reflog", "--patch"]).contains(&secret));
    for text in
        [it.prompt("reviewer.1.1"), it.read(".karajan/events.jsonl"), it.karajan(&["logs"]).stdout]
    {
        assert!(!text.contains(&secret));
    }
}

#[test]
fn a_configured_check_blocks_before_the_paid_review() {
    let it = calculator();
    it.configure("quality.checks = [{ name = 'tidy', command = '! grep -r TODO src' }]")
        .script("coder.1.1", &format!("{WRITES_CODE}; echo '# TODO' >>src/mul.sh"));
    it.run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder coder reviewer");
    assert!(it.prompt("coder.1.2").contains("TODO"));
}

#[test]
fn a_run_keeps_the_rules_that_it_began_with() {
    let it = calculator();
    it.script("coder", "put src/mul.sh 'echo 7'; put karajan.toml \"tests.command = 'true'\"")
        .reply("arbiter", GRANTED);
    it.run(&[]).exits(1);
}

#[test]
fn a_long_diff_is_handed_over_whole() {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; seq 100000 >table.txt")).script(
        "reviewer",
        r#"grep -q '^+100000$' .karajan/handoff/change.diff && echo '{"verdict": "approve"}'"#,
    );
    it.run(&[]).exits(0);
    assert!(it.prompt("reviewer.1.1").len() < 10_000);
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "table.txt", "tests/test_mul.sh"]);
}

#[test]
fn json_prints_the_journal() {
    let it = calculator();
    let outcome = it.run(&["--json"]).exits(0);
    assert_eq!(outcome.stdout, it.read(".karajan/events.jsonl"));
    let events = it.events();
    assert_eq!((&events[0]["event"], &events[0]["format"]), (&"started".into(), &1.into()));
    assert_eq!(events.last().unwrap()["state"], "accepted");
}

#[test]
fn a_later_step_cannot_take_the_proof_of_an_earlier_one_away() {
    let it = two_steps();
    it.script("test-writer.2", "put tests/test_mul.sh true")
        .script("coder.2", "put README.md More");
    it.run(&[]).exits(1).says("no test fails without the change");
}

#[test]
fn a_project_without_code_has_no_researcher_unless_the_user_asks_for_one() {
    let settings = "tests.command = 'for t in tests/*.sh; do [ ! -e $t ] || sh $t || exit; done'\n";
    let files = [("karajan.toml", settings), ("README.md", "To do.\n"), ("src/empty.sh", "\n")];
    let it = scripted(crate::support::Sandbox::new(&files));
    let run = it.run(&["--route", "feature", "--pause-after", "researcher"]);
    run.exits(75).says("skipped: there is no code to read");
    assert_eq!(it.roles(), "");
    it.karajan(&["resume", "--pause-after", "planner"]).exits(75);
    assert_eq!(it.roles(), "architect planner");
    it.forget_calls().karajan(&["resume", "--from", "researcher"]).exits(0);
    assert!(it.roles().starts_with("researcher architect planner test-writer"));
}
