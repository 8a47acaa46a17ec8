//! Makes the pieces of an edit that puts new code in the place of old code.
//!
//! Such an edit is undone, which asks whether a test needs it. No test can need an edit that keeps
//! the behaviour, such as the extraction of a helper. Its new code is broken instead, which asks
//! whether a test watches that code.

use std::ops::Range;

use super::breaking::NewCode;
use super::edits::UnitEdit;
use super::exempt::{self, Tolerance};
use super::places::first_lost_line;
use super::undoing::PieceMaker;
use super::units::{self, UnitLayout, quote, quote_text};
use super::{Piece, PieceVariant, VariantKind, dropped, intent, tokens, variants};
use crate::syntax::Node;

impl<'a> PieceMaker<'a, '_> {
    /// The pieces of an edit that replaces whole units.
    pub fn replaced(&self, edit: &UnitEdit<'a>) -> Vec<Piece> {
        let first = edit.new[0];
        // The place of a dropped check is gone, so it is put back before all the new code.
        let put_back = |check: Node| {
            let (start, line) = (first.bytes().start, *units::lines(first).start());
            let text =
                format!("{}\n{}", (self.facts.rename)(check.text()), units::indentation(first));
            let description = format!("with the removed {} put back", quote(check));
            let variant =
                PieceVariant::new(VariantKind::Undone, vec![(start..start, text)], description);
            Piece { lines: Vec::new(), ..Piece::new(line..=line, vec![variant]) }
        };
        let checks = intent::dropped_checks(edit, self.breaker.moved).into_iter().map(put_back);
        self.with_dropped_parts(self.replacement(edit), edit)
            .into_iter()
            .map(|it| self.in_function(it, edit))
            .chain(checks)
            .collect()
    }

    /// These pieces, and one for each part that the edit drops from a statement. An edit that does
    /// nothing else needs none, if it is undone.
    pub fn with_dropped_parts(&self, mut pieces: Vec<Piece>, edit: &UnitEdit<'a>) -> Vec<Piece> {
        let only_drops = tokens::difference(&edit.new_tokens, &edit.old_tokens).is_empty();
        if !(only_drops && self.may_change_behaviour(edit)) {
            let dropped = dropped::parts(edit, self.breaker.moved).into_iter();
            let dropped = dropped.map(|(line, it)| Piece {
                lines: Vec::new(),
                is_detail: true,
                ..Piece::new(line..=line, vec![it])
            });
            match pieces.first_mut() {
                Some(first) => first.parts.extend(dropped),
                None => pieces.extend(dropped),
            }
        }
        pieces
    }

    /// The pieces of the new code of such an edit.
    fn replacement(&self, edit: &UnitEdit<'a>) -> Vec<Piece> {
        let (first, last) = (edit.new[0], edit.new[edit.new.len() - 1]);
        let span = self.places.changed_span(*units::lines(first).start()..=last.last_line());
        if !self.may_change_behaviour(edit) {
            let dropped = self.dropped_conditions(edit).into_iter();
            let dropped =
                dropped.map(|it| Piece { lines: Vec::new(), ..Piece::new(span.clone(), vec![it]) });
            return self.rewritten(edit).into_iter().chain(dropped).collect();
        }
        let old = self.places.quote_old(edit.old[0], &span);
        let mut variants = vec![self.undone(edit, format!("with the old {old}"))];
        let code = match edit.new[..] {
            [only] if units::function(only).is_some() => {
                variants
                    .extend(self.breaker.unit(only).pieces.into_iter().flat_map(|it| it.variants));
                self.breaker.nested(only)
            }
            [only] => {
                variants
                    .extend(variants::of_unit(only).into_iter().chain(variants::wrong_value(only)));
                self.breaker.nested(only)
            }
            _ => self.breaker.units(&edit.new),
        };
        let only_rewords = intent::only_rewords_errors(edit, self.breaker.moved);
        let tolerance = only_rewords.then_some(Tolerance::ErrorHandling);
        let mut piece = Piece {
            span,
            tolerance,
            names: changed_names(edit),
            ..code.into_piece(first, variants)
        };
        piece.lines.retain(|line| self.breaker.added_lines.contains(line));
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
            let variants =
                variants::wrong_value(unit).into_iter().chain(variants::crash(unit)).collect();
            let piece = NewCode { pieces: Vec::new(), loose_lines }.into_piece(unit, variants);
            pieces.push(Piece { names: changed_names(edit), ..piece });
        }
        pieces
    }

    /// The variants for the conditions of rewritten code that the new code has no trace of. Breaking
    /// the new code cannot show what it lacks, so each has the old code back, with that condition
    /// fixed. If no test notices that, none would notice that the rewrite lost a case.
    fn dropped_conditions(&self, edit: &UnitEdit<'a>) -> Vec<PieceVariant> {
        let dropped = intent::dropped_conditions(edit, self.breaker.moved);
        let variant = |condition: Node, value| {
            let description = format!(
                "if the dropped condition {} is {}",
                quote(condition.bare()),
                if value { "always true" } else { "never true" }
            );
            let [old, fixed] =
                [condition.text(), &variants::fixed(condition, value).1].map(self.facts.rename);
            let mut variant = self.undone(edit, description);
            let (_, text) = variant.splices.iter_mut().rfind(|(_, text)| text.contains(&old))?;
            *text = text.replacen(&old, &fixed, 1);
            Some(variant)
        };
        dropped
            .into_iter()
            .flat_map(|it| [variant(it, true), variant(it, false)])
            .flatten()
            .collect()
    }

    /// The piece of an edit to these bytes of a heading.
    pub fn heading(&self, edit: &UnitEdit<'a>, [old, new]: &[Range<usize>; 2]) -> Option<Piece> {
        let unit = edit.new[0];
        let text = unit.file_text().get(new.clone())?;
        let start = new.start + text.len() - text.trim_start().len();
        let end = (new.start + text.trim_end().len()).max(start + 1);
        let span =
            self.places.changed_span(self.places.line_at(start)..=self.places.line_at(end - 1));
        let old_text = edit.old[0].file_text().get(old.clone())?;
        let description = format!("with the old {}", quote_text(first_lost_line(old_text, text)));
        let is_undone = self.may_change_behaviour(edit);
        let mut variants =
            Vec::from_iter(is_undone.then(|| self.undone(edit, description.clone())));
        let is_here = |it: &Node| {
            it.is_condition() && !it.is_binding_condition() && new.contains(&it.bytes().start)
        };
        let condition = UnitLayout::of(unit).heading.into_iter().find(is_here);
        variants.extend(condition.map(|it| variants::force(it, false)));
        if units::function(unit).is_none() {
            variants.extend(variants::crash(unit));
        } else if is_undone {
            // A signature goes with its body.
            let splice = (unit.bytes(), (self.facts.rename)(edit.old[0].text()));
            variants.push(PieceVariant::new(VariantKind::Guessed, vec![splice], description));
        }
        let may_check_less =
            is_undone && !tokens::difference(&edit.old_tokens, &edit.new_tokens).is_empty();
        let tolerance = condition.and_then(exempt::of_branch).filter(|_| !may_check_less);
        Some(Piece { names: changed_names(edit), tolerance, ..Piece::new(span, variants) })
    }

    fn may_change_behaviour(&self, edit: &UnitEdit) -> bool {
        intent::may_change_behaviour(edit, self.breaker.moved, self.facts.is_refactor)
    }
}

/// The names that only one side of an edit has, and those that it defines.
fn changed_names(edit: &UnitEdit) -> Vec<String> {
    let (old, new) = (&edit.old_tokens, &edit.new_tokens);
    let mut names =
        tokens::names([tokens::difference(old, new), tokens::difference(new, old)].concat());
    names.extend(edit.new.iter().filter_map(|&it| units::defined_name(it)).map(str::to_owned));
    names
}
