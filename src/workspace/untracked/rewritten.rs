//! Tracked files that the base's own tests rewrite, and whether an edit of such a file came from
//! the tests or from an agent.

use std::ops::Range;
use std::path::{Path, PathBuf};

use similar::{Algorithm, DiffTag};

use crate::error::Result;
use crate::store::write_atomically;
use crate::workspace::Workspace;
use crate::workspace::files::paths_under;
use crate::workspace::worktree::scan::Scan;

/// The folder with a copy of each rewritten file as the base's tests left it.
const SAMPLES: &str = "rewritten";
/// The folder with an empty file for each path at which a snapshot left out an edit that may have
/// been an agent's.
const LEFT_OUT: &str = "left-out";
/// The most lines that are compared one by one. More could take seconds.
const MOST_LINES: usize = 4000;

/// Who made an edit, as far as its content tells.
#[derive(Debug, PartialEq, Eq)]
enum EditAuthor {
    /// It is what the tests wrote on the base, but for numbers such as the time.
    Tests,
    /// It is something else, but only in lines that the tests overwrite.
    ProbablyTests,
    /// It changes lines that the tests do not write.
    Agent,
}

impl Workspace {
    /// Records the tracked files that are modified now as ones that the base's tests rewrite.
    /// Returns whether there were any.
    pub(super) fn note_rewritten_files(&mut self, scan: &Scan) -> Result<bool> {
        let mut found_any = false;
        for path in self.git.without_untouched(scan.modified.clone())? {
            if self.root.join(&path).is_dir() || path.to_str().is_none() {
                continue;
            }
            let content = self.files().read(&path).unwrap_or_default();
            self.note_rewritten_file(&path, &content)?;
            found_any = true;
        }
        Ok(found_any)
    }

    /// Records that the base's tests rewrite the tracked file at `path`, and leave it as `sample`.
    pub fn note_rewritten_file(&mut self, path: &Path, sample: &[u8]) -> Result<()> {
        write_atomically(&self.sample_of(path), sample)?;
        self.untracked.rewritten.insert(path.into());
        Ok(())
    }

    /// The tracked files that the base's tests rewrite, each as they left it.
    pub fn rewritten_files(&self) -> impl Iterator<Item = (&Path, Vec<u8>)> {
        self.untracked.rewritten.iter().map(|path| (path.as_path(), read(&self.sample_of(path))))
    }

    fn sample_of(&self, path: &Path) -> PathBuf {
        self.location.dir.join(SAMPLES).join(path)
    }

    /// Whether running the tests explains how the tracked file at `path` was modified.
    pub(in crate::workspace) fn is_rewritten_by_tests(&self, path: &Path) -> Result<bool> {
        let Some(base) = self.base().filter(|_| self.untracked.rewritten.contains(path)) else {
            return Ok(false);
        };
        let old = self.repository().file_in(base, &path.to_string_lossy())?.unwrap_or_default();
        let sample = read(&self.sample_of(path));
        let author = author(&old, &sample, &self.files().read(path).unwrap_or_default());
        if author == EditAuthor::ProbablyTests {
            write_atomically(&self.location.dir.join(LEFT_OUT).join(path), std::io::empty())?;
        }
        Ok(author != EditAuthor::Agent)
    }

    /// The files of which a snapshot left out an edit that the tests may not have made.
    pub fn edits_left_out(&self) -> Vec<PathBuf> {
        let top = self.location.dir.join(LEFT_OUT);
        let mut paths = paths_under(&top, &top);
        paths.sort();
        paths
    }
}

/// The content of a file, or nothing if it is gone.
fn read(file: &Path) -> Vec<u8> {
    std::fs::read(file).unwrap_or_default()
}

/// Who changed `old` to `new`, given that the base's tests changed it to `sample`.
fn author(old: &[u8], sample: &[u8], new: &[u8]) -> EditAuthor {
    let theirs = edited_lines(old, sample);
    let is_theirs =
        |edit: &Range<usize>| theirs.iter().any(|it| it.start <= edit.start && edit.end <= it.end);
    if !(old.contains(&0) || edited_lines(old, new).iter().all(is_theirs)) {
        EditAuthor::Agent
    } else if without_numbers(sample).eq(without_numbers(new)) {
        EditAuthor::Tests
    } else {
        EditAuthor::ProbablyTests
    }
}

/// The words and what is between them, with each word that has a digit left empty.
fn without_numbers(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    let pieces = content.chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric());
    pieces.map(|piece| if piece.iter().any(u8::is_ascii_digit) { &[] } else { piece })
}

/// The ranges of `old`'s lines that `new` replaces. An insertion is an empty range.
fn edited_lines(old: &[u8], new: &[u8]) -> Vec<Range<usize>> {
    let [old, new] = [old, new].map(|it| it.split_inclusive(|it| *it == b'\n').collect::<Vec<_>>());
    if old.len() + new.len() > MOST_LINES {
        let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
        let all = start..old.len() - ends.take_while(|(a, b)| a == b).count();
        return vec![all];
    }
    let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    steps.iter().filter(|step| step.tag() != DiffTag::Equal).map(|step| step.old_range()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_outside_the_lines_that_the_tests_write_is_the_agents() {
        let author =
            |new: &str| author(b"# A\nran: never\nend\n", b"# A\nran: 1.5\nend\n", new.as_bytes());
        assert_eq!(author("# A\nran: 22.75\nend\n"), EditAuthor::Tests);
        assert_eq!(author("# A\nran: twice\nor so\nend\n"), EditAuthor::ProbablyTests);
        assert_eq!(author("# B\nran: 2.5\nend\n"), EditAuthor::Agent);
        assert_eq!(author("# A\nran: never\nend\nmore\n"), EditAuthor::Agent);
    }
}
