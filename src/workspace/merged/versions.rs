//! The versions that files have had in a branch, and the search for a file's change among them.

use std::collections::HashMap;
use std::io::BufRead;
use std::path::PathBuf;
use std::rc::Rc;

use super::graph::CommitGraph;
use super::lines::{LineEdit, LineTally};
use crate::error::Result;
use crate::limits::LARGEST_TEXT;
use crate::workspace::repository::plumbing::read_differences;
use crate::workspace::{Difference, Repository, TreeEntry};

/// What a branch's history says of one file's part of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FileEvidence {
    Present,
    Absent,
    /// The file has gained the same lines in other places, or cannot be compared by its lines.
    Unclear,
}

/// What some commits did to each file.
pub(super) struct BranchVersions<'a> {
    repository: &'a Repository,
    /// Each file's differences from the first parent, with the commit's position, oldest first.
    by_path: HashMap<PathBuf, Vec<(usize, Difference)>>,
    /// The lines that a commit added to a file and removed from it, once they have been needed.
    tallies: HashMap<(usize, PathBuf), Rc<LineTally>>,
}

impl<'a> BranchVersions<'a> {
    /// Compares each of these commits of the graph with its first parent.
    pub fn read(
        repository: &'a Repository,
        graph: &CommitGraph,
        commits: impl Iterator<Item = usize>,
    ) -> Result<Self> {
        let mut is_wanted = vec![false; graph.commits.len()];
        commits.for_each(|it| is_wanted[it] = true);
        let (mut input, mut positions) = (String::new(), HashMap::new());
        for (position, commit) in graph.commits.iter().enumerate().filter(|it| is_wanted[it.0]) {
            input.extend(commit.first_parent.iter().map(|it| format!("{} {it}\n", commit.id)));
            positions.insert(commit.id.as_bytes(), position);
        }
        let mut versions = Self { repository, by_path: HashMap::new(), tallies: HashMap::new() };
        if input.is_empty() {
            return Ok(versions);
        }
        let args = ["diff-tree", "--stdin", "-r", "-z", "--no-renames", "--ignore-submodules=none"];
        let listing = repository.git.feed(&args, input.as_bytes())?;
        let (mut rest, mut id) = (&listing[..], Vec::new());
        while rest.read_until(0, &mut id)? > 0 {
            let position = positions.get(&id[..id.len() - 1]);
            for difference in read_differences(&mut rest)? {
                let list = versions.by_path.entry(difference.path.clone()).or_default();
                list.extend(position.map(|&it| (it, difference)));
            }
            id.clear();
        }
        Ok(versions)
    }

    /// Whether any of the `commits`, which are sorted, changed the file.
    pub fn is_touched(&self, change: &Difference, commits: &[usize]) -> bool {
        self.within(change, commits).next().is_some()
    }

    /// Looks for the file's `change` in the `commits`. It may have arrived in several of them, as
    /// after a rebase, and together with other edits.
    pub fn weigh(&mut self, change: &Difference, commits: &[usize]) -> Result<FileEvidence> {
        if self.within(change, commits).any(|(_, it)| it.new == change.new) {
            return Ok(FileEvidence::Present);
        }
        let Some([old, new]) = self.texts(change)? else { return Ok(FileEvidence::Unclear) };
        let tally = LineTally::between(&old, &new);
        if change.new.is_none() || tally.is_empty() {
            return Ok(if tally.is_empty() { FileEvidence::Unclear } else { FileEvidence::Absent });
        }
        let (mut missing, mut evidence) = (tally.distinctive_lines(), FileEvidence::Absent);
        let versions: Vec<_> = self.within(change, commits).cloned().collect();
        let mut edit = None;
        for (position, version) in versions {
            let its_tally = self.tally_of(position, &version)?;
            missing.retain(|line| !its_tally.has(line));
            if missing.is_empty() && its_tally.overlaps(&tally) {
                evidence = FileEvidence::Unclear;
                let edit = edit.get_or_insert_with(|| LineEdit::between(&old, &new));
                if self.texts(&version)?.is_some_and(|[_, text]| edit.is_in(&text)) {
                    return Ok(FileEvidence::Present);
                }
            }
        }
        Ok(evidence)
    }

    fn within<'s>(
        &'s self,
        change: &Difference,
        commits: &'s [usize],
    ) -> impl Iterator<Item = &'s (usize, Difference)> + use<'s> {
        let versions = self.by_path.get(&change.path).into_iter().flatten();
        versions.filter(|(position, _)| commits.binary_search(position).is_ok())
    }

    fn tally_of(&mut self, position: usize, version: &Difference) -> Result<Rc<LineTally>> {
        let key = (position, version.path.clone());
        if let Some(known) = self.tallies.get(&key) {
            return Ok(known.clone());
        }
        let tally = self.texts(version)?.map(|[old, new]| LineTally::between(&old, &new));
        Ok(self.tallies.entry(key).or_insert(Rc::new(tally.unwrap_or_default())).clone())
    }

    /// The old and the new text, where a missing file is empty. It is `None` if either is too large,
    /// or is a submodule.
    fn texts(&self, difference: &Difference) -> Result<Option<[String; 2]>> {
        let text = |entry: &Option<TreeEntry>| -> Result<Option<String>> {
            let Some(entry) = entry else { return Ok(Some(String::new())) };
            let content = self.repository.contents(&[entry], LARGEST_TEXT)?.pop().flatten();
            // Escaping keeps apart the bytes that are not UTF-8, which a lossy reading would not.
            let escaped = |bytes: &[u8]| bytes.escape_ascii().to_string().replace("\\n", "\n");
            Ok(content.map(|it| String::from_utf8(it).unwrap_or_else(|it| escaped(it.as_bytes()))))
        };
        Ok(text(&difference.old)?.zip(text(&difference.new)?).map(Into::into))
    }
}
