//! The gates for the conflicts of a `sync`: none may be left, and resolving one in a frozen file
//! must not cost either side a test.

use std::collections::HashSet;
use std::path::PathBuf;

use tracing::debug;

use super::Engine;
use crate::change::{Change, ChangedFile, Version};
use crate::config::Role;
use crate::error::Result;
use crate::limits::LARGEST_TEXT;
use crate::pipeline::{RunParent, State, SyncPlan};
use crate::proof::{Fault, Objection};
use crate::text;
use crate::workspace::{CommitId, Difference, TreeEdit, TreeEntry, TreeId};

/// The line between the two sides of a conflict.
const SEPARATOR: &[u8] = b"=======";

impl Engine<'_, '_> {
    /// An objection, if the newest attempt still has a conflict of the run's merge. No test would
    /// notice one in a changelog.
    pub(super) fn unresolved_conflicts(&self, state: &State) -> Result<Option<Objection>> {
        let Some(parent @ RunParent { sync: Some(plan), .. }) = state.start.parent.as_deref()
        else {
            return Ok(None);
        };
        if !plan.has_conflicts() {
            return Ok(None);
        }
        let (repository, mut files) = (self.builder.workspace.repository(), Vec::new());
        for file in repository.differences(&state.start.base_tree, &state.progress.tree)? {
            if file.new.is_some() && self.is_unresolved(&file, parent, plan)? {
                files.push(file.path.display().to_string());
            }
        }
        let detail =
            "Remove every marker, and every file whose name git has given a `~` and an id.";
        let object = || Objection::new(Fault::Conflict, text::enumeration(&files, 10), detail);
        Ok((!files.is_empty()).then(object))
    }

    fn is_unresolved(
        &self,
        file: &Difference,
        parent: &RunParent,
        plan: &SyncPlan,
    ) -> Result<bool> {
        let (repository, path) = (self.builder.workspace.repository(), file.path.to_string_lossy());
        let is_listed = plan.conflicts.iter().any(|it| *it == path);
        let content = self.content(&file.new, if is_listed { usize::MAX } else { LARGEST_TEXT })?;
        if has_markers(&content, &plan.labels)
            || plan.labels.iter().any(|label| path.contains(&format!("~{label}")))
        {
            return Ok(true);
        }
        if !is_listed {
            return Ok(false);
        }
        // The same line underlines a heading in some documents.
        let count = |content: &[u8]| lines(content).filter(|it| is_separator(it)).count();
        let mut known = count(&self.content(&file.old, usize::MAX)?);
        for head in &parent.heads {
            let version = repository.file_in(&repository.tree_of(head)?, &path)?;
            known += count(&version.unwrap_or_default());
        }
        Ok(count(&content) > known)
    }

    /// The tree that the frozen files of `tree` are compared with. A file in conflict is taken as
    /// `tree` has it, if that only adds to each of the two sides.
    pub(super) fn frozen_tree_for(&self, tree: &TreeId, state: &State) -> Result<TreeId> {
        let (workspace, frozen) = (&self.builder.workspace, &state.progress.work.frozen_tree);
        let Some(plan) = state.sync_plan().filter(|plan| plan.has_conflicts()) else {
            return Ok(frozen.clone());
        };
        let repository = workspace.repository();
        let (mut resolved, mut sides): (Vec<TreeEdit>, [Vec<TreeEdit>; 2]) = Default::default();
        let mut unfinished = Vec::new();
        for Difference { path, old, new, .. } in repository.differences(frozen, tree)? {
            let content = self.content(&old, LARGEST_TEXT)?;
            if !has_markers(&content, &plan.labels) {
                continue;
            }
            // No ruling is needed on a file that is sent back for its markers.
            if has_markers(&self.content(&new, LARGEST_TEXT)?, &plan.labels) {
                unfinished.push((path, new));
                continue;
            }
            for (edits, side) in sides.iter_mut().zip(sides_of(&content, &plan.labels)) {
                edits.push((path.clone(), Some(repository.store_file(side, old.as_ref())?)));
            }
            resolved.push((path, new));
        }
        let from_side = |edits| self.changes.between(&workspace.edit_tree(frozen, edits)?, tree);
        let (ours, theirs) = (from_side(&sides[0])?, from_side(&sides[1])?);
        let altered: HashSet<PathBuf> =
            altered_files(&ours, &theirs).chain(altered_files(&theirs, &ours)).collect();
        debug!("{} conflicts are resolved, and these need a ruling: {altered:?}", resolved.len());
        resolved.retain(|(path, _)| !altered.contains(path));
        workspace.edit_tree(frozen, &[resolved, unfinished].concat())
    }

