//! Findings, for those who read them or route them.

use std::fmt::{self, Display};

use super::{Analysis, Finding, Severity, suppressions};
use crate::gates::secrets;
use crate::text;

impl Analysis {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.quality.iter().chain(&self.security).flat_map(|check| &check.findings)
    }

    /// Whether the quality gate had more than the built-in check to go by.
    pub fn has_linter(&self) -> bool {
        self.quality.iter().any(|check| check.name != suppressions::CHECK)
    }
}

impl Finding {
    pub fn is_secret(&self) -> bool {
        [secrets::CHECK, "gitleaks"].contains(&self.check.as_str())
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = text::place(self.file.as_deref(), self.line);
        write!(f, "{place}{} {}: {}", self.check, self.rule, self.message)
    }
}

impl Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
