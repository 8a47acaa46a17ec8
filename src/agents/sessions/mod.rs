//! Keeps the session of a call, so that the same role's next call can continue it.
//!
//! Start at [`CallSession`]. Every role's CLI may read the CLI's own folder, so between calls a
//! session is in a folder of Karajan's, where that CLI allows it. `rules` says where each CLI
//! stores a session, `place` chooses where it is during a call, `private_folder` gives a call a
//! folder of its own, and `removal` deletes a session.

mod place;
mod private_folder;
mod removal;
mod rules;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use place::{SessionPlace, place_for};
pub use private_folder::PrivateFolderRules;
use regex::regex;
use removal::SessionsLeft;
pub use removal::{discard_private_folder, discard_session};
pub use rules::{SessionRules, SessionStorage};
use tempfile::TempDir;
use tracing::debug;
use walkdir::WalkDir;

use super::{Agent, CallRequest, CallResult, FailureKind, Usage};
use crate::config::Role;
use crate::error::Result;
use crate::process::Environment;
use crate::store::{self, Confined, remove_entry};

/// The folder, inside a session's, for the files that were taken from the CLI.
const FILES: &str = "files";
/// The file with the usage that the CLI last reported for the session.
const REPORTED_USAGE: &str = "usage.json";
const DATABASE: &str = "session.db";

/// The session in which a call is to be made.
#[derive(Debug, Clone, Copy)]
pub struct SessionRequest<'a> {
    /// The folder for this session alone. No child may read it, and it need not exist.
    pub folder: &'a Path,
    /// The id of the session to continue, or `None` for a new one.
    pub continued: Option<&'a str>,
}

/// The session of one call, from the CLI's start until the session is stored.
pub struct CallSession<'a> {
    agent: &'a Agent,
    request: SessionRequest<'a>,
    place: SessionPlace,
    /// The call's private folder. It is removed when this is dropped.
    private: Option<TempDir>,
    /// Whether a later call may continue it. If not, the CLI should not store it at all.
    is_wanted: bool,
    left: RefCell<SessionsLeft>,
    /// The id that the CLI has reported in this call.
    id: RefCell<Option<String>>,
}

impl<'a> CallSession<'a> {
    /// Chooses the session's place, and puts the files of a continued session back. `env` is the
    /// agent's, and `call_folder` is the call's temporary folder.
    pub fn open(
        agent: &'a Agent,
        call: &CallRequest<'a>,
        env: &mut Environment,
        call_folder: &Path,
    ) -> Self {
        let (request, role) = (call.session, call.role);
        let mut place = place_for(agent, call.env, env, call_folder);
        let private = (place == SessionPlace::Private).then(|| agent.private_folder(env)).flatten();
        if place == SessionPlace::Private && private.is_none() {
            place = SessionPlace::Unmanaged;
        }
        // A writer could read what stays in a shared database, even after it is deleted.
        let is_wanted =
            role != Role::Examiner && (role.edits_files() || place != SessionPlace::Shared);
        if let (SessionPlace::Database(folder), Some(SessionStorage::Database { variable, .. })) =
            (&place, agent.session_rules().map(|it| it.storage))
        {
            env.set(variable, if is_wanted { folder.join(DATABASE) } else { ":memory:".into() });
        }
        let (agent_name, began) = (agent.name.clone(), SystemTime::now());
        let new = SessionsLeft { agent: agent_name, ids: Vec::new(), began, private_folder: None };
        let left = store::read_json(&request.folder.join(SessionsLeft::FILE_NAME)).unwrap_or(new);
        debug!(?place, is_wanted, continued = request.continued, "the {role}'s session");
        let (left, id) = (left.into(), None.into());
        let session = Self { agent, request, place, private, is_wanted, left, id };
        session.note_private_folder();
        if let Some(id) = session.continued() {
            session.note_left(id);
            if let Some(place) = session.movable_place()
                && let Err(error) = copy(&request.folder.join(FILES), &[".".into()], &place)
            {
                debug!("could not put the session back: {error}");
            }
        }
        session
    }

