//! Chooses the session's mode for a reading role, whose agent must ask before it acts.
//!
//! The user's settings may start an agent in a mode that never asks. An agent offers its modes as a
//! config option, through the older `session/set_mode`, or in both ways.

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    NewSessionResponse, SessionConfigKind, SessionConfigOptionCategory, SessionConfigSelect,
    SessionConfigSelectOptions, SetSessionConfigOptionRequest, SetSessionModeRequest,
};
use agent_client_protocol::{Agent, Result};
use tracing::debug;

/// The usual names of a mode in which the agent only reads, or asks before it acts, best first. The
/// protocol leaves the names to each agent.
const ASKING_MODES: &[&str] = &[
    "read-only",
    "ask",
    "default",
    "https://agentclientprotocol.com/protocol/session-modes#agent",
];

/// Puts the session into a mode that asks, if it has one.
pub async fn make_it_ask(agent: &ConnectionTo<Agent>, session: &NewSessionResponse) -> Result<()> {
    let id = &session.session_id;
    for option in session.config_options.iter().flatten() {
        if (option.category == Some(SessionConfigOptionCategory::Mode) || &*option.id.0 == "mode")
            && let SessionConfigKind::Select(select) = &option.kind
            && let Some(&mode) = ASKING_MODES.iter().find(|mode| offers(select, mode))
        {
            if mode != &*select.current_value.0 {
                debug!("setting the session's option {} to {mode}", option.id);
                let request =
                    SetSessionConfigOptionRequest::new(id.clone(), option.id.clone(), mode);
                agent.send_request(request).block_task().await?;
            }
            return Ok(());
        }
    }
    if let Some(modes) = &session.modes
        && let Some(&mode) =
            ASKING_MODES.iter().find(|id| modes.available_modes.iter().any(|it| &*it.id.0 == **id))
        && mode != &*modes.current_mode_id.0
    {
        debug!("setting the session's mode to {mode}");
        agent.send_request(SetSessionModeRequest::new(id.clone(), mode)).block_task().await?;
    }
    Ok(())
}

fn offers(select: &SessionConfigSelect, value: &str) -> bool {
    match &select.options {
        SessionConfigSelectOptions::Ungrouped(all) => all.iter().any(|it| &*it.value.0 == value),
        SessionConfigSelectOptions::Grouped(groups) => {
            groups.iter().flat_map(|group| &group.options).any(|it| &*it.value.0 == value)
        }
        _ => false,
    }
}
