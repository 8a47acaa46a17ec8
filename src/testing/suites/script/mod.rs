//! Reads a test command as a list of shell commands, with the package scripts that it calls written
//! out.
//!
//! For example, `lint && tsc && jest` is a check, a build and a runner, and only the runner's
//! failures are failures of tests. This file parses a command, `role` says what each command is
//! for, and `plan` decides which commands run. The output and the manual call these commands the
//! script's *steps*.

mod plan;
mod role;
#[cfg(test)]
mod shell_tests;
#[cfg(test)]
mod tests;

use crate::languages::test_rules;
use crate::runner::{SuiteContext, TermKind, shell};
use role::CommandRole;

/// The most package scripts that are written out for one command, since they may call each other in
/// a circle.
const MOST_EXPANSIONS: usize = 64;

/// A test command as a flat list of shell commands, with the package scripts that it calls written
/// out.
pub struct TestScript {
    commands: Vec<ScriptCommand>,
}

/// One command of a test script.
struct ScriptCommand {
    text: String,
    role: CommandRole,
    /// Whether its failure fails the command, as it does before `&&` but not before `;`.
    is_required: bool,
}

impl TestScript {
    pub fn parse(command: &str, context: &SuiteContext) -> Self {
        let mut parser = ScriptParser { context, commands: Vec::new(), expansions: 0 };
        parser.read(command, CommandScope { is_required: true, ..CommandScope::default() });
        Self { commands: parser.commands }
    }
}

/// The state that the commands of a script inherit from its caller and from earlier commands.
#[derive(Clone, Copy, Default)]
struct CommandScope {
    /// Whether a failure here fails the whole command.
    is_required: bool,
    /// Whether the script has a check's name, such as `lint`.
    is_check: bool,
    /// Whether a `cd` came before. Script names and paths then belong to another folder.
    has_moved: bool,
}

/// The parser of a test command, with the shell commands that it has found so far.
struct ScriptParser<'a> {
    context: &'a SuiteContext,
    commands: Vec<ScriptCommand>,
    expansions: usize,
}

impl ScriptParser<'_> {
    /// Adds the commands of one line of shell text.
    fn read(&mut self, line: &str, outer: CommandScope) {
        let commands = shell::commands(line);
        let mut lists = commands.split_inclusive(|command| !command.is_chained).peekable();
        let (mut scope, mut stops_on_error) = (outer, false);
        while let Some(list) = lists.next() {
            let is_decisive = stops_on_error || lists.peek().is_none();
            scope.is_required = outer.is_required && is_decisive;
            let start = self.commands.len();
            for command in list {
                scope.has_moved = outer.has_moved || shell::changes_folder(command.before);
                stops_on_error |= command.text.starts_with("set -e");
                self.add(command.text, scope);
            }
            if !is_decisive && list.len() > 1 {
                self.keep_order(start, list, scope);
            }
        }
    }

    /// Corrects the commands from `start` on, which came from a chain that does not decide the exit
    /// code. In `a && b; c`, a failure of `a` must still keep `b` from running.
    fn keep_order(&mut self, start: usize, list: &[shell::ShellCommand], scope: CommandScope) {
        let added = self.commands.get_mut(start..).unwrap_or_default();
        if added.iter().any(|command| matches!(command.role, CommandRole::Runner(..))) {
            return added.iter_mut().for_each(|command| command.is_required = true);
        }
        self.commands.truncate(start);
        let texts: Vec<&str> = list.iter().map(|command| command.text).collect();
        self.push(&texts.join(" && "), CommandRole::Unknown, scope);
    }

    /// Adds one command, or the commands of the package scripts that it calls.
    fn add(&mut self, text: &str, scope: CommandScope) {
        let words = shell::words(text);
        let can_expand = !scope.has_moved && self.expansions < MOST_EXPANSIONS;
        let words_to_expand = words.as_deref().filter(|_| can_expand);
        let expand = |words| test_rules().find_map(|it| it.expand_script?(words, self.context));
        let Some(call) = words_to_expand.and_then(expand) else {
            let mut role = CommandRole::of(text, words.as_deref(), self.context);
            match &mut role {
                CommandRole::Runner(_, invocation) => invocation.has_moved = scope.has_moved,
                CommandRole::Unknown if scope.is_check => role = CommandRole::Tool(TermKind::Check),
                _ => {}
            }
            return self.push(text, role, scope);
        };
        self.expansions += 1;
        let is_check = scope.is_check || role::is_name_of_check(&call.name);
        // Each script has a shell of its own, which its `cd` and `export` do not outlast.
        self.push("", CommandRole::Enter, scope);
        call.settings.iter().for_each(|setting| self.push(setting, CommandRole::Setting, scope));
        for script in &call.scripts {
            self.push("", CommandRole::Enter, scope);
            self.read(script, CommandScope { is_check, ..scope });
            self.push("", CommandRole::Leave, scope);
        }
        self.push("", CommandRole::Leave, scope);
    }

    fn push(&mut self, text: &str, role: CommandRole, scope: CommandScope) {
        self.commands.push(ScriptCommand {
            text: text.into(),
            role,
            is_required: scope.is_required,
        });
    }
}
