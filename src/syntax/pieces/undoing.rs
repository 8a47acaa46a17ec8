//! Turns the edits of a file into pieces.
//!
//! An edit of old code is undone, which asks whether a test needs that edit. No test can need an
//! edit that keeps the behaviour, such as the extraction of a helper. Its new code is broken instead,
//! which asks whether a test watches that code.

use std::ops::{Range, RangeInclusive};

use super::breaking::{self, CodeBreaker, NewCode};
use super::edits::{EditKind, UnitEdit};
use super::exempt::{self, Tolerance};
use super::support::SupportingEdits;
use super::tokens::{self, CodeToken, TokenClass};
use super::units::{self, UnitLayout, quote, quote_text};
use super::{ChangeFacts, FileVersions, MovedCode, Piece, PieceVariant, VariantKind, intent};
use crate::syntax::{Node, Splice, Syntax, mutants};
use crate::text::tokens::words;

/// The maker of one file's pieces.
struct PieceMaker<'a, 'm> {
    file: &'m FileVersions<'a>,
    facts: ChangeFacts<'m>,
    breaker: CodeBreaker<'a, 'm>,
    support: SupportingEdits<'a, 'm>,
    /// The offset at which each line of the new text begins.
    line_starts: Vec<usize>,
}

/// The pieces of a file that has these edits, in the order of their lines.
pub fn pieces_of<'a>(
    edits: &[UnitEdit<'a>],
    new: &'a Syntax,
    file: &FileVersions<'a>,
    moved: &MovedCode<'a>,
    facts: ChangeFacts,
) -> Vec<Piece> {
    let relied_on = mutants::relied_on(new.root());
    let breaker = CodeBreaker { added_lines: file.added_lines, moved, relied_on };
    let breaks = new.text().match_indices('\n').map(|(offset, _)| offset + 1);
    let line_starts = [0].into_iter().chain(breaks).filter(|&it| it < new.text().len()).collect();
    let support = SupportingEdits::among(edits, new);
    let maker = PieceMaker { file, facts, breaker, support, line_starts };
    let mut pieces = Vec::new();
    for edit in edits.iter().filter(|edit| !edit.is_import()) {
        let place = edit.new.first().copied().or(edit.function.map(|[_, new]| new));
        let around = place.and_then(|it| exempt::of_surroundings(units::core(it)));
        let tolerate = |it: Piece| Piece { tolerance: around.or(it.tolerance), ..it };
        pieces.extend(maker.pieces(edit).into_iter().map(tolerate));
    }
    pieces.sort_by_key(|piece| *piece.span.start());
    pieces
}

