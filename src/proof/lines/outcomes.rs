//! Turns the outcomes of a change's pieces into the result of the line proof.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::links::PieceLinks;
use super::{
    LineClaim, LineProof, PieceCount, ProvedLines, ToleratedLines, Unproved, UnprovedReason,
};
use crate::change::ChangedFile;
use crate::error::Result;
use crate::proof::ProofContext;
use crate::syntax::pieces::{Piece, PieceVariant, Tolerance, VariantKind};

const NO_TEST_FAILS: &str = "no test fails ";
const OUT_OF_TIME: &str = "limits.proof_time ran out";
const INSEPARABLE: &str =
    "the tests do not build or do not end without it, and nothing else could be tried";
/// The most lines between two entries that are joined, if the time ran out for both.
const WIDEST_GAP: usize = 3;

/// A piece, with what the tests have shown about it.
pub(super) struct TriedPiece<'c> {
    pub file: &'c ChangedFile,
    pub piece: Piece,
    /// The position of the piece that it is a part of.
    pub parent: Option<usize>,
    /// The position of the variant that is being tried, or that has decided.
    pub variant: usize,
    pub outcome: PieceOutcome,
}

/// What the tests have shown about a piece.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum PieceOutcome {
    /// The test with this id failed on its variant.
    Proved(String),
    /// The whole suite passed on its variant.
    Untested,
    /// The tests that ran passed on its variant, but the whole suite did not run.
    SurvivedSome,
    /// No variant showed anything, as when the code does not build without the piece.
    Inseparable,
    OutOfTime,
}

impl TriedPiece<'_> {
    pub fn current_variant(&self) -> Option<&PieceVariant> {
        self.piece.variants.get(self.variant)
    }

    /// Whether the current variant has the old code back.
    pub fn is_undone(&self) -> bool {
        self.current_variant().is_some_and(|it| it.kind == VariantKind::Undone)
    }

    fn span(&self) -> [usize; 2] {
        [*self.piece.span.start(), *self.piece.span.end()]
    }
}

/// The lines that an earlier line proof proved, as far as that still holds.
#[derive(Default)]
pub(super) struct EarlierProof<'a> {
    /// The test that proves each line of each file.
    tests: HashMap<(&'a str, usize), &'a str>,
    /// The file, the first line and the words of each untested piece, if the tree is the same.
    untested: HashSet<(&'a str, usize, &'a str)>,
}

impl<'a> EarlierProof<'a> {
    /// The claim's earlier proof, if only tests have been added since.
    pub fn of(context: &ProofContext, claim: &LineClaim<'a>) -> Result<Self> {
        let Some((tree, proof)) = claim.earlier else { return Ok(Self::default()) };
        let since = context.change(tree, claim.tree)?;
        let only_gains_tests = |it: &ChangedFile| {
            it.changes_test_side() && !it.changes_source() && !since.alters_tests(it)
        };
        if !since.files.iter().all(only_gains_tests) {
            return Ok(Self::default());
        }
        let passing: HashSet<&str> = claim.after.passed().map(|it| &*it.id).collect();
        let mut tests = HashMap::new();
        for ProvedLines { file, start, end, test } in &proof.proved {
            // Inline tests that were added above some lines have moved them.
            let first_edit = since.file(file).and_then(|it| it.hunks.first());
            if passing.contains(&**test) && first_edit.is_none_or(|it| it.old.start > *end) {
                tests.extend((*start..=*end).map(|line| ((&**file, line), &**test)));
            }
        }
        // Several pieces can share a line, and not all of them need have been proved.
        let unproved =
            proof.unproved.iter().filter_map(|it| Some((it.file.as_ref()?, it.start?..=it.end?)));
        for (file, lines) in
            unproved.chain(proof.tolerated.iter().map(|it| (&it.file, it.start..=it.end)))
        {
            lines.for_each(|line| _ = tests.remove(&(&**file, line)));
        }
        let untested = proof.unproved.iter().filter(|it| it.reason == UnprovedReason::Untested);
        let untested = untested.filter(|_| tree == claim.tree).filter_map(|it| {
            Some((it.file.as_deref()?, it.start?, it.detail.strip_prefix(NO_TEST_FAILS)?))
        });
        Ok(Self { tests, untested: untested.collect() })
    }

