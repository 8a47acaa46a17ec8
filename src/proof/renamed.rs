//! A test that was renamed or split is not lost, if new tests say what it said and its old version
//! passes on the new source.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Prover;
use super::overlay::old_tests_on;
use super::test_diff::TestDiff;
use crate::change::File;
use crate::error::Result;
use crate::runner::TestCase;
use crate::syntax::TestItem;
use crate::testing::{TestRequest, files_of};

/// The share of an old test's words, in percent, that its successors must have between them.
const LEAST_SHARE: usize = 80;
const MOST_SUCCESSORS: usize = 12;
/// What any test of its language says, which tells nothing about this one.
const COMMON_WORDS: &str = "_ assert assert_eq assertEqual async await const def describe equal \
                            expect fn func function it let return self strictEqual t T test \
                            testing toBe toEqual var";

/// A test in the text, with the cases that the runner reported for it.
struct Test<'l> {
    file: &'l File,
    item: &'l TestItem,
    cases: Vec<&'l TestCase>,
    words: HashSet<String>,
}

impl Prover<'_, '_> {
    /// Reports those of the `gone` tests that were renamed or split, and returns the others.
    pub(super) fn without_renamed<'r>(
        &mut self,
        mut gone: Vec<&'r TestCase>,
        diff: &TestDiff,
    ) -> Result<Vec<&'r TestCase>> {
        if gone.is_empty() {
            return Ok(gone);
        }
        let renames = self.change.renames();
        let old_text = |file: &File, item: &TestItem| {
            file.old_syntax().and_then(|it| item.text_in(it)).map(|text| renames.apply(text))
        };
        let new_text =
            |file: &File, item: &TestItem| Some(item.text_in(file.new_syntax()?)?.to_owned());
        let vanished = gone.iter().copied().filter(|case| !diff.is_in_new_text(case));
        let old = tests_of(vanished, |case| diff.old_item(case), old_text);
        let new = tests_of(diff.own_passing(), |case| diff.new_item(case), new_text);
        let candidates: Vec<(&Test, Vec<&Test>)> =
            old.iter().filter_map(|test| Some((test, successors(test, &new)?))).collect();
        if candidates.is_empty() {
            return Ok(gone);
        }
        let tree = old_tests_on(self.context, self.claim.tree, self.change, &renames)?;
        let files = files_of(candidates.iter().flat_map(|(test, _)| test.cases.iter().copied()));
        let request = TestRequest::new("the renamed tests as they were, on the new source", &tree);
        let results = self
            .context
            .tests
            .run(request.files(files.as_deref()).with_ids_of(self.claim.before))?;
        let mut kept = HashSet::new();
        for (test, successors) in candidates {
            if test.cases.iter().all(|case| results.outcome_of(case).is_passed()) {
                kept.extend(test.cases.iter().map(|case| (case.group.clone(), case.id.clone())));
                let names: Vec<&str> = successors.iter().map(|it| it.item.name.as_str()).collect();
                let (name, path) = (&test.item.name, &test.file.path);
                self.evidence()
                    .renamed
                    .push(format!("{name} in {path} is now {}", names.join(", ")));
            }
        }
        gone.retain(|case| !kept.contains(&(case.group.clone(), case.id.clone())));
        Ok(gone)
    }
}

fn tests_of<'l>(
    cases: impl Iterator<Item = &'l TestCase>,
    item_of: impl Fn(&TestCase) -> Option<(&'l File, &'l TestItem)>,
    text_of: impl Fn(&File, &TestItem) -> Option<String>,
) -> Vec<Test<'l>> {
    let mut tests = BTreeMap::new();
    for case in cases {
        let Some((file, item)) = item_of(case) else { continue };
        let new_test = || {
            let text = text_of(file, item).unwrap_or_default().replacen(&item.name, "", 1);
            Test { file, item, cases: Vec::new(), words: telling_words(&text) }
        };
        tests.entry((&file.path, item.range.start)).or_insert_with(new_test).cases.push(case);
    }
    tests.into_values().collect()
}

/// Names, and numbers with their signs.
fn telling_words(code: &str) -> HashSet<String> {
    let words = code.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
    let is_telling = |word: &&str| {
        word.contains(char::is_alphanumeric) && COMMON_WORDS.split(' ').all(|it| it != *word)
    };
    words.filter(is_telling).map(str::to_owned).collect()
}

/// The new tests that together say what `old` said, in at least as many cases.
fn successors<'t, 'l>(old: &Test, new: &'t [Test<'l>]) -> Option<Vec<&'t Test<'l>>> {
    let mut alike: HashMap<usize, &Test> = HashMap::new();
    for (index, test) in new.iter().enumerate() {
        let shared = test.words.intersection(&old.words).count();
        if 2 * shared >= test.words.len().min(old.words.len())
            && test.item.asserts >= old.item.asserts
        {
            alike.insert(index, test);
        }
    }
    let (mut lacking, mut found) = (old.words.clone(), Vec::new());
    let mut cases = 0;
    while found.len() < MOST_SUCCESSORS && (!lacking.is_empty() || cases < old.cases.len()) {
        let gain = |test: &Test| test.words.intersection(&lacking).count();
        let best = alike.iter().max_by_key(|(index, test)| (gain(test), usize::MAX - **index));
        let is_of_use = |test: &Test| gain(test) > 0 || cases < old.cases.len();
        let Some((&index, &test)) = best.filter(|(_, test)| is_of_use(test)) else { break };
        alike.remove(&index);
        lacking.retain(|word| !test.words.contains(word));
        cases += test.cases.len();
        found.push(test);
    }
    let says_the_same = 100 * (old.words.len() - lacking.len()) >= LEAST_SHARE * old.words.len();
    (says_the_same && !old.words.is_empty() && cases >= old.cases.len()).then_some(found)
}
