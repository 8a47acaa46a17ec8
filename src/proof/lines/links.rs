//! Finds the proved piece that an inseparable piece goes with: a name goes with its uses.

use std::collections::{BTreeMap, HashMap};
use std::iter::successors;
use std::ops::RangeInclusive;

use super::outcomes::{PieceOutcome, TriedPiece};
use crate::text::tokens::words;

/// The proved pieces of a change, by their words and by their place.
pub(super) struct PieceLinks<'p, 'c> {
    pieces: &'p [TriedPiece<'c>],
    /// For each word, a proved piece that has it, anywhere in the change.
    by_word: HashMap<&'c str, usize>,
    /// For each file, word and line that has it, the proved piece of that line.
    by_word_and_line: BTreeMap<(&'c str, &'c str, usize), usize>,
    /// The proved pieces, by their file and their first line.
    by_line: BTreeMap<(&'c str, usize), usize>,
}

fn is_proved(tried: &TriedPiece) -> bool {
    matches!(tried.outcome, PieceOutcome::Proved(_))
}

impl<'p, 'c> PieceLinks<'p, 'c> {
    pub fn among(pieces: &'p [TriedPiece<'c>]) -> Self {
        let (by_word, by_word_and_line, by_line) = Default::default();
        let mut links = Self { pieces, by_word, by_word_and_line, by_line };
        let mut texts: HashMap<&str, Vec<&str>> = HashMap::new();
        for (position, tried) in pieces.iter().enumerate().filter(|(_, it)| is_proved(it)) {
            let path = &*tried.file.path;
            links.by_line.insert((path, *tried.piece.span.start()), position);
            let text = texts.entry(path).or_insert_with(|| tried.file.new_text().lines().collect());
            for &line in &tried.piece.lines {
                for word in text.get(line.wrapping_sub(1)).into_iter().flat_map(|it| words(it)) {
                    links.by_word.insert(word, position);
                    links.by_word_and_line.insert((path, word, line), position);
                }
            }
        }
        links
    }

    /// The proved piece that stands for the piece at `position`, if that is inseparable. A name in a
    /// function goes only with code of that function.
    pub fn partner_of(&self, position: usize) -> Option<&'p TriedPiece<'c>> {
        let is_undecided = |it: &&TriedPiece| {
            it.outcome == PieceOutcome::Inseparable
                || (it.piece.is_detail && it.outcome == PieceOutcome::OutOfTime)
        };
        let tried = self.pieces.get(position).filter(is_undecided)?;
        let (path, piece) = (&*tried.file.path, &tried.piece);
        let by_name = piece.names.iter().find_map(|name| match &piece.scope {
            Some(scope) => {
                let lines = (path, &**name, *scope.start())..=(path, &**name, *scope.end());
                self.by_word_and_line.range(lines).next().map(|(_, it)| *it)
            }
            None => self.by_word.get(&**name).copied(),
        });
        let within = |lines: &RangeInclusive<usize>| {
            self.by_line
                .range((path, *lines.start())..=(path, *lines.end()))
                .next()
                .map(|(_, it)| *it)
        };
        // A piece has a scope to go with only if it was tried, and did not build.
        let is_tried = !piece.variants.is_empty();
        let around = piece
            .scope
            .as_ref()
            .filter(|_| is_tried)
            .or(Some(&piece.span).filter(|it| it.start() < it.end()));
        // A detail, like any part of a file without a grammar, is only a guess at what can be tried.
        let outer = successors(tried.parent, |&it| self.pieces[it].parent);
        let mut outer = outer.filter(|&it| {
            (piece.is_detail || tried.file.new_syntax().is_none()) && is_proved(&self.pieces[it])
        });
        self.pieces.get(by_name.or_else(|| within(around?)).or_else(|| outer.next())?)
    }
}
