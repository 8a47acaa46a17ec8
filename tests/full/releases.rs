//! `verify` on what real libraries changed from one release to the next.
//!
//! Each release is downloaded once, by its language's own client with this machine's settings.
//! `CASE=word` runs only the changes whose name contains that word.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

use crate::cases::is_picked;
use crate::support::{Outcome, Sandbox, tools};
use crate::toolchains::equip;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Releases {
    pypi: Vec<Change>,
    crates: Vec<Change>,
    npm: Vec<Change>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Change {
    name: String,
    old: String,
    new: String,
    /// The library's code, as git pathspecs.
    code: Vec<String>,
    /// Where the package's own script also runs tools that are not installed here.
    command: Option<String>,
    /// The tests that the release removed or weakened.
    #[serde(default)]
    retired: Vec<String>,
    /// The old release's tests cannot run, so red is waived.
    #[serde(default)]
    is_repair: bool,
}

/// Downloads a release into an empty folder, and returns where in it the files are.
type Download = fn(name: &str, version: &str, folder: &Path) -> PathBuf;

fn releases() -> Releases {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/full/releases.toml");
    toml::from_str(&fs_err::read_to_string(path).unwrap()).unwrap()
}

fn run(command: &mut Command) -> Outcome {
    Outcome::from(command.output().unwrap()).exits(0)
}

fn from_pypi(name: &str, version: &str, folder: &Path) -> PathBuf {
    let mut pip = Command::new(tools().join("bin/pip"));
    pip.args(["download", "--no-deps", "--no-binary", name, &format!("{name}=={version}")]);
    run(pip.current_dir(folder));
    unpack(folder)
}

fn from_crates(name: &str, version: &str, folder: &Path) -> PathBuf {
    let manifest = "[workspace]\n[package]\nname = 'user'\n[lib]\npath = 'lib.rs'\n[dependencies]";
    fs_err::write(folder.join("Cargo.toml"), format!("{manifest}\n{name} = '={version}'")).unwrap();
    let vendor = ["vendor", "--respect-source-config"];
    run(Command::new(env!("CARGO")).args(vendor).current_dir(folder));
    let files = folder.join("vendor").join(name);
    // Cargo writes it, and it is no part of the release.
    fs_err::remove_file(files.join(".cargo-checksum.json")).unwrap();
    files
}

fn from_npm(name: &str, version: &str, folder: &Path) -> PathBuf {
    run(Command::new("npm").args(["pack", &format!("{name}@{version}")]).current_dir(folder));
    unpack(folder)
}

/// The folder's one archive.
fn unpack(folder: &Path) -> PathBuf {
    let script = "mkdir files && tar --strip-components=1 --no-same-owner -C files -xf *gz";
    run(Command::new("sh").args(["-c", script]).current_dir(folder));
    folder.join("files")
}

fn fetch(download: Download, name: &str, version: &str) -> PathBuf {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("releases");
    let release = cache.join(format!("{}-{version}", name.replace('/', "-")));
    if !release.exists() {
        fs_err::create_dir_all(&cache).unwrap();
        let folder = tempfile::tempdir_in(cache).unwrap();
        fs_err::rename(download(name, version, folder.path()), &release).unwrap();
    }
    release
}

fn check_out(it: &Sandbox, release: &Path) {
    let release = shell_words::quote(release.to_str().unwrap());
    it.shell(&format!("git rm -rq --ignore-unmatch .; cp -R {release}/. .; chmod -R u+w ."))
        .exits(0);
    it.git(&["add", "--all", "--force", ":!node_modules"]);
    it.commit("Release");
}

/// Puts the old code back. A Rust file keeps the new tests at its end.
fn take_back_code(it: &Sandbox, change: &Change) {
    const TESTS: &str = "\n#[cfg(test)]\n";
    let mut diff = vec!["diff", "--name-status", "--no-renames", "main", "--"];
    diff.extend(change.code.iter().map(String::as_str));
    for (status, path) in it.git(&diff).lines().filter_map(|line| line.split_once('\t')) {
        let new = fs_err::read_to_string(it.repo.join(path)).unwrap_or_default();
        it.git(&["restore", "--source=main", "--", path]);
        if status == "M"
            && let Some((_, tests)) = new.split_once(TESTS)
        {
            it.write(path, [it.read(path).split(TESTS).next().unwrap(), TESTS, tests].concat());
        }
    }
}

fn check(change: &Change, download: Download, programs: &[&str]) -> Result<(), String> {
    let mut it = Sandbox::new(&[]);
    equip(&mut it, programs);
    it.write(".git/info/exclude", "node_modules\n");
    if let Some(command) = &change.command {
        let settings = format!("tests.command = {command:?}");
        fs_err::write(it.root.join("home/.config/karajan/config.toml"), settings).unwrap();
    }
    check_out(&it, &fetch(download, &change.name, &change.old));
    it.git(&["switch", "--quiet", "--create", "release"]);
    check_out(&it, &fetch(download, &change.name, &change.new));
    let mut args = vec!["verify", "--json"];
    args.extend(change.retired.iter().flat_map(|test| ["--retire", test]));

    let whole = it.karajan(&args);
    let verdict: Value = serde_json::from_str(&whole.stdout).unwrap_or_default();
    // Acceptance covers the secret scan, whose findings block.
    let proof = if change.is_repair { "waived" } else { "red_green" };
    if whole.code != Some(0) || verdict["proof"] != proof {
        return Err(format!("the release is not accepted:\n{}", whole.text()));
    }

    take_back_code(&it, change);
    let tests_alone = it.karajan(&args);
    let verdict: Value = serde_json::from_str(&tests_alone.stdout).unwrap_or_default();
    let fault = verdict["objections"][0]["fault"].as_str();
    if tests_alone.code != Some(1) || !matches!(fault, Some("failing" | "does_not_load")) {
        return Err(format!("its tests alone do not fail:\n{}", tests_alone.text()));
    }
    Ok(())
}

fn check_all(changes: &[Change], download: Download, programs: &[&str]) {
    let mut failures = Vec::new();
    for change in changes {
        let name = format!("{} {} to {}", change.name, change.old, change.new);
        if is_picked(&name) {
            let failure = check(change, download, programs).err();
            failures.extend(failure.map(|why| format!("=== {name}: {why}")));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn python_releases_are_accepted_and_their_tests_alone_are_not() {
    check_all(&releases().pypi, from_pypi, &["python", "python3"]);
}

#[test]
fn rust_releases_are_accepted_and_their_tests_alone_are_not() {
    check_all(&releases().crates, from_crates, &[]);
}

#[test]
fn javascript_releases_are_accepted_and_their_tests_alone_are_not() {
    check_all(&releases().npm, from_npm, &["mocha"]);
}
