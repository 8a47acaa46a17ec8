//! Matches the tests before a change with those after it, to find which are new, which were edited,
//! and which are gone.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::change::{Change, ChangedFile, FileKind, Version};
use crate::languages::{self, Suite};
use crate::runner::{TestCase, TestStatus};
use crate::syntax::{Fingerprint, TestItem};
use crate::testing::{TestResults, is_exit_code_only, pair_changing_ids};
use crate::text::tokens::has_phrase;

/// A changed file, and a test in its text.
pub(super) type TestLocation<'a> = (&'a ChangedFile, &'a TestItem);

/// The tests before a change, matched with the tests after it.
pub(super) struct TestDiff<'a> {
    pub change: &'a Change,
    /// The whole suite's results with the change.
    pub after: &'a TestResults,
    /// The change's own tests: the new and the edited.
    pub own: Vec<&'a TestCase>,
    /// Every old test, with the test that it has become.
    pub matches: Vec<TestMatch<'a>>,
    new_tests: TestIndex<'a>,
    old_tests: TestIndex<'a>,
}

/// An old test, and the test that it has become, if any.
pub(super) struct TestMatch<'a> {
    pub old: &'a TestCase,
    pub new: Option<&'a TestCase>,
    pub is_edited: bool,
}

impl<'a> TestDiff<'a> {
    /// Compares the results of these suites before and after a change.
    pub fn between(
        change: &'a Change,
        before: &'a TestResults,
        after: &'a TestResults,
        suites: &[Suite],
    ) -> Self {
        let old_tests = TestIndex::of(change, ChangedFile::old_tests);
        let new_tests = TestIndex::of(change, ChangedFile::new_tests);
        let mut unmatched = UnmatchedCases::among(after, before, &new_tests);
        let by_id = |old| TestMatch { old, new: after.get(old), is_edited: false };
        let mut matches: Vec<TestMatch> = before.cases().map(by_id).collect();
        // An exact copy is a better match than a test that only shares its name.
        for pair in matches.iter_mut().filter(|pair| pair.new.is_none()) {
            pair.new =
                old_tests.body(pair.old).and_then(|body| unmatched.take_copy(pair.old, body));
        }
        for pair in matches.iter_mut().filter(|pair| pair.new.is_none()) {
            pair.new = unmatched.take_same_name(pair.old);
        }
        let mut this = Self { change, after, own: Vec::new(), matches, new_tests, old_tests };
        this.match_changing_ids(&mut unmatched);
        let unparsed = unparsed_test_files(change);
        let edited: Vec<bool> =
            this.matches.iter().map(|pair| this.is_edited(pair, &unparsed, suites)).collect();
        for (pair, is_edited) in this.matches.iter_mut().zip(edited) {
            pair.is_edited |= is_edited;
        }
        let edited = this.matches.iter().filter(|pair| pair.is_edited).filter_map(|pair| pair.new);
        this.own = unmatched.cases.into_iter().flatten().chain(edited).collect();
        this
    }

    /// Matches the tests whose titles are computed, say from the time, and so may differ in each
    /// run. Such a title is not in the text, so the test is matched by its position in its file.
    fn match_changing_ids(&mut self, unmatched: &mut UnmatchedCases<'a>) {
        let change = self.change;
        let file_of = |case: &TestCase| case.file.as_deref().map(|path| change.file(path));
        let is_computed = |case: &TestCase, index: &TestIndex| match file_of(case) {
            Some(Some(file)) => file.new_syntax().is_some() && index.find(case).is_none(),
            Some(None) => true,
            None => !change.has_test_side(),
        };
        let gone = self.matches.iter_mut().filter(|pair| pair.new.is_none());
        let mut gone: Vec<&mut TestMatch> =
            gone.filter(|pair| is_computed(pair.old, &self.old_tests)).collect();
        let mut places: Vec<&mut Option<&TestCase>> = unmatched.cases.iter_mut().collect();
        places.retain(|place| place.is_some_and(|case| is_computed(case, &self.new_tests)));
        let old: Vec<&TestCase> = gone.iter().map(|pair| pair.old).collect();
        let new: Vec<&TestCase> = places.iter().filter_map(|place| **place).collect();
        for (old, new) in pair_changing_ids(&old, &new) {
            if let Some((pair, place)) = gone.get_mut(old).zip(places.get_mut(new)) {
                pair.new = place.take();
                pair.is_edited =
                    file_of(pair.old).flatten().is_some_and(ChangedFile::changes_tests);
            }
        }
    }

