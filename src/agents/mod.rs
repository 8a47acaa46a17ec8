//! The programs that play the roles: a prompt goes in, and a reply or a classified failure comes
//! out.
//!
//! Start at [`Agent::call`] in `agent.rs`. It hands the call to one of three drivers: `session` for
//! the built-in CLIs, which `clis/` describes; `acp/` for the Agent Client Protocol; and `command`
//! for any other program. All three run their child through `watch`.
//!
//! Retries, failover and the meaning of a reply belong to the layers above.

mod acp;
mod agent;
mod billing;
mod call;
mod clis;
mod command;
mod confinement;
mod diagnosis;
mod failure;
mod launch;
mod message_buffer;
mod reply_guess;
mod reset;
mod session;
mod transcript;
mod watch;

pub use agent::{Agent, built_in_names, installed};
pub use call::{CallRequest, CallResult, Tokens, Usage};
pub use diagnosis::{AgentContext, Diagnosis, SetupProblem};
pub use failure::{Failure, FailureKind};
