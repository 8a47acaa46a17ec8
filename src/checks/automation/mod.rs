//! Finds how a project runs a tool: in its pre-commit hooks, its scripts, its tasks and its CI jobs.
//!
//! Start at [`Folder::uses_of`]. `commands.rs` reads the command lines, and `hooks.rs` the hooks.
//! Nothing that is found is run as it stands: only a known tool's options and paths are taken.

mod commands;
mod hooks;

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use self::hooks::Hook;
use super::Folder;
use crate::change::Change;
use crate::languages::{launched, tool_name};
use crate::runner::ShellWord;
use crate::text::globs::is_listed;
use crate::text::path::normalize;

/// The most ways of running one tool that are tried in one folder. A CI matrix may have many.
pub(super) const MOST_USES: usize = 4;

/// The signs by which a use of one tool is recognised.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct ToolSigns {
    /// The ways in which its command lines begin, each with any subcommand.
    pub commands: &'static [&'static str],
    /// The ids of its published pre-commit hooks.
    pub hooks: &'static str,
    /// The options with which it does something other than its usual work.
    pub other_modes: &'static str,
    /// Its options that take the next word as their value.
    pub valued_options: &'static str,
}

/// One place at which a project runs a tool.
#[derive(Debug, Clone, Default)]
pub(super) struct ProjectUse {
    /// The folder in which it runs, as a path from the repository's root.
    pub dir: PathBuf,
    /// The entry of [`ToolSigns::commands`], or the id of the hook, that was found.
    pub name: String,
    /// Each option with its value. Those that depend on an unknown variable are left out.
    options: Vec<(String, Option<String>)>,
    /// The files, folders and patterns that it is given. Empty if there are none, or if one of them
    /// depends on an unknown variable.
    pub operands: Vec<String>,
    pub hook: Option<Hook>,
}

impl ToolSigns {
    /// The uses of the tool in a shell script that starts in `dir`.
    pub fn uses_in(&self, script: &str, dir: &Path) -> Vec<ProjectUse> {
        let found = commands::split(script, dir).into_iter();
        found.filter_map(|(dir, words)| self.recognise(&words, &dir)).collect()
    }

    fn recognise(&self, words: &[String], dir: &Path) -> Option<ProjectUse> {
        // A variable at the front stands for a launcher, and one such as `+nightly` for a version.
        let words = words.iter().skip_while(|it| commands::is_unknown_launcher(it));
        let words = words.filter(|it| !it.starts_with('+')).map(|it| ShellWord::literal(it));
        let words: Vec<ShellWord> = words.collect();
        let starting = |rest: &[ShellWord], command: &str| {
            let mut wanted = command.split(' ');
            let program = tool_name(rest.first()?).rsplit(['}', ')']).next()?.split('@').next()?;
            let (given, args) = rest.get(1..)?.split_at_checked(wanted.clone().count() - 1)?;
            let is_tool =
                wanted.next() == Some(program) && given.iter().map(|it| &it.text).eq(wanted);
            let args: Vec<String> = args.iter().map(|it| it.text.clone()).collect();
            is_tool.then(|| self.use_with(command, &args, dir))
        };
        let found = launched(&words)
            .find_map(|it| self.commands.iter().find_map(|name| starting(it, name)));
        found.filter(|it| !it.has("--help --version") && !it.has(self.other_modes))
    }

    fn use_with(&self, name: &str, args: &[String], dir: &Path) -> ProjectUse {
        let mut found = ProjectUse { dir: dir.into(), name: name.into(), ..ProjectUse::default() };
        let mut args = args.iter().filter(|it| *it != "--" && !it.is_empty());
        while let Some(word) = args.next() {
            if !word.starts_with('-') {
                found.operands.push(word.clone());
                continue;
            }
            let is_valued = self.valued_options.split_whitespace().any(|it| it == word);
            let value = is_valued.then(|| args.next().cloned()).flatten();
            if !std::iter::once(word).chain(&value).any(|it| commands::has_variable(it)) {
                found.options.push((word.clone(), value));
            }
        }
        if found.operands.iter().any(|it| commands::has_variable(it)) {
            found.operands.clear();
        }
        found
    }
}

impl ProjectUse {
    /// The use that a project's settings imply when no command is written down.
    pub fn plain(dir: &Path) -> Self {
        Self { dir: dir.into(), ..Self::default() }
    }

    /// Whether it has one of these options.
    pub fn has(&self, names: &str) -> bool {
        !self.options_among(names).is_empty()
    }

