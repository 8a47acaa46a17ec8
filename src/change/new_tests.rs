//! The tests that a change brings: those that it writes, and the rows that it adds to tables.

use std::collections::{BTreeSet, HashSet};

use super::case_files::only_gains_cases;
use super::{Change, ChangedFile, FileKind, kind};
use crate::syntax::TestItem;
use crate::syntax::tables::GrownTables;

/// The most tests that [`Change::new_test_names`] lists, which bounds the journal's line.
const MOST_NAMES: usize = 1000;

impl Change {
    /// Whether the file's old tests are altered only by new rows in their tables of cases.
    pub fn only_adds_rows(&self, file: &ChangedFile) -> bool {
        self.tests_with_new_rows(file).is_some()
    }

    /// The names of the file's tests that run new rows. `None` unless the file [only adds
    /// rows](Self::only_adds_rows).
    pub fn tests_with_new_rows<'f>(&self, file: &'f ChangedFile) -> Option<&'f BTreeSet<String>> {
        let find = || {
            if !self.alters_tests(file) {
                return None;
            }
            if file.kind == FileKind::TestData {
                let [old, new] = [&file.old, &file.new].map(|it| it.as_ref()?.text.as_deref());
                let is_table = !kind::is_snapshot(&file.path);
                return (is_table && only_gains_cases(&file.path, old?, new?)).then(BTreeSet::new);
            }
            let old = file.old_syntax()?;
            let GrownTables { rest, tests } = GrownTables::between(old, file.new_syntax()?)?;
            let only_adds = match file.kind {
                FileKind::Test => rest.only_adds_tests_to(old),
                _ => rest.only_adds_inline_tests_to(old) && !file.alters_doctests(),
            };
            tracing::debug!(only_adds, "{} has new rows in its tables of cases", file.path);
            only_adds.then_some(tests)
        };
        file.tests_with_new_rows.get_or_init(find).as_ref()
    }

    /// The tests that the change writes, edits or gives new rows, as `path::scope::name`. They are
    /// read from the text, so a test is named even if it cannot be loaded yet. A file whose text
    /// shows no such test stands for them by its path.
    pub fn new_test_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        let has_tests = |it: &&ChangedFile| it.changes_tests() || self.only_adds_rows(it);
        for file in self.files.iter().filter(|it| it.new.is_some()).filter(has_tests) {
            let identity = |it: &TestItem| (it.scope.clone(), it.name.clone(), it.body);
            let old: HashSet<_> = file.old_tests().iter().map(identity).collect();
            let with_rows = self.tests_with_new_rows(file);
            let is_new = |it: &&TestItem| {
                !old.contains(&identity(it)) || with_rows.is_some_and(|all| all.contains(&it.name))
            };
            let name = |it: &TestItem| {
                let parts = [&file.path].into_iter().chain(&it.scope).chain([&it.name]);
                parts.map(String::as_str).collect::<Vec<_>>().join("::")
            };
            let count = names.len();
            names.extend(file.new_tests().iter().filter(is_new).map(name));
            names.extend((names.len() == count).then(|| file.path.clone()));
        }
        names.truncate(MOST_NAMES);
        names
    }
}
