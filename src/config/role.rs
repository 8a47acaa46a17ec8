//! The roles: the jobs that agents and Karajan's own gates do in a run.

use std::fmt::{self, Display};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// A job in a run. The roles are listed in the order of the pipeline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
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
    // Karajan's own test runs. No agent plays this role, and it is not the test writer.
    #[serde(rename = "tester")]
    #[value(name = "tester")]
    TestRun,
    // Karajan's own runs of the linters. No agent plays this role either.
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
        Self::TestRun,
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
            Self::TestRun => "tester",
            Self::Quality => "quality",
            Self::Reviewer => "reviewer",
            Self::Security => "security",
        }
    }

    /// The role's name within a sentence, such as "the coder". Triage is no person, and so has no
    /// article.
    pub fn in_sentence(self) -> String {
        if self == Self::Triage { self.name().into() } else { format!("the {self}") }
    }

    /// [`Self::in_sentence`] for the start of a sentence.
    pub fn as_subject(self) -> String {
        if self == Self::Triage { "Triage".into() } else { format!("The {self}") }
    }

    /// Whether this is a writing role.
    pub fn edits_files(self) -> bool {
        matches!(self, Self::TestWriter | Self::Examiner | Self::Coder)
    }

    /// Whether an agent plays this role. Karajan plays the tester and the quality gate itself.
    pub fn has_agent(self) -> bool {
        !matches!(self, Self::TestRun | Self::Quality)
    }
}

impl Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
