//! Measures again what new settings have outdated.

use super::Engine;
use super::baseline::{MEASUREMENT_PREFIX, NEEDS_FILE};
use super::gates::SIGHTINGS_FILE;
use crate::error::Result;
use crate::pipeline::State;
use crate::pipeline::state::Outdated;
use crate::store::{RunFolder, remove_entry};

/// Removes the stored results of every tree, and if asked the record by which flaky tests are told.
pub fn forget_results(folder: &RunFolder, with_sightings: bool) -> Result<()> {
    for entry in fs_err::read_dir(&folder.dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_seen = name == SIGHTINGS_FILE || name == NEEDS_FILE;
        if name.starts_with(MEASUREMENT_PREFIX) || (with_sightings && is_seen) {
            remove_entry(&entry.path())?;
        }
    }
    Ok(())
}

impl Engine<'_, '_> {
    /// The workspace's files have been saved by now.
    pub(super) fn renew(&mut self, state: &State) -> Result<()> {
        if state.outdated == Outdated::Workspace && state.start.place.in_place {
            self.builder.forget_setup()?;
        } else if state.outdated == Outdated::Workspace {
            // What the old settings installed or copied must not help the tests.
            state.start.place.remove(&self.context.project.repository)?;
            *self = Self::open_and_claim(self.context, self.folder, self.recorder.clone())?;
            self.make_ready(&state.progress.tree)?;
        }
        self.as_tester(state, Self::measure_baseline)?;
        self.move_branch(state)
    }
}
