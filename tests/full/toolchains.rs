//! Gives a sandbox the pinned compilers and test runners.

use std::path::Path;

use crate::support::{Sandbox, tools};

/// `jest`, `mocha` and `vitest` go into the checkout's `node_modules`; the rest on the `PATH`.
pub fn equip(sandbox: &mut Sandbox, names: &[impl AsRef<str>]) {
    // Without it, Go would compile its standard library for each sandbox.
    let go_cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-build");
    sandbox.env.insert("GOCACHE".into(), go_cache.into());
    for (name, value) in [("GOPROXY", "off"), ("GOTOOLCHAIN", "local"), ("UV_OFFLINE", "1")] {
        sandbox.env.insert(name.into(), value.into());
    }
    for name in names.iter().map(AsRef::as_ref) {
        match name {
            "jest" | "mocha" | "vitest" => install_package(&sandbox.repo, name),
            _ => drop(sandbox.link(&tools().join("bin").join(name))),
        }
    }
}

/// One package at a time: the pinned folder also holds the agents, which no test here may find.
fn install_package(project: &Path, name: &str) {
    let (pinned, modules) = (tools().join("node/node_modules"), project.join("node_modules"));
    fs_err::create_dir_all(modules.join(".bin")).unwrap();
    for path in [name.to_owned(), format!(".bin/{name}")] {
        let target = fs_err::canonicalize(pinned.join(&path)).unwrap();
        fs_err::os::unix::fs::symlink(target, modules.join(path)).unwrap();
    }
}
