//! Remembers where the runners have reported tests, which shows what files are test files.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{ChangedFile, Version, formats};
use crate::languages::Suite;
use crate::languages::files::Convention;
use crate::runner::TestCase;
use crate::text::path::{join_inside, parent};

/// The suites, and every test that they were seen to report, on any tree.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct ReportedTests {
    pub suites: Vec<Suite>,
    /// The names of the tests in each file, as hashes, since there may be very many.
    files: BTreeMap<String, BTreeSet<u64>>,
    /// Whether a test was reported without its file.
    has_gaps: bool,
}

impl ReportedTests {
    /// Replaces the suites, and adds the cases to those that are already known.
    pub fn add<'c>(&mut self, suites: &[Suite], cases: impl IntoIterator<Item = &'c TestCase>) {
        self.suites = suites.to_vec();
        for case in cases {
            self.has_gaps |= case.file.is_none();
            if let Some(file) = &case.file {
                self.files.entry(file.clone()).or_default().insert(hash_of(&case.name));
            }
        }
    }

    /// Whether a runner reports tests in this file that are neither inline tests nor doctests. A
    /// plug-in that lints reports a case for every file, so where there is a grammar, the text must
    /// have tests too.
    pub fn has_tests_in(&self, file: &ChangedFile) -> bool {
        let path = &file.path;
        let Some(names) = self.files.get(path) else { return false };
        let holds_them = |version: &Version| match &version.syntax {
            None => !formats::is_prose(path) && !Convention::InlineTestExtension.covers(path),
            Some(syntax) => {
                let defines_one = || syntax.names().any(|name| names.contains(&hash_of(name)));
                syntax.inline_tests_fingerprint().is_none()
                    && !Convention::InlineTestMarker.entries().any(|it| syntax.text().contains(it))
                    && (!syntax.tests().is_empty()
                        || (version.doctests.is_empty() && defines_one()))
            }
        };
        file.versions().all(holds_them)
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Whether a runner reports tests in a file beside this one.
    pub fn has_tests_beside(&self, path: &str) -> bool {
        let folder = parent(path);
        self.files_under(folder).any(|file| parent(file) == folder)
    }

    /// Whether `folder` is known to hold no tests: a runner that covers `path` has reported the
    /// file of every test, and none is in that folder.
    pub fn has_none_under(&self, folder: &str, path: &str) -> bool {
        let has_reported =
            |suite: &Suite| suite.covers(path) && self.files.keys().any(|it| suite.covers(it));
        !self.has_gaps
            && self.files_under(folder).next().is_none()
            && self.suites.iter().any(has_reported)
    }

    fn files_under(&self, folder: &str) -> impl Iterator<Item = &String> {
        let prefix = join_inside(folder, "");
        let from_here = self.files.range(prefix.clone()..).map(|(file, _)| file);
        from_here.take_while(move |file| file.starts_with(&prefix))
    }
}

fn hash_of(name: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(name)
}
