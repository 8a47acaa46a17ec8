//! Finds a role's edits of frozen files, which need the arbiter's permission, and takes them back.

use std::collections::BTreeSet;

use super::{Change, ChangedFile, FileKind, kind};
use crate::config::Role;
use crate::error::Result;
use crate::syntax::TouchedTests;
use crate::workspace::{Repository, TreeEdit};

impl Change {
    /// The changed files that `role` may not edit in this way without permission. With
    /// `allows_rows`, new rows in a table of cases are new tests, which need none.
    pub fn frozen_edits(&self, role: Role, allows_rows: bool) -> Vec<&ChangedFile> {
        let edits_tests = |file: &ChangedFile| {
            self.alters_tests(file) && !(allows_rows && self.only_adds_rows(file))
        };
        let is_frozen = |file: &&ChangedFile| {
            file.changes_linter()
                || (role == Role::Coder && (file.changes_runner() || edits_tests(file)))
        };
        self.files.iter().filter(is_frozen).collect()
    }

    /// Whether the file's test side changed by more than additions. A new row counts here, since it
    /// alters what the old test that runs it does.
    pub fn alters_tests(&self, file: &ChangedFile) -> bool {
        *file.alters_tests.get_or_init(|| {
            file.old.is_some() && file.changes_test_side() && self.does_more_than_add_to(file)
        })
    }

    /// The names of the old tests in the file that its edit may alter, or `None` if that may be any.
    pub fn altered_tests<'f>(&self, file: &'f ChangedFile) -> Option<&'f BTreeSet<String>> {
        let find = || {
            if !self.alters_tests(file) {
                return Some(BTreeSet::new());
            }
            let (old, new) = (file.old_syntax()?, file.new_syntax()?);
            let TouchedTests { names, rest: [old, new] } = match file.kind {
                FileKind::Test => TouchedTests::between(old, new)?,
                _ => TouchedTests::inside_source(old, new)?,
            };
            let only_adds = match file.kind {
                FileKind::Test => new.only_adds_tests_to(&old),
                _ => new.only_adds_inline_tests_to(&old),
            };
            only_adds.then_some(names)
        };
        file.altered_tests.get_or_init(find).as_ref()
    }

    fn does_more_than_add_to(&self, file: &ChangedFile) -> bool {
        let now = self.successor_of(file);
        match (file.kind, file.old_syntax(), now.new_syntax()) {
            (FileKind::Test, Some(old), Some(new)) => {
                now.path != file.path || !new.only_adds_tests_to(old)
            }
            (FileKind::Source, Some(old), Some(new)) => {
                // If the change has no source, an edit of a doctest is only an edit of the docs.
                !new.only_adds_inline_tests_to(old) || (file.alters_doctests() && self.has_source())
            }
            // A removed file's doctests are not looked at here. The proof notices any that passed
            // before and are gone.
            (FileKind::Source, Some(old), None) => old.inline_tests_fingerprint().is_some(),
            (FileKind::TestData, ..) => {
                !kind::is_snapshot(&file.path) || file.hunks.iter().any(|it| !it.old.is_empty())
            }
            _ => true,
        }
    }
}

/// The edits that undo these [`Change::frozen_edits`]. A source file keeps its new source, and gets
/// only its old tests back.
pub fn undo_frozen_edits(repository: &Repository, files: &[&ChangedFile]) -> Result<Vec<TreeEdit>> {
    let mut edits = Vec::new();
    for file in files {
        let merged = match file.kind {
            FileKind::Source => {
                file.with_tests_of(repository, file.new.as_ref(), file.old.as_ref())?
            }
            _ => None,
        };
        edits.push(merged.unwrap_or_else(|| file.undo()));
    }
    Ok(edits)
}
