//! What a follow-up run takes over from its parent. All of it is in the run's `started` event, so
//! that the run does not depend on its parent's folder.

use crate::proof::{Allowance, Evidence, Retirement};
use crate::roles::{CommitMessage, Feedback, Route};
use crate::workspace::{CommitId, TreeId};

/// The accepted run that a follow-up run continues, and its branch as the follow-up found it.
#[derive(Debug, Clone, Default)]
pub struct RunParent {
    /// The parent's id.
    pub run: String,
    /// The branch of the first run, on which all its follow-up runs deliver.
    pub branch: String,
    /// The commits that the follow-up builds on. There are two if the local branch and the pushed
    /// one have diverged, unless they have been merged into one already.
    pub heads: Vec<CommitId>,
    /// The tree that the work starts from. For `sync` it is the merge, with any conflict markers.
    pub tree: TreeId,
    /// The commit of the local branch, unless that was deleted.
    pub local: Option<CommitId>,
    /// The commit of the branch on the remote, if it is there.
    pub pushed: Option<CommitId>,
    /// The address of the pull request, if it has been opened.
    pub url: Option<String>,
    /// The commits that others have added since the parent, each in a line.
    pub other_commits: Vec<String>,
    /// How the branch is moved, if the follow-up is a `sync`.
    pub sync: Option<SyncPlan>,
    /// What is to be acted on, if the follow-up is a `revise`.
    pub feedback: Vec<Feedback>,
    /// The keys of the comments and checks that earlier follow-up runs have acted on.
    pub handled: Vec<String>,
    /// The answers that the parent could not post, since its commits were not pushed.
    pub unsent: Vec<PreparedAnswer>,
    pub inherited: Inheritance,
}

/// How `sync` moves a branch onto the run's base.
#[derive(Debug, Clone, Default)]
pub struct SyncPlan {
    /// The name of the new base, such as `main`.
    pub onto: String,
    /// The old base, if the commits are copied onto the new one. Otherwise the new one is merged in.
    pub rebased_from: Option<CommitId>,
    /// The paths that are in conflict.
    pub conflicts: Vec<String>,
    /// What git says of each conflict.
    pub messages: Vec<String>,
    /// The commits that the conflict markers name, which tells those markers from any others.
    pub labels: Vec<CommitId>,
    /// Whether the pull request is to aim at another branch than it did.
    pub retargets: bool,
}

/// What was proved and allowed for the parent's change.
#[derive(Debug, Clone, Default)]
pub struct Inheritance {
    /// The route of the first run.
    pub route: Option<Route>,
    pub is_thorough: bool,
    pub evidence: Evidence,
    /// Whether `evidence` is for the very tree and base that the follow-up starts from.
    pub is_proved: bool,
    pub retired: Vec<Retirement>,
    pub allowed: Vec<Allowance>,
    pub requirements: Vec<TestedRequirement>,
    /// The tests that were seen to fail on some later tree than the base.
    pub mended_tests: Vec<String>,
    /// The gaps that the test writer has been asked about already.
    pub known_gaps: Vec<String>,
    /// The files in which the coder has resolved conflicts.
    pub resolved: Vec<String>,
    /// The user's notes and answers.
    pub guidance: Vec<String>,
    /// What was decided where the task left something open.
    pub decisions: Vec<String>,
    /// What the earlier commits change, and why.
    pub changes: Vec<CommitMessage>,
    /// The title for the pull request, in case that is still to be opened.
    pub title: String,
}

/// One requirement of an earlier run, with the tests that were named for it.
#[derive(Debug, Clone)]
pub struct TestedRequirement {
    pub words: String,
    pub tests: Vec<String>,
}

/// The answer to one comment or review, ready to be posted.
#[derive(Debug, Clone)]
pub struct PreparedAnswer {
    /// The keys of the comments that it answers, and that of the run.
    pub keys: Vec<String>,
    /// The id of its thread, or `None` for the pull request's conversation.
    pub thread: Option<String>,
    /// The answer in Markdown.
    pub body: String,
}

impl RunParent {
    /// The command that began the follow-up run.
    pub fn command(&self) -> &'static str {
        if self.sync.is_some() { "sync" } else { "revise" }
    }
}

impl SyncPlan {
    pub fn has_conflicts(&self) -> bool {
        !self.conflicts.is_empty() || !self.messages.is_empty()
    }
}
