//! The real agent CLIs, at their pinned versions, under the real binary. Only the model is scripted.

/// Makes a test for each CLI out of a function that takes the CLI's name.
macro_rules! for_each_cli {
    ($test:ident) => {
        for_each_cli!($test: claude codex gemini opencode copilot qwen kimi aider);
    };
    ($test:ident: $($cli:ident)+) => {
        mod $test {
            $(#[test]
            fn $cli() {
                super::$test(stringify!($cli));
            })+
        }
    };
}

mod acp;
mod cachetools;
mod calculator;
mod choosing;
mod confinement;
mod humanize;
mod instructions;
mod live;
mod mcp_client;
mod model;
mod newer_clis;
mod permissions;
mod refusals;
mod roles;
mod sessions;
mod spending;
