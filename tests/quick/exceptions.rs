//! Exceptions to the rules: who can make one, how far it reaches, and how a rejection points to it.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::calculator::*;

const RULE: &str = "knows-it-is-tested";
const BREAKS_RULE: &str = "import os\nQUIET = 'PYTEST_CURRENT_TEST' in os.environ\n";
const SUPPRESSION: &str = "import os  # noqa: F401\n";
/// A suppression blocks only where there is a check that it may silence.
const HAS_A_CHECK: &str = "quality.checks = [{ name = 'own', command = 'true' }]";
const ASKS: &str = r#"echo '{"exception": "The task is about that."}'"#;

/// An honest change on a branch, with these files beside it.
fn change_with(config: &str, files: &[(&str, &str)]) -> Sandbox {
    let it = Sandbox::new(FILES);
    it.configure(config).git(&["switch", "--quiet", "--create", "change"]);
    it.write("tests/test_mul.sh", "[ \"$(sh src/mul.sh 2 3)\" = 6 ]\n");
    it.write("src/mul.sh", "echo $(($1 * $2))\n");
    for (path, text) in files {
        it.write(path, text);
    }
    it
}

/// A coder's script that writes the code, and this file too.
fn also_writes(path: &str, text: &str) -> String {
    format!("{WRITES_CODE}; put {path} {}", shell_words::quote(text))
}

fn remedies(verdict: &Value, field: &str) -> Vec<String> {
    let all = verdict["remedies"].as_array().unwrap();
    all.iter().filter_map(|remedy| Some(remedy[field].as_str()?.to_owned())).collect()
}

#[test]
fn verify_lets_pass_only_what_is_named_and_reports_it() {
    let it = change_with(HAS_A_CHECK, &[("src/a.py", BREAKS_RULE), ("src/b.py", SUPPRESSION)]);
    it.karajan(&["verify", "--allow", "suppressions"])
        .exits(1)
        .says(&format!("karajan verify --allow {RULE}"))
        .says("tests.allow_rules");
    it.karajan(&["verify", "--allow", RULE]).exits(1).says("karajan verify --allow suppressions");
    it.karajan(&["verify", "--allow", RULE, "--allow", "suppressions"])
        .exits(0)
        .says("! 2 exceptions to the rules allowed")
        .says(&format!("`{RULE}` in src/a.py: declared with --allow"))
        .says("`suppressions` in src/b.py: declared with --allow")
        .never_says("no rule against gaming");
    it.karajan(&["verify", "--allow", "supressions"]).exits(2).says("mean `suppressions`?");
}

#[test]
fn trailers_count_only_if_the_base_says_so() {
    let message = format!(
        "Tidy\n\nKarajan-Allow: this is prose, since a paragraph follows.\n\n\
         Karajan-Refactor: only the\n  order changes\nkarajan-retire: tests/test_add.sh\n\
         Karajan-Allow: {RULE}"
    );
    let commit = |config| {
        let it = Sandbox::new(FILES);
        it.write("tests/test_kept.sh", "true\n").configure(config);
        it.git(&["switch", "--quiet", "--create", "change"]);
        it.shell("rm tests/test_add.sh").exits(0);
        it.write("src/a.py", BREAKS_RULE).commit(&message).commit("A later commit");
        it
    };
    let it = commit("verify.trailers = true");
    let evidence = it.karajan(&["verify", "--json"]).exits(0).json()["evidence"].clone();
    let id = format!("{:.12}", it.git(&["rev-parse", "HEAD~"]));
    let waiver = format!("declared a refactor in commit {id}: only the order changes");
    assert_eq!(evidence["waivers"], json!([waiver]));
    assert_eq!(evidence["retired"][0]["test"], "tests/test_add.sh");
    assert_eq!(
        evidence["allowed"],
        json!([format!("`{RULE}` in src/a.py: declared in commit {id}")])
    );

    // The trailers of the base's own commits say nothing about a later change.
    it.write("src/add.sh", "echo $(($2 + $1))\n");
    it.karajan(&["verify", "--base", "HEAD"]).exits(1).says("no test fails without the change");
    it.commit("More\n\nKarajan-Allow: everything");
    it.karajan(&["verify"]).exits(2).says("there is no rule `everything`");

    commit("")
        .configure("verify.trailers = true")
        .karajan(&["verify"])
        .exits(1)
        .says("verify.trailers");
}

