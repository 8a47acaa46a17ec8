//! The agent CLIs that Karajan knows, a file each.

mod aider;
mod claude;
mod claude_state;
mod codex;
mod gemini;
mod jsonc;
pub mod opencode;
pub mod opencode_config;
#[cfg(test)]
mod recordings;

use serde_json::Value;

use super::launch::Launch;
use super::transcript::Transcript;
use super::{Agent, AgentContext, Diagnosis, Request};
use crate::config::Role;
use crate::error::Result;
use crate::process::Environment;
use crate::sandbox::AgentAccess;
use crate::sandbox::vendors::Vendor;

/// In order of preference.
pub static CLIS: &[Cli] = &[claude::CLI, codex::CLI, gemini::CLI, opencode::CLI, aider::CLI];

/// Programs that start a CLI by its package: their first operand is what they fetch and run.
pub const LAUNCHERS: &[&str] = &["bunx", "npx", "pnpx", "uvx"];

/// All that Karajan knows about one built-in agent CLI.
#[derive(Debug)]
pub struct Cli {
    /// Of the agent and of its program.
    pub name: &'static str,
    pub tested_version: &'static str,
    pub install: &'static str,
    /// Its keys, its folders and its providers.
    pub vendor: &'static Vendor,
    /// Fits it to Karajan's sandbox through its variables, however it is started.
    pub confine: fn(&mut Environment, &AgentAccess) -> Result<()>,
    /// The variables that `withhold_api_key` removes.
    pub api_keys: &'static [&'static str],
    /// The one that will be billed although the user may have a subscription.
    pub billed_key: fn(&Environment) -> Option<&'static str>,
    /// Sets the call up. `--model` and the user's `args` follow, and the prompt goes to stdin.
    pub prepare: fn(&mut Launch, &Request) -> Result<()>,
    pub reader: fn(Role) -> Box<dyn Reader>,
    /// Fills in the login, the billing and the problems, without a call to a model.
    pub examine: fn(&Agent, AgentContext, &mut Diagnosis),
}

/// Turns a CLI's output into a transcript, and ignores what it does not know.
pub trait Reader {
    /// A line of stdout that is a JSON object with a `type`.
    fn event(&mut self, _event: &Value, _transcript: &mut Transcript) {}

    /// Any other line of stdout.
    fn stdout(&mut self, line: &str, transcript: &mut Transcript) {
        transcript.note(line);
    }

    fn stderr(&mut self, line: &str, transcript: &mut Transcript) {
        transcript.note(line);
    }

    fn finish(&mut self, _exit_code: Option<i32>, _transcript: &mut Transcript) {}
}

/// Lenient reading: what is missing, or of another type, is empty.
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
