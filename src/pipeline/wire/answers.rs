//! The stored form of what an agent answered, or of why it did not, and of what that cost.

use jiff::Timestamp;

use super::findings::*;
use super::mirror::{Wire, mirror};
use super::parent::StoredFeedbackAnswer;
use crate::{agents, roles};

mirror! {
    /// An agent's answer, as the `answer` of a `replied` or `called` event.
    enum StoredAnswer = roles::Answer {
        Triage(triage: StoredTriage),
        Research,
        Design,
        Plan(plan: StoredPlan),
        Tests(reply: StoredWriterReply),
        #[serde(rename = "exam")]
        HeldOutTests,
        Code(reply: StoredCoderReply),
        Ruling(ruling: StoredRuling),
        #[serde(rename = "advice")]
        FailureNotes(notes: String),
        Review(review: StoredReview),
        Audit(review: StoredReview),
    }

    /// What a reply asks the user, and what it has assumed.
    struct StoredRemarks = roles::Remarks {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        question: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        assumptions: Vec<String>,
    }

    /// Triage's answer.
    struct StoredTriage = roles::Triage {
        route: StoredRoute,
        complexity: Option<StoredComplexity>,
        reason: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        requirements: Vec<String>,
    }

    /// The name of a route.
    enum StoredRoute = roles::Route { SimpleFix, Feature, Refactor, Chore, }

    /// Triage's estimate of how hard the task is.
    enum StoredComplexity = roles::Complexity { Low, Medium, High, }

    /// The planner's answer, or the plan as the user edited it.
    struct StoredPlan = roles::Plan { steps: Vec<StoredStep>, }

    /// One step of a plan.
    struct StoredStep = roles::Step { title: String, description: String, kind: StoredStepKind, }

    /// What a step changes.
    enum StoredStepKind = roles::StepKind { Behavior, Refactor, Chore, }

    /// The test writer's answer.
    struct StoredWriterReply = roles::WriterReply {
        summary: String,
        retired: Vec<StoredRetirement>,
        untestable: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        covers: Vec<StoredCoveringTests>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        answers: Vec<StoredFeedbackAnswer>,
    }

    /// The test writer's claim that some tests cover a requirement.
    struct StoredCoveringTests = roles::CoveringTests { requirement: usize, tests: Vec<String>, }

    /// The coder's answer.
    struct StoredCoderReply = roles::CoderReply {
        summary: String,
        dispute: Option<StoredDispute>,
        blocked: Option<String>,
        exception: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        answers: Vec<StoredFeedbackAnswer>,
    }

    /// The coder's claim that a test is wrong.
    struct StoredDispute = roles::TestAndReason { test: String, reason: String, }

    /// The arbiter's answer.
    struct StoredRuling = roles::Ruling { granted: bool, reason: String, }

    /// The answer of the reviewer or of the security agent.
    struct StoredReview = roles::Review {
        verdict: StoredReviewVerdict,
        summary: String,
        findings: Vec<StoredReviewFinding>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        commits: Vec<StoredCommitMessage>,
    }

    /// The reviewer's message for one commit.
    struct StoredCommitMessage = roles::CommitMessage { subject: String, body: String, }

    /// A review's own conclusion.
    enum StoredReviewVerdict = roles::ReviewVerdict { Approve, RequestChanges, }

    /// One thing that a review objects to.
    struct StoredReviewFinding = roles::ReviewFinding {
        severity: StoredSeverity,
        file: Option<String>,
        line: Option<u64>,
        message: String,
    }

    /// The reason why a call gave no answer.
    struct StoredFailure = agents::Failure {
        kind: StoredFailureKind,
        message: String,
        resets_at: Option<Timestamp>,
    }

    /// The category of a failed call.
    enum StoredFailureKind = agents::FailureKind {
        UsageLimit, NoCredit,
        // The stored name is kept for compatibility. It means "temporary", not a passing test.
        #[serde(rename = "passing")] Transient,
        Login, ContextTooLong, Timeout, Crash, UnusableReply, Sandbox,
    }

    /// The tokens and the cost of one call.
    struct StoredUsage = agents::Usage { tokens: Option<StoredTokens>, cost_usd: Option<f64>, }

    /// A count of tokens, by kind.
    struct StoredTokens = agents::Tokens { input: u64, cached: u64, output: u64, }
}
