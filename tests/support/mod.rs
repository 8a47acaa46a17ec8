//! What both tiers share: a repository, a scripted `command` agent, and the real binary.

// Each tier uses its own part of this.
#![allow(dead_code, unused_imports)]

mod background;
pub mod calculator;
mod checks;
pub mod conformance;
mod demo;
mod generated;
mod listing;
mod outcome;
mod programs;
mod sandbox;
mod shelf;
mod terminal;

pub use background::{Background, HOLD};
pub use generated::assert_current;
pub use outcome::Outcome;
pub use programs::{system_programs, tools};
pub use sandbox::Sandbox;

/// Polls until `is_done`. The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if is_done() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("gave up waiting until {what}");
}
