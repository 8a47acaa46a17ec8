//! Everything that Karajan knows about particular languages, in one folder for each.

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
pub use errors::suite_context;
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

languages! {
    python,
    rust,
    javascript,
    go,
    java,
    other,
}

/// What Karajan knows about one language.
///
/// No field has a default, so the compiler asks a new language for all of them.
pub struct Language {
    /// The grammars of its source files, such as `&[&syntax::GRAMMAR]`. With none, its files are
    /// compared as text, and have no source rules and no mutants.
    pub grammars: &'static [&'static Grammar],
    /// The rules that tell its tests, settings and tooling from its source, such as `&files::RULES`.
    pub files: &'static files::FileRules,
    /// Its test runners, and the tools and errors that a test script may show: `&runners::RULES`.
    pub testing: &'static TestRules,
    /// Its manifests, and which untracked files a workspace copies, keeps and ignores.
    pub workspace: &'static WorkspaceRules,
    /// How each tree gets its own dependencies. It is `None` where the build fetches what a tree
    /// asks for by itself, as Cargo, Go and Maven do.
    pub dependencies: Option<&'static dependencies::DependencyRules>,
    /// How a tree is built before its tests, and how missing generated code is found.
    pub build: Option<&'static build::BuildRules>,
    /// The caches that its tools may write, and the credentials that children must not see.
    pub sandbox: &'static SandboxRules,
}

/// Whether the file at `path` says which dependencies to install, in any language.
pub fn is_manifest(path: &Path) -> bool {
    WORKSPACE_RULES.is_manifest(path)
}

/// The test support of every language.
pub fn test_rules() -> impl Iterator<Item = &'static TestRules> {
    ALL.iter().map(|language| language.testing)
}

/// The grammar of the file at `path`, by its extension.
pub fn grammar_for(path: impl AsRef<Path>) -> Option<&'static Grammar> {
    let extension = path.as_ref().extension()?.to_str()?;
    let mut grammars = ALL.iter().flat_map(|language| language.grammars).copied();
    grammars.find(|grammar| grammar.extensions.contains(&extension))
}

/// Parses the text of the file at `path`. `None` if it has no grammar or is past the limits.
pub fn parse(path: &str, text: String) -> Option<Syntax> {
    Syntax::parse(grammar_for(path)?, text)
}
