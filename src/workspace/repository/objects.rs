//! Trees and blobs: compared, read and put together without touching a working tree.

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git::{Git, first_line};
use super::plumbing::ObjectInfo;
use crate::error::Result;
use crate::limits::LARGEST_TEXT;
use crate::workspace::Repository;

/// The id of a git tree.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TreeId(pub(in crate::workspace) String);

/// The id of a git commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommitId(pub(in crate::workspace) String);

impl Display for TreeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What a tree holds at one path.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TreeEntry {
    pub(in crate::workspace) mode: String,
    pub(in crate::workspace) object: String,
}

impl TreeEntry {
    /// The entry in one of git's listings, or `None` for the mode of zeros that stands for no file.
    pub(in crate::workspace) fn listed(mode: &str, object: &str) -> Option<Self> {
        (mode != "000000").then(|| Self { mode: mode.into(), object: object.into() })
    }

    /// An entry with this one's mode, and the content of `other`.
    pub fn with_content_of(&self, other: &Self) -> Self {
        Self { mode: self.mode.clone(), object: other.object.clone() }
    }

    pub fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    pub fn is_plain_file(&self) -> bool {
        self.is_blob() && !self.is_link()
    }

    /// Whether it is a file or a link, and not a submodule.
    pub(in crate::workspace) fn is_blob(&self) -> bool {
        self.mode != "160000"
    }
}

/// A path with the entry that a tree is to have there, or with `None` to remove it.
pub type TreeEdit = (PathBuf, Option<TreeEntry>);

/// One path at which two trees differ.
#[derive(Debug, Clone)]
pub struct Difference {
    pub path: PathBuf,
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
    /// Where a new file was moved from. That path has a difference of its own.
    pub moved_from: Option<PathBuf>,
}

impl Difference {
    /// The old and the new entry, where they exist.
    pub fn entries(&self) -> impl Iterator<Item = &TreeEntry> {
        self.old.iter().chain(&self.new)
    }

    /// Whether the old tree has a file or a link here.
    pub(in crate::workspace) fn had_file(&self) -> bool {
        self.old.as_ref().is_some_and(TreeEntry::is_blob)
    }

    /// Whether the new tree has a file or a link here.
    pub(in crate::workspace) fn has_file(&self) -> bool {
        self.new.as_ref().is_some_and(TreeEntry::is_blob)
    }
}

