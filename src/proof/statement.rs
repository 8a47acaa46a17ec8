//! Puts the evidence into words, which the terminal, the report and the reviewer's prompt share.

use std::fmt::{self, Display};

use super::{Evidence, Probe, RedStatus};
use crate::text::{bounded, count, headline};

/// The symbol before a line of output, which says what kind of news the line is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// Something was proved or succeeded.
    Good,
    /// Something was waived, not checked, or is otherwise less than proved.
    Weak,
    /// Something failed.
    Bad,
    /// The line only informs.
    Note,
}

/// One line of a result, with the items that are listed under it.
#[derive(Debug, Clone)]
pub struct Statement {
    pub mark: Mark,
    pub text: String,
    /// The tests, files or findings that the statement is about.
    pub items: Vec<String>,
}

impl Statement {
    pub fn new(mark: Mark, text: impl Into<String>) -> Self {
        Self { mark, text: text.into(), items: Vec::new() }
    }

    /// The same statement with these items.
    pub fn about(self, items: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { items: items.into_iter().map(|item| item.to_string()).collect(), ..self }
    }

    /// The same statement with at most `most` items, of one line each, and a count of the others.
    pub fn bounded(self, most: usize) -> Self {
        let items = bounded(self.items.iter().map(|item| headline(item, 300)), most);
        Self { items, ..self }
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.items.iter().try_for_each(|item| write!(f, "\n  - {item}"))
    }
}

impl Evidence {
    /// Everything that the evidence shows, in the order in which it is printed.
    pub fn statements(&self) -> Vec<Statement> {
        let weak = |text| Statement::new(Mark::Weak, text);
        let mut all: Vec<_> =
            self.waivers.iter().map(|why| weak(format!("red was waived: {why}"))).collect();
        if self.red_status == Some(RedStatus::NotNeeded) {
            all.push(Statement::new(Mark::Note, "no source changed, so red was not needed"));
        }
        all.extend(self.successes());
        all.extend(self.exceptions());
        all.extend(self.caveats.iter().map(|why| weak(format!("the proof is weaker: {why}"))));
        all.extend(self.probes());
        all.extend(list(Mark::Weak, &self.not_checked, "thing", "not checked"));
        let brought = "that git ignores came from your checkout, for the tests";
        all.extend(list(Mark::Note, &self.generated, "file", brought));
        all
    }

    /// The statements on what was red and what passed. A command that gives only an exit code is
    /// counted apart, since it does not say how many tests ran, or that any did.
    fn successes(&self) -> Vec<Statement> {
        let (red_commands, red_tests): (Vec<_>, Vec<_>) =
            self.red_green.iter().cloned().partition(|id| self.passed_commands.contains(id));
        let mut all =
            Vec::from_iter(list(Mark::Good, &red_tests, "test", "went from red to green"));
        all.extend(list(Mark::Good, &red_commands, "test command", "went from red to green"));
        if self.passed == 0 {
            all.push(Statement::new(Mark::Weak, "no test was seen to pass on the delivered tree"));
        } else {
            let text = format!("{} passed on the delivered tree", self.count_passed());
            all.push(Statement::new(Mark::Good, text));
        }
        all
    }

    /// The number of tests that passed, in words: "2 tests", "1 test command", or both.
    pub fn count_passed(&self) -> String {
        let commands = self.passed_commands.len();
        let tests = self.passed.saturating_sub(commands);
        match (tests, commands) {
            (_, 0) => count(tests, "test"),
            (0, _) => count(commands, "test command"),
            _ => format!("{} and {}", count(tests, "test"), count(commands, "test command")),
        }
    }

