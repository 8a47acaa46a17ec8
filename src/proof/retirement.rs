//! Retirements, and how one is matched with the test that it names.

use serde::{Deserialize, Serialize};

use crate::runner::TestCase;

/// A declaration that an old test was removed, skipped or weakened on purpose.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Retirement {
    /// The test's id, or the end of its id.
    pub test: String,
    pub reason: String,
    /// Whether `test` is the path of a file whose edit the arbiter allowed, and stands for its
    /// tests.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole_file: bool,
}

impl Retirement {
    pub fn new(test: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { test: test.into(), reason: reason.into(), whole_file: false }
    }

    /// The entry for the evidence, if one of `declared` covers this test. `is_in` says whether the
    /// test is in the file at a path.
    pub(super) fn find(
        declared: &[Self],
        case: &TestCase,
        is_in: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        let names_it = |it: &Self| it.names(case) && !it.reason.trim().is_empty();
        let covers = |it: &&Self| if it.whole_file { is_in(&it.test) } else { names_it(it) };
        let entry = declared.iter().find(covers)?;
        Some(Self::new(&case.id, &entry.reason))
    }

    /// Whether this names the case by its id, with or without the parameters, and with or without
    /// what comes before the test's name.
    pub(super) fn names(&self, case: &TestCase) -> bool {
        let wanted = self.test.trim();
        let ends = case.id.match_indices(&case.name).map(|(at, name)| at + name.len());
        let parameters = case.id.match_indices(['[', '/']).map(|(at, _)| at);
        let name_end = ends.clone().next().unwrap_or(case.id.len());
        let cuts = ends.chain(parameters.filter(|&at| at >= name_end)).chain([case.id.len()]);
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let has_tail =
            |id: &str, tail: &str| id.strip_suffix(tail).is_some_and(|it| !it.ends_with(is_word));
        wanted.contains(&case.name)
            && cuts.filter_map(|cut| case.id.get(..cut)).any(|id| has_tail(id, wanted))
            || wanted == case.id
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::TestStatus;

    #[test]
    fn a_name_covers_its_cases_and_nothing_else() {
        let case = TestCase {
            reported_kind: None,
            id: "tests/test_a.py::TestB::test_c[1-x]".into(),
            group: String::new(),
            name: "test_c".into(),
            file: Some("tests/test_a.py".into()),
            status: TestStatus::Passed,
            message: String::new(),
        };
        let names = |test| Retirement::new(test, "gone").names(&case);
        assert!(names(case.id.as_str()) && names("tests/test_a.py::TestB::test_c"));
        assert!(names("test_c") && names("TestB::test_c[1-x]"));
        for other in
            ["", "*", "tests", "tests/test_a.py", "test_c[2]", "TestA::test_c", "B::test_c"]
        {
            assert!(!names(other), "{other}");
        }
    }

    #[test]
    fn a_retirement_needs_a_reason_and_is_recorded_under_the_tests_id() {
        let case = TestCase {
            id: "a.py::adds".into(),
            ..TestCase::new("adds", None, TestStatus::Passed, "")
        };
        let find = |entry| Retirement::find(&[entry], &case, |path| path == "a.py");
        let file = |path| Retirement { whole_file: true, ..Retirement::new(path, "") };
        assert_eq!(
            find(Retirement::new("adds", "gone")),
            Some(Retirement::new("a.py::adds", "gone"))
        );
        assert_eq!(find(Retirement::new("adds", " ")), None);
        assert_eq!(find(Retirement::new("a.py", "gone")), None);
        assert_eq!((find(file("a.py")).is_some(), find(file("b.py"))), (true, None));
    }
}
