//! The files through which roles hand their work on. Scripts rely on these names.

/// One of the files that a run writes for the user to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Artifact {
    Task,
    Triage,
    Research,
    Architecture,
    Plan,
    Diff,
    ReviewNotes,
    TestResults,
    Quality,
    Security,
    Report,
}

impl Artifact {
    pub const ALL: [Self; 11] = [
        Self::Task,
        Self::Triage,
        Self::Research,
        Self::Architecture,
        Self::Plan,
        Self::Diff,
        Self::ReviewNotes,
        Self::TestResults,
        Self::Quality,
        Self::Security,
        Self::Report,
    ];

    pub const fn file_name(self) -> &'static str {
        match self {
            Self::Task => "task.md",
            Self::Triage => "triage-result.json",
            Self::Research => "research-summary.md",
            Self::Architecture => "architecture.md",
            Self::Plan => "plan.json",
            Self::Diff => "coder-output.diff",
            Self::ReviewNotes => "review-notes.md",
            Self::TestResults => "test-results.json",
            Self::Quality => "quality-gate.json",
            Self::Security => "security-report.json",
            Self::Report => "report.md",
        }
    }
}
