//! The two stages that `--thorough` adds: held-out tests, and mutants of every changed function.

use super::Engine;
use crate::building::ProgressSink;
use crate::error::{Error, Result};
use crate::pipeline::state::HeldOutState;
use crate::pipeline::{Event, State};
use crate::proof::{HeldOutTests, test_mutants};
use crate::secrets;

impl Engine<'_, '_> {
    /// Takes the examiner's files to the run's folder without letting git store them.
    pub(super) fn store_held_out_tests(&self, state: &State) -> Result<()> {
        let files = self.builder.workspace.edited_texts(self.artifact_limit())?;
        // The exam would leave such a file out anyway, and the run's folder is not to keep it.
        let files = files.filter(|(_, text)| !secrets::holds_copied_value(text)).collect();
        let paper = HeldOutTests { written_on: state.progress.tree.clone(), files };
        self.folder.write_json(&held_out_file(state), &paper)
    }

    pub(super) fn run_held_out_tests(
        &mut self,
        state: &State,
        sink: &mut ProgressSink,
    ) -> Result<()> {
        let (before, current) = (self.measurement_at_start(state, sink)?, &state.progress.tree);
        let paper: Option<HeldOutTests> = self.folder.read_json(&held_out_file(state))?;
        let missing =
            || Error::usage("the held-out tests are missing", "resume with `--from examiner`");
        let (tree, (files, mistake)) =
            self.judge(sink).with_proof_context(current, &before, |context| {
                let (green, tree) = match &state.progress.work.held_out {
                    HeldOutState::Open(green) => (green, current.clone()),
                    _ => (current, paper.ok_or_else(missing)?.add_to(context, current)?),
                };
                HeldOutTests::run(context, &before.results, green, &tree)
                    .map(|marked| (tree, marked))
            })?;
        self.history(state).keep(&tree, "With the held-out tests")?;
        if let Some(mistake) = &mistake {
            self.history(state).keep(&mistake.without, "Without one of them")?;
        }
        self.recorder.record(Event::Examined { tree, files, mistake })
    }

    pub(super) fn mutate(&mut self, state: &State, sink: &mut ProgressSink) -> Result<()> {
        let (base, progress) = (&state.start.base_tree, &state.progress);
        let before = self.measurement_of(base)?;
        let survey = self.judge(sink).with_proof_context(&progress.tree, &before, |context| {
            test_mutants(context, base, &progress.tree, &progress.evidence)
        })?;
        self.recorder.record(Event::Mutated(survey))
    }
}

fn held_out_file(state: &State) -> String {
    format!("exam-{}.json", state.step_number())
}
