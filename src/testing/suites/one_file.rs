//! The command with which a writing role runs one test file of a suite.

use std::collections::BTreeSet;

use super::script::TestScript;
use crate::languages::{Suite, for_tests};
use crate::runner::{ScriptAction, SuiteContext, shell};

/// The command for each of the suite's runners that can run one file, as it is typed in the
/// `project` folder. Each is in backticks, and is followed by what its placeholder stands for.
pub fn one_file_commands(suite: &Suite, project: &SuiteContext) -> Vec<String> {
    let context = for_tests(project, &suite.dir);
    let script = suite.can_select().then(|| TestScript::parse(&suite.command, &context));
    let mut commands = Vec::new();
    for mut part in script.iter().flat_map(TestScript::parts) {
        let Some(meaning) = (part.runner.one_file)(&mut part.invocation, &context) else {
            tracing::debug!("`{}` cannot be narrowed to one file", suite.command);
            continue;
        };
        let before = part.plan.commands.iter().take_while(|it| it.0 != ScriptAction::Runner);
        let needed = before.filter(|it| it.0 == ScriptAction::Prepare);
        let needed: Vec<String> = needed.map(|(_, text)| text.trim().to_owned()).collect();
        let runner = shell::spell(&[part.invocation.launcher, part.invocation.args].concat());
        let steps = [path_settings(&needed, &context, project), needed, vec![runner]].concat();
        let command = Suite { command: steps.join(" && "), ..suite.clone() };
        let line = format!("`{}`, where {meaning}", command.typed_from(&project.dir));
        if !commands.contains(&line) {
            commands.push(line);
        }
    }
    commands
}

/// The commands that put the programs of a script's `steps` on the `PATH`, where only the package
/// manager would find them.
fn path_settings(steps: &[String], tests: &SuiteContext, agent: &SuiteContext) -> Vec<String> {
    let (root, dir) = (tests.absolute(""), tests.working_dir());
    let folder_of = |step: &String| {
        let program = shell::words(step)?.into_iter().find(|word| !word.is_assignment())?.text;
        let found = tests.env.find_program(&program, &dir)?;
        let inside = found.parent()?.strip_prefix(&root).ok()?.to_str()?;
        let upwards = "../".repeat(tests.dir.split_terminator('/').count());
        let folder = shell_words::quote(&format!("{upwards}{inside}")).into_owned();
        (agent.env.find_program(&program, &dir).as_ref() != Some(&found)).then_some(folder)
    };
    let folders: BTreeSet<String> = steps.iter().filter_map(folder_of).collect();
    folders.iter().map(|folder| format!("export PATH=\"$PWD\"/{folder}:\"$PATH\"")).collect()
}
