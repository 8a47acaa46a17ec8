//! The part of a prompt that comes from the other roles and from the repository's history.

use super::AgentCaller;
use crate::error::Result;
use crate::pipeline::State;
use crate::roles::{CommitToName, PromptInput, Question};
use crate::text;

/// The most files that are named for one commit.
const MOST_FILES: usize = 8;

impl AgentCaller<'_, '_> {
    /// An input that has only what the role needs of the others' words.
    pub(super) fn handed_over(&self, question: Question, state: &State) -> Result<PromptInput> {
        let progress = &state.progress;
        let mut input = PromptInput {
            failure_notes: progress.work.failure_notes.clone(),
            ..PromptInput::default()
        };
        match question {
            Question::Code => {
                input.new_tests.clone_from(&progress.handover.new_tests);
                input.test_reply = state.test_writers_reply().cloned();
                input.earlier_steps = state.earlier_replies();
                input.minor_findings = state.minor_findings();
            }
            Question::Ruling => {
                input.failure_notes.clone_from(&progress.work.answered_notes);
                input.earlier_findings = state.earlier_findings();
                input.review_summaries = state.review_summaries();
            }
            Question::Review => {
                input.earlier_findings = state.earlier_findings();
                input.commits = self.commits_to_name(state)?;
                input.recent_subjects = self.git(state).recent_subjects()?;
                input.commit_rules = self.git(state).commit_rules()?;
            }
            Question::Audit => input.earlier_findings = state.earlier_findings(),
            _ => {}
        }
        Ok(input)
    }

    /// The commits that are not fixed, each with the files that it changes.
    fn commits_to_name(&self, state: &State) -> Result<Vec<CommitToName>> {
        let (commits, mut named) = (&state.progress.commits, Vec::new());
        let below = [&state.start.base_tree].into_iter().chain(commits.iter().map(|it| &it.tree));
        for (below, commit) in below.zip(commits).skip(state.fixed_commits()) {
            let differences = self.workspace.repository().differences(below, &commit.tree)?;
            let paths =
                differences.iter().map(|it| text::headline(&it.path.to_string_lossy(), 200));
            let title = text::headline(&commit.step.title, 200);
            named.push(CommitToName { title, files: text::enumeration(paths, MOST_FILES) });
        }
        Ok(named)
    }
}
