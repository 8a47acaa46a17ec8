//! Tells whether anyone else has had a turn at the files between two moments.

use std::sync::atomic::{AtomicU64, Ordering};

static TURNS: AtomicU64 = AtomicU64::new(0);

/// Stays equal for as long as no turn begins or ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Era(u64);

impl Era {
    pub fn now() -> Self {
        Self(TURNS.load(Ordering::SeqCst))
    }
}

/// A supervised child's life, or a wait in which the user may be at work.
pub(super) struct Turn;

impl Turn {
    pub fn begin() -> Self {
        TURNS.fetch_add(1, Ordering::SeqCst);
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        TURNS.fetch_add(1, Ordering::SeqCst);
    }
}
