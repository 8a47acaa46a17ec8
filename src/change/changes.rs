//! The changes between a project's trees, each computed once.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::library::{Library, Weight};
use super::patterns::Patterns;
use super::reported::Reported;
use super::{Change, Layout};
use crate::config::Config;
use crate::error::Result;
use crate::languages::Suite;
use crate::runner::TestCase;
use crate::workspace::{Project, TreeId};

/// One verdict goes back and forth between about half as many pairs of trees.
const MOST_KEPT: usize = 12;
/// The files and the added lines of the kept changes, which they do not share.
const MOST_KEPT_FILES: usize = 60_000;
const MOST_KEPT_LINES: usize = 2_000_000;

/// Where every [`Change`] of a run comes from. It keeps the latest ones.
pub struct Changes {
    project: Project,
    config: Config,
    patterns: Patterns,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    reported: Arc<Reported>,
    /// The one that was last asked for comes first.
    kept: VecDeque<Kept>,
    library: Library,
}

impl State {
    /// Keeps the latest change, and as many before it as take little more memory than one may.
    fn forget_oldest(&mut self) {
        let (mut weight, mut seen) = (Weight::default(), HashSet::new());
        let (mut files, mut lines) = (0, 0);
        let fits = |kept: &&Kept| {
            for file in &kept.change.files {
                (files, lines) = (files + 1, lines + file.added_lines.len());
                let versions = file.old.iter().chain(&file.new);
                versions
                    .filter(|it| seen.insert(Arc::as_ptr(&it.reading)))
                    .for_each(|it| weight.add(it));
            }
            weight.is_near_limits() && files <= MOST_KEPT_FILES && lines <= MOST_KEPT_LINES
        };
        let count = self.kept.iter().take(MOST_KEPT).take_while(fits).count();
        self.kept.truncate(count.max(1));
    }
}

struct Kept {
    trees: [TreeId; 2],
    change: Arc<Change>,
    /// What was known when its files' kinds were last looked at.
    reported: Arc<Reported>,
}

impl Changes {
    /// Fails on a bad pattern in `tests.paths` or `tests.source_paths`.
    pub fn new(project: &Project, config: &Config) -> Result<Self> {
        let patterns = Patterns::new(&config.tests)?;
        Ok(Self {
            project: project.clone(),
            config: config.clone(),
            patterns,
            state: Mutex::default(),
        })
    }

    /// Takes in the suites, and the tests that a whole run of them reported, which say what files
    /// are tests. They add to those of earlier calls. A change that was asked for earlier has to
    /// be asked for again.
    pub fn learn<'c>(&self, suites: &[Suite], cases: impl IntoIterator<Item = &'c TestCase>) {
        let mut state = self.state();
        let mut reported = Reported::clone(&state.reported);
        reported.add(suites, cases);
        if reported != *state.reported {
            state.reported = Arc::new(reported);
        }
    }

    pub fn between(&self, from: &TreeId, to: &TreeId) -> Result<Arc<Change>> {
        let mut state = self.state();
        let (trees, reported) = ([from.clone(), to.clone()], state.reported.clone());
        let layout =
            Layout::new(&self.project, &self.config, (&self.patterns, &reported), [from, to]);
        let position = state.kept.iter().position(|kept| kept.trees == trees);
        let is_new = position.is_none();
        let change = match position.and_then(|position| state.kept.remove(position)) {
            Some(kept)
                if Arc::ptr_eq(&kept.reported, &reported) || kept.change.fits(&layout)? =>
            {
                kept.change
            }
            // An outdated change lives until the new one is made, which shares its readings.
            _outdated => {
                let repository = &self.project.repository;
                Arc::new(Change::between(repository, &layout, &mut state.library, from, to)?)
            }
        };
        state.kept.push_front(Kept { trees, change: change.clone(), reported: reported.clone() });
        if is_new {
            state.forget_oldest();
        }
        Ok(change)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
