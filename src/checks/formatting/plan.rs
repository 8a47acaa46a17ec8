//! Which command formats a file: the one in the settings, or that of the project's own formatter.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{FormatTarget, Formatter};
use crate::checks::automation::ProjectUse;
use crate::checks::plan::CheckPlanner;
use crate::checks::quality::FORMATTERS;
use crate::checks::{Folder, PlannedCheck};
use crate::config::Config;
use crate::languages::files::Convention;
use crate::process::Environment;
use crate::runner::shell;
use crate::text::globs::is_listed;

/// The files that a package manager writes, and that keep its layout.
const LOCK_FILES: &str = "*-lock.json *-lock.yaml *-shrinkwrap.json *.lock";
/// The name under which the command from the settings is shown.
const SETTING: &str = "workspace.format";

/// A command that formats the files which are appended to it. Files with equal commands are
/// formatted together.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FormatCommand {
    /// The formatter's program, or the key of the setting.
    pub name: &'static str,
    /// The command as a person would type it.
    pub shown: String,
    /// The program and its arguments. Empty if the program is not installed.
    pub argv: Vec<String>,
    /// The folder in which it runs, as a path from the repository's root.
    pub dir: PathBuf,
    /// The folder with the formatter's settings, which some read only once for all their files.
    settings: Option<PathBuf>,
}

impl FormatCommand {
    /// Whether the user wrote it, rather than Karajan detecting it.
    pub fn is_configured(&self) -> bool {
        self.name == SETTING
    }

    /// Why it cannot run on this machine, or `None` if it can.
    pub fn problem(&self) -> Option<String> {
        self.argv.is_empty().then(|| format!("`{}` is not installed", self.name))
    }
}

/// Lists the formatters that a change to the project in `dir` may get. It starts no process.
pub fn planned_formatters(dir: &Path, env: &Environment, config: &Config) -> Vec<PlannedCheck> {
    let checks = CheckPlanner::of_checkout(dir, env, config);
    let mut planner = FormatPlanner::new(&checks);
    let commands: Vec<FormatCommand> = match &config.workspace.format {
        Some(script) => planner.configured(script).into_iter().collect(),
        None => {
            // One file of each kind stands for all of that kind in its folder.
            let (mut files, mut kinds) = (checks.files(), BTreeSet::new());
            files.retain(|it| {
                kinds.insert((it.with_file_name(""), it.extension().map(ToOwned::to_owned)))
            });
            files.iter().filter_map(|file| planner.command_for(file)).collect()
        }
    };
    let describe = |command: FormatCommand| PlannedCheck {
        name: command.name.into(),
        is_security: false,
        is_configured: command.is_configured(),
        problem: command.problem().or_else(|| missing_program(&command, &checks)),
        command: command.shown,
    };
    let distinct: BTreeMap<_, _> = commands.into_iter().map(|it| (it.shown.clone(), it)).collect();
    distinct.into_values().map(describe).collect()
}

/// The problem with a configured command whose first word is the name of no program.
fn missing_program(command: &FormatCommand, checks: &CheckPlanner) -> Option<String> {
    let first =
        shell::words(&command.shown).filter(|_| command.is_configured())?.into_iter().next()?;
    let folder = Folder::on_disk(checks.root, &command.dir);
    let found = folder.environment(checks.env).find_program(&first.text, &folder.absolute());
    let is_plain = !first.text.contains(['$', '=', '~']);
    (is_plain && found.is_none()).then(|| format!("`{}` is not installed", first.text))
}

/// The chooser of the command that formats each file, from the files on disk.
pub(super) struct FormatPlanner<'a> {
    checks: &'a CheckPlanner<'a>,
    /// The uses that each folder describes of each formatter, since many files share a folder above.
    uses: HashMap<(PathBuf, &'static str), Rc<[ProjectUse]>>,
}

impl<'a> FormatPlanner<'a> {
    pub fn new(checks: &'a CheckPlanner<'a>) -> Self {
        Self { checks, uses: HashMap::new() }
    }

