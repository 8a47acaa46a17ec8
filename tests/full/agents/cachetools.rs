//! A real project's real change: cachetools from 5.4.0 to 5.5.0, by Claude Code and Codex.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::calculator::{approval, says};
use super::model::{self, karajan};
use crate::support::{Outcome, Sandbox, tools};

const OLD: [&str; 2] =
    ["5.4.0", "b8adc2e7c07f105ced7bc56dbb6dfbe7c4a00acce20e2227b3f355be89bc6827"];
const NEW: [&str; 2] =
    ["5.5.0", "2cc24fb4cbe39633fb7badd9db9ca6295d766d9c2995f245725a46715d050f2a"];

const TASK: &str = "Make expire() of TTLCache and TLRUCache return the expired (key, value) pairs";
const SOURCE: &str = "src/cachetools/__init__.py";
const TESTS: [&str; 3] = ["tests/test_keys.py", "tests/test_tlru.py", "tests/test_ttl.py"];
const NOTE: &str = "TTLCache.expire() collects keys where the tests expect pairs.";
const ARTIFACTS: [&str; 10] = [
    "task.md",
    "triage-result.json",
    "research-summary.md",
    "architecture.md",
    "plan.json",
    "coder-output.diff",
    "review-notes.md",
    "test-results.json",
    "quality-gate.json",
    "security-report.json",
];

/// Downloads the source release with this machine's own settings for pip, once.
fn download([version, hash]: [&str; 2]) -> PathBuf {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let archive = cache.join(format!("cachetools-{version}.tar.gz"));
    if !archive.exists() {
        let pin = cache.join(format!("cachetools-{version}.txt"));
        fs_err::write(&pin, format!("cachetools=={version} --hash=sha256:{hash}")).unwrap();
        let mut pip = Command::new(tools().join("bin/pip"));
        pip.args(["download", "--no-deps", "--no-binary=cachetools", "--no-build-isolation"])
            .args([Path::new("--dest"), cache, Path::new("--requirement"), &pin]);
        Outcome::from(pip.output().unwrap()).exits(0);
    }
    archive
}

fn unpack(release: [&str; 2], it: &Sandbox, folder: &str) {
    it.write("../release.tar.gz", fs_err::read(download(release)).unwrap());
    let tar = "tar --strip-components=1 --no-same-owner -xf ../release.tar.gz";
    it.shell(&format!("mkdir -p {folder}; {tar} -C {folder}")).exits(0);
}

fn script(it: &Sandbox) -> Value {
    let released = |file: &str| it.read(&format!("../new/{file}"));
    let rewrite = |file: &str, content: String| {
        [json!({"read": file}), json!({"write": file, "content": content})]
    };
    let tests: Vec<Value> = TESTS.iter().flat_map(|file| rewrite(file, released(file))).collect();
    let wrong = released(SOURCE).replace("(curr.key, cache_getitem(self, curr.key))", "curr.key");
    assert_ne!(wrong, released(SOURCE));
    let step =
        json!({"title": "Return the expired items", "description": TASK, "kind": "behavior"});
    let finding = json!({"severity": "blocker", "file": SOURCE, "line": 483, "message": NOTE});
    json!({
        "triage": [says(json!({"route": "feature", "complexity": "low", "reason": "New API."}))],
        "researcher": [{"actions": [{"read": SOURCE}], "text": "Both methods return nothing."}],
        "architect": [{"text": "Collect each pair before it is deleted."}],
        "planner": [says(json!({"steps": [step]}))],
        "test-writer": [{"actions": tests, "text": "Both results are tested."}],
        "coder": [
            {"actions": rewrite(SOURCE, wrong), "text": "Done."},
            {"actions": rewrite(SOURCE, released(SOURCE)), "text": "Now they are pairs."},
        ],
        "reviewer": [
            says(json!({"verdict": "request_changes", "summary": "Close.", "findings": [finding]})),
            approval(),
        ],
        "security": [approval()],
    })
}

#[test]
fn claude_codes_and_codex_reviews_a_release_of_cachetools() {
    let it = model::sandbox(&[]);
    unpack(OLD, &it, ".");
    unpack(NEW, &it, "../new");
    it.commit("Release 5.4.0");
    let checkout = it.checkout();

    let args = ["run", "--task", TASK, "--coder", "claude", "--reviewer", "codex"];
    let (run, requests) = karajan(&it, &args, &script(&it));
    run.exits(0);

    for call in ["coder 1 claude", "reviewer 1 codex", "coder 2 claude", "reviewer 2 codex"] {
        assert!(requests.calls().contains(call), "{:?}", requests.calls());
    }
    assert!(
        requests.prompt("coder", 1).contains("test_ttl_expire"),
        "the coder is told what is red"
    );
    assert!(
        requests.prompt("reviewer", 1).contains("test_ttl_expire"),
        "the reviewer sees the failure"
    );
    assert!(requests.prompt("coder", 2).contains(NOTE), "the coder gets the notes");
    assert_eq!(it.status()["proof"], "red_green");
    for artifact in ARTIFACTS {
        assert_ne!(it.read(&format!(".karajan/{artifact}")).trim(), "", "{artifact}");
    }
    assert_eq!(it.checkout(), checkout);

    assert_eq!(it.delivered_paths(), [&[SOURCE][..], &TESTS].concat());
    assert_eq!(it.delivered(SOURCE), it.read(&format!("../new/{SOURCE}")).trim_end());
    it.git(&["clone", "--branch", &it.branch(), ".", "../delivered"]);
    it.shell("cd ../delivered; PYTHONPATH=src pytest").exits(0).says(" 215 passed");
}

/// The commands before these, install and demo, are followed in `tests/full/install.rs`.
#[test]
fn getting_started_works_word_for_word() {
    let it = model::sandbox(&[]);
    unpack(OLD, &it, ".");
    unpack(NEW, &it, "../new");
    it.commit("Release 5.4.0");
    let page = include_str!("../../../docs/getting-started.md");
    let (_, section) = page.split_once("## Your first run").unwrap();
    let commands = section.split("```").nth(1).unwrap().lines().skip(1);
    let expected =
        ["Wrote", "Ready to run", "Accepted", "test_ttl_expire", "+++ b/src/", "Changed 4 files"];
    assert_eq!(commands.clone().count(), expected.len());
    for (command, words) in commands.zip(expected) {
        let args = shell_words::split(command).unwrap();
        let args: Vec<_> = args.iter().map(String::as_str).collect();
        karajan(&it, args.strip_prefix(&["karajan"]).unwrap(), &script(&it)).0.exits(0).says(words);
    }
    it.shell("PYTHONPATH=src pytest").exits(0).says(" 215 passed");
}
