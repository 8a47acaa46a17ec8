//! Go's files: their names, and the packages that they import.

use crate::error::Result;
use crate::languages::files::{Convention::*, FileRules, Suppression};
use crate::languages::imports::SourceLine;
use crate::text::path::{file_name, join_inside, parent};

pub static RULES: FileRules = FileRules {
    extensions: "go",
    test_names: "*_test.go",
    test_folders: "",
    runner_settings: "",
    linter_settings: ".golangci.*",
    build_files: "",
    manifest_readers: &[],
    read_imports: Some(read_imports),
    locate_module: None,
    is_declared_test: None,
    module_folder: None,
    suppressions: &[("golangci-lint", NOLINT)],
    conventions: |kind| match kind {
        VersionFile => "root.go",
        AlwaysTest => "*_test.go",
        CommonTestWord => "func t T testing",
        UnbuiltFolder => "_*",
        FolderScope => "*.go",
        UncheckedFolder => "vendor",
        QuotedValues => "go",
        InstalledFolder => "vendor",
        RelatedExtension | SlashComments | DashComments | Declarations | InlinedDeclaration
        | VersionConstant | LikelyTest | SpecExtension | ProductFolder | InlineTestExtension
        | InlineTestMarker | RunnerHook | RunnerModule | Interpreter | BuildHelper
        | AuxiliaryFile | TopAuxiliaryFile | SampleFolder | ToolingFolder | LoadingWord
        | FolderModule | PackageInitializer | CompiledEnding | BareNameIsPackage | SearchPath
        | TaskFile | ProgramFolder | CheckVariable | PluginHost | AttributeStart | SampleWord => "",
    },
};

const NOLINT: Suppression =
    Suppression { clues: &["//nolint"], pattern: r"//\s*(nolint\b(?::[\w,-]+)?)" };

/// The files of the packages that the line imports from the importer's own module.
fn read_imports(line: &mut SourceLine) -> Result<Vec<String>> {
    let (tree, text, mut files) = (line.tree, line.text, Vec::new());
    // In a block of imports, a line has only a string, and perhaps a name before it.
    let is_in_block = text.trim_end().ends_with('"') && text.split_whitespace().count() <= 2;
    for import in line.strings.extract_if(.., |_| line.has_loading_word || is_in_block) {
        let manifests = tree.manifests_for(line.path)?;
        let Some(go_mod) = manifests.iter().find(|it| file_name(it) == "go.mod") else { continue };
        let text = tree.text(go_mod)?;
        let module = text.lines().find_map(|line| line.strip_prefix("module "));
        let inside = module.and_then(|it| import.strip_prefix(it.trim())?.strip_prefix('/'));
        let Some(inside) = inside else { continue };
        let folder = join_inside(parent(go_mod), inside);
        let is_built = |it: &&str| it.ends_with(".go") && !it.ends_with("_test.go");
        files.extend(tree.files_in(&folder)?.filter(is_built).map(String::from));
    }
    Ok(files)
}
