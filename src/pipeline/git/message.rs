//! The text of the run's commits, and the rewording that gives them the reviewer's messages.

use tracing::debug;

use super::{RUN_TRAILER, RunRepository};
use crate::error::Result;
use crate::roles::CommitMessage;
use crate::workspace::CommitId;
use crate::{secrets, text};

/// The most tests that a message names.
const MOST_TESTS: usize = 5;

impl RunRepository<'_> {
    /// The message of the next commit, which it keeps unless the reviewer gives another. It is made
    /// from the task or the step, and from the tests that show the need for the change.
    pub(super) fn first_message(&self, task: &str) -> String {
        let (state, step) = (self.state, self.state.commit_subject());
        let (progress, of_task) = (&state.progress, of_task(task));
        let is_task = step.title == state.start.title;
        let mut message = if is_task {
            of_task.with_paragraph(&step.description)
        } else {
            let own = CommitMessage::of_text(&step.title).with_paragraph(&step.description);
            match state.step_count() {
                1 => own.with_paragraph(text::from_title(task)),
                _ => own.with_paragraph(&format!("This is part of the task: {}", of_task.subject)),
            }
        };
        let is_for_note = progress.follow_up.is_some() && state.start.parent.is_none();
        if let Some(note) = state.guidance.last().filter(|_| is_for_note) {
            message = message.with_paragraph(note);
        }
        // A revision was proved together with the commits below it, so its tests are theirs too.
        let red = &progress.work.evidence.red_green;
        if !red.is_empty() && (!progress.work.is_whole_change || state.commits_kept() == 0) {
            let tests = text::bounded(red.iter().map(|it| text::headline(it, 200)), MOST_TESTS);
            let tests = tests.join("\n- ");
            message = message.with_paragraph(&format!("Tests that fail without it:\n- {tests}"));
        }
        let is_last = progress.steps_done + 1 >= state.step_count();
        self.lay_out(&message, is_task, if is_last { task } else { "" })
    }

    /// Makes the commits that are not fixed anew, with the same trees and with the reviewer's
    /// messages. Returns all the run's commits, oldest first. No reference moves.
    pub fn reword(&self, task: &str) -> Result<Vec<CommitId>> {
        let (state, repository) = (self.state, self.repository);
        let (commits, messages) = (&state.progress.commits, state.reviewers_messages());
        let (mut ids, mut has_new_parent) = (Vec::new(), false);
        let below = [&state.start.base].into_iter().chain(commits.iter().map(|it| &it.id));
        for ((commit, mut message), below) in commits.iter().zip(messages).zip(below) {
            // A commit that brings others with it, as a merge does, would lose them.
            if message.is_some() && repository.commits_after(below, &commit.id)?.len() != 1 {
                message = None;
            }
            let task = if ids.len() + 1 == commits.len() { task } else { "" };
            let text = match message {
                Some(message) => self.lay_out(message, false, task),
                None if has_new_parent => repository.message_of(&commit.id)?,
                None => {
                    ids.push(commit.id.clone());
                    continue;
                }
            };
            let id =
                repository.commit(&commit.tree, ids.last().unwrap_or(&state.start.base), &text)?;
            debug!(is_reviewers = message.is_some(), "commit {} becomes {id}", commit.id);
            ids.push(id);
            has_new_parent = true;
        }
        Ok(ids)
    }

    /// A message as git gets it. Only the user's words may close an issue or mention someone: the
    /// subject if it `is_users`, and the phrases such as "Fixes #12" of `task`, which are added if
    /// the message lacks them.
    fn lay_out(&self, message: &CommitMessage, is_users: bool, task: &str) -> String {
        let (start, subject) = (&self.state.start, secrets::redact(&message.subject));
        let subject = if is_users { subject.into() } else { text::harmless_subject(&subject) };
        let body = text::without_directives(&secrets::redact(&text::wrap_message(&message.body)));
        // Anyone can write an issue, so only its title counts as the user's words.
        let is_issue = start.pull_request.as_ref().is_some_and(|it| it.issue.is_some());
        let users_words = if is_issue && !task.is_empty() { &start.title } else { task };
        let words = text::with_closings_of(format!("{subject}\n\n{body}").trim_end(), users_words);
        format!("{words}\n\n{RUN_TRAILER} {}\n", start.run)
    }
}

/// The message for a task, whose first line may be a heading.
fn of_task(task: &str) -> CommitMessage {
    CommitMessage::of_text(text::from_title(task))
}
