//! Whether a suite's program is there, which is worth knowing before anything is run.

use crate::error::{Error, Result};
use crate::runner::{Script, Site, Suite, Tree, environment, javascript, shell};

const SHELL_WORDS: &[&str] = &["!", ".", ":", "cd", "command", "eval", "exec", "exit", "time"];

impl Suite {
    /// A usage error that says what to install, if the suite's program is missing.
    pub fn check_installed(&self, site: &Site) -> Result<()> {
        check(site, self)
    }
}

fn check(site: &Site, suite: &Suite) -> Result<()> {
    let tree = Tree::new(site.root, &suite.dir);
    let Some(program) = first_program(suite, &tree) else { return Ok(()) };
    if environment::for_tests(site, &tree).find_program(&program, &tree.working_dir()).is_some() {
        return Ok(());
    }
    let fix = match program.as_str() {
        "python" => "write `python3` in the command, or install Python".into(),
        "pytest" => "install pytest and the project's dependencies in its .venv".into(),
        name if name != "node" && javascript::LANGUAGE.has_runner(&suite.runner) => {
            "install the project's dependencies, or set workspace.setup to `npm ci` or its like"
                .into()
        }
        _ => format!("install `{program}`"),
    };
    let place = if suite.dir.is_empty() { String::new() } else { format!(" in {}", suite.dir) };
    Err(Error::usage(
        format!("cannot run the tests{place} with `{}`: `{program}` was not found", suite.command),
        format!("{fix}; to test in another way, set tests.command in karajan.toml"),
    ))
}

/// `None` where only running the command can tell: an earlier part of it may install the program.
fn first_program(suite: &Suite, tree: &Tree) -> Option<String> {
    let words = match Script::parse(&suite.command, tree).parts().into_iter().next() {
        Some(part) => (!part.plan.prepares()).then_some(part.invocation.launcher)?,
        None => shell::words(&suite.command)?,
    };
    // Words that the shell must expand or run by itself, and a new PATH, leave it open too.
    let word = words.iter().find(|word| !word.is_assignment() || word.text.starts_with("PATH="))?;
    let is_plain = !word.text.contains(['$', '~', '*', '=']) && !SHELL_WORDS.contains(&&*word.text);
    is_plain.then(|| word.text.clone())
}
