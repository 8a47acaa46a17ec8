//! What a runner can do with the tests that the hints pick. `docs/test-order.md` has the table for
//! users.

use std::collections::BTreeSet;

use super::{RunHints, SuiteContext, TestCase, WrittenName};

/// The most bytes of test names that go into one command. Linux limits a command's text to 128 KB,
/// and quoting can make a name several times as long.
const LONGEST_PICK: usize = 24_000;

/// What a runner can do with the picked tests of [`RunHints`].
pub struct Picking {
    /// Whether the runner can be told to run this test without the others of its file.
    pub can_pick: fn(&TestCase) -> bool,
    /// The same for a test of which only the written name is known.
    pub can_pick_name: fn(&WrittenName, &SuiteContext) -> bool,
    /// Whether a reported case comes from the test with this written name.
    pub has_name: fn(&TestCase, &str) -> bool,
    /// Whether the test always runs apart from all others, so that no order can matter to it.
    pub is_isolated: fn(&TestCase) -> bool,
    pub can_reverse: bool,
    /// Whether a test file that does not load leaves the other test files running.
    pub loads_files_apart: bool,
    /// The text between a test's id and the title of a subtest, if the runner reports subtests.
    pub subtest_separator: Option<&'static str>,
}

impl Picking {
    /// A runner that picks any test, and keeps its own order.
    pub const BY_NAME: Self = Self {
        can_pick: |_| true,
        can_pick_name: |_, _| true,
        has_name: |case, name| case.name == name,
        is_isolated: |_| false,
        can_reverse: false,
        loads_files_apart: true,
        subtest_separator: None,
    };

    /// Whether the runner can be told to run each test that the hints pick.
    pub fn accepts(&self, hints: &RunHints, context: &SuiteContext) -> bool {
        hints.cases.iter().all(self.can_pick)
            && hints.names.iter().all(|name| (self.can_pick_name)(name, context))
    }
}

/// The distinct names in order, or `None` if there is none or they are too long for one command.
pub fn names_for_command(names: impl IntoIterator<Item = String>) -> Option<Vec<String>> {
    let names = BTreeSet::from_iter(names);
    let length: usize = names.iter().map(|name| name.len() + 1).sum();
    if length > LONGEST_PICK {
        tracing::debug!("not picking {} tests by name: the list is too long", names.len());
    }
    (1..=LONGEST_PICK).contains(&length).then(|| Vec::from_iter(names))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_that_is_empty_or_too_long_picks_nothing() {
        let names = |count| names_for_command((0..count).map(|it| format!("test_{it}")));
        assert_eq!(names(2), Some(vec!["test_0".into(), "test_1".into()]));
        assert_eq!((names(0), names(10_000)), (None, None));
    }
}