    /// The content of an entry. It is empty if there is none, or if it has more than `limit` bytes.
    fn content(&self, entry: &Option<TreeEntry>, limit: usize) -> Result<Vec<u8>> {
        let entries = Vec::from_iter(entry);
        let contents = self.builder.workspace.repository().contents(&entries, limit)?;
        Ok(contents.into_iter().flatten().next().unwrap_or_default())
    }
}

/// The frozen files in which the resolution does more to one side than add tests, or add the lines
/// of the `other` side.
fn altered_files<'c>(side: &'c Change, other: &'c Change) -> impl Iterator<Item = PathBuf> + 'c {
    let is_union = |file: &ChangedFile| {
        let others =
            other.file(&file.path).map_or(file.new_text(), |it| Version::text_of(it.old.as_ref()));
        let known: HashSet<&str> = others.lines().chain([""]).collect();
        file.new.is_some()
            && file.hunks.iter().all(|hunk| hunk.old.is_empty())
            && file.added_text().all(|(_, line)| known.contains(line))
    };
    let frozen = side.frozen_edits(Role::Coder, true).into_iter();
    frozen.filter(move |file| !is_union(file)).map(|file| file.exact_path().to_owned())
}

fn lines(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    content.split_inclusive(|&byte| byte == b'\n')
}

fn is_separator(line: &[u8]) -> bool {
    line.trim_ascii_end() == SEPARATOR
}

/// Whether the line is a run of `symbol`, and then one of the labels.
fn is_marker(line: &[u8], symbol: u8, labels: &[CommitId]) -> bool {
    let length = line.iter().take_while(|&&byte| byte == symbol).count();
    let has_label = |label: &CommitId| line[length..].starts_with(format!(" {label}").as_bytes());
    length > 0 && labels.iter().any(has_label)
}

fn has_markers(content: &[u8], labels: &[CommitId]) -> bool {
    lines(content).any(|line| is_marker(line, b'<', labels) || is_marker(line, b'>', labels))
}

/// The file with the first side of each conflict, and with the second.
fn sides_of(content: &[u8], labels: &[CommitId]) -> [Vec<u8>; 2] {
    let (mut sides, mut within) = ([Vec::new(), Vec::new()], None);
    for line in lines(content) {
        match within {
            _ if is_marker(line, b'<', labels) => within = Some(0),
            _ if is_marker(line, b'>', labels) => within = None,
            Some(0) if is_separator(line) => within = Some(1),
            Some(side) => sides[side].extend(line),
            None => sides.iter_mut().for_each(|side| side.extend(line)),
        }
    }
    sides
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_runs_own_markers_count_whatever_the_line_ending() {
        let labels: Vec<CommitId> = serde_json::from_str(r#"["abc", "def"]"#).unwrap();
        let content = b"a\r\n<<<<<<< abc:old\r\nb\r\n=======\r\nc\r\n>>>>>>> def\r\n=======\r\n";
        assert!(has_markers(content, &labels));
        let sides = sides_of(content, &labels).map(|it| String::from_utf8(it).unwrap());
        assert_eq!(sides, ["a\r\nb\r\n=======\r\n", "a\r\nc\r\n=======\r\n"]);
        assert!(!has_markers(b"<<<<<<< HEAD\na\n=======\n>>>>>>> main\n", &labels));
    }
}