impl Repository {
    /// The paths at which two trees differ.
    pub fn differences(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Difference>> {
        if from == to {
            return Ok(Vec::new());
        }
        self.plumbing.differences(from, to)
    }

    /// The paths at which `to` has something that `from` has not.
    pub(in crate::workspace) fn written_between(
        &self,
        from: &TreeId,
        to: &TreeId,
    ) -> Result<Vec<PathBuf>> {
        let differences = self.differences(from, to)?.into_iter();
        Ok(differences.filter(|it| it.new.is_some()).map(|it| it.path).collect())
    }

    /// A patch that `git apply` takes.
    pub fn patch(&self, from: &TreeId, to: &TreeId) -> Result<Vec<u8>> {
        // With git's own threshold, so that a large text still shows as lines.
        self.diff(
            &self.git.setting("core.bigFileThreshold=512m"),
            [from, to],
            &["--binary".as_ref()],
        )
    }

    /// [`Self::patch`], or `None` if that has more than `limit` bytes or holds a file that is too
    /// large to read.
    pub fn small_patch(&self, from: &TreeId, to: &TreeId, limit: usize) -> Result<Option<Vec<u8>>> {
        let differences = self.differences(from, to)?;
        let entries: Vec<_> = differences.iter().flat_map(Difference::entries).collect();
        if self.sizes_of(&entries)?.into_iter().flatten().any(|it| it > LARGEST_TEXT.max(limit)) {
            return Ok(None);
        }
        let whole = self.git.setting("core.bigFileThreshold=512m");
        let (start, is_whole) = self.cut_diff(&whole, [from, to], "--binary", limit)?;
        Ok(is_whole.then_some(start))
    }

    /// A patch for reading. One of more than `limit` bytes is cut at a line's end, and says so.
    pub fn readable_patch(&self, from: &TreeId, to: &TreeId, limit: usize) -> Result<String> {
        let (mut start, is_whole) = self.cut_diff(&self.git, [from, to], "-p", limit)?;
        if !is_whole {
            start.truncate(start.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
            start.extend("[… the rest is left out …]\n".as_bytes());
        }
        Ok(String::from_utf8_lossy(&start).into_owned())
    }

    /// The summary that `git diff --stat` prints.
    pub fn diffstat(&self, from: &TreeId, to: &TreeId) -> Result<String> {
        let args = ["diff-tree", "-r", "-M", "--stat=78", &from.0, &to.0];
        Ok(String::from_utf8_lossy(&self.git.run(&args)?).into_owned())
    }

    /// The number of added and removed lines together.
    pub fn changed_lines(&self, from: &TreeId, to: &TreeId) -> Result<usize> {
        let listing = self.git.lines(&["diff-tree", "-r", "-M", "--numstat", &from.0, &to.0])?;
        let counts = listing.iter().flat_map(|line| line.split('\t').take(2));
        Ok(counts.filter_map(|count| count.parse::<usize>().ok()).sum())
    }

    /// The size of each entry in bytes, or `None` for a submodule.
    pub fn sizes_of(&self, entries: &[&TreeEntry]) -> Result<Vec<Option<usize>>> {
        let blobs: Vec<_> =
            entries.iter().filter(|it| it.is_blob()).map(|it| &*it.object).collect();
        let mut sizes = self.plumbing.sizes(&blobs)?.into_iter();
        Ok(entries.iter().map(|it| it.is_blob().then(|| sizes.next()?)?).collect())
    }

    /// The content of each entry, or `None` for a submodule and for one of more than `limit` bytes.
    pub fn contents(&self, entries: &[&TreeEntry], limit: usize) -> Result<Vec<Option<Vec<u8>>>> {
        let sizes = self.sizes_of(entries)?.into_iter();
        let fits: Vec<bool> = sizes.map(|size| size.is_some_and(|size| size <= limit)).collect();
        let wanted = entries.iter().zip(&fits).filter(|(_, fits)| **fits);
        let wanted: Vec<_> = wanted.map(|(entry, _)| &*entry.object).collect();
        let mut contents = self.plumbing.read_each(&wanted)?.into_iter();
        Ok(fits.into_iter().map(|fits| fits.then(|| contents.next())?).collect())
    }

    /// The content of the file at `path` in `tree`, or `None` if there is none.
    pub fn file_in(&self, tree: &TreeId, path: &str) -> Result<Option<Vec<u8>>> {
        self.small_file_in(tree, path, usize::MAX)
    }

    /// [`Self::file_in`], but also `None` for a file of more than `most` bytes.
    pub fn small_file_in(&self, tree: &TreeId, path: &str, most: usize) -> Result<Option<Vec<u8>>> {
        let file = self.object_at(tree, path)?.filter(|it| it.is_blob && it.size <= most);
        file.map_or(Ok(None), |it| Ok(self.plumbing.read_each(&[&it.id])?.pop()))
    }

    /// Whether `tree` has a file or a folder at `path`.
    pub fn has_path(&self, tree: &TreeId, path: &Path) -> Result<bool> {
        Ok(self.object_at(tree, &path.to_string_lossy())?.is_some())
    }

    fn object_at(&self, tree: &TreeId, path: &str) -> Result<Option<ObjectInfo>> {
        // A NUL would end the request, and no file has one in its name.
        if path.contains('\0') { Ok(None) } else { self.plumbing.find(&format!("{tree}:{path}")) }
    }

    /// Returns `tree` with `edits` made. The index that this needs is made in the folder `scratch`.
    pub fn edit_tree(&self, tree: &TreeId, edits: &[TreeEdit], scratch: &Path) -> Result<TreeId> {
        if edits.is_empty() {
            return Ok(tree.clone());
        }
        let folder = tempfile::tempdir_in(scratch)?;
        let git =
            self.git.with_index(&folder.path().join("index")).setting("core.sparseCheckout=false");
        git.run(&["read-tree", &tree.0])?;
        git.set_entries(edits.iter().map(|(path, entry)| (path, entry.as_ref())), tree)?;
        git.write_tree()
    }

    /// Stores `content` as a blob, and returns an entry for it with the mode of `like`, or of a
    /// plain file.
    pub fn store_file(
        &self,
        content: impl AsRef<[u8]>,
        like: Option<&TreeEntry>,
    ) -> Result<TreeEntry> {
        let args = ["hash-object", "-w", "--no-filters", "--stdin"];
        let object = first_line(&self.git.feed(&args, content.as_ref())?);
        Ok(TreeEntry { mode: like.map_or("100644", |entry| &entry.mode).to_owned(), object })
    }

    fn diff(&self, git: &Git, [from, to]: [&TreeId; 2], flags: &[&OsStr]) -> Result<Vec<u8>> {
        let args = ["diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv"].map(OsStr::new);
        let args = [&args[..], flags, &[from.0.as_ref(), to.0.as_ref(), "--".as_ref()]].concat();
        // With the old tree's attributes, a change cannot mark its own files as not to be shown.
        self.with_attributes_of(git, from, |git| git.run(&args))
    }

    /// The first `limit` bytes of a patch, and whether that is all. The rest is never in memory.
    fn cut_diff(
        &self,
        git: &Git,
        trees: [&TreeId; 2],
        flag: &str,
        limit: usize,
    ) -> Result<(Vec<u8>, bool)> {
        let file = tempfile::NamedTempFile::new()?;
        self.diff(git, trees, &[flag.as_ref(), "--output".as_ref(), file.path().as_os_str()])?;
        let mut start = Vec::new();
        file.as_file().take(limit as u64).read_to_end(&mut start)?;
        Ok((start, file.as_file().metadata()?.len() <= limit as u64))
    }
}
