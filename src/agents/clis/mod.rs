//! The built-in agent CLIs, one file each.
//!
//! Each file defines an [`AgentCli`], which says how to start the CLI and how to read its output.
//! `codex.rs` is the shortest example.

mod accounts;
mod aider;
mod claude;
mod claude_settings;
mod claude_state;
mod codex;
mod codex_settings;
mod copilot;
mod gemini;
mod jsonc;
mod kimi;
pub mod opencode;
pub mod opencode_config;
mod own_loading;
mod qwen;
mod qwen_files;
#[cfg(test)]
mod recordings;

use serde_json::Value;

use super::instructions::InstructionLoading;
use super::launch::Launch;
use super::sessions::SessionRules;
use super::transcript::Transcript;
use super::{Agent, AgentContext, CallRequest, Diagnosis};
use crate::config::Role;
use crate::error::Result;
use crate::process::Environment;
use crate::sandbox::AgentAccess;
use crate::sandbox::cli_access::CliAccess;

/// Every built-in CLI, in order of preference.
pub static CLIS: &[AgentCli] = &[
    claude::CLI,
    codex::CLI,
    gemini::CLI,
    opencode::CLI,
    copilot::CLI,
    qwen::CLI,
    kimi::CLI,
    aider::CLI,
];

/// Programs that start a CLI by its package: their first operand is what they fetch and run.
pub const LAUNCHERS: &[&str] = &["bunx", "npx", "pnpx", "uvx"];

/// All that Karajan knows about one built-in agent CLI.
#[derive(Debug)]
pub struct AgentCli {
    /// The name of both the agent and its program.
    pub name: &'static str,
    /// The version that Karajan was tested with.
    pub tested_version: &'static str,
    /// The command that installs the CLI, for hints.
    pub install: &'static str,
    /// The keys, folders and providers that the CLI needs inside the sandbox.
    pub access: &'static CliAccess,
    /// Sets the variables that make the CLI work inside Karajan's sandbox. It also applies when the
    /// CLI is started through `command` or `acp`.
    pub confine: fn(&mut Environment, &AgentAccess) -> Result<()>,
    /// The variables that `withhold_api_key` removes.
    pub api_keys: &'static [&'static str],
    /// Names the exported API key that the CLI will bill in place of a subscription, if any.
    pub billed_key: fn(&Environment) -> Option<&'static str>,
    /// Adds the arguments and variables for a call. `--model` and the user's `args` are added after
    /// them, and the prompt goes to stdin.
    pub prepare: fn(&mut Launch, &CallRequest) -> Result<()>,
    /// Which of a repository's instruction files the CLI loads by itself.
    pub instructions: InstructionLoading,
    /// How the CLI stores a session, or `None` if continuing one would save nothing. `prepare`
    /// passes the id of a continued session on, and the reader reports the id of each.
    pub sessions: Option<SessionRules>,
    /// Makes the reader for the output of one call.
    pub reader: fn(Role) -> Box<dyn OutputReader>,
    /// Fills in the login, the billing and the problems, without a call to a model.
    pub diagnose: fn(&Agent, AgentContext, &mut Diagnosis),
}

/// A parser that turns one CLI's output into a transcript. It ignores what it does not know.
pub trait OutputReader {
    /// Whether a line of stdout that is JSON is one of the CLI's events.
    fn is_event(&self, line: &Value) -> bool {
        line["type"].is_string()
    }

    /// Reads a line of stdout that is an event.
    fn event(&mut self, _event: &Value, _transcript: &mut Transcript) {}

    /// Reads any other line of stdout.
    fn stdout(&mut self, line: &str, transcript: &mut Transcript) {
        transcript.note(line);
    }

    /// Reads a line of stderr.
    fn stderr(&mut self, line: &str, transcript: &mut Transcript) {
        transcript.note(line);
    }

    /// Called once the CLI has ended, to decide the outcome.
    fn finish(&mut self, _exit_code: Option<i32>, _transcript: &mut Transcript) {}
}

/// Lenient access to a JSON value: what is missing, or of another type, reads as empty or zero.
trait Json {
    fn text(&self) -> &str;
    fn number(&self) -> u64;
    fn items(&self) -> &[Value];

    /// The first of these fields that holds text.
    fn first_text(&self, keys: &[&str]) -> &str;
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn number(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn first_text(&self, keys: &[&str]) -> &str {
        keys.iter().find_map(|key| self[key].as_str()).unwrap_or_default()
    }
}

/// The first of these variables that has a value.
fn exported(env: &Environment, names: &[&'static str]) -> Option<&'static str> {
    names.iter().copied().find(|name| env.get(name).is_some_and(|value| !value.is_empty()))
}

/// The keys of the vendors most used with the CLIs that serve any vendor.
const VENDORS_KEYS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "GEMINI_API_KEY",
    "OPENROUTER_API_KEY",
    "DEEPSEEK_API_KEY",
];
