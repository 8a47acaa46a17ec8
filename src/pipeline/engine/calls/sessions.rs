//! Decides whether a call continues its role's last session, and removes the sessions that no call
//! will continue.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tracing::debug;
use walkdir::WalkDir;

use super::AgentCaller;
use super::reading::read_answer;
use crate::agents::{self, AgentContext, CallResult};
use crate::config::{AgentName, Role};
use crate::error::Result;
use crate::pipeline::state::LastSession;
use crate::pipeline::{Recorder, RunContext, State};
use crate::roles::{Instructions, PromptInput, Question};
use crate::store::{self, Confined, RunFolder};
use crate::workspace::Difference;
use crate::{secrets, text};

/// The folder, in the run's, that has a folder for each role's session.
const SESSIONS: &str = "sessions";
const BRIEFING: &str = "briefing.json";

/// What a kept session is about, and what it has been told.
#[derive(Serialize, Deserialize)]
struct Briefing {
    scope: SessionScope,
    told: Instructions,
}

/// The work that a session belongs to, besides its run, its racer, its role and its agent.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
struct SessionScope {
    /// Whether the reviewer writes notes on failing tests, which its review must not build on.
    is_for_notes: bool,
    /// The step, or `None` for the whole of a change that has several.
    step: Option<u32>,
    /// The agent's folder, since a conversation is full of paths.
    dir: String,
}

impl AgentCaller<'_, '_> {
    pub(super) fn session_folder(&self, role: Role) -> PathBuf {
        folder_of(self.recorder.folder, self.recorder.racer, role)
    }

    /// The id of the session that the call continues, and the message for it. It is `None` if the
    /// call needs a new session.
    pub(super) fn next_turn<'s>(
        &self,
        question: Question,
        agent: &AgentName,
        input: &PromptInput,
        state: &'s State,
    ) -> Option<(&'s str, String)> {
        let role = question.role();
        let last = state.sessions.get(&role)?;
        let is_same_work =
            question.continues_session() || input.correction.is_some() || last.has_asked;
        let briefing = store::read_json::<Briefing>(&self.session_folder(role).join(BRIEFING));
        let is_for_it =
            |it: &Briefing| last.agent == *agent && it.scope == self.scope(question, state);
        let Some(Briefing { told, .. }) = briefing.filter(|it| is_same_work && is_for_it(it))
        else {
            debug!("the {role}'s last session is gone, or was for other work or another agent");
            return None;
        };
        let message = self.changed_files(last, state).and_then(|files| {
            self.context.templates.render_next_turn(question, input, &told, &files)
        });
        let message =
            message.inspect_err(|error| debug!("cannot tell what is new: {error}")).ok()?;
        Some((&last.id, message))
    }

    fn scope(&self, question: Question, state: &State) -> SessionScope {
        let is_of_all_steps = state.progress.work.is_whole_change && state.step_count() > 1;
        SessionScope {
            is_for_notes: question == Question::FailureNotes,
            step: (!is_of_all_steps).then(|| state.step_number()),
            dir: self.workspace.dir.display().to_string(),
        }
    }

    /// A line for each file that is not as the session last saw it.
    fn changed_files(&self, last: &LastSession, state: &State) -> Result<Vec<String>> {
        let (repository, now) = (self.workspace.repository(), &state.progress.tree);
        let since_start = repository.differences(&last.tree_before, now)?;
        let describe = |Difference { path, old, new, .. }: Difference| {
            let what = match (old, new) {
                _ if since_start.iter().all(|it| it.path != path) => "your edit was undone",
                (None, _) => "added",
                (_, None) => "removed",
                _ => "edited, so read it again before you rely on it",
            };
            let shown = path.strip_prefix(&self.workspace.project.prefix).map(Path::to_owned);
            let shown = shown.unwrap_or_else(|_| self.workspace.root.join(&path));
            format!("{}: {what}", text::headline(&shown.to_string_lossy(), 500))
        };
        Ok(repository.differences(&last.tree_after, now)?.into_iter().map(describe).collect())
    }

    /// Keeps the call's session if the role may need it again, and removes it otherwise. The call is
    /// paid for by now, so nothing here fails it.
    pub(super) fn settle_session(
        &self,
        question: Question,
        input: &PromptInput,
        call: &mut CallResult,
        state: &State,
    ) {
        let folder = self.session_folder(question.role());
        let is_unfinished = call
            .outcome
            .as_ref()
            .is_ok_and(|reply| !matches!(read_answer(question, reply, state), Ok((Some(_), _))));
        let keep = || {
            let told = self.context.templates.instructions(question, input)?;
            let briefing = Briefing { scope: self.scope(question, state), told };
            store::write_json(&folder.join(BRIEFING), &briefing)
        };
        let is_kept = call.session_id.is_some()
            && (question.continues_session() || is_unfinished)
            && self.may_store(&folder)
            && keep().is_ok();
        if !is_kept {
            call.session_id = None;
            discard(self.context, &folder);
        }
    }

    /// Whether the session's files keep to the rules of the run's folder: they are no larger than
    /// an artifact, and have no secret of a copied file, which an agent may have read.
    fn may_store(&self, folder: &Path) -> bool {
        let files =
            WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file());
        let mut room = Some(self.files.artifact_limit());
        let may_store = files.map(|it| Confined::to(folder).read(it.path())).all(|bytes| {
            room = room.zip(bytes.as_ref().ok()).and_then(|(room, it)| room.checked_sub(it.len()));
            room.is_some()
                && bytes.is_ok_and(|it| !secrets::holds_copied_value(&String::from_utf8_lossy(&it)))
        });
        debug!(may_store, "checked the size and the secrets of a session");
        may_store
    }
}

/// Removes the stored sessions that no call can continue, such as one that a crash left. If the run
/// `is_over`, that is all of them.
pub fn remove_unused_sessions(context: &RunContext, recorder: &Recorder, is_over: bool) {
    let (state, run) = (recorder.state(), recorder.folder);
    let racers = state.racer_states.iter().map(|(racer, state)| (Some(*racer), state));
    let mut in_use = Vec::new();
    for (racer, state) in racers.chain([(None, &state)]).filter(|_| !is_over) {
        let pending = state.replies.iter().map(|reply| &reply.header.role);
        in_use
            .extend(state.sessions.keys().chain(pending).map(|&role| folder_of(run, racer, role)));
    }
    for folder in store::entries(&run.path(SESSIONS)).filter(|it| !in_use.contains(it)) {
        discard(context, &folder);
    }
    let _ = std::fs::remove_dir(run.path(SESSIONS));
}

/// Removes the private folders that the run's killed calls have left with their CLIs. Only the
/// run's folder says where they are, so this comes before its removal.
pub fn remove_private_folders(run: &RunFolder) -> Result<()> {
    store::entries(&run.path(SESSIONS)).try_for_each(|it| agents::discard_private_folder(&it))
}

/// Removes one session. What cannot be removed now is tried again when the run next stops.
pub(super) fn discard(context: &RunContext, folder: &Path) {
    if !folder.exists() {
        return;
    }
    let (dir, env) =
        (&context.project.dir(), &context.sandbox.for_question(&context.project.repository.root));
    let removed = agents::discard_session(folder, &context.config, AgentContext { dir, env });
    debug!(error = removed.err().map(tracing::field::display), "removed {}", folder.display());
}

fn folder_of(run: &RunFolder, racer: Option<usize>, role: Role) -> PathBuf {
    let racer = racer.map(|racer| format!(".{racer}")).unwrap_or_default();
    run.path(SESSIONS).join(format!("{role}{racer}"))
}
