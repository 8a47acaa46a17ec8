//! The two stages that `--thorough` adds: held-out tests, and mutants of every changed function.

use super::Engine;
use crate::error::{Error, Result};
use crate::gates::proof::{Paper, survey};
use crate::gates::testbed::Monitor;
use crate::pipeline::state::Exam;
use crate::pipeline::{Event, State};

impl Engine<'_, '_> {
    /// Takes the examiner's files to the run's folder without letting git store them.
    pub(super) fn hold_exam(&self, state: &State) -> Result<()> {
        let files = self.testbed.workspace.edited_texts(self.artifact_limit())?;
        let paper = Paper { written_on: state.progress.tree.clone(), files };
        self.folder.write_json(&paper_file(state), &paper)
    }

    pub(super) fn sit_exam(&mut self, state: &State, monitor: &mut Monitor) -> Result<()> {
        let before = self.measurement_of(state.start_of_work())?;
        let suites = self.testbed.suites_after(&before);
        let mut lab = self.testbed.lab(&suites, monitor);
        let (green, tree) = if let Exam::Open(green) = &state.progress.work.exam {
            (green, state.progress.tree.clone())
        } else {
            let paper: Option<Paper> = self.folder.read_json(&paper_file(state))?;
            let missing =
                || Error::usage("the held-out tests are missing", "resume with `--from examiner`");
            (&state.progress.tree, paper.ok_or_else(missing)?.add_to(&lab, &state.progress.tree)?)
        };
        let (files, mistake) = Paper::mark(&mut lab, &before.results, green, &tree)?;
        self.history(state).keep(&tree, "With the held-out tests")?;
        if let Some(mistake) = &mistake {
            self.history(state).keep(&mistake.without, "Without one of them")?;
        }
        self.recorder.record(Event::Examined { tree, files, mistake })
    }

    pub(super) fn mutate(&mut self, state: &State, monitor: &mut Monitor) -> Result<()> {
        let (base, progress) = (&state.start.base_tree, &state.progress);
        self.testbed.workspace.restore(&progress.tree)?;
        let suites = self.testbed.suites_after(&self.measurement_of(base)?);
        let mut lab = self.testbed.lab(&suites, monitor);
        self.recorder.record(Event::Mutated(survey(
            &mut lab,
            base,
            &progress.tree,
            &progress.evidence,
        )?))
    }
}

fn paper_file(state: &State) -> String {
    format!("exam-{}.json", state.step_number())
}
