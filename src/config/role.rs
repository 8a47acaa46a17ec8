//! The names of the parts that agents and gates play.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// In the order of the pipeline.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Triage,
    Researcher,
    Architect,
    Planner,
    TestWriter,
    Examiner,
    Coder,
    Arbiter,
    Tester,
    Quality,
    Reviewer,
    Security,
}

impl Role {
    pub const ALL: [Self; 12] = [
        Self::Triage,
        Self::Researcher,
        Self::Architect,
        Self::Planner,
        Self::TestWriter,
        Self::Examiner,
        Self::Coder,
        Self::Arbiter,
        Self::Tester,
        Self::Quality,
        Self::Reviewer,
        Self::Security,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Triage => "triage",
            Self::Researcher => "researcher",
            Self::Architect => "architect",
            Self::Planner => "planner",
            Self::TestWriter => "test-writer",
            Self::Examiner => "examiner",
            Self::Coder => "coder",
            Self::Arbiter => "arbiter",
            Self::Tester => "tester",
            Self::Quality => "quality",
            Self::Reviewer => "reviewer",
            Self::Security => "security",
        }
    }

    pub fn edits_files(self) -> bool {
        matches!(self, Self::TestWriter | Self::Examiner | Self::Coder)
    }

    /// Karajan plays the tester and the quality gate itself.
    pub fn has_agent(self) -> bool {
        !matches!(self, Self::Tester | Self::Quality)
    }
}

impl Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
