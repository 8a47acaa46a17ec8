//! Tries the variants of a change's pieces, within the time that the line proof has.
//!
//! Every piece is tried before the parts of any, so that a large change is covered evenly. Each
//! variant first meets the narrowest selection of tests. Those that survive it meet the wider
//! selections all at once: if no test fails with all of them, then no test needs any of them.

use std::collections::VecDeque;
use std::time::Duration;

use tracing::debug;

use super::budget::TimeBudget;
use super::groups::{self, variant_of};
use super::outcomes::{self, EarlierProof, PieceOutcome, TriedPiece};
use super::selection::{TestSelection, TrialResult};
use super::{LineClaim, LineProof, pieces};
use crate::change::ChangedFile;
use crate::error::Result;
use crate::proof::ProofContext;
use crate::proof::test_diff::TestDiff;
use crate::runner::TestCase;
use crate::syntax::pieces::{Piece, VariantKind};

/// The longest that a suite may take to be run for the sake of tolerated pieces alone.
const CHEAP_SUITE: Duration = Duration::from_secs(5);

/// The state of the line proof while it tries variants.
struct PieceTrials<'a, 'c, 'r> {
    context: &'a mut ProofContext<'c>,
    claim: &'a LineClaim<'r>,
    budget: &'a TimeBudget,
    earlier: EarlierProof<'r>,
    /// The selections of tests, the narrowest first. The last is the whole suite.
    selections: Vec<TestSelection<'r>>,
    /// Every piece that was met so far. The lists below hold positions in it.
    pieces: Vec<TriedPiece<'r>>,
    waiting: VecDeque<usize>,
    /// The waiting details and tolerated pieces, which come last.
    later: VecDeque<usize>,
    /// The pieces whose variant has survived the narrowest selection, and no wider one yet.
    survivors: Vec<usize>,
}

/// Undoes or breaks each piece of the change, and says which of them a test proves.
pub(super) fn try_pieces<'r>(
    context: &mut ProofContext,
    claim: &LineClaim<'r>,
    diff: &TestDiff<'r>,
    budget: &TimeBudget,
) -> Result<LineProof> {
    let found = pieces::of_change(context, claim, diff.change)?;
    debug!(budget = ?budget.total, "the change has {} pieces at its top", found.len());
    let earlier = EarlierProof::of(context, claim)?;
    let selections = if found.is_empty() {
        Vec::new()
    } else {
        TestSelection::narrowest_first(context, claim, diff)?
    };
    let (pieces, waiting, later, survivors) = Default::default();
    let mut trials = PieceTrials {
        context,
        claim,
        budget,
        earlier,
        selections,
        pieces,
        waiting,
        later,
        survivors,
    };
    found.into_iter().for_each(|(file, piece)| trials.add(file, piece, None));
    trials.try_all()?;
    Ok(outcomes::summarise(&trials.pieces))
}

impl<'r> PieceTrials<'_, '_, 'r> {
    fn add(&mut self, file: &'r ChangedFile, piece: Piece, parent: Option<usize>) {
        let queue = if piece.tolerance.is_some() || piece.is_detail {
            &mut self.later
        } else {
            &mut self.waiting
        };
        queue.push_back(self.pieces.len());
        self.pieces.push(TriedPiece {
            file,
            piece,
            parent,
            variant: 0,
            outcome: PieceOutcome::OutOfTime,
        });
    }

    fn try_all(&mut self) -> Result<()> {
        loop {
            let must_settle = (self.waiting.is_empty() && self.later.is_empty())
                || self.budget.left() <= self.reserve();
            if must_settle && !self.survivors.is_empty() {
                self.break_restructured_code();
                let survivors = groups::take_compatible(&mut self.survivors, &self.pieces);
                self.settle(survivors, 1)?;
            } else if let Some(next) = self.waiting.pop_front().or_else(|| self.later.pop_front()) {
                self.try_piece(next)?;
            } else {
                return Ok(());
            }
        }
    }

    /// The time that is kept for the survivors, which count only once the whole suite has run. If the
    /// budget allows, it is enough to tell them apart too.
    fn reserve(&self) -> Duration {
        let suite = self.selections.last().map(|it| it.duration).unwrap_or_default();
        (3 * suite).min(self.budget.total / 2).max(suite.mul_f32(1.1))
    }

    /// Tries a piece's variants on the narrowest selection, until one decides.
    fn try_piece(&mut self, position: usize) -> Result<()> {
        if let Some(test) = self.earlier.test_of(&self.pieces[position]) {
            self.conclude(position, PieceOutcome::Proved(test));
            return Ok(());
        }
        if let Some(variant) = self.earlier.surviving_variant_of(&self.pieces[position]) {
            self.pieces[position].variant = variant;
            self.conclude(position, PieceOutcome::Untested);
            return Ok(());
        }
        while let Some(kind) = self.pieces[position].current_variant().map(|it| it.kind) {
            let outcome = match self.run(&[position], 0)? {
                TrialResult::Unknown if self.selections[0].is_useless(self.claim) => {
                    self.selections.remove(0);
                    continue;
                }
                TrialResult::Caught(case) => PieceOutcome::Proved(case.id),
                TrialResult::LacksName(case) if kind != VariantKind::Undone => {
                    PieceOutcome::Proved(case.id)
                }
                TrialResult::Survived if kind != VariantKind::Guessed => self.survive(position),
                TrialResult::OutOfTime => PieceOutcome::OutOfTime,
                TrialResult::LacksName(_) | TrialResult::Survived | TrialResult::Unknown => {
                    self.pieces[position].variant += 1;
                    continue;
                }
            };
            self.conclude(position, outcome);
            return Ok(());
        }
        self.conclude(position, PieceOutcome::Inseparable);
        Ok(())
    }

