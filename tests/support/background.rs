//! A command that is watched, and signalled, while it runs.

use std::io::{Read, Seek};
use std::process::{Child, Command};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{Outcome, Sandbox, wait_until};

/// For an agent's script: says so, then waits until [`Sandbox::release`].
pub const HOLD: &str =
    r#"touch "$stage/held"; until [ -e "$stage/released" ]; do sleep 0.02; done"#;

pub struct Background {
    child: Child,
    output: std::fs::File,
}

impl Background {
    pub fn start(mut command: Command) -> Self {
        let output = tempfile::tempfile().unwrap();
        let child = command.stdout(output.try_clone().unwrap()).stderr(output.try_clone().unwrap());
        Self { child: child.spawn().unwrap(), output }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) -> &Self {
        kill(Pid::from_raw(self.pid().try_into().unwrap()), signal).unwrap();
        self
    }

    /// Both streams are in `stdout`.
    pub fn wait(mut self) -> Outcome {
        let (code, mut stdout) = (self.child.wait().unwrap().code(), String::new());
        self.output.rewind().and_then(|()| self.output.read_to_string(&mut stdout)).unwrap();
        Outcome { code, stdout, stderr: String::new() }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Sandbox {
    pub fn start(&self, args: &[&str]) -> Background {
        Background::start(self.command(args))
    }

    /// Starts a run, and returns once an agent has come to [`HOLD`].
    pub fn run_until_held(&self, flags: &[&str]) -> Background {
        let run = self.start(&[&["run", "Add mul"], flags].concat());
        self.wait_until_held();
        run
    }

    pub fn wait_until_held(&self) {
        wait_until("an agent holds", || std::fs::remove_file(self.stage().join("held")).is_ok());
    }

    pub fn release(&self) {
        fs_err::write(self.stage().join("released"), "").unwrap();
    }

    /// The command lines of the processes that have this sandbox's environment.
    #[cfg(target_os = "linux")]
    pub fn survivors(&self) -> Vec<String> {
        let ours = format!("HOME={}\0", self.env["HOME"].display());
        let read =
            |path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
        let processes = fs_err::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        let alive = processes.filter(|process| read(process.join("environ")).contains(&ours));
        alive.map(|process| read(process.join("cmdline"))).collect()
    }

    #[cfg(not(target_os = "linux"))]
    pub fn survivors(&self) -> Vec<String> {
        let listing = Outcome::from(Command::new("ps").arg("axeww").output().unwrap()).exits(0);
        let ours = format!("HOME={}", self.env["HOME"].display());
        listing.stdout.lines().filter(|line| line.contains(&ours)).map(str::to_owned).collect()
    }
}
