//! The GitHub Action's step, started from `action.yml` as a runner would start it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::support::calculator::*;
use crate::support::{Background, HOLD, Outcome, Sandbox, tools};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const KARAJAN: &str = env!("CARGO_BIN_EXE_karajan");
const HOSTILE: &str = "--help $(touch ~/pwned) `touch ~/pwned`\"; touch ~/pwned #'; touch ~/pwned\n\
                       state=forged\n::error::forged\n```\n<img src=x> * 日本語";

fn metadata() -> Value {
    serde_saphyr::from_str(include_str!("../../action.yml")).unwrap()
}

fn runner() -> Sandbox {
    let it = calculator();
    it.link(Path::new(KARAJAN)).link(&tools().join("bin/jq"));
    it
}

fn step(it: &Sandbox, inputs: &[(&str, &str)]) -> Command {
    let (action, mut command) = (metadata(), it.program("bash"));
    let [step] = action["runs"]["steps"].as_array().unwrap().as_slice() else { panic!("one step") };
    let script = step["run"].as_str().unwrap();
    assert!(!script.contains("${{"), "an expression in a script is code");
    assert!(inputs.iter().all(|(name, _)| action["inputs"][name].is_object()));
    let evaluate = |expression: &Value| {
        let name = expression.as_str().unwrap().strip_prefix("${{ inputs.").unwrap();
        let name = name.strip_suffix(" }}").unwrap();
        let given = inputs.iter().find(|(given, _)| *given == name).map(|(_, value)| *value);
        given.or(action["inputs"][name]["default"].as_str()).unwrap_or_default()
    };
    for (name, expression) in step["env"].as_object().unwrap() {
        command.env(name, evaluate(expression));
    }
    for name in ["GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"] {
        fs_err::write(it.root.join(name), "").unwrap();
        command.env(name, it.root.join(name));
    }
    command
        .env("GITHUB_ACTION_PATH", ROOT)
        .env("RUNNER_TEMP", it.root.join("tmp"))
        .current_dir(it.repo.join(evaluate(&step["working-directory"])))
        .args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]);
    command
}

fn act(it: &Sandbox, inputs: &[(&str, &str)]) -> Outcome {
    step(it, inputs).output().unwrap().into()
}

/// Each is declared, and set once.
fn outputs(it: &Sandbox) -> BTreeMap<String, String> {
    let (action, mut outputs) = (metadata(), BTreeMap::new());
    for line in it.read("../GITHUB_OUTPUT").lines() {
        let (name, value) = line.split_once('=').unwrap();
        let source = format!("${{{{ steps.karajan.outputs.{name} }}}}");
        assert_eq!(action["outputs"][name]["value"], source);
        assert_eq!(outputs.insert(name.to_owned(), value.to_owned()), None);
    }
    outputs
}

fn summary(it: &Sandbox) -> String {
    it.read("../GITHUB_STEP_SUMMARY")
}

/// The lines of the log in which the runner would look for commands.
fn obeyed(outcome: &Outcome) -> String {
    assert_eq!(outcome.stderr, "", "the runner keeps no order between the two streams");
    let (before, rest) = outcome.stdout.split_once("::stop-commands::").unwrap();
    let (token, rest) = rest.split_once('\n').unwrap();
    assert_eq!(token.len(), 32);
    format!("{before}{}", rest.split_once(&format!("\n::{token}::\n")).unwrap().1)
}

#[test]
fn an_accepted_run_sets_every_output_and_writes_its_report() {
    let it = runner();
    let gh = "#!/bin/sh\n[ \"$2\" != create ] || echo https://example.com/pull/1\n";
    it.write("../bin/gh", gh).write("../task.md", "Add mul");
    it.shell("git init --quiet --bare ../remote; git remote add origin ../remote").exits(0);
    it.git(&["push", "--quiet", "origin", "main:develop"]);
    let inputs = [
        ("command", "run"),
        ("task-file", "../task.md"),
        ("base", "develop"),
        ("coder", "fake"),
        ("reviewer", "spare"),
        ("pr", "true"),
        ("args", "--route\r\n  simple_fix\n\n"),
    ];
    act(&it, &inputs).exits(0).says("asking spare");
    assert_eq!(it.roles(), "test-writer coder reviewer");
    let outputs = outputs(&it);
    assert_eq!(outputs.len(), metadata()["outputs"].as_object().unwrap().len());
    let found = ["state", "exit-code", "proof", "pull-request"].map(|name| outputs[name].as_str());
    assert_eq!(found, ["accepted", "0", "red_green", "https://example.com/pull/1"]);
    assert_eq!(outputs["branch"], it.branch());
    assert_eq!(it.status()["run"], outputs["run"]);
    assert!(it.read(&outputs["report"]).contains("<h2>Timeline</h2>"));
    assert!(summary(&it).starts_with("# Add mul\n") && summary(&it).contains("red to green"));
}

