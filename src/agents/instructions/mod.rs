//! Gives every agent the repository's instructions, such as those in `AGENTS.md`, exactly once.
//!
//! Start at [`Agent::instructions`]. `discovery` finds the files that `files` describes, `loading`
//! says which of them a CLI loads by itself, `relevance` ranks the rest, and `selection` words them
//! for the prompt.

mod discovery;
mod files;
mod loading;
mod relevance;
mod sections;
mod selection;
#[cfg(test)]
mod tests;

use std::path::Path;

use tracing::debug;

pub use self::discovery::{InstructionCache, untracked_instructions};
pub use self::files::InstructionFile;
pub(super) use self::loading::{CliStart, InstructionLoading, LoadingQuery, OwnLoading};
use self::selection::InstructionSelection;
use super::Agent;
use crate::config::Role;
use crate::text::path::below;

/// The circumstances of one call that decide which instructions it gets. Every path in a list
/// starts at the repository's root.
pub struct InstructionRequest<'a> {
    pub role: Role,
    /// The instruction files, as they were when the run began.
    pub files: &'a [&'a InstructionFile],
    /// The root of the workspace.
    pub root: &'a Path,
    /// The project's folder, in which the agent starts.
    pub prefix: &'a str,
    /// The paths that the change has added, edited or removed.
    pub changed: &'a [String],
    /// The words of the task, the plan, the design and the research that may be paths.
    pub named: &'a [String],
    /// The files that the call points out to the agent.
    pub files_of_interest: &'a [String],
    /// Whether a folder with this path holds other people's code, or samples for tests.
    pub is_foreign: fn(&str) -> bool,
    /// Whether a folder or a glob, from the project's folder, is one of tests.
    pub is_of_tests: fn(&str) -> bool,
    /// The `paths` that the session was given in its earlier calls, if it is continued.
    pub given_earlier: Option<&'a [String]>,
}

/// The repository's instructions for one call, by the way in which they reach the model.
#[derive(Debug, Default)]
pub struct GivenInstructions {
    /// The section for the prompt. It is empty if there is nothing to say.
    pub text: String,
    /// The files that the session has been given in prompts, this one included.
    pub paths: Vec<String>,
    /// The files that the CLI would load half-way, and so is told to load at its start.
    pub preloaded: Vec<String>,
    /// The instruction files of the agent's folder and those above it, old and new. A CLI that can
    /// be kept from loading them is.
    pub withheld: Vec<String>,
    /// For a reading role, the files that the change edits and that the CLI would load by itself.
    pub edited_and_loaded: Vec<String>,
}

impl GivenInstructions {
    /// The message with the instructions after its first line, which names the role. The role's own
    /// rules and the form of its reply then come last.
    pub fn put_into(&self, message: &str) -> String {
        if self.text.is_empty() {
            return message.to_owned();
        }
        let (first_line, rest) = message.split_once('\n').unwrap_or(("", message));
        format!("{first_line}\n\n{}\n\n## Your work\n\n{}", self.text, rest.trim_start())
    }
}

impl Agent {
    /// Decides which of the repository's instructions this agent gets in a call, and how.
    pub fn instructions(&self, request: &InstructionRequest) -> GivenInstructions {
        let edited = request.edited_files();
        if request.files.is_empty() && edited.is_empty() {
            return GivenInstructions::default();
        }
        let own = self.own_loading(request);
        let mut given = InstructionSelection::new(request, &own).finish(&edited);
        let paths =
            request.files.iter().flat_map(|it| it.own_paths().map(|path| (path, &*it.folder)));
        let added = edited.iter().filter_map(|it| Some((&**it, files::folder_of(it)?)));
        let above = paths.chain(added).filter(|(_, folder)| request.is_above(folder));
        given.withheld = above.map(|(path, _)| path.to_owned()).collect();
        debug!(
            in_prompt = ?given.paths, preloaded = ?given.preloaded, by_itself = ?own.at_start,
            "the repository's instructions for {}", self.name
        );
        if !request.role.edits_files() {
            let loaded = own.at_start.into_iter().chain(own.on_reading);
            given.edited_and_loaded = loaded.filter(|it| request.is_edited(it)).collect();
        }
        given
    }
}

impl InstructionRequest<'_> {
    /// Whether the folder is the agent's own, or one above it.
    fn is_above(&self, folder: &str) -> bool {
        below(folder, self.prefix).is_some()
    }

    /// The changed paths that hold instructions, or did when the run began.
    fn edited_files(&self) -> Vec<String> {
        let holds_instructions = |path: &&String| {
            files::folder_of(path).is_some()
                || self.files.iter().any(|it| it.texts.iter().any(|text| text.path == **path))
        };
        self.changed.iter().filter(holds_instructions).cloned().collect()
    }

    /// Whether the change has touched the instruction file, or one that it links to or imports.
    pub(super) fn is_edited(&self, path: &str) -> bool {
        let file = self.files.iter().find(|it| it.path == path);
        let mut paths = file.into_iter().flat_map(|it| &it.texts).map(|it| &*it.path).chain([path]);
        paths.any(|path| self.changed.iter().any(|it| it == path))
    }
}
