//! The changes between a project's trees, each computed once.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Change, Layout};
use crate::config::Config;
use crate::error::Result;
use crate::gates::runners::{Case, Suite};
use crate::workspace::{Project, TreeId};

pub struct Changes {
    project: Project,
    config: Config,
    suites: Mutex<Vec<Suite>>,
}

impl Changes {
    pub fn new(project: &Project, config: &Config) -> Result<Self> {
        Ok(Self { project: project.clone(), config: config.clone(), suites: Mutex::default() })
    }

    /// Takes in the suites, and the tests that a whole run of them reported, which say what files
    /// are tests. A change that was asked for earlier has to be asked for again.
    pub fn learn(&self, suites: &[Suite], _cases: &[Case]) {
        *self.suites.lock().unwrap_or_else(PoisonError::into_inner) = suites.to_vec();
    }

    pub fn between(&self, from: &TreeId, to: &TreeId) -> Result<Arc<Change>> {
        let suites = self.suites.lock().unwrap_or_else(PoisonError::into_inner);
        Change::between(&Layout::new(&self.project, &suites, &self.config), from, to).map(Arc::new)
    }
}
