//! The environment in which a project's own tools run, as tests or as checks.

use std::path::Path;

use super::files::Convention;
use super::test_rules;
use crate::process::Environment;
use crate::runner::SuiteContext;

/// Turns off colours and downloads, and adds the programs that a package script would find in the
/// folder `dir` of the checkout at `root`.
pub fn prepare_for_tools(env: &mut Environment, root: &Path, dir: &Path) {
    env.set("NO_COLOR", "1");
    env.remove("CLICOLOR_FORCE");
    env.remove("FORCE_COLOR");
    for (name, value) in Convention::CheckVariable.entries().filter_map(|it| it.split_once('=')) {
        env.set(name, value);
    }
    for programs in Convention::ProgramFolder.entries() {
        env.prepend_path(dir.ancestors().map(|folder| root.join(folder).join(programs)));
    }
}

/// The context for running a suite in the folder `dir`, with every language's variables for tests.
pub fn for_tests(checkout: &SuiteContext, dir: &str) -> SuiteContext {
    let mut context = checkout.at(dir);
    prepare_for_tools(&mut context.env, &checkout.absolute(""), Path::new(dir));
    context.env.set("CI", "true");
    test_rules().filter_map(|it| it.prepare_environment).for_each(|it| it(&mut context));
    context
}