    /// Whether the change edited this old test. `unparsed` are the edited test files without a
    /// grammar.
    fn is_edited(&self, pair: &TestMatch, unparsed: &HashSet<&str>, suites: &[Suite]) -> bool {
        let Some(new) = pair.new else { return false };
        match (self.old_tests.body(pair.old), self.new_tests.body(new)) {
            (Some(old), Some(new)) if old != new => true,
            (Some(_), Some(_)) => parameters(pair.old) != parameters(new) || self.has_new_rows(new),
            _ if is_exit_code_only(suites, new) => self.change.has_test_side(),
            // With no parsed text to go by, any passing test of an edited file may be edited.
            _ => {
                let is_unparsed =
                    new.file.as_deref().map_or(!unparsed.is_empty(), |it| unparsed.contains(it));
                new.is_passed() && is_unparsed || is_edited_doctest(self.change, new)
            }
        }
    }

    /// Whether the test runs a table that has gained rows, even one outside its own text.
    fn has_new_rows(&self, case: &TestCase) -> bool {
        let Some((file, item)) = self.new_item(case) else { return false };
        self.change.tests_with_new_rows(file).is_some_and(|names| names.contains(&item.name))
    }

    /// The new and edited tests that pass with the change.
    pub fn own_passing(&self) -> impl Iterator<Item = &'a TestCase> {
        self.own.iter().copied().filter(|case| case.is_passed())
    }

    /// The old tests that failed before the change, and pass with it.
    pub fn cured(&self) -> impl Iterator<Item = &'a TestCase> {
        let old_failures = self.matches.iter().filter(|pair| pair.old.is_failed());
        old_failures.filter_map(|pair| pair.new).filter(|case| case.is_passed())
    }

    /// The file of each test: as the runner names it, or else as the changed files' text suggests.
    pub fn files_of<'c>(&'c self, cases: &[&'c TestCase]) -> Vec<Option<&'c str>> {
        let tests: Vec<&ChangedFile> = self.change.changed_tests().collect();
        let guess = |case: &TestCase| {
            let mut holders = tests.iter().filter(|it| seems_to_hold(it, &it.new, case));
            let only_holder = || holders.next().filter(|_| holders.next().is_none()).copied();
            let file = self.new_item(case).map(|(file, _)| file).or_else(only_holder);
            file.map(|file| file.path.as_str())
        };
        cases.iter().map(|case| case.file.as_deref().or_else(|| guess(case))).collect()
    }

    /// Whether the test is part of source that the change adds, so that the old source has no
    /// place for it: an inline test of a new module, or the doctest of a new item.
    pub fn is_in_new_source(&self, case: &TestCase) -> bool {
        let named = case.file.as_deref().and_then(|path| self.change.file(path));
        let Some(file) = named.or_else(|| Some(self.new_item(case)?.0)) else { return false };
        let Some(old) = file.old_syntax() else {
            return file.old.is_none() && (file.changes_source() || self.is_in_new_package(file));
        };
        let is_new = |name: &str| !has_phrase(old.text(), name);
        file.changes_source()
            && match self.new_item(case) {
                Some((_, item)) => item.scope.iter().any(|module| is_new(module)),
                None => is_edited_doctest(self.change, case),
            }
    }

    /// Whether the old source is sure to lack the test, so that there is nothing to run.
    pub fn cannot_exist_before(&self, case: &TestCase) -> bool {
        let named = case.file.as_deref().and_then(|path| self.change.file(path));
        let Some(file) = named.filter(|_| self.is_in_new_source(case)) else { return false };
        let Some((old, new)) = file.old_syntax().zip(file.new.as_ref()) else { return true };
        let documented = documented_name(new, case).filter(|_| self.new_item(case).is_none());
        documented.is_some_and(|name| !has_phrase(old.text(), name))
    }

    /// Whether the file is compiled only as a part of a new module or package above it.
    fn is_in_new_package(&self, file: &ChangedFile) -> bool {
        let new = self.change.changed_sources().filter(|it| it.old.is_none());
        new.filter_map(module_folder).any(|folder| file.exact_path().starts_with(folder))
    }

    /// Whether an old test's file changed by more than additions.
    pub fn is_in_altered_file(&self, case: &TestCase) -> bool {
        let file = case.file.as_deref().and_then(|path| self.change.file(path));
        let file = file.or_else(|| Some(self.old_item(case)?.0));
        file.is_some_and(|file| self.change.alters_tests(file))
    }

    /// Whether the new text still has a test with this case's name, in the same class or module.
    pub fn is_in_new_text(&self, case: &TestCase) -> bool {
        let scopes = self.old_item(case).zip(self.new_item(case));
        scopes.is_some_and(|((_, old), (_, new))| old.scope == new.scope)
    }

    /// Where the new text has this test, if that is in a changed file.
    pub fn new_item(&self, case: &TestCase) -> Option<TestLocation<'a>> {
        self.new_tests.find(case)
    }

    /// Where the old text has this test, if that is in a changed file.
    pub fn old_item(&self, case: &TestCase) -> Option<TestLocation<'a>> {
        self.old_tests.find(case)
    }

    /// Whether the test is now expected to fail, which some runners report as a pass.
    pub fn is_inverted(&self, pair: &TestMatch) -> bool {
        let old = self.old_item(pair.old).and_then(|(file, it)| it.text_in(file.old_syntax()?));
        let new = pair.new.and_then(|new| self.new_text(new));
        let mut rules = languages::ALL.iter().filter_map(|it| it.testing.is_inverted);
        old.zip(new).is_some_and(|(old, new)| rules.any(|is_inverted| is_inverted(old, new)))
    }

    /// The new text of this test, if it is in a changed file that has a grammar.
    pub fn new_text(&self, case: &TestCase) -> Option<&'a str> {
        self.new_item(case).and_then(|(file, item)| item.text_in(file.new_syntax()?))
    }

    /// Tests that the old tree's text has and the new tree's has not, under any name.
    pub fn vanished_items(&self) -> Vec<TestLocation<'a>> {
        let bodies: HashSet<_> = self.new_tests.all().map(|(_, item)| item.body).collect();
        let is_gone = |item: &TestItem| {
            !bodies.contains(&item.body) && !self.new_tests.0.contains_key(&*item.name)
        };
        let mut gone: Vec<_> = self.old_tests.all().filter(|(_, item)| is_gone(item)).collect();
        gone.sort_by_key(|(file, item)| (&file.path, item.range.start));
        gone
    }
}

