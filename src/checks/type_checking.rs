//! What the type checkers share: they run as the project runs them, with its options and paths.

use std::path::{Path, PathBuf};

use super::automation::{MOST_USES, ProjectUse, ToolSigns, is_under_pattern};
use super::{CheckContext, CheckMethod, CheckedTree, Diagnostic, Folder};
use crate::error::Result;
use crate::process::{Command, Environment};

/// Whether a type checker is to run in this folder. It runs where the project's commands run it.
/// Only if none of those is for a folder above do settings count, since they may be for an editor.
pub(super) fn runs_in(folder: &Folder, signs: &ToolSigns, has_settings: bool) -> bool {
    let uses = folder.uses_around(signs);
    uses.iter().any(|it| it.dir == folder.path)
        || (has_settings && !uses.iter().any(|it| folder.path.starts_with(&it.dir)))
}

/// The program that pre-commit has installed for a hook of the tool, if there is one.
pub(super) fn program_of_hook(
    uses: &[ProjectUse],
    name: &str,
    env: &Environment,
) -> Option<PathBuf> {
    uses.iter().find_map(|it| it.hook.as_ref()?.installed_program(name, env))
}

impl CheckContext<'_> {
    /// Runs a type checker once for each way in which the project does. `arguments` gives the
    /// arguments for one use and the paths that it checks.
    pub fn check_types(
        &self,
        signs: &ToolSigns,
        arguments: impl Fn(&ProjectUse, Vec<String>) -> Vec<String>,
        run: impl Fn(Command) -> Result<Vec<Diagnostic>>,
    ) -> Result<Vec<Diagnostic>> {
        let settings = self.request.config.quality.tools.get(self.check.name);
        if self.has_own_args() {
            return run(self.command());
        }
        // The base's commands come first, so that a change cannot narrow what is checked.
        let on_base = Folder { before: Some(self.request.change), ..self.folder };
        let here = |folder: Folder| {
            let mut uses = folder.uses_around(signs);
            uses.retain(|it| it.dir == folder.path);
            Some(uses).filter(|it| !it.is_empty())
        };
        let plain = || vec![ProjectUse::plain(self.folder.path)];
        let is_new =
            || !matches!(self.check.method, CheckMethod::Analyser(it) if (it.is_set_up)(&on_base));
        let uses =
            here(on_base).or_else(|| is_new().then(|| here(self.folder))?).unwrap_or_else(plain);
        let mut commands: Vec<Vec<String>> = Vec::new();
        for usage in uses {
            let usage = &usage.with_known_operands(self.folder.root, self.request.change);
            let Some(own) = self.paths_of(usage)?.map(|it| arguments(usage, it)) else {
                continue;
            };
            let mut argv = [self.check.argv.clone(), own].concat();
            let program = program_of_hook(std::slice::from_ref(usage), self.check.name, &self.env);
            let program = program.filter(|_| settings.is_none_or(|it| it.command.is_empty()));
            if let Some((first, program)) = argv.first_mut().zip(program) {
                *first = program.to_string_lossy().into_owned();
            }
            if !commands.contains(&argv) {
                commands.push(argv);
            }
        }
        let mut found = Vec::new();
        for argv in commands.iter().take(MOST_USES) {
            found.extend(run(self.command_of(argv))?);
        }
        found.extend(Diagnostic::of_commands_left_out(commands.len()));
        Ok(found)
    }

    /// The paths that a use checks in this tree, which are none if its settings name them. Returns
    /// `None` if it names paths and the tree has none of them.
    fn paths_of(&self, usage: &ProjectUse) -> Result<Option<Vec<String>>> {
        let takes_files = usage.hook.as_ref().is_some_and(|hook| hook.passes_files);
        let (globs, mut paths): (Vec<String>, Vec<String>) =
            usage.operands.iter().cloned().partition(|it| it.contains('*'));
        paths.retain(|it| self.folder.absolute().join(it).exists());
        if takes_files || !globs.is_empty() {
            let request = self.request;
            let tree = if self.tree == CheckedTree::Base { request.base } else { request.tree };
            let is_given = |path: &Path| match &usage.hook {
                Some(hook) if takes_files => hook.covers(path),
                _ => globs.iter().any(|glob| is_under_pattern(&usage.dir, glob, path)),
            };
            let is_read = |path: &Path| matches!(self.check.method, CheckMethod::Analyser(it) if it.reads(path));
            let files = request.workspace.repository().list_tree(tree)?;
            let files = files.iter().map(Path::new).filter(|it| is_read(it) && is_given(it));
            let inside = files.filter_map(|it| it.strip_prefix(&usage.dir).ok());
            paths.extend(inside.map(|it| format!("./{}", it.display())));
        }
        let names_paths = takes_files || !usage.operands.is_empty();
        Ok(Some(paths).filter(|it| !it.is_empty() || !names_paths))
    }
}
