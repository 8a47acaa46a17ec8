//! Tells whether anyone but Karajan may have changed files between two moments.

use std::sync::atomic::{AtomicU64, Ordering};

static COUNT: AtomicU64 = AtomicU64::new(0);

/// A reading of the counter that goes up whenever a [`ChildActivity`] begins or ends.
///
/// A scan of the workspace stays valid for as long as two readings are equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChildActivityCounter(u64);

impl ChildActivityCounter {
    pub fn now() -> Self {
        Self(COUNT.load(Ordering::SeqCst))
    }
}

/// A guard for a supervised child's life, or for a wait in which the user may be editing files.
pub(super) struct ChildActivity;

impl ChildActivity {
    pub fn begin() -> Self {
        COUNT.fetch_add(1, Ordering::SeqCst);
        Self
    }
}

impl Drop for ChildActivity {
    fn drop(&mut self) {
        COUNT.fetch_add(1, Ordering::SeqCst);
    }
}
