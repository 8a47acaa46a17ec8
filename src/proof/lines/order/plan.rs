//! Divides a change's new tests into a few test runs, so that each runs once without any given test
//! that usually comes before it.

use std::collections::{BTreeMap, HashSet};

use tracing::debug;

use crate::proof::test_diff::TestDiff;
use crate::runner::TestCase;
use crate::testing::{TestExecutor, TestResults};

/// The most tests of one group that each get a test run to themselves.
const MOST_SINGLE_RUNS: usize = 3;
/// The most test runs of a plan. They keep apart the 31 nearest tests of each group.
const MOST_RUNS: usize = 5;

/// The test runs in which a change's new tests are tried. No old test is in any of them.
pub(super) struct OrderPlan<'t> {
    /// The tests of each test run.
    pub runs: Vec<Vec<&'t TestCase>>,
}

impl<'t> OrderPlan<'t> {
    /// Plans for the new tests that can be picked by name, apart from those with `flaky` ids.
    pub fn new(tests: &TestExecutor, diff: &TestDiff<'t>, flaky: &[String]) -> Self {
        let mut runs = vec![Vec::new(); MOST_RUNS];
        // Each group has its own process in most runners, so one test run serves all groups.
        let mut groups: BTreeMap<&str, Vec<&TestCase>> = BTreeMap::new();
        for case in tests_to_try(tests, diff, flaky) {
            groups.entry(&case.group).or_default().push(case);
        }
        for mut group in groups.into_values() {
            // Some runners report by name, and a test is written after the one that it needs.
            group.sort_by_cached_key(|case| {
                diff.new_item(case).map(|(file, item)| (&file.path, item.range.start))
            });
            for (place, &case) in group.iter().enumerate() {
                let can_reverse = tests.picking(case).is_some_and(|it| it.can_reverse);
                let bits = if can_reverse { 1 } else { runs_of(place, group.len()) };
                let own = runs.iter_mut().enumerate().filter(|(run, _)| bits >> run & 1 == 1);
                own.for_each(|(_, cases)| cases.push(case));
            }
        }
        runs.retain(|cases| !cases.is_empty());
        debug!("the order of the new tests is tried in {} test runs", runs.len());
        Self { runs }
    }

    /// Whether the runner also ran every new test that it was to leave out of the files of
    /// `picked`, as it does if the user's command has a filter. Further runs would show nothing.
    pub fn was_ignored(&self, picked: &[&TestCase], results: &TestResults) -> bool {
        let files: HashSet<_> = picked.iter().map(|case| &case.file).collect();
        let keys: HashSet<_> = picked.iter().map(|case| case.key()).collect();
        let is_left_out = |it: &&&TestCase| files.contains(&it.file) && !keys.contains(&it.key());
        let mut left_out = self.runs.iter().flatten().filter(is_left_out).peekable();
        left_out.peek().is_some() && left_out.all(|case| results.get(case).is_some())
    }
}

/// The test runs of the test at `place` among `count`, as one bit for each run.
///
/// With many tests, the bits are the test's number, counted from 1. A greater number has a bit that
/// a smaller one lacks, so each test runs once without any given earlier one.
fn runs_of(place: usize, count: usize) -> usize {
    if count <= MOST_SINGLE_RUNS { 1 << place } else { place % ((1 << MOST_RUNS) - 1) + 1 }
}

/// The new and edited tests that pass and can be picked, with its parent in place of a subtest.
fn tests_to_try<'t>(
    tests: &TestExecutor,
    diff: &TestDiff<'t>,
    flaky: &[String],
) -> Vec<&'t TestCase> {
    let flaky: HashSet<&String> = flaky.iter().collect();
    let old: HashSet<_> = diff.matches.iter().filter_map(|pair| Some(pair.new?.key())).collect();
    // Without a grammar, every old test of an edited file counts as edited, though few are.
    let is_own = |case: &&TestCase| !old.contains(&case.key()) || diff.new_item(case).is_some();
    let (mut seen, mut cases, mut unpicked) = (HashSet::new(), Vec::new(), 0);
    for case in diff.own_passing().filter(is_own).filter(|case| !flaky.contains(&case.id)) {
        let Some(picking) = tests.picking(case).filter(|it| !(it.is_isolated)(case)) else {
            unpicked += 1;
            continue;
        };
        let parent = picking.subtest_separator.and_then(|it| diff.after.parent_of(case, it));
        let case = parent.unwrap_or(case);
        if case.is_passed() && !flaky.contains(&case.id) && seen.insert(case.key()) {
            cases.push(case);
        }
    }
    debug!("{} new tests can be picked by name, and {unpicked} cannot", cases.len());
    cases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_runs_once_without_any_given_earlier_one() {
        for (count, most_runs) in [(1, 1), (2, 2), (3, 3), (7, 3), (15, 4), (31, 5)] {
            for place in 0..count {
                let own = runs_of(place, count);
                assert!((1..1 << most_runs).contains(&own));
                assert!((0..place).all(|earlier| own & !runs_of(earlier, count) != 0));
            }
        }
        assert!((0..1000).all(|place| (1..1 << MOST_RUNS).contains(&runs_of(place, 1000))));
    }
}
