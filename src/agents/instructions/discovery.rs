//! Finds the instruction files of a tree.
//!
//! They are read from git and not from the workspace, so that an agent's edit instructs no later
//! role, and so that neither a link nor an import can lead out of the repository.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::files::{InstructionFile, InstructionText, folder_of, may_hold_instructions};
use crate::error::Result;
use crate::store::Confined;
use crate::text::path::{ancestors, below, join, parent};
use crate::workspace::{Repository, TreeEntry, TreeId};

/// The most bytes of a file that is read. A larger one is only named.
const LARGEST_FILE: usize = 1 << 20;
/// The most links on the way to one file, which ends a loop of links.
const MOST_LINKS: usize = 16;
/// The files that count even if git ignores them. `CLAUDE.local.md` is not among them, since it is
/// personal and meant for Claude Code, which loads it by itself.
const UNTRACKED_NAMES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "AGENTS.override.md"];

/// The instruction files of the last tree that was searched, so that a run searches only once.
#[derive(Debug, Default)]
pub struct InstructionCache(Mutex<Option<(TreeId, Arc<[InstructionFile]>)>>);

impl InstructionCache {
    /// The instruction files of `tree`.
    pub fn files_of(
        &self,
        repository: &Repository,
        tree: &TreeId,
    ) -> Result<Arc<[InstructionFile]>> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, files)) = last.as_ref().filter(|(searched, _)| searched == tree) {
            return Ok(Arc::clone(files));
        }
        let listing = InstructionTree { repository, entries: repository.entries_of(tree)? };
        let read = |path: &String| InstructionFile::read(path, &|path| listing.open(path));
        let files: Arc<[_]> = listing.instruction_paths().iter().map(read).collect();
        tracing::debug!(count = files.len(), "searched the base for instruction files");
        *last = Some((tree.clone(), Arc::clone(&files)));
        Ok(files)
    }
}

/// A tree's files by their paths, among which links can be followed.
struct InstructionTree<'a> {
    repository: &'a Repository,
    entries: BTreeMap<String, TreeEntry>,
}

impl InstructionTree<'_> {
    /// The paths of the instruction files, with those behind a link to a folder.
    fn instruction_paths(&self) -> Vec<String> {
        let is_wanted = |path: &String| folder_of(path).is_some();
        let mut paths: Vec<_> = self.entries.keys().filter(|it| is_wanted(it)).cloned().collect();
        let links = self.entries.iter().filter(|it| it.1.is_link() && may_hold_instructions(it.0));
        for (link, _) in links {
            let Some(target) = self.follow(link).filter(|it| !it.is_empty()) else { continue };
            let inside = self.entries.keys().filter_map(|path| below(&target, path));
            paths.extend(inside.filter_map(|rest| join(link, rest)).filter(is_wanted));
        }
        paths.sort();
        paths.dedup();
        paths
    }

    /// Where `path` leads through the tree's links, or `None` if that is outside the tree.
    fn follow(&self, path: &str) -> Option<String> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let link_at = |part| self.entries.get_key_value(part).filter(|it| it.1.is_link());
            let Some((link, entry)) = ancestors(&path).find_map(link_at) else { return Some(path) };
            let target = String::from_utf8(self.content(entry)?).ok()?;
            let target = join(parent(link), &target)?;
            path = join(&target, below(link, &path)?)?;
        }
        None
    }

    fn open(&self, path: &str) -> Option<InstructionText> {
        let real = self.follow(path)?;
        let entry = self.entries.get(&real).filter(|it| it.is_plain_file())?;
        Some(InstructionText::new(real, self.content(entry)))
    }

    /// An entry's content. A blob that git cannot give, as in a partial clone without a network,
    /// counts as one that is too large.
    fn content(&self, entry: &TreeEntry) -> Option<Vec<u8>> {
        self.repository.contents(&[entry], LARGEST_FILE).ok()?.pop()?
    }
}

/// The user's own instruction files that git does not track, in the folder `prefix` of the
/// workspace at `root` and those above it. Nothing is read from a path that the run has `changed`.
pub fn untracked_instructions(
    root: &Path,
    prefix: &str,
    tracked: &[InstructionFile],
    changed: &[String],
) -> Vec<InstructionFile> {
    let workspace = Confined::to(root);
    let open = |path: &str| {
        let real = workspace.resolve(path).ok()?;
        let real = real.strip_prefix(workspace.resolve("").ok()?).ok()?.to_str()?.to_owned();
        let (file, mut bytes) = (workspace.open(&real).ok()?, Vec::new());
        let size = file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes).ok()?;
        let bytes = (size <= LARGEST_FILE).then_some(bytes);
        (!changed.contains(&real)).then(|| InstructionText::new(real, bytes))
    };
    let paths = ancestors(prefix).flat_map(|dir| UNTRACKED_NAMES.map(|name| join(dir, name)));
    let is_untracked = |path: &String| {
        root.join(path).symlink_metadata().is_ok()
            && !changed.contains(path)
            && tracked.iter().all(|it| it.path != *path)
    };
    let files = paths.flatten().filter(is_untracked).map(|it| InstructionFile::read(&it, &open));
    // The user's own link to a file outside is left to the CLI that follows it.
    files.filter(|it| !it.texts.is_empty()).collect()
}
