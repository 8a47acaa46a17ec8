//! The baselines that earlier commands have left in the repository's git directory, by tree, test
//! command and environment.
//!
//! No child can write there, and nothing there comes with a clone. Each file can be made again, so
//! one that cannot be read or written is only a miss.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::TreeResults;
use crate::building::{TestSideEffects, TreeBuilder};
use crate::store::{entries, write_json};
use crate::text::globs::is_listed;
use crate::text::stable_hash;
use crate::workspace::TreeId;

/// How many baselines are kept. The oldest go first.
const MOST_KEPT: usize = 30;
/// The words in the names of variables that differ between two terminals, or two commands in one.
const PASSING_WORDS: &str = "KARAJAN PWD OLDPWD SHLVL COLUMNS LINES TERM TERMINAL TTY SESSION \
    SESSIONID WINDOW WINDOWID PID SSH TMUX STY ZELLIJ VSCODE KITTY WEZTERM ALACRITTY DBUS DIRENV";

/// A tree's results, with what else running its tests showed.
#[derive(Serialize, Deserialize)]
pub(super) struct CachedBaseline {
    pub measured: TreeResults,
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
        let is_passing = |name: &OsString| {
            name == "_" || name.to_string_lossy().split('_').any(|it| is_listed(PASSING_WORDS, it))
        };
        let variables: BTreeMap<_, _> =
            std::env::vars_os().filter(|it| !is_passing(&it.0)).collect();
        // A folder's time changes when a program in it is installed or upgraded.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let programs = Vec::from_iter(std::env::split_paths(&path).map(|it| modified(&it)));
        let settings =
            (&config.tests, &config.workspace, &config.sandbox, &workspace.project.prefix);
        let machine = (variables, programs, builder.dependencies_stamp());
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
