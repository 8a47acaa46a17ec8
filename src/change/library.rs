//! Reads the files of a change within the limits on memory, and each blob only once.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Weak};

use super::formats::Content;
use super::version::{Depth, Reading};
use super::{FileKind, Version, kind};
use crate::error::Result;
use crate::languages;
use crate::limits::{LARGEST_TEXT, MOST_NODES_IN_A_CHANGE, MOST_TEXT_IN_A_CHANGE};
use crate::process::check_interrupt;
use crate::syntax::Syntax;
use crate::workspace::{Difference, Repository, TreeEntry};

/// What a change needs for each line of a text, beside the line itself.
const BYTES_A_LINE: usize = 16;
/// Files up to this size are fetched from git many at once.
const SMALL_FILE: usize = 64 << 10;
const FILES_AT_ONCE: usize = 50;

/// The readings that some change still holds.
#[derive(Default)]
pub(super) struct Library {
    readings: HashMap<(TreeEntry, Option<&'static [&'static str]>, Depth), Weak<Reading>>,
}

/// The memory that some readings take.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Weight {
    text: usize,
    nodes: usize,
}

impl Weight {
    pub fn add(&mut self, reading: &Reading) {
        self.text += reading.text.as_ref().map_or(0, |it| it.len()) + BYTES_A_LINE * reading.lines;
        // A syntax tree has a copy of its text.
        self.text += reading.syntax.as_ref().map_or(0, |it| it.text().len());
        self.nodes += reading.syntax.as_ref().map_or(0, Syntax::node_count);
    }

    /// Whether it is at most a third past the limits for one change.
    pub fn is_near_limits(self) -> bool {
        3 * self.text <= 4 * MOST_TEXT_IN_A_CHANGE && 3 * self.nodes <= 4 * MOST_NODES_IN_A_CHANGE
    }

    /// How far a further file may be read.
    fn depth_left(self) -> Depth {
        if self.text >= MOST_TEXT_IN_A_CHANGE {
            Depth::Glance
        } else if self.nodes >= MOST_NODES_IN_A_CHANGE {
            Depth::Text
        } else {
            Depth::Syntax
        }
    }
}

impl Library {
    /// The old and the new version for each difference.
    pub fn read(
        &mut self,
        repository: &Repository,
        differences: &[Difference],
    ) -> Result<Vec<[Option<Version>; 2]>> {
        self.readings.retain(|_, reading| reading.strong_count() > 0);
        let (mut versions, mut weight) = (Vec::new(), Weight::default());
        for positions in reading_order(repository, differences)?.chunks(FILES_AT_ONCE) {
            let entries = positions.iter().flat_map(|&it| differences[it].entries());
            let entries: Vec<_> = entries.collect();
            let contents = entries.iter().copied().zip(repository.contents(&entries, SMALL_FILE)?);
            let small: HashMap<_, _> = contents.filter_map(|it| Some((it.0, it.1?))).collect();
            for &position in positions {
                check_interrupt()?;
                let Difference { path, old, new, .. } = &differences[position];
                let depth = weight.depth_left();
                let mut read = |entry: &TreeEntry| {
                    self.version(path, entry, depth, || match small.get(entry) {
                        Some(bytes) => Ok(Some(bytes.clone())),
                        None => Ok(repository.contents(&[entry], LARGEST_TEXT)?.pop().flatten()),
                    })
                };
                let both =
                    [old.as_ref().map(&mut read).transpose()?, new.as_ref().map(read).transpose()?];
                both.iter().flatten().for_each(|version| weight.add(version));
                versions.push((position, both));
            }
        }
        versions.sort_unstable_by_key(|(position, _)| *position);
        Ok(versions.into_iter().map(|(_, both)| both).collect())
    }

    fn version(
        &mut self,
        path: &Path,
        entry: &TreeEntry,
        depth: Depth,
        bytes: impl FnOnce() -> Result<Option<Vec<u8>>>,
    ) -> Result<Version> {
        let grammar = languages::grammar_for(path).filter(|_| !entry.is_link());
        // A link's target is short, and always checked.
        let depth = if entry.is_link() { Depth::Syntax } else { depth };
        let known = self
            .readings
            .entry((entry.clone(), grammar.map(|it| it.extensions), depth))
            .or_default();
        let reading = match known.upgrade() {
            Some(reading) => reading,
            None => {
                let mut reading = Reading::new(bytes()?.as_deref(), grammar, depth);
                reading.is_past_limit &= entry.is_plain_file();
                Arc::new(reading)
            }
        };
        *known = Arc::downgrade(&reading);
        Ok(Version { entry: entry.clone(), reading })
    }
}

/// The positions of the differences. Not all may fit, so those that matter most to the proof come
/// first: settings, tests, files that the base has, and small ones.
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
    match kind::by_path(&path.to_string_lossy(), Content::Text) {
        FileKind::RunnerConfig | FileKind::LinterConfig | FileKind::Manifest => 0,
        FileKind::Test => 1,
        FileKind::Source => 2,
        FileKind::TestData | FileKind::Other => 3,
    }
}
