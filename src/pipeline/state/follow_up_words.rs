//! What a follow-up run is for and what it has done, in words for commits, prompts and summaries.

use super::State;
use crate::pipeline::SyncPlan;
use crate::proof::{Mark, Statement};
use crate::text;

impl State {
    /// The text that stands in for the task in the messages of a follow-up run's commits. It is
    /// `None` for any other run.
    pub fn follow_up_words(&self) -> Option<String> {
        let parent = self.start.parent.as_deref()?;
        let note = self.guidance.get(parent.inherited.guidance.len()..).and_then(<[_]>::last);
        if !self.is_revising() {
            return note.cloned();
        }
        let items = text::bounded(self.feedback().iter().map(|item| format!("- {item}")), 10);
        let items = text::without_directives(&items.join("\n"));
        let note = note.map(|note| format!("\n\n{note}")).unwrap_or_default();
        Some(format!("Address the feedback on the pull request\n\n{items}{note}"))
    }

    /// What a follow-up run started from, and where its proof says less than usual.
    pub fn follow_up_statements(&self) -> Vec<Statement> {
        let Some(parent) = self.start.parent.as_deref() else { return Vec::new() };
        let run = &parent.run;
        let mut all = vec![match &parent.sync {
            Some(plan) => {
                let text =
                    format!("continues run {run} on {}, at {:.7}", plan.onto, self.start.base);
                Statement::new(Mark::Note, text)
            }
            None => Statement::new(Mark::Note, format!("the feedback since run {run}"))
                .about(self.feedback()),
        }];
        if !parent.other_commits.is_empty() {
            let text = format!(
                "taken in: {} by others",
                text::count(parent.other_commits.len(), "commit")
            );
            all.push(Statement::new(Mark::Note, text).about(&parent.other_commits));
        }
        if !self.is_proved() {
            return all;
        }
        let resolved = self.resolved_conflicts();
        if !resolved.is_empty() || self.sync_plan().is_some_and(SyncPlan::has_conflicts) {
            all.push(
                Statement::new(Mark::Weak, "the coder resolved the conflicts").about(resolved),
            );
        }
        let waivers = self.progress.as_follow_up.evidence.waivers.iter();
        for waiver in waivers.filter(|it| !self.progress.evidence.waivers.contains(it)) {
            let text = format!("no test had to fail for this run's own commits: {waiver}");
            all.push(Statement::new(Mark::Weak, text));
        }
        if self.is_revising() && parent.tree == self.progress.tree {
            let answers = self.progress.as_follow_up.answers.values();
            all.push(
                Statement::new(Mark::Weak, "nothing was changed; the coder's answers")
                    .about(answers),
            );
        } else if self.has_nothing_to_review() {
            all.push(Statement::new(
                Mark::Note,
                "not reviewed again, since no agent changed anything",
            ));
        }
        all
    }
}
