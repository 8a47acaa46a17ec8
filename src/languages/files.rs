//! The rules that say which of a language's files are tests, settings or tooling, and how they
//! import each other. `change` and `checks` apply them, together with general conventions.

use std::path::{Path, PathBuf};

use super::imports::{ModulePlace, SourceLine};
use super::manifest::ManifestReader;
use super::{ALL, TreeReader};
use crate::error::Result;
use crate::text::globs::{has_extension, is_listed};
use crate::text::path::file_name;

/// The rules by which a language's files are told apart.
///
/// An entry of a list matches the end of a path, and `*` in it stands for any text within one name.
pub struct FileRules {
    /// The extensions of its source files, which can import each other, such as `"js mjs ts"`. This
    /// is the list that decides which language a file is written in. No two languages may list the
    /// same extension, except `other`, which then yields to the language.
    pub extensions: &'static str,
    /// The files that a runner takes for tests wherever they lie, such as `"test_*.py *_test.py"`.
    pub test_names: &'static str,
    /// The folders in which all code is on the test side, such as `"*.Tests src/*Test/java"`.
    /// `test`, `tests` and their like need no entry.
    pub test_folders: &'static str,
    /// The files that configure a test runner, such as `"jest.config.* .cargo/config.toml"`. They
    /// are frozen for the coder, like tests. A manifest or a build file that the coder must be able
    /// to edit does not belong here: give it a reader of [`super::ManifestPart::TestSettings`].
    pub runner_settings: &'static str,
    /// The files that configure a linter or a scanner, such as `"ruff.toml .flake8"`. An agent
    /// needs the arbiter's permission to edit them.
    pub linter_settings: &'static str,
    /// The build files that mark the top of a package, such as `"*.csproj mix.exs"`. The manifests
    /// and dependency lists of the language's `workspace` rules do so too, and need no entry.
    pub build_files: &'static str,
    /// The functions that read each part of each manifest or build file, such as
    /// `("package.json", ManifestPart::EntryPoints, entry_points)`.
    pub manifest_readers: &'static [ManifestReader],
    /// Finds the files that a line imports by the name of a module or a package, as `import a.b`
    /// does. With `None`, only paths in strings are followed, as in `require "./a"`.
    pub read_imports: Option<ImportReader>,
    /// Finds where an imported module comes from, so that a broken import can be named. It is
    /// `None` for a language whose compiler checks the imports, or which has no grammar here.
    pub locate_module: Option<ModuleLocator>,
    /// For a language whose code or manifest declares every file, as Rust's `mod` does: whether a
    /// file is declared as a test file. With `None`, names and the runner's reports decide.
    pub is_declared_test: Option<TestDeclarationReader>,
    /// For a language that compiles a file only once a module above it declares it: returns the
    /// folder whose files the source at this path can declare, such as `src/cart` for
    /// `src/cart.rs`. It returns `None` for a file of another language.
    pub module_folder: Option<fn(&Path) -> Option<PathBuf>>,
    /// The comments that silence its type checkers and linters, each with the tools' names, such as
    /// `("mypy", TYPE_IGNORE)`. The analysers that Karajan runs have theirs in `checks`.
    pub suppressions: &'static [(&'static str, Suppression)],
    /// Returns the language's list for each [`Convention`], such as `Interpreter => "ruby"`. The
    /// kinds that do not apply are named in a last arm that gives `""`. A `_` arm is not allowed.
    pub conventions: fn(Convention) -> &'static str,
}

/// A function that returns the files which one line of code imports.
pub type ImportReader = fn(&mut SourceLine) -> Result<Vec<String>>;

/// A function that is given the path of a file and a module that it imports, and finds that module.
pub type ModuleLocator = fn(&TreeReader, &str, &str) -> Result<ModulePlace>;

/// A function that says whether the file at a path is declared as a test file. Its last argument is
/// whether the file's text has tests in it.
pub type TestDeclarationReader = fn(&TreeReader, &str, bool) -> Result<bool>;

/// The form of a comment or an attribute that silences a tool.
#[derive(Clone, Copy)]
pub struct Suppression {
    /// Texts of which every match contains one, in lower case and without white space, such as
    /// `"#type:ignore"`. A change without any of them needs neither the pattern nor parsing.
    pub clues: &'static [&'static str],
    /// The regular expression that matches it. A finding quotes the first group that matched.
    pub pattern: &'static str,
}