#[test]
fn a_run_that_stops_fails_the_step_and_says_how() {
    let limit = "echo 'try again in 20 minutes' >&2; exit 75";
    for (coder, code, state) in
        [(WRITES_WRONG_CODE, 1, "Rejected"), ("exit 9", 3, "Failed"), (limit, 75, "Paused")]
    {
        let it = runner();
        it.script("coder", coder);
        act(&it, &[("command", "run"), ("task", "Add mul")]).exits(code);
        assert_eq!(outputs(&it)["state"], state.to_lowercase());
        assert!(summary(&it).contains(&format!("**{state}: ")), "{}", summary(&it));
    }
}

#[test]
fn a_run_that_never_starts_is_not_taken_for_an_earlier_one() {
    let it = runner();
    it.run(&[]).exits(0);
    it.configure("workspace.setup = 'echo no network; exit 1'");
    act(&it, &[("command", "run"), ("task", "Add mul")]).exits(2);
    assert_eq!(it.read("../GITHUB_OUTPUT"), "state=error\nexit-code=2\n");
    assert!(summary(&it).trim_start().starts_with("error: workspace.setup"), "{}", summary(&it));
}

#[test]
fn a_cancelled_job_stops_the_agent_and_still_reports() {
    let it = runner();
    it.script("coder", HOLD);
    let job = Background::start(step(&it, &[("command", "run"), ("task", "Add mul")]));
    it.wait_until_held();
    job.signal(Signal::SIGINT);
    job.wait().exits(143);
    assert_eq!(outputs(&it)["state"], "interrupted");
    assert!(summary(&it).contains("**Interrupted: "));
    crate::support::wait_until("nothing survives", || it.survivors().is_empty());
}

#[test]
fn a_pull_request_is_verified_against_its_base() {
    let mut it = runner();
    it.git(&["update-ref", "refs/remotes/origin/release", "HEAD"]);
    it.env.insert("GITHUB_BASE_REF".into(), "release".into());
    it.write("src/add.sh", "echo $(($2 + $1))\n").commit("Swap");
    act(&it, &[]).exits(1).says("Rejected");
    assert_eq!(outputs(&it)["state"], "rejected");
    assert!(summary(&it).contains("\n    Rejected: "));
    act(&it, &[("refactor", "true"), ("base", "release"), ("working-directory", "src")]).exits(0);
    assert!(summary(&it).contains("with red waived"));

    it.write("tests/test_sum.sh", "[ \"$(sh src/sum.sh)\" = 0 ]\n").write("src/sum.sh", "echo 0\n");
    it.shell("git rm --quiet tests/test_add.sh").exits(0);
    act(&it, &[]).exits(1).says("tests/test_add.sh");
    act(&it, &[("retire", "tests/gone [a b]\ntests/test_add.sh\n")]).exits(0);
    assert_eq!(outputs(&it)["state"], "accepted");
    act(&it, &[("allow", "suppressions\nall\n")]).exits(2).says("there is no rule `all`");
    assert!(it.calls().is_empty());
}

