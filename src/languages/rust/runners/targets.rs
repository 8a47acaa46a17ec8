//! A cargo workspace's packages and targets.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;

use super::picking::is_doctest;
use crate::runner::{RunHints, SuiteContext, TestCase, TestJob};

/// The latest answer of `cargo metadata` in each folder.
static ANSWERS: Mutex<BTreeMap<PathBuf, CargoMetadata>> = Mutex::new(BTreeMap::new());

/// The packages of a workspace, as `cargo metadata` lists them.
#[derive(Clone, Default, Deserialize)]
pub struct CargoMetadata {
    pub packages: Vec<CargoPackage>,
    #[serde(default)]
    pub workspace_default_members: Vec<String>,
}

/// One package of a workspace.
#[derive(Clone, Deserialize)]
pub struct CargoPackage {
    pub id: String,
    pub name: String,
    manifest_path: String,
    pub targets: Vec<CargoTarget>,
}

/// One library, binary, test or other target of a package.
#[derive(Clone, Deserialize)]
pub struct CargoTarget {
    pub name: String,
    pub src_path: String,
    kind: Vec<String>,
    pub test: bool,
    #[serde(default)]
    pub doctest: bool,
    #[serde(default, rename = "required-features")]
    pub required_features: Vec<String>,
}

impl CargoTarget {
    /// The target's kind, such as `bin` or `test`. `lib` stands for every kind of library.
    pub fn kind(&self) -> &str {
        let others = ["bin", "test", "bench", "example", "custom-build"];
        self.kind.iter().map(String::as_str).find(|kind| others.contains(kind)).unwrap_or("lib")
    }

    /// The option that chooses this target, and each one of the same name in another package.
    pub fn flag(&self) -> String {
        match self.kind() {
            "lib" => "--lib".into(),
            kind => format!("--{kind}={}", self.name),
        }
    }
}

impl CargoPackage {
    /// Whether the target has a `main` of its own in place of libtest's.
    pub fn has_own_harness(&self, target: &CargoTarget, context: &SuiteContext) -> bool {
        let manifest = context.locate(&self.manifest_path).map(|path| context.read(&path));
        let manifest = manifest.filter(|text| text.contains("harness"));
        let Some(manifest) = manifest else { return false };
        let Ok(manifest) = manifest.parse::<toml::Table>() else { return true };
        let is_off =
            |it: &toml::Value| it.get("harness").and_then(toml::Value::as_bool) == Some(false);
        let is_its =
            |it: &&toml::Value| it.get("name").and_then(toml::Value::as_str) == Some(&target.name);
        match manifest.get(target.kind()) {
            Some(toml::Value::Array(entries)) => entries.iter().filter(is_its).any(is_off),
            entry => entry.is_some_and(is_off),
        }
    }
}

impl CargoMetadata {
    /// Asks cargo for the metadata. It is empty if cargo fails, and the run itself then shows why.
    ///
    /// A run of picked cases reuses the latest answer, if that has their targets. Should it be out
    /// of date even so, a case gets no result, and the run without hints then asks again.
    pub fn read(job: &TestJob) -> Self {
        let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = job.context.working_dir();
        let RunHints { cases, names, name_marker, .. } = &job.hints;
        let has_only_cases = !cases.is_empty() && names.is_empty() && name_marker.is_none();
        let latest = answers().get(&folder).filter(|_| has_only_cases).cloned();
        let has_cases = |latest: &Self| {
            let has = |it: &TestCase| is_doctest(it) || latest.has_root(&it.group, &job.context);
            cases.iter().all(has)
        };
        if let Some(latest) = latest.filter(Self::has_every_root).filter(has_cases) {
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

    /// Whether a target has this root file.
    fn has_root(&self, root: &str, context: &SuiteContext) -> bool {
        let mut targets = self.packages.iter().flat_map(|package| &package.targets);
        targets.any(|target| context.locate(&target.src_path).is_some_and(|it| it == root))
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
}

/// Whether the manifest at this path gives one of its targets a `main` of its own.
pub fn turns_harness_off(manifest: &str, context: &SuiteContext) -> bool {
    context.read(manifest).replace(' ', "").contains("harness=false")
}
