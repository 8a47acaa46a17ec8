//! The stages that need no agent. Each measures one thing and records the result.

use super::Engine;
use crate::building::ProgressSink;
use crate::checks::Analysis;
use crate::config::Role;
use crate::error::Result;
use crate::judge::{Judge, Judgement, Measurement, leaked_secrets, run_checks};
use crate::pipeline::{Event, Screening, State};
use crate::proof::{
    Claim, Evidence, Fault, Objection, Proof, RedPreview, Verdict, allow_suppressions, preview_red,
};
use crate::runner::TestStatus;
use crate::workspace::TreeId;

/// The file that stores every test outcome that the run has seen, by tree.
pub(super) const OUTCOMES_FILE: &str = "outcomes.jsonl";

/// The tree under test, and an objection if its dependencies could not be installed.
type InstalledTree = (TreeId, Option<Objection>);

impl<'c> Engine<'c, '_> {
    /// Runs `test` as the tester's turn: records that it begins, and sends its output to the
    /// tester's log.
    pub(super) fn as_tester<T>(
        &mut self,
        state: &State,
        test: impl FnOnce(&mut Self, &State, &mut ProgressSink) -> Result<T>,
    ) -> Result<T> {
        let (recorder, role) = (self.recorder.clone(), Role::Tester);
        self.begin(role, state)?;
        let mut sink = ProgressSink {
            log: self.files.log(role, "log")?,
            on_start: &|pid| recorder.spawned(role, pid),
            on_activity: &|text| recorder.activity(role, text),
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
    pub(super) fn judge<'j, 'm>(&'j mut self, sink: &'j mut ProgressSink<'m>) -> Judge<'j, 'c, 'm> {
        let outcomes = Some(self.folder.path(OUTCOMES_FILE));
        Judge::new(&mut self.builder, &self.changes, sink, outcomes)
    }

    /// Checks the role's edit for secrets, refused files and frozen files, before any test is run.
    pub(super) fn screen(&mut self, role: Role, state: &State) -> Result<()> {
        let (base, tree) = (&state.start.base_tree, &state.progress.tree);
        self.recall_file_kinds(state)?;
        let edit = self.changes.between(&state.progress.work.approved, tree)?;
        if edit.has_manifest() {
            self.builder.workspace.keep_installed_dependencies()?;
        }
        let workspace = &self.builder.workspace;
        let secrets = leaked_secrets(&*self.changes.between(base, tree)?, &self.context.config);
        let frozen = edit.frozen_edits(role).iter().map(|file| file.path.clone()).collect();
        let put_back = workspace.edit_tree(tree, &edit.put_back(workspace.repository(), role)?)?;
        if put_back != *tree {
            self.history(state)
                .keep_attempt(&put_back, "The same, without its edits of frozen files")?;
        }
        self.files.write_diff(base, tree, !secrets.is_empty())?;
        let refused = self.builder.workspace.refused_from(tree).iter().map(Into::into).collect();
        let screening = Screening { role, secrets, refused, frozen, put_back };
        self.recorder.record(Event::Screened(screening))
    }

    /// Installs the newest attempt's dependencies, which may change its tree, as in a lock file.
    fn install(&mut self, state: &State, sink: &mut ProgressSink) -> Result<InstalledTree> {
        let attempt = &state.progress.tree;
        let tree = match self.builder.settle(attempt, sink)? {
            Ok(tree) => tree,
            Err(output) => {
                return Ok((attempt.clone(), Some(Objection::new(Fault::Setup, "", output))));
            }
        };
        if tree != *attempt {
            self.history(state).keep_attempt(&tree, "The same, after workspace.setup")?;
        }
        Ok((tree, None))
    }

    /// Runs the new tests before there is any code, to see them fail.
    pub(super) fn look_for_red(&mut self, state: &State, sink: &mut ProgressSink) -> Result<()> {
        let before = self.measurement_at_start(state, sink)?;
        let (base, start) = (self.base_for_red(state)?, state.start_of_work());
        let (tree, setup_failure) = self.install(state, sink)?;
        let mut preview = match setup_failure {
            Some(objection) => RedPreview { red: Vec::new(), objections: vec![objection] },
            None if before.is_broken => {
                let red = Objection::new(Fault::Incomplete, "", "The base's tests cannot run yet.");
                RedPreview { red: vec![red], objections: Vec::new() }
            }
            None => self.judge(sink).with_proof_context(&tree, &before, |context| {
                preview_red(context, base, start, &before.results, &tree)
            })?,
        };
        // The tests of earlier steps fail on the base too, and say nothing about this one.
        preview.red.retain(|red| !state.progress.evidence.red_green.contains(&red.subject));
        let has_source = self.changes.between(base, &tree)?.has_source();
        self.recheck_baseline(&preview.objections, state, sink)?;
        self.recorder.record(Event::Red { tree, preview, has_source })
    }

    /// Runs the whole proof on the newest attempt, and writes its artifacts.
    pub(super) fn prove_green(&mut self, state: &State, sink: &mut ProgressSink) -> Result<()> {
        let before = self.measurement_at_start(state, sink)?;
        let (tree, setup_failure) = self.install(state, sink)?;
        let Judgement { verdict, measurement } = match setup_failure {
            None => self.judge_work(state, &tree, before, sink)?,
            Some(objection) => {
                let verdict = Verdict { objections: vec![objection], ..Verdict::default() };
                Judgement { verdict, measurement: Measurement::default() }
            }
        };
        let base = &state.start.base_tree;
        // A tree that passed has been scanned already.
        let has_secret = !verdict.objections.is_empty()
            && !leaked_secrets(&*self.changes.between(base, &tree)?, &self.context.config)
                .is_empty();
        self.files.write_diff(base, &tree, has_secret)?;
        self.recheck_baseline(&verdict.objections, state, sink)?;
        self.files.write_test_results(&tree, &verdict, &measurement.results)?;
        if verdict.objections.is_empty() {
            self.save_measurement(&tree, &measurement)?;
        }
        self.recorder.record(Event::Green { tree, verdict, is_early: state.is_before_coder() })
    }

    /// Judges `tree` as the result of the current step or revision.
    fn judge_work(
        &mut self,
        state: &State,
        tree: &TreeId,
        before: Measurement,
        sink: &mut ProgressSink,
    ) -> Result<Judgement> {
        let (start, work) = (state.start_of_work(), &state.progress.work);
        let is_last = work.is_revision || state.step_number() as usize == state.step_count();
        if tree == start && !state.expects_red() && !(is_last && tree == state.red_base()) {
            // This step changed nothing. Another step does its work, and has a proof of its own.
            let evidence = Evidence {
                proof: Some(Proof::NotNeeded),
                passed: before.results.with(TestStatus::Passed).count(),
                old_failures: before.results.failures(),
                ..Evidence::default()
            };
            let verdict = Verdict { objections: Vec::new(), evidence };
            return Ok(Judgement { verdict, measurement: before });
        }
        let claim = Claim {
            base: self.base_for_red(state)?,
            start,
            before: &before.results,
            frozen: Some(&work.approved).filter(|approved| *approved != tree),
            tree,
            expects_red: state.expects_red(),
            waiver: work.waiver.as_deref(),
            retired: state.retirements(),
            allowed: &state.progress.allowed,
            is_repair: before.is_broken,
            tests_must_stand_alone: true,
        };
        let mut judgement = self.judge(sink).judge(&state.start.base_tree, &before, &claim)?;
        // Nothing is red on a broken base, but the steps after the repair have shown their own.
        if before.is_broken && tree == state.tip().1 {
            judgement.verdict.evidence.red_green.clone_from(&state.progress.evidence.red_green);
        }
        Ok(judgement)
    }

    /// Runs the analysers on the whole change, and records their findings.
    pub(super) fn analyse(&self, state: &State) -> Result<()> {
        let mut analysis = self.run_analysers(state)?;
        let allowed = allow_suppressions(&mut analysis, &state.progress.allowed);
        self.files.write_analysis(&analysis)?;
        let change = self.changes.between(&state.start.base_tree, &state.progress.tree)?;
        let tests = change.files.iter().filter(|file| file.kind.is_test_side());
        let test_files = tests.map(|file| file.path.clone()).collect();
        self.recorder.record(Event::Analysed { analysis, test_files, allowed })
    }

    pub(super) fn run_analysers(&self, state: &State) -> Result<Analysis> {
        self.begin(Role::Quality, state)?;
        self.recall_file_kinds(state)?;
        let trees = [&state.start.base_tree, &state.progress.tree];
        let logs = [self.files.log(Role::Quality, "log")?, self.files.log(Role::Security, "log")?];
        let on_start = |pid| self.recorder.spawned(Role::Quality, pid);
        run_checks(&self.builder, &self.changes, trees, logs, &on_start)
    }
}
