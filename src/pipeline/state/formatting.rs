//! What the project's formatter has done to the run's work.

use std::collections::BTreeMap;

use super::{State, Trigger};
use crate::text;
use crate::workspace::TreeId;

/// How far the run's work has been formatted.
#[derive(Debug, Clone, Default)]
pub struct FormatProgress {
    /// The tree that the formatter last left.
    pub tree: Option<TreeId>,
    /// The files of that tree that it did not format, each with the reason.
    pub unformatted: BTreeMap<String, String>,
}

impl FormatProgress {
    /// A line for each reason for which files are not formatted, with those files.
    pub fn warnings(&self) -> Vec<String> {
        let mut files: Vec<(&String, &String)> = self.unformatted.iter().collect();
        files.sort_by_key(|(_, reason)| *reason);
        let lines = files.chunk_by(|a, b| a.1 == b.1).filter_map(|alike| {
            let paths = text::enumeration(alike.iter().map(|(path, _)| path), 10);
            Some(format!("left unformatted: {paths}: {}", alike.first()?.1))
        });
        text::bounded(lines, 10)
    }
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
