//! Work that mostly waits for children, done side by side.

use std::thread::ScopedJoinHandle;

use super::watchdog::{self, BusyGuard};

/// Does `work` for each item in a thread of its own. The results are in the items' order.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if let [only] = items {
        return vec![work(only)];
    }
    std::thread::scope(|scope| {
        let work = &work;
        let start = |item| scope.spawn(move || watched(|| work(item)));
        let threads: Vec<_> = items.iter().map(start).collect();
        threads.into_iter().map(join).collect()
    })
}

/// Runs two functions side by side, and returns both results.
pub fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(|| watched(second));
        (first(), join(second))
    })
}

/// Does the work under the watchdog. Returns its result, and whether it saw an interrupt.
fn watched<R>(work: impl FnOnce() -> R) -> (R, bool) {
    let _working = BusyGuard::working();
    (work(), watchdog::has_noticed())
}

/// Waits for a thread. If that thread saw an interrupt, this thread counts as having seen it too.
fn join<R>(thread: ScopedJoinHandle<(R, bool)>) -> R {
    let _waiting = BusyGuard::waiting();
    let (result, has_noticed) = thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it));
    if has_noticed {
        watchdog::notice();
    }
    result
}
