//! The signs in the changed code itself: stubs, debug prints, swallowed errors, and code that was
//! commented out.

use std::collections::{HashMap, HashSet};

use regex::regex;

use super::{SignSearch, written_files};
use crate::change::{Change, ChangedFile, FileKind, Version};
use crate::error::Result;
use crate::languages::files::Convention;
use crate::proof::lines::{Unproved, UnprovedReason};
use crate::syntax::Syntax;
use crate::syntax::signs::{CodeSign, SignKind, signs_in_text};
use crate::text::globs::{is_listed, is_under};
use crate::text::path::file_name;

/// The names of the files and folders whose job is to print.
const PRINTING_NAMES: &str = "__main__ bin build cli cmd command commands console demo log logger \
                              logging main manage output print printer repl report reporter \
                              reporters script scripts server shell ui *_cli *-cli bench*";

impl SignSearch<'_> {
    /// The signs that the new code has and the old code had not, in any file or layout.
    pub(super) fn code_signs(&self) -> Result<Vec<Unproved>> {
        let (renames, mut known) = (self.change.renames(), HashMap::<_, usize>::new());
        let identity = |sign: &CodeSign| (sign.kind, renames.apply(&sign.key));
        for sign in self.change.files.iter().flat_map(|file| signs_of(file, file.old.as_ref())) {
            *known.entry(identity(&sign)).or_default() += 1;
        }
        let mut signs = Vec::new();
        let tests_read_output = tests_read_output(self.change);
        for file in written_files(self.change) {
            let mut own = signs_of(file, file.new.as_ref());
            let has_prints = own.iter().any(|it| it.kind == SignKind::Print);
            if has_prints && (tests_read_output || !is_silent_library(self.change, file)) {
                own.retain(|it| it.kind != SignKind::Print);
            }
            signs.extend(own.into_iter().map(|sign| (is_changed(file, sign.lines), file, sign)));
        }
        // The signs that stayed where they were account for the old ones first.
        signs.sort_by_key(|(is_changed, ..)| *is_changed);
        signs.retain(|(is_changed, _, sign)| {
            let count = known.get_mut(&identity(sign)).filter(|count| **count > 0);
            count.map(|count| *count -= 1).is_none() && *is_changed
        });
        let bases = self.base_classes(signs.iter().filter_map(|(.., it)| it.class.as_deref()))?;
        signs.retain(|(.., sign)| sign.class.as_ref().is_none_or(|it| !bases.contains(it)));
        let entry = |(_, file, sign): (bool, &ChangedFile, CodeSign)| {
            let reason = match sign.kind {
                SignKind::Stub => UnprovedReason::Stub,
                SignKind::Debugging | SignKind::Print => UnprovedReason::Litter,
                SignKind::Swallowed => UnprovedReason::Swallowed,
            };
            Unproved::at(&file.path, sign.lines, reason, sign.detail)
        };
        Ok(signs.into_iter().map(entry).collect())
    }

    /// The names of the classes that have a subclass, in the files that mention one of `classes`.
    fn base_classes<'c>(&self, classes: impl Iterator<Item = &'c str>) -> Result<HashSet<String>> {
        let classes: Vec<_> = classes.filter(|name| !name.is_empty()).collect();
        let mut bases = HashSet::new();
        for path in self.new.mentioning(&classes, &[])? {
            if let Some(syntax) = self.new.syntax(&path)? {
                bases.extend(syntax.base_classes().map(String::from));
            }
        }
        Ok(bases)
    }
}

/// The signs in one version of a file. Of a test's, only the remains of debugging count.
fn signs_of(file: &ChangedFile, version: Option<&Version>) -> Vec<CodeSign> {
    let is_code = matches!(file.kind, FileKind::Source | FileKind::Test)
        && !Convention::Declarations.includes(&file.path);
    let Some(read) = version.filter(|it| is_code && !it.is_past_limit) else { return Vec::new() };
    let mut signs = read
        .syntax
        .as_ref()
        .map_or_else(|| signs_in_text(Version::text_of(version)), Syntax::signs);
    signs.retain(|sign| file.kind == FileKind::Source || sign.kind == SignKind::Debugging);
    signs
}

/// Whether the change adds one of these lines, or removes a line between them.
fn is_changed(file: &ChangedFile, [first, last]: [usize; 2]) -> bool {
    let next = file.hunks.partition_point(|hunk| hunk.new.end <= first);
    let reach = |is_removal: bool| last + usize::from(is_removal);
    file.hunks.get(next).is_some_and(|hunk| hunk.new.start <= reach(hunk.new.is_empty()))
}

/// Whether the file is no program, and printed nothing before the change.
fn is_silent_library(change: &Change, file: &ChangedFile) -> bool {
    let stem = file_name(&file.path).split('.').next().unwrap_or_default();
    let old = change.old_version(file).and_then(|it| it.syntax.as_ref());
    !is_listed(PRINTING_NAMES, stem)
        && !is_under(&file.path, PRINTING_NAMES)
        && !old.is_some_and(Syntax::prints)
        && !file.new_syntax().is_some_and(Syntax::is_program)
}

/// Whether the change's tests look at what is printed, which makes a new print real output.
fn tests_read_output(change: &Change) -> bool {
    let capture = regex!(r"capsys|capfd|(?i-u:stdout)|\(console,|console\.log =|// Output:");
    change.changed_tests().flat_map(ChangedFile::added_text).any(|(_, it)| capture.is_match(it))
}

/// The code that the change turns into comments, and the prints that it adds as comments.
pub(super) fn commented_out(change: &Change) -> Vec<Unproved> {
    let comment = regex!(r"^\s*(?://|#) ?(.*)$");
    let statement = regex!(r"[(=]|^\s*(return|raise|throw)\s");
    let print =
        regex!(r"^(console\.log|fmt\.Print[a-z]*|print|e?println!|dbg!|breakpoint)\(.*\);?$");
    let compact = |line: &str| line.split_whitespace().collect::<String>();
    let mut found: Vec<Unproved> = Vec::new();
    for file in
        written_files(change).filter(|it| matches!(it.kind, FileKind::Source | FileKind::Test))
    {
        let old: Vec<&str> = Version::text_of(change.old_version(file)).lines().collect();
        let removed =
            file.hunks.iter().flat_map(|it| it.old.clone()).filter_map(|it| old.get(it - 1));
        let removed: HashSet<String> = removed.map(|line| compact(line)).collect();
        for (number, line) in file.added_text().filter(|(_, it)| !removed.contains(&compact(it))) {
            let Some(code) = comment.captures(line).and_then(|it| it.get(1)) else { continue };
            let (code, is_indented) = (code.as_str(), line.starts_with([' ', '\t']));
            let was_code = statement.is_match(code)
                && !comment.is_match(code)
                && removed.contains(&compact(code));
            let is_print = is_indented && print.is_match(code);
            if !was_code && !is_print {
                continue;
            }
            let is_above = |it: &&mut Unproved| {
                it.file.as_ref() == Some(&file.path) && it.end == Some(number - 1)
            };
            if let Some(above) = found.last_mut().filter(is_above) {
                above.end = Some(number);
            } else {
                let detail = format!("`{}` is commented out", crate::text::headline(code, 80));
                found.push(Unproved::at(&file.path, [number; 2], UnprovedReason::Litter, detail));
            }
        }
    }
    found
}
