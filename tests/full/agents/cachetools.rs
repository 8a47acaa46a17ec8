//! A real project's real change: cachetools from 5.4.0 to 5.5.0, by Claude Code and Codex.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::calculator::{approval, says};
use super::stage::{Stage, output_of, tools};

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
        output_of(
            Command::new(tools().join("bin/pip"))
                .args(["download", "--no-deps", "--no-binary=cachetools", "--no-build-isolation"])
                .args([Path::new("--dest"), cache, Path::new("--requirement"), &pin]),
        );
    }
    archive
}

fn unpack(release: [&str; 2], stage: &Stage, folder: &str) {
    fs_err::create_dir_all(stage.path(folder)).unwrap();
    let mut tar = stage.command("tar");
    tar.current_dir(stage.path(folder)).args(["--strip-components=1", "--no-same-owner", "-xf"]);
    output_of(tar.arg(download(release)));
}

fn script(stage: &Stage) -> Value {
    let released = |file: &str| stage.read(&format!("new/{file}"));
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
    let stage = Stage::new();
    unpack(OLD, &stage, "project");
    unpack(NEW, &stage, "new");
    stage.commit("");
    let checkout = stage.checkout();

    let args = ["run", "--task", TASK, "--coder", "claude", "--reviewer", "codex"];
    let run = stage.karajan(&args, &script(&stage)).exits(0);

    for call in ["coder 1 claude", "reviewer 1 codex", "coder 2 claude", "reviewer 2 codex"] {
        assert!(run.calls().contains(call), "{:?}", run.calls());
    }
    assert!(run.prompt("coder", 1).contains("test_ttl_expire"), "the coder is told what is red");
    assert!(run.prompt("reviewer", 1).contains("test_ttl_expire"), "the reviewer sees the failure");
    assert!(run.prompt("coder", 2).contains(NOTE), "the coder gets the notes");
    assert_eq!(stage.status()["proof"], "red_green");
    for artifact in ARTIFACTS {
        assert_ne!(stage.read(&format!("project/.karajan/{artifact}")).trim(), "", "{artifact}");
    }
    assert_eq!(stage.checkout(), checkout);

    let changed = [SOURCE].into_iter().chain(TESTS);
    assert_eq!(stage.changes(), changed.map(|file| format!("M\t{file}")).collect::<Vec<_>>());
    stage.git(&["clone", "--branch", &stage.branch(), ".", "../delivered"]);
    assert_eq!(stage.read(&format!("delivered/{SOURCE}")), stage.read(&format!("new/{SOURCE}")));
    let mut pytest = stage.command("pytest");
    let summary = output_of(pytest.current_dir(stage.path("delivered")).env("PYTHONPATH", "src"));
    assert!(summary.contains(" 215 passed"), "{summary}");
}
