//! The stored form of what a follow-up run takes over from its parent.

use super::answers::{StoredCommitMessage, StoredRoute};
use super::findings::{StoredEvidence, StoredRetirement};
use super::mirror::{Wire, mirror};
use crate::workspace::{CommitId, TreeId};
use crate::{pipeline, proof, roles};

mirror! {
    /// The `parent` of the `started` event.
    struct StoredRunParent = pipeline::RunParent {
        run: String,
        branch: String,
        heads: Vec<CommitId>,
        tree: TreeId,
        local: Option<CommitId>,
        pushed: Option<CommitId>,
        url: Option<String>,
        other_commits: Vec<String>,
        sync: Option<StoredSyncPlan>,
        feedback: Vec<StoredFeedback>,
        handled: Vec<String>,
        unsent: Vec<StoredPreparedAnswer>,
        inherited: StoredInheritance,
    }

    /// How `sync` moves the branch.
    struct StoredSyncPlan = pipeline::SyncPlan {
        onto: String,
        rebased_from: Option<CommitId>,
        conflicts: Vec<String>,
        messages: Vec<String>,
        labels: Vec<CommitId>,
        retargets: bool,
    }

    /// One thing that `revise` acts on.
    struct StoredFeedback = roles::Feedback {
        keys: Vec<String>,
        is_check: bool,
        name: String,
        thread: Option<String>,
        file: Option<String>,
        line: Option<u64>,
        hunk: Option<String>,
        earlier: Option<String>,
        text: String,
    }

    /// An editor's answer to one item of feedback.
    struct StoredFeedbackAnswer = roles::FeedbackAnswer { feedback: usize, text: String, }

    /// An answer that is still to be posted.
    struct StoredPreparedAnswer = pipeline::PreparedAnswer {
        keys: Vec<String>,
        thread: Option<String>,
        body: String,
    }

    /// What was proved and allowed for the parent's change.
    struct StoredInheritance = pipeline::Inheritance {
        route: Option<StoredRoute>,
        is_thorough: bool,
        evidence: StoredEvidence,
        is_proved: bool,
        retired: Vec<StoredRetirement>,
        allowed: Vec<StoredAllowance>,
        requirements: Vec<StoredTestedRequirement>,
        mended_tests: Vec<String>,
        known_gaps: Vec<String>,
        resolved: Vec<String>,
        guidance: Vec<String>,
        decisions: Vec<String>,
        changes: Vec<StoredCommitMessage>,
        title: String,
    }

    /// A permission to break one rule.
    struct StoredAllowance = proof::Allowance { rule: String, file: Option<String>, reason: String, }

    /// A requirement of an earlier run, with its tests.
    struct StoredTestedRequirement = pipeline::TestedRequirement {
        words: String,
        tests: Vec<String>,
    }
}
