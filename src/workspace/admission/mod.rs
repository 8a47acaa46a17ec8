//! Decides which files of a change may enter the user's repository, before git stores any.
//!
//! Start at [`ChangeInspector::admit`]. It excludes compiled files, core dumps, and whatever
//! exceeds the limits on the number and the size of new files.

pub(super) mod candidates;
mod excluded;
pub(super) mod products;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::candidates::{ChangeInspector, ChangedPath};
use self::products::Product;
use super::repository::Git;
use crate::error::Result;
use crate::limits::{LARGEST_CHANGE, LARGEST_FILE, MOST_ADDED_FILES, mebibytes, thousands};

/// A file, or the new files of a folder, that a change may not have.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExcludedPath {
    /// The path from the repository's root. A folder's path ends in `/`.
    pub path: String,
    #[serde(rename = "ground")] // The stored name, kept for compatibility.
    pub cause: ExclusionCause,
    /// A sentence with the cause and its figures.
    pub reason: String,
    /// Whether someone has added it to git.
    pub is_staged: bool,
}

/// The reason why a file is excluded from a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExclusionCause {
    /// It is too large, or the change adds too many files or bytes.
    Size,
    /// It is a compiler's output or a core dump.
    Product,
}

impl ExcludedPath {
    /// The reason, and what to do about it.
    pub fn explanation(&self) -> String {
        let remedy = match self.cause {
            ExclusionCause::Size => {
                "Take out what the change adds there, or name that in .gitignore. If the tests need \
                 such data, have them make it as they run. A file that Git LFS tracks may be of any size."
            }
            ExclusionCause::Product => {
                "Delete it, or name it in .gitignore. If it is a test's input, put it in a folder \
                 named `fixtures` or `testdata`. If the project ships it, mark it `binary` in \
                 .gitattributes."
            }
        };
        let committed = "If it is already committed, use `git rm --cached` and amend that commit.";
        format!("{} {remedy} {committed}", self.reason)
    }
}

/// The changed paths of a working tree, divided into those that may be stored and the rest.
#[derive(Debug, Default)]
pub(super) struct Admission {
    /// The paths that may be stored, and are not in the index yet.
    pub admitted: Vec<PathBuf>,
    /// The excluded files that are not in the index.
    pub held_back: Vec<PathBuf>,
    pub excluded: Vec<ExcludedPath>,
}

/// Whether the limits can exclude a file that is already staged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Staged {
    /// A staged file can be excluded like any other.
    Judged,
    /// A staged file is never excluded, and only counts towards the totals.
    Counted,
}

/// One check of a change's files against the limits.
struct LimitCheck<'a> {
    inspector: &'a ChangeInspector<'a>,
    staged: Staged,
    /// The files that have not been excluded so far.
    files: Vec<ChangedPath>,
    result: Admission,
}

impl ChangeInspector<'_> {
    /// Checks the change against the limits. `changed` are the paths at which the working tree
    /// differs from the index.
    pub fn admit(&self, changed: Vec<PathBuf>, staged: Staged) -> Result<Admission> {
        let files = self.candidates(changed)?;
        let mut check = LimitCheck { inspector: self, staged, files, result: Admission::default() };
        check.limit_count()?;
        self.measure_stored(&mut check.files)?;
        let products = check.products()?;
        let sizes = || check.files.iter().filter_map(|file| file.size);
        let may_be_too_large = sizes().any(|size| size > LARGEST_FILE)
            || sizes().fold(0, u64::saturating_add) > LARGEST_CHANGE;
        if may_be_too_large || !products.is_empty() {
            check.look_closely(products)?;
        }
        let unstored = check.files.into_iter().filter(|file| file.stored.is_none());
        check.result.excluded.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(Admission { admitted: unstored.map(|file| file.path).collect(), ..check.result })
    }
}

