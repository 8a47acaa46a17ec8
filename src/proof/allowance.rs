//! Allowances: exceptions to the source rules and to the ban on suppressions. The evidence lists
//! each one that was used. The other two kinds of exception are a waiver of red and a `Retirement`.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::checks::{Analysis, CheckStatus, Finding};
use crate::config::Tests;
use crate::error::{Error, Result};
use crate::syntax::RULES;
use crate::text;

/// The name by which suppressions are allowed, as in `--allow suppressions`. The check that finds
/// them has the same name.
const SUPPRESSIONS: &str = "suppressions";

/// A source rule that is broken in a file, or a suppression that is added to one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Violation {
    /// A source rule's name, or `suppressions`.
    pub rule: String,
    pub file: String,
}

/// Permission to break one rule, given by the user or by the arbiter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Allowance {
    /// A source rule's name, or `suppressions`.
    pub rule: String,
    /// The only file that the permission covers, or `None` for the whole change.
    pub file: Option<String>,
    pub reason: String,
}

impl Violation {
    /// The violation behind a finding, if the finding is a suppression that blocks.
    pub fn of_finding(finding: &Finding) -> Option<Self> {
        let file = finding.file.clone().filter(|_| finding.blocking)?;
        (finding.check == SUPPRESSIONS).then(|| Self { rule: SUPPRESSIONS.into(), file })
    }

    pub fn is_suppression(&self) -> bool {
        self.rule == SUPPRESSIONS
    }

    /// The entry for [`super::Evidence::allowed`], if one of `allowed` covers this violation.
    pub(super) fn allowed_by(&self, allowed: &[Allowance]) -> Option<String> {
        let covers = |it: &&Allowance| {
            it.rule == self.rule && it.file.as_ref().is_none_or(|file| *file == self.file)
        };
        allowed.iter().find(covers).map(|allowance| format!("{self}: {}", allowance.reason))
    }
}

impl Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` in {}", self.rule, self.file)
    }
}

impl Allowance {
    /// An allowance for the whole change.
    pub fn new(rule: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { rule: rule.into(), file: None, reason: reason.into() }
    }

    /// Fails unless `name` is a rule that can be allowed. `origin` says where the name was written.
    pub fn check_name(name: &str, origin: &str) -> Result<()> {
        check_name(name, &[RULES, &[SUPPRESSIONS]].concat(), origin)
    }
}

/// Fails if `tests.allow_rules` names a rule that does not exist.
pub fn check_allowed_rules(settings: &Tests) -> Result<()> {
    settings.allow_rules.iter().try_for_each(|rule| check_name(rule, RULES, "tests.allow_rules"))
}

fn check_name(name: &str, known: &[&str], origin: &str) -> Result<()> {
    if known.contains(&name) {
        return Ok(());
    }
    let hint = match text::nearest(name, known.iter().copied()) {
        Some(rule) => format!("did you mean `{rule}`?"),
        None => format!("the rules are {}", known.join(", ")),
    };
    Err(Error::usage(format!("{origin}: there is no rule `{name}`"), hint))
}

/// Keeps the allowed suppressions from blocking, and returns their entries for
/// [`super::Evidence::allowed`].
pub fn allow_suppressions(analysis: &mut Analysis, allowed: &[Allowance]) -> Vec<String> {
    let mut entries = BTreeSet::new();
    for check in analysis.quality.iter_mut().filter(|check| check.name == SUPPRESSIONS) {
        for finding in &mut check.findings {
            let entry = Violation::of_finding(finding).and_then(|it| it.allowed_by(allowed));
            finding.blocking &= entry.is_none();
            entries.extend(entry);
        }
        if check.status == CheckStatus::Fail && !check.findings.iter().any(|it| it.blocking) {
            check.status = CheckStatus::Pass;
        }
    }
    entries.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowance_covers_its_rule_in_its_file_or_in_all() {
        let violation = Violation { rule: SUPPRESSIONS.into(), file: "a.py".into() };
        let entry = |rule: &str, file: Option<&str>| {
            let allowance = Allowance { file: file.map(Into::into), ..Allowance::new(rule, "why") };
            violation.allowed_by(&[allowance])
        };
        assert_eq!(entry(SUPPRESSIONS, None).unwrap(), "`suppressions` in a.py: why");
        assert!(entry(SUPPRESSIONS, Some("a.py")).is_some());
        assert_eq!((entry(SUPPRESSIONS, Some("b.py")), entry("other", None)), (None, None));
    }

    #[test]
    fn a_misspelt_rule_is_refused_with_the_nearest_name() {
        let error = Allowance::check_name("supressions", "--allow").unwrap_err();
        assert_eq!(error.message, "--allow: there is no rule `supressions`");
        assert_eq!(error.hint.unwrap(), "did you mean `suppressions`?");
    }
}
