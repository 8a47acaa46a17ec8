//! Removes a session: from Karajan's folder, and from the CLI's own if it is still there.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{SessionRules, SessionStorage, private_folder};
use crate::agents::{Agent, AgentContext};
use crate::config::{AgentName, Config};
use crate::error::Result;
use crate::process::{self, Captured, Environment};
use crate::store::{self, Confined, remove_entry};

/// The record of the sessions that are in a CLI's own folder. It is written as soon as an id is
/// known, so that they are removed even after a crash.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct SessionsLeft {
    pub agent: AgentName,
    pub ids: Vec<String>,
    /// When the first call of these sessions began.
    pub began: SystemTime,
    /// The call's private folder, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private_folder: Option<PathBuf>,
}

impl SessionsLeft {
    pub const FILE_NAME: &str = "left.json";
}

/// Removes the session that has this folder. `env` confines the CLI, if that has to be started.
pub fn discard_session(folder: &Path, config: &Config, context: AgentContext) -> Result<()> {
    if let Some(left) = store::read_json::<SessionsLeft>(&folder.join(SessionsLeft::FILE_NAME)) {
        left.private_folder.as_deref().map_or(Ok(()), private_folder::remove)?;
        if let Ok(agent) = Agent::resolve(&left.agent, config, context.dir) {
            agent.remove_sessions(&left, context.env)?;
        }
    }
    remove_entry(folder)
}

/// Removes the private folder that a killed call of this session has left in the CLI's own folder.
pub fn discard_private_folder(folder: &Path) -> Result<()> {
    let left = store::read_json::<SessionsLeft>(&folder.join(SessionsLeft::FILE_NAME));
    left.and_then(|it| it.private_folder).map_or(Ok(()), |it| private_folder::remove(&it))
}

impl Agent {
    /// The rules of the CLI behind this agent, if it is a known one that has sessions.
    pub(super) fn session_rules(&self) -> Option<&'static SessionRules> {
        self.kind.cli(&self.program)?.sessions.as_ref()
    }

    /// The real path of the CLI's own folder. A project's settings cannot move it.
    pub(super) fn session_home(&self) -> Option<PathBuf> {
        self.access.path(self.session_rules()?.home)?.canonicalize().ok()
    }

    /// Removes the sessions from the CLI's own folder. One that the CLI refuses to delete stays.
    pub(super) fn remove_sessions(&self, left: &SessionsLeft, env: &Environment) -> Result<()> {
        let Some((rules, home)) = self.session_rules().zip(self.session_home()) else {
            return Ok(());
        };
        for id in left.ids.iter().filter(|id| super::is_usable_id(id)) {
            let entries = rules.entries(&home, id, left.began);
            let is_in_database = match rules.storage {
                SessionStorage::Files | SessionStorage::Private(_) => false,
                SessionStorage::Shared => !entries.is_empty(),
                SessionStorage::Database { .. } => true,
            };
            if is_in_database {
                let output = self.run_cli(&[rules.delete, &[id]].concat(), env);
                let is_deleted = output.is_some_and(|it| it.exit.success());
                debug!(is_deleted, "asked {} to delete the session {id}", self.name);
                if !is_deleted {
                    process::check_interrupt()?;
                }
            }
            entries.iter().try_for_each(|entry| Confined::to(&home).remove(entry))?;
        }
        Ok(())
    }

    /// Runs one of the CLI's own commands, outside any project. It is `None` if the agent's program
    /// is not that CLI but an adapter or a launcher.
    pub(super) fn run_cli(&self, args: &[&str], env: &Environment) -> Option<Captured> {
        self.kind.cli(&self.program).filter(|cli| self.program.ends_with(cli.name))?;
        self.query(AgentContext { dir: Path::new("/"), env }, args)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_private_folder_of_a_killed_call_is_removed_and_no_other_folder() {
        for (name, stays) in [("karajan-a1B2c3", false), ("karajan-workspaces", true)] {
            let dir = tempfile::tempdir().unwrap();
            let folder = dir.path().join(name);
            fs_err::create_dir_all(folder.join("sessions")).unwrap();
            let left = SessionsLeft {
                agent: "kimi".parse().unwrap(),
                ids: Vec::new(),
                began: SystemTime::now(),
                private_folder: Some(folder.clone()),
            };
            store::write_json(&dir.path().join(SessionsLeft::FILE_NAME), &left).unwrap();
            discard_private_folder(dir.path()).unwrap();
            assert_eq!(folder.exists(), stays, "{name}");
        }
    }
}