/// A kind of list that only some languages have. Each language gives its lists in
/// [`FileRules::conventions`].
///
/// A list applies to every file of a project, unless it is said to be for the language's own files.
/// The text at the end of each description is an example.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    // Code
    /// Extensions of related code, to which the rules for the language's own files do not apply:
    /// `"pyi pyx"`.
    RelatedExtension,
    /// Extensions of code that has no grammar here, and has `//` and `/* */` comments: `"java kt"`.
    /// Without this or [`Self::DashComments`], a comment is a line that begins with `# `.
    SlashComments,
    /// Extensions of code in which a comment is a line that begins with `-- `: `"hs lua"`.
    DashComments,
    /// Files that only declare types, so that no test can notice an edit: `"*.d.ts"`.
    Declarations,
    /// A keyword that makes one of the language's own [`Self::Declarations`] produce code after
    /// all. This is one text, not a list: `"const enum"`.
    InlinedDeclaration,
    /// Files other than `version.*` in which a package keeps its own version number: `"lib.rs"`.
    VersionFile,
    /// Names of constants that hold the package's own version wherever they stand: `"__*"`.
    VersionConstant,

    // Tests
    /// Names that mark one of the language's own files as a test, except among data: `"*-test.*"`.
    LikelyTest,
    /// Files that count as tests even if they hold none, and even if the source refers to them:
    /// `"*_test.go"`.
    AlwaysTest,
    /// Extensions of code for which a folder called `spec` holds tests: `"rb"`.
    SpecExtension,
    /// Folders under which `test` is only the name of a package: `"src/main"`.
    ProductFolder,
    /// Extensions of code that has no grammar here, and may have tests among its source: `"zig"`.
    InlineTestExtension,
    /// Texts that show that a source file has tests among its source: `"import.meta.vitest"`.
    InlineTestMarker,
    /// Runner settings that the runner loads even from a folder of data: `"conftest.py"`.
    RunnerHook,
    /// Files and folders that would be imported in a runner's place, if they stood at the top of
    /// the project or of its `src`: `"pytest pytest.py"`.
    RunnerModule,
    /// Programs whose first argument is the script that they run, without a version: `"python"`.
    Interpreter,
    /// Words that nearly every test has. They are left out when an old test is compared with the
    /// tests that may have replaced it: `"def self"`.
    CommonTestWord,

    // What is no part of the product
    /// Build files that do not mark the top of a package: `"*.cmake CMakeLists.txt"`.
    BuildHelper,
    /// Code that is no part of the product wherever it lies: `"*.stories.*"`.
    AuxiliaryFile,
    /// Code that is no part of the product if it lies at the top of a package: `"gulpfile.*"`.
    TopAuxiliaryFile,
    /// Folders at the top of a package that hold samples, as `examples` does: `"*.Benchmarks"`.
    SampleFolder,
    /// Folders beside a manifest that hold the project's own tools, as `scripts` does: `"xtask"`.
    ToolingFolder,
    /// Folders in which the language's own files are never built: `"_*"`.
    UnbuiltFolder,

    // Imports
    /// Words that load a file, besides common ones such as `import`: `"require_relative"`.
    LoadingWord,
    /// Files other than `index.*` that are loaded when their folder is imported: `"mod.rs"`.
    FolderModule,
    /// The name of the file that runs, in each folder above one of the language's own files, when
    /// that file is imported. This is one name, not a list: `"__init__.py"`.
    PackageInitializer,
    /// Files that are built with all others in their folder whatever their name, and that share one
    /// scope with them: `"*.go"`.
    FolderScope,
    /// Endings by which an import names a file's compiled form instead of the file: `".js .mjs"`.
    CompiledEnding,
    /// Files in which an imported name without a `/` means an installed package: `"*.js"`.
    BareNameIsPackage,
    /// Variables that list the folders in which the language looks for modules: `"sys.path"`.
    SearchPath,

    // Checks and secrets
    /// Folders of dependencies or output, in which no project is looked for to run analysers on:
    /// `"target"`. The search for test suites has its own list, `TermKind::NoSuiteFolder`.
    UncheckedFolder,
    /// Files that define a project's tasks, and so may show that it uses a linter: `"tox.ini"`.
    TaskFile,
    /// Folders of installed programs, for the `PATH` of tests and checks: `"node_modules/.bin"`.
    ProgramFolder,
    /// Variables that turn off colours and downloads, for tests and checks alike:
    /// `"CARGO_TERM_COLOR=never"`.
    CheckVariable,
    /// Programs that run the subcommand `NAME` as a separate program `PROGRAM-NAME`: `"cargo"`.
    PluginHost,
    /// The ways in which an attribute begins, since a comment inside an attribute is not part of
    /// the suppression: `"#[ #!["`.
    AttributeStart,
    /// Words other than `test` that, in a file's path, show that its passwords are made up:
    /// `"conftest"`.
    SampleWord,
    /// Extensions of code in which only a value in quotes can be a secret: `"py"`.
    QuotedValues,
    /// Folders whose files came from a registry, and so hold none of the user's secrets:
    /// `"vendor"`.
    InstalledFolder,
}

impl Convention {
    /// Whether any language has this word or path in its list.
    pub fn includes(self, path: &str) -> bool {
        any_lists(|rules| (rules.conventions)(self), path)
    }

    /// Whether any language has the extension of the file at `path` in its list.
    pub fn covers(self, path: &str) -> bool {
        all().any(|rules| has_extension(path, (rules.conventions)(self)))
    }

    /// The entries of every language's list.
    pub fn entries(self) -> impl Iterator<Item = &'static str> {
        all().flat_map(move |rules| (rules.conventions)(self).split_whitespace())
    }

    /// The list of the language that the file at `path` is written in, or `""` if it has none.
    pub fn for_file(self, path: &str) -> &'static str {
        rules_for(path).map_or("", |rules| (rules.conventions)(self))
    }
}

/// The file rules of every language.
pub fn all() -> impl Iterator<Item = &'static FileRules> {
    ALL.iter().map(|language| language.files)
}

/// The rules of the language that the file at `path` is written in.
pub fn rules_for(path: &str) -> Option<&'static FileRules> {
    all().find(|rules| has_extension(path, rules.extensions))
}

/// Whether any language has this word or path in the list that `list` picks from its rules.
pub fn any_lists(list: impl Fn(&FileRules) -> &'static str, path: &str) -> bool {
    all().any(|rules| is_listed(list(rules), path))
}

/// Whether a folder with this file in it is the top of a package.
pub(super) fn marks_a_package(path: &str) -> bool {
    super::is_manifest(Path::new(file_name(path))) || any_lists(|rules| rules.build_files, path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_extension_has_two_languages() {
        assert_eq!(super::super::FOLDERS.last(), Some(&"other"), "`other` must be listed last");
        for language in &ALL[..ALL.len() - 1] {
            for extension in language.files.extensions.split_whitespace() {
                let rules = rules_for(&format!("a.{extension}")).unwrap();
                assert!(std::ptr::eq(rules, language.files), "{extension} has two languages");
            }
        }
    }
}
