//! `tests.paths` and `tests.source_paths`: the user's word on what a file is.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};

use super::FileKind;
use crate::config::{self, Tests};
use crate::error::{Error, Result};

pub(super) struct Patterns {
    tests: GlobSet,
    source: GlobSet,
}

impl Patterns {
    pub fn new(settings: &Tests) -> Result<Self> {
        Ok(Self {
            tests: compile("tests.paths", &settings.paths)?,
            source: compile("tests.source_paths", &settings.source_paths)?,
        })
    }

    /// The kind of a file that a pattern matches, by its own path or a folder's. `path` is from the
    /// project's folder, and `as_test` is its kind if it is on the test side.
    pub fn kind_of(&self, path: &str, as_test: FileKind) -> Option<FileKind> {
        // The pattern that fits the longer part of the path says more about it.
        let places = Path::new(path).ancestors().filter(|_| path != config::FILE_NAME);
        let mut matched = places.filter(|it| self.source.is_match(it) || self.tests.is_match(it));
        matched.next().map(|it| if self.source.is_match(it) { FileKind::Source } else { as_test })
    }
}

fn compile(key: &str, patterns: &[String]) -> Result<GlobSet> {
    let bad = |error| {
        Error::usage(
            format!("{key}: {error}"),
            format!("correct the pattern in {}", config::FILE_NAME),
        )
    };
    let glob = |pattern: &String| {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        GlobBuilder::new(pattern).literal_separator(true).build()
    };
    GlobSet::new(patterns.iter().map(glob).collect::<Result<Vec<_>, _>>().map_err(bad)?)
        .map_err(bad)
}
