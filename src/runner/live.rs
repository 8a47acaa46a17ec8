//! Runs suites from unit tests, where the program that would supervise them is the test binary.

#[cfg(test)]
mod launch {
    use std::io::Read;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::path::Path;
    use std::time::Duration;

    use nix::sys::signal::{Signal, killpg};
    use nix::unistd::Pid;

    use crate::error::Result;
    use crate::process::{Command, Ending, Environment, Observer, Stream};

    /// Stands in for the supervisor. The time runs out when a test makes the file `hung`.
    pub fn supervise(
        (script, args): (&str, &[String]),
        (dir, env): (&Path, &Environment),
        _: Duration,
        observer: &mut dyn Observer,
    ) -> Result<Ending> {
        let variables = Command::new("/usr/bin/env", dir).arg("-0").envs(env).output(&[])?.stdout;
        let variables = String::from_utf8_lossy(&variables);
        let mut output = tempfile::NamedTempFile::new()?;
        let file = fs_err::OpenOptions::new().append(true).open(output.path())?.into_file();
        let mut child = std::process::Command::new("/bin/sh")
            .args(["-c", script, "sh"])
            .args(args)
            .current_dir(dir)
            .env_clear()
            .envs(variables.split('\0').filter_map(|pair| pair.split_once('=')))
            .stdout(file.try_clone()?)
            .stderr(file)
            .process_group(0)
            .spawn()?;
        let ending = loop {
            if let Some(status) = child.try_wait()? {
                let signal = || Ending::Signalled(status.signal().unwrap());
                break status.code().map_or_else(signal, Ending::Exited);
            }
            if dir.join("hung").exists() {
                // The runner's main process may still be reporting the test before.
                std::thread::sleep(Duration::from_secs(2));
                killpg(Pid::from_raw(child.id().try_into().unwrap()), Signal::SIGKILL).unwrap();
                child.wait()?;
                break Ending::TimedOut;
            }
            std::thread::sleep(Duration::from_millis(10));
        };
        let mut bytes = Vec::new();
        output.read_to_end(&mut bytes)?;
        observer.output(Stream::Stdout, &bytes)?;
        Ok(ending)
    }
}

use std::path::Path;
use std::time::Duration;

pub use launch::supervise;

use super::{Selection, Site, TestReport, TestStatus, Trial, detect_all};
use crate::config::Tests;
use crate::process::Environment;
use crate::store::Log;

/// How to run a project's only suite. The command is detected unless one is given.
#[derive(Default)]
pub struct Run<'a> {
    pub command: Option<&'a str>,
    pub files: &'a [String],
    pub with_checks: bool,
    pub env: Environment,
}

impl Run<'_> {
    pub fn report(&self, root: &Path) -> TestReport {
        let site = Site { root, env: &self.env };
        let settings = Tests { command: self.command.map(String::from), ..Tests::default() };
        let [suite] = &detect_all(&site, "", &settings).unwrap()[..] else {
            panic!("not one suite")
        };
        let scratch = tempfile::tempdir().unwrap();
        let trial = Trial {
            selection: Selection::Files(self.files),
            scratch: scratch.path(),
            timeout: Duration::MAX,
            with_checks: self.with_checks,
            log: &mut Log::open(scratch.path().join("log"), 1 << 20).unwrap(),
            on_start: &|_| {},
        };
        suite.run(&site, trial).unwrap()
    }
}

/// Each case's name and result, then the load errors, the failed checks and the kind of trouble.
pub fn summary(report: &TestReport) -> String {
    let mut cases = Vec::from_iter(report.cases.iter().map(|case| match case.status {
        TestStatus::Failed => format!("{} {:?}", case.name, case.failure_kind()),
        status => format!("{} {status:?}", case.name),
    }));
    cases.sort();
    let errors = report.load_errors.iter().map(|error| format!("load: {}", error.cause()));
    let checks = report.failed_checks.iter().map(|check| format!("check: {}", check.command));
    let trouble = report.trouble.iter().map(|trouble| format!("{:?}", trouble.kind));
    cases.into_iter().chain(errors).chain(checks).chain(trouble).collect::<Vec<_>>().join(", ")
}
