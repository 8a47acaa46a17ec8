//! What a change would add to its base, measured without storing any of it.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::products::{HEAD, Product};
use crate::error::Result;
use crate::process::check_interrupt_outside_clean_up;
use crate::store::Confined;
use crate::workspace::repository::plumbing::read_differences;
use crate::workspace::repository::{Git, fields, is_present, path_list, to_path};
use crate::workspace::{Difference, Repository, TreeEntry, TreeId};

/// A path at which the working tree or the index may differ from the base.
#[derive(Debug)]
pub struct ChangedPath {
    pub path: PathBuf,
    /// The size in bytes, or `None` if the file is gone.
    pub size: Option<u64>,
    /// The id of the blob, if the index has the file as it is. `None` if the file is yet to be
    /// stored.
    pub stored: Option<Box<str>>,
    /// Whether the index differs from the base here.
    pub is_staged: bool,
    /// The base's blob, once it has been looked up.
    pub old: Option<Box<str>>,
}

impl ChangedPath {
    pub fn is_added(&self) -> bool {
        self.size.is_some() && self.old.is_none()
    }

    pub fn is_removed(&self) -> bool {
        self.size.is_none() && self.old.is_some()
    }
}

/// A view of how the working tree and the index of `git` differ from a base.
pub struct ChangeInspector<'a> {
    pub repository: &'a Repository,
    pub git: &'a Git,
    pub base: &'a TreeId,
}

/// What a project's attributes say of some paths.
#[derive(Default)]
pub struct Attributes {
    /// The paths that Git LFS stores, so that the repository gets only a pointer.
    pub in_lfs: HashSet<PathBuf>,
    /// The paths that are marked `binary`.
    pub binary: HashSet<PathBuf>,
}

