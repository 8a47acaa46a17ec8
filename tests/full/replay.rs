//! `scripts/replay` judges a checkout's commits in a copy, with the copy's own code.

use std::path::Path;

use serde_json::Value;

use crate::samples::{PYTEST, Sample};
use crate::support::{Outcome, Sandbox};
use crate::toolchains::{equip, make_virtualenv};

/// Karajan does not guess this folder, so only the installation can find it.
const INSTALLED: Sample = Sample { source: ("code/calc.py", PYTEST.source.1), ..PYTEST };

/// Every file's name and checksum, those of git and of the virtual environment among them.
const CONTENTS: &str = "find . -type f -exec cksum {} + | sort";

fn project() -> Sandbox {
    let mut it = INSTALLED.project();
    equip(&mut it, &["python3"]);
    it.env.insert("KARAJAN".into(), env!("CARGO_BIN_EXE_karajan").into());
    let installed = it.repo.join("code").display().to_string();
    fs_err::write(make_virtualenv(&it).join("calc.pth"), installed).unwrap();
    it
}

fn replay(it: &Sandbox, args: &[&str]) -> Outcome {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/replay");
    it.program(script).arg(&it.repo).args(args).output().unwrap().into()
}

#[test]
fn each_commit_gets_its_verdict_and_the_checkout_is_only_read() {
    let it = project();
    INSTALLED.add_test(&it, "");
    INSTALLED.fix(&it, "");
    it.commit("Fix add");
    it.write("code/calc.py", "def add(a, b): return b + a\n").commit("Swap the terms");
    // If the copy ran the original's code, no test would pass.
    it.write("code/calc.py", "raise SystemExit(9)\n");
    let before = it.shell(CONTENTS).exits(0).stdout;

    let kept = it.root.join("kept");
    replay(&it, &["2", "--keep", kept.to_str().unwrap()])
        .exits(0)
        .says("rejected: never_red")
        .says("accepted: red_green")
        .says("1 accepted, 1 rejected, 0 with no verdict. A verdict costs")
        .never_says("but it exits");

    let read = |name: &str| fs_err::read_to_string(kept.join(name)).unwrap();
    let fix: Value = serde_json::from_str(read("verdicts.jsonl").lines().nth(1).unwrap()).unwrap();
    assert_eq!(fix["subject"], "Fix add");
    assert!(fix["suite_runs"].is_f64(), "{fix}");
    let commit = &it.git(&["rev-parse", "HEAD^"])[..12];
    assert!(read(&format!("{commit}.json")).contains("test_three"));
    assert!(read(&format!("{commit}.log")).contains("pytest"));
    assert_eq!(it.shell(CONTENTS).exits(0).stdout, before);
}

#[test]
fn a_virtualenv_outside_the_checkout_is_copied_too() {
    let mut it = project();
    let outside = it.root.join("virtualenv");
    fs_err::rename(it.repo.join(".venv"), &outside).unwrap();
    it.env.insert("VIRTUAL_ENV".into(), outside.into());
    it.write("README.md", "Adds.\n").commit("Describe it");
    it.write("code/calc.py", "raise SystemExit(9)\n");
    replay(&it, &["--commits", "HEAD", "--suite", "$VIRTUAL_ENV/bin/python -c 'import calc'"])
        .exits(0)
        .says("import calc'` takes")
        .never_says("but it exits");
}

#[test]
fn what_cannot_be_replayed_is_said() {
    let mut it = project();
    replay(&it, &["--commits", "nope"]).exits(2).says("`nope` is no commit with a parent");
    it.write("karajan.toml", "not toml").commit("Break the settings");
    it.write("README.md", "Adds.\n").commit("Describe it");
    replay(&it, &["1"]).exits(0).says("Costs are unknown").says("1 with no verdict");
    it.env.remove("KARAJAN");
    replay(&it, &[]).exits(2).says("set KARAJAN");
}
