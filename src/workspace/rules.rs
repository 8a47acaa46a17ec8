//! What a workspace must be told about a language: which files to copy, to keep and to ignore.

use std::path::{Path, PathBuf};

use super::{BuildFolderReview, KeptBuilds, Project, Workspace};
use crate::error::Result;
use crate::process::Environment;
use crate::store::{self, Confined};
use crate::text::globs::is_listed;

/// What editors and agents leave behind in a project of any language.
const ALWAYS_IGNORED: &str = ".DS_Store .aider* .karajan/";

/// The files that the tools of one language keep in a project, and how those tools are made to use
/// the tree under test instead of the user's checkout.
///
/// Each text is a list with spaces between its items. A *pattern* matches the last parts of a path,
/// and `*` stands for any text within one part.
/// The hooks get the `root` of the files that they work on, which may be the checkout itself.
#[derive(Debug)]
pub struct WorkspaceRules {
    /// The names of the files that mark a project's folder, and list its dependencies.
    /// Example: `"pyproject.toml setup.py"`.
    pub manifests: &'static str,
    /// Patterns of the other files that list dependencies. Example: `"uv.lock requirements/*.txt"`.
    pub dependency_lists: &'static str,
    /// Where installed dependencies are. A new workspace gets those that git does not track from
    /// the checkout, and keeps them for every tree. Example: `DependencyStore::Copied(".yarn")`.
    pub stores: &'static [DependencyStore],
    /// Patterns of the caches that tools write directly inside a dependency folder. A change of
    /// these is no change of the dependencies. Example: `"node_modules/.vite"`.
    pub store_caches: &'static str,
    /// Patterns of what tools download or work out. These caches are not copied, but once an
    /// install or a build has made one, it is kept for every tree. Example: `".gradle"`.
    pub caches: &'static str,
    /// What running the tests leaves behind, in the syntax of `.gitignore`. It is never part of a
    /// change, even in a project that ignores nothing. Example: `".pytest_cache/"`.
    pub always_ignored: &'static str,
    /// Patterns of the folders of bytecode. A file in one is kept only for as long as it is newer
    /// than the source that `test_caches` names for it. Example: `"__pycache__"`.
    pub bytecode: &'static str,
    /// The caches that make one test run quicker after another.
    pub test_caches: Option<TestCacheRules>,
    /// The extensions of source files from which a program or an object file of the same name is
    /// compiled. Such a file beside its source is refused as build output. Example: `"go"`.
    pub compiled_sources: &'static str,
    /// The names, in lower case, of the folders that only this language's tools compile into. A
    /// compiled file in one is refused as build output, even among the tests.
    pub compiler_folders: &'static str,
    /// Finds the folders that keep builds warm, such as Cargo's `target`. They are kept for every
    /// tree, so name only those whose tool notices a changed source file by itself.
    pub build_folders: Option<FindBuildFolders>,
    /// Finds the files that the build settings say are generated, from the repository's root, such
    /// as `_version.py`. Those that git ignores are brought from the checkout.
    pub generated_files: Option<fn(&Workspace) -> Vec<PathBuf>>,
    /// Corrects a file that was just copied, if it holds the path of its old place, as a launcher
    /// does.
    pub relocate_copy: Option<RelocateCopy>,
    /// Sets the variables by which tools find the code under the root, such as `PYTHONPATH`.
    pub set_variables: Option<fn(&mut Environment, &Project, &Path)>,
}

/// A hook that finds a project's build folders, given the project and the root of its files.
pub type FindBuildFolders = fn(project: &Project, root: &Path) -> Vec<BuildFolder>;

/// A hook that corrects the paths in `copy`, a file that was copied from the root `from` to the
/// root `to`.
pub type RelocateCopy = fn(copy: &Path, from: &Path, to: &Path) -> Result<()>;

