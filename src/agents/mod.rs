//! The programs that play the roles: argv in, one classified outcome out.
//!
//! Retries, failover and the meaning of a reply belong to the layers above.

mod acp;
mod agent;
mod call;
mod clis;
mod command;
mod confinement;
mod diagnosis;
mod failure;
mod launch;
mod message_buffer;
mod reset;
mod salvage;
mod session;
mod spending;
mod transcript;
mod watch;

pub use agent::{Agent, built_in_names, installed};
pub use call::{Call, Request, Tokens, Usage};
pub use diagnosis::{AgentContext, Diagnosis, SetupProblem};
pub use failure::{Failure, FailureKind};