fn unparsed_test_files(change: &Change) -> HashSet<&str> {
    let edited = change.changed_tests().filter(|file| file.old.is_some() && file.new.is_some());
    let unparsed = edited.filter(|file| file.new_syntax().is_none());
    unparsed.map(|file| file.path.as_str()).collect()
}

/// Whether two tests of one file have the same name in the same class or module.
pub(super) fn is_same_test(one: &TestItem, other: &TestItem) -> bool {
    one.scope == other.scope && one.name == other.name
}

/// The folder whose files `file` can declare as its modules, in a language where modules must be
/// declared.
pub(super) fn module_folder(file: &ChangedFile) -> Option<PathBuf> {
    languages::ALL.iter().find_map(|it| it.files.module_folder?(file.exact_path()))
}

/// Whether this version of a file seems to hold the test, because the test's id has the file's name
/// or the file's text has the test's name. This is for runners that name no files.
pub(super) fn seems_to_hold(file: &ChangedFile, side: &Option<Version>, case: &TestCase) -> bool {
    let Some(version) = side else { return false };
    let stem = file.exact_path().file_stem().unwrap_or_default().to_string_lossy();
    let is_named_in = |text: &str| has_phrase(text, &case.name);
    (file.kind == FileKind::Test || file.changes_tests())
        && (has_phrase(&case.id, &stem) || version.text.as_deref().is_some_and(is_named_in))
}

/// A passed case that stands for a test in the text, which no runner has reported.
pub(super) fn case_of(path: &str, item: &TestItem) -> TestCase {
    let parts = [path].into_iter().chain(item.scope.iter().map(String::as_str));
    let id = parts.chain([item.name.as_str()]).collect::<Vec<_>>().join("::");
    TestCase { id, ..TestCase::new(&item.name, Some(path), TestStatus::Passed, "") }
}

/// The name of what a doctest documents, in which its id ends. `None` if that is the whole file.
fn documented_name<'c>(file: &Version, case: &'c TestCase) -> Option<&'c str> {
    let mut words = case.name.rsplit(|c: char| !c.is_alphanumeric() && c != '_');
    words.find(|word| file.doctests.contains_key(*word) && !word.is_empty())
}