    /// The outcome, for now, of a piece whose variant has survived the narrowest selection.
    fn survive(&mut self, position: usize) -> PieceOutcome {
        // A run of a slow suite is too high a price for a piece that need not be proved.
        let is_cheap = self.selections.len() == 1
            || self.claim.suite_duration.is_some_and(|it| it <= CHEAP_SUITE);
        if is_cheap || self.pieces[position].piece.tolerance.is_none() {
            self.survivors.push(position);
        }
        PieceOutcome::SurvivedSome
    }

    /// Records a piece's outcome. Its parts are tried unless the whole of it is named.
    fn conclude(&mut self, position: usize, outcome: PieceOutcome) {
        let tried = &mut self.pieces[position];
        debug!(?outcome, "tried the piece at {}:{}", tried.file.path, tried.piece.span.start());
        let has_open_parts = matches!(outcome, PieceOutcome::Proved(_) | PieceOutcome::Inseparable);
        tried.outcome = outcome;
        if has_open_parts {
            let (file, tolerance) = (tried.file, tried.piece.tolerance);
            for part in std::mem::take(&mut tried.piece.parts) {
                self.add(
                    file,
                    Piece { tolerance: part.tolerance.or(tolerance), ..part },
                    Some(position),
                );
            }
        }
    }

    /// Has the survivors that only restructure their function go on to their next variants.
    fn break_restructured_code(&mut self) {
        for position in groups::take_restructuring(&mut self.survivors, &self.pieces) {
            debug!("no test needs several edits of one function, so their new code is broken");
            self.try_next_variant(position);
        }
    }

    fn try_next_variant(&mut self, position: usize) {
        self.pieces[position].variant += 1;
        self.pieces[position].outcome = PieceOutcome::OutOfTime;
        self.waiting.push_back(position);
    }

    /// Decides some survivors with the selection at `level`, and with the wider ones.
    fn settle(&mut self, group: Vec<usize>, level: usize) -> Result<()> {
        if level >= self.selections.len() {
            group.into_iter().for_each(|it| self.conclude(it, PieceOutcome::Untested));
            return Ok(());
        } else if group.is_empty() {
            return Ok(());
        }
        match (self.run(&group, level)?, &group[..]) {
            (TrialResult::Survived, _) => self.settle(group, level + 1)?,
            (TrialResult::OutOfTime, _) => {}
            (TrialResult::Caught(case), &[only]) => {
                self.conclude(only, PieceOutcome::Proved(case.id))
            }
            (TrialResult::LacksName(case), &[only]) if !self.pieces[only].is_undone() => {
                self.conclude(only, PieceOutcome::Proved(case.id));
            }
            (_, &[only]) => self.try_next_variant(only),
            (TrialResult::Caught(case), _) => {
                let rest = self.drop_those_caught_beside(&case, &group)?;
                if rest.len() < group.len() {
                    self.settle(rest, level)?
                } else {
                    self.split(rest, level)?
                }
            }
            _ => self.split(group, level)?,
        }
        Ok(())
    }

    fn split(&mut self, mut group: Vec<usize>, level: usize) -> Result<()> {
        let second = group.split_off(group.len() / 2);
        self.settle(group, level)?;
        self.settle(second, level)
    }

    /// Tries each survivor by itself on the file of a test that failed on all of them together, which
    /// costs less than the wide selection. Returns those that are still open.
    fn drop_those_caught_beside(&mut self, case: &TestCase, group: &[usize]) -> Result<Vec<usize>> {
        let files = Vec::from_iter(case.file.clone());
        if !self.context.tests.is_selective(Some(&files)) {
            return Ok(group.to_vec());
        }
        let (mut selection, mut rest) = (TestSelection::of_files(files), Vec::new());
        for &position in group {
            let (what, edits) = variant_of(self.context, &[&self.pieces[position]])?;
            let variant = (&*self.probe(), &*what, &*edits);
            match selection.try_on(self.context, self.claim, self.budget, variant)? {
                TrialResult::Caught(case) => self.conclude(position, PieceOutcome::Proved(case.id)),
                _ => rest.push(position),
            }
        }
        Ok(rest)
    }

    /// How far the line proof has come, for the screen. The total grows as parts are added.
    fn probe(&self) -> String {
        let (total, left) = (self.pieces.len(), self.waiting.len() + self.later.len());
        format!("line proof {} of {total}", total.saturating_sub(left))
    }

    /// Runs the selection at `level` on the current variants of these pieces, all at once.
    fn run(&mut self, group: &[usize], level: usize) -> Result<TrialResult> {
        if self.budget.left() <= self.selections[level].duration {
            return Ok(TrialResult::OutOfTime);
        }
        let (what, edits) =
            variant_of(self.context, &Vec::from_iter(group.iter().map(|&it| &self.pieces[it])))?;
        let probe = self.probe();
        let result = self.selections[level].try_on(
            self.context,
            self.claim,
            self.budget,
            (&probe, &what, &edits),
        )?;
        debug!(level, "{what}: {result}");
        Ok(result)
    }
}
