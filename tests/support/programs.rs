//! The programs that a test may find on its `PATH`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Never reachable from a test: they hold the developer's logins, or ask a server.
const HIDDEN: &[&str] = &[
    "aider",
    "claude",
    "codex",
    "copilot",
    "gemini",
    "kimi",
    "opencode",
    "qwen",
    "gh",
    "karajan",
    "bandit",
    "cargo-audit",
    "gitleaks",
    "osv-scanner",
    "pip-audit",
    "semgrep",
    "sonar-scanner",
];

/// Wherever the developer keeps them.
const NEEDED: &[&str] = &["git", "git-lfs", "node", "npm", "npx"];

/// A folder of links to the system's programs and the Rust toolchain, without the hidden ones.
pub fn system_programs() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("system-programs");
        fs_err::create_dir_all(&folder).unwrap();
        let toolchain = Path::new(env!("CARGO")).with_file_name("");
        let listed = [toolchain.as_path(), "/usr/bin".as_ref(), "/bin".as_ref()]
            .into_iter()
            .flat_map(|dir| fs_err::read_dir(dir).unwrap().flatten().map(|entry| entry.path()));
        for program in NEEDED.iter().filter_map(|name| which::which(name).ok()).chain(listed) {
            let name = program.file_name().unwrap();
            if !HIDDEN.iter().any(|hidden| name == *hidden) {
                // The first of a name wins, and an earlier test may have linked it.
                let _ = std::os::unix::fs::symlink(&program, folder.join(name));
            }
        }
        folder
    });
    &FOLDER
}

/// Where `scripts/install-tools` puts the pinned outside tools.
pub fn tools() -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools");
    assert!(folder.is_dir(), "the outside tools are missing: run the tests with scripts/test");
    folder
}
