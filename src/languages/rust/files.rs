//! Rust's files: their names, `Cargo.toml`, and the modules that a crate declares.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::languages::TreeReader;
use crate::languages::files::{Convention::*, FileRules};
use crate::languages::imports::{SourceLine, resolve};
use crate::languages::manifest::ManifestPart::{EntryPoints, LintSettings, TestSettings, Version};
use crate::languages::manifest::{settings, strings_at, toml};
use crate::text::path::{file_name, folders_of, join_inside, parent};

pub static RULES: FileRules = FileRules {
    extensions: "rs",
    test_names: "",
    test_folders: "",
    runner_settings: ".cargo/config .cargo/config.toml nextest.toml",
    linter_settings: ".clippy.toml .rustfmt.toml audit.toml clippy.toml rustfmt.toml",
    build_files: "",
    manifest_readers: &[
        (MANIFEST, TestSettings, |text| settings(&toml(text), TEST_KEYS)),
        (MANIFEST, LintSettings, |text| settings(&toml(text), "/lints /workspace/lints")),
        (MANIFEST, EntryPoints, entry_points),
        (MANIFEST, Version, |text| strings_at(&toml(text), "/package/version")),
    ],
    read_imports: Some(read_imports),
    locate_module: None,
    is_declared_test: Some(is_declared_test),
    module_folder: Some(module_folder),
    suppressions: &[],
    conventions: |kind| match kind {
        VersionFile => "lib.rs",
        CommonTestWord => "assert_eq fn let self",
        ToolingFolder => "xtask",
        FolderModule => "mod.rs",
        UncheckedFolder => "target",
        CheckVariable => "CARGO_TERM_COLOR=never",
        PluginHost => "cargo",
        AttributeStart => "#[ #![",
        QuotedValues => "rs",
        RelatedExtension | SlashComments | DashComments | Declarations | InlinedDeclaration
        | VersionConstant | LikelyTest | AlwaysTest | SpecExtension | ProductFolder
        | InlineTestExtension | InlineTestMarker | RunnerHook | RunnerModule | Interpreter
        | BuildHelper | AuxiliaryFile | TopAuxiliaryFile | SampleFolder | UnbuiltFolder
        | LoadingWord | PackageInitializer | FolderScope | CompiledEnding | BareNameIsPackage
        | SearchPath | TaskFile | ProgramFolder | SampleWord | InstalledFolder => "",
    },
};

const MANIFEST: &str = "Cargo.toml";
const TEST_KEYS: &str = "/test /package/autotests /lib/test /lib/doctest /lib/harness \
                         /profile/test /profile/dev/debug-assertions /profile/dev/overflow-checks \
                         /workspace/default-members";

fn entry_points(text: &str) -> Vec<String> {
    [strings_at(&toml(text), "/lib/path"), targets(text, "bin")].concat()
}

/// The paths of a crate's `[[bin]]` or `[[test]]` targets.
fn targets(text: &str, kind: &str) -> Vec<String> {
    let manifest = toml(text);
    let targets = manifest[kind].as_array().into_iter().flatten();
    targets.flat_map(|target| strings_at(target, "/path")).collect()
}

/// The file of the module that a `mod name;` declares.
fn read_imports(line: &mut SourceLine) -> Result<Vec<String>> {
    let name = line.text.split_once("mod ").and_then(|(_, rest)| rest.split_once(';'));
    let Some((name, _)) = name else { return Ok(Vec::new()) };
    let module = match file_name(line.path).trim_end_matches(".rs") {
        "lib" | "main" | "mod" => format!("./{name}"),
        owner => format!("./{owner}/{name}"),
    };
    resolve(line.tree, line.path, &module, true)
}

/// Whether a `#[cfg(test)] mod name;` declares the file, or it has tests and is a `[[test]]`
/// target.
fn is_declared_test(tree: &TreeReader, path: &str, has_tests: bool) -> Result<bool> {
    let module = path.trim_end_matches(".rs").trim_end_matches("/mod");
    for owner in [".rs", "/mod.rs", "/lib.rs", "/main.rs"] {
        let syntax = tree.syntax(&format!("{}{owner}", parent(module)))?;
        let is_it = |name: &str| name.trim_start_matches("r#") == file_name(module);
        if syntax.is_some_and(|it| it.test_modules().into_iter().any(is_it)) {
            return Ok(true);
        }
    }
    for folder in folders_of(path).filter(|_| has_tests) {
        let text = tree.text(&join_inside(folder, MANIFEST))?;
        if !text.is_empty() {
            return Ok(targets(&text, "test").iter().any(|it| join_inside(folder, it) == path));
        }
    }
    Ok(false)
}

/// The folder of the modules that the file declares: the file's own folder for a crate root or a
/// `mod.rs`, and otherwise a folder named after the file.
fn module_folder(source: &Path) -> Option<PathBuf> {
    let module = (source.extension()? == "rs").then(|| source.with_extension(""))?;
    let is_root = ["mod", "lib", "main"].iter().any(|name| module.ends_with(name));
    Some(module.parent().filter(|_| is_root).unwrap_or(&module).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_declares_the_files_of_its_folder() {
        for (source, folder) in [
            ("src/cart.rs", Some("src/cart")),
            ("src/cart/mod.rs", Some("src/cart")),
            ("shop/src/lib.rs", Some("shop/src")),
            ("src/cart.py", None),
        ] {
            assert_eq!(module_folder(Path::new(source)), folder.map(PathBuf::from), "{source}");
        }
    }
}