    /// The statements on tests that count for less than the others, and on allowed exceptions.
    fn exceptions(&self) -> impl Iterator<Item = Statement> {
        let retired: Vec<_> =
            self.retired.iter().map(|it| format!("{}: {}", it.test, it.reason)).collect();
        // Those with a cause come first, since a long list is cut.
        let (explained, others): (Vec<_>, Vec<_>) =
            self.old_failures.iter().partition(|test| self.old_failure_causes.contains_key(*test));
        let with_cause = |test: &String| match self.old_failure_causes.get(test) {
            Some(cause) => format!("{test}: {}", headline(cause, 200)),
            None => test.clone(),
        };
        let old_failures: Vec<_> = explained.into_iter().chain(others).map(with_cause).collect();
        let lists = [
            (&retired, "test", "retired"),
            (&self.renamed, "test", "renamed or split"),
            (&old_failures, "test", "failed before the change too"),
            (&self.flaky, "test", "turned out flaky, and counted for nothing"),
            (&self.skipped, "test", "added but skipped"),
            (&self.allowed, "exception", "to the rules allowed"),
        ];
        lists.map(|(items, noun, what)| list(Mark::Weak, items, noun, what)).into_iter().flatten()
    }

    fn probes(&self) -> impl Iterator<Item = Statement> {
        let rules_hold = if self.allowed.is_empty() {
            "no rule against gaming the tests is broken"
        } else {
            "no other rule against gaming the tests is broken"
        };
        let probes = [
            (&self.must_fail, "the must-fail probe", "a test planted to fail did fail"),
            (&self.mutation, "the mutation probe", "the new tests catch a mutant of the new code"),
            (&self.source_rules, "the source rules", rules_hold),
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

/// A statement such as "2 tests retired", with the items. `None` if there are no items.
fn list(mark: Mark, items: &[String], noun: &str, what: &str) -> Option<Statement> {
    let text = format!("{} {what}", count(items.len(), noun));
    (!items.is_empty()).then(|| Statement::new(mark, text).about(items))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(evidence: &Evidence) -> Vec<String> {
        evidence.statements().iter().map(|it| format!("{:?} {it}", it.mark)).collect()
    }

    #[test]
    fn that_no_test_passed_is_nothing_good() {
        assert_eq!(
            said(&Evidence::default()),
            ["Weak no test was seen to pass on the delivered tree"]
        );
    }

    #[test]
    fn whatever_is_less_than_proved_is_marked_so() {
        let evidence = Evidence {
            passed: 2,
            old_failures: vec!["a".into(), "b".into()],
            old_failure_causes: [("b".into(), "no database\nat all".into())].into(),
            renamed: vec!["c".into()],
            allowed: vec!["d".into()],
            not_checked: vec!["e".into()],
            generated: vec!["f".into()],
            ..Evidence::default()
        };
        let expected = [
            "Good 2 tests passed on the delivered tree",
            "Weak 1 test renamed or split\n  - c",
            "Weak 2 tests failed before the change too\n  - b: no database\n  - a",
            "Weak 1 exception to the rules allowed\n  - d",
            "Weak 1 thing not checked\n  - e",
            "Note 1 file that git ignores came from your checkout, for the tests\n  - f",
        ];
        assert_eq!(said(&evidence), expected);
    }

    #[test]
    fn a_command_that_gives_only_an_exit_code_is_not_counted_as_a_test() {
        let evidence = Evidence {
            passed: 3,
            passed_commands: vec!["make".into()],
            red_green: vec!["a".into(), "make".into()],
            ..Evidence::default()
        };
        let expected = [
            "Good 1 test went from red to green\n  - a",
            "Good 1 test command went from red to green\n  - make",
            "Good 2 tests and 1 test command passed on the delivered tree",
        ];
        assert_eq!(said(&evidence), expected);
    }

    #[test]
    fn a_probe_that_could_not_run_is_named_with_the_reason() {
        let evidence = Evidence {
            passed: 1,
            must_fail: Probe::Pass,
            mutation: Probe::NotChecked("no grammar".into()),
            ..Evidence::default()
        };
        let expected = [
            "Good a test planted to fail did fail",
            "Weak the mutation probe: not checked: no grammar",
        ];
        assert_eq!(said(&evidence)[1..], expected);
    }
}
