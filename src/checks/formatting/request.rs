//! Decides which of a formatter's edits are taken.
//!
//! The formatter runs in the workspace, but its result is a list of edits of a git tree. So a crash
//! or a failure loses nothing, and whatever else it wrote is gone with the next restore.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::added_lines::with_only_added_lines_formatted;
use super::plan::{FormatCommand, FormatPlanner};
use crate::change::{Change, ChangeStore, ChangedFile, FileKind, Version};
use crate::checks::plan::CheckPlanner;
use crate::config::Config;
use crate::error::Result;
use crate::store::Log;
use crate::workspace::{TreeEdit, TreeId, Workspace};

const IS_DATA: &str = "a test may depend on the layout of its data";
const IS_TOO_LARGE: &str = "too large to be read";

/// A tree to format, with all that a formatter needs to run.
pub struct FormatRequest<'a> {
    /// The workspace, which is left with any files.
    pub workspace: &'a Workspace,
    pub config: &'a Config,
    pub changes: &'a ChangeStore,
    pub tree: &'a TreeId,
    /// The change from the base to `tree`.
    pub change: &'a Change,
    pub log: Log,
    /// Called with the process id of each program that starts.
    pub on_start: &'a dyn Fn(u32),
    /// Called with the workspace's tree and the paths, if files changed that the formatter was not
    /// given. Those edits are undone, and in place they may be the user's.
    pub on_other_edits: &'a dyn Fn(&TreeId, &[PathBuf]) -> Result<()>,
}

/// The result of formatting some files.
#[derive(Default)]
pub struct FormatResult {
    /// Whether the project has a formatter for any of them.
    pub has_formatter: bool,
    pub edits: Vec<TreeEdit>,
    /// The files that are left unformatted, each with the reason.
    pub unformatted: BTreeMap<String, String>,
}