    /// The id of the session that the CLI is to continue.
    pub fn continued(&self) -> Option<&'a str> {
        self.request.continued
    }

    /// The folder that takes the place of the CLI's own in this call, if there is one.
    pub fn private_folder(&self) -> Option<&Path> {
        self.private.as_ref().map(TempDir::path)
    }

    /// Whether the CLI should be told not to store the session.
    pub fn is_unwanted(&self) -> bool {
        !self.is_wanted && self.place != SessionPlace::Unmanaged
    }

    /// Takes the session's id, once the CLI has reported it.
    pub fn note_id(&self, id: Option<&str>) {
        if let Some(id) = id.filter(|id| self.id.borrow().is_none() && is_usable_id(id)) {
            self.id.replace(Some(id.to_owned()));
            self.note_left(id);
        }
    }

    fn note_left(&self, id: &str) {
        let mut left = self.left.borrow_mut();
        let is_with_cli = matches!(self.place, SessionPlace::Files | SessionPlace::Shared);
        if is_with_cli && !left.ids.iter().any(|it| it == id) {
            left.ids.push(id.to_owned());
            let is_recorded = self.record(&left).is_ok();
            debug!(is_recorded, "{} has the session {id}", self.agent.name);
        }
    }

    /// Records the private folder, so that it is removed even after a crash, and removes the one
    /// that a crash has left.
    fn note_private_folder(&self) {
        let Some(folder) = self.private_folder() else { return };
        let mut left = self.left.borrow_mut();
        let stale = left.private_folder.replace(folder.to_owned());
        let is_cleared = stale.is_none_or(|it| private_folder::remove(&it).is_ok());
        let is_recorded = self.record(&left).is_ok();
        debug!(is_cleared, is_recorded, "the call's private folder is {}", folder.display());
    }

    fn record(&self, left: &SessionsLeft) -> Result<()> {
        store::create_private_folder(self.request.folder)?;
        store::write_json(&self.request.folder.join(SessionsLeft::FILE_NAME), left)
    }

    /// Stores the session, and completes the call's result. The call is paid for by now, so a
    /// session that cannot be stored is only given up.
    pub fn close(&self, call: &mut CallResult, env: &Environment) {
        use FailureKind::{ContextTooLong, Crash, UnusableReply};
        let (id, reported) = (self.id.take(), call.usage.clone());
        if self.continued().is_some() {
            let earlier = store::read_json(&self.request.folder.join(REPORTED_USAGE));
            call.usage = reported.since(&earlier.unwrap_or_default(), call.usage_scope);
            call.continues_session = true;
            // Some CLIs name their session only when they succeed.
            let is_open = id.is_some()
                || (self.private.is_some() && self.request.folder.join(FILES).is_dir());
            // Any other failure is one that a new session would meet too.
            call.has_lost_session = call.limit_reached.is_none()
                && call.outcome.as_ref().is_err_and(|failure| {
                    !is_open || matches!(failure.kind, Crash | ContextTooLong | UnusableReply)
                });
        }
        let is_kept =
            self.is_wanted && call.outcome.is_ok() && self.place != SessionPlace::Unmanaged;
        call.session_id = call.session_id.take().filter(|it| is_kept && Some(it) == id.as_ref());
        if let Err(error) = self.store(call.session_id.as_deref(), &reported, env) {
            debug!("could not store the session: {error}");
            call.session_id = None;
        }
    }

    /// Takes the session `kept` into its folder, and removes what need not stay with the CLI.
    fn store(&self, kept: Option<&str>, usage: &Usage, env: &Environment) -> Result<()> {
        let (folder, left) = (self.request.folder, self.left.borrow());
        if let Some(id) = kept {
            store::create_private_folder(folder)?;
            store::write_json(&folder.join(REPORTED_USAGE), usage)?;
            let Some(place) = self.movable_place() else { return Ok(()) };
            let entries = match self.agent.session_rules().map(|it| (it, it.storage)) {
                Some((rules, SessionStorage::Files)) => rules.entries(&place, id, left.began),
                Some((_, SessionStorage::Private(rules))) => vec![rules.session.into()],
                _ => ["", "-wal"].map(|end| place.join(format!("{DATABASE}{end}"))).into(),
            };
            remove_entry(&folder.join(FILES))?;
            copy(&place, &entries, &folder.join(FILES))?;
        }
        self.agent.remove_sessions(&left, env)?;
        remove_entry(&folder.join(SessionsLeft::FILE_NAME))
    }

    /// The folder that has the session's files during the call, if they can be moved.
    fn movable_place(&self) -> Option<PathBuf> {
        match &self.place {
            SessionPlace::Files => self.agent.session_home(),
            SessionPlace::Database(folder) => Some(folder.clone()),
            _ => self.private_folder().map(Path::to_owned),
        }
    }
}

/// Whether an id can be given to a CLI as an argument.
fn is_usable_id(id: &str) -> bool {
    regex!(r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}$").is_match(id)
}

/// Copies the plain files at or below `entries` to the same paths in `to`. An agent can write one
/// of the two folders, so no link is followed out of either.
fn copy(from: &Path, entries: &[PathBuf], to: &Path) -> Result<()> {
    let walk = |entry: &PathBuf| WalkDir::new(from.join(entry)).follow_root_links(false);
    for file in entries.iter().flat_map(walk).flatten().filter(|it| it.file_type().is_file()) {
        if let Ok(name) = file.path().strip_prefix(from) {
            Confined::to(to).write(name, Confined::to(from).read(name)?)?;
        }
    }
    Ok(())
}