impl LimitCheck<'_> {
    fn is_judged(&self, file: &ChangedPath) -> bool {
        file.stored.is_none() || self.staged == Staged::Judged
    }

    /// Excludes folders until the change adds few enough files.
    fn limit_count(&mut self) -> Result<()> {
        if self.files.len() <= MOST_ADDED_FILES {
            return Ok(());
        }
        self.inspector.look_up_base(&mut self.files, |_| false)?;
        let weights: Vec<_> = self.files.iter().map(|file| u64::from(file.is_added())).collect();
        let removed = self.files.iter().filter(|file| file.is_removed()).count();
        self.limit_total(&weights, (MOST_ADDED_FILES + removed) as u64, |count| {
            let (count, most) = (thousands(count), thousands(MOST_ADDED_FILES));
            format!("The new files in it number {count}, and a change may add {most} in all.")
        });
        Ok(())
    }

    /// The compiled files and core dumps that lie where no project would commit one.
    fn products(&self) -> Result<HashMap<PathBuf, Product>> {
        let (mut found, Git { dir, rules, .. }) = (HashMap::new(), self.inspector.git);
        let outputs: Vec<_> = rules.words(|it| it.compiler_folders).collect();
        // Reading a stored file's first bytes means reading all of it.
        let is_cheap = |it: &ChangedPath| it.stored.is_none() || it.size <= Some(LARGEST_FILE);
        for file in self.files.iter().filter(|file| self.is_judged(file) && is_cheap(file)) {
            let is_source = |extension| dir.join(&file.path).with_extension(extension).is_file();
            let has_source = || rules.words(|it| it.compiled_sources).any(is_source);
            let is_left_behind = |it: &Product| it.is_left_behind(&file.path, &outputs, has_source);
            let product = self.inspector.product(file)?.filter(is_left_behind);
            found.extend(product.map(|it| (file.path.clone(), it)));
        }
        Ok(found)
    }

    /// Excludes the `products` and the large files, unless the base has similar files or the
    /// project's attributes allow them, and then limits the total size.
    fn look_closely(&mut self, mut products: HashMap<PathBuf, Product>) -> Result<()> {
        // A project that has `lib/a.so` commits such files in that folder.
        let sort = |path: &Path| Some((path.parent()?.to_owned(), path.extension()?.to_owned()));
        let sorts: HashSet<_> = products.keys().filter_map(|path| sort(path)).collect();
        let is_alike = |path: &Path| sort(path).is_some_and(|it| sorts.contains(&it));
        let alike = self.inspector.look_up_base(&mut self.files, is_alike)?;
        let usual: HashSet<_> = alike.iter().filter_map(|path| sort(path)).collect();
        let attributes =
            self.inspector.attributes(self.files.iter().map(|it| it.path.as_path()))?;
        products.retain(|path, _| {
            let is_declared = attributes.binary.contains(path) || attributes.in_lfs.contains(path);
            !is_declared && sort(path).is_none_or(|it| !usual.contains(&it))
        });
        let mut removed = HashMap::new();
        for old in self.files.iter().filter(|it| it.is_removed()).filter_map(|it| it.old.clone()) {
            removed.entry(self.inspector.size_of(&old)?).or_insert_with(HashSet::new).insert(old);
        }
        let (mut growths, mut allowed) = (Vec::new(), LARGEST_CHANGE);
        for file in std::mem::take(&mut self.files) {
            let is_pointer = file.stored.is_none() && attributes.in_lfs.contains(&file.path);
            let size = if is_pointer { 0 } else { file.size.unwrap_or(0) };
            let old_size = file.old.as_ref().map_or(Ok(0), |old| self.inspector.size_of(old))?;
            let product = products.get(&file.path).copied().filter(|_| file.is_added());
            match exclusion_of(&file, size > LARGEST_FILE.max(old_size), product) {
                Some(exclusion)
                    if self.is_judged(&file) && !self.was_moved(&file, removed.get(&size))? =>
                {
                    self.result.excluded.push(exclusion);
                    self.hold_back(file);
                }
                _ => {
                    allowed = allowed.saturating_add(old_size.saturating_sub(size));
                    growths.push(size.saturating_sub(old_size));
                    self.files.push(file);
                }
            }
        }
        self.limit_total(&growths, allowed, |bytes| {
            let (size, most) = (mebibytes(bytes), mebibytes(LARGEST_CHANGE));
            format!("It adds {size}, and a change may add {most} in all.")
        });
        Ok(())
    }

    /// Whether `file` has the content of one of `removed`, the blobs of its size that the change
    /// removes.
    fn was_moved(&self, file: &ChangedPath, removed: Option<&HashSet<Box<str>>>) -> Result<bool> {
        removed
            .map_or(Ok(false), |blobs| Ok(blobs.contains(self.inspector.blob_of(file)?.as_str())))
    }

    /// Excludes the heaviest folders until the `weights`, one for each file, are within `allowed`.
    /// That leaves the rest of the work in the change.
    fn limit_total(&mut self, weights: &[u64], allowed: u64, reason: impl Fn(u64) -> String) {
        let mut excess =
            weights.iter().copied().fold(0, u64::saturating_add).saturating_sub(allowed);
        if excess == 0 {
            return;
        }
        let weighted = WeightedFiles { files: &self.files, weights };
        let is_to_blame = |&index: &usize| weights[index] > 0 && self.is_judged(&self.files[index]);
        let mut is_excluded = vec![false; weights.len()];
        let mut excluded = Vec::new();
        for group in weighted.groups((0..weights.len()).filter(is_to_blame).collect(), 0) {
            let (group, depth) = weighted.narrow(group, excess);
            let weight = weighted.weight(&group);
            excluded.push(ExcludedPath {
                path: weighted.name(&group, depth),
                cause: ExclusionCause::Size,
                reason: reason(weight),
                is_staged: group.iter().any(|&index| self.files[index].is_staged),
            });
            group.into_iter().for_each(|index| is_excluded[index] = true);
            excess = excess.saturating_sub(weight);
            if excess == 0 {
                break;
            }
        }
        self.result.excluded.extend(excluded);
        for (file, is_excluded) in std::mem::take(&mut self.files).into_iter().zip(is_excluded) {
            if is_excluded { self.hold_back(file) } else { self.files.push(file) }
        }
    }

    fn hold_back(&mut self, file: ChangedPath) {
        if file.stored.is_none() {
            self.result.held_back.push(file.path);
        }
    }
}

