//! The trees that mix a change's two sides: new tests on old source, and old tests on new source.

use super::ProofContext;
use crate::change::{Change, File, Kind, Renames, Version};
use crate::error::Result;
use crate::languages;
use crate::limits::LARGEST_TEXT;
use crate::runner::TestCase;
use crate::syntax::{Syntax, TestItem};
use crate::text;
use crate::workspace::TreeId;

/// The test side of `change`, on the source of `base`. Returns `ready_made` if it is exactly that
/// tree, as the one that the test writer left usually is, which saves building one.
pub(super) fn changed_tests_on(
    context: &ProofContext,
    base: &TreeId,
    change: &Change,
    ready_made: Option<&TreeId>,
) -> Result<TreeId> {
    let edits = change.overlay(context.repository)?;
    if let Some(ready_made) = ready_made {
        let differences = context.repository.differences(base, ready_made)?;
        if differences.into_iter().map(|it| (it.path, it.new)).eq(edits.iter().cloned()) {
            return Ok(ready_made.clone());
        }
    }
    context.edit_tree(base, &edits)
}

/// The old test side of `change`, with these renames made in it, on the source of `tree`.
pub(super) fn old_tests_on(
    context: &ProofContext,
    tree: &TreeId,
    change: &Change,
    renames: &Renames,
) -> Result<TreeId> {
    let tree = context.edit_tree(tree, &change.underlay(context.repository)?)?;
    with_renames(context, &tree, change, renames)
}

/// `tree` with these renames made in the files whose tests the change edits.
pub(super) fn with_renames(
    context: &ProofContext,
    tree: &TreeId,
    change: &Change,
    renames: &Renames,
) -> Result<TreeId> {
    let mut edits = Vec::new();
    for file in change.files.iter().filter(|file| !renames.is_empty() && file.changes_tests()) {
        if let Some(bytes) = context.repository.small_file_in(tree, &file.path, LARGEST_TEXT)? {
            edits.push(file.rewrite(context.repository, &renames.apply(&text::decode(&bytes)))?);
        }
    }
    context.edit_tree(tree, &edits)
}

/// `tree` without the tests of the changed files for which `is_unwanted` holds. A new file that
/// loses all its tests goes too.
pub(super) fn without_tests(
    context: &ProofContext,
    tree: &TreeId,
    change: &Change,
    is_unwanted: impl Fn(&File, &TestItem) -> bool,
) -> Result<TreeId> {
    let mut edits = Vec::new();
    for file in change.files.iter().filter(|file| file.changes_tests()) {
        let Some(syntax) = syntax_in(context, tree, &file.path)? else { continue };
        let tests = syntax.tests();
        let unwanted: Vec<_> = tests.iter().filter(|test| is_unwanted(file, test)).collect();
        if unwanted.is_empty() {
            continue;
        }
        if file.old.is_none() && unwanted.len() == tests.len() {
            edits.push(file.set_to(None));
        } else {
            edits.push(file.rewrite(context.repository, &cut_out(&syntax, &unwanted))?);
        }
    }
    context.edit_tree(tree, &edits)
}

/// A class that lost its last test needs a statement in that test's place.
fn cut_out(syntax: &Syntax, tests: &[&TestItem]) -> String {
    let filler = syntax.empty_statement();
    let (mut text, mut done) = (String::new(), 0);
    for test in tests {
        text.extend([syntax.text().get(done..test.range.start).unwrap_or_default(), filler]);
        done = test.range.end;
    }
    text + syntax.text().get(done..).unwrap_or_default()
}

pub(super) fn syntax_in(
    context: &ProofContext,
    tree: &TreeId,
    path: &str,
) -> Result<Option<Syntax>> {
    let text = context
        .repository
        .small_file_in(tree, path, LARGEST_TEXT)?
        .map(|bytes| text::decode(&bytes));
    Ok(text.and_then(|text| languages::parse(path, text)))
}

/// Whether data, helpers or settings changed that tests in any file might use.
pub(super) fn edits_shared_test_side(change: &Change) -> bool {
    change.files.iter().any(|file| match (file.kind, &file.old) {
        (Kind::TestData, _) => true,
        (Kind::Test, Some(old)) => {
            file.changes_tests() && old.syntax.is_some() && old.tests().is_empty()
        }
        _ => file.changes_runner(),
    })
}

/// For a runner that names no files: whether this version of a file looks like the test's, since
/// the test is named after the file or in it.
pub(super) fn seems_to_hold(file: &File, version: Option<&Version>, case: &TestCase) -> bool {
    let Some(version) = version.filter(|_| file.kind == Kind::Test || file.changes_tests()) else {
        return false;
    };
    let stem = file.exact_path().file_stem().unwrap_or_default().to_string_lossy();
    let is_named_in = |text: &str| super::words::has_phrase(text, &case.name);
    super::words::has_phrase(&case.id, &stem) || version.text.as_deref().is_some_and(is_named_in)
}
