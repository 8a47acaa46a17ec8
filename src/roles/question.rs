//! Everything that an agent can be asked, and the answer that each question takes.

use serde_json::Value;

use super::{CoderReply, Plan, Review, Ruling, Triage, WriterReply};
use crate::config::Role;

/// What an agent is called for. Each question has its own template and its own kind of answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Triage,
    Research,
    Design,
    Plan,
    Tests,
    /// Further tests, which the coder does not see.
    Exam,
    Code,
    Ruling,
    /// The reviewer's notes on failing tests.
    Advice,
    Review,
    Audit,
}

/// An agent's usable reply to a [`Question`].
#[derive(Debug, Clone)]
pub enum Answer {
    Triage(Triage),
    /// The text is in the artifact, where the user may edit it.
    Research,
    Design,
    Plan(Plan),
    Tests(WriterReply),
    /// Nothing of it may show before the code has passed the other tests.
    Exam,
    Code(CoderReply),
    Ruling(Ruling),
    Advice(String),
    Review(Review),
    Audit(Review),
}

impl Question {
    pub(super) const ALL: [Self; 11] = [
        Self::Triage,
        Self::Research,
        Self::Design,
        Self::Plan,
        Self::Tests,
        Self::Exam,
        Self::Code,
        Self::Ruling,
        Self::Advice,
        Self::Review,
        Self::Audit,
    ];

    /// The question with which a role's work begins. `None` for the roles that Karajan plays itself.
    pub fn first_for(role: Role) -> Option<Self> {
        Self::ALL.into_iter().find(|question| question.role() == role)
    }

    pub fn role(self) -> Role {
        match self {
            Self::Triage => Role::Triage,
            Self::Research => Role::Researcher,
            Self::Design => Role::Architect,
            Self::Plan => Role::Planner,
            Self::Tests => Role::TestWriter,
            Self::Exam => Role::Examiner,
            Self::Code => Role::Coder,
            Self::Ruling => Role::Arbiter,
            Self::Advice | Self::Review => Role::Reviewer,
            Self::Audit => Role::Security,
        }
    }

    pub(super) fn template(self) -> String {
        match self {
            Self::Advice => "reviewer-notes.md".into(),
            _ => format!("{}.md", self.role()),
        }
    }

    /// For the CLIs that can enforce the reply's shape.
    pub fn schema(self) -> Option<Value> {
        match self {
            Self::Triage => Some(Triage::schema()),
            Self::Plan => Some(Plan::schema()),
            Self::Ruling => Some(Ruling::schema()),
            Self::Advice | Self::Review | Self::Audit => Some(Review::schema()),
            Self::Research | Self::Design | Self::Tests | Self::Exam | Self::Code => None,
        }
    }

    /// The error says why the reply is unusable, in words fit for asking again.
    pub fn read(self, reply: &str) -> Result<Answer, String> {
        if reply.trim().is_empty() && !self.role().edits_files() {
            return Err("it is empty".into());
        }
        Ok(match self {
            Self::Triage => Answer::Triage(Triage::read(reply)?),
            Self::Research => Answer::Research,
            Self::Design => Answer::Design,
            Self::Plan => Answer::Plan(Plan::read(reply)?),
            Self::Tests => Answer::Tests(WriterReply::read(reply)),
            Self::Exam => Answer::Exam,
            Self::Code => Answer::Code(CoderReply::read(reply)),
            Self::Ruling => Answer::Ruling(Ruling::read(reply)?),
            Self::Advice => Answer::Advice(Review::read_as_notes(reply)),
            Self::Review => Answer::Review(Review::read(reply)?),
            Self::Audit => Answer::Audit(Review::read(reply)?),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_role_that_edits_files_may_say_nothing() {
        for question in Question::ALL {
            assert_eq!(question.read(" \n").is_ok(), question.role().edits_files(), "{question:?}");
        }
    }

    #[test]
    fn notes_may_be_prose_but_a_verdict_may_not() {
        assert!(matches!(Question::Advice.read("Look."), Ok(Answer::Advice(it)) if it == "Look."));
        for question in [Question::Triage, Question::Plan, Question::Ruling, Question::Review] {
            assert!(question.read("Looks good.").is_err(), "{question:?}");
        }
    }
}
