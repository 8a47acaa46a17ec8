//! The rules for sending work back: who has the next turn, and when the run gives up instead.

use std::collections::HashSet;

use super::{RunProgress, State, Trigger};
use crate::config::Role;
use crate::roles::Complaint;
use crate::text;

/// A complaint, and the role that has to answer it.
pub(super) type AddressedComplaint = (Role, Complaint);

impl State {
    pub(super) fn has_attempts_left(&self, role: Role) -> bool {
        self.progress.work.attempts.get(&role).is_none_or(|&made| made < self.start.max_iterations)
    }

    /// Records the complaints, and gives the next turn to the test writer if any complaint is for
    /// it, and otherwise to the coder. The run gives up instead if that role has no attempt left or
    /// repeats itself.
    pub(super) fn send_back(&mut self, feedback: Vec<AddressedComplaint>) -> Trigger {
        let is_for = |role| feedback.iter().any(|(addressee, _)| *addressee == role);
        let role = if is_for(Role::TestWriter) { Role::TestWriter } else { Role::Coder };
        let subjects: Vec<String> = feedback.iter().map(|(_, it)| it.what.clone()).collect();
        let RunProgress { work, tree, last_failure, .. } = &mut self.progress;
        work.coder_is_due = is_for(Role::Coder);
        for (role, complaint) in feedback {
            work.complaints.entry(role).or_default().push(complaint);
        }
        work.complaints.values_mut().for_each(keep_newest_of_each);
        let failure = (work.last_editor == Some(role)).then(|| (role, tree.clone(), subjects));
        let is_repeated = failure.is_some() && failure == *last_failure;
        *last_failure = failure;
        if !self.has_attempts_left(role) {
            let attempts = text::count(self.start.max_iterations as usize, "attempt");
            let reason = format!("a gate still objects after the {role}'s {attempts}");
            return Trigger::GaveUp { role, reason };
        }
        if !is_repeated {
            return Trigger::SentTo(role);
        }
        let reason = format!("the {role} handed in the same tree with the same failures twice");
        self.give_up_on_agent(role, reason)
    }

    /// Hands the role to its next agent, or gives up if there is none.
    pub(super) fn give_up_on_agent(&mut self, role: Role, reason: String) -> Trigger {
        let agent = self.progress.last_agents.get(&role).cloned();
        self.progress.stuck.extend(agent.map(|agent| (role, agent)));
        self.progress.last_failure = None;
        let is_callable = |it: &_| self.callable_agents.as_ref().is_none_or(|all| all.contains(it));
        match self.agents_for(role).into_iter().find(is_callable) {
            Some(next) => self.notices.push(format!("{reason}, so {next} takes over")),
            None => return Trigger::GaveUp { role, reason },
        }
        Trigger::SentTo(role)
    }
}

/// Drops a complaint that a later one repeats.
fn keep_newest_of_each(complaints: &mut Vec<Complaint>) {
    let mut seen = HashSet::new();
    complaints.reverse();
    complaints.retain(|complaint| seen.insert(complaint.what.clone()));
    complaints.reverse();
}
