//! Starts runners from unit tests, where the program that would supervise them is the test binary.

use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::error::Result;
use crate::process::{Command, Ending, Observer, Stream};
use crate::runner::SuiteContext;

/// Stands in for the supervisor. The time runs out when a test makes the file `hung`.
pub fn supervise(
    script: &str,
    args: &[String],
    context: &SuiteContext,
    _: Duration,
    observer: &mut dyn Observer,
) -> Result<Ending> {
    let (dir, env) = (&context.working_dir(), &context.env);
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
