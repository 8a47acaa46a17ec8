//! The system's sandbox: Landlock on Linux and Seatbelt on macOS, both made from one [`Policy`].
//!
//! Start at `policy.rs`. `denial` recognises the failures that the sandbox caused, and `self_test`
//! finds out whether it works on this machine.

mod denial;
#[cfg(target_os = "linux")]
mod landlock;
mod policy;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;
mod self_test;
mod temp_folder;

use std::ffi::OsStr;
use std::io;
use std::process::{Child, Command};

pub use denial::{SandboxDenial, mentions_denial};
pub use policy::{Access, Policy};
pub use self_test::try_confinement;
pub(super) use temp_folder::TempFolder;

/// The name of this system's sandbox.
const MECHANISM: &str = if cfg!(target_os = "linux") { "landlock" } else { "seatbelt" };

/// The command that runs `program`, with no arguments yet. Start it with [`spawn`].
pub(super) fn command(program: &OsStr, policy: Option<&Policy>) -> Command {
    match policy {
        #[cfg(not(target_os = "linux"))]
        Some(policy) => seatbelt::command(program, policy),
        _ => Command::new(program),
    }
}

/// Starts a command that [`command`] made with the same policy.
pub(super) fn spawn(command: &mut Command, policy: Option<&Policy>) -> io::Result<Child> {
    match policy {
        #[cfg(target_os = "linux")]
        Some(policy) => landlock::spawn(command, policy),
        _ => command.spawn(),
    }
}
