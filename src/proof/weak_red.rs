//! Decides whether the red that was seen is weak. Any test fails on code that does not exist yet,
//! even a test that checks nothing, so after a weak red the mutation probe runs.

use std::collections::HashSet;

use super::Prover;
use super::old_outcome::{RedKind, RedTest};
use super::test_diff::TestDiff;
use crate::change::ChangedFile;
use crate::syntax::Syntax;
use crate::text::tokens::words;

/// The reason why the red that was seen does not show that the tests check anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WeakRed {
    /// Every test failed because code was missing.
    CodeWasMissing,
    /// An assertion failed, but it may only ask whether a new name exists.
    NamesNewCode,
}

impl Prover<'_, '_> {
    /// The reason why these red tests are weak. `None` if one of them shows a wrong result of the
    /// old code, or if the mutation probe has nothing to try.
    pub(super) fn weakness_of(&self, red: &[RedTest], diff: &TestDiff) -> Option<WeakRed> {
        let only_fixes_a_load_error =
            self.claim.before.load_errors().next().is_some() && !self.change.has_test_side();
        if red.is_empty() || !self.change.has_source() || only_fixes_a_load_error {
            return None;
        }
        let shows_wrong_result = |test: &&RedTest| test.kind == RedKind::WrongResult;
        let wrong_results: Vec<&RedTest> = red.iter().filter(shows_wrong_result).collect();
        if wrong_results.is_empty() {
            return Some(WeakRed::CodeWasMissing);
        }
        let new_names = self.new_function_and_class_names();
        let names_new_code = |test: &RedTest| {
            let text = diff.new_text(test.case).unwrap_or_default();
            words(text).any(|word| new_names.contains(word))
        };
        wrong_results.into_iter().all(names_new_code).then_some(WeakRed::NamesNewCode)
    }

    /// The names that the changed source files define, and that their old text never mentions.
    fn new_function_and_class_names(&self) -> HashSet<&str> {
        let old_files = self.change.changed_sources().filter_map(ChangedFile::old_syntax);
        let old_words: HashSet<&str> = old_files.flat_map(|file| words(file.text())).collect();
        let new_files = self.change.changed_sources().filter_map(ChangedFile::new_syntax);
        let defined = new_files.flat_map(Syntax::function_and_class_names);
        defined.filter(|name| !old_words.contains(name)).collect()
    }
}
