//! A test that hangs on the old source, or makes the runner exit, is red once it is shown to be
//! that test which does it. The tests behind it are run without it.

use super::Prover;
use super::old_outcome::{Red, how_it_failed};
use super::overlay::without_tests;
use super::test_diff::TestDiff;
use crate::change::File;
use crate::error::Result;
use crate::runner::{TestCase, TroubleKind};
use crate::syntax::TestItem;
use crate::testing::{Results, TestOutcome, TestRequest, is_opaque};
use crate::workspace::TreeId;

/// Each may cost a whole time limit.
const MOST_TRIED: usize = 8;

/// The cases of one test function or, where the text has no outline, of one file.
struct Suspect<'r, 'l> {
    file: Option<&'l File>,
    item: Option<&'l TestItem>,
    cases: Vec<&'r TestCase>,
}

impl Prover<'_, '_> {
    /// `unknown` are the change's tests that had no result when the run on `overlay` was `stopped`.
    /// Returns those of them that are red, or `None` if it stops without them too.
    pub(super) fn isolate_stopping_tests<'r>(
        &mut self,
        (overlay, stopped): (&TreeId, TroubleKind),
        files: Option<&[String]>,
        unknown: &[&'r TestCase],
        after: &Results,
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
            let results = self
                .context
                .tests
                .run(request.with_ids_of(after).with_measured_limit().afresh())?;
            let stops_again = results.troubles().any(|trouble| trouble.kind == stopped)
                && (stopped != TroubleKind::TimedOut || self.context.tests.can_tell_a_hang(files));
            let mut unfinished = Vec::new();
            for &case in &suspect.cases {
                match results.outcome_of(case) {
                    TestOutcome::Failed(failed) => {
                        let is_opaque = is_opaque(self.context.tests.suites, case);
                        red.push((case, how_it_failed(failed, is_opaque)));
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
                let is_hang = stopped == TroubleKind::TimedOut;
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
        let edits: Vec<_> = changed.map(|file| file.set_to(file.old.as_ref())).collect();
        let tree = self.context.edit_tree(overlay, &edits)?;
        let request = TestRequest::new("the old source without the new tests", &tree).files(files);
        Ok(tree != *overlay && self.context.tests.run(request.afresh())?.trouble().is_none())
    }

    fn without(&self, overlay: &TreeId, suspects: &[&Suspect]) -> Result<TreeId> {
        let is_suspect = |file: &File, test: &TestItem| {
            suspects.iter().any(|it| {
                it.file.is_some_and(|its| its.path == file.path)
                    && it.item.is_some_and(|it| (&it.scope, &it.name) == (&test.scope, &test.name))
            })
        };
        let tree = without_tests(self.context, overlay, self.change, is_suspect)?;
        let whole_files = suspects.iter().filter_map(|it| it.file.filter(|_| it.item.is_none()));
        let edits: Vec<_> = whole_files
            .filter(|file| file.new_syntax().is_none())
            .map(|file| file.set_to(file.old.as_ref()))
            .collect();
        self.context.edit_tree(&tree, &edits)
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