/// The exclusion of a single file, or `None` if it is neither too large nor a product.
fn exclusion_of(
    file: &ChangedPath,
    is_too_large: bool,
    product: Option<Product>,
) -> Option<ExcludedPath> {
    let (cause, reason) = if is_too_large {
        let what = product.map(|it| format!("{} of ", it.name())).unwrap_or_default();
        let (size, most) = (mebibytes(file.size?), mebibytes(LARGEST_FILE));
        (ExclusionCause::Size, format!("It is {what}{size}, and a file may be {most} at most."))
    } else {
        (ExclusionCause::Product, format!("It is {}.", product?.name()))
    };
    let path = file.path.to_string_lossy().into_owned();
    Some(ExcludedPath { path, cause, reason, is_staged: file.is_staged })
}

/// Files with a weight each, among which the heaviest folders are found. A group of files is a list
/// of their indexes.
struct WeightedFiles<'a> {
    files: &'a [ChangedPath],
    weights: &'a [u64],
}

impl WeightedFiles<'_> {
    fn weight(&self, group: &[usize]) -> u64 {
        group.iter().map(|&index| self.weights[index]).fold(0, u64::saturating_add)
    }

    /// The name of a file's folder at this depth, if it lies that deep.
    fn folder(&self, index: usize, depth: usize) -> Option<&std::ffi::OsStr> {
        self.files[index].path.parent()?.iter().nth(depth)
    }

    /// A group for each folder at this depth, and one for the files that are in no folder there.
    /// The heaviest is first.
    fn groups(&self, group: Vec<usize>, depth: usize) -> Vec<Vec<usize>> {
        let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for index in group {
            groups.entry(self.folder(index, depth)).or_default().push(index);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_cached_key(|group| std::cmp::Reverse(self.weight(group)));
        groups
    }

    /// The innermost folder of a top-level group that has nearly all of its weight and covers
    /// the `excess`, with that folder's depth.
    fn narrow(&self, mut group: Vec<usize>, excess: u64) -> (Vec<usize>, usize) {
        let whole = self.weight(&group);
        let needed = excess.clamp(whole - whole / 10, whole);
        let mut depth = 0;
        while group.first().is_some_and(|&index| self.folder(index, depth).is_some()) {
            match self.groups(group.clone(), depth + 1).into_iter().next() {
                Some(inner) if self.weight(&inner) >= needed => (group, depth) = (inner, depth + 1),
                _ => break,
            }
        }
        (group, depth)
    }

    /// The path of the group's folder at this depth, ending in `/`.
    fn name(&self, group: &[usize], depth: usize) -> String {
        let folder = group.first().and_then(|&index| self.files[index].path.parent());
        let folder: PathBuf = folder.into_iter().flatten().take(depth + 1).collect();
        if folder.as_os_str().is_empty() { "./".into() } else { format!("{}/", folder.display()) }
    }
}
