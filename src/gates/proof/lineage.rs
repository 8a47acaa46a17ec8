//! Which tests a change brought, which it edited, and what became of the old ones.

use std::collections::{HashMap, HashSet};

use super::Results;
use super::results::is_opaque;
use crate::gates::change::{Change, File, Kind, Version};
use crate::gates::runners::{Case, Status, Suite};
use crate::gates::syntax::{Fingerprint, TestItem};

pub(super) struct Lineage<'a> {
    /// The change's own tests: the new and the edited.
    pub own: Vec<&'a Case>,
    /// Every old test, and what it is now.
    pub heirs: Vec<Heir<'a>>,
    new_tests: Outline<'a>,
    old_tests: Outline<'a>,
}

pub(super) struct Heir<'a> {
    pub old: &'a Case,
    pub new: Option<&'a Case>,
    pub is_edited: bool,
}

impl<'a> Lineage<'a> {
    pub fn trace(
        change: &'a Change,
        before: &'a Results,
        after: &'a Results,
        suites: &[Suite],
    ) -> Self {
        let old_tests = Outline::of(change, |file| file.old.as_ref());
        let new_tests = Outline::of(change, |file| file.new.as_ref());
        let mut newcomers = Newcomers::among(after, before, &new_tests);
        let mut heirs: Vec<Heir> = (before.cases().iter())
            .map(|old| Heir { old, new: after.get(old), is_edited: false })
            .collect();
        // An exact copy has the first call on a new test, before one that only shares its name.
        for heir in heirs.iter_mut().filter(|heir| heir.new.is_none()) {
            heir.new =
                old_tests.body(heir.old).and_then(|body| newcomers.take_copy(heir.old, body));
        }
        for heir in heirs.iter_mut().filter(|heir| heir.new.is_none()) {
            heir.new = newcomers.take_namesake(heir.old);
        }
        let test_files = change.test_files();
        for heir in &mut heirs {
            let Some(new) = heir.new else { continue };
            heir.is_edited = match (old_tests.body(heir.old), new_tests.body(new)) {
                (Some(old), Some(new)) if old != new => true,
                (Some(_), Some(_)) => parameters(heir.old) != parameters(new),
                // With no outline to go by, any passing test of an edited file may be edited.
                _ if is_opaque(suites, new) => change.has_test_side(),
                _ => {
                    new.status == Status::Passed && is_in_unparsed_file(change, &test_files, new)
                        || is_edited_doctest(change, new)
                }
            };
        }
        let edited = heirs.iter().filter(|heir| heir.is_edited).filter_map(|heir| heir.new);
        let own = newcomers.rest().chain(edited).collect();
        Self { own, heirs, new_tests, old_tests }
    }

    /// Where the source has this test, if that is in a changed file.
    pub fn new_item(&self, case: &Case) -> Option<(&'a File, &TestItem)> {
        self.new_tests.find(case)
    }

    pub fn old_item(&self, case: &Case) -> Option<(&'a File, &TestItem)> {
        self.old_tests.find(case)
    }

    /// Rust reports a test that is now expected to fail, in whatever way, as passed.
    pub fn is_inverted(&self, heir: &Heir) -> bool {
        let old = self.old_item(heir.old).and_then(|(file, it)| it.text_in(file.old_syntax()?));
        let new = heir.new.and_then(|new| self.new_text(new));
        old.zip(new).is_some_and(|(old, new)| {
            new.contains("#[should_panic]")
                && new.contains("assert")
                && !old.contains("should_panic")
        })
    }

    pub fn new_text(&self, case: &Case) -> Option<&'a str> {
        self.new_item(case).and_then(|(file, item)| item.text_in(file.new_syntax()?))
    }

    /// Tests that the old tree's text has and the new tree's has not, under any name.
    pub fn vanished_items(&self) -> Vec<(&'a File, &TestItem)> {
        let bodies: HashSet<_> = self.new_tests.all().map(|(_, item)| item.body).collect();
        let is_gone = |item: &TestItem| {
            !bodies.contains(&item.body) && !self.new_tests.0.contains_key(&item.name)
        };
        let mut gone: Vec<_> = self.old_tests.all().filter(|(_, item)| is_gone(item)).collect();
        gone.sort_by_key(|(file, item)| (&file.path, item.range.start));
        gone
    }
}

