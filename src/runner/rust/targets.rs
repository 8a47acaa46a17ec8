//! A cargo workspace's targets, and which of them to build for a file.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;

use crate::runner::query::query;
use crate::runner::{Invocation, Job, Tree, tree};

/// With any of these, the command has already chosen what to build.
const CHOOSING_OPTIONS: &[&str] = &[
    "--all-targets",
    "--bench",
    "--benches",
    "--bin",
    "--bins",
    "--doc",
    "--example",
    "--examples",
    "--exclude",
    "--lib",
    "--manifest-path",
    "--package",
    "--test",
    "--tests",
    "-p",
];

#[derive(Default, Deserialize)]
pub struct Workspace {
    packages: Vec<Package>,
    #[serde(default)]
    workspace_default_members: Vec<String>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
pub struct Target {
    pub name: String,
    pub src_path: String,
    kind: Vec<String>,
    test: bool,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

impl Target {
    /// `lib` stands for every kind of library.
    pub fn kind(&self) -> &str {
        let mut kinds = self.kind.iter().map(String::as_str);
        kinds
            .find(|kind| matches!(*kind, "bin" | "test" | "bench" | "example" | "custom-build"))
            .unwrap_or("lib")
    }
}

impl Workspace {
    /// Empty if cargo cannot say; the run itself will then show why.
    pub fn read(job: &Job) -> Self {
        let words = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"];
        let answer = query(&words, &job.tree.working_dir(), &job.env);
        answer.and_then(|answer| serde_json::from_slice(&answer).ok()).unwrap_or_default()
    }

    /// The root file of each test binary, by the id that nextest gives the binary.
    pub fn crate_roots(&self, tree: &Tree) -> HashMap<String, String> {
        let mut roots = HashMap::new();
        for Package { name, targets, .. } in &self.packages {
            for target in targets {
                let id = match target.kind() {
                    "lib" => name.clone(),
                    "test" => format!("{name}::{}", target.name),
                    kind => format!("{name}::{kind}/{}", target.name),
                };
                roots.extend(tree.locate(&target.src_path).map(|root| (id, root)));
            }
        }
        roots
    }

    /// Flags that build only the targets holding the selected files; none if that is in doubt.
    pub fn select(&self, job: &Job, invocation: &mut Invocation) -> Vec<String> {
        let Some(files) = job.selection.as_ref().filter(|_| !invocation.has(CHOOSING_OPTIONS))
        else {
            return Vec::new();
        };
        let is_whole = invocation.has(&["--workspace", "--all"]);
        invocation.place_arguments(0);
        self.target_flags(files, is_whole, &job.tree).unwrap_or_default()
    }

    fn target_flags(&self, files: &[String], is_whole: bool, tree: &Tree) -> Option<Vec<String>> {
        let targets: Vec<(String, &Target)> = self
            .packages
            .iter()
            .filter(|package| is_whole || self.workspace_default_members.contains(&package.id))
            .flat_map(|package| &package.targets)
            .filter(|target| target.test)
            .filter_map(|target| Some((tree.locate(&target.src_path)?, target)))
            .collect();
        let mut flags = BTreeSet::new();
        for file in files {
            // No flag selects doctests together with other tests.
            if ["/// ```", "//! ```"].iter().any(|fence| tree.read(file).contains(fence)) {
                return None;
            }
            // A file that is no target's root may belong to any whose root is in the nearest folder.
            let is_root = targets.iter().any(|(root, _)| root == file);
            let folder = tree::ancestors(tree::parent(file))
                .find(|dir| targets.iter().any(|(root, _)| tree::parent(root) == *dir))?;
            let holds_file =
                |root: &str| if is_root { root == file } else { tree::parent(root) == folder };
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
