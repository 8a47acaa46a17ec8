//! The stages that Karajan plays itself. Each measures one thing and records it.

use std::sync::Arc;

use super::Engine;
use crate::config::Role;
use crate::error::Result;
use crate::gates::analysis::Analysis;
use crate::gates::change::{Change, Changes};
use crate::gates::judge::{Measurement, leaked_secrets};
use crate::gates::proof::{
    Claim, Evidence, FirstLook, Objection, Proof, Results, Verdict, allow_suppressions, first_look,
    prove,
};
use crate::gates::runners::{Status, Suite};
use crate::gates::testbed::Monitor;
use crate::pipeline::event::Screening;
use crate::pipeline::{Event, State};
use crate::workspace::TreeId;

impl Engine<'_, '_> {
    /// Announces the tester, and gives it its log.
    pub(super) fn as_tester<T>(
        &mut self,
        state: &State,
        test: impl FnOnce(&mut Self, &State, &mut Monitor) -> Result<T>,
    ) -> Result<T> {
        let (recorder, role) = (self.recorder.clone(), Role::Tester);
        self.begin(role, state)?;
        let mut monitor = Monitor {
            log: self.log(role, "log")?,
            on_start: &|pid| recorder.spawned(role, pid),
            on_activity: &|text| recorder.activity(role, text),
        };
        test(self, state, &mut monitor)
    }

    fn begin(&self, role: Role, state: &State) -> Result<()> {
        let attempt = state.progress.work.attempts.get(&Role::Coder).copied().unwrap_or(0).max(1);
        self.recorder.record(Event::Began { role, step: state.step_number(), attempt, agent: None })
    }

    pub(super) fn change(
        &self,
        suites: &[Suite],
        from: &TreeId,
        to: &TreeId,
    ) -> Result<Arc<Change>> {
        let changes = Changes::new(&self.kit.project, &self.kit.config)?;
        changes.learn(suites, &[]);
        changes.between(from, to)
    }

    pub(super) fn screen(&mut self, role: Role, state: &State) -> Result<()> {
        let (base, tree) = (&state.start.base_tree, &state.progress.tree);
        let suites = self.measurement_of(state.start_of_work())?.suites;
        let edit = self.change(&suites, &state.progress.work.approved, tree)?;
        if edit.has_manifest() {
            self.testbed.workspace.keep_installed_dependencies()?;
        }
        let workspace = &self.testbed.workspace;
        let secrets = leaked_secrets(&*self.change(&suites, base, tree)?, &self.kit.config);
        let frozen = edit.frozen_edits(role).iter().map(|file| file.path.clone()).collect();
        let put_back = workspace.edit_tree(tree, &edit.put_back(workspace.repository(), role)?)?;
        if put_back != *tree {
            self.history(state).keep(&put_back, "The same, without its edits of frozen files")?;
        }
        self.write_diff(base, tree, !secrets.is_empty())?;
        self.recorder.record(Event::Screened(Screening { role, secrets, frozen, put_back }))
    }

    /// The tree under test, which installing its dependencies may have changed.
    fn install(
        &mut self,
        state: &State,
        monitor: &mut Monitor,
    ) -> Result<Result<TreeId, Objection>> {
        let installed = self.testbed.move_to(&state.progress.tree, monitor)?;
        if let Some(tree) = installed.as_ref().ok().filter(|tree| **tree != state.progress.tree) {
            self.history(state).keep(tree, "The same, after workspace.setup")?;
        }
        Ok(installed)
    }

    pub(super) fn look_for_red(&mut self, state: &State, monitor: &mut Monitor) -> Result<()> {
        let (base, start) = (state.red_base(), state.start_of_work());
        let tree = match self.install(state, monitor)? {
            Ok(tree) => tree,
            Err(objection) => {
                let look = FirstLook { red: Vec::new(), objections: vec![objection] };
                return self.recorder.record(Event::Red {
                    tree: state.progress.tree.clone(),
                    look,
                    has_source: false,
                });
            }
        };
        let before = self.measurement_of(start)?;
        let suites = self.testbed.suites_after(&before);
        let mut look = first_look(
            &mut self.testbed.lab(&suites, monitor),
            base,
            start,
            &before.results,
            &tree,
        )?;
        // The tests of earlier steps fail on the base too, and say nothing about this one.
        look.red.retain(|red| !state.progress.evidence.red_green.contains(&red.subject));
        let has_source = self.change(&suites, base, &tree)?.has_source();
        self.doubt_baseline(&look.objections, &tree, state, monitor)?;
        self.recorder.record(Event::Red { tree, look, has_source })
    }

