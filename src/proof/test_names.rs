//! The forms in which the test writer may name a test in `covers`. They are more than those of a
//! [`Retirement`], since naming a test excuses nothing.

use std::path::Path;

use super::Retirement;
use crate::runner::TestCase;

/// A test as an agent has named it.
pub(super) struct WrittenTestName {
    exact: Retirement,
    dotted: Retirement,
}

/// A test, with the other names that it goes by.
pub(super) struct NameableTest<'c> {
    pub case: &'c TestCase,
    /// Its file's dotted path from the repository's root, with and without the extension.
    files: Vec<String>,
    /// The test under its dotted id, and under that id after each of `files`.
    aliases: Vec<TestCase>,
}

impl WrittenTestName {
    pub fn new(name: &str) -> Self {
        Self { exact: Retirement::new(name, ""), dotted: Retirement::new(dotted(name), "") }
    }

    /// Whether this names the test, or its whole file.
    pub fn names(&self, test: &NameableTest) -> bool {
        let name = &self.dotted.test;
        // A single word is the name of a test, even if a file is called the same.
        let is_file = |file: &String| {
            let before = file.strip_suffix(name).filter(|_| name.contains('.'));
            before.is_some_and(|it| it.is_empty() || it.ends_with('.'))
        };
        self.exact.names(test.case)
            || test.aliases.iter().any(|alias| self.dotted.names(alias))
            || test.files.iter().any(is_file)
    }
}

impl<'c> NameableTest<'c> {
    pub fn new(case: &'c TestCase) -> Self {
        let both = |file: &String| {
            [dotted(file), dotted(&Path::new(file).with_extension("").to_string_lossy())]
        };
        let files: Vec<_> = case.file.iter().flat_map(both).collect();
        let id = dotted(&case.id);
        let in_file = files.iter().find_map(|file| without_path(&id, file)).unwrap_or(&id);
        let ids = files.iter().map(|file| format!("{file}.{in_file}")).chain([id.clone()]);
        let alias =
            |id| TestCase { id, ..TestCase::new(&dotted(&case.name), None, case.status, "") };
        let aliases = ids.map(alias).collect();
        Self { case, files, aliases }
    }
}

/// The rest of a dotted id that begins with the dotted path `file`, or with an end of that path.
fn without_path<'i>(id: &'i str, file: &str) -> Option<&'i str> {
    let starts = [0].into_iter().chain(file.match_indices('.').map(|(at, _)| at + 1));
    starts.into_iter().find_map(|start| id.strip_prefix(&file[start..])?.strip_prefix('.'))
}

/// The name with one dot between its parts, whatever stood there.
fn dotted(name: &str) -> String {
    let parts = name.split(['/', '\\', ':', '.', '>', '#']).map(str::trim);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::TestStatus;

    #[test]
    fn a_test_is_named_from_any_folder_with_dots_or_by_its_file() {
        let case = TestCase {
            id: "tests/test_a.py::B::test_c[1.5]".into(),
            ..TestCase::new("test_c", Some("pkg/my app/tests/test_a.py"), TestStatus::Passed, "")
        };
        let names = |name| WrittenTestName::new(name).names(&NameableTest::new(&case));
        for name in [
            "test_c",
            "./tests/test_a.py::B::test_c",
            "pkg/my app/tests/test_a.py::B::test_c[1.5]",
            "tests.test_a.B.test_c",
            "B.test_c",
            "test_a.py",
            "tests.test_a",
            "pkg/my app/tests/test_a.py",
        ] {
            assert!(names(name), "{name}");
        }
        for name in [
            "",
            ".",
            "py",
            "tests",
            "test_a",
            "a.py",
            "other/tests/test_a.py",
            "C.test_c",
            "test_c[2]",
        ] {
            assert!(!names(name), "{name}");
        }
    }
}
