//! What a `TreeBuilder` has learnt, saved beside the workspace so that it outlasts a pause.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::TreeBuilder;
use super::sets::DependencySets;
use crate::error::Result;
use crate::store::write_json;
use crate::workspace::{PartsByStore, TreeId};

/// The file that holds the [`BuilderState`]. The stored name is kept for compatibility.
pub(super) const FILE_NAME: &str = "testbed.json";

/// What is known of the dependencies and the builds of one workspace.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct BuilderState {
    /// Whether `workspace.setup` writes outside the dependency folders, once that has been seen.
    pub setup_builds: Option<bool>,
    /// Whether an install has begun and not finished, so that the dependencies may be incomplete.
    pub is_installing: bool,
    /// One tree for each version of the manifests that has been seen.
    pub manifest_versions: Vec<TreeId>,
    /// The sets of dependencies, by the `stored_name` of their language.
    pub sets: BTreeMap<String, DependencySets>,
    /// The trees that were tested without their own dependencies, and why.
    pub not_installed: HashMap<TreeId, String>,
    /// The parts of the dependencies that stay as an agent installed them.
    pub edited_parts: PartsByStore,
    /// The trees for which a detected build could not be done, and why.
    pub not_built: HashMap<TreeId, String>,
    /// The native modules that a detected build has made, for any tree.
    pub extension_modules: BTreeSet<PathBuf>,
    /// The folders of packages whose build output the base's tests were seen to need.
    pub needed_packages: BTreeSet<PathBuf>,
    /// Build output that the base's tests were seen to need, and that no known command makes.
    pub unmade_output: BTreeSet<PathBuf>,
    /// Whether the base's tests loaded only after ignored files were copied or built for them.
    pub has_asked_for_files: bool,
    /// Whether the base's tests were seen to write files.
    pub has_seen_by_products: bool,
}

/// Sets or clears the reason for `tree`. Returns whether that changed anything.
pub(super) fn set_reason(
    reasons: &mut HashMap<TreeId, String>,
    tree: &TreeId,
    reason: Option<String>,
) -> bool {
    match reason {
        Some(reason) => reasons.insert(tree.clone(), reason.clone()) != Some(reason),
        None => reasons.remove(tree).is_some(),
    }
}

impl TreeBuilder<'_> {
    pub(super) fn save(&self) -> Result<()> {
        write_json(&self.workspace.location.dir.join(FILE_NAME), &self.state)
    }
}
