//! What the project's formatter has done to the run's work.

use std::collections::BTreeMap;

use super::{State, Trigger};
use crate::workspace::TreeId;

/// How far the run's work has been formatted.
#[derive(Debug, Clone, Default)]
pub struct FormatProgress {
    /// The tree that the formatter last left.
    pub tree: Option<TreeId>,
    /// The files of that tree that it did not format, each with the reason.
    pub unformatted: BTreeMap<String, String>,
}

impl State {
    /// Takes the formatted tree in place of the newest attempt. The stage stays the same.
    pub(super) fn after_formatting(
        &mut self,
        tree: TreeId,
        frozen_tree: TreeId,
        unformatted: BTreeMap<String, String>,
    ) -> Trigger {
        self.progress.formatting = FormatProgress { tree: Some(tree.clone()), unformatted };
        self.progress.tree = tree;
        self.progress.work.frozen_tree = frozen_tree;
        Trigger::Nothing
    }
}
