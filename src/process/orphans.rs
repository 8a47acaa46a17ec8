//! Finds and ends the processes whose keeper was killed. Only on Linux.
//!
//! Each keeper sets its soft limit on file locks, which Linux does not enforce, to a number that
//! its Karajan drew at random. Every descendant inherits that mark, whatever it does to its parent,
//! session, environment or open files, and `/proc` shows it to anyone.

use std::collections::HashSet;
use std::sync::LazyLock;
use std::time::Duration;

use nix::sys::resource::rlim_t;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::descendants::{self, ProcessEntry};
use super::interrupt::{self, TICK};
use super::{Moment, keeper};

/// The range of the marks: far above any limit that someone would set, and below "unlimited".
const MARKS: std::ops::Range<rlim_t> = rlim_t::MAX / 4..rlim_t::MAX / 2;
/// When to give up on a process that SIGKILL does not end, as on a file system that hangs.
const GIVE_UP_AFTER: Duration = keeper::GRACE.saturating_mul(2);

/// The number that identifies every process which one Karajan process has supervised.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ProcessMark(pub rlim_t);

impl ProcessMark {
    /// The mark that this process gives to its keepers.
    pub fn own() -> Self {
        static OWN: LazyLock<ProcessMark> = LazyLock::new(|| {
            ProcessMark(MARKS.start + fastrand::u64(..) as rlim_t % (MARKS.end - MARKS.start))
        });
        *OWN
    }

    /// Reads a mark, or returns `None` if the text is not a number in their range.
    pub fn parse(text: &str) -> Option<Self> {
        text.trim().parse().ok().filter(|number| MARKS.contains(number)).map(Self)
    }

    /// Marks this process and all that it starts. If the hard limit is lower than the mark, they
    /// stay unmarked.
    #[cfg(target_os = "linux")]
    pub fn apply(self) {
        use nix::sys::resource::{Resource::RLIMIT_LOCKS, getrlimit, setrlimit};
        let _ = getrlimit(RLIMIT_LOCKS).and_then(|(_, hard)| setrlimit(RLIMIT_LOCKS, self.0, hard));
    }

    #[cfg(not(target_os = "linux"))]
    pub fn apply(self) {}

    /// Stops the processes that have this mark and no keeper, first with SIGTERM and then with
    /// SIGKILL. A live run is not disturbed.
    pub fn end_orphans(self) {
        let (start, mut asked) = (Moment::now(), HashSet::new());
        while start.elapsed() < GIVE_UP_AFTER {
            let is_late = start.elapsed() > keeper::GRACE || interrupt::is_repeated();
            let orphans = self.orphans();
            // A process that forks and exits during a scan leaves a child that only the next scan
            // finds.
            if orphans.is_empty() && (asked.is_empty() || self.orphans().is_empty()) {
                return;
            }
            for pid in orphans.into_iter().filter(|&pid| asked.insert(pid) || is_late) {
                let _ = kill(pid, if is_late { Signal::SIGKILL } else { Signal::SIGTERM });
            }
            std::thread::sleep(TICK);
        }
    }

    /// Whether a keeper with this mark is still at work.
    pub fn has_keepers(self) -> bool {
        living().iter().any(|process| self.is_keeper(process))
    }

    /// The marked processes without a keeper that this user may signal.
    fn orphans(self) -> Vec<Pid> {
        let mut table = living();
        // This process may itself have been started by an orphan.
        table.retain(|process| process.pid != Pid::this());
        descendants::take_subtrees(&mut table, |process| self.is_keeper(process));
        let orphans = descendants::take_subtrees(&mut table, |process| self.is_on(process.pid));
        orphans.iter().map(|process| process.pid).filter(|&pid| kill(pid, None).is_ok()).collect()
    }

    fn is_keeper(self, process: &ProcessEntry) -> bool {
        process.is_named_keeper && self.is_on(process.pid)
    }

    /// Whether the process has this mark.
    fn is_on(self, pid: Pid) -> bool {
        let limits = std::fs::read_to_string(format!("/proc/{pid}/limits")).unwrap_or_default();
        let values = limits.lines().find_map(|line| line.strip_prefix("Max file locks"));
        values.and_then(|it| Self::parse(it.split_whitespace().next()?)) == Some(self)
    }
}

/// The processes that have not ended. The list is empty on systems that have no marks.
fn living() -> Vec<ProcessEntry> {
    let table = cfg!(target_os = "linux").then(descendants::process_table);
    table.into_iter().flatten().filter(|process| !process.has_ended).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_limit_that_a_stranger_could_have_is_a_mark() {
        for limit in ["", "0", "1024", "unlimited", &rlim_t::MAX.to_string()] {
            assert_eq!(ProcessMark::parse(limit), None, "{limit}");
        }
        assert_eq!(
            ProcessMark::parse(&format!("{}\n", ProcessMark::own().0)),
            Some(ProcessMark::own())
        );
    }
}
