//! Chooses where a session is while its call runs.

use std::path::{Path, PathBuf};

use super::SessionStorage;
use crate::agents::Agent;
use crate::agents::agent::AgentKind;
use crate::process::Environment;
use crate::store;

/// The place of a session while its call runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum SessionPlace {
    /// Nowhere that Karajan may touch, and the session is not continued.
    Unmanaged,
    /// Wherever an unknown ACP agent stores it.
    Unknown,
    /// Files in the CLI's own folder, which are moved out after the call.
    Files,
    /// A database of its own in this folder, which is moved out after the call.
    Database(PathBuf),
    /// The CLI's shared database, where it stays until it is deleted.
    Shared,
    /// A private folder inside the CLI's own, from which it is moved after the call.
    Private,
}

/// The place for a call whose temporary folder is `folder`. `confining` is the workspace's
/// environment, and `env` is the agent's own.
pub(super) fn place_for(
    agent: &Agent,
    confining: &Environment,
    env: &Environment,
    folder: &Path,
) -> SessionPlace {
    let rules = match (&agent.kind, agent.session_rules()) {
        (AgentKind::Command(_), _) | (AgentKind::BuiltIn(_), None) => {
            return SessionPlace::Unmanaged;
        }
        (AgentKind::Acp(_), None) => return SessionPlace::Unknown,
        (_, Some(rules)) => rules,
    };
    let is_users =
        |arg: &String| rules.users_options.split(' ').any(|it| arg.split('=').next() == Some(it));
    if agent.settings.args.iter().any(is_users) {
        return SessionPlace::Unmanaged;
    }
    let (variable, count_logins) = match rules.storage {
        SessionStorage::Files => return SessionPlace::Files,
        SessionStorage::Shared => return SessionPlace::Shared,
        // With its own command line, a user expects all of the CLI's own folder to count.
        SessionStorage::Private(_) if matches!(agent.kind, AgentKind::Acp(_)) => {
            return SessionPlace::Unknown;
        }
        SessionStorage::Private(_) => return SessionPlace::Private,
        SessionStorage::Database { variable, count_logins } => (variable, count_logins),
    };
    let may_hold_login = || {
        let mut files = agent.session_home().into_iter().flat_map(|home| store::entries(&home));
        files.any(|file| file.extension().is_some_and(|it| it == "db"))
            && agent
                .run_cli(count_logins, confining)
                .is_none_or(|it| it.stdout.lines().last() != Some("0"))
    };
    if env.get(variable).is_some() || *agent.needs_users_database.get_or_init(may_hold_login) {
        SessionPlace::Shared
    } else {
        SessionPlace::Database(folder.to_owned())
    }
}
