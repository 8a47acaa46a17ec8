//! The rules by which a language's trees are built, and by which its generated code is found.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::process::Environment;
use crate::workspace::{TreeId, Workspace};

/// The name of the folder, beside the workspace, that [`BuildCommand::tool_installs`] fill.
pub const TOOLS_FOLDER: &str = "build-tools";

/// The rules by which a language's code gets the untracked files that its tests need: from a build
/// before the tests, or as generated files from the user's checkout.
///
/// Unless it says otherwise, a function here that takes two paths gets the workspace's root, and a
/// file's path relative to that root.
pub struct BuildRules {
    /// Finds the commands that build a tree, where the user has set no `workspace.build`. It is
    /// `None` where the test runner builds by itself, as Cargo does.
    ///
    /// The output of these commands is put away when the tree changes. The workspace's
    /// `build_folders` stay, so a build into one of those should be left to the runner.
    pub commands: Option<FindBuildCommands>,
    /// Given a file of build output that the base's tests lack, finds the folder of the package
    /// whose build makes it. `commands` then gets that folder in [`BuildRequest::needed`].
    pub package_that_builds: Option<fn(&Path, &Path) -> Option<PathBuf>>,
    /// Whether only a test runner reads a file of this name, so that editing it needs no new build.
    pub is_only_a_test: Option<fn(&str) -> bool>,
    /// The extensions that generated code may have, such as `"py pyi"`. An ignored file with one of
    /// them is brought from the checkout if the base's tests lack it.
    pub generated_extensions: &'static str,
    /// The phrases, in lower case, by which its tools say that a module is missing. Each comes with
    /// a function that finds the module's path in the text before and after the phrase, such as
    /// `("cannot find module", word_after)`.
    pub missing_module_errors: &'static [(&'static str, FindModule)],
    /// Whether the file at the first path is what an import of the second path loads, although the
    /// two end differently. For example, `a.ts` is imported as `a.js`.
    pub is_imported_as: Option<fn(&Path, &Path) -> bool>,
    /// The names of folders that hold compiled copies of the source, such as `"target"`. Their
    /// files are right for one tree only, so they are never brought from the checkout.
    pub output_folders: &'static str,
    /// Whether an ignored file is a compiled copy that lies beside its source, as `a.js` may beside
    /// `a.ts`.
    pub is_compiled_copy: Option<fn(&Path, &Path) -> bool>,
    /// The extensions of the native modules that `commands` can make, such as `"so"`.
    pub native_modules: &'static str,
    /// Whether an ignored file of the checkout is a native module in a place that it is loaded
    /// from. If no build has made it, the verdict says that changed native sources were never
    /// built.
    pub is_loaded_module: Option<fn(&Path, &Path) -> bool>,
    /// The extensions of the files from which native modules are compiled, such as `"pyx"`.
    pub native_sources: &'static str,
}

/// A function that finds the commands which build a tree.
pub type FindBuildCommands = fn(&BuildRequest) -> Result<Vec<BuildCommand>>;

/// A function that finds a missing module's path in a line of an error, given the text before and
/// after the phrase that says it is missing.
pub type FindModule = fn(before: &str, after: &str) -> Option<String>;

/// A request for the commands that build a tree. The tree is checked out, with its dependencies.
pub struct BuildRequest<'a> {
    pub workspace: &'a Workspace,
    pub tree: &'a TreeId,
    /// The folders of the packages whose output the base's tests were seen to need.
    pub needed: &'a BTreeSet<PathBuf>,
    /// The build output that `workspace.setup` has already made.
    pub made: Vec<&'a Path>,
}

/// A shell command that installs or builds, and where it runs.
#[derive(Debug, Clone, Default)]
pub struct BuildCommand {
    pub script: String,
    /// The folder in which it runs, relative to the repository's root.
    pub dir: PathBuf,
    pub env: Environment,
    /// Whether it gets the user's credentials, which it may if it installs what the base asks for.
    pub has_credentials: bool,
    /// Options to append to a build command, such as `"--build-temp"`. Each is followed by the path
    /// of the same empty folder outside the workspace.
    pub scratch_options: &'static [&'static str],
    /// Commands that install the build's own tools, which are tried once if the build fails. Each
    /// gets a folder appended, which becomes [`TOOLS_FOLDER`] if the command succeeds.
    pub tool_installs: Vec<Self>,
}

impl BuildCommand {
    pub fn new(script: impl Into<String>, dir: impl AsRef<Path>) -> Self {
        Self { script: script.into(), dir: dir.as_ref().into(), ..Self::default() }
    }

    /// Adds variables to the command's environment.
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

/// The path, quoted as one word of a shell command.
pub fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}

/// Finds a missing module's path in an error that names it right after the phrase.
pub fn word_after(_before: &str, after: &str) -> Option<String> {
    words(after).next().map(str::to_owned)
}

/// The words of an error message that can be the names of modules.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "'\"`():;,".contains(c));
    words.filter(|it| !matches!(*it, "" | "--" | "import"))
}
