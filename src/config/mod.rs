//! `karajan.toml`: its shape, and how its layers are found and merged.

mod agent_name;
mod changes;
mod checks;
mod import;
mod load;
mod role;
mod sandbox;
#[cfg(test)]
mod schema;
mod settings;
mod span;

pub use agent_name::AgentName;
pub use checks::{
    Check, CheckFormat, Quality, Security, Severity, Sonar, Suppressions, ToolSettings,
};
pub use import::{IMPORTED_FILE, ImportedSettings, import_settings};
pub use load::{FILE_NAME, Layers, user_file};
pub use role::Role;
pub use sandbox::{ProjectSettings, SandboxMode, SandboxSettings};
pub use settings::{AgentSettings, Config, KnownFailures, Limits, Tests};
pub use span::Span;

/// The JSON Schema of `karajan.toml`. A test derives it from the types.
pub const SCHEMA: &str = include_str!("schema.json");
