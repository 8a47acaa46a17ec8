//! Whether a suite's program is there, which is worth knowing before anything is run.

use super::script::TestScript;
use crate::error::{Error, Result};
use crate::languages::{Suite, for_tests, test_rules};
use crate::runner::{SuiteContext, shell};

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

/// `None` where only running the command can tell: an earlier part of it may install the program.
fn first_program(suite: &Suite, context: &SuiteContext) -> Option<String> {
    let words = match TestScript::parse(&suite.command, context).parts().into_iter().next() {
        Some(part) => (!part.plan.prepares()).then_some(part.invocation.launcher)?,
        None => shell::words(&suite.command)?,
    };
    // Words that the shell must expand or run by itself, and a new PATH, leave it open too.
    let word = words.iter().find(|word| !word.is_assignment() || word.text.starts_with("PATH="))?;
    let is_plain = !word.text.contains(['$', '~', '*', '=']) && !SHELL_WORDS.contains(&&*word.text);
    is_plain.then(|| word.text.clone())
}
