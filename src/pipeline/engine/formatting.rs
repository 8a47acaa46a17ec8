//! Formats each edit once it has been screened, before any test runs on it.
//!
//! The edit is in the journal by then, so a crash here repeats only the formatting. The arbiter has
//! also ruled on any edit of the formatter's settings.

use std::path::PathBuf;

use super::Engine;
use crate::change::ChangedFile;
use crate::checks::{FormatRequest, FormatResult};
use crate::config::Role;
use crate::error::Result;
use crate::pipeline::{Event, Stage, State};
use crate::workspace::{TreeEdit, TreeId};

impl Engine<'_, '_> {
    /// Formats the newest attempt, if tests are about to run on it and that has not been done.
    /// Returns whether the state has changed.
    pub(super) fn format_if_due(&self, state: &State) -> Result<bool> {
        let (attempt, done) = (&state.progress.tree, &state.progress.formatting);
        let is_due =
            matches!(state.stage(), Stage::PreviewRed | Stage::Prove | Stage::RunHeldOutTests);
        if !is_due || done.tree.as_ref() == Some(attempt) {
            return Ok(false);
        }
        self.recall_file_kinds(state)?;
        let (files, mut unformatted) = (self.files_to_format(state)?, done.unformatted.clone());
        let change = self.changes.between(&state.start.base_tree, attempt)?;
        unformatted.retain(|path, _| {
            files.binary_search(path).is_err()
                && change.file(path).is_some_and(|it| it.new.is_some())
        });
        let (tree, result) = self.format(attempt, &files, state)?;
        unformatted.extend(result.unformatted);
        if !result.has_formatter && unformatted == done.unformatted {
            return Ok(false);
        }
        let frozen_tree = self.frozen_tree_after(&tree, result.edits, state)?;
        self.recorder.record(Event::Formatted { tree, frozen_tree, unformatted })?;
        Ok(true)
    }

    /// The sorted paths of the files that were edited since the last commit, and that have not been
    /// formatted since.
    fn files_to_format(&self, state: &State) -> Result<Vec<String>> {
        let (attempt, done) = (&state.progress.tree, &state.progress.formatting);
        let mut paths = self.paths_between(state.tip().1, attempt)?;
        let repository = self.builder.workspace.repository();
        if let Some(formatted) = &done.tree
            && repository.has_tree(formatted)?
            && let since = self.changes.between(formatted, attempt)?
            && !since.files.iter().any(ChangedFile::changes_linter)
        {
            paths.retain(|path| since.file(path).is_some() || done.unformatted.contains_key(path));
        }
        Ok(paths)
    }

    fn paths_between(&self, from: &TreeId, to: &TreeId) -> Result<Vec<String>> {
        let differences = self.builder.workspace.repository().differences(from, to)?.into_iter();
        let mut paths: Vec<String> =
            differences.map(|it| it.path.to_string_lossy().into()).collect();
        paths.sort();
        Ok(paths)
    }

    /// Returns `tree` with the held-out tests formatted that it adds to `green`.
    pub(super) fn format_held_out_tests(
        &self,
        [green, tree]: [&TreeId; 2],
        state: &State,
    ) -> Result<TreeId> {
        Ok(self.format(tree, &self.paths_between(green, tree)?, state)?.0)
    }

    /// Formats those of the files at `paths` that differ from the base, and returns the new tree.
    fn format(
        &self,
        tree: &TreeId,
        paths: &[String],
        state: &State,
    ) -> Result<(TreeId, FormatResult)> {
        let (workspace, config) = (&self.builder.workspace, &self.context.config);
        let change = &self.changes.between(&state.start.base_tree, tree)?;
        let files = paths.iter().filter_map(|path| change.file(path));
        let files: Vec<_> = files.filter(|file| FormatRequest::may_format(config, file)).collect();
        if files.is_empty() {
            return Ok((tree.clone(), FormatResult::default()));
        }
        let on_start = &|pid| self.recorder.spawned(Role::Quality, pid);
        let on_other_edits = &|found: &TreeId, paths: &[PathBuf]| {
            if workspace.location.in_place {
                self.git(state).backup().keep_tree(
                    found,
                    "edits made while the formatter ran",
                    paths,
                )
            } else {
                Ok(())
            }
        };
        let (changes, log) = (&self.changes, self.files.log(Role::Quality, "log")?);
        let result = FormatRequest {
            workspace,
            config,
            changes,
            tree,
            change,
            log,
            on_start,
            on_other_edits,
        }
        .format(&files)?;
        let formatted = workspace.edit_tree(tree, &result.edits)?;
        if formatted != *tree {
            self.git(state).keep_attempt(&formatted, "The same, formatted")?;
        }
        workspace.restore(&formatted)?;
        Ok((formatted, result))
    }

    /// The tree that frozen files are compared with, once the formatter has made `edits`. It gets
    /// them too wherever they could be taken for the coder's.
    fn frozen_tree_after(
        &self,
        formatted: &TreeId,
        mut edits: Vec<TreeEdit>,
        state: &State,
    ) -> Result<TreeId> {
        let (frozen, attempt) = (&state.progress.work.frozen_tree, &state.progress.tree);
        if frozen == attempt {
            return Ok(formatted.clone());
        }
        if edits.is_empty() || *frozen == TreeId::default() {
            return Ok(frozen.clone());
        }
        let (by_coder, in_all) =
            (self.paths_between(frozen, attempt)?, self.changes.between(frozen, formatted)?);
        let taken_for_coders = in_all.frozen_edits(Role::Coder, true);
        edits.retain(|(path, _)| {
            by_coder.binary_search(&path.to_string_lossy().into()).is_err()
                || taken_for_coders.iter().any(|file| file.exact_path() == path)
        });
        let tree = self.builder.workspace.edit_tree(frozen, &edits)?;
        if tree != *frozen {
            self.git(state).keep_attempt(&tree, "The frozen files, formatted")?;
            // The newest of the attempts is the one that the run goes on from.
            self.git(state).keep_attempt(formatted, "The same, formatted")?;
        }
        Ok(tree)
    }
}
