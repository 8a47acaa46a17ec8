//! Finds out how each CLI is logged in, what pays for its calls and who serves them.
//!
//! Every run asks this before its first call, so it reads the CLI's files where it can, and never
//! calls a model. A CLI counts as having no login only where that is certain.

pub mod aider;
pub mod claude;
pub mod codex;
pub mod copilot;
pub mod gemini;
pub mod kimi;
pub mod opencode;
pub mod qwen;

use crate::text;

/// The vendor behind a provider's id, as the CLIs that serve any vendor write it.
fn vendor_of(provider: &str) -> String {
    let name = match provider {
        "amazon-bedrock" | "bedrock" => "Amazon Bedrock",
        "anthropic" => "Anthropic",
        "azure" | "azure_ai" | "foundry" => "Microsoft Azure",
        "deepseek" => "DeepSeek",
        "gemini" | "google" => "Google",
        "github-copilot" | "github_copilot" => "GitHub",
        "google-vertex" | "vertex" | "vertex_ai" => "Google Cloud",
        "openai" => "OpenAI",
        "opencode" => "OpenCode Zen",
        "openrouter" => "OpenRouter",
        other => other,
    };
    text::printable(name)
}
