//! The stages that need no agent. Each measures one thing and records the result.

use super::Engine;
use crate::building::ProgressSink;
use crate::change::undo_frozen_edits;
use crate::checks::Analysis;
use crate::config::Role;
use crate::error::Result;
use crate::judge::{Judge, MeasuredProof, SuiteScope, TreeResults, leaked_secrets, run_checks};
use crate::pipeline::{Event, Screening, State};
use crate::proof::{
    Claim, Evidence, FailingTest, Fault, Objection, ProofResult, RedPreview, RedStatus,
    allow_suppressions, preview_red,
};
use crate::runner::LoadWatch;
use crate::testing::TestHistory;
use crate::workspace::TreeId;

/// The file that stores every test outcome that the run has seen, by tree.
pub(super) const OUTCOMES_FILE: &str = "outcomes.jsonl";

/// The tree under test, and an objection if it has conflicts or its dependencies could not be
/// installed.
type InstalledTree = (TreeId, Option<Objection>);

impl<'c> Engine<'c, '_> {
    /// Runs `test` as the tester's turn: records that it begins, and sends its output to the
    /// tester's log.
    pub(super) fn as_tester<T>(
        &mut self,
        state: &State,
        test: impl FnOnce(&mut Self, &State, &mut ProgressSink) -> Result<T>,
    ) -> Result<T> {
        self.as_watched_tester(state, None, test)
    }

    /// Like [`Self::as_tester`], and passes the signs that the tests load to `load_watch`.
    pub(super) fn as_watched_tester<T>(
        &mut self,
        state: &State,
        load_watch: Option<&LoadWatch>,
        test: impl FnOnce(&mut Self, &State, &mut ProgressSink) -> Result<T>,
    ) -> Result<T> {
        let (recorder, role) = (self.recorder.clone(), Role::TestRun);
        self.begin(role, state)?;
        let mut sink = ProgressSink {
            log: self.files.log(role, "log")?,
            on_start: &|pid| recorder.spawned(role, pid),
            on_activity: &|text| recorder.activity(role, text),
            load_watch,
        };
        self.builder.workspace.begin_gates();
        let result = test(self, state, &mut sink);
        self.builder.workspace.end_gates();
        result
    }

    /// Records that a role without an agent begins its turn.
    fn begin(&self, role: Role, state: &State) -> Result<()> {
        let attempt = state.progress.work.attempts.get(&Role::Coder).copied().unwrap_or(0).max(1);
        self.recorder.record(Event::Began { role, step: state.step_number(), attempt, agent: None })
    }

    /// A judge for the run's workspace, which remembers outcomes in the run's folder.
    pub fn new_judge<'j, 'm>(&'j mut self, sink: &'j mut ProgressSink<'m>) -> Judge<'j, 'c, 'm> {
        // Other racers may have added to the file.
        self.memory.history = TestHistory::open(&self.folder.path(OUTCOMES_FILE));
        Judge::new(&mut self.builder, &self.changes, sink, &mut self.memory)
    }

    /// Screens the role's edit for secrets, excluded files and frozen files, before any test is
    /// run.
    pub(super) fn screen_edit(&mut self, role: Role, state: &State) -> Result<()> {
        let (base, attempt) = (&state.start.base_tree, &state.progress.tree);
        self.recall_file_kinds(state)?;
        let round = state.progress.lines.round.as_ref().filter(|_| role == Role::TestWriter);
        let gap_tests = round.map(|round| self.screen_gap_tests(round, state)).transpose()?;
        let tree = gap_tests.as_ref().map_or(attempt, |tests| &tests.tree);
        let edit = self.changes.between(&self.frozen_tree_for(tree, state)?, tree)?;
        if edit.has_manifest() {
            self.builder.workspace.keep_installed_dependencies()?;
        }
        let workspace = &self.builder.workspace;
        let secrets = leaked_secrets(&*self.changes.between(base, tree)?, &self.context.config);
        let mut frozen = edit.frozen_edits(role, !state.progress.work.needs_coders_rows);
        if !frozen.is_empty() && self.only_sets_project_up(role, &frozen, state)? {
            frozen.clear();
        }
        let frozen_files = frozen.iter().map(|file| file.path.clone()).collect();
        let tree_if_refused =
            workspace.edit_tree(tree, &undo_frozen_edits(workspace.repository(), &frozen)?)?;
        let new_tests = match role {
            Role::TestWriter => self.changes.between(state.tip().1, tree)?.new_test_names(),
            _ => Vec::new(),
        };
        if tree_if_refused != *tree {
            self.git(state)
                .keep_attempt(&tree_if_refused, "The same, without its edits of frozen files")?;
        }
        self.files.write_diff(base, tree, !secrets.is_empty())?;
        let excluded =
            self.builder.workspace.excluded_from(attempt).iter().map(Into::into).collect();
        let screening = Screening {
            role,
            secrets,
            excluded,
            frozen_files,
            tree_if_refused,
            new_tests,
            gap_tests,
        };
        self.recorder.record(Event::Screened(screening))
    }

    /// Installs the newest attempt's dependencies, which may change its tree, for example by
    /// updating a lock file.
    fn install(&mut self, state: &State, sink: &mut ProgressSink) -> Result<InstalledTree> {
        let attempt = &state.progress.tree;
        if let Some(objection) = self.unresolved_conflicts(state)? {
            return Ok((attempt.clone(), Some(objection)));
        }
        let tree = match self.builder.install_and_update_locks(attempt, sink)? {
            Ok(tree) => tree,
            Err(output) => {
                return Ok((attempt.clone(), Some(Objection::new(Fault::Setup, "", output))));
            }
        };
        if tree != *attempt {
            self.git(state).keep_attempt(&tree, "The same, after workspace.setup")?;
        }
        Ok((tree, None))
    }

    /// Runs the new tests before there is any code, to see them fail.
    pub(super) fn run_red_preview(&mut self, state: &State, sink: &mut ProgressSink) -> Result<()> {
        let before = self.results_on_step_base(state, sink)?;
        let red_base = self.effective_red_base(state)?;
        let (tree, setup_failure) = self.install(state, sink)?;
        let mut preview = match setup_failure {
            Some(objection) => {
                RedPreview { failing_tests: Vec::new(), objections: vec![objection] }
            }
            None if before.is_broken => {
                let red =
                    FailingTest::new(Fault::Incomplete, "", "The base's tests cannot run yet.");
                RedPreview { failing_tests: vec![red], objections: Vec::new() }
            }
            None => match self.note_chosen_runner(&tree, &before, state, sink)? {
                Some(preview) => preview,
                None => self.new_judge(sink).with_proof_context(&tree, &before, |context| {
                    preview_red(context, red_base, state.step_base(), &before.results, &tree)
                })?,
            },
        };
        // The tests of earlier steps fail on the base too, and say nothing about this step.
        let proved = &state.progress.evidence.red_green;
        preview.failing_tests.retain(|red| !proved.contains(&red.subject));
        let has_source = self.changes.between(red_base, &tree)?.has_source();
        self.recheck_baseline(&preview.objections, state, sink)?;
        self.recorder.record(Event::RedPreviewed { tree, preview, has_source })
    }

    /// Runs the whole proof on the newest attempt, and writes its artifacts.
    pub(super) fn run_proof(&mut self, state: &State, sink: &mut ProgressSink) -> Result<()> {
        let before = self.results_on_step_base(state, sink)?;
        let (tree, setup_failure) = self.install(state, sink)?;
        let MeasuredProof { proof, after, .. } = match setup_failure {
            None => self.prove_work(state, &tree, before, sink)?,
            Some(objection) => {
                let proof = ProofResult { objections: vec![objection], ..ProofResult::default() };
                MeasuredProof { proof, ..MeasuredProof::default() }
            }
        };
        let base = &state.start.base_tree;
        // A tree that passed has been scanned already.
        let has_secret = !proof.objections.is_empty()
            && !leaked_secrets(&*self.changes.between(base, &tree)?, &self.context.config)
                .is_empty();
        self.files.write_diff(base, &tree, has_secret)?;
        self.files.write_test_results(&tree, &proof, &after.results)?;
        if proof.objections.is_empty() {
            self.save_results(&tree, &after)?;
            if state.test_commands.is_empty() && after.results.cases().next().is_some() {
                self.record_runner(&after.suites, state)?;
            }
        }
        let is_early = state.is_before_coder();
        self.recorder.record(Event::ProofFinished { tree, proof, is_early })
    }

    /// Proves `tree` as the result of the current step or revision.
    fn prove_work(
        &mut self,
        state: &State,
        tree: &TreeId,
        before: TreeResults,
        sink: &mut ProgressSink,
    ) -> Result<MeasuredProof> {
        let (step_base, work) = (state.step_base(), &state.progress.work);
        let is_last = work.is_whole_change || state.step_number() as usize == state.step_count();
        if tree == step_base && !state.expects_red() && !(is_last && tree == state.red_base()) {
            // This step changed nothing. Another step does its work, and has a proof of its own.
            let evidence = Evidence {
                red_status: Some(RedStatus::NotNeeded),
                passed: before.results.passed().count(),
                old_failures: before.results.failures(),
                ..Evidence::default()
            };
            let proof = ProofResult { objections: Vec::new(), evidence };
            return Ok(MeasuredProof { proof, after: before, ..MeasuredProof::default() });
        }
        let frozen_tree = self.frozen_tree_for(tree, state)?;
        let claim = Claim {
            run_base: &state.start.base_tree,
            red_base: self.effective_red_base(state)?,
            step_base,
            before: &before.results,
            is_before_recalled: before.is_recalled,
            frozen_tree: (frozen_tree != *tree).then_some(&frozen_tree),
            tree,
            expects_red: state.expects_red(),
            waiver: work.waiver.as_deref(),
            retired: state.retirements(),
            allowed: &state.progress.allowed,
            is_repair: before.is_broken,
            tests_must_stand_alone: true,
        };
        let scope = if is_last { SuiteScope::ReachedFirst } else { SuiteScope::Reached };
        let mut measured_proof = self.new_judge(sink).prove_claim(&claim, &before, scope)?;
        if measured_proof.needs_baseline {
            let before = self.measure_again(step_base, before, sink)?;
            return self.prove_work(state, tree, before, sink);
        }
        // Nothing is red on a broken base, but the steps after the repair have had red tests of
        // their own.
        if before.is_broken && tree == state.tip().1 {
            measured_proof.proof.evidence.red_green.clone_from(&state.progress.evidence.red_green);
        }
        Ok(measured_proof)
    }

    /// Runs the analysers on the whole change, and records their findings.
    pub(super) fn analyse(&self, state: &State) -> Result<()> {
        let mut analysis = self.run_analysers(state)?;
        let allowed = allow_suppressions(&mut analysis, &state.progress.allowed);
        self.files.write_analysis(&analysis)?;
        let change = self.changes.between(&state.start.base_tree, &state.progress.tree)?;
        let tests = change.files.iter().filter(|file| file.kind.is_test_side());
        let test_files = tests.map(|file| file.path.clone()).collect();
        self.recorder.record(Event::Analysed {
            analysis,
            test_files,
            allowed,
            is_coder_first: true,
        })
    }

    pub(super) fn run_analysers(&self, state: &State) -> Result<Analysis> {
        self.begin(Role::Quality, state)?;
        self.recall_file_kinds(state)?;
        let trees = [&state.start.base_tree, &state.progress.tree];
        let logs = [self.files.log(Role::Quality, "log")?, self.files.log(Role::Security, "log")?];
        let on_start = |pid| self.recorder.spawned(Role::Quality, pid);
        let on_activity = |text: &str| self.recorder.activity(Role::Quality, text);
        run_checks(&self.builder, &self.changes, trees, logs, &on_start, &on_activity)
    }
}
