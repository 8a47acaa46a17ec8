//! Reads and writes an index, through which a working tree becomes a git tree.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::git::{Git, fields, to_path};
use crate::error::Result;
use crate::limits::LARGEST_TEXT;
use crate::store::Confined;
use crate::workspace::files::have_same_content;
use crate::workspace::{TreeEntry, TreeId};

/// What an index holds at one path, with its flags.
pub struct IndexEntry {
    pub entry: TreeEntry,
    /// Whether it is one side of a merge conflict.
    pub is_unmerged: bool,
    /// Whether it has the skip-worktree flag, so that being missing does not make it deleted.
    pub is_skipped: bool,
    /// Whether git does not compare it with its file: it has the skip-worktree or assume-unchanged
    /// flag, or is unmerged.
    pub is_hidden: bool,
}

impl Git {
    /// The entries of the index, in its order. An unmerged path has one for each side.
    pub fn entries(&self) -> Result<Vec<(PathBuf, IndexEntry)>> {
        let read = |line: &[u8]| {
            let mut words = line.splitn(5, |byte| b" \t".contains(byte));
            let mut word = || str::from_utf8(words.next()?).ok();
            let (tag, entry, stage) = (word()?, TreeEntry::listed(word()?, word()?)?, word()?);
            let (is_skipped, is_hidden) = (tag.eq_ignore_ascii_case("S"), tag != "H");
            let found = IndexEntry { entry, is_unmerged: stage != "0", is_skipped, is_hidden };
            Some((to_path(words.next()?), found))
        };
        Ok(fields(&self.run(&["ls-files", "-z", "-v", "--stage"])?).filter_map(read).collect())
    }

    /// Runs `git ls-files` with `flags`, leaving out ignored and always-ignored files.
    pub fn list_files(&self, flags: &[&str]) -> Result<Vec<PathBuf>> {
        let mut args = vec!["ls-files", "-z", "--exclude-standard"];
        args.extend(flags);
        args.extend(self.rules.always_ignored().flat_map(|pattern| ["-x", pattern]));
        self.paths(&args)
    }

