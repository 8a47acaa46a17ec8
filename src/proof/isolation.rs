//! Finds the test that hangs on the old source or makes the runner exit, by running each new test
//! without the others. Such a test is red, and those that only came after it are not.

use super::Prover;
use super::old_outcome::{RedKind, how_it_failed};
use super::test_diff::{TestDiff, is_same_test};
use crate::change::ChangedFile;
use crate::error::Result;
use crate::runner::{SuiteErrorKind, TestCase};
use crate::syntax::TestItem;
use crate::testing::{TestOutcome, TestRequest, Variant};
use crate::workspace::TreeId;

/// The number of tests that are run alone. Each run may last a whole time limit.
const MOST_TRIED: usize = 8;

/// The cases that are run alone together: those of one test function or, where the file has no
/// grammar, those of one file.
struct IsolatedTest<'r, 'l> {
    file: Option<&'l ChangedFile>,
    item: Option<&'l TestItem>,
    cases: Vec<&'r TestCase>,
}

impl Prover<'_, '_> {
    /// Runs each of the `unknown` tests without the others, and returns those that are red. They
    /// had no result when the run on `old_source` ended as `stopped` says. Returns `None` if the
    /// run stops without them too.
    pub(super) fn isolate<'r>(
        &mut self,
        (old_source, stopped): (&TreeId, SuiteErrorKind),
        files: Option<&[String]>,
        unknown: &[&'r TestCase],
        diff: &TestDiff,
    ) -> Result<Option<Vec<(&'r TestCase, RedKind)>>> {
        let suspects = suspects_among(unknown, diff);
        if suspects.is_empty() || !self.ends_without_new_tests(old_source, files)? {
            return Ok(None);
        }
        let mut red = Vec::new();
        for (index, suspect) in suspects.iter().enumerate().take(MOST_TRIED) {
            let others = suspects.iter().enumerate().filter(|(other, _)| *other != index);
            let tree = self.without(old_source, &others.map(|(_, it)| it).collect::<Vec<_>>())?;
            let request = TestRequest::new("one new test on the old source", &tree).files(files);
            let request = request.on(Variant::OldSource);
            let results = self.run(request.with_ids_of(diff.after).afresh())?;
            let stops_again = results.suite_errors().any(|error| error.kind == stopped)
                && (stopped != SuiteErrorKind::TimedOut
                    || self.context.tests.can_tell_a_hang(files));
            let mut unfinished = Vec::new();
            for &case in &suspect.cases {
                match results.outcome_of(case) {
                    TestOutcome::Failed(failed) => {
                        red.push((case, how_it_failed(failed, self.is_exit_code_only(case))));
                    }
                    TestOutcome::Passed | TestOutcome::Skipped => {}
                    _ if stops_again => unfinished.push(case),
                    TestOutcome::DidNotLoad(_) => red.push((case, RedKind::MissingCode)),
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
                let is_hang = stopped == SuiteErrorKind::TimedOut;
                let how = if is_hang { RedKind::WrongResult } else { RedKind::MissingCode };
                red.push((*first, how));
            }
        }
        Ok(Some(red))
    }

    /// Whether the same command gets to its end with the old test code in place of the new. This
    /// run also builds the old source, so that a slow build is not later taken for a hang.
    fn ends_without_new_tests(
        &mut self,
        old_source: &TreeId,
        files: Option<&[String]>,
    ) -> Result<bool> {
        let changed = self.change.files.iter().filter(|file| file.changes_test_side());
        let tree = self.context.undo(old_source, changed)?;
        let request = TestRequest::new("the old source without the new tests", &tree).files(files);
        Ok(tree != *old_source && self.run(request.afresh())?.suite_error().is_none())
    }

    /// The tree `old_source` without these tests.
    fn without(&self, old_source: &TreeId, suspects: &[&IsolatedTest]) -> Result<TreeId> {
        let is_suspect = |file: &ChangedFile, test: &TestItem| {
            suspects.iter().any(|it| {
                it.file.is_some_and(|its| its.path == file.path)
                    && it.item.is_some_and(|it| is_same_test(it, test))
            })
        };
        let tree = self.without_tests(old_source, is_suspect)?;
        let whole_files = suspects.iter().filter_map(|it| it.file.filter(|_| it.item.is_none()));
        self.context.undo(&tree, whole_files.filter(|it| it.new_syntax().is_none()))
    }
}

/// Groups the cases by their test function, or by their file where that is not known.
fn suspects_among<'r, 'l>(
    unknown: &[&'r TestCase],
    diff: &'l TestDiff,
) -> Vec<IsolatedTest<'r, 'l>> {
    let mut suspects: Vec<IsolatedTest> = Vec::new();
    for (&case, test_file) in unknown.iter().zip(diff.files_of(unknown)) {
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
