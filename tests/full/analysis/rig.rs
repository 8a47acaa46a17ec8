//! A repository, a `PATH` with only the programs that a test asks for, and no way out to a network.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// Each run has a network of its own, so they can all use one port.
pub const SERVER: &str = "http://127.0.0.1:8900";

pub type Files<'a> = &'a [(&'a str, &'a str)];

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn pinned(program: &str) -> PathBuf {
    let path = checkout().join(".tools/bin").join(program);
    assert!(path.exists(), "{} is missing: run scripts/install-tools", path.display());
    path
}

pub fn stand_in(name: &str) -> PathBuf {
    checkout().join("tests/full/analysis/stand_ins").join(name)
}

pub struct Rig {
    folder: TempDir,
    pub env: Vec<(&'static str, String)>,
}

pub struct Outcome {
    pub code: i32,
    pub report: Value,
    pub printed: String,
}

impl Rig {
    pub fn new() -> Self {
        let rig = Self { folder: tempfile::tempdir().unwrap(), env: Vec::new() };
        for folder in ["bin", "home", "project", "server"] {
            fs_err::create_dir(rig.path(folder)).unwrap();
        }
        for program in ["git", "node", "sh", "uname"] {
            rig.link(&which::which(program).unwrap());
        }
        rig.run("git", &["init", "--initial-branch=main"]);
        rig
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn link(&self, program: &Path) {
        symlink(program, self.path("bin").join(program.file_name().unwrap())).unwrap();
    }

    /// Puts a pinned program on the `PATH`, with arguments that keep it off the internet.
    pub fn install(&self, program: &str, last_args: &str) {
        let launcher = self.path("bin").join(program);
        let target = shell_words::quote(pinned(program).to_str().unwrap()).into_owned();
        fs_err::write(&launcher, format!("#!/bin/sh\nexec {target} \"$@\" {last_args}\n")).unwrap();
        fs_err::set_permissions(launcher, std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The toolchain's own programs, since rustup's proxies look in the real home.
    pub fn install_rust(&self) {
        let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
        let bin = Path::new(str::from_utf8(&sysroot).unwrap().trim()).join("bin");
        for program in ["cargo", "rustc", "cargo-clippy", "clippy-driver"] {
            self.link(&bin.join(program));
        }
    }

    /// Paths are from the project's folder.
    pub fn write(&self, files: Files) {
        for (name, content) in files {
            let path = self.path("project").join(name);
            fs_err::create_dir_all(path.parent().unwrap()).unwrap();
            fs_err::write(path, content).unwrap();
        }
    }

    pub fn remove(&self, name: &str) {
        fs_err::remove_file(self.path("project").join(name)).unwrap();
    }

    /// Makes the base out of what is there, with these settings. Its tests always pass.
    pub fn commit(&self, settings: &str) {
        self.write(&[("karajan.toml", &format!("tests.command = 'true'\n{settings}"))]);
        self.run("git", &["add", "--all"]);
        self.run("git", &["-c", "user.name=T", "-c", "user.email=t@localhost", "commit", "-mBase"]);
    }

    pub fn run(&self, program: impl AsRef<Path>, args: &[&str]) {
        let output = self.command(program.as_ref()).args(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {output:?}");
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("project")).stdin(Stdio::null()).env_clear();
        command.env("PATH", self.path("bin")).env("HOME", self.path("home"));
        command.envs([("LANG", "C.UTF-8"), ("GOPROXY", "off"), ("CARGO_NET_OFFLINE", "true")]);
        command.env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-cache"));
        command.envs(self.env.iter().cloned());
        command
    }

    pub fn verify(&self) -> Outcome {
        self.karajan(&["verify", "--refactor", "--json"])
    }

    pub fn karajan(&self, args: &[&str]) -> Outcome {
        let output = (self.command(&which::which("unshare").unwrap()))
            .args(["--map-root-user", "--net"])
            .args([pinned("python"), "-B".into(), stand_in("servers.py"), self.path("server")])
            .arg(env!("CARGO_BIN_EXE_karajan"))
            .args(args)
            .output()
            .unwrap();
        Outcome {
            code: output.status.code().unwrap(),
            report: serde_json::from_slice(&output.stdout).unwrap_or_default(),
            printed: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
        }
    }

    /// Commits a base on which the tool cannot work, makes the `change`, and expects to be told
    /// `why`: as "not checked" while the tool is only detected, and as a failure once it is named.
    pub fn assert_cannot_check(&self, gate: &str, tool: &str, change: Files, why: &str) {
        self.commit("");
        self.write(change);
        let outcome = self.verify().exits(0);
        assert_eq!(outcome.check(tool)["status"], "not_checked", "{}", outcome.printed);
        assert!(
            outcome.check(tool)["reason"].as_str().unwrap().contains(why),
            "{}",
            outcome.printed
        );

        self.run("git", &["reset", "--hard"]);
        self.run("git", &["clean", "--force", "-d"]);
        self.commit(&format!("[{gate}.tools.{tool}]"));
        self.write(change);
        self.verify().exits(3).says(&format!("could not check with `{tool}`")).says(why);
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.printed);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.printed.contains(words), "no {words:?} in {}", self.printed);
        self
    }

    #[track_caller]
    pub fn check(&self, name: &str) -> &Value {
        let gates = ["quality", "security"].map(|gate| self.report[gate].as_array());
        let found = gates.into_iter().flatten().flatten().find(|check| check["name"] == name);
        found.unwrap_or_else(|| panic!("no check {name} in {}", self.printed))
    }

    /// The status, then each finding as `rule file:line`, in brackets unless it blocks.
    #[track_caller]
    pub fn outline(&self, name: &str) -> String {
        let describe = |finding: &Value| {
            let file = finding["file"].as_str().map(|file| format!(" {file}")).unwrap_or_default();
            let line = finding["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
            let text = format!("{}{file}{line}", finding["rule"].as_str().unwrap());
            if finding["blocking"] == true { format!(", {text}") } else { format!(", ({text})") }
        };
        let check = self.check(name);
        let findings: String = check["findings"].as_array().unwrap().iter().map(describe).collect();
        format!("{}{findings}", check["status"].as_str().unwrap())
    }
}
