//! What `clean` does with the remains of a run whose journal is gone.

use super::State;
use super::history::RunHistory;
use super::retention::{CleanupResult, KeptRun};
use crate::error::Result;
use crate::workspace::{Custody, Remains, Repository};

impl CleanupResult {
    /// Nothing says any more whether the run's work exists elsewhere, so removing it takes `force`.
    /// Edits in its workspaces are set aside first, as for any run.
    pub fn take_lost(
        &mut self,
        run: String,
        remains: &Remains,
        repository: &Repository,
        force: bool,
    ) -> Result<()> {
        if !force {
            let reason = "its journal is gone, and its workspace or attempts may hold work";
            self.kept.push(KeptRun { run, reason });
            return Ok(());
        }
        for reference in &remains.references {
            repository.delete_reference(reference)?;
            self.deleted.push(reference.clone());
        }
        for place in &remains.places {
            let mut state = State::default();
            (state.start.run, state.start.place) = (run.clone(), place.clone());
            state.start.base = repository.head()?;
            state.start.base_tree = repository.tree_of(&state.start.base)?;
            state.progress.tree = state.start.base_tree.clone();
            let custody = RunHistory { repository, state: &state }.custody(None)?;
            // Nothing says which of its files hold secrets, so they stay out of git.
            let custody = Custody { is_confidential: true, ..custody };
            custody.remove(place)?;
            for saved in custody.shelf.contents()?.iter().map(ToString::to_string) {
                if !self.set_aside.contains(&saved) {
                    self.set_aside.push(saved);
                }
            }
        }
        repository.discard_quarantine(&run)?;
        self.removed.push(run);
        Ok(())
    }
}
