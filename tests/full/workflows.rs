//! The workflows and the Jenkinsfile: linted, and their commands run. No CI service takes part.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::support::calculator::*;
use crate::support::{Outcome, Sandbox, tools};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const KARAJAN: &str = env!("CARGO_BIN_EXE_karajan");

#[test]
fn actionlint_accepts_every_workflow_and_its_use_of_the_action() {
    let it = Sandbox::new(&[("action.yml", include_str!("../../action.yml"))]);
    it.link(&tools().join("bin/shellcheck"));
    // Only of a local action does it check the inputs and the outputs.
    let action = concat!("OWNER/karajan@v", env!("CARGO_PKG_VERSION"));
    for folder in ["examples", ".github/workflows"] {
        for entry in fs_err::read_dir(Path::new(ROOT).join(folder)).unwrap().flatten() {
            let text = fs_err::read_to_string(entry.path()).unwrap().replace(action, "./");
            assert!(!text.contains("/karajan@"), "{:?} names another version", entry.path());
            it.write(&format!(".github/workflows/{}", entry.file_name().display()), text);
        }
    }
    let lint = || Outcome::from(it.program(tools().join("bin/actionlint")).output().unwrap());
    lint().exits(0);
    let example = ".github/workflows/verify.yml";
    it.write(example, it.read(example).replace("refactor:", "refactoring:"));
    lint().exits(1).says("input \"refactoring\" is not defined");
}

#[test]
fn the_backlogs_jobs_share_out_every_item_once() {
    let workflow: Value =
        serde_saphyr::from_str(include_str!("../../examples/backlog.yml")).unwrap();
    let job = &workflow["jobs"]["batch"];
    let script = job["steps"].as_array().unwrap().last().unwrap()["run"].as_str().unwrap();
    let shards = job["strategy"]["matrix"]["shard"].as_array().unwrap();

    let mut it = calculator();
    let gh = "#!/bin/sh\n[ \"$2\" != create ] || printf '%s\\n' \"$@\" | grep ^--title= | tee -a ~/opened\n";
    it.link(Path::new(KARAJAN)).write("../bin/gh", gh);
    it.write("BACKLOG.md", "- [ ] One\n- [x] Two\n- [ ] Three\n- [ ] Four\n- [ ] Five\n");
    it.commit("Plan")
        .shell("git init -q --bare ../remote; git remote add origin ../remote; git push --quiet origin main")
        .exits(0);
    for shard in shards {
        it.env.insert("SHARD".into(), format!("{shard}/{}", shards.len()).into());
        // Each job has a machine of its own.
        it.shell("rm -rf .karajan .git/karajan-runs").exits(0);
        it.shell(script).exits(0);
    }
    assert_eq!(
        it.read("../home/opened"),
        "--title=One\n--title=Five\n--title=Three\n--title=Four\n"
    );
    assert_eq!(it.git(&["ls-remote", "origin", "karajan/*"]).lines().count(), 4);
}

#[test]
fn the_jenkinsfiles_scripts_run_a_task_and_verify_it() {
    let step = Regex::new(r"(?s)\bsh (?:'''(.*?)'''|'(.*?)')").unwrap();
    let steps = step.captures_iter(include_str!("../../examples/Jenkinsfile"));
    let scripts: Vec<_> = steps.map(|found| found.extract::<1>().1[0]).collect();
    let [verify, run] = scripts[..] else { panic!("{scripts:?}") };

    let mut it = calculator();
    it.link(Path::new(KARAJAN)).git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    it.env.insert("TASK".into(), "--add \"mul\" $(touch ~/pwned)".into());
    it.env.insert("CHANGE_TARGET".into(), "main".into());
    it.shell(run).exits(0);
    assert!(it.read(".karajan/out/report.html").contains("$(touch"));
    it.shell("git apply .karajan/out/change.diff").exits(0);
    it.shell(verify).exits(0).says("red to green");

    it.env.insert("TASK".into(), "".into());
    it.shell(run).exits(2);
    assert!(!it.repo.join(".karajan/out").exists() && !it.root.join("home/pwned").exists());
}

#[test]
fn a_release_is_packed_only_under_its_own_version() {
    let it = Sandbox::new(&[]);
    let mut script = it.program(Path::new(ROOT).join("scripts/archive"));
    let packed = script.args([KARAJAN, "v0.0.0", "here", "dist"]).output().unwrap();
    Outcome::from(packed).exits(1).says("correct Cargo.toml or the tag");
}

/// The scripts of a job of the release workflow, in their order.
pub fn release_scripts(job: &str) -> Vec<String> {
    let workflow: Value =
        serde_saphyr::from_str(include_str!("../../.github/workflows/release.yml")).unwrap();
    let steps = workflow["jobs"][job]["steps"].as_array().unwrap();
    steps.iter().filter_map(|step| step["run"].as_str()).map(String::from).collect()
}

#[test]
fn the_draft_release_gets_each_file_once_with_its_checksum() {
    let mut it = Sandbox::new(&[]);
    it.env.insert("GITHUB_REF_NAME".into(), "v1.2.3".into());
    it.write("../bin/gh", "#!/bin/sh\necho \"$@\" >~/gh\n");
    for file in ["a/karajan-1.tgz", "a/karajan_a.whl", "b/karajan-1.tgz", "b/karajan-b.tar.gz"] {
        it.write(&format!("built/{file}"), file);
    }
    it.shell(&release_scripts("publish").join("\n")).exits(0);
    assert_eq!(
        it.read("../home/gh"),
        "release create v1.2.3 --draft --verify-tag --generate-notes release/SHA256SUMS \
         release/karajan-1.tgz release/karajan-b.tar.gz release/karajan_a.whl\n"
    );
    let checked = it.shell("cd release; sha256sum --check SHA256SUMS").exits(0);
    assert_eq!(checked.stdout.lines().count(), 3);
}
