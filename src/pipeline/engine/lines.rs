//! The line proof's stage, and the engine's part in the gap round.

use std::collections::HashSet;
use std::path::PathBuf;

use tracing::debug;

use super::Engine;
use crate::building::ProgressSink;
use crate::change::ChangedFile;
use crate::error::{ErrorKind, Result};
use crate::judge::TreeResults;
use crate::pipeline::event::GapTests;
use crate::pipeline::state::GapRound;
use crate::pipeline::{Event, State};
use crate::proof::{CheckedRequirement, LineClaim, LineProof, ProofResult, RequirementCheck};
use crate::roles::Question;
use crate::text;
use crate::workspace::TreeId;

impl Engine<'_, '_> {
    /// Finds out which of the whole change's lines and requirements the tests prove.
    pub(super) fn prove_lines(&mut self, state: &State, sink: &mut ProgressSink) -> Result<()> {
        let tree = &state.progress.tree;
        let after = self.results_on(tree, state, sink)?;
        let mut lines = match state.known_line_proof() {
            Some(known) => {
                debug!("the line proof is not repeated, since tree {tree} has one");
                known.clone()
            }
            None => self.measure_lines(state, &after, sink)?,
        };
        let requirements = self.check_requirements(state, &after)?;
        lines.add(requirements.iter().filter_map(CheckedRequirement::unproved).collect());
        self.recorder.record(Event::LinesProved { tree: tree.clone(), lines, requirements })
    }

    fn check_requirements(
        &self,
        state: &State,
        after: &TreeResults,
    ) -> Result<Vec<CheckedRequirement>> {
        let (requirements, progress) = (state.requirements_with_tests(), &state.progress);
        if requirements.is_empty() {
            return Ok(Vec::new());
        }
        let mended = &progress.lines.mended_tests;
        let check = RequirementCheck::new(&progress.evidence, mended, after.results.passed());
        let checked: Vec<_> = requirements.iter().map(|it| check.check(it)).collect();
        let not_checked = checked.iter().filter(|it| it.met.is_none()).count();
        if not_checked > 0 && check.is_possible() {
            self.recorder.notify([format!(
                "not checked: the tests for {}, since the test command gives only an exit code",
                text::count(not_checked, "requirement")
            )])?;
        }
        Ok(checked)
    }

    fn measure_lines(
        &mut self,
        state: &State,
        after: &TreeResults,
        sink: &mut ProgressSink,
    ) -> Result<LineProof> {
        let (base, progress) = (&state.start.base_tree, &state.progress);
        let before = self.results_of(base)?;
        let earlier = match &progress.lines.last {
            Some(last) if self.builder.workspace.repository().has_tree(&last.tree)? => {
                Some((&last.tree, &last.lines))
            }
            _ => None,
        };
        let claim = LineClaim {
            base,
            tree: &progress.tree,
            before: &before.results,
            after: &after.results,
            suite_duration: after.duration(),
            evidence: &progress.evidence,
            earlier,
        };
        self.new_judge(sink).prove_lines(&claim, after)
    }

    /// Calls the test writer. If its agents only crash in a gap round, the round is given up, since
    /// the change is proved without it.
    pub(super) fn ask_for_tests(&mut self, state: &State) -> Result<()> {
        let Err(error) = self.caller().ask(&[Question::Tests], state) else { return Ok(()) };
        let state = &self.recorder.state();
        let has_crashed = state.droppable_gap_round().is_some_and(|round| round.has_crashed);
        if error.kind != ErrorKind::Failed || !has_crashed || state.has_pending_replies() {
            return Err(error);
        }
        self.drop_gap_tests(&text::headline(&error.message.replace('\n', ": "), 300), state)
    }

    /// Gives up the gap round. The artifacts and the branch show the proved tree again.
    pub(super) fn drop_gap_tests(&mut self, reason: &str, state: &State) -> Result<()> {
        debug!("the gap round is given up: {reason}");
        if let Some(GapRound { proved, .. }) = &state.progress.lines.round {
            self.files.write_diff(&state.start.base_tree, &proved.tree, false)?;
            if let Some(after) = self.stored_results(&proved.tree)? {
                let proof = ProofResult { objections: vec![], evidence: proved.evidence.clone() };
                self.files.write_test_results(&proved.tree, &proof, &after.results)?;
            }
            proved.assessment.analysis.iter().try_for_each(|it| self.files.write_analysis(it))?;
        }
        self.recorder.record(Event::GapTestsDropped { reason: reason.to_owned() })?;
        self.move_branch(&self.recorder.state())
    }

    /// The part of the test writer's edit that the gap round keeps. An edit of source or of a
    /// linter's settings is undone, since the round is to test the change and not to alter it.
    pub(super) fn screen_gap_tests(&self, round: &GapRound, state: &State) -> Result<GapTests> {
        let (workspace, attempt) = (&self.builder.workspace, &state.progress.tree);
        let edit = self.changes.between(&round.tree_before_writer, attempt)?;
        let repeated = self.repeated_files(round, state)?;
        let is_repeated = |file: &ChangedFile| repeated.contains(file.exact_path());
        let is_refused = |file: &ChangedFile| {
            !is_repeated(file) && (file.changes_source() || file.changes_linter())
        };
        // A source file keeps any new tests that are inside it.
        let tests_inside = edit.new_test_edits(workspace.repository(), |file| {
            is_refused(file) && file.changes_source() && file.changes_tests()
        })?;
        let has_tests: HashSet<_> = tests_inside.iter().map(|(path, _)| path.clone()).collect();
        let unwanted = edit.files.iter().filter(|file| is_repeated(file) || is_refused(file));
        let unwanted = unwanted.filter(|file| !has_tests.contains(file.exact_path()));
        let edits: Vec<_> = unwanted.map(ChangedFile::undo).chain(tests_inside).collect();
        let tree = workspace.edit_tree(attempt, &edits)?;
        if tree != *attempt {
            debug!("the gap round undoes the edits of {} files", edits.len());
            self.git(state).keep_attempt(&tree, "The same, with only its new tests")?;
        }
        let is_malformed = |file: &ChangedFile| {
            let error_line = file.new_syntax().and_then(|syntax| syntax.first_error_line());
            error_line.is_some() && file.old_syntax().and_then(|it| it.first_error_line()).is_none()
        };
        let has_syntax_error = edit.changed_tests().any(is_malformed);
        let undone = edit.files.iter().filter(|it| is_refused(it)).map(|it| it.path.clone());
        Ok(GapTests { tree, undone: undone.collect(), has_syntax_error })
    }

    /// The files that the test writer has only written again as it did before the round. A script
    /// does that at every call, and would overwrite what the coder or the user has made of them.
    fn repeated_files(&self, round: &GapRound, state: &State) -> Result<HashSet<PathBuf>> {
        let (repository, attempt) = (self.builder.workspace.repository(), &state.progress.tree);
        let mut repeated = HashSet::new();
        if round.tree_before_writer != round.proved.tree {
            return Ok(repeated);
        }
        let written = |from: &TreeId| -> Result<HashSet<PathBuf>> {
            let differences = repository.differences(from, attempt)?.into_iter();
            Ok(differences.filter(|it| it.new.is_some()).map(|it| it.path).collect())
        };
        let edited = written(&round.proved.tree)?;
        for earlier in &state.progress.lines.writers_trees {
            if repository.has_tree(earlier)? {
                repeated.extend(edited.difference(&written(earlier)?).cloned());
            }
        }
        Ok(repeated)
    }
}
