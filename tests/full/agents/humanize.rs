//! A real fix in a package that cannot be imported without a generated file that git ignores.
//!
//! humanize 4.12.0 gives `naturalsize(1.5)` as "1.5 Bytes". 4.12.1 mended that.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::calculator::{approval, says};
use super::model::{self, karajan};
use crate::support::{Outcome, Sandbox, tools};
use crate::toolchains::make_virtualenv;

const RELEASE: &str = "humanize==4.12.0 \
    --hash=sha256:87ff7b43591370b12a1d103c9405849d911d4b039ed22d80b718b62c76eec8a3";
/// What its tests and their settings import, besides pytest. These wheels fit any platform.
const DEPENDENCIES: &str = "\
coverage==7.10.7 \
    --hash=sha256:f7941f6f2fe6dd6807a1208737b8a0cbcf1cc6d7b07d24998ad2d63590868260
freezegun==1.5.1 \
    --hash=sha256:bf111d7138a8abe55ab48a71755673dbaa4ab87f4cff5634a4442dfec34c15f1
python-dateutil==4.0.0 \
    --hash=sha256:a5e246f79eb80475e691bf93862cead98decd8a498cf53ba0516fcdc0f50dc1c
tzdata==2026.6 \
    --hash=sha256:0a10eec6e13ef16b627fabed9a5f2ba61a62b1c67f327305f4e7e412a70b4aec
";

const TASK: &str = "naturalsize() must give whole bytes for a float below one kilobyte";
const SOURCE: &str = "src/humanize/filesize.py";
const TESTS: &str = "tests/test_filesize.py";
const VERSION_FILE: &str = "src/humanize/_version.py";

/// The last case passes on the old source too.
const NEW_TEST: &str = r#"

@pytest.mark.parametrize(
    "value, gnu, expected",
    [(2.5, False, "2 Bytes"), (2.5, True, "2B"), (2500.5, False, "2.5 kB")],
    ids=["decimal", "gnu", "large"],
)
def test_bytes_are_whole(value: float, gnu: bool, expected: str) -> None:
    assert humanize.naturalsize(value, gnu=gnu) == expected
"#;

/// Runs `pip VERB… FOLDER` on the pins, once, with this machine's own settings. Returns the folder.
fn fetch(name: &str, pins: &str, verb: &[&str]) -> PathBuf {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let kept = cache.join(name);
    if !kept.exists() {
        let folder = tempfile::tempdir_in(cache).unwrap();
        fs_err::write(folder.path().join("pins.txt"), pins).unwrap();
        let mut pip = Command::new(tools().join("bin/pip"));
        pip.args(verb).args(["files", "--no-deps", "--requirement=pins.txt"]);
        Outcome::from(pip.current_dir(&folder).output().unwrap()).exits(0);
        fs_err::rename(folder.path().join("files"), &kept).unwrap();
    }
    kept
}

/// The release as a developer has it: committed, and installed in `.venv` as editable.
fn checkout() -> Sandbox {
    let release =
        fetch("humanize-4.12.0", RELEASE, &["download", "--no-binary=humanize", "--dest"]);
    let dependencies = fetch("humanize-4.12.0-needs", DEPENDENCIES, &["install", "--target"]);
    let it = model::sandbox(&[]);
    it.write("../release.tar.gz", fs_err::read(release.join("humanize-4.12.0.tar.gz")).unwrap());
    it.shell("tar --strip-components=1 --no-same-owner -xf ../release.tar.gz").exits(0);
    // The archive also has compiled translations, which a clone and its installation do not.
    it.shell("find src -name '*.mo' -delete").exits(0);
    it.commit("Release 4.12.0");
    let paths = format!("{}\n{}\n", dependencies.display(), it.repo.join("src").display());
    fs_err::write(make_virtualenv(&it).join("humanize.pth"), paths).unwrap();
    it
}

fn script(it: &Sandbox) -> Value {
    let rewrites = |file: &str, content: String| {
        let actions = [json!({"read": file}), json!({"write": file, "content": content})];
        json!([{"actions": actions, "text": "Done."}])
    };
    let branch = "    if abs_bytes < base:\n";
    let fixed = it.read(SOURCE).replace(branch, &format!("{branch}        bytes_ = int(bytes_)\n"));
    json!({
        "triage": [says(json!({"route": "simple_fix", "complexity": "low", "reason": "A bug."}))],
        "test-writer": rewrites(TESTS, it.read(TESTS) + NEW_TEST),
        "coder": rewrites(SOURCE, fixed),
        "reviewer": [approval()],
    })
}

#[test]
fn a_fix_of_humanize_reports_exactly_the_tests_that_were_red() {
    let it = checkout();
    assert_eq!(it.git(&["check-ignore", VERSION_FILE]), VERSION_FILE);
    let before = it.checkout();

    let args = ["run", "--task", TASK, "--coder", "claude", "--reviewer", "codex"];
    let (run, requests) = karajan(&it, &args, &script(&it));
    run.exits(0).says("2 tests went from red to green");
    let calls = ["coder 1 claude", "reviewer 1 codex", "test-writer 1 claude", "triage 1 claude"];
    assert_eq!(requests.calls(), calls.map(String::from).into());
    assert_eq!(it.checkout(), before);
    assert_eq!(it.delivered_paths(), [SOURCE, TESTS]);

    let evidence = it.karajan(&["report", "--json"]).exits(0).json()["evidence"].clone();
    let red = ["decimal", "gnu"].map(|case| format!("{TESTS}::test_bytes_are_whole[{case}]"));
    assert_eq!(evidence["red_green"], json!(red));
    assert_eq!(evidence["old_failures"], json!([]));
    assert_eq!(evidence["generated"], json!([VERSION_FILE]));

    // The workspace ran what the user's own command runs in the checkout.
    it.karajan(&["apply"]).exits(0);
    it.shell(".venv/bin/pytest --color=no")
        .exits(0)
        .says(&format!(" {} passed", evidence["passed"]));
}
