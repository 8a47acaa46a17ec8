//! What the verdict has to say about the workspace.

use std::path::{Path, PathBuf};

use super::TreeBuilder;
use super::build::is_native_module;
use crate::error::Result;
use crate::languages::build::{self, has_extension};
use crate::text;
use crate::workspace::TreeId;

const FILES_SHOWN: usize = 10;
/// The extensions of the files from which code is generated, in any language.
const SCHEMAS: &str = "avsc capnp fbs g4 gql graphql jison peg pegjs prisma proto thrift y";
const REMEDY: &str = "set workspace.build in karajan.toml";

/// The ways in which what was tested differed from the trees, for the verdict to list.
#[derive(Debug, Default)]
pub struct WorkspaceNotes {
    /// Files that git ignores, which were brought from the checkout.
    pub generated: Vec<String>,
    /// Sentences that say what could not be installed or built, and for which files.
    pub not_checked: Vec<String>,
}

impl TreeBuilder<'_> {
    /// What the verdict on the change from `base` to `tree` must say about the workspace.
    pub fn notes(&self, base: &TreeId, tree: &TreeId) -> Result<WorkspaceNotes> {
        let mut not_checked = Vec::new();
        for (whose, tree) in [("the base", base), ("the change", tree)] {
            not_checked.extend(self.state.not_installed.get(tree).map(|reason| {
                format!("{whose} was tested without {reason}; workspace.setup can install it")
            }));
        }
        let differences = self.workspace.repository().differences(base, tree)?;
        let changed: Vec<_> = differences.into_iter().map(|it| it.path).collect();
        not_checked.extend(self.unbuilt_files(tree, &changed)?);
        let left_out = self.workspace.edits_left_out();
        let left_out: Vec<_> = left_out.iter().filter(|path| !changed.contains(path)).collect();
        if !left_out.is_empty() {
            let files = text::enumeration(left_out.iter().map(|path| path.display()), FILES_SHOWN);
            not_checked
                .push(format!("edits of {files} were left out: the tests overwrite those lines"));
        }
        let generated = self.workspace.generated_files().map(|it| it.display().to_string());
        Ok(WorkspaceNotes { generated: generated.collect(), not_checked })
    }

    /// A sentence for each reason why some of the `changed` files were never built.
    fn unbuilt_files(&self, tree: &TreeId, changed: &[PathBuf]) -> Result<Vec<String>> {
        let sentence = |is_input: &dyn Fn(&Path) -> bool, why: &str| {
            let files: Vec<_> =
                changed.iter().filter(|it| is_input(it)).map(|it| it.display()).collect();
            let files = (!files.is_empty()).then(|| text::enumeration(files, FILES_SHOWN))?;
            Some(format!("never built: {files}, since {why}; {REMEDY}"))
        };
        if let Some(reason) = self.state.not_built.get(tree) {
            let why = format!("the build fails on the base too ({reason})");
            return Ok(Vec::from_iter(sentence(&is_buildable, &why)));
        }
        if self.config.workspace.build.is_some() || self.state.setup_builds == Some(true) {
            return Ok(Vec::new());
        }
        let mut sentences = Vec::new();
        let is_native = |path: &Path| build::all().any(|it| has_extension(path, it.native_sources));
        if changed.iter().any(|path| is_native(path))
            && let Some(module) = self.unmade_extension_module()?
        {
            let why = format!("no known command makes {}", module.display());
            sentences.extend(sentence(&is_native, &why));
        }
        let mut unmade = self.state.unmade_output.iter();
        if let Some(output) = unmade.find(|path| !is_native_module(path)) {
            let why = format!("no known command makes {}", output.display());
            sentences.extend(sentence(&is_buildable, &why));
        }
        let is_version = |path: &Path| path.to_string_lossy().to_lowercase().contains("version");
        if let Some(file) = self.workspace.generated_files().find(|path| !is_version(path)) {
            let why = format!("{} was copied from your checkout", file.display());
            sentences.extend(sentence(&|path| has_extension(path, SCHEMAS), &why));
        }
        Ok(sentences)
    }

    /// A native module that the checkout loads, and that no build has made in the workspace.
    fn unmade_extension_module(&self) -> Result<Option<PathBuf>> {
        // The rest of the name says which interpreter it is for.
        let module = |path: &Path| path.with_file_name(path.file_prefix().unwrap_or_default());
        let root = &self.workspace.root;
        let is_unmade = |path: &PathBuf| {
            build::all().filter_map(|it| it.is_loaded_module).any(|is_loaded| is_loaded(root, path))
                && !self.state.extension_modules.iter().any(|made| module(made) == module(path))
        };
        Ok(self.workspace.repository().ignored_files()?.into_iter().find(is_unmade))
    }
}

/// Whether a build could read the file, which is so for anything but prose.
fn is_buildable(path: &Path) -> bool {
    !has_extension(path, "md rst txt")
}
