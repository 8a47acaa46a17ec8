//! Which sessions of the agents may be continued.

use super::State;
use crate::config::AgentName;
use crate::pipeline::{CallRecord, Event, Resumption};
use crate::workspace::TreeId;

/// The session of a role's last call.
#[derive(Debug, Clone)]
pub struct LastSession {
    pub id: String,
    pub agent: AgentName,
    /// The tree that the call began on.
    pub tree_before: TreeId,
    /// The tree that the call left, which is the last that the role knows.
    pub tree_after: TreeId,
    /// Whether the call ended with a question, whose answer then belongs in this session.
    pub has_asked: bool,
}

impl State {
    /// Follows the sessions through an event. A call takes its role's session when it begins and
    /// gives one back when it is complete, so a session that was left half-way is never continued.
    pub(super) fn note_sessions(&mut self, event: &Event) {
        match event {
            Event::Began { role, .. } => drop(self.sessions.remove(role)),
            Event::Called(call @ CallRecord { header, tree_before, tree_after, answer, .. }) => {
                // After an unusable reply, only a reading role's tree stays as it was.
                let is_complete = answer.is_some() || !header.role.edits_files();
                let session =
                    header.session_id.clone().filter(|_| is_complete).map(|id| LastSession {
                        id,
                        agent: header.agent.clone(),
                        tree_before: tree_before.clone(),
                        tree_after: tree_after.clone(),
                        has_asked: call.remarks.question.is_some(),
                    });
                self.sessions.extend(session.map(|it| (header.role, it)));
            }
            Event::Resumed(resumption) if starts_afresh(resumption) => self.end_sessions(),
            Event::Ended(ending) if ending.outcome.is_final() => self.end_sessions(),
            _ => {}
        }
    }

    fn end_sessions(&mut self) {
        self.sessions.clear();
        self.racer_states.values_mut().for_each(Self::end_sessions);
    }
}

/// Whether the user has changed so much that a role should not go on from what it did before.
fn starts_afresh(resumption: &Resumption) -> bool {
    let Resumption { from, route, plan, new_settings, .. } = resumption;
    from.is_some() || route.is_some() || plan.is_some() || new_settings.is_some()
}