impl FormatRequest<'_> {
    /// Whether any formatter could be for this file. It starts nothing, and reads no other file.
    pub fn may_format(config: &Config, file: &ChangedFile) -> bool {
        let is_text = |it: &Version| it.text.is_some() || it.is_past_limit;
        file.new.as_ref().is_some_and(|it| it.entry.is_plain_file() && is_text(it))
            && FormatPlanner::may_format(config, &file.path)
    }

    /// Formats these files of the change. A formatter that is missing or fails is no error.
    pub fn format(&mut self, files: &[&ChangedFile]) -> Result<FormatResult> {
        let (workspace, config) = (self.workspace, self.config);
        workspace.restore(self.tree)?;
        let (env, project) = (&workspace.environment(), Path::new(&workspace.project.prefix));
        let checks = CheckPlanner { root: &workspace.root, project, env, config, change: None };
        let (mut planner, mut result) = (FormatPlanner::new(&checks), FormatResult::default());
        let mut jobs: BTreeMap<FormatCommand, Vec<&ChangedFile>> = BTreeMap::new();
        for &file in files {
            let Some(command) = planner.command_for(file.exact_path()) else { continue };
            result.has_formatter = true;
            match command.problem().or_else(|| obstacle_in(file).map(String::from)) {
                Some(reason) => drop(result.unformatted.insert(file.path.clone(), reason)),
                None => jobs.entry(command).or_default().push(file),
            }
        }
        for (command, mut files) in jobs {
            tracing::debug!("formatting {} files with `{}`", files.len(), command.shown);
            files.sort_by(|a, b| a.exact_path().cmp(b.exact_path()));
            self.format_with(&command, &files, &mut result)?;
        }
        Ok(result)
    }

    fn format_with(
        &mut self,
        command: &FormatCommand,
        files: &[&ChangedFile],
        result: &mut FormatResult,
    ) -> Result<()> {
        let paths: Vec<&Path> = files.iter().map(|file| file.exact_path()).collect();
        let output = self.run_on(self.tree, command, &paths)?;
        let failures: HashMap<PathBuf, String> = output.failures.into_iter().collect();
        let by_formatter = self.changes.between(self.tree, &output.tree)?;
        let mut rewritten = Vec::new();
        for &file in files {
            let reason = match (failures.get(file.exact_path()), by_formatter.file(&file.path)) {
                (_, Some(edit)) if is_damaged(edit) => {
                    format!("`{}` damaged the code", command.name)
                }
                (Some(failure), edit) if !edit.is_some_and(keeps_the_code) => failure.clone(),
                (_, None) => continue,
                _ if file.kind == FileKind::TestData && !command.is_configured() => IS_DATA.into(),
                (_, Some(edit)) => {
                    rewritten.push((file, edit));
                    continue;
                }
            };
            result.unformatted.insert(file.path.clone(), reason);
        }
        let old = rewritten.iter().map(|(file, _)| *file).filter(|_| !command.is_configured());
        let untidy = self.unformatted_on_base(command, old)?;
        for (file, edit) in rewritten {
            if !untidy.contains(file.exact_path()) {
                let entries = file.new.as_ref().zip(edit.new.as_ref());
                let entry = entries.map(|(own, new)| own.entry.with_content_of(&new.entry));
                result.edits.push((file.exact_path().into(), entry));
                continue;
            }
            let reason = format!("`{}` would also rewrite lines of the base", command.name);
            result.unformatted.insert(file.path.clone(), reason);
            let text = with_only_added_lines_formatted(file, edit);
            let repository = self.workspace.repository();
            result.edits.extend(text.map(|it| file.rewrite(repository, &it)).transpose()?);
        }
        Ok(())
    }

    /// Those of the files whose old version the command rewrites too.
    fn unformatted_on_base<'f>(
        &mut self,
        command: &FormatCommand,
        files: impl Iterator<Item = &'f ChangedFile>,
    ) -> Result<HashSet<PathBuf>> {
        let old_entry = |file: &ChangedFile| {
            let old = self.change.old_version(file).filter(|it| it.entry.is_plain_file())?;
            Some((file.exact_path().to_owned(), Some(old.entry.clone())))
        };
        let edits: Vec<TreeEdit> = files.filter_map(old_entry).collect();
        if edits.is_empty() {
            return Ok(HashSet::new());
        }
        let old = self.workspace.edit_tree(self.tree, &edits)?;
        let paths: Vec<&Path> = edits.iter().map(|(path, _)| path.as_path()).collect();
        let output = self.run_on(&old, command, &paths)?;
        let differences = self.workspace.repository().differences(&old, &output.tree)?.into_iter();
        // A file on which it fails is not known to have been formatted.
        let failed = output.failures.into_iter().map(|(path, _)| path);
        Ok(differences.map(|it| it.path).chain(failed).collect())
    }
}

/// Why the file must not be given to a formatter, if there is a reason.
fn obstacle_in(file: &ChangedFile) -> Option<&'static str> {
    let adds = |marker| file.added_text().any(|(_, line)| line.starts_with(marker));
    if file.new.as_ref().is_none_or(|it| it.text.is_none()) {
        Some(IS_TOO_LARGE)
    } else {
        (adds("<<<<<<< ") && adds(">>>>>>> ")).then_some("it has conflict markers")
    }
}

/// Whether the formatter removed the file, emptied it, or brought a syntax error into it.
fn is_damaged(edit: &ChangedFile) -> bool {
    let Some((old, new)) = edit.old.as_ref().zip(edit.new.as_ref()) else { return true };
    let [was_blank, is_blank] =
        [old, new].map(|it| it.text.as_ref().is_some_and(|text| text.trim().is_empty()));
    let [parsed, parses] =
        [old, new].map(|it| it.syntax.as_ref().map(|syntax| syntax.first_error_line().is_none()));
    !new.entry.is_plain_file()
        || (is_blank && !was_blank)
        || (parsed, parses) == (Some(true), Some(false))
}

/// Whether only the layout changed. Nothing else is taken from a formatter that failed.
fn keeps_the_code(edit: &ChangedFile) -> bool {
    if let Some((old, new)) = edit.old_syntax().zip(edit.new_syntax()) {
        let is_whole = old.annotations().len() == new.annotations().len();
        return is_whole
            && old.first_error_line().is_none()
            && old.fingerprint() == new.fingerprint();
    }
    let [old, new] = [&edit.old, &edit.new].map(|version| {
        Some(version.as_ref()?.text.as_ref()?.split_whitespace().collect::<String>())
    });
    old.is_some() && old == new
}