/// A kind of file or folder that holds installed dependencies.
///
/// It is never a link to the checkout's copy, since an installer would then change the user's
/// files.
#[derive(Debug)]
pub enum DependencyStore {
    /// A file or folder of this name, which is copied.
    Copied(&'static str),
    /// A lock file of this name, which is copied, and is also kept if the base's tests write it.
    LockFile(&'static str),
    /// A folder of this name, which is copied. It is kept package by package, so that a package
    /// which no manifest asks for is removed.
    Packages(&'static str),
    /// A folder of this name, which is copied. If a build writes such a folder and none of the
    /// listed manifests is beside it, it counts as build output.
    Vendored(&'static str, &'static str),
    /// A folder that is not copied, but made anew as a thin layer over the checkout's.
    Layered(LayeredStore),
}

/// A folder of dependencies that borrows the packages of the checkout's, as a virtualenv can.
#[derive(Debug)]
pub struct LayeredStore {
    /// The file inside it by which it is recognised, whatever the folder's name. Example:
    /// `"pyvenv.cfg"`.
    pub marker: &'static str,
    /// Makes the layer. It gets the checkout's root, the workspace's root, and the folder's path.
    pub create: fn(&Path, &Path, &Path) -> Result<()>,
    /// Points the layer at a checkout that may have moved. It gets the files that hold the layer,
    /// the folder's path among them, and the checkout's root.
    pub follow_checkout: fn(Confined, &Path, &Path) -> Result<()>,
    /// Whether the project in this folder has dependencies, which may be installed outside the
    /// checkout.
    pub has_dependencies: fn(&Path) -> bool,
    /// Whether the project itself is installed in the layer at this path, with programs or plugins
    /// that only such an install provides.
    pub has_projects_programs: fn(&Path) -> bool,
}

/// How the test runs of one command share a language's caches.
#[derive(Debug, Clone, Copy)]
pub struct TestCacheRules {
    /// Lets a test run use the caches. It also gets a folder for those outside the tree.
    pub enable: fn(&mut Environment, &Workspace, &Path),
    /// The source file that the bytecode at this absolute path was compiled from.
    pub source_of: fn(&Path) -> Option<PathBuf>,
    /// Whether the caches outside the tree would overlook a change of the file at this path.
    pub is_spoiled_by: fn(&Path) -> bool,
}

/// A folder in which a compiler keeps its work from one tree, and one workspace, to the next.
#[derive(Debug)]
pub struct BuildFolder {
    /// The folder's path from the repository's root.
    pub path: PathBuf,
    /// The only entry of it that is kept, or `None` to keep it all. Use it where the folder may not
    /// be the compiler's, since an agent could hide code in whatever is kept.
    pub kept_part: Option<&'static str>,
    /// Decides which of its files stay after an agent's turn, and in the next workspace.
    pub review: fn(&BuildFolderReview) -> KeptBuilds,
}

impl BuildFolder {
    /// The path of the part that is kept, from the repository's root.
    pub(super) fn kept_path(&self) -> PathBuf {
        self.path.iter().chain(self.kept_part.map(AsRef::as_ref)).collect()
    }
}

impl WorkspaceRules {
    /// Whether the file at `path` says which of this language's dependencies to install.
    pub fn is_manifest(&self, path: &Path) -> bool {
        matches(self.manifests, path) || matches(self.dependency_lists, path)
    }
}

/// The [`WorkspaceRules`] of all languages together. A project may have files of any of them.
#[derive(Debug, Clone, Copy, Default)]
pub struct WorkspaceRuleSet(pub &'static [&'static WorkspaceRules]);

impl WorkspaceRuleSet {
    /// Whether the file at `path` says which dependencies to install.
    pub fn is_manifest(self, path: &Path) -> bool {
        self.0.iter().any(|it| it.is_manifest(path))
    }

    /// The values that all the languages give for one field.
    pub(super) fn all<I: IntoIterator>(
        self,
        field: impl Fn(&'static WorkspaceRules) -> I,
    ) -> impl Iterator<Item = I::Item> {
        self.0.iter().copied().flat_map(field)
    }

    /// The items that all the languages list in one field.
    pub(super) fn words(
        self,
        field: fn(&WorkspaceRules) -> &str,
    ) -> impl Iterator<Item = &'static str> {
        self.all(move |it| field(it).split_whitespace())
    }

    pub(super) fn always_ignored(self) -> impl Iterator<Item = &'static str> {
        ALWAYS_IGNORED.split_whitespace().chain(self.words(|it| it.always_ignored))
    }

    /// Whether `path` itself is always ignored, whatever the folders above it are.
    pub(super) fn is_always_ignored(self, path: &Path) -> bool {
        let path = path.components().as_path().to_string_lossy();
        self.always_ignored()
            .any(|it| is_listed(it.trim_start_matches("**/").trim_end_matches('/'), &path))
    }

    pub(super) fn is_bytecode(self, path: &Path) -> bool {
        self.0.iter().any(|it| matches(it.bytecode, path))
    }

    pub(super) fn is_store_cache(self, path: &Path) -> bool {
        self.0.iter().any(|it| matches(it.store_caches, path))
    }

    /// The kind of dependencies that the untracked `path` under `root` holds, if any.
    pub(super) fn store_at(self, root: &Path, path: &Path) -> Option<&'static DependencyStore> {
        use DependencyStore::{Copied, Layered, LockFile, Packages, Vendored};
        self.all(|it| it.stores).find(|store| match store {
            Copied(name) | LockFile(name) | Packages(name) | Vendored(name, _) => {
                path.ends_with(name)
            }
            Layered(layer) => root.join(path).join(layer.marker).is_file(),
        })
    }

