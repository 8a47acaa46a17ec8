//! The full tier: the real binary with the pinned outside tools. Run it with `scripts/test`.

#![allow(clippy::unwrap_used)]

mod action;
// These need Linux's namespaces.
#[cfg(target_os = "linux")]
mod agents;
#[cfg(target_os = "linux")]
mod analysis;
#[cfg(target_os = "linux")]
mod apply;
mod builds;
mod cases;
mod conformance;
mod corpus;
#[cfg(target_os = "linux")]
mod crashes;
mod demo;
mod dependencies;
mod formatters;
mod generated_files;
mod git_filters;
#[cfg(target_os = "linux")]
mod github;
mod install;
mod line_proof;
mod mcp;
mod new_projects;
mod old_git;
mod overlap;
#[cfg(target_os = "linux")]
mod packages;
mod projects;
mod releases;
mod replay;
mod reuse;
mod run_counts;
mod runners;
mod samples;
#[path = "../support/mod.rs"]
mod support;
mod tables;
mod test_order;
mod thorough;
mod toolchains;
mod type_checkers;
mod unmeasured_base;
mod verdicts;
mod workflows;
mod workspaces;
