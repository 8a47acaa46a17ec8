//! The evidence in words. The terminal, the report and the reviewer's prompt all say the same.

use std::fmt::{self, Display};

use super::{Evidence, Probe, Proof};
use crate::text::count;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Good,
    /// Waived, not checked, or otherwise less than proved.
    Weak,
    Bad,
    Note,
}

#[derive(Debug, Clone)]
pub struct Statement {
    pub mark: Mark,
    pub text: String,
    /// The tests, files or findings that it is about.
    pub items: Vec<String>,
}

impl Statement {
    pub fn new(mark: Mark, text: impl Into<String>) -> Self {
        Self { mark, text: text.into(), items: Vec::new() }
    }

    pub fn about(self, items: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { items: items.into_iter().map(|item| item.to_string()).collect(), ..self }
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.items.iter().try_for_each(|item| write!(f, "\n  - {item}"))
    }
}

impl Evidence {
    pub fn statements(&self) -> Vec<Statement> {
        let mut all = Vec::new();
        let mut list = |mark, tests: &[String], what: &str| {
            let statement = Statement::new(mark, format!("{} {what}", count(tests.len(), "test")));
            all.extend((!tests.is_empty()).then(|| statement.about(tests)));
        };
        let retired: Vec<_> =
            self.retired.iter().map(|it| format!("{}: {}", it.test, it.reason)).collect();
        list(Mark::Good, &self.red_green, "went from red to green");
        list(Mark::Weak, &retired, "retired");
        list(Mark::Weak, &self.old_failures, "failed before the change too");
        list(Mark::Weak, &self.flaky, "turned out flaky, and counted for nothing");
        list(Mark::Weak, &self.skipped, "added but skipped");
        let passed = format!("{} passed on the delivered tree", count(self.passed, "test"));
        all.insert(usize::from(!self.red_green.is_empty()), Statement::new(Mark::Good, passed));
        if self.proof == Some(Proof::NotNeeded) {
            all.insert(0, Statement::new(Mark::Note, "no source changed, so red was not needed"));
        }
        let weak = |text| Statement::new(Mark::Weak, text);
        all.splice(..0, self.waivers.iter().map(|why| weak(format!("red was waived: {why}"))));
        all.extend(self.caveats.iter().map(|why| weak(format!("the proof is weaker: {why}"))));
        all.extend(self.probes());
        all
    }

    fn probes(&self) -> impl Iterator<Item = Statement> {
        let probes = [
            (&self.must_fail, "the must-fail probe", "a test planted to fail did fail"),
            (&self.mutation, "the mutation probe", "the new tests catch a mutant of the new code"),
            (&self.source_rules, "the source rules", "no rule against gaming the tests is broken"),
        ];
        probes.into_iter().filter_map(|(probe, name, finding)| match probe {
            Probe::Pass => Some(Statement::new(Mark::Good, finding)),
            Probe::NotChecked(why) => {
                Some(Statement::new(Mark::Weak, format!("{name}: not checked: {why}")))
            }
            Probe::NotNeeded | Probe::Fail => None,
        })
    }
}