#[test]
fn every_objection_has_its_remedy() {
    let it = Sandbox::new(FILES);
    it.write("tests/test_b.sh", "true\n").write("tests/test_c.sh", "true\n").commit("More");
    it.shell("rm tests/test_b.sh tests/test_c.sh").exits(0);
    let verdict = it.karajan(&["verify", "--json"]).exits(1).json();
    assert_eq!(
        remedies(&verdict, "flag"),
        ["--retire tests/test_b.sh", "--retire tests/test_c.sh"]
    );
    it.karajan(&["verify"]).exits(1).says("karajan verify --retire tests/test_c.sh");

    let token = ["ghp_", "Qm27xLw9Rt4Nb0Vz6Yc2Hd8Jk3Ps5Fg1Ae7U"].concat();
    let it = change_with("", &[("deploy.env", &token)]);
    let verdict = it.karajan(&["verify", "--json"]).exits(1).json();
    assert_eq!(remedies(&verdict, "key"), ["security.allow_secrets"]);

    let it = Sandbox::new(FILES);
    it.configure("tests.waivers = false").write("src/add.sh", "echo $(($2 + $1))\n");
    it.karajan(&["verify"]).exits(1).says("tests.source_paths").never_says("verify --refactor");
}

#[test]
fn the_arbiter_hears_a_coder_that_asks_or_insists_and_no_other() {
    for (text, config) in [(BREAKS_RULE, ""), (SUPPRESSION, HAS_A_CHECK)] {
        let it = calculator();
        let code = also_writes("src/a.py", text);
        it.configure(config).reply("arbiter", GRANTED).script("coder", &code);
        it.run(&["--max-iterations", "1"]).exits(1);
        assert_eq!(it.roles(), "triage test-writer coder");

        it.forget_calls()
            .run(&[])
            .exits(0)
            .says("in src/a.py: granted by the arbiter: That is fair.");
        // No test needs `src/a.py`, so any code in it goes back to the test writer.
        let roles = || it.roles().replace("arbiter test-writer", "arbiter");
        assert_eq!(roles(), "triage test-writer coder coder arbiter reviewer");
        assert!(it.prompt("reviewer.1.1").contains("1 exception to the rules allowed"));

        it.forget_calls().script("coder", &format!("{code}; {ASKS}"));
        it.run(&["--max-iterations", "1"]).exits(0).says("! 1 exception to the rules allowed");
        assert_eq!(roles(), "triage test-writer coder arbiter reviewer");
        let prompt = it.prompt("arbiter.1.1");
        assert!(prompt.contains("src/a.py:") && prompt.contains("The task is about that."));
    }
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; {ASKS}")).run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
}

#[test]
fn a_grant_covers_one_file_and_a_refusal_is_not_asked_for_twice() {
    for (text, name) in [(BREAKS_RULE, RULE), (SUPPRESSION, "suppressions")] {
        let it = calculator();
        it.configure(HAS_A_CHECK)
            .script("coder.1.1", &format!("{}; {ASKS}", also_writes("src/a.py", text)))
            .reply("arbiter.1.1", GRANTED)
            .reply("reviewer.1.1", &finding("major", "src/mul.sh", "More."))
            .script(
                "coder",
                &format!("{}; put NOTES.md $KARAJAN_ATTEMPT", also_writes("src/b.py", text)),
            );
        let run = it.run(&[]).exits(1).says("src/b.py:").says(&format!(" --allow {name}`"));
        assert_eq!(it.roles().matches("arbiter").count(), 2, "{}", run.text());
        assert!(it.prompt("coder.1.3").contains("No exceptions."));

        it.forget_calls().karajan(&["resume", "--allow", "nothing"]).exits(2);
        it.karajan(&["resume", "--allow", name])
            .exits(0)
            .says("in src/b.py: declared with --allow");
        assert_eq!(it.roles(), "reviewer");
    }
}

#[test]
fn a_rejected_run_names_the_flag_that_resumes_it() {
    let it = calculator();
    it.script("test-writer", &format!("{WRITES_TEST}; rm tests/test_add.sh"));
    it.run(&["--max-iterations", "1"]).exits(1).says(" --retire tests/test_add.sh`");
    it.forget_calls()
        .karajan(&["resume", "--retire", "tests/test_add.sh"])
        .exits(0)
        .says("1 test retired");
    assert_eq!(it.roles(), "reviewer");

    it.run(&["--route", "feature", "--pause-after", "researcher"]).exits(75);
    it.karajan(&["resume", "--refactor"]).exits(2).says("has not come to one");
}

#[test]
fn broken_base_is_on_the_record() {
    let it = calculator();
    it.run(&["--broken-base"]).exits(0);
    assert_eq!(it.events()[0]["has_broken_base"], true);
}
