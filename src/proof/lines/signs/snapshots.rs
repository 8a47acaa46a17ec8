//! Finds the snapshots and golden files that record another result for the same input.

use std::collections::HashSet;
use std::ops::Range;

use regex::regex;

use super::SignSearch;
use super::expectations::{HarmlessEdits, both_values};
use crate::change::{ChangedFile, FileKind, Version};
use crate::proof::lines::{Unproved, UnprovedReason};
use crate::text::count;
use crate::text::globs::{is_listed, is_under};
use crate::text::path::file_name;
use crate::text::tokens::has_phrase;

const RESULT_NAMES: &str = "*.ambr *.snap *.snapshot *golden* *expected* *.approved.* *.out \
                            *.stdout *.stderr *.want";
const RESULT_FOLDERS: &str = "__snapshots__ expected golden goldens snapshots";

impl SignSearch<'_> {
    /// An entry for the first changed result in each file of test data.
    pub(super) fn changed_snapshots(&self, edits: &HarmlessEdits) -> Vec<Unproved> {
        let is_input = |file: &&ChangedFile| match file.kind {
            FileKind::TestData => !holds_results(&file.path),
            FileKind::Test => {
                file.changes_tests() && file.hunks.iter().any(|it| !it.old.is_empty())
            }
            _ => false,
        };
        let inputs: HashSet<_> = self.change.files.iter().filter(is_input).map(case_name).collect();
        let is_excused = |file: &ChangedFile| {
            let name = case_name(file);
            (holds_results(&file.path) && (inputs.contains(name) || inputs.contains("input")))
                || self.retired.iter().any(|it| it.test == file.path || has_phrase(&it.test, name))
        };
        let data = self.change.files_of_kind(FileKind::TestData).filter(|it| !is_excused(it));
        data.filter_map(|file| changed_result(file, edits)).collect()
    }
}

fn holds_results(path: &str) -> bool {
    is_listed(RESULT_NAMES, path) || is_under(path, RESULT_FOLDERS)
}

/// The part of a file's name that a result shares with its input or its test.
fn case_name(file: &ChangedFile) -> &str {
    let stem = file_name(&file.path).split('.').next().unwrap_or_default();
    ["_expected", "_input", "-expected", "-input"]
        .iter()
        .fold(stem, |it, end| it.trim_end_matches(end))
}

fn changed_result(file: &ChangedFile, edits: &HarmlessEdits) -> Option<Unproved> {
    let [old, new] =
        [&file.old, &file.new].map(|it| Vec::from_iter(Version::text_of(it.as_ref()).lines()));
    // A line that only says where a snapshot comes from, and one that labels a result among inputs.
    let header =
        regex!(r"^(source|expression|assertion_line|snapshot_kind): |^// .*Snapshot|^exports\[");
    let label = regex!(r#"^[\s"'-]*(expected|want|output)[a-z_]*["']?\s*[:=][^{\[]*$"#);
    let is_whole = holds_results(&file.path);
    let results = |lines: &[&str], numbers: &Range<usize>| {
        let lines = lines.get(numbers.start - 1..numbers.end - 1).unwrap_or_default();
        let is_result = is_whole || matches!(lines, [only] if label.is_match(only));
        let wanted = lines.iter().copied().filter(|it| is_result && !header.is_match(it));
        wanted.collect::<Vec<_>>().join("\n")
    };
    let bare = |text: &str| edits.apply(text).replace(|c: char| c.is_whitespace() || c == ',', "");
    let mut changed = file.hunks.iter().filter_map(|hunk| {
        let (was, is) = (results(&old, &hunk.old), results(&new, &hunk.new));
        let (before, after) = (bare(&was), bare(&is));
        let is_appended = hunk.new.len() > hunk.old.len() && after.starts_with(&before);
        (!before.is_empty() && !after.is_empty() && before != after && !is_appended)
            .then(|| (hunk, both_values(&was, &is)))
    });
    let (first, [was, is]) = changed.next()?;
    let more = match changed.count() {
        0 => String::new(),
        more => format!(" (and differs in {})", count(more, "more place")),
    };
    let detail = format!("the recorded result was {was}, and is now {is}{more}");
    let lines = [first.new.start, first.new.end - 1];
    Some(Unproved::at(&file.path, lines, UnprovedReason::Expectation, detail))
}
