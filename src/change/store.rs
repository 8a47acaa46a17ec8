//! Computes the changes between a project's trees, and caches the latest ones.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::blob_cache::{BlobCache, MemoryUse};
use super::patterns::PathPatterns;
use super::reported::ReportedTests;
use super::{Change, Classifier};
use crate::config::Config;
use crate::error::Result;
use crate::languages::Suite;
use crate::runner::TestCase;
use crate::workspace::{Project, TreeId};

/// The number of changes that are cached. One proof uses about half as many pairs of trees.
const MOST_CACHED: usize = 12;
/// The limits on the files and on the added lines of all cached changes together.
const MOST_CACHED_FILES: usize = 60_000;
const MOST_CACHED_LINES: usize = 2_000_000;

/// The source of every [`Change`] in a run. It computes a change once and caches the latest ones.
pub struct ChangeStore {
    pub(super) project: Project,
    pub(super) config: Config,
    pub(super) patterns: PathPatterns,
    state: Mutex<ChangeCache>,
}

/// The mutable part of [`ChangeStore`].
#[derive(Default)]
struct ChangeCache {
    reported: Arc<ReportedTests>,
    /// The cached changes, with the most recently used first.
    cached: VecDeque<CachedChange>,
    blobs: BlobCache,
}

impl ChangeCache {
    /// Keeps the latest change, and as many earlier ones as fit in a little more memory than one
    /// change may take.
    fn forget_oldest(&mut self) {
        let (mut memory, mut seen) = (MemoryUse::default(), HashSet::new());
        let (mut files, mut lines) = (0, 0);
        let fits = |it: &&CachedChange| {
            for file in &it.change.files {
                files += 1;
                lines += file.added_lines.len();
                let unseen = file.versions().filter(|it| seen.insert(Arc::as_ptr(&it.blob)));
                unseen.for_each(|it| memory.add(it));
            }
            memory.is_near_limits() && files <= MOST_CACHED_FILES && lines <= MOST_CACHED_LINES
        };
        let count = self.cached.iter().take(MOST_CACHED).take_while(fits).count();
        self.cached.truncate(count.max(1));
    }
}

/// A change in the cache, with the trees that it is between.
struct CachedChange {
    trees: [TreeId; 2],
    change: Arc<Change>,
    /// What the runners had reported when the kinds of its files were last checked.
    reported: Arc<ReportedTests>,
}

impl ChangeStore {
    /// Fails on a bad pattern in `tests.paths` or `tests.source_paths`.
    pub fn new(project: &Project, config: &Config) -> Result<Self> {
        let (patterns, state) = (PathPatterns::new(&config.tests)?, Mutex::default());
        Ok(Self { project: project.clone(), config: config.clone(), patterns, state })
    }

    /// Records the suites, and the tests that running all of them reported, which show what files
    /// are tests. The tests are added to those of earlier calls. A change that was obtained earlier
    /// may be out of date, and has to be asked for again.
    pub fn record_reported_tests<'c>(
        &self,
        suites: &[Suite],
        cases: impl IntoIterator<Item = &'c TestCase>,
    ) {
        let mut state = self.state();
        let mut reported = ReportedTests::clone(&state.reported);
        reported.add(suites, cases);
        if reported != *state.reported {
            state.reported = Arc::new(reported);
        }
    }

    /// Whether a runner has reported a test in this file.
    pub fn has_reported_tests_in(&self, path: &str) -> bool {
        self.state().reported.has_file(path)
    }

    /// The change from one tree to another, from the cache if its files' kinds are still right.
    pub fn between(&self, from: &TreeId, to: &TreeId) -> Result<Arc<Change>> {
        let mut state = self.state();
        let (trees, reported) = ([from.clone(), to.clone()], state.reported.clone());
        let classifier = Classifier::new(self, &reported, [from, to]);
        let repository = &self.project.repository;
        let position = state.cached.iter().position(|it| it.trees == trees);
        // An outdated change lives until the new one is made, so that the two share their blobs.
        let cached = position.and_then(|position| state.cached.remove(position));
        let change = match &cached {
            Some(it) if Arc::ptr_eq(&it.reported, &reported) || it.change.fits(&classifier)? => {
                it.change.clone()
            }
            _ => Arc::new(Change::between(repository, &classifier, &mut state.blobs, &trees)?),
        };
        state.cached.push_front(CachedChange { trees, change: change.clone(), reported });
        if cached.is_none() {
            state.forget_oldest();
        }
        Ok(change)
    }

    fn state(&self) -> MutexGuard<'_, ChangeCache> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
