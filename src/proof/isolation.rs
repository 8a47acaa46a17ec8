//! Finds the test that hangs on the old source or makes the runner exit, by running each new test
//! without the others. Such a test is red, and those that only came after it are not.

use super::Prover;
use super::old_outcome::{Red, how_it_failed};
use super::test_diff::{TestDiff, is_same_test};
use crate::change::ChangedFile;
use crate::error::Result;
use crate::runner::{SuiteErrorKind, TestCase};
use crate::syntax::TestItem;
use crate::testing::{TestOutcome, TestRequest, Variant};
use crate::workspace::TreeId;

/// Each may cost a whole time limit.
const MOST_TRIED: usize = 8;

/// The cases of one test function or, where the file has no grammar, of one file.
struct Suspect<'r, 'l> {
    file: Option<&'l ChangedFile>,
    item: Option<&'l TestItem>,
    cases: Vec<&'r TestCase>,
}

impl Prover<'_, '_> {
    /// `unknown` are the change's tests that had no result when the run on `overlay` was `stopped`.
    /// Returns those of them that are red, or `None` if it stops without them too.
    pub(super) fn isolate<'r>(
        &mut self,
        (overlay, stopped): (&TreeId, SuiteErrorKind),
        files: Option<&[String]>,
        unknown: &[&'r TestCase],
        diff: &TestDiff,
    ) -> Result<Option<Vec<(&'r TestCase, Red)>>> {
        let suspects = suspects_among(unknown, diff);
        if suspects.is_empty() || !self.ends_without_new_tests(overlay, files)? {
            return Ok(None);
        }
        let mut red = Vec::new();
        for (index, suspect) in suspects.iter().enumerate().take(MOST_TRIED) {
            let others = suspects.iter().enumerate().filter(|(other, _)| *other != index);
            let tree = self.without(overlay, &others.map(|(_, it)| it).collect::<Vec<_>>())?;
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
                        red.push((case, how_it_failed(failed, self.is_opaque(case))));
                    }
                    TestOutcome::Passed | TestOutcome::Skipped => {}
                    _ if stops_again => unfinished.push(case),
                    TestOutcome::DidNotLoad(_) => red.push((case, Red::MissingCode)),
                    TestOutcome::NotRun(_) => {}
                }
            }
            if let Some(first) = unfinished.first() {
                if unfinished.len() > 1 {
                    let caveat =
                        format!("{} or a test after it stops the run on the old source", first.id);
                    self.evidence().caveats.push(caveat + ", and the runner does not say which");
                }
                // An exit may come from code that is missing.
                let is_hang = stopped == SuiteErrorKind::TimedOut;
                red.push((*first, if is_hang { Red::WrongResult } else { Red::MissingCode }));
            }
        }
        Ok(Some(red))
    }

    /// The control: with the old test code in place of the new, the same command gets to its end.
    /// It also builds the old source, so that a slow build is not taken for a hang.
    fn ends_without_new_tests(
        &mut self,
        overlay: &TreeId,
        files: Option<&[String]>,
    ) -> Result<bool> {
        let changed = self.change.files.iter().filter(|file| file.changes_test_side());
        let tree = self.context.undo(overlay, &Vec::from_iter(changed))?;
        let request = TestRequest::new("the old source without the new tests", &tree).files(files);
        Ok(tree != *overlay && self.run(request.afresh())?.suite_error().is_none())
    }

    fn without(&self, overlay: &TreeId, suspects: &[&Suspect]) -> Result<TreeId> {
        let is_suspect = |file: &ChangedFile, test: &TestItem| {
            suspects.iter().any(|it| {
                it.file.is_some_and(|its| its.path == file.path)
                    && it.item.is_some_and(|it| is_same_test(it, test))
            })
        };
        let tree = self.without_tests(overlay, is_suspect)?;
        let whole_files = suspects.iter().filter_map(|it| it.file.filter(|_| it.item.is_none()));
        self.context
            .undo(&tree, &Vec::from_iter(whole_files.filter(|it| it.new_syntax().is_none())))
    }
}

fn suspects_among<'r, 'l>(unknown: &[&'r TestCase], diff: &'l TestDiff) -> Vec<Suspect<'r, 'l>> {
    let mut suspects: Vec<Suspect> = Vec::new();
    for (&case, home) in unknown.iter().zip(diff.files_of(unknown)) {
        let item = diff.new_item(case).map(|(_, item)| item);
        let file = home.and_then(|path| diff.change.file(path));
        let is_same = |it: &&mut Suspect| {
            it.item == item && it.file.map(|file| &file.path) == file.map(|file| &file.path)
        };
        match suspects.iter_mut().rev().take(MOST_TRIED).find(is_same) {
            Some(suspect) => suspect.cases.push(case),
            None => suspects.push(Suspect { file, item, cases: vec![case] }),
        }
    }
    suspects
}
