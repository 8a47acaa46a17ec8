//! Finds the pieces of a file that has no grammar: code in any other language, SQL, a template or
//! data.
//!
//! A piece is a hunk, or several hunks whose brackets close only together. Its parts are its edited
//! lines, and in code also its new blocks, going by their indentation.

use std::collections::HashSet;
use std::ops::Range;

use regex::regex;

use super::text_lines::{self, brackets, indentation, is_defensive};
use crate::change::{ChangedFile, FileKind, Hunk};
use crate::syntax::Splice;
use crate::syntax::pieces::{Piece, PieceVariant, Tolerance, VariantKind};
use crate::text::headline;
use crate::text::tokens::words;

/// The number of pairs of lines in a hunk beyond which it has no edited lines as its parts.
const MOST_PAIRS: usize = 2_500;
const LEAST_SIMILARITY: f64 = 0.6;
const DEEPEST_BLOCK: usize = 4;
const MOST_GUESSES: usize = 4;
/// The two versions of a file, line by line. Positions here count from 0.
struct TextVersions<'a> {
    file: &'a ChangedFile,
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    /// The offset at which each new line begins, and the length of the text.
    offsets: Vec<usize>,
}

/// The pieces of a file whose old version has this text.
pub(super) fn find(file: &ChangedFile, old_text: &str, is_refactor: bool) -> Vec<Piece> {
    let [old, new] = [old_text, file.new_text()].map(|it| Vec::from_iter(it.split_inclusive('\n')));
    let ends = new.iter().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let text = TextVersions { file, offsets: [0].into_iter().chain(ends).collect(), old, new };
    let (mut pieces, mut group, mut open) = (Vec::new(), Vec::new(), 0);
    for Hunk { old, new } in &file.hunks {
        let hunk = Hunk { old: old.start - 1..old.end - 1, new: new.start - 1..new.end - 1 };
        open += brackets(text.new_lines(&hunk.new)) - brackets(text.old_lines(&hunk.old));
        group.push(hunk);
        if open == 0 {
            pieces.extend(text.piece(&std::mem::take(&mut group), is_refactor));
        }
    }
    // These hunks have a bracket that nothing closes, so the brackets say nothing about them.
    pieces.extend(group.chunks(1).filter_map(|hunk| text.piece(hunk, is_refactor)));
    pieces
}

/// A line without its indentation, and without the comma that belongs to its place in a list.
fn bare(line: &str) -> &str {
    line.trim().trim_end_matches(',')
}

fn quote(line: &str) -> String {
    format!("`{}`", headline(line, 60).trim().trim_end_matches([',', ';', '{', ' ']))
}

