//! `karajan.toml`: its shape, and how its layers are found and merged.

mod agent_name;
mod load;
mod role;
mod settings;
mod span;

pub use agent_name::AgentName;
pub use load::{FILE_NAME, Layers};
pub use role::Role;
pub use settings::{
    AgentSettings, Check, CheckFormat, Config, KnownFailures, Limits, SuiteSettings, Tests,
    WorkspaceSettings,
};
pub use span::Span;
