//! Finds the old tests that expect another value for the same input.

use std::collections::{HashMap, HashSet, VecDeque};

use regex::regex;

use super::{SignSearch, runs_of};
use crate::change::{Change, ChangedFile, FileKind, Renames, Version};
use crate::proof::lines::{Unproved, UnprovedReason};
use crate::syntax::signs::{TestCheck, checks_in};
use crate::text::path::file_name;
use crate::text::printable;
use crate::text::tokens::has_phrase;

/// The number of characters that are shown of each value.
const LONGEST_VALUE: usize = 60;
/// The number of characters that are shown before the first difference between two long values.
const CONTEXT: usize = 20;
const MOST_VERSIONS: usize = 20;

/// The edits that change a test's text without changing what it expects.
pub(super) struct HarmlessEdits {
    renames: Renames,
    /// Each version number that the change replaces outside the tests, with the new one.
    versions: Vec<[String; 2]>,
}

impl HarmlessEdits {
    fn of(change: &Change) -> Self {
        let declaration =
            regex!(r#"(?i-u:version)[A-Za-z_"' :&]*[=:>] *["']?v?([0-9]+\.[0-9][0-9A-Za-z.+-]*)"#);
        let version = |version| {
            Some(declaration.captures(Version::text_of(version))?.get(1)?.as_str().to_owned())
        };
        let files = change.files.iter().filter(|file| !file.kind.is_test_side());
        let pairs =
            files.filter_map(|it| Some([version(it.old.as_ref())?, version(it.new.as_ref())?]));
        let versions = pairs.filter(|[old, new]| old != new).take(MOST_VERSIONS).collect();
        Self { renames: change.renames().clone(), versions }
    }

    /// The text with the new names and version numbers in place of the old.
    pub fn apply(&self, text: &str) -> String {
        self.versions.iter().fold(self.renames.apply(text), |text, [old, new]| {
            if text.contains(new) { text } else { text.replace(old, new) }
        })
    }
}

impl SignSearch<'_> {
    pub(super) fn changed_expectations(&self) -> Vec<Unproved> {
        let edits = HarmlessEdits::of(self.change);
        let mut found = self.changed_snapshots(&edits);
        let only_gains_tests = |it: &ChangedFile| it.old.is_some() && !self.change.alters_tests(it);
        for file in self.change.changed_tests().filter(|file| !only_gains_tests(file)) {
            let Some(old) = self.change.old_version(file) else { continue };
            let [old, new] = [Some(old), file.new.as_ref()].map(|it| checks_of(file, it, &edits));
            for (old, new) in replaced(&old, &new) {
                let is_bump = new.is_about_version && !edits.versions.is_empty();
                if !differs(old, new) || is_bump || self.is_retired(&file.path, &old.test) {
                    continue;
                }
                let test = Some(printable(&new.test)).filter(|name| !name.is_empty());
                let test = test.map_or("an old test".into(), |name| format!("`{name}`"));
                let [was, is] = both_values(&old.text, &new.text);
                let detail = format!("{test} expected {was}, and now expects {is}");
                let edited =
                    file.added_lines.range(new.lines[0]..).take_while(|it| **it <= new.lines[1]);
                let lines =
                    edited.clone().next().zip(edited.last()).map_or(new.lines, |(a, b)| [*a, *b]);
                found.push(Unproved::at(&file.path, lines, UnprovedReason::Expectation, detail));
            }
        }
        found
    }

    /// Whether the test of this name is retired. With no name, any test of the file counts.
    fn is_retired(&self, path: &str, test: &str) -> bool {
        let stem = file_name(path).split('.').next().unwrap_or_default();
        let name = if test.is_empty() { stem } else { test };
        self.retired.iter().any(|it| it.test == path || has_phrase(&it.test, name))
    }
}

fn checks_of(
    file: &ChangedFile,
    version: Option<&Version>,
    edits: &HarmlessEdits,
) -> Vec<TestCheck> {
    let mut runs = runs_of(version);
    runs.retain(|run| file.kind == FileKind::Test || run.is_inline_test);
    checks_in(&runs, Version::text_of(version), &|text| edits.apply(text))
}

/// Each old check that is gone, with the new check of the same subject that took its place.
fn replaced<'c>(old: &'c [TestCheck], new: &'c [TestCheck]) -> Vec<(&'c TestCheck, &'c TestCheck)> {
    let identities = |checks: &'c [TestCheck]| -> HashSet<_> {
        checks.iter().map(|it| (it.subject, &it.parts)).collect()
    };
    let (before, after) = (identities(old), identities(new));
    let mut gone = HashMap::<u64, VecDeque<_>>::new();
    for check in old.iter().filter(|it| !after.contains(&(it.subject, &it.parts))) {
        gone.entry(check.subject).or_default().push_back(check);
    }
    let fresh = new.iter().filter(|it| !before.contains(&(it.subject, &it.parts)));
    fresh.filter_map(|new| Some((gone.get_mut(&new.subject)?.pop_front()?, new))).collect()
}

/// Whether two expected values differ in more than how they are written.
fn differs(old: &TestCheck, new: &TestCheck) -> bool {
    let signs = |check: &TestCheck| check.parts.iter().filter(|it| *it == "-").count();
    let is_constant = |name: &String| name.starts_with(char::is_uppercase);
    let mut rest = new.parts.iter();
    let only_gains_keys = (1..new.key_count).contains(&old.key_count)
        && old.parts.iter().all(|part| rest.any(|it| it == part));
    if old.text.is_empty() || new.text.is_empty() || only_gains_keys {
        false
    } else if old.values.is_empty() && new.values.is_empty() {
        // Another member of an enumeration, such as `Status.CLOSED` for `Status.OPEN`.
        let last = old.names.split_last().zip(new.names.split_last());
        last.is_some_and(|((was, owner), (is, same))| {
            !owner.is_empty() && owner == same && is_constant(was) && is_constant(is)
        })
    } else if old.values.concat() == new.values.concat() {
        signs(old) != signs(new)
    } else {
        // A literal that gave way to a name, or a name to a literal, may have the same value.
        let is_wrapper = |name: &&String| ["Some", "Ok", "Err"].contains(&name.as_str());
        let names = |check: &TestCheck| check.names.iter().filter(|it| !is_wrapper(it)).count();
        let by_names = names(new).cmp(&names(old));
        by_names.is_eq() || by_names != old.values.len().cmp(&new.values.len())
    }
}

/// Both values on one line each, in backticks. Long ones are cut around their first difference.
pub(super) fn both_values(old: &str, new: &str) -> [String; 2] {
    let flat = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join(" ");
    let [old, new] = [old, new].map(|it| Vec::from_iter(printable(&flat(it)).chars()));
    let same = old.iter().zip(&new).take_while(|(one, other)| one == other).count();
    let start =
        if old.len().max(new.len()) > LONGEST_VALUE { same.saturating_sub(CONTEXT) } else { 0 };
    [old, new].map(|value| {
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        let shown: String = value.iter().skip(start).take(LONGEST_VALUE).collect();
        format!("`{}{shown}{}`", dots(start > 0), dots(value.len() > start + LONGEST_VALUE))
    })
}