#[test]
fn an_unproved_line_is_annotated_whatever_its_path() {
    let it = runner();
    it.write("tests/test_mul.sh", "[ \"$(sh src/mul.sh 2 3)\" = 6 ]\n")
        .write("src/mul.sh", "echo $(($1 * $2))\n")
        .write("src/a,b%\n::error::forged.sh", "echo $(($1 / $2))\n");
    let commands = obeyed(&act(&it, &[]).exits(0));
    let start = "::warning file=src/a%2Cb%25%0A%3A%3Aerror%3A%3Aforged.sh,line=1,endLine=1,\
                 title=Unproved (untested)::";
    assert!(commands.starts_with(start) && commands.lines().count() == 1, "{commands}");
    let outputs = outputs(&it);
    assert_eq!(outputs["unproved"], "1");
    assert!(it.read(&outputs["sarif"]).contains("\"ruleId\": \"untested\""));

    fs_err::remove_file(it.root.join("bin/jq")).unwrap();
    it.write("../bin/jq", "#!/bin/sh\nexit 5\n");
    assert_eq!(obeyed(&act(&it, &[]).exits(0)), "", "the verdict does not depend on jq");
}

#[test]
fn a_runs_unproved_line_is_named_but_not_put_on_the_jobs_commit() {
    let it = runner();
    it.script("coder", &format!("{WRITES_CODE}; put src/div.sh 'echo $(($1 / $2))'"));
    let commands = obeyed(&act(&it, &[("command", "run"), ("task", "Add mul")]).exits(0));
    assert!(
        commands.starts_with("::warning title=Unproved (untested)::src/div.sh:1: "),
        "{commands}"
    );
    assert!(summary(&it).contains("## What to read"));
}

#[test]
fn a_hostile_task_and_a_hostile_agent_stay_text() {
    let it = runner();
    it.script("coder", &format!("{WRITES_CODE}; env >\"$stage/env\""))
        .reply("reviewer", &finding("blocker", "a", "##[error]forged\n::error::forged"));
    let outcome = act(&it, &[("command", "run"), ("task", HOSTILE)]).exits(1).says("forged");
    assert!(it.prompt("coder.1.1").contains(HOSTILE));
    assert_eq!(obeyed(&outcome), "");
    assert_eq!(outputs(&it)["state"], "rejected");
    assert!(summary(&it).contains(&format!("\n````\n{HOSTILE}\n````\n")));
    let env = it.read("../stage/env");
    assert!(!env.contains("INPUT_") && !env.contains("GITHUB_OUTPUT"), "{env}");
    assert!(!it.root.join("home/pwned").exists());
}

#[test]
fn no_hostile_input_runs_or_reaches_the_runner() {
    let (it, action) = (runner(), metadata());
    let names = action["inputs"].as_object().unwrap().keys();
    for name in names.filter(|name| !["working-directory", "task"].contains(&name.as_str())) {
        let verify = [(name.as_str(), HOSTILE)];
        let run = [(name.as_str(), HOSTILE), ("command", "run"), ("task", "Add mul")];
        for inputs in [&verify[..], &run] {
            let outcome = act(&it, inputs);
            assert!(matches!(outcome.code, Some(1 | 2)), "{name}: {}", outcome.text());
            assert!(["error", "rejected"].contains(&outputs(&it)["state"].as_str()));
            match outcome.stdout.strip_prefix("::error title=Karajan::") {
                Some(refusal) => assert!(refusal.contains(name) && !refusal.contains("forged")),
                None => assert_eq!(obeyed(&outcome), ""),
            }
            let is_inert = |line: &str| line.is_empty() || line.starts_with("    ");
            assert!(summary(&it).lines().all(|it| is_inert(it) || it == "## karajan verify"));
        }
    }
    assert!(it.calls().is_empty() && !it.root.join("home/pwned").exists());
}

/// A release build takes minutes, so a script stands in for cargo. `install.rs` runs the real one.
#[test]
fn a_missing_binary_is_built_from_the_actions_own_checkout() {
    let it = calculator();
    let cargo = format!(
        "#!/bin/sh\necho \"$(pwd -P) $*\" >~/built\nfor root; do :; done\n\
         mkdir \"$root/bin\" && ln -s {} \"$root/bin\"\n",
        shell_words::quote(KARAJAN)
    );
    it.write("../bin/cargo", cargo);
    act(&it, &[("command", "install")]).exits(0);
    assert!(it.read("../home/built").starts_with(&format!("{ROOT} install --locked --path . ")));
    assert!(Path::new(it.read("../GITHUB_PATH").trim_end()).join("karajan").exists());
    act(&it, &[("refactor", "true")]).exits(1).says("Rejected");
}
