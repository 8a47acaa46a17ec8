//! What is to be done next.

use crate::config::Role;
use crate::roles::{ArbiterRequest, Question};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Baseline,
    Ask(Question),
    /// Look at this role's edit for secrets and frozen files.
    Screen(Role),
    Arbitrate(ArbiterRequest),
    Red,
    Green,
    /// Run the held-out tests.
    HeldOutTests,
    Commit,
    Analyse,
    Mutate,
    /// The reviewer and the security agent, side by side.
    Review,
    Accept,
    /// With more iterations, the run would go on at `retry`.
    Reject {
        reason: String,
        retry: Box<Stage>,
    },
}

impl Stage {
    /// The role whose turn this is part of.
    pub fn role(&self) -> Option<Role> {
        Some(match self {
            Self::Ask(Question::Advice) | Self::Green | Self::HeldOutTests | Self::Commit => {
                Role::Tester
            }
            Self::Ask(question) => question.role(),
            Self::Screen(role) => *role,
            Self::Arbitrate(request) => request.requester(),
            Self::Red => Role::TestWriter,
            Self::Analyse | Self::Mutate => Role::Quality,
            Self::Review => Role::Reviewer,
            Self::Baseline | Self::Accept | Self::Reject { .. } => return None,
        })
    }
}