/// Whether the case is a doctest whose examples changed.
fn is_edited_doctest(change: &Change, case: &TestCase) -> bool {
    let file = case.file.as_deref().and_then(|path| change.file(path));
    let Some(ChangedFile { kind: FileKind::Source, old: Some(old), new: Some(new), .. }) = file
    else {
        return false;
    };
    let name = documented_name(new, case).unwrap_or_default();
    let mut rules = languages::ALL.iter().filter_map(|it| it.testing.is_doctest);
    rules.any(|is_doctest| is_doctest(case)) && old.doctests.get(name) != new.doctests.get(name)
}

/// The part of a test's id that follows its name, such as `[1-2]`.
fn parameters(case: &TestCase) -> &str {
    case.id.rsplit_once(&case.name).map_or("", |(_, parameters)| parameters)
}

/// The tests in the text of the changed files, by name.
struct TestIndex<'a>(HashMap<&'a str, Vec<TestLocation<'a>>>);

impl<'a> TestIndex<'a> {
    fn of(change: &'a Change, tests_of: fn(&ChangedFile) -> &[TestItem]) -> Self {
        let mut items: HashMap<_, Vec<_>> = HashMap::new();
        for file in change.changed_tests() {
            for item in tests_of(file) {
                items.entry(item.name.as_str()).or_default().push((file, item));
            }
        }
        Self(items)
    }

    fn all(&self) -> impl Iterator<Item = TestLocation<'a>> {
        self.0.values().flatten().copied()
    }

    /// The test in the text that a reported case belongs to. If several have the case's name, this
    /// takes the one whose classes or modules the case's id names, and the last one in a tie.
    fn find(&self, case: &TestCase) -> Option<TestLocation<'a>> {
        let same_name = self.0.get(case.name.as_str())?.iter();
        let in_file = same_name.filter(|(file, _)| case.may_be_in(&file.path));
        let fit = |item: &TestItem| {
            let is_named = item.scope.iter().all(|scope| case.id.contains(scope));
            (is_named, item.scope.iter().map(String::len).sum::<usize>())
        };
        in_file.max_by_key(|(_, item)| fit(item)).copied()
    }

    fn body(&self, case: &TestCase) -> Option<Fingerprint> {
        self.find(case).map(|(_, item)| item.body)
    }
}

/// The cases whose ids the old results lack. Some are new, and some are old tests that moved.
struct UnmatchedCases<'a> {
    /// The cases, each of which becomes `None` once it is matched with an old test.
    cases: Vec<Option<&'a TestCase>>,
    /// The positions in `cases`, by the fingerprint of the test's body.
    by_body: HashMap<Fingerprint, Vec<usize>>,
    /// The positions in `cases`, by the test's name.
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> UnmatchedCases<'a> {
    fn among(after: &'a TestResults, before: &TestResults, index: &TestIndex) -> Self {
        let mut this = Self { cases: Vec::new(), by_body: HashMap::new(), by_name: HashMap::new() };
        for case in after.cases().filter(|case| before.get(case).is_none()) {
            if let Some(body) = index.body(case) {
                this.by_body.entry(body).or_default().push(this.cases.len());
            }
            this.by_name.entry(&case.name).or_default().push(this.cases.len());
            this.cases.push(Some(case));
        }
        this
    }

    fn take_copy(&mut self, old: &TestCase, body: Fingerprint) -> Option<&'a TestCase> {
        take(&mut self.cases, self.by_body.get(&body)?, |new| parameters(new) == parameters(old))
    }

    fn take_same_name(&mut self, old: &TestCase) -> Option<&'a TestCase> {
        let same_name = self.by_name.get(old.name.as_str())?;
        take(&mut self.cases, same_name, |new| parameters(new) == parameters(old))
            .or_else(|| take(&mut self.cases, same_name, |_| true))
    }
}

/// Removes and returns the first case at one of these positions that `fits`.
fn take<'a>(
    cases: &mut [Option<&'a TestCase>],
    positions: &[usize],
    fits: impl Fn(&TestCase) -> bool,
) -> Option<&'a TestCase> {
    positions.iter().find_map(|&position| cases.get_mut(position)?.take_if(|case| fits(case)))
}
