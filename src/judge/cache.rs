//! The baselines that earlier commands have left in the repository's git directory, by tree, test
//! command and environment.
//!
//! No child can write there, and nothing there comes with a clone. Each file can be made again, so
//! one that cannot be read or written is only a miss.

use std::cmp::Reverse;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::TreeResults;
use crate::building::{TestSideEffects, TreeBuilder};
use crate::store::{entries, write_json};
use crate::text::stable_hash;
use crate::workspace::{TreeId, machine_stamp};

/// How many baselines are kept. The oldest go first.
const MOST_KEPT: usize = 30;

/// A tree's results, with what else running its tests showed.
#[derive(Serialize, Deserialize)]
pub(super) struct CachedBaseline {
    pub measured: TreeResults,
    /// The [`machine_stamp`] of the suites' commands, which are known only once a tree is checked out.
    pub commands_stamp: u64,
    pub side_effects: TestSideEffects,
    /// Whether the tests may write other files than `side_effects` has. A run could then take their
    /// files for an agent's work, or the reverse.
    pub has_unknown_by_products: bool,
}

/// The cached baselines for one project and one environment.
pub(super) struct BaselineCache {
    folder: PathBuf,
    /// A hash of all that may change a test's result, apart from the tree.
    environment: u64,
}

impl BaselineCache {
    /// There is no cache for a run in place, whose tests see all the files of the checkout.
    pub fn of(builder: &TreeBuilder) -> Option<Self> {
        let (workspace, config) = (&builder.workspace, builder.config);
        if workspace.location.in_place {
            return None;
        }
        let settings =
            (&config.tests, &config.workspace, &config.sandbox, &workspace.project.prefix);
        let machine = (machine_stamp([]), builder.dependencies_stamp());
        let is_confined = workspace.environment().is_confined();
        let all = format!("{:?}", (env!("CARGO_PKG_VERSION"), settings, machine, is_confined));
        let folder = workspace.repository().baselines_folder();
        Some(Self { folder, environment: stable_hash(all.bytes()) })
    }

    fn path(&self, tree: &TreeId) -> PathBuf {
        self.folder.join(format!("{tree}-{:016x}.json", self.environment))
    }

    pub fn read(&self, tree: &TreeId) -> Option<CachedBaseline> {
        serde_json::from_slice(&std::fs::read(self.path(tree)).ok()?).ok()
    }

    pub fn write(&self, tree: &TreeId, baseline: &CachedBaseline) {
        if let Err(error) = write_json(&self.path(tree), baseline) {
            debug!("the baseline is not kept: {error}");
        }
        let mut files: Vec<PathBuf> = entries(&self.folder).collect();
        files.sort_by_cached_key(|file| Reverse(modified(file)));
        files.iter().skip(MOST_KEPT).for_each(|file| drop(std::fs::remove_file(file)));
    }

    pub fn remove(&self, tree: &TreeId) {
        let _ = std::fs::remove_file(self.path(tree));
    }
}

fn modified(path: &std::path::Path) -> Option<std::time::SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}
