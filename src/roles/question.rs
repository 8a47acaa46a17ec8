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
    /// The examiner's held-out tests, which the coder does not see.
    HeldOutTests,
    Code,
    /// The arbiter's decision on a request.
    Ruling,
    /// The reviewer's notes on failing tests.
    FailureNotes,
    Review,
    /// The security agent's review.
    Audit,
}

/// An agent's usable reply to a [`Question`].
#[derive(Debug, Clone)]
pub enum Answer {
    Triage(Triage),
    /// The researcher has answered. Its text is only in the artifact, where the user may edit it.
    Research,
    /// The architect has answered. Its text is only in the artifact too.
    Design,
    Plan(Plan),
    Tests(WriterReply),
    /// The examiner has answered. Its reply is not kept, so that it cannot give the held-out tests
    /// away.
    HeldOutTests,
    Code(CoderReply),
    Ruling(Ruling),
    FailureNotes(String),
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
        Self::HeldOutTests,
        Self::Code,
        Self::Ruling,
        Self::FailureNotes,
        Self::Review,
        Self::Audit,
    ];

    /// The question with which a role's work begins, or `None` for a role that has no agent.
    pub fn first_for(role: Role) -> Option<Self> {
        Self::ALL.into_iter().find(|question| question.role() == role)
    }

    /// The role that is asked this question.
    pub fn role(self) -> Role {
        match self {
            Self::Triage => Role::Triage,
            Self::Research => Role::Researcher,
            Self::Design => Role::Architect,
            Self::Plan => Role::Planner,
            Self::Tests => Role::TestWriter,
            Self::HeldOutTests => Role::Examiner,
            Self::Code => Role::Coder,
            Self::Ruling => Role::Arbiter,
            Self::FailureNotes | Self::Review => Role::Reviewer,
            Self::Audit => Role::Security,
        }
    }

    /// Whether the role's next turn at the same step continues its session. A verdict or a ruling
    /// is formed anew each time, from the change as it then is.
    pub fn continues_session(self) -> bool {
        matches!(self, Self::Tests | Self::Code | Self::FailureNotes)
    }

    /// The file name of the question's template.
    pub(super) fn template(self) -> String {
        match self {
            Self::FailureNotes => "reviewer-notes.md".into(),
            _ => format!("{}.md", self.role()),
        }
    }

    /// The JSON Schema of the reply, for the CLIs that can enforce one. It is `None` for prose.
    pub fn schema(self) -> Option<Value> {
        match self {
            Self::Triage => Some(Triage::schema()),
            Self::Plan => Some(Plan::schema()),
            Self::Ruling => Some(Ruling::schema()),
            Self::FailureNotes | Self::Review | Self::Audit => {
                Some(Review::schema(self == Self::Review))
            }
            Self::Research | Self::Design | Self::Tests | Self::HeldOutTests | Self::Code => None,
        }
    }

    /// Parses a reply. The error says why it is unusable, in words for the agent that is asked
    /// again.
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
            Self::HeldOutTests => Answer::HeldOutTests,
            Self::Code => Answer::Code(CoderReply::read(reply)),
            Self::Ruling => Answer::Ruling(Ruling::read(reply)?),
            Self::FailureNotes => Answer::FailureNotes(Review::read_as_notes(reply)),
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
    fn the_reasons_come_before_what_they_decide() {
        for (question, reason, decision) in [
            (Question::Triage, "reason", "route"),
            (Question::Ruling, "reason", "granted"),
            (Question::Review, "summary", "verdict"),
            (Question::Audit, "findings", "verdict"),
            (Question::FailureNotes, "message", "severity"),
        ] {
            let input = &crate::roles::samples::inputs_for(question)[0].1;
            let prompt = crate::roles::Templates::default().render(question, input).unwrap();
            for text in [question.schema().unwrap().to_string(), prompt] {
                let place = |key| text.rfind(&format!("\"{key}\":")).unwrap();
                assert!(place(reason) < place(decision), "{text}");
            }
        }
    }

    #[test]
    fn notes_may_be_prose_but_a_verdict_may_not() {
        let notes = Question::FailureNotes.read("Look.");
        assert!(matches!(notes, Ok(Answer::FailureNotes(it)) if it == "Look."));
        for question in [Question::Triage, Question::Plan, Question::Ruling, Question::Review] {
            assert!(question.read("Looks good.").is_err(), "{question:?}");
        }
    }
}