fn is_in_unparsed_file(change: &Change, test_files: &[String], case: &Case) -> bool {
    let is_its_file = |path: &&String| match &case.file {
        Some(file) => file == *path,
        None => true,
    };
    let mut files = test_files.iter().filter(is_its_file).filter_map(|path| change.file(path));
    files.any(|file| file.old.is_some() && file.new_syntax().is_none())
}

/// The id of a doctest ends in the name of what it documents, unless that is the whole file.
fn is_edited_doctest(change: &Change, case: &Case) -> bool {
    let file = case.file.as_deref().and_then(|path| change.file(path));
    let Some(File { kind: Kind::Source, old: Some(old), new: Some(new), .. }) = file else {
        return false;
    };
    let mut words = case.name.rsplit(|c: char| !c.is_alphanumeric() && c != '_');
    let name = words.find(|word| new.doctests.contains_key(*word) && !word.is_empty());
    let name = name.unwrap_or_default();
    let is_doctest = case.group.contains("doctests of ") || case.id.contains(".py::");
    is_doctest && old.doctests.get(name) != new.doctests.get(name)
}

/// What follows the name in a test's id.
fn parameters(case: &Case) -> &str {
    case.id.rsplit_once(&case.name).map_or("", |(_, parameters)| parameters)
}

/// The tests in the text of the changed files, by name.
struct Outline<'a>(HashMap<String, Vec<(&'a File, TestItem)>>);

impl<'a> Outline<'a> {
    fn of(change: &'a Change, side: impl Fn(&File) -> Option<&Version>) -> Self {
        let mut items: HashMap<_, Vec<_>> = HashMap::new();
        for file in change.files.iter().filter(|file| file.changes_tests()) {
            for item in side(file).map(Version::tests).unwrap_or_default() {
                items.entry(item.name.clone()).or_default().push((file, item));
            }
        }
        Self(items)
    }

    fn all(&self) -> impl Iterator<Item = (&'a File, &TestItem)> {
        self.0.values().flatten().map(|(file, item)| (*file, item))
    }

    /// Among namesakes, the one whose classes or modules the id names; of equals, the last.
    fn find(&self, case: &Case) -> Option<(&'a File, &TestItem)> {
        let namesakes = self.0.get(&case.name)?.iter();
        let in_file =
            namesakes.filter(|(file, _)| case.file.as_ref().is_none_or(|it| *it == file.path));
        let fit = |item: &TestItem| {
            let is_named = item.scope.iter().all(|scope| case.id.contains(scope));
            (is_named, item.scope.iter().map(String::len).sum::<usize>())
        };
        in_file.max_by_key(|(_, item)| fit(item)).map(|(file, item)| (*file, item))
    }

    fn body(&self, case: &Case) -> Option<Fingerprint> {
        self.find(case).map(|(_, item)| item.body)
    }
}

/// Tests whose ids the old results lack. Some are old ones that moved.
struct Newcomers<'a> {
    cases: Vec<Option<&'a Case>>,
    by_body: HashMap<Fingerprint, Vec<usize>>,
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Newcomers<'a> {
    fn among(after: &'a Results, before: &Results, outline: &Outline) -> Self {
        let mut this = Self { cases: Vec::new(), by_body: HashMap::new(), by_name: HashMap::new() };
        for case in after.cases().iter().filter(|case| before.get(case).is_none()) {
            if let Some(body) = outline.body(case) {
                this.by_body.entry(body).or_default().push(this.cases.len());
            }
            this.by_name.entry(&case.name).or_default().push(this.cases.len());
            this.cases.push(Some(case));
        }
        this
    }

    fn take_copy(&mut self, old: &Case, body: Fingerprint) -> Option<&'a Case> {
        take(&mut self.cases, self.by_body.get(&body)?, |new| parameters(new) == parameters(old))
    }

    fn take_namesake(&mut self, old: &Case) -> Option<&'a Case> {
        let namesakes = self.by_name.get(old.name.as_str())?;
        take(&mut self.cases, namesakes, |new| parameters(new) == parameters(old))
            .or_else(|| take(&mut self.cases, namesakes, |_| true))
    }

    fn rest(self) -> impl Iterator<Item = &'a Case> {
        self.cases.into_iter().flatten()
    }
}

fn take<'a>(
    cases: &mut [Option<&'a Case>],
    positions: &[usize],
    fits: impl Fn(&Case) -> bool,
) -> Option<&'a Case> {
    positions.iter().find_map(|&position| cases.get_mut(position)?.take_if(|case| fits(case)))
}
