//! The settings of `karajan.toml`: their types, and how the files and flags are merged.
//!
//! Start at [`Config`] in `settings.rs`, which has every key. `load.rs` merges the layers.

mod agent_name;
mod changes;
mod checks;
mod hooks;
mod human_duration;
mod import;
mod load;
mod revise;
mod role;
mod sandbox;
#[cfg(test)]
mod schema;
mod settings;

pub use agent_name::AgentName;
pub use checks::{
    CheckFormat, CustomCheck, Quality, Security, Severity, Sonar, Suppressions, ToolSettings,
};
pub use hooks::HookSettings;
pub use human_duration::HumanDuration;
pub use import::{IMPORTED_FILE, ImportedSettings, import_settings};
pub use load::{FILE_NAME, Layers, user_file};
pub use role::Role;
pub use sandbox::{ProjectSettings, SandboxMode, SandboxSettings};
pub use settings::{AgentSettings, Config, KnownFailures, Limits, Tests, UnprovedPolicy};

/// The JSON Schema of `karajan.toml`. A test derives it from the types.
pub const SCHEMA: &str = include_str!("schema.json");
