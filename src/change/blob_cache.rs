//! Reads the files of a change within the limits on memory, and each blob only once.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Weak};

use super::formats::ContentKind;
use super::version::{ParsedBlob, ReadDepth};
use super::{FileKind, Version, kind};
use crate::error::Result;
use crate::languages;
use crate::limits::{LARGEST_TEXT, MOST_NODES_IN_A_CHANGE, MOST_TEXT_IN_A_CHANGE};
use crate::process::check_interrupt;
use crate::syntax::Syntax;
use crate::workspace::{Difference, Repository, TreeEntry};

/// The memory that a change needs for each line of a text, besides the line itself.
const BYTES_A_LINE: usize = 16;
/// Files up to this size are fetched from git many at once.
const SMALL_FILE: usize = 64 << 10;
const FILES_AT_ONCE: usize = 50;

/// A cache of parsed blobs. It holds each only for as long as some change uses it.
#[derive(Default)]
pub(super) struct BlobCache {
    blobs: HashMap<BlobKey, Weak<ParsedBlob>>,
}

/// What tells parsed blobs apart: the entry, the extensions of its grammar, and how far it was
/// read.
type BlobKey = (TreeEntry, Option<&'static [&'static str]>, ReadDepth);

/// The memory that some parsed blobs take, in bytes of text and in syntax nodes.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct MemoryUse {
    text: usize,
    nodes: usize,
}

impl MemoryUse {
    pub fn add(&mut self, blob: &ParsedBlob) {
        self.text += blob.text.as_ref().map_or(0, |it| it.len()) + BYTES_A_LINE * blob.lines;
        // A syntax tree has a copy of its text.
        self.text += blob.syntax.as_ref().map_or(0, |it| it.text().len());
        self.nodes += blob.syntax.as_ref().map_or(0, Syntax::node_count);
    }

    /// Whether this is at most a third more than the limits for one change.
    pub fn is_near_limits(self) -> bool {
        3 * self.text <= 4 * MOST_TEXT_IN_A_CHANGE && 3 * self.nodes <= 4 * MOST_NODES_IN_A_CHANGE
    }

    /// How far the next file may be read, given the memory that is already used.
    fn depth_left(self) -> ReadDepth {
        if self.text >= MOST_TEXT_IN_A_CHANGE {
            ReadDepth::KindOnly
        } else if self.nodes >= MOST_NODES_IN_A_CHANGE {
            ReadDepth::Text
        } else {
            ReadDepth::Syntax
        }
    }
}

impl BlobCache {
    /// Reads the old and the new version of each differing file.
    pub fn read(
        &mut self,
        repository: &Repository,
        differences: &[Difference],
    ) -> Result<Vec<[Option<Version>; 2]>> {
        self.blobs.retain(|_, blob| blob.strong_count() > 0);
        let (mut versions, mut memory) = (Vec::new(), MemoryUse::default());
        for positions in reading_order(repository, differences)?.chunks(FILES_AT_ONCE) {
            let entries = positions.iter().flat_map(|&it| differences[it].entries());
            let entries: Vec<_> = entries.collect();
            let contents = entries.iter().copied().zip(repository.contents(&entries, SMALL_FILE)?);
            let small: HashMap<_, _> = contents.filter_map(|it| Some((it.0, it.1?))).collect();
            for &position in positions {
                check_interrupt()?;
                let Difference { path, old, new, .. } = &differences[position];
                let depth = memory.depth_left();
                let mut read = |entry: &TreeEntry| {
                    self.version(path, entry, depth, || match small.get(entry) {
                        Some(bytes) => Ok(Some(bytes.clone())),
                        None => Ok(repository.contents(&[entry], LARGEST_TEXT)?.pop().flatten()),
                    })
                };
                let both =
                    [old.as_ref().map(&mut read).transpose()?, new.as_ref().map(read).transpose()?];
                both.iter().flatten().for_each(|version| memory.add(version));
                versions.push((position, both));
            }
        }
        versions.sort_unstable_by_key(|(position, _)| *position);
        Ok(versions.into_iter().map(|(_, both)| both).collect())
    }

    /// One version of a file. `bytes` is called only if the blob is not in the cache.
    fn version(
        &mut self,
        path: &Path,
        entry: &TreeEntry,
        depth: ReadDepth,
        bytes: impl FnOnce() -> Result<Option<Vec<u8>>>,
    ) -> Result<Version> {
        let grammar = languages::grammar_for(path).filter(|_| !entry.is_link());
        // A link's target is short, and always checked.
        let depth = if entry.is_link() { ReadDepth::Syntax } else { depth };
        let key = (entry.clone(), grammar.map(|it| it.extensions), depth);
        if let Some(blob) = self.blobs.get(&key).and_then(Weak::upgrade) {
            return Ok(Version { entry: entry.clone(), blob });
        }
        let mut blob = ParsedBlob::new(bytes()?.as_deref(), grammar, depth);
        blob.is_past_limit &= entry.is_plain_file();
        let blob = Arc::new(blob);
        self.blobs.insert(key, Arc::downgrade(&blob));
        Ok(Version { entry: entry.clone(), blob })
    }
}

/// The positions of the differences, in the order in which to read them. Not all may fit in memory,
/// so those that matter most to the proof come first: settings, tests, files that the base has, and
/// small files.
fn reading_order(repository: &Repository, differences: &[Difference]) -> Result<Vec<usize>> {
    let entries: Vec<_> = differences.iter().flat_map(Difference::entries).collect();
    let mut sizes = repository.sizes_of(&entries)?.into_iter();
    let mut order = Vec::new();
    for (position, file) in differences.iter().enumerate() {
        check_interrupt()?;
        let size: usize = sizes.by_ref().take(file.entries().count()).flatten().sum();
        let is_new = file.old.is_none() && file.moved_from.is_none();
        order.push((rank(&file.path), is_new, size, position));
    }
    order.sort_unstable();
    Ok(order.into_iter().map(|(.., position)| position).collect())
}

fn rank(path: &Path) -> u8 {
    match kind::by_path(&path.to_string_lossy(), ContentKind::Text) {
        FileKind::RunnerConfig | FileKind::LinterConfig | FileKind::Manifest => 0,
        FileKind::Test => 1,
        FileKind::Source => 2,
        FileKind::TestData | FileKind::Other => 3,
    }
}
