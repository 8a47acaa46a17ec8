//! One changed file, and which of its code, tests and settings really changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::bare_code::bare_code;
use super::{FileKind, Hunk, Version, hunk};
use crate::error::Result;
use crate::languages::{self, ManifestPart};
use crate::syntax::{Syntax, TestItem};
use crate::workspace::{Repository, TreeEdit};

/// A file that differs between two trees, with its version in each.
pub struct ChangedFile {
    /// The path from the repository's root, for display and comparison.
    pub path: String,
    /// The same path without loss, even if it is not UTF-8.
    exact_path: PathBuf,
    pub kind: FileKind,
    /// The file in the old tree, or `None` if the change adds it.
    pub old: Option<Version>,
    /// The file in the new tree, or `None` if the change removes it.
    pub new: Option<Version>,
    /// The old path, if the file was moved here. That path is listed as a removed file.
    pub moved_from: Option<String>,
    /// The numbers of the new text's lines that are added or edited, counted from 1.
    pub added_lines: BTreeSet<usize>,
    /// The differing lines. A file that was moved is compared with its text at the old path.
    pub hunks: Vec<Hunk>,
    /// Whether the source differs only in types that nothing reads, or in the version number.
    pub(super) is_inert: bool,
    // These answers are cached, because the proof asks for them once for each test.
    pub(super) alters_tests: OnceLock<bool>,
    pub(super) altered_tests: OnceLock<Option<BTreeSet<String>>>,
    pub(super) tests_with_new_rows: OnceLock<Option<BTreeSet<String>>>,
    is_reformatted: OnceLock<bool>,
    changes_runner: OnceLock<bool>,
}

impl ChangedFile {
    /// Creates the file as [`FileKind::Other`]. Its real kind is set later, since that depends on
    /// the other files.
    pub(super) fn new(
        exact_path: PathBuf,
        old: Option<Version>,
        new: Option<Version>,
        moved_from: Option<&Self>,
    ) -> Self {
        let earlier = moved_from.map_or(old.as_ref(), |origin| origin.old.as_ref());
        let hunks = hunk::between(Version::text_of(earlier), Version::text_of(new.as_ref()));
        Self {
            path: exact_path.to_string_lossy().into_owned(),
            exact_path,
            kind: FileKind::Other,
            is_inert: false,
            is_reformatted: OnceLock::new(),
            changes_runner: OnceLock::new(),
            old,
            new,
            moved_from: moved_from.map(|origin| origin.path.clone()),
            added_lines: hunks.iter().flat_map(|hunk| hunk.new.clone()).collect(),
            hunks,
            alters_tests: OnceLock::new(),
            altered_tests: OnceLock::new(),
            tests_with_new_rows: OnceLock::new(),
        }
    }

    pub fn exact_path(&self) -> &Path {
        &self.exact_path
    }

    pub fn old_syntax(&self) -> Option<&Syntax> {
        self.old.as_ref()?.syntax.as_ref()
    }

    pub fn new_syntax(&self) -> Option<&Syntax> {
        self.new.as_ref()?.syntax.as_ref()
    }

    /// The tests in the old text. There are none if the file is new or has no grammar.
    pub fn old_tests(&self) -> &[TestItem] {
        self.old_syntax().map_or(&[], Syntax::tests)
    }

    /// The tests in the new text. There are none if the file is removed or has no grammar.
    pub fn new_tests(&self) -> &[TestItem] {
        self.new_syntax().map_or(&[], Syntax::tests)
    }

    /// The file's path in the old tree, unless it is new.
    pub fn old_path(&self) -> Option<&str> {
        self.moved_from.as_deref().or(self.old.as_ref().map(|_| &*self.path))
    }

    /// The file's text in the new tree. It is empty for a file that is removed, binary or unread.
    pub fn new_text(&self) -> &str {
        Version::text_of(self.new.as_ref())
    }

    /// Whether the change adds or edits this line of the new text, counted from 1.
    pub fn adds_line(&self, line: u64) -> bool {
        usize::try_from(line).is_ok_and(|line| self.added_lines.contains(&line))
    }

