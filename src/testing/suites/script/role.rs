//! Decides what one command of a test script is for, by its program and its options.

use crate::languages::{find_runner, launched, terms, test_rules, tool_name};
use crate::runner::{Invocation, ShellWord, SuiteContext, TermKind, TermKind::*, TestRunner};

/// The purpose of one command of a test script.
pub enum CommandRole {
    /// The start of a package script, which has a shell of its own.
    Enter,
    /// The end of a package script.
    Leave,
    /// A command that changes the shell's state, such as `cd` or `export`.
    Setting,
    /// A tool that the languages list as a check, tests, a build, a clean-up or a publication.
    Tool(TermKind),
    /// A runner whose results can be read test by test.
    Runner(&'static TestRunner, Invocation),
    /// Any other command.
    Unknown,
}

/// The shell's own commands that change its state.
const SETTINGS: &str = ". cd eval exit export popd pushd set source trap ulimit umask unset";

impl CommandRole {
    /// The role of the command `text`. `words` is `None` if it has a pipe, a redirection or the
    /// like.
    pub fn of(text: &str, words: Option<&[ShellWord]>, context: &SuiteContext) -> Self {
        if let Some((runner, invocation)) = words.and_then(|it| find_runner(it, context)) {
            return Self::Runner(runner, invocation);
        }
        let loose: Vec<ShellWord> = text.split_whitespace().map(ShellWord::literal).collect();
        if words.is_none() && (text.contains("&&") || text.contains([';', '\n'])) {
            return Self::Unknown;
        }
        let words = words.unwrap_or(&loose);
        let assigns = |word: &ShellWord| word.text.contains("=$(") || word.text.contains("=\"$(");
        let is_setting = words.iter().all(ShellWord::is_assignment)
            || words.first().is_some_and(assigns)
            || words.first().is_some_and(|word| SETTINGS.split(' ').any(|it| it == word.program()));
        if is_setting {
            return Self::Setting;
        }
        launched(words)
            .find_map(|words| kind_of_tool(words, context))
            .map_or(Self::Unknown, Self::Tool)
    }
}

/// The kind of tool under which the languages list the command's program, if they do.
fn kind_of_tool(words: &[ShellWord], context: &SuiteContext) -> Option<TermKind> {
    let (program, args) = words.split_first()?;
    let name = tool_name(program);
    let targets = Vec::from_iter(args.iter().filter(|it| !it.is_flag() && it.text != "run"));
    let runs_check = terms(TaskRunner).contains(&name)
        && matches!(targets[..], [target] if is_name_of_check(&target.text));
    if runs_check || test_rules().filter_map(|it| it.is_check).any(|it| it(words, context)) {
        return Some(Check);
    }
    let is_named = |term: &&str| {
        let mut term = term.split(' ');
        term.next() == Some(name) && term.all(|it| args.iter().any(|word| word.text == it))
    };
    let mut kinds = [Check, Tests, Build, Cleanup, CoverageReport].into_iter();
    kinds.find(|kind| terms(*kind).iter().any(is_named))
}

/// Whether a script or a target of this name only checks: `lint`, `test:types`, `format:check`.
pub fn is_name_of_check(name: &str) -> bool {
    let checks = terms(CheckName);
    let has = |words: &[&str]| name.split([':', '-', '_']).any(|part| words.contains(&part));
    let checks_types = has(&["type", "types"]) && has(&["check", "test"]);
    (has(&checks) || checks_types) && !has(&["build", "generate"])
}
