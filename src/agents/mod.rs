//! The programs that play the roles: a prompt goes in, and a reply or a classified failure comes
//! out.
//!
//! Start at [`Agent::call`] in `agent.rs`. It hands the call to one of three drivers: `built_in` for
//! the built-in CLIs, which `clis/` describes; `acp/` for the Agent Client Protocol; and `command`
//! for any other program. All three run their child through `watch`. `sessions/` keeps a call's
//! conversation, so that a later call can continue it. `instructions/` gives the agent the
//! repository's instruction files.
//!
//! `survey` looks at the agents before any call, and `diagnosis` says what it finds out.
//!
//! Retries, failover and the meaning of a reply belong to the layers above.

mod account;
mod acp;
mod agent;
mod billing;
mod built_in;
mod call;
mod clis;
mod command;
mod confinement;
mod diagnosis;
mod failure;
mod file_watcher;
mod instructions;
mod launch;
mod message_buffer;
mod project_settings;
mod reply_guess;
mod reset;
mod sessions;
mod survey;
mod transcript;
mod watch;

pub use account::Payment;
pub use agent::{Agent, built_in_names};
pub use call::{CallRequest, CallResult, Tokens, Usage};
pub use diagnosis::{AgentContext, Diagnosis, SetupProblem};
pub use failure::{Failure, FailureKind};
pub use instructions::{
    GivenInstructions, InstructionCache, InstructionRequest, untracked_instructions,
};
pub use project_settings::WorkspaceSource;
pub use sessions::{SessionRequest, discard_private_folder, discard_session};
pub use survey::{AgentSurvey, SurveyedAgent};