impl TextVersions<'_> {
    fn old_lines(&self, lines: &Range<usize>) -> &[&str] {
        self.old.get(lines.clone()).unwrap_or_default()
    }

    fn new_lines(&self, lines: &Range<usize>) -> &[&str] {
        self.new.get(lines.clone()).unwrap_or_default()
    }

    fn counts(&self, line: &str) -> bool {
        text_lines::counts(self.file, line)
    }

    /// The edit that replaces some new lines.
    fn splice(&self, lines: &Range<usize>, text: String) -> Splice {
        let offset =
            |line: usize| self.offsets.get(line).or(self.offsets.last()).copied().unwrap_or(0);
        (offset(lines.start)..offset(lines.end), text)
    }

    /// A piece on the lines that count among these, or on the line where a removal was.
    fn piece_on(
        &self,
        lines: impl Iterator<Item = usize>,
        place: usize,
        variants: Vec<PieceVariant>,
    ) -> Piece {
        let counted = lines.filter(|&it| self.new.get(it).is_some_and(|line| self.counts(line)));
        let mut lines: Vec<usize> = counted.map(|it| it + 1).collect();
        if lines.is_empty() {
            lines.push((place + 1).min(self.new.len()).max(1));
        }
        let piece = Piece::new(lines[0]..=lines[lines.len() - 1], variants);
        Piece { lines, ..piece }
    }

    fn piece(&self, hunks: &[Hunk], is_refactor: bool) -> Option<Piece> {
        let counted = |lines: Vec<&str>| -> String {
            lines.into_iter().filter(|it| self.counts(it)).collect()
        };
        let old = counted(hunks.iter().flat_map(|it| self.old_lines(&it.old)).copied().collect());
        let new = counted(hunks.iter().flat_map(|it| self.new_lines(&it.new)).copied().collect());
        if text_lines::are_alike(&self.file.path, &old, &new) {
            return None;
        }
        let description = match (old.is_empty(), new.is_empty()) {
            (true, _) => format!("without {}", quote(&new)),
            (_, true) => format!("with the removed {} put back", quote(&old)),
            _ => format!("with the old {}", quote(&old)),
        };
        let undo = hunks.iter().map(|it| self.splice(&it.new, self.old_lines(&it.old).concat()));
        let is_new_file = self.file.old.is_none() && self.file.moved_from.is_none();
        let kind = match (is_new_file, old.is_empty() || self.file.kind != FileKind::Source) {
            (true, _) => VariantKind::FileUndone,
            (false, true) => VariantKind::Broken,
            (false, false) => VariantKind::Undone,
        };
        let mut variants = vec![PieceVariant::new(kind, undo.collect(), &description)];
        let lines = || hunks.iter().flat_map(|it| it.new.clone());
        let is_code = self.file.kind == FileKind::Source;
        let guesses =
            lines().filter(|_| is_code).filter_map(|it| self.guess(it)).take(MOST_GUESSES);
        // A refactor keeps the behaviour, so the tests can only be asked about wrong code.
        if is_refactor && is_code && !new.is_empty() {
            variants.splice(..0, guesses);
        } else {
            variants.extend(guesses);
        }
        let mut piece = self.piece_on(lines(), hunks.first()?.new.start, variants);
        for hunk in hunks {
            if !(is_refactor && is_code) || hunk.old.is_empty() {
                piece.parts.extend(self.parts(hunk, is_code));
            }
        }
        piece.tolerance =
            (old.is_empty() && is_code && is_defensive(&new)).then_some(Tolerance::DefensiveCheck);
        Some(without_its_copy(piece))
    }

    /// The parts of a hunk, in the order of their lines: its edited lines, and in code the blocks and
    /// statements between those.
    fn parts(&self, hunk: &Hunk, is_code: bool) -> Vec<Piece> {
        let (mut parts, mut start) = (Vec::new(), hunk.new.start);
        let blocks = |lines| if is_code { self.blocks(lines, DEEPEST_BLOCK) } else { Vec::new() };
        for edited in self.edited_lines(hunk) {
            parts.extend(blocks(start..edited.span.start() - 1));
            start = *edited.span.end();
            parts.push(edited);
        }
        parts.extend(blocks(start..hunk.new.end));
        // A line that only has another indentation, or gained a comma, is not new.
        let old: HashSet<&str> = self.old_lines(&hunk.old).iter().map(|it| bare(it)).collect();
        parts.retain(|it| !old.contains(bare(self.new[it.span.start() - 1])));
        parts
    }

    /// The variant in which a line has another operator or literal, if it has one to change.
    fn guess(&self, position: usize) -> Option<PieceVariant> {
        let line = self.new.get(position).filter(|line| self.counts(line))?;
        let splice = self.splice(&(position..position + 1), text_lines::made_wrong(line)?);
        Some(PieceVariant::new(
            VariantKind::Guessed,
            vec![splice],
            format!("if {} is wrong", quote(line)),
        ))
    }

    /// The lines of a hunk that are edits of similar old lines, each of which is undone by itself.
    fn edited_lines(&self, hunk: &Hunk) -> Vec<Piece> {
        let mut pieces = Vec::new();
        if hunk.old.len().saturating_mul(hunk.new.len()) > MOST_PAIRS {
            return pieces;
        }
        let bare = |line: &str| headline(bare(line), 200);
        let mut next = hunk.new.start;
        for old in self.old_lines(&hunk.old).iter().filter(|it| self.counts(it)) {
            let score = |it: usize| {
                let new = bare(self.new.get(it)?);
                let begins_alike = words(old).next() == words(&new).next();
                let least = if begins_alike { LEAST_SIMILARITY } else { 0.0 };
                Some((it, strsim::normalized_levenshtein(&bare(old), &new).max(least)))
            };
            let best =
                (next..hunk.new.end).rev().filter_map(score).max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((position, score)) = best.filter(|(_, score)| *score >= LEAST_SIMILARITY)
            else {
                continue;
            };
            next = position + 1;
            let new = self.new[position];
            // The comma belongs to the line's place in its list, and the indentation to its block.
            let comma = if new.trim_end().ends_with(',') { "," } else { "" };
            let text = format!("{}{}{comma}\n", &new[..indentation(new)], self::bare(old));
            if score < 1.0 && brackets(&[old]) == brackets(&[new]) {
                let splice = self.splice(&(position..next), text);
                let variant = PieceVariant::new(
                    VariantKind::Undone,
                    vec![splice],
                    format!("with the old {}", quote(old)),
                );
                pieces.push(self.piece_on(position..next, position, vec![variant]));
            }
        }
        pieces
    }

    /// The blocks and statements among some new lines, each of which is taken out by itself. A block is a line with
    /// the deeper lines after it and the line that closes them, or one line with a pair of braces.
    fn blocks(&self, lines: Range<usize>, depth: usize) -> Vec<Piece> {
        let (mut pieces, mut start) = (Vec::new(), lines.start);
        while let Some(first) = self.new.get(start).filter(|_| start < lines.end && depth > 0) {
            let goes_on = |line: &&str| {
                let closes = regex!(
                    r"^\s*([)\]}{]|(end|fi|done|esac|else|elsif|elif|rescue|ensure|when)\b|\{%-? *(end|el)|</)"
                );
                line.trim().is_empty()
                    || indentation(line) > indentation(first)
                    || (indentation(line) == indentation(first) && closes.is_match(line))
            };
            let rest = self.new_lines(&(start + 1..lines.end));
            let length = if self.counts(first) {
                rest.iter().copied().take_while(goes_on).count()
            } else {
                0
            };
            let block = start..start + 1 + length;
            let code = self.new_lines(&block);
            let is_block = code.iter().filter(|it| self.counts(it)).count() > 1
                || first.trim_end().ends_with(" }");
            let is_statement = text_lines::is_statement(&self.file.path, first);
            if (is_block || is_statement) && self.counts(first) && brackets(code) == 0 {
                let splice = self.splice(&block, String::new());
                let variant = PieceVariant::new(
                    VariantKind::Broken,
                    vec![splice],
                    format!("without {}", quote(first)),
                );
                let mut piece = self.piece_on(block.clone(), start, vec![variant]);
                piece.is_detail = !is_block;
                piece.parts = self.blocks(start + 1..block.end, depth - 1);
                // The only statement of a block says no more than the block.
                if matches!(&piece.parts[..], [only] if only.is_detail) {
                    piece.parts.clear();
                }
                piece.tolerance = is_defensive(&code.concat()).then_some(Tolerance::DefensiveCheck);
                pieces.push(without_its_copy(piece));
            }
            start = block.end;
        }
        pieces
    }
}

/// The piece with the lines of its parts taken from its own. A part that is the whole piece again
/// gives way to its own parts.
fn without_its_copy(mut piece: Piece) -> Piece {
    if let [only] = &mut piece.parts[..]
        && only.span == piece.span
    {
        piece.parts = std::mem::take(&mut only.parts);
    }
    let spans = Vec::from_iter(piece.parts.iter().map(|it| it.span.clone()));
    let is_in_a_part = |line: &usize| {
        spans.get(spans.partition_point(|it| it.end() < line)).is_some_and(|it| it.contains(line))
    };
    piece.lines.retain(|line| !is_in_a_part(line));
    piece
}