    /// Whether any formatter could be for this file. It reads nothing.
    pub fn may_format(config: &Config, path: &str) -> bool {
        match &config.workspace.format {
            Some(script) => !script.trim().is_empty(),
            None => FORMATTERS.iter().any(|it| is_listed(it.reads, path)),
        }
    }

    /// The command for the file at `path`, or `None` if the project leaves such a file alone.
    pub fn command_for(&mut self, path: &Path) -> Option<FormatCommand> {
        let name = &*path.to_string_lossy();
        let Some(script) = &self.checks.config.workspace.format else {
            let is_installed =
                |it: &Path| Convention::InstalledFolder.includes(&it.to_string_lossy());
            let is_own =
                !is_listed(LOCK_FILES, name) && !path.ancestors().skip(1).any(is_installed);
            return is_own.then(|| self.detected(path)).flatten();
        };
        // A formatter of one language would fail on another's file, or garble it.
        let is_named = |it: &&Formatter| !it.signs.uses_in(script, Path::new("")).is_empty();
        let named: Vec<_> = FORMATTERS.iter().filter(is_named).collect();
        let is_read = named.is_empty() || named.iter().any(|it| is_listed(it.reads, name));
        self.configured(script).filter(|it| is_read && path.starts_with(&it.dir))
    }

    fn configured(&self, script: &str) -> Option<FormatCommand> {
        let script = Some(script.trim()).filter(|it| !it.is_empty())?;
        Some(FormatCommand {
            name: SETTING,
            shown: script.into(),
            argv: ["sh", "-c", &format!("{script} \"$@\""), "sh"].map(String::from).into(),
            dir: self.checks.project.into(),
            settings: None,
        })
    }

    /// A formatter that a command of the project names comes first. Only where there is none do the
    /// nearest settings decide, since settings often outlive their tool.
    fn detected(&mut self, path: &Path) -> Option<FormatCommand> {
        let folder = Folder::on_disk(self.checks.root, path.parent()?);
        let readers =
            || FORMATTERS.iter().filter(|it| is_listed(it.reads, &path.to_string_lossy()));
        let mut is_left_out = false;
        for above in folder.upwards() {
            for formatter in readers() {
                let uses = self.uses.entry((above.path.into(), formatter.program));
                let uses = uses.or_insert_with(|| above.uses_of(&formatter.signs).into()).clone();
                for usage in uses.iter().filter(|it| path.starts_with(&it.dir)) {
                    let command = self.command_of(formatter, &FormatTarget { path, folder, usage });
                    if command.is_some() && usage.covers(path) {
                        return command;
                    }
                    is_left_out |= command.is_some();
                }
            }
        }
        if is_left_out {
            tracing::debug!("the project does not give {} to its formatter", path.display());
            return None;
        }
        folder.upwards().find_map(|above| {
            readers().filter(|it| (it.is_set_up)(&above)).find_map(|formatter| {
                let has_list = |it: &Folder| formatter.ignore_file.is_some_and(|name| it.has(name));
                let usage =
                    &ProjectUse::plain(folder.upwards().find(has_list).unwrap_or(above).path);
                self.command_of(formatter, &FormatTarget { path, folder, usage })
            })
        })
    }

    fn command_of(&self, formatter: &Formatter, target: &FormatTarget) -> Option<FormatCommand> {
        let (name, FormatTarget { folder, usage, .. }) = (formatter.program, target);
        let arguments = (formatter.arguments)(target)?;
        let env = folder.environment(self.checks.env);
        let of_hook = usage.hook.as_ref().and_then(|hook| hook.installed_program(name, &env));
        let program = of_hook.or_else(|| env.find_program(name, self.checks.root));
        let argv =
            |it: PathBuf| [vec![it.to_string_lossy().into_owned()], arguments.clone()].concat();
        Some(FormatCommand {
            name,
            shown: format!("{name} {}", shell_words::join(&arguments)).trim_end().into(),
            argv: program.map(argv).unwrap_or_default(),
            dir: usage.dir.clone(),
            settings: folder.upwards().find(formatter.is_set_up).map(|it| it.path.into()),
        })
    }
}