    pub(super) fn prove_green(&mut self, state: &State, monitor: &mut Monitor) -> Result<()> {
        let before = self.measurement_of(state.start_of_work())?;
        let (tree, mut objections) = match self.install(state, monitor)? {
            Ok(tree) => (tree, Vec::new()),
            Err(objection) => (state.progress.tree.clone(), vec![objection]),
        };
        let suites = self.testbed.suites_after(&before);
        let secrets = leaked_secrets(
            &*self.change(&suites, &state.start.base_tree, &tree)?,
            &self.kit.config,
        );
        self.write_diff(&state.start.base_tree, &tree, !secrets.is_empty())?;
        objections.extend(secrets);
        let (verdict, results) = if objections.is_empty() {
            self.prove(state, &tree, &suites, before.results, monitor)?
        } else {
            (Verdict { objections, ..Verdict::default() }, Results::default())
        };
        self.doubt_baseline(&verdict.objections, &tree, state, monitor)?;
        self.write_test_results(&tree, &verdict, &results)?;
        if verdict.objections.is_empty() {
            self.save_measurement(&tree, &Measurement { suites, results, is_recalled: false })?;
        }
        self.recorder.record(Event::Green { tree, verdict, is_early: state.is_before_coder() })
    }

    fn prove(
        &self,
        state: &State,
        tree: &TreeId,
        suites: &[Suite],
        before: Results,
        monitor: &mut Monitor,
    ) -> Result<(Verdict, Results)> {
        let (base, start, work) = (state.red_base(), state.start_of_work(), &state.progress.work);
        let is_last = work.is_revision || state.step_number() as usize == state.step_count();
        if tree == start && !state.expects_red() && !(is_last && tree == base) {
            // Another step does this one's work, and is proved by itself.
            let (passed, old_failures) = (before.with(Status::Passed).count(), before.failures());
            let evidence = Evidence {
                proof: Some(Proof::NotNeeded),
                passed,
                old_failures,
                ..Evidence::default()
            };
            return Ok((Verdict { objections: Vec::new(), evidence }, before));
        }
        let claim = Claim {
            base,
            start,
            before: &before,
            frozen: Some(&work.approved).filter(|approved| *approved != tree),
            tree,
            expects_red: state.expects_red(),
            waiver: work.waiver.as_deref(),
            retired: state.retirements(),
            allowed: &state.progress.allowed,
        };
        prove(&mut self.testbed.lab(suites, monitor), &claim)
    }

    pub(super) fn analyse(&self, state: &State) -> Result<()> {
        let (mut analysis, change) = self.run_analysers(state)?;
        let allowed = allow_suppressions(&mut analysis, &state.progress.allowed);
        self.write_analysis(&analysis)?;
        let tests = change.files.iter().filter(|file| file.kind.is_test_side());
        let test_files = tests.map(|file| file.path.clone()).collect();
        self.recorder.record(Event::Analysed { analysis, test_files, allowed })
    }

    pub(super) fn run_analysers(&self, state: &State) -> Result<(Analysis, Arc<Change>)> {
        let (base, tree) = (&state.start.base_tree, &state.progress.tree);
        self.begin(Role::Quality, state)?;
        let change = self.change(&self.measurement_of(base)?.suites, base, tree)?;
        let logs = [self.log(Role::Quality, "log")?, self.log(Role::Security, "log")?];
        let on_start = |pid| self.recorder.spawned(Role::Quality, pid);
        let analysis = self.testbed.analyse(base, tree, &change, logs, &on_start)?;
        Ok((analysis, change))
    }
}