impl<'a> PieceMaker<'a, '_> {
    fn pieces(&self, edit: &UnitEdit<'a>) -> Vec<Piece> {
        let mut pieces = match &edit.kind {
            EditKind::Added => self.added(edit),
            EditKind::Removed => vec![self.removed(edit)],
            EditKind::Replaced => self.replaced(edit),
            EditKind::Heading(bytes) => Vec::from_iter(self.heading(edit, bytes)),
            EditKind::Moved if self.facts.is_refactor => Vec::new(),
            EditKind::Moved => {
                let description = format!("with {} where it was", quote(edit.new[0]));
                let variant =
                    PieceVariant::new(VariantKind::Undone, self.support.undo(edit), description);
                vec![Piece::new(units::lines(edit.new[0]), vec![variant])]
            }
        };
        let scope = edit.function.map(|[_, new]| units::lines(new));
        pieces.iter_mut().for_each(|piece| piece.scope.clone_from(&scope));
        pieces
    }

    fn added(&self, edit: &UnitEdit<'a>) -> Vec<Piece> {
        let (unit, core) = (edit.new[0], units::core(edit.new[0]));
        let is_function = units::function(unit).is_some();
        if !units::is_statement(unit) && !units::is_entry(unit) && !self.breaker.is_new(unit) {
            return Vec::new();
        }
        let description = format!("without {}", quote(unit));
        let undone = PieceVariant::new(VariantKind::Undone, self.support.undo(edit), description);
        if units::is_entry(unit) && !is_function {
            let span = *units::lines(unit).start()..=edit.new[edit.new.len() - 1].last_line();
            let names = names_in(&edit.new_tokens.iter().collect::<Vec<_>>());
            return vec![Piece { names, ..Piece::new(span, vec![undone]) }];
        }
        let code = self.breaker.unit(unit);
        if is_function || core.is_class() || core.is_namespace() {
            return code.pieces;
        } else if breaking::is_declaration(unit) {
            // It goes with the code that uses it. If the change has none, a test may.
            let names: Vec<_> =
                units::bound_names(unit).into_iter().chain(units::defined_name(unit)).collect();
            let is_used = names.iter().any(|name| self.breaker.moved.is_used(name));
            let variants = if is_used {
                Vec::new()
            } else {
                [undone].into_iter().chain(wrong_value(unit)).collect()
            };
            let NewCode { mut pieces, loose_lines } = code;
            let own = NewCode { pieces: Vec::new(), loose_lines }.into_piece(unit, variants);
            pieces.push(Piece { names: names.into_iter().map(str::to_owned).collect(), ..own });
            return pieces;
        } else if code.pieces.is_empty() && core.is_jump() {
            return vec![code.into_piece(unit, vec![undone])];
        }
        let NewCode { mut pieces, loose_lines } = code;
        if let Some(first) = pieces.first_mut() {
            first.lines.extend(loose_lines);
            // A new way out of old code, or a new arm, matters only if the old way no longer does.
            if core.is_return() || core.pattern().is_some() {
                first.variants.insert(0, undone);
            }
        }
        pieces
    }

    fn removed(&self, edit: &UnitEdit<'a>) -> Piece {
        let (unit, moved) = (edit.old[0], self.breaker.moved);
        let line = self.line_of_removal(edit);
        let name = units::defined_name(unit).filter(|_| edit.old.len() == 1);
        let what =
            name.filter(|_| !units::is_statement(unit)).map_or_else(|| quote(unit), quote_text);
        let description = format!("with the removed {what} put back");
        let mut variants =
            vec![PieceVariant::new(VariantKind::Undone, self.support.undo(edit), &description)];
        if let Some([old, new]) = edit.function {
            let splice = (new.bytes(), (self.facts.rename)(old.text()));
            variants.push(PieceVariant::new(VariantKind::Undone, vec![splice], description));
        }
        let has_moved = edit.old.iter().all(|&it| moved.added.contains(&units::fingerprint(it)))
            || name
                .is_some_and(|it| moved.definitions.contains_key(it) && !units::is_statement(unit));
        // A decorator may register a function that no code names.
        let is_unused = |&it: &Node| {
            let is_plain = !it.children().any(Node::is_decorator) && !units::is_entry(it);
            let is_definition = units::function(it).is_some() || breaking::is_declaration(it);
            is_plain
                && is_definition
                && units::defined_name(it).is_some_and(|it| !self.support.is_used(it))
        };
        let tolerance = if has_moved {
            Some(Tolerance::MovedCode)
        } else {
            edit.old.iter().all(is_unused).then_some(Tolerance::UnusedCode)
        };
        let names = Vec::from_iter(name.filter(|_| !units::is_statement(unit)).map(str::to_owned));
        Piece { tolerance, names, ..Piece::new(line..=line, variants) }
    }

    /// The line of the new text at which an edit's old units were.
    fn line_of_removal(&self, edit: &UnitEdit) -> usize {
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

    fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset).max(1)
    }

    fn replaced(&self, edit: &UnitEdit<'a>) -> Vec<Piece> {
        let (first, last) = (edit.new[0], edit.new[edit.new.len() - 1]);
        let is_one = edit.new.len() == 1;
        if !self.is_worth_undoing(edit) {
            return self.rewritten(edit);
        }
        let span = self.changed_span(*units::lines(first).start()..=last.last_line());
        let description = format!("with the old {}", self.quote_old(edit.old[0], &span));
        let mut variants =
            vec![PieceVariant::new(VariantKind::Undone, self.support.undo(edit), description)];
        let code = if is_one { self.breaker.inside(first) } else { self.breaker.units(&edit.new) };
        if is_one && units::function(first).is_some() {
            variants.extend(self.breaker.unit(first).pieces.into_iter().flat_map(|it| it.variants));
        } else if is_one {
            variants.extend(self.breaker.variants(first).into_iter().chain(wrong_value(first)));
        }
        let tolerance = intent::only_rewords_errors(edit, self.breaker.moved)
            .then_some(Tolerance::ErrorHandling);
        let mut piece = Piece {
            span,
            tolerance,
            names: changed_names(edit),
            ..code.into_piece(first, variants)
        };
        piece.lines.retain(|line| self.file.added_lines.contains(line));
        if piece.lines.is_empty() {
            piece.lines.push(*piece.span.start());
        }
        vec![piece]
    }

    /// The pieces of new code that does what the old code did.
    fn rewritten(&self, edit: &UnitEdit<'a>) -> Vec<Piece> {
        let NewCode { mut pieces, loose_lines } = self.breaker.units(&edit.new);
        if let Some(first) = pieces.first_mut() {
            first.lines.extend(loose_lines);
        } else if let Some(&unit) = edit.new.iter().find(|it| self.breaker.is_new(**it)) {
            let variants = wrong_value(unit).into_iter().chain(breaking::reach(unit)).collect();
            let piece = NewCode { pieces: Vec::new(), loose_lines }.into_piece(unit, variants);
            pieces.push(Piece { names: changed_names(edit), ..piece });
        }
        pieces
    }

    fn heading(&self, edit: &UnitEdit<'a>, [old, new]: &[Range<usize>; 2]) -> Option<Piece> {
        let unit = edit.new[0];
        let text = unit.file_text().get(new.clone())?;
        let start = new.start + text.len() - text.trim_start().len();
        let end = (new.start + text.trim_end().len()).max(start + 1);
        let span = self.changed_span(self.line_at(start)..=self.line_at(end - 1));
        let mut variants = Vec::new();
        if self.is_worth_undoing(edit) {
            let old_text = edit.old[0].file_text().get(old.clone())?;
            let description =
                format!("with the old {}", quote_text(first_lost_line(old_text, text)));
            variants.push(PieceVariant::new(
                VariantKind::Undone,
                self.support.undo(edit),
                description,
            ));
        }
        let is_here = |it: &Node| {
            it.is_condition() && !it.is_binding_condition() && new.contains(&it.bytes().start)
        };
        let condition = UnitLayout::of(unit).heading.into_iter().find(is_here);
        variants.extend(condition.map(|it| breaking::force(it, false)));
        if units::function(unit).is_none() {
            variants.extend(breaking::reach(unit));
        }
        let mut names = changed_names(edit);
        names.extend(units::defined_name(unit).map(str::to_owned));
        let may_check_less = self.is_worth_undoing(edit) && !only_adds(edit);
        let tolerance = condition.and_then(exempt::of_branch).filter(|_| !may_check_less);
        Some(Piece { names, tolerance, ..Piece::new(span, variants) })
    }

    /// The first and the last of these lines that the change touches.
    fn changed_span(&self, lines: RangeInclusive<usize>) -> RangeInclusive<usize> {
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
    fn quote_old(&self, old: Node, new: &RangeInclusive<usize>) -> String {
        let text = self.file.new.map_or("", Syntax::text);
        let offset = |line: usize| self.line_starts.get(line).copied().unwrap_or(text.len());
        let around =
            text.get(offset(new.start().saturating_sub(AROUND))..offset(new.end() + AROUND));
        quote_text(first_lost_line(old.text(), around.unwrap_or_default()))
    }

    fn is_worth_undoing(&self, edit: &UnitEdit) -> bool {
        intent::may_change_behaviour(edit, self.breaker.moved, self.facts.is_refactor)
    }
}

