//! What the linters share: they run with the options that the project's own commands give them, and
//! their findings count in the files that those commands are for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::automation::{MOST_USES, ProjectUse, ToolSigns};
use super::{CheckContext, Diagnostic, Folder, Gap, Severity};
use crate::error::Result;

/// The options with which a command mends the code rather than checks it.
const FIXING: &str = "--apply --fix --write";

/// What a linter takes from one of the project's commands.
#[derive(Debug, Clone, Default)]
pub(super) struct LintOptions {
    pub words: Vec<String>,
    /// The most warnings with which the command still succeeds, if it has such a limit.
    pub most_warnings: Option<usize>,
}

/// The uses that share a folder and options, and so need only one start of the linter.
type UsesByCommand = BTreeMap<(PathBuf, Vec<String>), Vec<(ProjectUse, Option<usize>)>>;

impl CheckContext<'_> {
    /// Runs a linter once for each set of options that the project gives it. `options` returns
    /// `None` for a use that says nothing about this folder. `run` gets the use's folder.
    pub fn lint(
        &self,
        signs: &ToolSigns,
        options: impl Fn(&ProjectUse) -> Option<LintOptions>,
        run: impl Fn(&Path, &[String]) -> Result<Vec<Diagnostic>>,
    ) -> Result<Vec<Diagnostic>> {
        let commands = self.lint_commands(signs, options);
        if commands.is_empty() {
            return run(self.folder.path, &[]);
        }
        let mut found = Vec::new();
        for ((dir, words), uses) in commands.iter().take(MOST_USES) {
            tracing::debug!("{} gets the project's options {words:?}", self.check.name);
            let all = run(dir, words)?;
            for (usage, most_warnings) in uses {
                let own = all.iter().filter(|it| self.is_given(usage, it)).cloned().collect();
                found.extend(with_limit_on_warnings(own, *most_warnings));
            }
        }
        // Of two commands that rate one finding differently, the stricter counts.
        let key = |it: &Diagnostic| Diagnostic { severity: Severity::Minor, ..it.clone() };
        found.sort_by_cached_key(|it| (key(it), std::cmp::Reverse(it.severity)));
        found.dedup_by_key(|it| key(it));
        found.extend(Diagnostic::of_commands_left_out(commands.len()));
        Ok(found)
    }

    /// The base's commands, so that a change cannot loosen them. The user's `args` replace them.
    fn lint_commands(
        &self,
        signs: &ToolSigns,
        options: impl Fn(&ProjectUse) -> Option<LintOptions>,
    ) -> UsesByCommand {
        let mut commands = UsesByCommand::new();
        if self.has_own_args() {
            return commands;
        }
        let on_base = Folder { before: Some(self.request.change), ..self.folder };
        let uses = on_base.uses_around(signs).into_iter();
        let uses = uses.filter(|it| self.folder.path.starts_with(&it.dir));
        let mut uses: Vec<_> = uses.filter_map(|it| Some((options(&it)?, it))).collect();
        // A task that mends the code is no gate, unless the project has no other.
        let is_gate = |it: &ProjectUse| it.hook.is_some() || !it.has(FIXING);
        if uses.iter().any(|(_, it)| is_gate(it)) {
            uses.retain(|(_, it)| is_gate(it));
        }
        for (LintOptions { words, most_warnings }, usage) in uses {
            let usage = usage.with_known_operands(self.folder.root, self.request.change);
            commands.entry((usage.dir.clone(), words)).or_default().push((usage, most_warnings));
        }
        commands
    }

    /// Whether the use would have come upon this diagnostic.
    fn is_given(&self, usage: &ProjectUse, diagnostic: &Diagnostic) -> bool {
        let file = diagnostic.file.as_ref().and_then(|it| self.folder.locate(it));
        diagnostic.gap == Some(Gap::Whole) || file.is_none_or(|it| usage.reads(Path::new(&it)))
    }
}

/// Rates the warnings as errors if there are more of them than the command allows.
fn with_limit_on_warnings(mut found: Vec<Diagnostic>, most: Option<usize>) -> Vec<Diagnostic> {
    let warnings = found.iter().filter(|it| it.severity == Severity::Minor).count();
    if most.is_some_and(|most| warnings > most) {
        found.iter_mut().for_each(|it| it.severity = it.severity.max(Severity::Major));
    }
    found
}
