//! The hints with which a test run is narrowed to some tests, reversed, stopped early, or made a
//! listing. `picking` says what a runner can do with them, and `hinted_report` reads the result.

use std::collections::BTreeSet;

use super::TestCase;

/// The ways in which one test run may differ from an ordinary run of its files. A runner ignores
/// each that it cannot follow safely, and then runs more tests, or runs them in the usual order.
#[derive(Debug, Clone, Default)]
pub struct RunHints {
    /// The picked tests, as the same runner reported or listed them. If nothing is picked, all run.
    pub cases: Vec<TestCase>,
    /// More picked tests, which no test run has reported yet. A name stands for all of its cases.
    pub names: Vec<WrittenName>,
    /// A text that picks every test which has it in its name.
    pub name_marker: Option<String>,
    /// Whether the tests run in the reverse of their usual order.
    pub is_reversed: bool,
    pub stops_at_a_failure: bool,
    /// Whether the tests are only named, and none is run. This hint is never ignored: a runner that
    /// cannot follow it reports a suite error.
    pub only_lists: bool,
}

/// A test as its file names it, for picking a test whose id is not known yet.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WrittenName {
    /// The test's file, from the repository's root.
    pub file: String,
    /// The name in the source, which becomes [`TestCase::name`].
    pub name: String,
}

impl RunHints {
    /// Whether there is any hint, so that the results may differ from those of an ordinary run.
    pub fn has_any(&self) -> bool {
        self.picks_tests() || self.is_reversed || self.stops_at_a_failure || self.only_lists
    }

    /// Whether only some tests of the files are wanted.
    pub fn picks_tests(&self) -> bool {
        !self.cases.is_empty() || !self.names.is_empty() || self.name_marker.is_some()
    }

    /// The ids under which the runner itself knows the picked tests. Karajan numbers tests that
    /// share an id, as in `adds #2`, so such an id is given both with and without its number.
    pub fn picked_ids(&self) -> BTreeSet<&str> {
        self.cases.iter().flat_map(|case| [case.id.as_str(), without_number(&case.id)]).collect()
    }

    /// Gives up picking, so that all tests of the files run.
    pub fn pick_all(&mut self) {
        (self.cases, self.names, self.name_marker) = Default::default();
    }
}

fn without_number(id: &str) -> &str {
    let numbered = id.rsplit_once(" #").filter(|(_, number)| number.parse::<usize>().is_ok());
    numbered.map_or(id, |(id, _)| id)
}
