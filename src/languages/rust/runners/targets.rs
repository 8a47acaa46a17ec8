//! A cargo workspace's targets, and which of them to build for a file.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;

use crate::runner::{Invocation, SuiteContext, TestJob};
use crate::text::path;

/// The options with which a command has already chosen what to build.
const CHOOSING_OPTIONS: &str = "--all-targets --bench --benches --bin --bins --doc --example \
                                --examples --exclude --lib --manifest-path --package --test \
                                --tests -p";

/// The latest answer of `cargo metadata` in each folder.
static ANSWERS: Mutex<BTreeMap<PathBuf, CargoMetadata>> = Mutex::new(BTreeMap::new());

/// The packages of a workspace, as `cargo metadata` lists them.
#[derive(Clone, Default, Deserialize)]
pub struct CargoMetadata {
    packages: Vec<CargoPackage>,
    #[serde(default)]
    workspace_default_members: Vec<String>,
}

/// One package of a workspace.
#[derive(Clone, Deserialize)]
struct CargoPackage {
    id: String,
    name: String,
    manifest_path: String,
    targets: Vec<CargoTarget>,
}

/// One library, binary, test or other target of a package.
#[derive(Clone, Deserialize)]
pub struct CargoTarget {
    pub name: String,
    pub src_path: String,
    kind: Vec<String>,
    test: bool,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

impl CargoTarget {
    /// The target's kind, such as `bin` or `test`. `lib` stands for every kind of library.
    pub fn kind(&self) -> &str {
        let others = ["bin", "test", "bench", "example", "custom-build"];
        self.kind.iter().map(String::as_str).find(|kind| others.contains(kind)).unwrap_or("lib")
    }
}

impl CargoMetadata {
    /// Asks cargo for the metadata. It is empty if cargo fails, and the run itself then shows why.
    ///
    /// A run of picked tests reuses the latest answer. If that is out of date, a picked test gets
    /// no result, and so the run is repeated without hints, which asks again.
    pub fn read(job: &TestJob) -> Self {
        let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = job.context.working_dir();
        let latest = answers().get(&folder).filter(|_| !job.hints.cases.is_empty()).cloned();
        if let Some(latest) = latest.filter(Self::has_every_root) {
            tracing::debug!("reusing cargo's metadata");
            return latest;
        }
        let words = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"];
        let answer = job.context.query(&words);
        let metadata: Self =
            answer.and_then(|answer| serde_json::from_slice(&answer).ok()).unwrap_or_default();
        answers().insert(folder, metadata.clone());
        metadata
    }

    /// Whether it lists any package, and the root file of each target still exists.
    fn has_every_root(&self) -> bool {
        let mut targets = self.packages.iter().flat_map(|package| &package.targets);
        !self.packages.is_empty() && targets.all(|target| Path::new(&target.src_path).is_file())
    }

    /// Whether any target has a `main` of its own in place of libtest's.
    pub fn has_own_harness(&self, context: &SuiteContext) -> bool {
        let mut manifests = self.packages.iter().filter_map(|it| context.locate(&it.manifest_path));
        manifests.any(|manifest| turns_harness_off(&manifest, context))
    }

    /// The root file of each test binary, by the id that nextest gives the binary.
    pub fn crate_roots(&self, context: &SuiteContext) -> HashMap<String, String> {
        let mut roots = HashMap::new();
        for CargoPackage { name, targets, .. } in &self.packages {
            for target in targets {
                let id = match target.kind() {
                    "lib" => name.clone(),
                    "test" => format!("{name}::{}", target.name),
                    kind => format!("{name}::{kind}/{}", target.name),
                };
                roots.extend(context.locate(&target.src_path).map(|root| (id, root)));
            }
        }
        roots
    }

    /// The flags that build only the targets which hold the picked tests or else the selected
    /// files, or `None` to build all. It makes room for them at the front of the command's arguments.
    pub fn select(&self, job: &TestJob, invocation: &mut Invocation) -> Option<Vec<String>> {
        // The group of a picked test is the root file of its target.
        let roots = BTreeSet::from_iter(job.hints.cases.iter().map(|case| &case.group));
        let is_picked = !roots.is_empty();
        let files = if is_picked { roots } else { job.selection.as_ref()?.iter().collect() };
        if invocation.has(CHOOSING_OPTIONS) {
            return None;
        }
        let (is_whole, context) = (invocation.has("--workspace --all"), &job.context);
        invocation.place_arguments(0);
        let is_default =
            |package: &CargoPackage| self.workspace_default_members.contains(&package.id);
        let packages = self.packages.iter().filter(|package| is_whole || is_default(package));
        let tested = packages.flat_map(|package| &package.targets).filter(|target| target.test);
        let targets: Vec<(String, &CargoTarget)> =
            tested.filter_map(|target| Some((context.locate(&target.src_path)?, target))).collect();
        let mut flags = BTreeSet::new();
        for file in files {
            // No flag selects doctests together with other tests.
            let has_fence = |fence: &&str| context.read(file).contains(fence);
            if !is_picked && ["/// ```", "//! ```"].iter().any(has_fence) {
                return None;
            }
            // Any file but a root may belong to each target whose root is in the nearest folder.
            let is_root = targets.iter().any(|(root, _)| root == file);
            let folder = path::ancestors(path::parent(file))
                .find(|dir| targets.iter().any(|(root, _)| path::parent(root) == *dir))?;
            let holds_file =
                |root: &str| if is_root { root == file } else { path::parent(root) == folder };
            for (_, target) in targets.iter().filter(|(root, _)| holds_file(root)) {
                // Naming such a target is an error unless its features are on.
                if !target.required_features.is_empty() {
                    return None;
                }
                flags.insert(match target.kind() {
                    "lib" => "--lib".into(),
                    kind => format!("--{kind}={}", target.name),
                });
            }
        }
        Some(flags.into_iter().collect())
    }
}

/// Whether the manifest at this path gives one of its targets a `main` of its own.
pub fn turns_harness_off(manifest: &str, context: &SuiteContext) -> bool {
    context.read(manifest).replace(' ', "").contains("harness=false")
}
