//! Finds the test that hangs on the old source or makes the runner exit, by running each new test
//! without the others. Such a test is red, and those that only came after it are not.

use super::Prover;
use super::old_outcome::{RedKind, RedTest, how_it_failed};
use super::red::RedSearch;
use super::test_diff::{TestDiff, is_same_test};
use crate::change::ChangedFile;
use crate::error::Result;
use crate::runner::{SuiteErrorKind, TestCase};
use crate::syntax::TestItem;
use crate::testing::{TestOutcome, TestRequest, Variant};
use crate::workspace::TreeId;

/// The most tests that are run alone. Each of those test runs may last a whole time limit.
const MOST_TRIED: usize = 8;

/// The cases that are run alone together: those of one test function or, where the file has no
/// grammar, those of one file.
struct IsolatedTest<'r, 'l> {
    file: Option<&'l ChangedFile>,
    item: Option<&'l TestItem>,
    cases: Vec<&'r TestCase>,
}

impl Prover<'_, '_> {
    /// Runs each of these tests without the others, and returns those that are red.
    ///
    /// The tests had no result in a test run on `old_source`, which ended in the error `stopped`.
    /// Returns `None` if they are not to blame, because the command stops without them too.
    pub(super) fn run_each_alone<'r>(
        &mut self,
        cases: &[&'r TestCase],
        old_source: &TreeId,
        stopped: SuiteErrorKind,
        search: &RedSearch,
    ) -> Result<Option<Vec<RedTest<'r>>>> {
        let RedSearch { diff, own_files: files, .. } = *search;
        let suspects = suspects_among(cases, diff);
        if suspects.is_empty() || !self.ends_without_new_tests(old_source, files)? {
            return Ok(None);
        }
        let is_hang = stopped == SuiteErrorKind::TimedOut;
        let mut red = Vec::new();
        for (index, suspect) in suspects.iter().enumerate().take(MOST_TRIED) {
            let mut others: Vec<&IsolatedTest> = suspects.iter().collect();
            others.remove(index);
            let tree = self.without(old_source, &others)?;
            let request = TestRequest::new("one new test on the old source", &tree).files(files);
            let request = request.on(Variant::OldSource);
            let results = self.run(request.with_ids_of(diff.after).afresh())?;
            let stops_again = results.suite_errors().any(|error| error.kind == stopped)
                && (!is_hang || self.context.tests.can_tell_a_hang(files));
            let mut unfinished = Vec::new();
            for &case in &suspect.cases {
                match results.outcome_of(case) {
                    TestOutcome::Failed(failed) => {
                        let kind = how_it_failed(failed, self.is_exit_code_only(case));
                        red.push(RedTest { case, kind });
                    }
                    TestOutcome::Passed | TestOutcome::Skipped => {}
                    _ if stops_again => unfinished.push(case),
                    TestOutcome::DidNotLoad(_) => {
                        red.push(RedTest { case, kind: RedKind::MissingCode });
                    }
                    TestOutcome::NotRun(_) => {}
                }
            }
            if let Some(first) = unfinished.first() {
                if unfinished.len() > 1 {
                    let caveat =
                        format!("{} or a test after it stops the run on the old source", first.id);
                    self.evidence().caveats.push(caveat + ", and the runner does not say which");
                }
                // A hang is wrong behaviour, but an exit may be due to missing code.
                let kind = if is_hang { RedKind::WrongResult } else { RedKind::MissingCode };
                red.push(RedTest { case: first, kind });
            }
        }
        Ok(Some(red))
    }

    /// Whether the same command gets to its end with the old test code in place of the new. This
    /// test run also builds the old source, so that a slow build is not later taken for a hang.
    fn ends_without_new_tests(
        &mut self,
        old_source: &TreeId,
        files: Option<&[String]>,
    ) -> Result<bool> {
        let changed = self.change.files.iter().filter(|file| file.changes_test_side());
        let tree = self.context.undo(old_source, changed)?;
        let request = TestRequest::new("the old source without the new tests", &tree)
            .for_probe("red")
            .files(files);
        Ok(tree != *old_source && self.run(request.afresh())?.suite_error().is_none())
    }

    /// The tree `old_source` without these tests.
    fn without(&self, old_source: &TreeId, suspects: &[&IsolatedTest]) -> Result<TreeId> {
        let is_suspect = |file: &ChangedFile, test: &TestItem| {
            suspects.iter().any(|suspect| {
                suspect.file.is_some_and(|own_file| own_file.path == file.path)
                    && suspect.item.is_some_and(|item| is_same_test(item, test))
            })
        };
        let tree = self.without_tests(old_source, is_suspect)?;
        // A single test cannot be cut out of a file that has no grammar, so the whole file goes.
        let whole_files = suspects.iter().filter(|it| it.item.is_none()).filter_map(|it| it.file);
        self.context.undo(&tree, whole_files.filter(|file| file.new_syntax().is_none()))
    }
}

/// Groups the cases by their test function, or by their file where that is not known.
fn suspects_among<'r, 'l>(cases: &[&'r TestCase], diff: &'l TestDiff) -> Vec<IsolatedTest<'r, 'l>> {
    let mut suspects: Vec<IsolatedTest> = Vec::new();
    for (&case, test_file) in cases.iter().zip(diff.files_of(cases)) {
        let item = diff.new_item(case).map(|(_, item)| item);
        let file = test_file.and_then(|path| diff.change.file(path));
        let is_same = |it: &&mut IsolatedTest| {
            it.item == item && it.file.map(|file| &file.path) == file.map(|file| &file.path)
        };
        match suspects.iter_mut().rev().take(MOST_TRIED).find(is_same) {
            Some(suspect) => suspect.cases.push(case),
            None => suspects.push(IsolatedTest { file, item, cases: vec![case] }),
        }
    }
    suspects
}
