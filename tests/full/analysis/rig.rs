//! A sandbox whose tests always pass, in a network that holds only the stand-in servers.

use std::path::{Path, PathBuf};

use crate::support::{Outcome, Sandbox, tools};

/// Each run has a network of its own, so they can all use one port.
pub const SERVER: &str = "http://127.0.0.1:8900";

pub type Files<'a> = &'a [(&'a str, &'a str)];

pub fn pinned(program: &str) -> PathBuf {
    let path = tools().join("bin").join(program);
    assert!(path.exists(), "{} is missing: run scripts/install-tools", path.display());
    path
}

pub fn stand_in(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/full/analysis/stand_ins").join(name)
}

pub struct Rig {
    pub it: Sandbox,
}

impl Rig {
    pub fn new() -> Self {
        let mut it = Sandbox::new(&[("karajan.toml", "tests.command = 'true'\n")]);
        fs_err::create_dir(it.root.join("server")).unwrap();
        let go_cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-cache");
        it.env.insert("GOCACHE".into(), go_cache.into());
        let mut rig = Self { it };
        for (name, value) in
            [("LANG", "C.UTF-8"), ("GOPROXY", "off"), ("CARGO_NET_OFFLINE", "true")]
        {
            rig.set(name, value);
        }
        rig
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.it.env.insert(name.into(), value.into());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.it.root.join(name)
    }

    /// Puts a pinned program on the `PATH`, with arguments that keep it off the internet.
    pub fn install(&self, program: &str, last_args: &str) {
        let launcher = format!("#!/bin/sh\nexec {:?} \"$@\" {last_args}\n", pinned(program));
        self.it.write(&format!("../bin/{program}"), launcher);
    }

    pub fn write(&self, files: Files) {
        for (name, content) in files {
            self.it.write(name, content);
        }
    }

    pub fn remove(&self, name: &str) {
        fs_err::remove_file(self.it.repo.join(name)).unwrap();
    }

    /// Makes the base out of what is there, with these further settings.
    pub fn commit(&self, settings: &str) {
        self.it.configure(settings);
    }

    pub fn verify(&self) -> Outcome {
        let mut command = self.it.program("unshare");
        command.args(["--map-root-user", "--net"]);
        command.args([pinned("python"), "-B".into(), stand_in("servers.py"), self.path("server")]);
        command.args([env!("CARGO_BIN_EXE_karajan"), "verify", "--refactor", "--json"]);
        command.output().unwrap().into()
    }

    /// Commits a base on which the tool cannot work, makes the `change`, and expects to be told
    /// `why`: as "not checked" while the tool is only detected, and as a failure once it is named.
    pub fn assert_cannot_check(&self, gate: &str, tool: &str, change: Files, why: &str) {
        self.commit("");
        self.write(change);
        assert_eq!(self.verify().exits(0).says(why).outline(tool), "not_checked");

        self.it.git(&["reset", "--hard"]);
        self.commit(&format!("[{gate}.tools.{tool}]"));
        self.write(change);
        self.verify().exits(3).says(&format!("could not check with `{tool}`")).says(why);
    }
}
