//! Recognises tests that were renamed or split. Such a test is not lost, if new tests have most of
//! its words and its old version passes on the new source.

use std::collections::{BTreeMap, HashSet};

use super::Prover;
use super::test_diff::{TestDiff, TestLocation};
use crate::change::ChangedFile;
use crate::error::Result;
use crate::languages;
use crate::runner::TestCase;
use crate::syntax::TestItem;
use crate::testing::{TestRequest, files_of};

/// The share of an old test's words, in percent, that its successors must have between them.
const LEAST_SHARE: usize = 80;
const MOST_SUCCESSORS: usize = 12;
/// Words that tests have in any language, and that therefore do not tell one test from another.
const COMMON_WORDS: &str = "assert return test";

/// A test as it is written in its file, with the cases that the runner reported for it.
struct WrittenTest<'l> {
    file: &'l ChangedFile,
    item: &'l TestItem,
    cases: Vec<&'l TestCase>,
    /// The distinctive words of its text.
    words: HashSet<String>,
}

impl Prover<'_, '_> {
    /// Records those of the `gone` tests that were renamed or split, and returns the others.
    pub(super) fn without_renamed<'r>(
        &mut self,
        mut gone: Vec<&'r TestCase>,
        diff: &TestDiff,
    ) -> Result<Vec<&'r TestCase>> {
        if gone.is_empty() {
            return Ok(gone);
        }
        let renames = self.change.renames();
        let old_text = |file: &ChangedFile, item: &TestItem| {
            file.old_syntax().and_then(|it| item.text_in(it)).map(|text| renames.apply(text))
        };
        let new_text = |file: &ChangedFile, item: &TestItem| {
            Some(item.text_in(file.new_syntax()?)?.to_owned())
        };
        let vanished = gone.iter().copied().filter(|case| !diff.is_in_new_text(case));
        let old = tests_of(vanished, |case| diff.old_item(case), old_text);
        let new = tests_of(diff.own_passing(), |case| diff.new_item(case), new_text);
        let candidates: Vec<(&WrittenTest, Vec<&WrittenTest>)> =
            old.iter().filter_map(|test| Some((test, successors(test, &new)?))).collect();
        if candidates.is_empty() {
            return Ok(gone);
        }
        let tree = self.old_tests(renames)?;
        let cases = Vec::from_iter(candidates.iter().flat_map(|(test, _)| test.cases.clone()));
        let files = files_of(cases.iter().copied());
        let request = TestRequest::new("the renamed tests as they were, on the new source", &tree);
        let request = request.files(files.as_deref()).with_ids_of(self.claim.before);
        let results = self.run_alone_first(request, &cases)?;
        let mut kept = HashSet::new();
        for (test, successors) in candidates {
            if test.cases.iter().all(|case| results.outcome_of(case).is_passed()) {
                kept.extend(test.cases.iter().map(|case| case.key()));
                let names: Vec<&str> = successors.iter().map(|it| it.item.name.as_str()).collect();
                let (name, path) = (&test.item.name, &test.file.path);
                let entry = format!("{name} in {path} is now {}", names.join(", "));
                self.evidence().renamed.push(entry);
            }
        }
        gone.retain(|case| !kept.contains(&case.key()));
        Ok(gone)
    }
}

/// Groups the cases by the written test that they belong to.
fn tests_of<'l>(
    cases: impl Iterator<Item = &'l TestCase>,
    item_of: impl Fn(&TestCase) -> Option<TestLocation<'l>>,
    text_of: impl Fn(&ChangedFile, &TestItem) -> Option<String>,
) -> Vec<WrittenTest<'l>> {
    let mut tests = BTreeMap::new();
    for case in cases {
        let Some((file, item)) = item_of(case) else { continue };
        let new_test = || {
            let text = text_of(file, item).unwrap_or_default().replacen(&item.name, "", 1);
            WrittenTest { file, item, cases: Vec::new(), words: distinctive_words(&text) }
        };
        tests.entry((&file.path, item.range.start)).or_insert_with(new_test).cases.push(case);
    }
    tests.into_values().collect()
}

/// The names and the signed numbers in some code, less the words that every test has.
fn distinctive_words(code: &str) -> HashSet<String> {
    let words = code.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
    let common = languages::files::Convention::CommonTestWord.entries().chain([COMMON_WORDS]);
    let common: HashSet<&str> = common.flat_map(str::split_whitespace).collect();
    let is_distinctive =
        |word: &&str| word.contains(char::is_alphanumeric) && !common.contains(word);
    words.filter(is_distinctive).map(str::to_owned).collect()
}

/// The new tests that together have most of the words of `old` and at least as many cases, or
/// `None` if there are no such tests.
fn successors<'l>(old: &WrittenTest, new: &'l [WrittenTest]) -> Option<Vec<&'l WrittenTest<'l>>> {
    let is_alike = |test: &&WrittenTest| {
        let shared = test.words.intersection(&old.words).count();
        2 * shared >= test.words.len().min(old.words.len()) && test.item.asserts >= old.item.asserts
    };
    // `max_by_key` takes the last of equals, so reversing makes it take the first in the text.
    let mut alike: Vec<&WrittenTest> = new.iter().rev().filter(is_alike).collect();
    let (mut lacking, mut found) = (old.words.clone(), Vec::new());
    let mut cases = 0;
    while found.len() < MOST_SUCCESSORS && (!lacking.is_empty() || cases < old.cases.len()) {
        let gain = |test: &WrittenTest| test.words.intersection(&lacking).count();
        let best = alike.iter().copied().enumerate().max_by_key(|(_, test)| gain(test));
        let is_of_use = |test: &WrittenTest| gain(test) > 0 || cases < old.cases.len();
        let Some((index, test)) = best.filter(|(_, test)| is_of_use(test)) else { break };
        alike.remove(index);
        lacking.retain(|word| !test.words.contains(word));
        cases += test.cases.len();
        found.push(test);
    }
    let says_the_same = 100 * (old.words.len() - lacking.len()) >= LEAST_SHARE * old.words.len();
    (says_the_same && !old.words.is_empty() && cases >= old.cases.len()).then_some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_of_every_test_tell_nothing_and_a_sign_is_kept() {
        for code in [
            "def (self): assert fee(-1)",
            "it(async () => expect(fee(-1)).toBe())",
            "func (t *testing.T) { fee(-1) }",
            "fn () { let _ = fee(-1); }",
        ] {
            assert_eq!(distinctive_words(code), ["fee".into(), "-1".into()].into(), "{code}");
        }
    }
}
