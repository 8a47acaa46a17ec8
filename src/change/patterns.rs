//! The settings `tests.paths` and `tests.source_paths`, by which the user says what a file is.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};

use super::FileKind;
use crate::config::{self, Tests};
use crate::error::{Error, Result};

/// The compiled patterns of `tests.paths` and `tests.source_paths`.
pub(super) struct PathPatterns {
    tests: GlobSet,
    source: GlobSet,
}

impl PathPatterns {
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
    let hint = format!("correct the pattern in {}", config::FILE_NAME);
    let bad = |error| Error::usage(format!("{key}: {error}"), hint.clone());
    let glob = |pattern: &String| {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        GlobBuilder::new(pattern).literal_separator(true).build()
    };
    let globs: Result<Vec<_>, _> = patterns.iter().map(glob).collect();
    globs.and_then(GlobSet::new).map_err(bad)
}
