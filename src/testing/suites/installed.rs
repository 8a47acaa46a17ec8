//! Checks that a suite's program is installed, which is worth knowing before anything is run.

use super::script::TestScript;
use crate::error::{Error, Result};
use crate::languages::{Suite, for_tests, test_rules};
use crate::runner::{SuiteContext, shell};

/// The words that the shell handles by itself, and that need no program.
const SHELL_WORDS: &[&str] = &["!", ".", ":", "cd", "command", "eval", "exec", "exit", "time"];

/// Fails with a usage error that says what to install, if the suite's program is missing.
pub fn check_installed(suite: &Suite, checkout: &SuiteContext) -> Result<()> {
    let context = for_tests(checkout, &suite.dir);
    let missing = first_program(suite, &context).filter(|program| !context.has_program(program));
    let Some(program) = missing else { return Ok(()) };
    let hint = test_rules().find_map(|it| it.install_hint?(&program, &suite.runner));
    let fix = hint.map_or_else(|| format!("install `{program}`"), String::from);
    let place = if suite.dir.is_empty() { String::new() } else { format!(" in {}", suite.dir) };
    Err(Error::usage(
        format!("cannot run the tests{place} with `{}`: `{program}` was not found", suite.command),
        format!("{fix}; to test in another way, set tests.command in karajan.toml"),
    ))
}

/// The program that the suite starts, or `None` where only running the command can tell. For
/// example, an earlier part of the command may install it.
fn first_program(suite: &Suite, context: &SuiteContext) -> Option<String> {
    let words = match TestScript::parse(&suite.command, context).parts().into_iter().next() {
        Some(part) => (!part.plan.prepares()).then_some(part.invocation.launcher)?,
        None => shell::words(&suite.command)?,
    };
    // The program is also unknown if the command sets PATH, or begins with a word that the shell
    // expands or runs itself.
    let word = words.iter().find(|word| !word.is_assignment() || word.text.starts_with("PATH="))?;
    let is_plain = !word.text.contains(['$', '~', '*', '=']) && !SHELL_WORDS.contains(&&*word.text);
    is_plain.then(|| word.text.clone())
}
