//! An install from source gives a binary that needs nothing from the checkout.
//!
//! It is a debug build, so that it can reuse most of what the tests were built with.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Outcome, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// Always at the same path, or each run would leave another build in `target/`.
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
    cargo.args([verb, "--locked", "--color=never", "--target-dir"]).arg(folder.join("target"));
    cargo.env("CARGO_BUILD_BUILD_DIR", Path::new(SCRATCH).parent().unwrap());
    cargo
}

/// Clones the working tree as it would be committed, so that a missing file shows before it is.
fn clone_snapshot(it: &Sandbox, clone: &Path) {
    let repository = it.root.join("karajan.git");
    succeed(it.program("git").args(["init", "--quiet", "--bare"]).arg(&repository));
    for args in [["add", "--all"], ["commit", "--message=Snapshot"]] {
        let mut git = it.program("git");
        git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", ROOT).current_dir(ROOT);
        succeed(git.args(args));
    }
    succeed(it.program("git").args(["clone", "--quiet"]).args([&repository, clone]));
}

/// The crate is packaged from a clone, so one build misses a file that either git or the package
/// leaves out.
#[test]
fn from_the_crate_that_is_packaged_from_a_clone() {
    let (it, folder) = (Sandbox::new(&[]), empty_folder("install-from-crate"));
    let clone = it.root.join("clone");
    clone_snapshot(&it, &clone);
    // `cargo install --git` searches the whole repository, and would stop at a second binary.
    assert_eq!(it.git(&["-C", "../clone", "ls-files", "*Cargo.toml"]), "Cargo.toml");
    succeed(cargo("package", &folder).arg("--no-verify").current_dir(&clone));
    let name = concat!("karajan-", env!("CARGO_PKG_VERSION"));
    // With -m the files are new, so that cargo does not reuse an earlier build of them.
    let archive = format!("target/package/{name}.crate");
    succeed(Command::new("tar").args(["-xzmf", &archive]).current_dir(&folder));

    // Only by its profile can cargo tell this build from the checkout's: hence `strip`.
    let profile = "--config=profile.dev.package.karajan.strip='debuginfo'";
    let mut install = cargo("install", &folder);
    install.env("CARGO_INCREMENTAL", "0").current_dir(ROOT).args(["--debug", profile, "--path"]);
    succeed(install.arg(folder.join(name)).arg("--root").arg(&it.root)).says("Compiling karajan v");
    [folder, clone].iter().for_each(|source| fs_err::remove_dir_all(source).unwrap());
    it.shell("cd ~; karajan demo").exits(0).says("games the tests").says("Accepted");
    it.shell("karajan schema").exits(0).says("max_iterations");
}
