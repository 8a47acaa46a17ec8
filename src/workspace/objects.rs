//! Trees and blobs: compared, read and put together without touching a working tree.

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Repository;
use super::git::{fields, first_line};
use crate::error::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TreeId(pub(super) String);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommitId(pub(super) String);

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
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    mode: String,
    object: String,
}

impl Entry {
    pub fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    pub fn is_plain_file(&self) -> bool {
        self.is_blob() && !self.is_link()
    }

    fn is_blob(&self) -> bool {
        self.mode != "160000"
    }
}

#[derive(Debug, Clone)]
pub struct Difference {
    pub path: PathBuf,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    /// Where a new file was moved from. That path has a difference of its own.
    pub moved_from: Option<PathBuf>,
}

impl Repository {
    pub fn differences(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Difference>> {
        if from == to {
            return Ok(Vec::new());
        }
        let args = ["diff-tree", "-r", "-z", "-M", "--ignore-submodules=none", &from.0, &to.0];
        let output = self.git.recall(&args, &[])?;
        let mut fields = fields(&output);
        let mut differences = Vec::new();
        while let Some(header) = fields.next() {
            let mut next_path = || fields.next().map(|path| PathBuf::from(OsStr::from_bytes(path)));
            let header = String::from_utf8_lossy(header);
            let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
            let (&[old_mode, new_mode, old, new, status], Some(path)) = (&words[..], next_path())
            else {
                return Err(Error::failed(format!("`git diff-tree` printed `{header}`")));
            };
            let entry = |mode: &str, object: &str| {
                (mode != "000000").then(|| Entry { mode: mode.into(), object: object.into() })
            };
            let (old, new) = (entry(old_mode, old), entry(new_mode, new));
            if let Some(new_path) = status.starts_with('R').then(next_path).flatten() {
                let moved_from = Some(path.clone());
                differences.push(Difference { path, old, new: None, moved_from: None });
                differences.push(Difference { path: new_path, old: None, new, moved_from });
            } else {
                differences.push(Difference { path, old, new, moved_from: None });
            }
        }
        Ok(differences)
    }

    /// A patch that `git apply` takes.
    pub fn patch(&self, from: &TreeId, to: &TreeId) -> Result<Vec<u8>> {
        self.diff(from, to, &["--binary"], &[])
    }

    /// A patch for reading, of `paths` or of everything.
    pub fn readable_patch(&self, from: &TreeId, to: &TreeId, paths: &[String]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.diff(from, to, &[], paths)?).into_owned())
    }

    pub fn diffstat(&self, from: &TreeId, to: &TreeId) -> Result<String> {
        let args = ["diff-tree", "-r", "-M", "--stat=78", &from.0, &to.0];
        Ok(String::from_utf8_lossy(&self.git.run(&args)?).into_owned())
    }

    /// Added and removed ones together.
    pub fn changed_lines(&self, from: &TreeId, to: &TreeId) -> Result<usize> {
        let listing = self.git.run(&["diff-tree", "-r", "-M", "--numstat", &from.0, &to.0])?;
        let listing = String::from_utf8_lossy(&listing);
        let counts = listing.lines().flat_map(|line| line.split('\t').take(2));
        Ok(counts.filter_map(|count| count.parse::<usize>().ok()).sum())
    }

    fn diff(
        &self,
        from: &TreeId,
        to: &TreeId,
        flags: &[&str],
        paths: &[String],
    ) -> Result<Vec<u8>> {
        let mut args = vec!["diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv"];
        args.extend(flags);
        args.extend([&from.0, &to.0, "--"]);
        args.extend(paths.iter().map(String::as_str));
        // With the old tree's attributes, a change cannot mark its own files as not to be shown.
        self.git.env("GIT_ATTR_SOURCE", &from.0).recall(&args, &[])
    }

    /// The content of each entry, or `None` for one of more than `limit` bytes.
    pub fn contents(&self, entries: &[&Entry], limit: usize) -> Result<Vec<Option<Vec<u8>>>> {
        let names = |entries: &mut dyn Iterator<Item = &&Entry>| -> String {
            entries.map(|entry| format!("{}\n", entry.object)).collect()
        };
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let args = ["cat-file", "--batch-check=%(objectsize)"];
        let sizes = self.git.recall(&args, names(&mut entries.iter()).as_bytes())?;
        let sizes: Vec<Option<usize>> = (String::from_utf8_lossy(&sizes).lines().zip(entries))
            .map(|(size, entry)| size.parse().ok().filter(|&size| entry.is_blob() && size <= limit))
            .collect();
        let mut wanted = entries.iter().zip(&sizes).filter_map(|(entry, size)| size.map(|_| entry));
        let output = self.git.recall(&["cat-file", "--batch="], names(&mut wanted).as_bytes())?;
        // Each content stands between two newlines, after an empty header.
        let mut offset = 0;
        let mut take = |size: usize| {
            offset += size + 2;
            output.get(offset - size - 1..offset - 1).map(<[u8]>::to_vec)
        };
        Ok(sizes.into_iter().map(|size| size.and_then(&mut take)).collect())
    }

    pub fn file_in(&self, tree: &TreeId, path: &str) -> Result<Option<Vec<u8>>> {
        let output =
            self.git.command(&["cat-file", "blob", &format!("{tree}:{path}")]).output(&[])?;
        Ok(output.status.success().then_some(output.stdout))
    }

    /// `like` gives the mode.
    pub fn store_file(&self, content: &str, like: Option<&Entry>) -> Result<Entry> {
        let args = ["hash-object", "-w", "--no-filters", "--stdin"];
        let object = first_line(&self.git.feed(&args, content.as_bytes())?);
        Ok(Entry { mode: like.map_or("100644", |entry| &entry.mode).to_owned(), object })
    }

    /// `tree` with these paths replaced, or removed where the entry is `None`.
    pub(super) fn edit_tree(
        &self,
        tree: &TreeId,
        edits: &[(PathBuf, Option<Entry>)],
        index: &std::path::Path,
    ) -> Result<TreeId> {
        if edits.is_empty() {
            return Ok(tree.clone());
        }
        let mut input = Vec::new();
        for (path, entry) in edits {
            input.extend(match entry {
                Some(entry) => format!("{} {}\t", entry.mode, entry.object).into_bytes(),
                None => format!("0 {}\t", "0".repeat(tree.0.len())).into_bytes(),
            });
            input.extend(path.as_os_str().as_bytes());
            input.push(0);
        }
        let git = self.git.with_index(index).setting("core.sparseCheckout=false");
        git.run(&["read-tree", &tree.0])?;
        git.feed(&["update-index", "-z", "--index-info"], &input)?;
        git.line(&["write-tree"]).map(TreeId)
    }
}
