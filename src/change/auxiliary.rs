//! Recognises auxiliary code, which is kept beside a product but is no part of it: benchmarks,
//! examples, type tests, docs and tooling.
//!
//! These folders count only at the top of a package. Deeper down, `example` is as likely to be a
//! Java package, and `docs` a route.

use crate::error::Result;
use crate::languages::TreeReader;
use crate::languages::files::Convention;
use crate::text::globs::is_listed;
use crate::text::path::{file_name, folders_of, parent};

const SAMPLE_FOLDERS: &str = ".* _example _examples bench benches benchmark benchmarks doc docs \
                              docs_src example examples fuzz type-tests type_tests typetests \
                              typing-tests typing_tests";
/// The folders of tooling. They count only beside a manifest: in a project without one, they may
/// hold the whole product.
const TOOLING_FOLDERS: &str = "ci demo demos hack samples script scripts tools";
const TOOLING_NAMES: &str = "build.sh bump*.sh deploy.sh format.sh lint.sh publish.sh release.sh";

/// The part that a file seems to play, going by its path and not yet by what imports it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CodeRole {
    Product,
    /// Code that is no part of the product, going by its name or by a folder such as `examples`.
    Sample,
    /// Code in a folder such as `scripts`. A project that tests such a script treats it as product.
    Tooling,
    TestSide,
    /// Not code, or code that only serves the tests or a tool.
    Neither,
}

/// The role of a file of code that looks like a sample or like tooling, or else `None`. `project`
/// is the project's folder, above which no folder's name counts.
pub(super) fn role_of(path: &str, project: &str, tree: &TreeReader) -> Result<Option<CodeRole>> {
    let has_manifest = |folder| tree.manifests_in(folder).map(|it| !it.is_empty());
    let is_top = |folder| if folder == project { Ok(true) } else { has_manifest(folder) };
    let name = if Convention::FolderScope.includes(path) { "" } else { file_name(path) };
    if is_sample(name) || (is_top_sample(name) && is_top(parent(path))?) {
        return Ok(Some(CodeRole::Sample));
    }
    if is_listed(TOOLING_NAMES, name) && has_manifest(parent(path))? {
        return Ok(Some(CodeRole::Tooling));
    }
    for folder in folders_of(path).take_while(|folder| *folder != project) {
        let above = parent(folder);
        let is_unbuilt = is_listed(Convention::UnbuiltFolder.for_file(path), folder);
        if is_unbuilt || (is_sample_folder(folder) && (above.is_empty() || is_top(above)?)) {
            return Ok(Some(CodeRole::Sample));
        }
        if is_tooling_folder(folder) && has_manifest(above)? {
            return Ok(Some(CodeRole::Tooling));
        }
    }
    Ok(None)
}

/// The parts of a path that make it look auxiliary. Code that imports the file must mention one.
pub(super) fn import_words(path: &str) -> impl Iterator<Item = &str> {
    let unbuilt = Convention::UnbuiltFolder.for_file(path);
    let is_auxiliary =
        move |it: &&str| is_sample_folder(it) || is_tooling_folder(it) || is_listed(unbuilt, it);
    let name = Some(file_name(path))
        .filter(|it| is_sample(it) || is_top_sample(it) || is_listed(TOOLING_NAMES, it));
    let stem = name.map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    folders_of(path).map(file_name).filter(is_auxiliary).chain(stem)
}

fn is_sample(name: &str) -> bool {
    is_listed("*.bench.* *.benchmark.*", name) || Convention::AuxiliaryFile.includes(name)
}

/// Whether a file of this name is a sample if it lies at the top of a package.
fn is_top_sample(name: &str) -> bool {
    is_listed("bench.* benchmark.* example.*", name) || Convention::TopAuxiliaryFile.includes(name)
}

fn is_sample_folder(folder: &str) -> bool {
    is_listed(SAMPLE_FOLDERS, folder) || Convention::SampleFolder.includes(folder)
}

fn is_tooling_folder(folder: &str) -> bool {
    is_listed(TOOLING_FOLDERS, folder) || Convention::ToolingFolder.includes(folder)
}

/// Whether a line of code has the name of a tooling folder in it.
pub(super) fn may_name_tooling(line: &str) -> bool {
    let mut folders = TOOLING_FOLDERS.split(' ').chain(Convention::ToolingFolder.entries());
    line.contains(".sh") || folders.any(|name| line.contains(name))
}