    /// Whether `path` is a folder that is kept package by package.
    pub(super) fn holds_packages(self, path: &Path) -> bool {
        let mut stores = self.all(|it| it.stores);
        stores.any(|it| matches!(it, DependencyStore::Packages(name) if path.ends_with(name)))
    }

    /// Whether an untracked path holds what was installed, and not what was built from the source.
    pub(super) fn is_dependency_or_cache(self, root: &Path, path: &Path) -> bool {
        let is_beside = |manifest: &str| root.join(path).with_file_name(manifest).exists();
        let is_vendored = |store: &DependencyStore| {
            matches!(store, DependencyStore::Vendored(name, manifests)
                if path.ends_with(name) && manifests.split_whitespace().any(is_beside))
        };
        [".cache", store::FOLDER_NAME].iter().any(|name| path.ends_with(name))
            || self.0.iter().any(|it| matches(it.caches, path))
            || self.is_bytecode(path)
            || match self.store_at(root, path) {
                Some(DependencyStore::Vendored(..)) => self.all(|it| it.stores).any(is_vendored),
                store => store.is_some(),
            }
    }
}

/// Whether one of the `patterns` matches the last parts of `path`, which may end in a slash.
fn matches(patterns: &str, path: &Path) -> bool {
    is_listed(patterns, &path.components().as_path().to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    const RULES: WorkspaceRules = WorkspaceRules {
        manifests: "a.toml",
        dependency_lists: "needs/*.txt",
        stores: &[DependencyStore::Copied("deps"), DependencyStore::Vendored("vendor", "a.toml")],
        store_caches: "",
        caches: "*.cache",
        always_ignored: "*.info/ **/out/debug/",
        bytecode: "",
        test_caches: None,
        compiled_sources: "",
        compiler_folders: "",
        build_folders: None,
        generated_files: None,
        relocate_copy: None,
        set_variables: None,
    };
    const ALL: WorkspaceRuleSet = WorkspaceRuleSet(&[&RULES]);

    fn assert_tells_apart(is_one: impl Fn(&Path) -> bool, matched: &str, others: &str) {
        matched.split(' ').for_each(|it| assert!(is_one(Path::new(it)), "{it}"));
        others.split(' ').for_each(|it| assert!(!is_one(Path::new(it)), "{it}"));
    }

    #[test]
    fn a_pattern_matches_the_last_parts_of_a_path() {
        assert_tells_apart(|it| ALL.is_manifest(it), "b/a.toml needs/a.txt", "a.txt needs/b/a.txt");
        assert_tells_apart(
            |it| ALL.is_always_ignored(it),
            "b/a.info/ a/out/debug",
            "debug out/debug/a",
        );
    }

    #[test]
    fn a_vendor_folder_holds_dependencies_only_beside_a_manifest() {
        let root = tempfile::tempdir().unwrap();
        fs_err::write(root.path().join("a.toml"), "").unwrap();
        let is_installed = |path: &Path| ALL.is_dependency_or_cache(root.path(), path);
        assert_tells_apart(is_installed, "vendor/ dist/deps/ b.cache", "dist/vendor/ deps/a");
    }
}
