//! The model vendors' keys, and the coding CLIs' logins.

use std::path::PathBuf;

use super::locations::paths;

const KEYS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
];

const LOGINS: &[&str] = &[
    "~/.claude",
    "~/.claude.json",
    "~/.codex",
    "~/.gemini",
    "$XDG_DATA_HOME/opencode",
    "~/.aider",
];

/// Whether the variable holds a vendor's key.
pub fn is_key(name: &str) -> bool {
    KEYS.contains(&name)
}

/// The files and folders in which the coding CLIs keep logins and transcripts.
pub(super) fn logins() -> Vec<PathBuf> {
    paths(LOGINS)
}