    /// Every path that the index lacks, ignored or not. A folder with no tracked file is listed as
    /// one path.
    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        self.paths(&["ls-files", "-z", "--others", "--directory"])
    }

    /// The tracked files that differ from the index, or are gone.
    pub fn modified(&self) -> Result<Vec<PathBuf>> {
        // git reads every file that is as new as the index, until a refresh writes a newer one.
        if self.ask(&["update-index", "--refresh"])?.is_some() {
            return Ok(Vec::new());
        }
        self.paths(&["ls-files", "-z", "--modified"])
    }

    /// Removes from `modified` the files that are exactly as a checkout writes them. git lists such
    /// a file if it was committed before its attributes asked for other line endings, or for a
    /// filter.
    pub fn without_untouched(&self, mut modified: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let has_attributes = |path: &Path| {
            path.ancestors().skip(1).any(|it| self.dir.join(it).join(".gitattributes").exists())
        };
        let is_suspect = |path: &&PathBuf| {
            let file = self.dir.join(path);
            file.symlink_metadata().is_ok_and(|it| it.is_file())
                && (has_attributes(path)
                    || Confined::to(&self.dir).open(path).is_ok_and(has_carriage_return))
        };
        let suspects: Vec<_> = modified.iter().filter(is_suspect).cloned().collect();
        if suspects.is_empty() {
            return Ok(modified);
        }
        let fresh = tempfile::tempdir()?;
        let prefix = format!("--prefix={}/", fresh.path().display());
        // A file that cannot be written, as in a merge conflict, has no copy and stays modified.
        let _ = self.feed_paths(&["checkout-index", &prefix, "-z", "--stdin"], &suspects);
        let state = |root: &Path, path: &Path| {
            let file = Confined::to(root).locate(path).ok()?;
            let mode = file.symlink_metadata().ok().filter(|it| it.is_file())?.mode();
            Some((mode & 0o100, file))
        };
        modified.retain(|path| {
            let Some((mode, copy)) = state(fresh.path(), path) else { return true };
            !state(&self.dir, path)
                .is_some_and(|it| it.0 == mode && have_same_content(&copy, &it.1))
        });
        Ok(modified)
    }

    /// Puts these paths into the index as they now are, and returns its tree. The files of a change
    /// go through `ChangeInspector::admit` first.
    pub fn record(&self, changed: &[PathBuf]) -> Result<TreeId> {
        let (present, gone): (Vec<_>, Vec<_>) =
            changed.iter().cloned().partition(|path| is_present(&self.dir, path));
        // Removals first: a file can have made way for a folder or a link, and the other way round.
        self.feed_paths(&["update-index", "--force-remove", "-z", "--stdin"], &gone)?;
        self.add_files(present)?;
        self.write_tree()
    }

    /// Puts files into the index as they are.
    pub fn add_files(&self, paths: Vec<PathBuf>) -> Result<()> {
        let size = |path: &PathBuf| self.dir.join(path).symlink_metadata().map_or(0, |it| it.len());
        let (large, small): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| size(path) >= LARGEST_TEXT as u64);
        let add = ["update-index", "--add", "--replace", "-z", "--stdin"];
        self.feed_paths(&add, &small)?;
        // git streams these into a pack, which it loses if it syncs loose objects in a batch beside
        // it.
        self.setting("core.fsyncMethod=fsync").feed_paths(&add, &large)
    }

    /// Sets or removes entries. A new one has no flags and no file times, so git will read its
    /// file. `any_id` gives the length of ids.
    pub fn set_entries<'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a PathBuf, Option<&'a TreeEntry>)>,
        any_id: &TreeId,
    ) -> Result<()> {
        let line = |(path, entry): (&PathBuf, Option<&TreeEntry>)| {
            let mut line = OsString::from(match entry {
                Some(entry) => format!("{} {}\t", entry.mode, entry.object),
                None => format!("0 {}\t", "0".repeat(any_id.0.len())),
            });
            line.push(path);
            PathBuf::from(line)
        };
        let lines: Vec<_> = entries.into_iter().map(line).collect();
        self.feed_paths(&["update-index", "-z", "--index-info"], &lines)
    }

    pub fn write_tree(&self) -> Result<TreeId> {
        self.line(&["write-tree"]).map(TreeId)
    }
}

/// Whether the file has a carriage return. Of a large file only the start is read, which is enough
/// to tell its line endings.
fn has_carriage_return(file: impl Read) -> bool {
    let mut start = Vec::new();
    file.take(LARGEST_TEXT as u64).read_to_end(&mut start).is_ok() && start.contains(&b'\r')
}

/// Copies an index with its modification time. git compares that time with its files' to notice
/// edits made in the same second.
pub fn copy_index(from: &Path, to: &Path) -> Result<()> {
    let modified = fs_err::metadata(from)?.modified()?;
    fs_err::copy(from, to)?;
    Ok(fs_err::File::open(to)?.file().set_modified(modified)?)
}

/// Whether a path that `git ls-files` listed is a nested repository, which it lists as a folder
/// instead of as files.
pub fn is_nested_repository(listed: &Path) -> bool {
    listed.as_os_str().as_bytes().ends_with(b"/")
}

/// Whether git could record what is at `path`: a file, a link or a nested repository, with no link
/// on the way to it.
pub fn is_present(root: &Path, path: &Path) -> bool {
    let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    let is_behind_link = folders.any(|folder| root.join(folder).is_symlink());
    let is_recordable = |metadata: std::fs::Metadata| {
        metadata.is_file() || metadata.is_symlink() || root.join(path).join(".git").exists()
    };
    !is_behind_link && root.join(path).symlink_metadata().is_ok_and(is_recordable)
}
