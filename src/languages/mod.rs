//! Everything that Karajan knows about particular languages. Start at [`Language`], and then read
//! `go/`, which is a small and complete example.
//!
//! Each folder here is one language. The files beside them are shared, and are of three kinds:
//!
//! - `files`, `build` and `dependencies` define rules that a language fills in. The rules for
//!   tests, grammars, workspaces and the sandbox are defined by the lower layers that apply them.
//! - `commands`, `environment`, `errors`, `imports` and `suite` answer questions with the rules of
//!   all languages together.
//! - `manifest`, `tree_reader` and `versions` are helpers for writing a language's rules.

pub mod build;
mod commands;
#[cfg(test)]
mod conformance_tests;
pub mod dependencies;
mod environment;
mod errors;
pub mod files;
pub mod imports;
mod manifest;
mod suite;
mod tree_reader;
mod versions;

use std::path::Path;

pub use commands::{find_runner, launched, terms, tool_name};
pub use environment::{for_tests, prepare_for_tools};
pub use errors::{no_errors_shown, suite_context};
pub use manifest::ManifestPart;
pub use suite::{Suite, of_runner};
pub use tree_reader::TreeReader;

use crate::runner::TestRules;
use crate::sandbox::SandboxRules;
use crate::syntax::{Grammar, Syntax};
use crate::workspace::{WorkspaceRuleSet, WorkspaceRules};

/// Declares the folder of each language, and lists their `LANGUAGE` values in [`ALL`].
macro_rules! languages {
    ($($folder:ident,)*) => {
        $(mod $folder;)*

        /// Every language. Where several could answer a question, the first one does.
        pub static ALL: &[&Language] = &[$(&$folder::LANGUAGE),*];

        /// The folder of each language, in the order of [`ALL`].
        #[cfg(test)]
        const FOLDERS: &[&str] = &[$(stringify!($folder)),*];
        /// The `workspace` rules of every language, to hand to that layer.
        pub static WORKSPACE_RULES: WorkspaceRuleSet =
            WorkspaceRuleSet(&[$($folder::LANGUAGE.workspace),*]);
        /// The `sandbox` rules of every language, to hand to that layer.
        pub static SANDBOX_RULES: &[&SandboxRules] = &[$($folder::LANGUAGE.sandbox),*];
    };
}

// `other` stays last, so that a language wins over it for whatever both list.
languages! {
    python,
    rust,
    javascript,
    go,
    java,
    other,
}

/// All that Karajan knows about one language, as one set of rules for each job.
///
/// No field here or in those rules has a default, so the compiler asks a new language for all of
/// them. Unless a field says otherwise, a string in the rules is a list with spaces between its
/// entries, and an empty string lists nothing.
///
/// Several rules list extensions or manifests. Each list serves one purpose, which its field
/// describes, and the lists of one language often differ.
pub struct Language {
    /// The grammars of its source files, such as `&[&syntax::GRAMMAR]`. Without one, its files are
    /// compared as text, and have no source rules and no mutants.
    pub grammars: &'static [&'static Grammar],
    /// How its tests, settings and tooling are told from its source, and how its files import each
    /// other.
    pub files: &'static files::FileRules,
    /// How its tests are found and run, and how its tools and their errors are recognised.
    pub testing: &'static TestRules,
    /// Which files list its dependencies, and which untracked files a workspace copies, keeps and
    /// ignores.
    pub workspace: &'static WorkspaceRules,
    /// How each tree gets its own dependencies. With `None`, Karajan installs nothing, and does not
    /// notice that a tree asks for other dependencies than it has. That suits a build which fetches
    /// them by itself, as Cargo does. To have the verdict say so, give rules with no `installer`.
    pub dependencies: Option<&'static dependencies::DependencyRules>,
    /// How a tree is built before its tests, and how missing generated code is found. It is `None`
    /// where Karajan does neither.
    pub build: Option<&'static build::BuildRules>,
    /// Which caches its tools may write, and which credentials children must not see.
    pub sandbox: &'static SandboxRules,
}

/// Whether the file at `path` says which dependencies to install, in any language.
pub fn is_manifest(path: &Path) -> bool {
    WORKSPACE_RULES.is_manifest(path)
}

/// The test rules of every language.
pub fn test_rules() -> impl Iterator<Item = &'static TestRules> {
    ALL.iter().map(|language| language.testing)
}

/// The grammar of the file at `path`, by its extension.
pub fn grammar_for(path: impl AsRef<Path>) -> Option<&'static Grammar> {
    let extension = path.as_ref().extension()?.to_str()?;
    let mut grammars = ALL.iter().flat_map(|language| language.grammars).copied();
    grammars.find(|grammar| grammar.extensions.contains(&extension))
}

/// Parses the text of the file at `path`. Returns `None` if the file has no grammar or is too large
/// to parse.
pub fn parse(path: &str, text: String) -> Option<Syntax> {
    Syntax::parse(grammar_for(path)?, text)
}
