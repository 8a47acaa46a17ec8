//! The part of one suite that a request asks for, by which test runs are remembered and timed.

use std::collections::BTreeSet;

use super::TestRequest;
use super::history::hash_of;
use super::results::is_of;
use crate::languages::Suite;
use crate::runner::TestCase;
use crate::text::stable_hash;

/// The tests of one suite that are to run, and the way in which they run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct SuiteSelection {
    pub suite: Suite,
    /// The sorted files whose tests are to run, or `None` for all.
    files: Option<Vec<String>>,
    /// A hash for each test that is picked from those files. It is empty if all of them run.
    picks: BTreeSet<u64>,
    /// Whether the tests may stop early, run in reverse, or not run at all.
    pub is_unusual: bool,
    with_script_checks: bool,
}

impl SuiteSelection {
    /// What a request asks of one suite. Whatever the suite's runner cannot follow is left out.
    pub fn of(suite: &Suite, request: &TestRequest) -> Self {
        let mut selection = Self::of_files(suite, request.files);
        selection.with_script_checks = request.with_script_checks;
        if suite.can_select() {
            let cases = request.cases.unwrap_or_default().iter().filter(|it| is_of(suite, it));
            let names = request.names.iter().filter(|it| suite.covers(&it.file));
            let names = names.map(|it| [&*it.file, &*it.name].join("\n"));
            let names = names.chain(request.name_marker.map(String::from));
            selection.picks.extend(cases.map(|case| hash_of(case)));
            selection.picks.extend(names.map(|name| stable_hash(name.bytes())));
            let only_lists = request.only_lists && suite.can_list();
            selection.is_unusual = request.stops_at_a_failure || request.is_reversed || only_lists;
        }
        selection
    }

    /// All the tests that the suite has in these sorted files or, with `None`, in any file.
    pub fn of_files(suite: &Suite, files: Option<&[String]>) -> Self {
        let own = |files: &[String]| files.iter().filter(|it| suite.covers(it)).cloned().collect();
        Self {
            suite: suite.clone(),
            files: files.filter(|_| suite.can_select()).map(own),
            picks: BTreeSet::new(),
            is_unusual: false,
            with_script_checks: false,
        }
    }

    /// Exactly these tests of the suite.
    pub fn of_cases<'c>(suite: &Suite, cases: impl Iterator<Item = &'c TestCase>) -> Self {
        Self { picks: cases.map(hash_of).collect(), ..Self::of_files(suite, None) }
    }

    pub fn has_picks(&self) -> bool {
        !self.picks.is_empty()
    }

    /// Whether both run the same tests in the same way.
    pub fn is_same(&self, other: &Self) -> bool {
        self.suite == other.suite
            && self.is_unusual == other.is_unusual
            && self.picks == other.picks
            && (self.has_picks() || self.files == other.files)
    }

    /// Whether a run of this selection has a result for each test that `other` asks for.
    pub fn covers(&self, other: &Self) -> bool {
        let has_files = match (&self.files, &other.files) {
            (Some(own), Some(wanted)) => wanted.iter().all(|it| own.binary_search(it).is_ok()),
            (own, _) => own.is_none(),
        };
        let has_picks = other.has_picks() && self.picks.is_superset(&other.picks);
        let has_tests = if self.has_picks() { has_picks } else { has_files };
        self.suite == other.suite && !self.is_unusual && has_tests
    }

    /// Whether the script's other steps ran, if `other` asks for them.
    pub fn has_checks_for(&self, other: &Self) -> bool {
        self.with_script_checks || !other.with_script_checks
    }
}
