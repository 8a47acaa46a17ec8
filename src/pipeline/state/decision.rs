//! What was decided where the task left something open, in words for people and for prompts.

use std::fmt::{self, Display};

use super::State;
use crate::config::Role;

/// One thing that the task left open, and how it was settled.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Decision {
    /// The user answered a role's question.
    Answered { role: Role, question: String, answer: String },
    /// A role's question was left to that role.
    Unanswered { role: Role, question: String },
    /// A role decided by itself, and said so.
    Assumed { role: Role, text: String },
    /// The user added this note during the pause after the planner.
    NoteOnPlan(String),
    /// The user edited the steps during that pause.
    PlanEdited,
}

impl Decision {
    /// The role that decided, or `None` if the user did.
    pub fn assuming_role(&self) -> Option<Role> {
        match self {
            Self::Unanswered { role, .. } | Self::Assumed { role, .. } => Some(*role),
            Self::Answered { .. } | Self::NoteOnPlan(_) | Self::PlanEdited => None,
        }
    }
}

impl Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match self {
            Self::Answered { role, question, answer } => {
                format!("{} asked: {question} The user answered: {answer}", role.as_subject())
            }
            Self::Unanswered { role, question } => {
                format!("{} asked, and was left to assume an answer: {question}", role.as_subject())
            }
            Self::Assumed { role, text } => format!("{} assumed: {text}", role.as_subject()),
            Self::NoteOnPlan(note) => format!("The user read the plan, and added: {note}"),
            Self::PlanEdited => "The user read the plan, and edited its steps.".into(),
        };
        f.write_str(&Vec::from_iter(words.split_whitespace()).join(" "))
    }
}

impl State {
    /// All that was decided where the task left something open, in order and in one line each: the
    /// answered questions, the roles' assumptions, and what the user made of the plan.
    pub fn decisions(&self) -> Vec<String> {
        let earlier = self.start.parent.iter().flat_map(|it| it.inherited.decisions.clone());
        earlier.chain(self.dialogue.decisions.iter().map(ToString::to_string)).collect()
    }

    /// Those of the decisions that a role made without the user.
    pub fn assumptions(&self) -> Vec<String> {
        let assumed = self.dialogue.decisions.iter().filter(|it| it.assuming_role().is_some());
        assumed.map(ToString::to_string).collect()
    }

    /// The assumptions for a prompt. The architect's are left out: they are in the design, where
    /// the user may have changed them.
    pub fn assumptions_for_prompt(&self) -> Vec<String> {
        let is_told = |it: &&Decision| matches!(it, Decision::Assumed { role, .. } if *role != Role::Architect);
        self.dialogue.decisions.iter().filter(is_told).map(ToString::to_string).collect()
    }
}