    /// The position of the variant on which the whole suite has passed already.
    pub fn surviving_variant_of(&self, tried: &TriedPiece) -> Option<usize> {
        let (path, line) = (&*tried.file.path, *tried.piece.span.start());
        tried
            .piece
            .variants
            .iter()
            .position(|it| self.untested.contains(&(path, line, &it.description)))
    }

    /// The test that proved this piece earlier.
    pub fn test_of(&self, tried: &TriedPiece) -> Option<String> {
        let line = tried.piece.lines.first().filter(|_| !tried.piece.variants.is_empty())?;
        self.tests.get(&(&*tried.file.path, *line)).map(|&test| test.to_owned())
    }
}

/// The result of the line proof, once no piece is waiting.
pub(super) fn summarise(pieces: &[TriedPiece]) -> LineProof {
    let (mut proof, mut count) = (LineProof::default(), PieceCount::default());
    let (links, mut tests, mut unproved) = (PieceLinks::among(pieces), BTreeMap::new(), Vec::new());
    for (position, tried) in pieces.iter().enumerate() {
        let (path, [start, end]) = (&tried.file.path, tried.span());
        let (partner, is_declaration) =
            (links.partner_of(position), tried.piece.variants.is_empty());
        if let PieceOutcome::Proved(test) = &partner.unwrap_or(tried).outcome {
            tests.extend(tried.piece.lines.iter().map(|&line| ((path, line), test)));
            count.proved += usize::from(partner.is_none());
        } else if tried.piece.is_detail && tried.outcome == PieceOutcome::Inseparable {
            continue;
        } else if let Some(tolerance) =
            tried.piece.tolerance.or(is_declaration.then_some(Tolerance::Declaration))
        {
            proof.tolerated.push(ToleratedLines {
                file: path.clone(),
                start,
                end,
                detail: tolerance.to_string(),
            });
        } else {
            let (reason, detail) = explain(tried);
            unproved.push(Unproved::at(path, [start, end], reason, detail));
        }
    }
    proof.pieces = Some(PieceCount { total: count.proved + unproved.len(), ..count });
    for ((file, line), test) in tests {
        match proof.proved.last_mut() {
            Some(last) if (&last.file, last.end + 1, &last.test) == (file, line, test) => {
                last.end = line
            }
            _ => proof.proved.push(ProvedLines {
                file: file.clone(),
                start: line,
                end: line,
                test: test.clone(),
            }),
        }
    }
    proof.tolerated.sort_by(|one, other| (&one.file, one.start).cmp(&(&other.file, other.start)));
    proof.tolerated.dedup();
    proof.unproved = joined(unproved);
    proof
}

/// The reason why a piece is unproved, and the words for it.
fn explain(tried: &TriedPiece) -> (UnprovedReason, String) {
    let variant = tried.current_variant().map_or("", |it| &it.description);
    match tried.outcome {
        PieceOutcome::Untested => (UnprovedReason::Untested, format!("{NO_TEST_FAILS}{variant}")),
        PieceOutcome::SurvivedSome => {
            let detail =
                format!("the nearest tests pass {variant}, and {OUT_OF_TIME} before the others");
            (UnprovedReason::NotChecked, detail)
        }
        PieceOutcome::Inseparable => (UnprovedReason::NotChecked, INSEPARABLE.to_owned()),
        PieceOutcome::OutOfTime | PieceOutcome::Proved(_) => {
            (UnprovedReason::NotChecked, OUT_OF_TIME.to_owned())
        }
    }
}

/// The entries in order, with one entry for each stretch of lines that the time ran out for.
fn joined(mut entries: Vec<Unproved>) -> Vec<Unproved> {
    entries.sort_by(|one, other| (&one.file, one.start).cmp(&(&other.file, other.start)));
    entries.dedup_by(|next, last| {
        let is_near = next.start <= last.end.map(|end| end + WIDEST_GAP + 1);
        let joins =
            next.file == last.file && is_near && [&next.detail, &last.detail] == [OUT_OF_TIME; 2];
        if joins {
            last.end = last.end.max(next.end);
        }
        joins
    });
    entries
}
