//! Puts the results of the line proof on the lines of a diff.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

use serde::Serialize;

use super::patch::DiffLineKind::{Added, Context, Removed};
use super::patch::{DiffLine, escape_controls};
use crate::proof::{LineProof, UnprovedReason};
use crate::text;

/// How far from its place in git's diff the line proof may have put a deletion. Among equal lines,
/// such as empty ones, two diffs can disagree on which were removed.
const DELETION_SLACK: usize = 3;

/// What the line proof says about a changed line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LineMark {
    Unproved,
    Tolerated,
    Proved,
    LeftAlone,
}

/// The words that explain the mark of some lines, such as the test that proves them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(super) struct LineNote {
    pub mark: LineMark,
    pub text: String,
    /// The entry's index in `unproved`, on the first note for that entry.
    pub entry: Option<usize>,
}

/// An entry of any of the line proof's lists.
struct MarkedRange {
    lines: RangeInclusive<usize>,
    note: LineNote,
    /// Whether it comes from reading the lines, and so says nothing about those that they replace.
    is_sign: bool,
}

/// The entries of a line proof by file. Of two for the same line, the one that counts comes first.
#[derive(Default)]
pub(super) struct DiffMarks<'a>(HashMap<&'a str, Vec<MarkedRange>>);

impl MarkedRange {
    /// Whether it names lines that were tried, or were to be tried, and that no test proves.
    fn is_untested(&self) -> bool {
        self.note.mark == LineMark::Unproved && !self.is_sign
    }

    /// Orders the ranges that could mark some removed lines. No entry says whether it is for a
    /// removal, so an untested one comes first: an unproved removal must never look proved.
    fn rank_for_removal(&self) -> (bool, bool) {
        (!self.is_untested(), self.note.mark != LineMark::Proved)
    }
}

impl LineMark {
    /// Every mark with its meaning, for a legend.
    pub const LEGEND: [(Self, &str); 4] = [
        (Self::Proved, "proved"),
        (Self::Unproved, "unproved"),
        (Self::Tolerated, "tolerated"),
        (Self::LeftAlone, "left alone, as tests and comments are"),
    ];

    pub fn symbol(self) -> char {
        match self {
            Self::Proved => '✓',
            Self::Unproved => '!',
            Self::Tolerated => '~',
            Self::LeftAlone => '·',
        }
    }
}

impl<'a> DiffMarks<'a> {
    /// The marks of a line proof, or `None` if it has not run.
    pub fn of(proof: &'a LineProof) -> Option<Self> {
        proof.pieces?;
        let mut marks = Self::default();
        let note = |mark, text: String, entry| LineNote {
            mark,
            text: escape_controls(&text::excerpt(&text, 500)),
            entry,
        };
        let mut add = |file: &'a str, lines: RangeInclusive<usize>, note, is_sign| {
            let lines = *lines.start()..=*lines.end().max(lines.start());
            marks.0.entry(file).or_default().push(MarkedRange { lines, note, is_sign });
        };
        for (index, it) in proof.unproved.iter().enumerate() {
            let (Some(file), Some(start), Some(end)) = (&it.file, it.start, it.end) else {
                continue;
            };
            let text = format!("{}: {}", it.reason.label(), it.detail);
            let is_sign = it.reason > UnprovedReason::NotChecked;
            add(file, start..=end, note(LineMark::Unproved, text, Some(index)), is_sign);
        }
        for it in &proof.tolerated {
            let text = format!("tolerated: {}", it.detail);
            add(&it.file, it.start..=it.end, note(LineMark::Tolerated, text, None), false);
        }
        for it in &proof.proved {
            let text = format!("proved by {}", it.test);
            add(&it.file, it.start..=it.end, note(LineMark::Proved, text, None), false);
        }
        // What is unproved always counts. Otherwise the entry for fewer lines is the more exact.
        let rank = |MarkedRange { lines, note, .. }: &MarkedRange| {
            (note.mark != LineMark::Unproved, lines.end() - lines.start(), note.mark)
        };
        marks.0.values_mut().for_each(|ranges| ranges.sort_by_key(rank));
        Some(marks)
    }

    /// The mark in the file that most needs reading.
    pub fn worst_in(&self, path: &str) -> LineMark {
        self.ranges_in(path).iter().map(|it| it.note.mark).min().unwrap_or(LineMark::LeftAlone)
    }

    fn ranges_in(&self, path: &str) -> &[MarkedRange] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    /// Gives a mark to each changed line of one file, and a note to each line where the reason for
    /// the mark changes. A file without lines, such as a picture, is marked as a whole.
    pub fn apply(&self, path: &str, lines: &mut [DiffLine]) {
        let ranges = self.ranges_in(path);
        let (mut previous, mut shown) = (None, HashSet::new());
        for (chosen, line) in choose_ranges(ranges, lines).into_iter().zip(&mut *lines) {
            let Some(index) = chosen else {
                let is_changed = matches!(line.kind, Added | Removed) && line.number.is_some();
                line.mark = is_changed.then_some(LineMark::LeftAlone);
                previous = previous.filter(|_| !line.text.starts_with("@@"));
                continue;
            };
            let note = &ranges[index].note;
            line.mark = Some(note.mark);
            if previous.replace(note) != Some(note) {
                let is_first = shown.insert(index);
                line.notes
                    .push(LineNote { entry: note.entry.filter(|_| is_first), ..note.clone() });
            }
        }
        let is_missing = |(index, range): &(usize, &MarkedRange)| {
            range.note.mark == LineMark::Unproved && !shown.contains(index)
        };
        add_notes(ranges.iter().enumerate().filter(is_missing).map(|(_, range)| range), lines);
    }
}

