//! A test command as a list of steps, with the package scripts that it calls written out.
//!
//! `lint && tsc && jest` is a check, a build and a runner. Only the runner's failures are tests'.

mod plan;
mod progress;
mod role;
#[cfg(test)]
mod shell_tests;
#[cfg(test)]
mod tests;

pub use plan::Plan;
pub use progress::{Progress, Stop};

use super::shell::{self, Command};
use super::{Tree, javascript};
use role::Role;

/// Scripts may call each other in a circle.
const MOST_EXPANSIONS: usize = 64;

pub struct Script {
    steps: Vec<Step>,
}

struct Step {
    text: String,
    role: Role,
    /// Whether its failure fails the command, as it does before `&&` but not before `;`.
    is_required: bool,
}

impl Script {
    pub fn parse(command: &str, tree: &Tree) -> Self {
        let mut reader = Reader { tree, steps: Vec::new(), expansions: 0 };
        reader.read(command, Context { is_required: true, ..Context::default() });
        Self { steps: reader.steps }
    }
}

/// What the commands of a script inherit from its caller, and from the commands before them.
#[derive(Clone, Copy, Default)]
struct Context {
    is_required: bool,
    /// The script has a check's name, such as `lint`.
    is_check: bool,
    /// After a `cd`, a script's name is another package's, and a file's path another file's.
    has_moved: bool,
}

struct Reader<'a> {
    tree: &'a Tree,
    steps: Vec<Step>,
    expansions: usize,
}

impl Reader<'_> {
    fn read(&mut self, line: &str, outer: Context) {
        let commands = shell::commands(line);
        let mut lists = commands.split_inclusive(|command| !command.is_chained).peekable();
        let (mut context, mut stops_on_error) = (outer, false);
        while let Some(list) = lists.next() {
            let is_decisive = stops_on_error || lists.peek().is_none();
            context.is_required = outer.is_required && is_decisive;
            let start = self.steps.len();
            for command in list {
                context.has_moved = outer.has_moved || shell::changes_folder(command.before);
                stops_on_error |= command.text.starts_with("set -e");
                self.add(command.text, context);
            }
            if !is_decisive && list.len() > 1 {
                self.keep_order(start, list, context);
            }
        }
    }

    /// In `a && b; c`, a failure of `a` must still keep `b` from running.
    fn keep_order(&mut self, start: usize, list: &[Command], context: Context) {
        let added = self.steps.get_mut(start..).unwrap_or_default();
        if added.iter().any(|step| matches!(step.role, Role::Runner(..))) {
            return added.iter_mut().for_each(|step| step.is_required = true);
        }
        self.steps.truncate(start);
        let texts: Vec<&str> = list.iter().map(|command| command.text).collect();
        self.push(&texts.join(" && "), Role::Unknown, context);
    }

    fn add(&mut self, text: &str, context: Context) {
        let words = shell::words(text);
        let can_expand = !context.has_moved && self.expansions < MOST_EXPANSIONS;
        let words_to_expand = words.as_deref().filter(|_| can_expand);
        let Some(call) = words_to_expand.and_then(|it| javascript::expand_script(it, self.tree))
        else {
            let role = match Role::of(text, words.as_deref(), self.tree, context.has_moved) {
                Role::Unknown if context.is_check => Role::Check,
                role => role,
            };
            return self.push(text, role, context);
        };
        self.expansions += 1;
        let is_check = context.is_check || role::is_name_of_check(&call.name);
        // Each script has a shell of its own, which its `cd` and `export` do not outlast.
        self.push("", Role::Enter, context);
        call.settings.iter().for_each(|setting| self.push(setting, Role::Setting, context));
        for script in &call.scripts {
            self.push("", Role::Enter, context);
            self.read(script, Context { is_check, ..context });
            self.push("", Role::Leave, context);
        }
        self.push("", Role::Leave, context);
    }

    fn push(&mut self, text: &str, role: Role, context: Context) {
        self.steps.push(Step { text: text.into(), role, is_required: context.is_required });
    }
}
