//! The quick tier: the real binary with real git, and shell scripts for agents.

#![allow(clippy::unwrap_used)]

mod accounts;
mod acp;
mod allowances;
mod analysis;
mod apply;
mod batch;
mod batch_record;
mod cleaning;
mod commands;
mod commit_messages;
mod computations;
mod confinement;
mod conformance;
mod dependents;
mod doctor_live;
mod edited_artifacts;
mod example;
mod exceptions;
mod failures;
mod finished_calls;
mod forks;
mod formatting;
mod git_directory;
mod handover;
mod hooks;
mod in_place;
mod input;
mod layout;
mod limits;
mod line_proof;
mod links;
mod long_lists;
mod manual;
mod mcp;
mod merged;
mod moving;
mod new_settings;
mod newer_clis;
mod pieces;
mod pipeline;
mod processes;
mod publishing;
mod questions;
mod race;
mod reading;
mod refusals;
mod repositories;
mod retention;
mod reuse;
mod secrets;
mod snapshots;
mod steering;
mod stop;
mod stopped_work;
#[cfg(target_os = "linux")]
mod strays;
#[path = "../support/mod.rs"]
mod support;
mod suspension;
mod sync;
#[cfg(target_os = "linux")]
mod terminal;
mod thorough;
mod trace;
mod verdicts;
mod verify;
mod workspaces;
