//! What a language must say for each tree to be built, and for its generated code to be found.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::process::Environment;
use crate::workspace::{TreeId, Workspace};

/// The folder, beside the worktree, that [`BuildStep::tool_installs`] fill.
pub const TOOLS_FOLDER: &str = "build-tools";

/// How the code of a language gets what its tests need and git does not track: by a build before
/// the tests, or as generated files from the user's checkout.
///
/// Each text is a list with spaces between its items. Unless it says otherwise, a hook that takes
/// two paths gets the worktree's root, and a file's path from there.
#[allow(clippy::type_complexity, reason = "a hook's signature is best read beside its description")]
pub struct BuildRules {
    /// Finds the commands that build a tree, where the user has set no `workspace.build`. It is
    /// `None` where the test runner builds by itself, as Cargo does. Their output is put away when
    /// the tree changes, so leave a build in one of the `build_folders`, which stay, to the runner.
    pub steps: Option<fn(&BuildRequest) -> Result<Vec<BuildStep>>>,
    /// Finds the folder of the package whose build makes a file of output that the base's tests miss.
    /// `steps` then gets it among [`BuildRequest::needed`].
    pub package_that_builds: Option<fn(&Path, &Path) -> Option<PathBuf>>,
    /// Whether only a test runner reads a file of this name, so that an edit of it needs no new build.
    pub is_only_a_test: Option<fn(&str) -> bool>,
    /// The extensions of ignored code that is brought from the checkout if the base's tests miss it.
    /// Example: `"py pyi"`.
    pub generated_extensions: &'static str,
    /// What its tools say when a module is missing, in lower case. Each comes with a function that
    /// finds the module's path in the text before and after those words.
    /// Example: `("cannot find module", word_after)`.
    pub missing_module_errors: &'static [(&'static str, fn(&str, &str) -> Option<String>)],
    /// Whether the file at the first path is imported by the second, although its path does not end
    /// in that, as `a.ts` is by `a.js`.
    pub is_imported_as: Option<fn(&Path, &Path) -> bool>,
    /// The names of folders of compiled copies of the source. Their files are right for one tree only,
    /// so they are never brought from the checkout. Example: `"target"`.
    pub output_folders: &'static str,
    /// Whether an ignored file is such a copy that lies beside its source, as `a.js` does beside `a.ts`.
    pub is_compiled_copy: Option<fn(&Path, &Path) -> bool>,
    /// The extensions of the native modules that `steps` can make. Example: `"so"`.
    pub native_modules: &'static str,
    /// Whether an ignored file of the checkout is a native module, in a place that it is loaded from.
    /// If no build has made it, the verdict says that changed native sources were never built.
    pub is_loaded_module: Option<fn(&Path, &Path) -> bool>,
    /// The extensions of this language's files from which native modules are compiled. Example: `"pyx"`.
    pub native_sources: &'static str,
}

/// A tree that is checked out, with its dependencies, and is to be built.
pub struct BuildRequest<'a> {
    pub workspace: &'a Workspace,
    pub tree: &'a TreeId,
    /// The folders of the packages whose output the base's tests were seen to need.
    pub needed: &'a BTreeSet<PathBuf>,
    /// The output that `workspace.setup` has made already.
    pub made: Vec<&'a Path>,
}

/// A shell command that installs or builds, and where it runs.
#[derive(Debug, Clone, Default)]
pub struct BuildStep {
    pub script: String,
    /// From the repository's root.
    pub dir: PathBuf,
    pub env: Environment,
    /// Whether it gets the user's credentials, as it may if it installs what the base asks for.
    pub has_credentials: bool,
    /// In a build, options that are appended, each with the path of one empty folder outside the
    /// worktree. Example: `"--build-temp"`.
    pub scratch_options: &'static [&'static str],
    /// In a build, the commands to try once if it fails, since it may lack its tools. Each gets a
    /// folder appended, which becomes [`TOOLS_FOLDER`] if the command succeeds.
    pub tool_installs: Vec<Self>,
}

impl BuildStep {
    pub fn new(script: impl Into<String>, dir: impl AsRef<Path>) -> Self {
        Self { script: script.into(), dir: dir.as_ref().into(), ..Self::default() }
    }

    pub fn env(mut self, variables: &[(&str, &str)]) -> Self {
        variables.iter().for_each(|(name, value)| self.env.set(name, value));
        self
    }
}

/// The build rules of every language that has them.
pub fn all() -> impl Iterator<Item = &'static BuildRules> {
    super::ALL.iter().filter_map(|language| language.build)
}

/// Whether `path` ends in one of the `extensions`.
pub fn has_extension(path: &Path, extensions: &str) -> bool {
    path.extension().is_some_and(|found| extensions.split_whitespace().any(|it| found == it))
}

/// A path as one word of a shell command.
pub fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}

/// The module in an error that names it right after its complaint.
pub fn word_after(_before: &str, after: &str) -> Option<String> {
    words(after).next().map(str::to_owned)
}

/// The words of an error message that can be the names of modules.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "'\"`():;,".contains(c));
    words.filter(|it| !matches!(*it, "" | "--" | "import"))
}
