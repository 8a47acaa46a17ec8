//! What the roles have said so far, which the roles after them are told.

use std::collections::BTreeMap;

use super::State;
use crate::config::Role;
use crate::roles::{Complaint, Review, without_closing_json};

/// The most earlier steps whose replies a role is shown. They are the latest ones.
const MOST_STEPS: u32 = 8;

/// The replies and the findings that outlive the work that they were about. The examiner's reply is
/// never among them, since it could give the held-out tests away.
#[derive(Debug, Clone, Default)]
pub struct Handover {
    /// The last reply of the test writer and of the coder, by step.
    replies: BTreeMap<(u32, Role), String>,
    /// The tests that the test writer added or edited in the current step, or in its last revision.
    pub new_tests: Vec<String>,
    /// The reviews of each round since the last approval, and of that approval, the oldest first.
    rounds: Vec<Vec<(Role, Review)>>,
}

impl State {
    /// Keeps the reply of the test writer or the coder. The coder's reply in a revision is not about
    /// one step, so it replaces none.
    pub(super) fn keep_reply(&mut self, role: Role, reply: &str) {
        if role == Role::TestWriter || !self.progress.work.is_whole_change {
            let key = (self.step_number(), role);
            self.progress.handover.replies.insert(key, without_closing_json(reply).to_owned());
        }
    }

    /// Keeps the reviews that have just been weighed. An approval settles all that came before it.
    pub(super) fn keep_reviews(&mut self, is_approved: bool) {
        let (assessment, rounds) = (&self.progress.assessment, &mut self.progress.handover.rounds);
        let reviews = [(Role::Reviewer, &assessment.review), (Role::Security, &assessment.audit)];
        if is_approved {
            rounds.clear();
        }
        rounds
            .push(reviews.into_iter().filter_map(|(role, it)| Some((role, it.clone()?))).collect());
    }

    /// What the test writer said about the current step's tests.
    pub fn test_writers_reply(&self) -> Option<&String> {
        let reply = self.progress.handover.replies.get(&(self.step_number(), Role::TestWriter));
        reply.filter(|it| !it.is_empty())
    }

    /// What the coder said about the first step's code.
    pub fn first_coders_reply(&self) -> Option<&String> {
        self.progress.handover.replies.get(&(1, Role::Coder))
    }

    /// What the test writer and the coder said in the steps before the current one.
    pub fn earlier_replies(&self) -> Vec<Complaint> {
        let current = self.step_number();
        // A revision of several steps has a session of its own, which lacks the last step too.
        let is_of_all_steps = self.progress.work.is_whole_change && self.step_count() > 1;
        let is_shown = |step: u32, role: Role| {
            let is_earlier = step < current || (is_of_all_steps && role == Role::Coder);
            is_earlier && step.saturating_add(MOST_STEPS) >= current
        };
        let replies = self.progress.handover.replies.iter();
        let shown = replies.filter(|((step, role), it)| is_shown(*step, *role) && !it.is_empty());
        let item = |((step, role), it): (&(u32, Role), &String)| {
            Complaint::new(format!("In step {step}, the {role} said:"), it)
        };
        shown.map(item).collect()
    }

    /// The findings of the earlier reviews, each once, the latest round first.
    pub fn earlier_findings(&self) -> Vec<String> {
        let mut all = Vec::new();
        for (role, review) in self.progress.handover.rounds.iter().rev().flatten() {
            let findings = review.findings.iter().map(ToString::to_string);
            let only_words = (review.blocks() && review.findings.is_empty())
                .then(|| format!("{} (changes requested)", review.summary.trim()));
            for finding in findings.chain(only_words).map(|it| format!("{role}: {it}")) {
                if !all.contains(&finding) {
                    all.push(finding);
                }
            }
        }
        all
    }

    /// The summary of each review that sent the change back in the latest round, unless it is all
    /// that the review said, and so stands among [`Self::earlier_findings`].
    pub fn review_summaries(&self) -> Vec<Complaint> {
        let latest = self.progress.handover.rounds.last().into_iter().flatten();
        let has_more = |it: &Review| !it.findings.is_empty() && !it.summary.trim().is_empty();
        let blocking = latest.filter(|(_, review)| review.blocks() && has_more(review));
        blocking
            .map(|(role, it)| Complaint::new(format!("The {role} role said:"), &it.summary))
            .collect()
    }

    /// The findings of the latest reviews that did not block the change.
    pub fn minor_findings(&self) -> Vec<String> {
        let latest = self.progress.handover.rounds.last().into_iter().flatten();
        let findings = latest.flat_map(|(_, review)| &review.findings);
        findings.filter(|it| !it.blocks()).map(ToString::to_string).collect()
    }
}
