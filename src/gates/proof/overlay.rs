//! A change's test side, laid over older source.

use super::{Lab, Prover, Results};
use crate::error::Result;
use crate::gates::change::{Change, Kind};
use crate::workspace::TreeId;

/// The results on the overlay, which two rules want.
#[derive(Default)]
pub(super) struct Overlay {
    tree: Option<TreeId>,
    files: Option<Vec<String>>,
    results: Results,
}

impl Overlay {
    pub fn tree(&self) -> Option<&TreeId> {
        self.tree.as_ref()
    }

    /// Runs the tests, unless an earlier run had them all.
    pub fn results(&mut self, prover: &mut Prover, files: Option<Vec<String>>) -> Result<&Results> {
        let is_covered = match (&self.files, &files) {
            (Some(done), Some(wanted)) => wanted.iter().all(|file| done.contains(file)),
            (done, _) => done.is_none(),
        };
        if self.tree.is_none() || !is_covered {
            let Prover { lab, claim, change, .. } = prover;
            let tree = match self.tree.take() {
                Some(tree) => tree,
                None if claim.start == claim.base => {
                    changed_tests_on(lab, claim.base, change, claim.frozen)?
                }
                // The earlier steps' tests go with this one's.
                None => changed_tests_on(
                    lab,
                    claim.base,
                    &*lab.change(claim.base, claim.tree)?,
                    claim.frozen,
                )?,
            };
            let results = lab.run("the new tests on the old source", &tree, files.as_deref())?;
            *self = Self { tree: Some(tree), files, results };
        }
        Ok(&self.results)
    }
}

/// The test side of `change`, on the source of `base`. Returns `ready_made` if it is exactly that
/// tree, as the one that the test writer left usually is, which saves building one.
pub(super) fn changed_tests_on(
    lab: &Lab,
    base: &TreeId,
    change: &Change,
    ready_made: Option<&TreeId>,
) -> Result<TreeId> {
    let repository = lab.workspace.repository();
    let edits = change.overlay(repository)?;
    if let Some(ready_made) = ready_made {
        let differences = repository.differences(base, ready_made)?;
        if differences.into_iter().map(|it| (it.path, it.new)).eq(edits.iter().cloned()) {
            return Ok(ready_made.clone());
        }
    }
    lab.workspace.edit_tree(base, &edits)
}

/// Whether data, helpers or settings changed that tests in any file might use.
pub(super) fn edits_shared_test_side(change: &Change) -> bool {
    change.files.iter().any(|file| match (file.kind, &file.old) {
        (Kind::TestData, _) => true,
        (Kind::Test, Some(old)) => {
            file.changes_tests() && old.syntax.is_some() && old.tests().is_empty()
        }
        _ => file.changes_runner(),
    })
}