/// For each line of a file's diff, the index of the range that marks it.
fn choose_ranges(ranges: &[MarkedRange], lines: &[DiffLine]) -> Vec<Option<usize>> {
    let mut open: BTreeSet<usize> = lines.iter().filter_map(|line| line.number).collect();
    let mut by_number = HashMap::new();
    for (index, range) in ranges.iter().enumerate() {
        by_number.extend(open.extract_if(range.lines.clone(), |_| true).map(|it| (it, index)));
    }
    let at = |line: &DiffLine| by_number.get(&line.number?).copied();
    let mut chosen: Vec<_> = lines.iter().map(|it| at(it).filter(|_| it.kind == Added)).collect();
    if lines.iter().all(|line| !line.text.starts_with("@@")) && !ranges.is_empty() {
        chosen.iter_mut().take(1).for_each(|header| *header = Some(0));
    }
    // Removed lines share the mark of what replaces them, or have that of the line where they were.
    let (mut unmarked, mut start) = (Vec::new(), 0);
    let is_in_block = |line: &DiffLine| line.kind != Context && !line.text.starts_with("@@");
    for block in lines.chunk_by(|a, b| is_in_block(a) && is_in_block(b)) {
        let removed = start..start + block.iter().take_while(|it| it.kind == Removed).count();
        let after = lines.get(start + block.len()).and_then(at);
        let found = block.iter().filter_map(at).chain(after.filter(|&it| ranges[it].is_untested()));
        match found.min_by_key(|&index| ranges[index].rank_for_removal()) {
            Some(index) => chosen[removed].fill(Some(index)),
            None => unmarked.extend(block[0].number.map(|number| (removed, number))),
        }
        start += block.len();
    }
    let taken: HashSet<usize> = chosen.iter().flatten().copied().collect();
    for (removed, number) in unmarked {
        let near =
            (1..=DELETION_SLACK).flat_map(|by| [number.checked_sub(by), number.checked_add(by)]);
        let mut near = near.filter_map(|number| by_number.get(&number?).copied());
        chosen[removed].fill(near.find(|index| !taken.contains(index) && !ranges[*index].is_sign));
    }
    chosen
}

/// Shows the unproved entries that mark no changed line. Each goes to the first of its lines that
/// the diff has, or else to the file's header.
fn add_notes<'a>(ranges: impl Iterator<Item = &'a MarkedRange>, lines: &mut [DiffLine]) {
    let in_new_file = lines.iter().enumerate().filter(|(_, line)| line.kind != Removed);
    let positions: BTreeMap<usize, usize> =
        in_new_file.filter_map(|(position, line)| Some((line.number?, position))).collect();
    for MarkedRange { lines: numbers, note, .. } in ranges {
        let (position, text) = match positions.range(numbers.clone()).next() {
            Some((_, &position)) => (position, note.text.clone()),
            None => (0, format!("line {}: {}", numbers.start(), note.text)),
        };
        if let Some(line) = lines.get_mut(position) {
            line.mark = Some(LineMark::Unproved);
            line.notes.push(LineNote { text, ..note.clone() });
        }
    }
}
