//! What a release makes for people without Rust: the npm packages, the wheel and the archive.

mod launcher;
mod platforms;
mod tasks;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::support::{Outcome, Sandbox, tools};
use crate::workflows::release_scripts;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAIN_PACKAGE: &str = concat!("karajan-", env!("CARGO_PKG_VERSION"), ".tgz");
/// This machine, as npm names it.
const PLATFORM: &str = if cfg!(target_arch = "x86_64") { "linux-x64" } else { "linux-arm64" };
/// Stands for this machine's target in the archive's name.
const TARGET: &str = "some-linux-gnu";

/// The folder with the files that the release workflow's own steps make of the tests' binary.
fn release() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("release-files");
        let _ = std::fs::remove_dir_all(&folder);
        fs_err::create_dir_all(&folder).unwrap();
        let mut it = Sandbox::new(&[]);
        it.link(&tools().join("bin/python3"));
        let binary = format!("target/{TARGET}/dist/karajan");
        for (link, target) in [
            (binary.as_str(), Path::new(env!("CARGO_BIN_EXE_karajan"))),
            ("scripts", &Path::new(ROOT).join("scripts")),
            ("dist", &folder),
        ] {
            fs_err::create_dir_all(it.repo.join(link).parent().unwrap()).unwrap();
            fs_err::os::unix::fs::symlink(target, it.repo.join(link)).unwrap();
        }
        it.env.insert("TARGET".into(), TARGET.into());
        it.env.insert("GITHUB_REF_NAME".into(), format!("v{VERSION}").into());
        it.env.insert("RUNNER_TEMP".into(), it.root.join("tmp").into());
        let scripts = release_scripts("build");
        let built = scripts.iter().position(|script| script.starts_with("cargo build")).unwrap();
        scripts[built + 1..].iter().for_each(|script| drop(it.shell(script).exits(0)));
        folder
    });
    &FOLDER
}

/// Runs `scripts/packages`, with paths that count from the sandbox's checkout.
fn pack(it: &Sandbox, binary: &str, folder: &str) -> Outcome {
    let mut script = it.program(Path::new(ROOT).join("scripts/packages"));
    let path = std::env::join_paths([tools().join("bin").as_path(), "/usr/bin".as_ref()]).unwrap();
    script.env("PATH", path).args([binary, folder]).output().unwrap().into()
}

/// cargo-binstall itself is in none of the registries as a program, so its templates are filled in
/// here.
#[test]
fn the_templates_of_binstall_name_the_archive_and_the_binary_in_it() {
    let manifest: toml::Value = toml::from_str(include_str!("../../Cargo.toml")).unwrap();
    let settings = &manifest["package"]["metadata"]["binstall"];
    let fill = |key: &str| {
        let values = [("name", "karajan"), ("bin", "karajan"), ("version", VERSION)];
        let values = values.into_iter().chain([("target", TARGET), ("binary-ext", "")]);
        values.fold(settings[key].as_str().unwrap().to_owned(), |text, (name, value)| {
            text.replace(&format!("{{ {name} }}"), value)
        })
    };
    let (url, binary) = (fill("pkg-url"), fill("bin-dir"));
    let file = url.strip_prefix(&format!("{{ repo }}/releases/download/v{VERSION}/")).unwrap();
    assert_eq!(fill("pkg-fmt"), "tgz");
    let mut it = Sandbox::new(&[]);
    it.env.insert("ARCHIVE".into(), release().join(file).into());
    it.shell(&format!(r#"tar -xzf "$ARCHIVE"; ./{binary} --version; ls karajan-v*/*"#))
        .exits(0)
        .says(&format!("karajan {VERSION}"))
        .says("LICENSE-MIT")
        .says("karajan-run.1")
        .says("_karajan");
}
