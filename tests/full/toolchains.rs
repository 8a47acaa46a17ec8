//! Gives a sandbox the pinned compilers and test runners.

use std::path::{Path, PathBuf};

use crate::support::{Outcome, Sandbox, tools};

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

/// Makes a `.venv` in the checkout that has the pinned pytest. Returns its `site-packages`.
pub fn make_virtualenv(sandbox: &Sandbox) -> PathBuf {
    let python = tools().join("bin/python");
    let venv = sandbox.program(&python).args(["-m", "venv", "--without-pip", ".venv"]).output();
    Outcome::from(venv.unwrap()).exits(0);
    let packages_of = |python: &Path| {
        let script = "import site; print(site.getsitepackages()[0], end='')";
        let output = sandbox.program(python).args(["-c", script]).output().unwrap();
        Outcome::from(output).exits(0).stdout
    };
    let own = sandbox.repo.join(".venv/bin/python");
    let packages = PathBuf::from(packages_of(&own));
    fs_err::write(packages.join("pinned.pth"), packages_of(&python)).unwrap();
    let launcher = format!("#!{}\nimport pytest\nraise SystemExit(pytest.main())\n", own.display());
    sandbox.write(".venv/bin/pytest", launcher);
    packages
}
