//! Reads the files of a change within the limits on memory, and each blob only once.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Weak};

use super::formats::Content;
use super::version::{Depth, Reading};
use super::{Kind, Version, kind};
use crate::error::Result;
use crate::gates::syntax::{Language, Syntax};
use crate::limits::{LARGEST_TEXT, MOST_NODES_IN_A_CHANGE, MOST_TEXT_IN_A_CHANGE};
use crate::process::check_interrupt;
use crate::workspace::{Difference, Entry, Repository};

/// What a change needs for each line of a text, beside the line itself.
const BYTES_A_LINE: usize = 16;

/// The readings that some change still holds.
#[derive(Default)]
pub(super) struct Library {
    readings: HashMap<(Entry, Option<Language>, Depth), Weak<Reading>>,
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
    /// The old and the new version for each difference. If not all fit, those that matter most to
    /// the proof are read first: settings, tests, files that the base has, and small ones.
    pub fn read(
        &mut self,
        repository: &Repository,
        differences: &[Difference],
    ) -> Result<Vec<[Option<Version>; 2]>> {
        self.readings.retain(|_, reading| reading.strong_count() > 0);
        let mut order = Vec::new();
        for (position, Difference { path, old, new, moved_from }) in differences.iter().enumerate()
        {
            check_interrupt()?;
            // The size matters only where the limits may be reached.
            let sized = new.as_ref().or(old.as_ref()).filter(|_| differences.len() > 2);
            let size = sized.map_or(Ok(0), |entry| repository.size_of(entry))?;
            order.push((rank(path), old.is_none() && moved_from.is_none(), size, position));
        }
        order.sort_unstable();
        let (mut versions, mut weight) = (Vec::new(), Weight::default());
        for (.., position) in order {
            check_interrupt()?;
            let (Difference { path, old, new, .. }, depth) =
                (&differences[position], weight.depth_left());
            let mut read = |entry: &Option<Entry>| {
                entry.as_ref().map(|it| self.version(repository, path, it, depth)).transpose()
            };
            let both = [read(old)?, read(new)?];
            both.iter().flatten().for_each(|version| weight.add(version));
            versions.push((position, both));
        }
        versions.sort_unstable_by_key(|(position, _)| *position);
        Ok(versions.into_iter().map(|(_, both)| both).collect())
    }

    fn version(
        &mut self,
        repository: &Repository,
        path: &Path,
        entry: &Entry,
        depth: Depth,
    ) -> Result<Version> {
        let language = Language::of(&path.to_string_lossy()).filter(|_| !entry.is_link());
        // A link's target is short, and always checked.
        let depth = if entry.is_link() { Depth::Syntax } else { depth };
        let known = self.readings.entry((entry.clone(), language, depth)).or_default();
        let reading = match known.upgrade() {
            Some(reading) => reading,
            None => {
                let bytes = repository.contents(&[entry], LARGEST_TEXT)?.pop().flatten();
                let mut reading = Reading::new(bytes.as_deref(), language, depth);
                reading.is_past_limit &= entry.is_plain_file();
                Arc::new(reading)
            }
        };
        *known = Arc::downgrade(&reading);
        Ok(Version { entry: entry.clone(), reading })
    }
}

fn rank(path: &Path) -> u8 {
    match kind::by_path(path, Content::Text) {
        Kind::RunnerConfig | Kind::LinterConfig | Kind::Manifest => 0,
        Kind::Test => 1,
        Kind::Source => 2,
        Kind::TestData | Kind::Other => 3,
    }
}