    /// The values of these options, whether they follow a space or a `=`.
    pub fn values_of(&self, names: &str) -> Vec<String> {
        let named = self.options.iter().filter(|(word, _)| is_named(word, names));
        named
            .filter_map(|(it, value)| value.clone().or_else(|| Some(it.split_once('=')?.1.into())))
            .collect()
    }

    /// The words of the options that `names` lists.
    pub fn options_among(&self, names: &str) -> Vec<String> {
        self.words_of(|word| is_named(word, names))
    }

    /// The words of the options that `names` does not list.
    pub fn options_without(&self, names: &str) -> Vec<String> {
        self.words_of(|word| !is_named(word, names))
    }

    fn words_of(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let wanted = self.options.iter().filter(|(word, _)| is_wanted(word));
        wanted.flat_map(|(word, value)| std::iter::once(word).chain(value)).cloned().collect()
    }

    /// The same use, with no operands if none is a pattern, or a path before or after the change.
    /// Such words were not understood, which must not keep the tool from running.
    pub fn with_known_operands(mut self, root: &Path, change: &Change) -> Self {
        let is_known = |operand: &String| {
            let path = normalize(&self.dir.join(operand.trim_end_matches("...")));
            operand.contains('*')
                || root.join(&path).exists()
                || change.files.iter().any(|file| file.exact_path().starts_with(&path))
        };
        if !self.operands.iter().any(is_known) {
            self.operands.clear();
        }
        self
    }

    /// Whether the tool reads the file at `path`. A hook that passes no files reads its folder,
    /// whichever files set it off.
    pub fn reads(&self, path: &Path) -> bool {
        let is_for_folder = self.hook.as_ref().is_some_and(|hook| !hook.passes_files);
        path.starts_with(&self.dir)
            && if is_for_folder { self.names(path) } else { self.covers(path) }
    }

    /// Whether the tool is given the file at `path`, which is from the repository's root.
    pub fn covers(&self, path: &Path) -> bool {
        self.hook.as_ref().is_none_or(|hook| hook.covers(path)) && self.names(path)
    }

    /// Whether the operands take in the file at `path`, as they do if there are none.
    fn names(&self, path: &Path) -> bool {
        let is_hit = |operand: &str| is_under_pattern(&self.dir, operand, path);
        let (unwanted, wanted): (Vec<_>, Vec<_>) =
            self.operands.iter().partition(|it| it.starts_with('!'));
        (wanted.is_empty() || wanted.iter().any(|it| is_hit(it)))
            && !unwanted.iter().any(|it| is_hit(it.trim_start_matches('!')))
    }
}

fn is_named(option: &str, names: &str) -> bool {
    is_listed(names, option.split('=').next().unwrap_or_default())
}

/// Whether `path` is, or lies in, what a path or a glob names from the folder `dir`.
pub(super) fn is_under_pattern(dir: &Path, pattern: &str, path: &Path) -> bool {
    let named = normalize(&dir.join(pattern.trim_end_matches("...")));
    let matches_glob = || {
        let glob = GlobBuilder::new(&named.to_string_lossy()).literal_separator(true).build();
        let glob = glob.map(|it| it.compile_matcher());
        glob.is_ok_and(|glob| path.ancestors().any(|it| glob.is_match(it)))
    };
    path.starts_with(&named) || (pattern.contains(['*', '?', '{', '[']) && matches_glob())
}

impl Folder<'_> {
    /// The uses of a tool that this folder's own files describe, wherever they run. Hooks come
    /// first.
    pub fn uses_of(&self, signs: &ToolSigns) -> Vec<ProjectUse> {
        let programs = signs.commands.iter().filter_map(|it| it.split(' ').next());
        let programs: Vec<&str> = programs.collect();
        let scripts = commands::scripts_of(self, &programs).into_iter();
        let mut uses = hooks::uses_of(self, signs);
        uses.extend(scripts.flat_map(|(dir, script)| signs.uses_in(&script, &dir)));
        uses
    }

    /// Whether one of the project's commands runs the tool in this very folder.
    pub fn runs(&self, signs: &ToolSigns) -> bool {
        self.uses_around(signs).iter().any(|it| it.dir == self.path)
    }

    /// The uses of a tool that this folder and those above it describe, the nearest first.
    pub fn uses_around(&self, signs: &ToolSigns) -> Vec<ProjectUse> {
        self.upwards().flat_map(|folder| folder.uses_of(signs)).collect()
    }
}

#[cfg(test)]
mod tests;
