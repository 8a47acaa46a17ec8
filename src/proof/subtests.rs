//! Works out the subtests of a base whose tests were only listed.
//!
//! A subtest exists only once its parent runs, so no listing has it. A parent has the same subtests
//! as it has with the change if they come from its own file, and the change does not alter that.
//! Any other parent has to run on the base, or a lost subtest would go unnoticed.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Prover;
use crate::error::Result;
use crate::languages::{self, TreeReader};
use crate::runner::{SubtestRules, TestCase, TestStatus};
use crate::testing::TestResults;
use crate::text::path::parent;
use crate::text::tokens::{has_word, words};

/// What can be told of the base's subtests without running it.
#[derive(Default)]
pub(super) struct OldSubtests {
    /// The subtests that the base has too.
    pub unchanged: Vec<TestCase>,
    /// The old tests that may have had other subtests than they have now.
    pub doubted_parents: Vec<TestCase>,
}

impl Prover<'_, '_> {
    /// Finds the subtests of each listed test, given the results with the change. With `is_shared`,
    /// the change edits something that any test may use.
    pub(super) fn old_subtests(&self, after: &TestResults, is_shared: bool) -> Result<OldSubtests> {
        let (before, change) = (self.claim.before, self.change);
        let mut subtests: HashMap<_, Vec<&TestCase>> = HashMap::new();
        for case in after.cases().filter(|case| before.get(case).is_none()) {
            let separator = self.context.tests.picking(case).and_then(|it| it.subtest_separator);
            if let Some(parent) = separator.and_then(|it| before.parent_of(case, it)) {
                subtests.entry(parent.key()).or_default().push(case);
            }
        }
        let mut files: BTreeMap<_, Vec<&TestCase>> = BTreeMap::new();
        for case in before.with(TestStatus::Listed) {
            files.entry(case.file.as_deref().unwrap_or_default()).or_default().push(case);
        }
        let base = TreeReader::new(self.context.repository, self.claim.step_base);
        let (mut search, mut found) =
            (ParentSearch { base, starters: HashMap::new() }, OldSubtests::default());
        for (path, parents) in files {
            let language = languages::test_rules().find(|it| it.owns(path));
            let Some(rules) = language.and_then(|it| it.subtests) else { continue };
            let (text, altered) =
                (search.base.text(path)?, change.file(path).map(|it| change.altered_tests(it)));
            for parent in parents {
                let own = subtests.remove(&parent.key()).unwrap_or_default();
                let is_same = |it: &&TestCase| it.is_passed() && is_named_in(&text, it, parent);
                let is_edited = is_shared
                    || altered.is_some_and(|it| it.is_none_or(|it| it.contains(&parent.name)));
                if !own.is_empty() && !is_edited && own.iter().all(is_same) {
                    let listed =
                        |it: &TestCase| TestCase { status: TestStatus::Listed, ..it.clone() };
                    found.unchanged.extend(own.into_iter().map(listed));
                } else if !own.is_empty() || search.may_be_a_parent(path, &parent.name, rules)? {
                    tracing::debug!("{} may have other subtests on the base", parent.id);
                    found.doubted_parents.push(parent.clone());
                }
            }
        }
        Ok(found)
    }
}

/// The search for tests that may have had subtests on the base, although they have none now.
struct ParentSearch<'a> {
    base: TreeReader<'a>,
    /// The names of the functions that start subtests, for each folder that was searched.
    starters: HashMap<String, HashSet<String>>,
}

impl ParentSearch<'_> {
    /// Whether the test calls a function that starts subtests, or a helper in its folder that does.
    fn may_be_a_parent(&mut self, path: &str, name: &str, rules: SubtestRules) -> Result<bool> {
        let Some(syntax) = self.base.syntax(path)? else { return Ok(true) };
        let test = syntax.tests().iter().find(|test| test.name == name);
        let text = test.and_then(|it| it.text_in(&syntax)).filter(|it| (rules.can_start)(it));
        let Some(text) = text else { return Ok(false) };
        let folder = parent(path);
        if !self.starters.contains_key(folder) {
            self.starters.insert(folder.to_owned(), self.starters_in(folder, rules)?);
        }
        Ok(words(text).any(|word| self.starters[folder].contains(word)))
    }

    fn starters_in(&self, folder: &str, rules: SubtestRules) -> Result<HashSet<String>> {
        let mut starters: HashSet<String> = rules.starters.iter().map(|&it| it.into()).collect();
        for file in self.base.files_in(folder)?.filter(|it| languages::grammar_for(it).is_some()) {
            let text = self.base.text(file)?;
            if rules.starters.iter().any(|word| has_word(&text, word))
                && let Some(syntax) = self.base.syntax(file)?
            {
                let mut helpers = syntax.definitions(|_| true);
                helpers.retain(|it| rules.starters.iter().any(|word| it.words.contains(word)));
                starters.extend(helpers.iter().map(|it| it.name.to_owned()));
            }
        }
        Ok(starters)
    }
}

/// Whether each word of the subtest's own title is in this text. Numbers are most often counted.
fn is_named_in(text: &str, subtest: &TestCase, parent: &TestCase) -> bool {
    let title = subtest.id.strip_prefix(&parent.id).unwrap_or(&subtest.id);
    title.split(|c: char| !c.is_alphabetic()).all(|word| text.contains(word))
}
