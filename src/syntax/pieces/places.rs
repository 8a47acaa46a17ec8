//! Finds the lines of the new text at which an edit is shown, and the old line to quote for it.

use std::ops::RangeInclusive;

use super::FileVersions;
use super::edits::UnitEdit;
use super::units::{self, quote_text};
use crate::syntax::{Node, Splice, Syntax};
use crate::text::tokens::words;

/// How many lines around an edit are searched for an old line, to find one that is gone.
const AROUND: usize = 30;
const MOST_COMPARED: usize = 1000;

/// The lines of a changed file's new text.
pub struct FilePlaces<'a, 'm> {
    file: &'m FileVersions<'a>,
    text: &'a str,
    /// The offset at which each line begins.
    line_starts: Vec<usize>,
}

impl<'a, 'm> FilePlaces<'a, 'm> {
    pub fn of(file: &'m FileVersions<'a>, new: &'a Syntax) -> Self {
        let text = new.text();
        let breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = [0].into_iter().chain(breaks).filter(|&it| it < text.len()).collect();
        Self { file, text, line_starts }
    }

    /// The line of the new text at which an edit's old units were.
    pub fn line_of_removal(&self, edit: &UnitEdit) -> usize {
        let line_of = |(bytes, text): &Splice| {
            self.line_at(bytes.start) + usize::from(text.starts_with([',', '\n']))
        };
        let after = edit.undo.first().map_or(1, line_of);
        let old_line = *units::lines(edit.old[0]).start();
        let hunk =
            self.file.hunks.get(self.file.hunks.partition_point(|[old, _]| old.end <= old_line));
        let line =
            hunk.map_or(after, |[_, new]| after.clamp(new.start, new.start.max(new.end - 1)));
        line.min(self.line_starts.len()).max(1)
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset).max(1)
    }

    /// The first and the last of these lines that the change touches.
    pub fn changed_span(&self, lines: RangeInclusive<usize>) -> RangeInclusive<usize> {
        let mut added = self.file.added_lines.range(lines.clone()).copied();
        let hunk = self
            .file
            .hunks
            .get(self.file.hunks.partition_point(|[_, new]| new.start < *lines.start()));
        let removal = hunk.map(|[_, new]| new.start).filter(|it| lines.contains(it));
        let first = added.next().or(removal).unwrap_or(*lines.start());
        first..=added.next_back().unwrap_or(first)
    }

    /// The first line of an old unit that the new lines do not have, between backticks.
    pub fn quote_old(&self, old: Node, new: &RangeInclusive<usize>) -> String {
        let text = self.text;
        let offset = |line: usize| self.line_starts.get(line).copied().unwrap_or(text.len());
        let around =
            text.get(offset(new.start().saturating_sub(AROUND))..offset(new.end() + AROUND));
        quote_text(first_lost_line(old.text(), around.unwrap_or_default()))
    }
}

/// The first line of some old code that the new code does not have, or else its first line.
pub fn first_lost_line<'t>(old: &'t str, new: &str) -> &'t str {
    let new: Vec<&str> = new.lines().map(str::trim).collect();
    let is_lost = |line: &&str| {
        words(line).next().is_some()
            && !new.iter().take(MOST_COMPARED).any(|it| it.contains(line.trim()))
    };
    old.lines()
        .take(MOST_COMPARED)
        .find(is_lost)
        .unwrap_or(old)
        .trim_start_matches(['}', ' ', '\t'])
}
