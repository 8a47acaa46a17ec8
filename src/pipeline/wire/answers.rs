//! The stored form of what an agent answered, or of why it did not, and of what that cost.

use jiff::Timestamp;

use super::findings::{Retirement, Severity};
use super::mirror::{Wire, mirror};
use crate::{agents, roles};

mirror! {
    enum Answer = roles::Answer {
        Triage(triage: Triage),
        Research,
        Design,
        Plan(plan: Plan),
        Tests(reply: WriterReply),
        Exam,
        Code(reply: CoderReply),
        Ruling(ruling: Ruling),
        Advice(notes: String),
        Review(review: Review),
        Audit(review: Review),
    }

    struct Triage = roles::Triage { route: Route, complexity: Option<Complexity>, reason: String, }

    enum Route = roles::Route { SimpleFix, Feature, Refactor, Chore, }

    enum Complexity = roles::Complexity { Low, Medium, High, }

    struct Plan = roles::Plan { steps: Vec<Step>, }

    struct Step = roles::Step { title: String, description: String, kind: StepKind, }

    enum StepKind = roles::StepKind { Behavior, Refactor, Chore, }

    struct WriterReply = roles::WriterReply {
        summary: String,
        retired: Vec<Retirement>,
        untestable: Option<String>,
    }

    struct CoderReply = roles::CoderReply {
        summary: String,
        dispute: Option<Dispute>,
        blocked: Option<String>,
        exception: Option<String>,
    }

    struct Dispute = roles::TestAndReason { test: String, reason: String, }

    struct Ruling = roles::Ruling { granted: bool, reason: String, }

    struct Review = roles::Review { verdict: ReviewVerdict, summary: String, findings: Vec<ReviewFinding>, }

    enum ReviewVerdict = roles::ReviewVerdict { Approve, RequestChanges, }

    struct ReviewFinding = roles::ReviewFinding {
        severity: Severity,
        file: Option<String>,
        line: Option<u64>,
        message: String,
    }

    struct Failure = agents::Failure {
        kind: FailureKind,
        message: String,
        resets_at: Option<Timestamp>,
    }

    enum FailureKind = agents::FailureKind {
        UsageLimit, NoCredit, #[serde(rename = "passing")] Transient, Login, ContextTooLong,
        Timeout, Crash, UnusableReply, Sandbox,
    }

    struct Usage = agents::Usage { tokens: Option<Tokens>, cost_usd: Option<f64>, }

    struct Tokens = agents::Tokens { input: u64, cached: u64, output: u64, }
}
