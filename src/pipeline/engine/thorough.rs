//! The two stages that `--thorough` adds: held-out tests, and mutants of every changed function.

use super::Engine;
use super::calls::held_out_file;
use crate::building::ProgressSink;
use crate::error::{Error, Result};
use crate::pipeline::state::HeldOutState;
use crate::pipeline::{Event, State};
use crate::proof::{HeldOutTests, test_mutants};

impl Engine<'_, '_> {
    /// Adds the held-out tests to the code that has passed, and runs them.
    pub fn run_held_out_tests(&mut self, state: &State, sink: &mut ProgressSink) -> Result<()> {
        let (before, current) = (self.results_on_step_base(state, sink)?, &state.progress.tree);
        let held_out: Option<HeldOutTests> = self.folder.read_json(&held_out_file(state))?;
        let missing =
            || Error::usage("the held-out tests are missing", "resume with `--from examiner`");
        let (green, tree) = match &state.progress.work.held_out {
            HeldOutState::Revealed(green) => (green, current.clone()),
            _ => {
                let held_out = held_out.ok_or_else(missing)?;
                let tree =
                    self.new_judge(sink).with_proof_context(current, &before, |context| {
                        held_out.add_to(context, current)
                    })?;
                (current, self.format_held_out_tests([current, &tree], state)?)
            }
        };
        let (files, failure) =
            self.new_judge(sink).with_proof_context(current, &before, |context| {
                HeldOutTests::run(context, &before.results, green, &tree)
            })?;
        self.git(state).keep_attempt(&tree, "With the held-out tests")?;
        if let Some(failure) = &failure {
            self.git(state).keep_attempt(&failure.without, "Without one of them")?;
        }
        self.recorder.record(Event::HeldOutTestsRan { tree, files, failure })
    }

    /// Tries mutants of every changed function, and records which the tests caught.
    pub(super) fn mutate(&mut self, state: &State, sink: &mut ProgressSink) -> Result<()> {
        let (base, progress) = (&state.start.base_tree, &state.progress);
        let before = self.results_of(base)?;
        let mutants =
            self.new_judge(sink).with_proof_context(&progress.tree, &before, |context| {
                test_mutants(context, base, &progress.tree, &progress.evidence)
            })?;
        self.recorder.record(Event::Mutated(mutants))
    }
}
