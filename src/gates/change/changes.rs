//! The changes between a project's trees, each computed once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::patterns::Patterns;
use super::reported::Reported;
use super::{Change, Layout};
use crate::config::Config;
use crate::error::Result;
use crate::gates::runners::{Case, Suite};
use crate::workspace::{Project, TreeId};

/// One verdict goes back and forth between about half as many pairs of trees.
const MOST_KEPT: usize = 12;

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
    pub fn learn(&self, suites: &[Suite], cases: &[Case]) {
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
        let change = match position.and_then(|position| state.kept.remove(position)) {
            Some(kept)
                if Arc::ptr_eq(&kept.reported, &reported) || kept.change.fits(&layout)? =>
            {
                kept.change
            }
            _ => Arc::new(Change::between(&self.project.repository, &layout, from, to)?),
        };
        state.kept.push_front(Kept { trees, change: change.clone(), reported: reported.clone() });
        state.kept.truncate(MOST_KEPT);
        Ok(change)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
