//! A new project, which has no code yet, and whose first tests choose the test runner.

use super::Engine;
use crate::building::ProgressSink;
use crate::change::{ChangedFile, has_code};
use crate::config::Role;
use crate::error::{Error, Result};
use crate::judge::TreeResults;
use crate::languages::{Suite, test_rules};
use crate::pipeline::{Event, State};
use crate::proof::{FailingTest, Fault, Objection, RedPreview};
use crate::workspace::{Repository, TreeId};

const NEEDS_MANIFEST: &str = "No test runner finds this file yet. Add the manifest that it needs.";
const NO_RUNNER: &str = "No test runner that Karajan knows finds these tests. Give them the names, \
                         the place and the manifest that such a runner expects.";

/// Fails for a tree in which no test runner was found, unless it is a new project. Where there is
/// code, there may be tests that Karajan cannot see, and that a change could break.
pub fn check_is_new_project(repository: &Repository, tree: &TreeId) -> Result<()> {
    if !has_code(repository, tree)? {
        return Ok(());
    }
    Err(Error::usage(
        "found no test runner in this project",
        "set tests.command in karajan.toml; for a change with no code in it, pass `--route chore`",
    ))
}

impl Engine<'_, '_> {
    /// Whether these edits of frozen files only give a new project its first settings. There is
    /// nothing yet that they could loosen, so they need no arbiter. For the coder that holds only
    /// until there are tests, as in a first step that sets the project up.
    pub(super) fn only_sets_project_up(
        &self,
        role: Role,
        edits: &[&ChangedFile],
        state: &State,
    ) -> Result<bool> {
        let (repository, base) = (self.builder.workspace.repository(), state.tip().1);
        if role != Role::TestWriter && state.progress.last_agents.contains_key(&Role::TestWriter) {
            return Ok(false);
        }
        for file in edits {
            if repository.has_path(base, file.exact_path())? {
                return Ok(false);
            }
        }
        Ok(!has_code(repository, base)?)
    }

    /// Records the runner that the tests of `tree` choose, if there was none `before`. If no runner
    /// can run them, returns what to report in place of the preview of red.
    pub(super) fn note_chosen_runner(
        &mut self,
        tree: &TreeId,
        before: &TreeResults,
        state: &State,
        sink: &mut ProgressSink,
    ) -> Result<Option<RedPreview>> {
        if !before.suites.is_empty() && !state.test_commands.is_empty() {
            return Ok(None);
        }
        self.builder.workspace.restore(tree)?;
        let after = self.new_judge(sink).suites_after(before);
        self.record_runner(&after.suites, state)?;
        let files = self.changes.between(state.step_base(), tree)?.test_files();
        if !after.suites.is_empty() || files.is_empty() {
            return Ok(None);
        }
        let is_known =
            |path: &&String| test_rules().any(|it| !it.runners.is_empty() && it.owns(path));
        let lacks_manifest = |path| FailingTest::new(Fault::DoesNotLoad, path, NEEDS_MANIFEST);
        let mut preview = RedPreview::default();
        match after.unchecked.first() {
            Some(missing) => {
                preview.objections.push(Objection::new(Fault::Incomplete, "", missing.to_string()))
            }
            // The coder can add the manifest, and the proof then looks for red with it.
            None => preview.failing_tests.extend(files.iter().filter(is_known).map(lacks_manifest)),
        }
        if preview.failing_tests.is_empty() && preview.objections.is_empty() {
            preview.objections.push(Objection::new(Fault::NoTests, files.join(", "), NO_RUNNER));
        }
        tracing::debug!("no runner can run the project's first tests yet");
        Ok(Some(preview))
    }

    /// Records how the tests are run from now on, so that the later roles are told.
    pub(super) fn record_runner(&self, suites: &[Suite], state: &State) -> Result<()> {
        let project = &self.context.project.prefix;
        let commands: Vec<String> = suites.iter().map(|suite| suite.typed_from(project)).collect();
        if commands == state.test_commands {
            return Ok(());
        }
        let one_file_commands = self.one_file_commands(suites);
        self.recorder.record(Event::RunnerChosen { commands, one_file_commands })
    }
}
