//! The quick tier: the real binary with real git, and shell scripts for agents.

#![allow(clippy::unwrap_used)]

mod calculator;
mod pipeline;
#[path = "../support/mod.rs"]
mod support;
