//! Works out the subtests of a base whose tests were only listed.
//!
//! A subtest exists only once its parent runs, so no listing has it. A parent has the same subtests
//! as it has with the change if they come from its own file, and the change does not alter that.
//! Any other parent has to run on the base, or a lost subtest would go unnoticed.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Prover;
use super::variant::edits_shared_test_side;
use crate::error::Result;
use crate::languages;
use crate::runner::{TestCase, TestStatus};
use crate::testing::TestResults;

/// What can be told of the base's subtests without running it.
#[derive(Default)]
pub(super) struct OldSubtests {
    /// The subtests that the base has too.
    pub unchanged: Vec<TestCase>,
    /// The old tests that may have had other subtests than they have now.
    pub doubted_parents: Vec<TestCase>,
}

impl Prover<'_, '_> {
    /// Finds the subtests of each listed test, given the results with the change.
    pub(super) fn old_subtests(&self, after: &TestResults) -> Result<OldSubtests> {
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
        let (is_shared, mut found) = (edits_shared_test_side(change), OldSubtests::default());
        for (path, parents) in files {
            let (text, may_be_parents) = self.possible_parents_in(path)?;
            let altered = change.file(path).map(|file| change.altered_tests(file));
            for parent in parents {
                let own = subtests.remove(&parent.key()).unwrap_or_default();
                let is_same = |it: &&TestCase| it.is_passed() && is_named_in(&text, it, parent);
                let is_edited = is_shared
                    || altered.is_some_and(|it| it.is_none_or(|it| it.contains(&parent.name)));
                if !own.is_empty() && !is_edited && own.iter().all(is_same) {
                    let listed =
                        |it: &TestCase| TestCase { status: TestStatus::Listed, ..it.clone() };
                    found.unchanged.extend(own.into_iter().map(listed));
                } else if !own.is_empty() || may_be_parents.contains(&parent.name) {
                    tracing::debug!("{} may have other subtests on the base", parent.id);
                    found.doubted_parents.push(parent.clone());
                }
            }
        }
        Ok(found)
    }

    /// The base's text of a test file, and the names of its tests that may start subtests. Both are
    /// empty in a language that has no subtests.
    fn possible_parents_in(&self, path: &str) -> Result<(String, HashSet<String>)> {
        let rules = languages::test_rules().find(|it| it.owns(path));
        let Some(may_have) = rules.and_then(|it| it.may_have_subtests) else {
            return Ok(Default::default());
        };
        let text = self.context.text_in(self.claim.step_base, path)?.unwrap_or_default();
        let mut names = HashSet::new();
        if let Some(syntax) =
            may_have(&text).then(|| languages::parse(path, text.clone())).flatten()
        {
            let parents =
                syntax.tests().iter().filter(|it| it.text_in(&syntax).is_some_and(may_have));
            names.extend(parents.map(|test| test.name.clone()));
        }
        Ok((text, names))
    }
}

/// Whether each word of the subtest's own title is in this text. Numbers are most often counted.
fn is_named_in(text: &str, subtest: &TestCase, parent: &TestCase) -> bool {
    let title = subtest.id.strip_prefix(&parent.id).unwrap_or(&subtest.id);
    title.split(|c: char| !c.is_alphabetic()).all(|word| text.contains(word))
}
