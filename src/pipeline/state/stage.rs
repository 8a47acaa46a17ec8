//! The stages of a run. `transitions.rs` has their order.

use crate::config::Role;
use crate::roles::{ArbiterRequest, Question};

/// One thing that the engine does, after which it records an event.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Stage {
    /// Run the tests on the base.
    #[default]
    Baseline,
    /// Call the agent of the question's role.
    Ask(Question),
    /// Screen this role's edit, before any test is run: look for secrets, for files that are too
    /// large or are build products, and for edits of frozen files.
    ScreenEdit(Role),
    /// Call the arbiter.
    Arbitrate(ArbiterRequest),
    /// See the new tests fail, before a coder is paid to make them pass. This is only a preview,
    /// which `verify` never runs: `Prove` decides whether a test is red.
    PreviewRed,
    /// Run the whole proof on the newest attempt, which includes both green and red.
    Prove,
    /// Run the tests that the examiner wrote, and that the coder has not seen.
    RunHeldOutTests,
    /// Commit the tree that passed.
    Commit,
    /// Run the linters and the scanners.
    Analyse,
    /// Find out which of the whole change's lines and requirements the tests prove.
    ProveLines,
    /// Give up the gap round, for this reason, and return to the tree that was proved before it.
    DropGapTests(String),
    /// Try mutants of every changed function.
    Mutate,
    /// Call the reviewer and the security agent, side by side.
    Review,
    /// End the run as accepted.
    Accept,
    /// End the run as rejected. With more iterations, it would go on at `retry`.
    Reject { reason: String, retry: Box<Stage> },
}

impl Stage {
    /// The stage at which a rejected run would go on, or `None` if this is not `Reject`.
    pub fn retry(&self) -> Option<&Self> {
        if let Self::Reject { retry, .. } = self { Some(retry) } else { None }
    }

    /// Whether this is the turn of the test writer or the coder, whose edits become an attempt.
    pub fn is_editing(&self) -> bool {
        matches!(self, Self::Ask(Question::Tests | Question::Code))
    }

    /// The role whose turn this stage is part of, or `None` for the baseline and the verdicts.
    pub fn role(&self) -> Option<Role> {
        Some(match self {
            // The reviewer writes the notes, but in the middle of the tests' turn, long before its
            // own.
            Self::Ask(Question::FailureNotes) => Role::TestRun,
            Self::Prove | Self::RunHeldOutTests | Self::Commit => Role::TestRun,
            Self::Ask(question) => question.role(),
            Self::ScreenEdit(role) => *role,
            Self::Arbitrate(request) => request.requester(),
            Self::PreviewRed | Self::DropGapTests(_) => Role::TestWriter,
            Self::Analyse | Self::ProveLines | Self::Mutate => Role::Quality,
            Self::Review => Role::Reviewer,
            Self::Baseline | Self::Accept | Self::Reject { .. } => return None,
        })
    }
}
