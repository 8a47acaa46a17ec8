//! Finds the old tests of a file that an edit touches, so that the others need not run again.

use std::collections::{BTreeSet, HashSet};

use super::defined_names;
use super::effects::acts_when_loaded;
use crate::syntax::statement::StatementRole::Defines;
use crate::syntax::{Fingerprint, Node, Syntax, TestItem, splice};
use crate::text::tokens::words;

/// The old tests that an edit touches, with both versions of the file without them.
pub struct TouchedTests {
    /// The names of the tests that are edited, or that use an edited helper or table.
    pub names: BTreeSet<String>,
    /// The old and the new file, without those tests and without what was edited for them.
    pub rest: [Syntax; 2],
}

impl TouchedTests {
    /// `None` if anything but a test or a plain definition uses what was edited.
    pub fn between(old: &Syntax, new: &Syntax) -> Option<Self> {
        Self::with_helpers(old, new, edited_helpers(old, new)?)
    }

    /// The same for inline tests. The definitions around them are source, and not their helpers.
    pub fn inside_source(old: &Syntax, new: &Syntax) -> Option<Self> {
        Self::with_helpers(old, new, HashSet::new())
    }

    fn with_helpers(old: &Syntax, new: &Syntax, helpers: HashSet<String>) -> Option<Self> {
        let uses_helper = |text: &str| words(text).any(|word| helpers.contains(word));
        let identity = |it: &TestItem| (it.scope.clone(), it.name.clone(), it.body);
        let unedited: HashSet<_> = new.tests().iter().map(identity).collect();
        let is_touched = |it: &&TestItem| {
            !unedited.contains(&identity(it)) || it.text_in(old).is_some_and(uses_helper)
        };
        let names: BTreeSet<_> =
            old.tests().iter().filter(is_touched).map(|it| it.name.clone()).collect();
        let old_tests: HashSet<_> = old.tests().iter().map(|it| (&it.scope, &it.name)).collect();
        let without = |file: &Syntax| {
            let grammar = file.root().grammar();
            let (mut cuts, mut gone) = (Vec::new(), helpers.clone());
            for (test, item) in file.test_nodes().iter().zip(file.tests()) {
                if names.contains(&item.name) && old_tests.contains(&(&item.scope, &item.name)) {
                    cuts.push((item.range.clone(), grammar.empty_statement.to_owned()));
                    gone.extend(defined_names(test.node));
                }
            }
            let edited = definitions(file).into_iter().filter(|it| defines_one_of(*it, &helpers));
            cuts.extend(edited.map(|node| (node.bytes(), String::new())));
            let rest = Syntax::parse(grammar, splice::apply(file.text(), cuts))?;
            // A new test may use an edited helper, but no old code may.
            let is_separate =
                !std::ptr::eq(file, old) || !words(rest.text()).any(|it| gone.contains(it));
            (is_separate && rest.first_error_line().is_none()).then_some(rest)
        };
        Some(Self { rest: [without(old)?, without(new)?], names })
    }
}

/// The names of the definitions at the top of `old` that are edited, or that use one which is. `None`
/// if one of them may act without being named.
fn edited_helpers(old: &Syntax, new: &Syntax) -> Option<HashSet<String>> {
    const MOST_ROUNDS: usize = 10;
    let print = |node: &Node| Fingerprint::of_all([*node]);
    let (mut others, now) = (definitions(old), definitions(new));
    let unedited: HashSet<_> = now.iter().map(print).collect();
    let mut found: Vec<Node> = others.extract_if(.., |it| !unedited.contains(&print(it))).collect();
    for _ in 0..MOST_ROUNDS {
        let names: HashSet<String> = found.iter().copied().flat_map(defined_names).collect();
        let count = found.len();
        found.extend(others.extract_if(.., |it| words(it.text()).any(|word| names.contains(word))));
        if found.len() == count {
            found.extend(now.iter().filter(|it| defines_one_of(**it, &names)));
            let acts = |it: &Node| defined_names(*it).is_empty() || acts_when_loaded(*it);
            let is_reserved = names.iter().any(|name| (old.root().grammar().is_reserved)(name));
            return (!is_reserved && !found.iter().any(acts)).then_some(names);
        }
    }
    None
}

/// The statements at the top of a file that only define names.
fn definitions(file: &Syntax) -> Vec<Node<'_>> {
    let mut statements = file.root().statements();
    statements.retain(|it| it.imports().is_none() && matches!(it.role(), Some(Defines(_))));
    statements
}

fn defines_one_of(node: Node, names: &HashSet<String>) -> bool {
    defined_names(node).iter().any(|name| names.contains(name))
}
