//! Both ways to install give a binary that needs nothing from the checkout.
//!
//! These are debug builds, so that they can reuse most of what the tests were built with.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Outcome, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// Always at the same path, or each run would leave another clone in cargo's home.
fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(SCRATCH).join(name);
    let _ = std::fs::remove_dir_all(&folder);
    fs_err::create_dir_all(&folder).unwrap();
    folder
}

#[track_caller]
fn succeed(command: &mut Command) -> Outcome {
    Outcome::from(command.output().unwrap()).exits(0)
}

/// Its results go to `folder`, so that the binary which other tests are running stays in place.
fn cargo(verb: &str, folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([verb, "--locked", "--target-dir"]).arg(folder.join("target")).current_dir(ROOT);
    cargo.env("CARGO_BUILD_BUILD_DIR", Path::new(SCRATCH).parent().unwrap());
    cargo
}

/// Cargo would take its build of a git source as current, even after that has got another commit.
fn forget_build(verbose_output: &str) {
    let rustc = verbose_output.split_once("--crate-name karajan ").unwrap().1;
    let hash = rustc.split_once("extra-filename=").unwrap().1.split(' ').next().unwrap();
    let fingerprints = Path::new(SCRATCH).with_file_name("debug/.fingerprint");
    fs_err::remove_dir_all(fingerprints.join(format!("karajan{hash}"))).unwrap();
}

/// Only by their profiles can cargo tell these builds apart, and from the checkout's: hence `strip`.
fn install_and_demonstrate(source: [&str; 2], strip: &str, folder: &Path) {
    let it = Sandbox::new(&[]);
    let profile = format!("--config=profile.dev.package.karajan.strip='{strip}'");
    let mut install = cargo("install", folder);
    install.env("CARGO_INCREMENTAL", "0").args(source).args(["--debug", &profile, "--color=never"]);
    let built = succeed(install.args(["--verbose", "--root"]).arg(&it.root));
    forget_build(&built.says("Compiling karajan v").text());
    fs_err::remove_dir_all(folder).unwrap();
    it.shell("cd ~; karajan demo").exits(0).says("games the tests").says("Accepted");
    it.shell("karajan schema").exits(0).says("max_iterations");
}

#[test]
fn from_git() {
    // The working tree as it would be committed, so that a missing file shows before it is.
    let (it, folder) = (Sandbox::new(&[]), empty_folder("install-from-git"));
    let repository = folder.join("karajan.git");
    succeed(it.program("git").args(["init", "--quiet", "--bare"]).arg(&repository));
    for args in [["add", "--all"], ["commit", "--message=Snapshot"]] {
        let mut git = it.program("git");
        git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", ROOT).current_dir(ROOT);
        succeed(git.args(args));
    }
    let url = format!("file://{}", repository.display());
    install_and_demonstrate(["--git", &url], "symbols", &folder);
}

#[test]
fn from_the_packaged_crate() {
    let folder = empty_folder("install-from-crate");
    succeed(cargo("package", &folder).args(["--allow-dirty", "--no-verify"]));
    let name = concat!("karajan-", env!("CARGO_PKG_VERSION"));
    // With -m the files are new, so that cargo does not reuse an earlier build of them.
    let archive = format!("target/package/{name}.crate");
    succeed(Command::new("tar").args(["-xzmf", &archive]).current_dir(&folder));
    install_and_demonstrate(["--path", folder.join(name).to_str().unwrap()], "debuginfo", &folder);
}