impl ChangeInspector<'_> {
    /// Every path that may differ from the base. `changed` are the paths at which the working tree
    /// differs from the index. The size of a stored file is 0 until [`Self::measure_stored`].
    pub fn candidates(&self, changed: Vec<PathBuf>) -> Result<Vec<ChangedPath>> {
        let mut staged = self.staged()?;
        let mut all: Vec<ChangedPath> = Vec::with_capacity(changed.len());
        let root = &self.git.dir;
        for path in changed {
            check_interrupt_outside_clean_up()?;
            // The files of one folder are listed together, so its path is checked for links only
            // once.
            let last = all.last().filter(|it| it.size.is_some());
            let is_beside_last = last.is_some_and(|it| it.path.parent() == path.parent());
            let found = root.join(&path).symlink_metadata().ok();
            let found =
                found.filter(|it| (is_beside_last && it.is_file()) || is_present(root, &path));
            let size = found.map(|it| it.len());
            let is_staged = !staged.is_empty() && staged.remove(&path).is_some();
            all.push(ChangedPath { path, size, stored: None, is_staged, old: None });
        }
        all.extend(staged.into_iter().map(|(path, blob)| {
            let (size, stored) = (blob.as_ref().map(|_| 0), Some(blob.unwrap_or_default()));
            ChangedPath { path, size, stored, is_staged: true, old: None }
        }));
        Ok(all)
    }

    /// The index's blob for each path at which it differs from the base, if it has one.
    fn staged(&self) -> Result<HashMap<PathBuf, Option<Box<str>>>> {
        let args = ["diff-index", "--cached", "-z", "--no-renames", &self.base.0, "--"];
        let blob = |entry: TreeEntry| entry.is_blob().then(|| entry.object.into());
        let staged = |it: Difference| (it.path, it.new.and_then(blob));
        Ok(read_differences(&mut &*self.git.run(&args)?)?.into_iter().map(staged).collect())
    }

    /// Fills in the size of each file that the index has.
    pub fn measure_stored(&self, all: &mut [ChangedPath]) -> Result<()> {
        let is_stored = |file: &ChangedPath| file.size.is_some() && file.stored.is_some();
        let blobs = all.iter().filter(|it| is_stored(it)).filter_map(|it| it.stored.as_deref());
        let sizes = self.repository.plumbing.sizes(&blobs.collect::<Vec<_>>())?;
        for (file, size) in all.iter_mut().filter(|it| is_stored(it)).zip(sizes) {
            file.size = Some(size.unwrap_or(0) as u64);
        }
        Ok(())
    }

    pub fn size_of(&self, blob: &str) -> Result<u64> {
        check_interrupt_outside_clean_up()?;
        Ok(self.repository.plumbing.find(blob)?.map_or(0, |it| it.size as u64))
    }

    /// Fills in each file's `old`, and returns the base's paths that are `wanted`. It lists the
    /// whole base, so call it only for a change that may be over a limit.
    pub fn look_up_base(
        &self,
        all: &mut [ChangedPath],
        wanted: impl Fn(&Path) -> bool,
    ) -> Result<Vec<PathBuf>> {
        let listing = self.git.run(&["ls-tree", "-r", "-z", "--full-tree", &self.base.0])?;
        let blobs: HashMap<PathBuf, &str> = fields(&listing).filter_map(listed_blob).collect();
        for file in all {
            file.old = blobs.get(&file.path).map(|&blob| blob.into());
        }
        Ok(blobs.into_keys().filter(|path| wanted(path)).collect())
    }

    /// The kind of product that the file is, going by its first bytes.
    pub fn product(&self, file: &ChangedPath) -> Result<Option<Product>> {
        check_interrupt_outside_clean_up()?;
        let read = |content: &mut dyn Read| -> io::Result<_> {
            let mut head = Vec::with_capacity(HEAD as usize);
            content.take(HEAD).read_to_end(&mut head).map(|_| Product::of(&head))
        };
        match &file.stored {
            _ if file.size.is_none_or(|size| size == 0) => Ok(None),
            Some(blob) => self.repository.plumbing.stream(blob, read),
            None if self.git.dir.join(&file.path).is_symlink() => Ok(None),
            // git will say so if the file cannot be read.
            None => {
                let opened = Confined::to(&self.git.dir).open(&file.path);
                Ok(opened.and_then(|mut it| read(&mut it)).unwrap_or_default())
            }
        }
    }

    /// The blob id that the file has or would get. Nothing is stored.
    pub fn blob_of(&self, file: &ChangedPath) -> Result<String> {
        match &file.stored {
            Some(blob) => Ok(blob.to_string()),
            None => self.git.line(&["hash-object".as_ref(), "--".as_ref(), file.path.as_os_str()]),
        }
    }

    pub fn attributes<'p>(&self, paths: impl Iterator<Item = &'p Path>) -> Result<Attributes> {
        let args = ["check-attr", "-z", "--stdin", "filter", "binary"];
        let listing = self.git.feed(&args, &path_list(paths))?;
        // Without its filter, git stores the whole file whatever the attributes say.
        let has_lfs =
            self.git.ask(&["config", "--get-regexp", r"^filter\.lfs\.(clean|process)$", "."])?;
        let mut found = Attributes::default();
        for answer in listing.split(|&byte| byte == 0).collect::<Vec<_>>().chunks(3) {
            match answer {
                [path, b"filter", b"lfs"] if has_lfs.is_some() => {
                    found.in_lfs.insert(to_path(path))
                }
                [path, b"binary", b"set"] => found.binary.insert(to_path(path)),
                _ => continue,
            };
        }
        Ok(found)
    }
}

/// The path and the blob id on a line of `git ls-tree`, or `None` for a submodule.
fn listed_blob(line: &[u8]) -> Option<(PathBuf, &str)> {
    let (header, path) = line.split_at(line.iter().position(|&byte| byte == b'\t')?);
    let (_, blob) = str::from_utf8(header).ok()?.split_once(" blob ")?;
    Some((to_path(path.get(1..)?), blob))
}
