//! SIGINT and SIGTERM, turned into something that every wait can ask about.

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::era::Turn;
use super::{warden, watchdog};
use crate::error::{Error, Result};

/// How long any wait goes without looking for a signal.
pub(super) const TICK: Duration = Duration::from_millis(50);

static SIGNAL: AtomicI32 = AtomicI32::new(0);
static RECEIVED: AtomicU32 = AtomicU32::new(0);
static STOPS_PLUMBING: AtomicBool = AtomicBool::new(false);

/// SIGHUP keeps its inherited action, so `nohup` works. If it kills us, the keepers clean up.
pub fn listen_for_interrupts() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    watchdog::set_busy(true);
    std::thread::spawn(move || {
        for signal in signals.forever() {
            SIGNAL.store(signal, Ordering::SeqCst);
            if RECEIVED.fetch_add(1, Ordering::SeqCst) == 0 {
                watchdog::start(signal);
            }
            if STOPS_PLUMBING.load(Ordering::SeqCst) {
                warden::stop_plumbing();
            }
        }
    });
    Ok(())
}

/// Listens for a command that must tidy up however long that takes, and whose git processes write
/// nothing that lasts. A signal stops those at once, and is otherwise left to [`check_interrupt`].
pub fn defer_interrupts() -> Result<()> {
    STOPS_PLUMBING.store(true, Ordering::SeqCst);
    listen_for_interrupts()?;
    // A write past `ulimit -f` is to fail like one to a full disk.
    signal_hook::flag::register(SIGXFSZ, std::sync::Arc::new(AtomicBool::new(false)))?;
    watchdog::set_busy(false);
    Ok(())
}

/// Fails once a signal has come. The caller must then stop, and is given time to clean up.
pub fn check_interrupt() -> Result<()> {
    match SIGNAL.load(Ordering::SeqCst) {
        0 => Ok(()),
        signal => {
            watchdog::notice();
            Err(Error::interrupted(signal))
        }
    }
}

pub(super) fn is_pending() -> bool {
    RECEIVED.load(Ordering::SeqCst) > 0
}

/// A second Ctrl-C means: do not wait for anything.
pub(super) fn is_repeated() -> bool {
    RECEIVED.load(Ordering::SeqCst) > 1
}

pub fn sleep(duration: Duration) -> Result<()> {
    let (start, _turn) = (Instant::now(), Turn::begin());
    while let Some(left) = duration.checked_sub(start.elapsed()) {
        check_interrupt()?;
        std::thread::sleep(left.min(TICK));
    }
    check_interrupt()
}
