//! Turns SIGINT, SIGTERM and SIGHUP into a flag that every wait checks.

use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::child_activity::ChildActivity;
use super::package_manager::{self, SignalCopies};
use super::{reaper, watchdog};
use crate::error::{Error, Result};

/// How long any wait goes without looking for a signal.
pub(super) const TICK: Duration = Duration::from_millis(50);

/// The number of the latest signal, or 0 if none has come.
static SIGNAL: AtomicI32 = AtomicI32::new(0);
/// How many signals have come. SIGHUP is not counted, since a terminal that closes sends several.
static RECEIVED: AtomicU32 = AtomicU32::new(0);
/// Whether a signal stops git's plumbing at once. See [`defer_interrupts`].
static STOPS_PLUMBING: AtomicBool = AtomicBool::new(false);

/// Starts to catch the signals. A SIGHUP that is ignored stays ignored, so that `nohup` works.
pub fn listen_for_interrupts() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    if hangup_would_kill() {
        signals.add_signal(SIGHUP)?;
    }
    watchdog::set_busy(true);
    package_manager::hang_up_when_gone();
    std::thread::spawn(move || {
        let mut copies = SignalCopies::new();
        for signal in signals.forever().filter(|_| !copies.is_copy(Instant::now())) {
            RECEIVED.fetch_add((signal != SIGHUP).into(), Ordering::SeqCst);
            if SIGNAL.swap(signal, Ordering::SeqCst) == 0 {
                watchdog::start(signal);
            }
            if STOPS_PLUMBING.load(Ordering::SeqCst) {
                reaper::stop_plumbing();
            }
        }
    });
    Ok(())
}

/// Whether SIGHUP is not ignored. Asking `sigaction` would take unsafe code, so where `/proc` does
/// not say, a shell that inherits the action tries it on itself.
fn hangup_would_kill() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    if let Some(ignored) = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
        return ignored & (1 << (SIGHUP - 1)) == 0;
    }
    let mut shell = std::process::Command::new("/bin/sh");
    let trial = shell.args(["-c", "kill -s HUP $$"]).env_clear().output();
    trial.is_ok_and(|trial| trial.status.signal() == Some(SIGHUP))
}

/// Like [`listen_for_interrupts`], for a command that must clean up however long that takes, and
/// whose git processes write nothing that lasts. A signal stops those git processes at once, and is
/// otherwise left to [`check_interrupt`].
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
    if !is_pending() {
        return Ok(());
    }
    watchdog::notice();
    Err(Error::interrupted(SIGNAL.load(Ordering::SeqCst)))
}

thread_local! {
    static IS_CLEANING_UP: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
    /// The value of [`RECEIVED`] up to which this thread overlooks signals, if it does.
    static OVERLOOKED: std::cell::Cell<Option<u32>> = const { std::cell::Cell::new(None) };
}

/// Runs `work` as if no signal had come so far, so that it can start a child after an interrupt. A
/// further signal stops it in the usual way.
pub fn despite_interrupt<T>(work: impl FnOnce() -> T) -> T {
    let received = check_interrupt().is_err().then(|| RECEIVED.load(Ordering::SeqCst));
    let before = OVERLOOKED.replace(received);
    let result = work();
    OVERLOOKED.set(before);
    result
}

/// Runs `work`, which saves the user's files and so has to go on after a signal.
pub fn clean_up<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_CLEANING_UP.replace(true);
    let result = work();
    IS_CLEANING_UP.set(before);
    result
}

/// Like [`check_interrupt`], but inside [`clean_up`] it fails only after a second signal.
pub fn check_interrupt_outside_clean_up() -> Result<()> {
    if IS_CLEANING_UP.get() && !is_repeated() { Ok(()) } else { check_interrupt() }
}

/// Whether a signal has come.
pub(super) fn is_pending() -> bool {
    SIGNAL.load(Ordering::SeqCst) != 0
        && OVERLOOKED.get().is_none_or(|count| RECEIVED.load(Ordering::SeqCst) > count)
}

/// Whether a second signal has come, which means that nothing should be waited for.
pub(super) fn is_repeated() -> bool {
    RECEIVED.load(Ordering::SeqCst) > 1 + OVERLOOKED.get().unwrap_or(0)
}

/// Sleeps, and fails as soon as a signal comes.
pub fn sleep(duration: Duration) -> Result<()> {
    let (start, _activity) = (Instant::now(), ChildActivity::begin());
    while let Some(left) = duration.checked_sub(start.elapsed()) {
        check_interrupt()?;
        std::thread::sleep(left.min(TICK));
    }
    check_interrupt()
}
