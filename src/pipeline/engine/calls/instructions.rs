//! Gathers what decides which of the repository's instructions a call gets.

use std::collections::BTreeSet;

use super::AgentCaller;
use super::prompt_input::words_like_paths;
use crate::agents::{Agent, GivenInstructions, InstructionRequest, untracked_instructions};
use crate::config::{AgentName, Role};
use crate::error::Result;
use crate::languages::files::Convention;
use crate::pipeline::State;
use crate::text::globs::is_listed;
use crate::{change, secrets, store, text};

/// The file, in a session's folder, that lists the instruction files which the session has had.
const GIVEN: &str = "instructions.json";
/// The folders of other people's code and of samples for tests, besides those of the languages.
const FOREIGN_FOLDERS: &str = "vendor vendored _vendor third_party third-party thirdparty \
                               fixture fixtures __fixtures__ testdata test-data test_data";

impl AgentCaller<'_, '_> {
    /// The instructions for a call. A session that `is_continued` gets only those that it lacks.
    pub(super) fn instructions_for(
        &self,
        role: Role,
        agent: &Agent,
        is_continued: bool,
        files_of_interest: &[String],
        state: &State,
    ) -> Result<GivenInstructions> {
        let (workspace, base) = (self.workspace, &state.start.base_tree);
        let (root, prefix) = (&workspace.root, &workspace.project.prefix);
        let tracked = self.context.instructions.files_of(workspace.repository(), base)?;
        let differences = workspace.repository().differences(base, &state.progress.tree)?;
        let changed = Vec::from_iter(differences.iter().map(|it| it.path.to_string_lossy().into()));
        let untracked = untracked_instructions(root, prefix, &tracked, &changed);
        let files: Vec<_> = tracked.iter().chain(&untracked).collect();
        let texts =
            if files.is_empty() { String::new() } else { self.texts_about_the_work(state)? };
        let named: BTreeSet<_> = words_like_paths(&texts).map(str::to_owned).collect();
        let earlier = is_continued.then(|| {
            store::read_json::<Vec<String>>(&self.session_folder(role).join(GIVEN))
                .unwrap_or_default()
        });
        let given = agent.instructions(&InstructionRequest {
            role,
            files: &files,
            root,
            prefix,
            changed: &changed,
            named: &Vec::from_iter(named),
            files_of_interest,
            is_foreign: |folder| {
                is_listed(FOREIGN_FOLDERS, folder) || Convention::InstalledFolder.includes(folder)
            },
            is_of_tests: change::names_tests,
            given_earlier: earlier.as_deref(),
        });
        Ok(GivenInstructions { text: secrets::redact(&given.text).into_owned(), ..given })
    }

    /// Notes what the role's session has been given. The call is paid for by now, and a lost note
    /// only means that the instructions are sent again.
    pub(super) fn note_instructions(&self, role: Role, given: &GivenInstructions) {
        if !given.paths.is_empty() {
            let _ = store::write_json(&self.session_folder(role).join(GIVEN), &given.paths);
        }
    }
}

/// The warning that a role may have been instructed by the change, if its CLI loads edited files.
pub(super) fn warning_about(
    given: &GivenInstructions,
    role: Role,
    agent: &AgentName,
) -> Option<String> {
    let files = text::printable(&text::enumeration(&given.edited_and_loaded, 3));
    let warning = format!(
        "the change edits {files}, which {agent} loads by itself, so the {role} may follow the new text"
    );
    (!given.edited_and_loaded.is_empty()).then_some(warning)
}
