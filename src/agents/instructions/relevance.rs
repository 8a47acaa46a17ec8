//! Ranks the instruction files by how closely they bear on a call.

use super::{InstructionFile, InstructionRequest};
use crate::config::Role;
use crate::text::globs::is_listed;
use crate::text::path::{ancestors, below, file_name, join};

/// The folders that seldom hold source, besides those whose name begins with a dot.
const FOLDERS_WITHOUT_SOURCE: &str = "doc docs documentation example examples website";

/// How closely an instruction file bears on a call. Each kind has a budget of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum InstructionRelevance {
    /// It applies to the whole project.
    Project,
    /// It applies to a path that the change touches, or that the task or the plan names. For a
    /// role that writes tests, it may also apply to the project's tests.
    Touched,
    /// It applies to another part of the project.
    Elsewhere,
}

/// The order of the files that share a budget.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum InstructionPriority {
    /// The call points to the file's folder, by a path or by its name.
    PointedTo,
    Ordinary,
    /// The folder holds documents or the settings of tools.
    WithoutSource,
}

impl InstructionRequest<'_> {
    /// The paths that the change touches, and those that the named words may stand for.
    pub(super) fn touched_paths(&self) -> Vec<String> {
        let named = self.named.iter().flat_map(|word| [join(self.prefix, word), join("", word)]);
        self.changed.iter().cloned().chain(named.flatten()).collect()
    }

    /// The file's budget and its place in it, or `None` if it does not bear on the call.
    pub(super) fn rank(
        &self,
        file: &InstructionFile,
        touched: &[String],
    ) -> Option<(InstructionRelevance, InstructionPriority)> {
        let is_above = self.is_above(&file.folder);
        if is_above && file.patterns.is_empty() {
            return Some((InstructionRelevance::Project, InstructionPriority::PointedTo));
        }
        if file.applies_to_any(touched) {
            return Some((InstructionRelevance::Touched, InstructionPriority::PointedTo));
        }
        let folder = if is_above { "" } else { below(self.prefix, &file.folder)? };
        if ancestors(folder).any(self.is_foreign) {
            return None;
        }
        let mut scopes = file.patterns.iter().map(String::as_str).chain([folder]);
        if matches!(self.role, Role::TestWriter | Role::Examiner) && scopes.any(self.is_of_tests) {
            return Some((InstructionRelevance::Touched, InstructionPriority::Ordinary));
        }
        let is_named = |word: &String| word.eq_ignore_ascii_case(file_name(&file.folder));
        let lacks_source = |it: &str| it.starts_with('.') || is_listed(FOLDERS_WITHOUT_SOURCE, it);
        let priority = if self.named.iter().any(is_named) {
            InstructionPriority::PointedTo
        } else if folder.split('/').any(lacks_source) {
            InstructionPriority::WithoutSource
        } else {
            InstructionPriority::Ordinary
        };
        Some((InstructionRelevance::Elsewhere, priority))
    }
}
