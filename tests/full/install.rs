//! Both ways to install give a binary that needs nothing from the checkout.
//!
//! These are debug builds that share the dependencies which the tests were built with.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Outcome, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// Always at the same path, or each run would leave another build behind.
fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(SCRATCH).join(name);
    let _ = std::fs::remove_dir_all(&folder);
    fs_err::create_dir_all(&folder).unwrap();
    folder
}

#[track_caller]
fn succeed(command: &mut Command) {
    Outcome::from(command.output().unwrap()).exits(0);
}

/// Its results go to `folder`, so that the binary which other tests are running stays in place.
fn cargo(verb: &str, folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([verb, "--locked", "--target-dir"]).arg(folder.join("target")).current_dir(ROOT);
    cargo.env("CARGO_BUILD_BUILD_DIR", Path::new(SCRATCH).parent().unwrap());
    cargo
}

fn install_and_demonstrate(source: [&str; 2], folder: &Path) {
    let it = Sandbox::new(&[]);
    // A profile of its own keeps cargo from taking this build for the checkout's.
    let profile = "--config=profile.dev.package.karajan.strip=true";
    let mut install = cargo("install", folder);
    install.env("CARGO_INCREMENTAL", "0").args(source).args(["--debug", profile, "--root"]);
    succeed(install.arg(&it.root));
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
        // The same files make the same commit, whose checkout cargo has already.
        git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "@0 +0000")));
        succeed(git.args(args));
    }
    install_and_demonstrate(["--git", &format!("file://{}", repository.display())], &folder);
}

#[test]
fn from_the_packaged_crate() {
    let folder = empty_folder("install-from-crate");
    succeed(cargo("package", &folder).args(["--allow-dirty", "--no-verify"]));
    let name = concat!("karajan-", env!("CARGO_PKG_VERSION"));
    // With -m the files are new, so that cargo does not reuse an earlier build of them.
    let archive = format!("target/package/{name}.crate");
    succeed(Command::new("tar").args(["-xzmf", &archive]).current_dir(&folder));
    install_and_demonstrate(["--path", folder.join(name).to_str().unwrap()], &folder);
}
