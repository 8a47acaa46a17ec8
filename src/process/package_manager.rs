//! What Karajan does about a package manager that stands between it and the user.
//!
//! Such a program passes on the Ctrl-C that Karajan has already had from the terminal. It may also
//! start Karajan through a shell that passes on nothing, and it leaves Karajan running when it is
//! killed. The launcher in Karajan's own package says in a variable when this applies.

use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getppid};

use super::interrupt::{self, TICK};

/// Set if a package manager is among Karajan's ancestors. The value is [`ONLY_FOR_KARAJAN`] if its
/// one job is to run Karajan.
pub(super) const VARIABLE: &str = "KJ_PACKAGE_MANAGER";
const ONLY_FOR_KARAJAN: &str = "parent";
/// How soon after a signal a second one is taken for a package manager's copy of it.
const COPY_TIME: Duration = Duration::from_millis(250);

/// Tells a signal from a package manager's copy of it. The copy would count as a second Ctrl-C,
/// which cuts the clean-up short.
pub(super) struct SignalCopies {
    are_expected: bool,
    last_original: Option<Instant>,
}

impl SignalCopies {
    pub fn new() -> Self {
        Self { are_expected: std::env::var_os(VARIABLE).is_some(), last_original: None }
    }

    /// Whether the signal that arrives at `now` is a copy of the one before.
    pub fn is_copy(&mut self, now: Instant) -> bool {
        let is_soon = self.last_original.is_some_and(|last| now - last < COPY_TIME);
        if self.are_expected && is_soon {
            tracing::debug!("took a signal for the package manager's copy of the one before");
            return true;
        }
        self.last_original = Some(now);
        false
    }
}

/// Sends Karajan SIGHUP when the package manager that runs it has gone, if one does.
pub(super) fn hang_up_when_gone() {
    if std::env::var_os(VARIABLE).is_none_or(|value| value != ONLY_FOR_KARAJAN) {
        return;
    }
    let at_start = starters();
    std::thread::spawn(move || {
        while starters() == at_start {
            std::thread::sleep(2 * TICK);
        }
        tracing::debug!("the package manager that started Karajan has gone");
        if !interrupt::is_pending() {
            let _ = kill(Pid::this(), Signal::SIGHUP);
        }
    });
}

/// Karajan's parent, and that one's parent if the first is only a shell. A process gets a new
/// parent as soon as its own dies. macOS has no `/proc`, and its shell does not stay in between.
fn starters() -> (Pid, Option<String>) {
    let parent = getppid();
    let program = std::fs::canonicalize(format!("/proc/{parent}/exe")).ok();
    let shell = program.filter(|it| std::fs::canonicalize("/bin/sh").is_ok_and(|sh| sh == *it));
    let status = shell.and_then(|_| std::fs::read_to_string(format!("/proc/{parent}/status")).ok());
    let line = status.and_then(|it| it.lines().find(|it| it.starts_with("PPid:")).map(Into::into));
    (parent, line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_under_a_package_manager_is_a_prompt_second_signal_a_copy() {
        let start = Instant::now();
        let copies = |are_expected| {
            let mut copies = SignalCopies { are_expected, last_original: None };
            [0, 5, 200, 300, 305].map(|time| copies.is_copy(start + Duration::from_millis(time)))
        };
        assert_eq!(copies(true), [false, true, true, false, true]);
        assert_eq!(copies(false), [false; 5]);
    }
}
