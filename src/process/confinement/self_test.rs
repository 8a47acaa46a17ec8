//! Finds out whether the system's sandbox works here, by trying it.

use std::sync::OnceLock;

use super::{Access, MECHANISM, Policy};
use crate::error::{Error, Result};
use crate::process::Command;
use crate::text;

/// A script that tries two allowed and two forbidden accesses. It uses only the shell's built-in
/// commands, so it does not depend on the `PATH`.
const SCRIPT: &str = r#"
(echo text > open/file) && echo wrote
(read -r line < open/file) && echo read
(echo text > file) 2> /dev/null && echo escaped
(read -r line < secret) 2> /dev/null && echo leaked
"#;

/// Returns the name of the system's sandbox if it works, or else the reason. The test runs once in
/// a process.
pub fn try_confinement() -> Result<&'static str> {
    static OUTCOME: OnceLock<Result<()>> = OnceLock::new();
    OUTCOME.get_or_init(self_test).clone().map(|()| MECHANISM)
}

fn self_test() -> Result<()> {
    let folder = tempfile::Builder::new().prefix("karajan-").tempdir()?;
    let (open, secret) = (folder.path().join("open"), folder.path().join("secret"));
    fs_err::create_dir(&open)?;
    fs_err::write(&secret, "text\n")?;
    let mut policy = Policy::default();
    policy.set("/dev/null", Access::Write);
    policy.set(open, Access::Write);
    policy.set(secret, Access::None);
    let mut command = Command::shell(SCRIPT, folder.path());
    command.env.confine(policy);
    let output = command.output(&[]).map_err(|error| {
        Error::failed(error.message.trim_start_matches("could not start `/bin/sh`: "))
    })?;
    let stderr = text::headline(&String::from_utf8_lossy(&output.stderr), 200);
    match String::from_utf8_lossy(&output.stdout).as_ref() {
        "wrote\nread\n" => Ok(()),
        seen if seen.starts_with("wrote\nread\n") => {
            Err(Error::failed(format!("{MECHANISM} let through what it was to refuse")))
        }
        _ => Err(Error::failed(format!("{MECHANISM} refused what it was to allow: {stderr}"))),
    }
}
