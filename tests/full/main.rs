//! The full tier: the real binary with the pinned outside tools. Run it with `scripts/test`.

// The scripted model lives in a network namespace.
#[cfg(target_os = "linux")]
mod agents;
#[cfg(target_os = "linux")]
mod analysis;
