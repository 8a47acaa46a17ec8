//! The last resort after an interrupt: ends Karajan if a computation of its own keeps it going.
//!
//! Every wait checks for a signal, and then the run ends in good order. A long computation may
//! never check. Being ended here is like being killed: the keepers stop every child, and the run
//! can resume.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::Moment;
use super::interrupt::TICK;
use crate::error::Error;

/// How long a thread may go on working after a signal that it has not seen.
const TIME_TO_NOTICE: Duration = Duration::from_millis(700);

/// The number of threads that are at work, wait for no child, and have not seen the signal.
static BUSY: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_BUSY: Cell<bool> = const { Cell::new(false) };
    static HAS_NOTICED: Cell<bool> = const { Cell::new(false) };
}

/// Sets whether this thread is watched, and returns whether it was.
pub(super) fn set_busy(is_busy: bool) -> bool {
    let is_busy = is_busy && !HAS_NOTICED.get();
    let was_busy = IS_BUSY.replace(is_busy);
    if is_busy && !was_busy {
        BUSY.fetch_add(1, Ordering::SeqCst);
    } else if was_busy && !is_busy {
        BUSY.fetch_sub(1, Ordering::SeqCst);
    }
    was_busy
}

/// Records that this thread has seen the signal, so that it may take its time to clean up.
pub(super) fn notice() {
    HAS_NOTICED.set(true);
    set_busy(false);
}

pub(super) fn has_noticed() -> bool {
    HAS_NOTICED.get()
}

/// A guard that sets whether this thread is watched, and restores the earlier state when dropped.
pub(super) struct BusyGuard {
    was_busy: bool,
}

impl BusyGuard {
    /// Has the thread watched while it computes.
    pub fn working() -> Self {
        Self { was_busy: set_busy(true) }
    }

    /// Exempts the thread while it waits for a child or another thread, so that git is never left
    /// halfway through a write.
    pub fn waiting() -> Self {
        Self { was_busy: set_busy(false) }
    }
}

impl Drop for BusyGuard {
    fn drop(&mut self) {
        set_busy(self.was_busy);
    }
}

/// Starts to watch, once `signal` has come.
pub(super) fn start(signal: i32) {
    std::thread::spawn(move || {
        let mut unnoticed = Duration::ZERO;
        while unnoticed < TIME_TO_NOTICE {
            let start = Moment::now();
            std::thread::sleep(TICK);
            if BUSY.load(Ordering::SeqCst) > 0 {
                unnoticed += start.elapsed();
            }
        }
        let error = Error::interrupted(signal);
        // The usual handle is bypassed, since the busy thread may hold its lock.
        let _ =
            nix::unistd::write(std::io::stderr(), format!("error: {}\n", error.message).as_bytes());
        std::process::exit(error.exit_code().into());
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_is_watched_unless_it_waits_or_has_seen_the_signal() {
        let _working = BusyGuard::working();
        let waiting = BusyGuard::waiting();
        assert!(!IS_BUSY.get());
        drop(waiting);
        assert!(IS_BUSY.get());
        crate::process::side_by_side(&[false, true], |&notices| {
            assert!(IS_BUSY.get());
            notices.then(notice)
        });
        assert!(!IS_BUSY.get(), "the error that a worker returns is on its way up");
    }
}
