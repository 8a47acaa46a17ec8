//! Decides which entries of the line proof reject a change, where `tests.unproved` is `"block"`.

use super::{LineProof, Unproved, UnprovedReason};
use crate::change::Change;
use crate::proof::Retirement;
use crate::text::tokens::has_phrase;

impl LineProof {
    /// The entries that block a change, which is all but the changed expectations of retired tests.
    pub fn blocking(&self, retired: &[Retirement]) -> Vec<&Unproved> {
        self.unproved
            .iter()
            .filter(|entry| !retired.iter().any(|it| entry.is_excused_by(it)))
            .collect()
    }

    /// Notes the test that each changed expectation is in, so that it can be retired.
    pub(super) fn name_changed_tests(&mut self, change: &Change) {
        for entry in self.unproved.iter_mut().filter(|it| it.reason == UnprovedReason::Expectation)
        {
            entry.test = entry.enclosing_test(change);
        }
    }
}

impl Unproved {
    /// The name that retires the test, if this entry is for a changed expectation. It is the file's
    /// path if the expectation is outside any test.
    pub fn test_to_retire(&self) -> Option<&str> {
        let name = self.test.as_deref().or(self.file.as_deref());
        name.filter(|_| self.reason == UnprovedReason::Expectation)
    }

    fn is_excused_by(&self, retirement: &Retirement) -> bool {
        self.test_to_retire().is_some_and(|name| {
            if retirement.whole_file {
                self.file.as_ref() == Some(&retirement.test)
            } else {
                has_phrase(&retirement.test, name)
            }
        })
    }

    fn enclosing_test(&self, change: &Change) -> Option<String> {
        let file = change.file(self.file.as_deref()?)?;
        let mut lines = file.new_syntax()?.text().split_inclusive('\n').map(str::len);
        let start: usize = lines.by_ref().take(self.start?.saturating_sub(1)).sum();
        let end = start + lines.next()?;
        let mut tests = file.new_tests().iter();
        let test = tests.rfind(|test| test.range.start < end && start < test.range.end)?;
        Some(test.name.clone()).filter(|name| !name.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retiring_a_test_excuses_its_expectation_and_nothing_else() {
        let entry = |reason| Unproved {
            test: Some("test_tax".into()),
            ..Unproved::at("tests/a", [1, 1], reason, "")
        };
        let unproved = vec![entry(UnprovedReason::Expectation), entry(UnprovedReason::Order)];
        let proof = LineProof { unproved, ..LineProof::default() };
        let blocking = |retirement| proof.blocking(&[retirement]).len();
        for (test, left) in [("test_tax", 1), ("tests/a::test_tax", 1), ("test_taxi", 2)] {
            assert_eq!(blocking(Retirement::new(test, "It changed.")), left, "{test}");
        }
        let file = Retirement::new("tests/a", "It changed.");
        assert_eq!(blocking(file.clone()), 2);
        assert_eq!(blocking(Retirement { whole_file: true, ..file }), 1);
    }
}