/// How many lines around an edit are searched for an old line, to find one that is gone.
const AROUND: usize = 30;

fn only_adds(edit: &UnitEdit) -> bool {
    tokens::difference(&edit.old_tokens, &edit.new_tokens).is_empty()
}

/// The first line of some old code that the new code does not have, or else its first line.
fn first_lost_line<'t>(old: &'t str, new: &str) -> &'t str {
    let new: Vec<&str> = new.lines().map(str::trim).collect();
    let is_lost = |line: &&str| {
        words(line).next().is_some() && !new.iter().take(1000).any(|it| it.contains(line.trim()))
    };
    old.lines().take(1000).find(is_lost).unwrap_or(old).trim_start_matches(['}', ' ', '\t'])
}

/// The names that only one side of an edit has.
fn changed_names(edit: &UnitEdit) -> Vec<String> {
    let (old, new) = (&edit.old_tokens, &edit.new_tokens);
    let mut names =
        names_in(&[tokens::difference(old, new), tokens::difference(new, old)].concat());
    names.extend(edit.new.iter().filter_map(|&it| units::defined_name(it)).map(str::to_owned));
    names
}

fn names_in(tokens: &[&CodeToken]) -> Vec<String> {
    tokens.iter().filter(|it| it.class == TokenClass::Name).map(|it| it.text.clone()).collect()
}

/// The variant in which a declaration has a wrong value, if it has a literal to change.
fn wrong_value(unit: Node) -> Option<PieceVariant> {
    let value = units::core(unit).value().filter(|_| breaking::is_declaration(unit))?;
    let splice = value.source().find_map(mutants::wrong_constant)?;
    Some(PieceVariant::new(
        VariantKind::Guessed,
        vec![splice],
        format!("if {} is wrong", quote(unit)),
    ))
}