    /// The number and the text of each added line.
    pub fn added_text(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.new_text().lines()).filter(|(n, _)| self.added_lines.contains(n))
    }

    /// Whether a limit kept either version from being read or parsed.
    pub fn is_past_limit(&self) -> bool {
        self.versions().any(|version| version.is_past_limit)
    }

    /// The versions that exist, the old one first.
    pub(super) fn versions(&self) -> impl Iterator<Item = &Version> {
        self.old.iter().chain(&self.new)
    }

    /// Whether the edit may make the product behave differently, so that a test has to be red.
    pub fn changes_source(&self) -> bool {
        self.kind == FileKind::Source && !self.is_inert && self.changes_code()
    }

    /// Whether more changed than comments, layout and inline tests.
    pub(super) fn changes_code(&self) -> bool {
        if let (Some(old), Some(new)) = (self.old_syntax(), self.new_syntax()) {
            return old.source_fingerprint() != new.source_fingerprint();
        }
        match (&self.old, &self.new) {
            (Some(only), None) | (None, Some(only)) => {
                only.syntax.as_ref().is_none_or(Syntax::has_source)
            }
            _ => !self.is_reformatted(),
        }
    }

    /// Whether the code of a test file changed, or the inline tests or doctests of a source file.
    pub fn changes_tests(&self) -> bool {
        let inline = |syntax: Option<&Syntax>| syntax?.inline_tests_fingerprint();
        match self.kind {
            FileKind::Test => !self.is_reformatted(),
            FileKind::Source => {
                inline(self.old_syntax()) != inline(self.new_syntax()) || self.changes_doctests()
            }
            _ => false,
        }
    }

    fn changes_doctests(&self) -> bool {
        let [old, new] = [&self.old, &self.new]
            .map(|version| version.as_ref().map(|it| &it.doctests).filter(|it| !it.is_empty()));
        old != new
    }

    /// Whether a doctest that is still there lost or changed a line.
    pub(super) fn alters_doctests(&self) -> bool {
        let (Some(old), Some(new)) = (&self.old, &self.new) else { return false };
        old.doctests.iter().any(|(name, lines)| {
            new.doctests.get(name).is_some_and(|now| !is_subsequence(lines.iter(), now.iter()))
        })
    }

    /// Whether the text still has all its old words, in their order.
    pub fn only_gains_words(&self) -> bool {
        let [old, new] = [&self.old, &self.new].map(|version| version.as_ref()?.text.as_deref());
        old.zip(new).is_some_and(|(old, new)| is_subsequence(words(old), words(new)))
    }

    /// Whether tests, their helpers or their data changed.
    pub fn changes_test_side(&self) -> bool {
        self.kind == FileKind::TestData || self.changes_tests()
    }

    /// Whether a test runner's settings changed, in a file of their own or in a manifest.
    pub fn changes_runner(&self) -> bool {
        *self.changes_runner.get_or_init(|| {
            self.changes_settings(FileKind::RunnerConfig, ManifestPart::TestSettings)
        })
    }

    /// Whether an analyser's settings changed, in a file of their own or in a manifest.
    pub fn changes_linter(&self) -> bool {
        self.changes_settings(FileKind::LinterConfig, ManifestPart::LintSettings)
    }

    fn changes_settings(&self, whole_file: FileKind, part: ManifestPart) -> bool {
        let read = |version| part.reader(&self.path).map(|read| read(Version::text_of(version)));
        match self.kind {
            FileKind::Manifest => read(self.old.as_ref()) != read(self.new.as_ref()),
            kind => kind == whole_file && !self.is_reformatted(),
        }
    }

    /// Whether the two versions differ only in comments and layout.
    fn is_reformatted(&self) -> bool {
        let (Some(old), Some(new)) = (&self.old, &self.new) else { return false };
        *self.is_reformatted.get_or_init(|| {
            match (&old.syntax, &new.syntax, &old.text, &new.text) {
                (Some(old), Some(new), ..) => old.fingerprint() == new.fingerprint(),
                (.., Some(old), Some(new)) => match languages::grammar_for(&self.path) {
                    // No memory is left to keep these syntax trees, so each is dropped at once.
                    Some(grammar) if self.is_past_limit() => {
                        let print =
                            |text: &str| Some(Syntax::parse(grammar, text.into())?.fingerprint());
                        old == new || print(old).is_some_and(|it| Some(it) == print(new))
                    }
                    _ => bare_code(&self.path, old).eq(bare_code(&self.path, new)),
                },
                _ => false,
            }
        })
    }

    /// The edit that gives the file back its old version.
    pub fn undo(&self) -> TreeEdit {
        (self.exact_path.clone(), self.old.as_ref().map(|version| version.entry.clone()))
    }

    /// The edit that gives the file its new version.
    pub fn redo(&self) -> TreeEdit {
        (self.exact_path.clone(), self.new.as_ref().map(|version| version.entry.clone()))
    }

    /// The edit that gives the file this text, and keeps its mode, encoding and line endings.
    pub fn rewrite(&self, repository: &Repository, text: &str) -> Result<TreeEdit> {
        let like = self.new.as_ref().or(self.old.as_ref());
        let bytes = like.map_or_else(|| text.into(), |version| version.encoding.encode(text));
        let entry = repository.store_file(&bytes, like.map(|version| &version.entry))?;
        Ok((self.exact_path.clone(), Some(entry)))
    }

    /// The edit that gives the file the source of `host` with the inline tests and doctests of
    /// `donor`, or with none if there is no donor. `None` if its tests did not change or it cannot
    /// be parsed.
    pub(super) fn with_tests_of(
        &self,
        repository: &Repository,
        host: Option<&Version>,
        donor: Option<&Version>,
    ) -> Result<Option<TreeEdit>> {
        let parse = |text| languages::parse(&self.path, text);
        let merged = || {
            let empty = self.changes_tests().then(|| parse(String::new()))??;
            let donor = donor.map_or(Some(&empty), |it| it.syntax.as_ref())?;
            let text = host?.syntax.as_ref()?.with_inline_tests_of(donor);
            Some(if self.changes_doctests() { parse(text)?.with_doctests_of(donor) } else { text })
        };
        merged().map(|text| self.rewrite(repository, &text)).transpose()
    }
}

/// The names and numbers in a text, with their signs and decimal points.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).filter(|word| !word.is_empty())
}

fn is_subsequence<T: PartialEq>(
    mut part: impl Iterator<Item = T>,
    mut whole: impl Iterator<Item = T>,
) -> bool {
    part.all(|item| whole.any(|other| other == item))
}
