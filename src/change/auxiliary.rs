//! Code that is kept beside a product: benchmarks, examples, type tests, docs and tooling.
//!
//! These folders count only at the top of a package. Deeper down, `example` is as likely to be a
//! Java package, and `docs` a route.

use super::names::is_listed;
use super::snapshot::{Snapshot, folder_of, folders_of};
use crate::error::Result;
use crate::text::path::file_name;

const SAMPLE_FOLDERS: &str = "_example _examples bench benches benchmark benchmarks doc docs \
                              docs_src example examples fuzz test-d type-tests type_tests typetests \
                              typing-tests typing_tests *.Benchmarks";
/// In a project without a manifest, these may be all the product there is.
const TOOLING_FOLDERS: &str = "ci demo demos hack samples script scripts tools xtask";
const TOOLING_NAMES: &str = "build.sh bump*.sh deploy.sh format.sh lint.sh publish.sh release.sh";
const NAMES: &str = "*.bench.* *.benchmark.* *.stories.* *.test-d.* *.config.js *.config.cjs \
                     *.config.mjs *.config.ts *.config.mts .*rc.js .*rc.cjs";
const TOP_NAMES: &str = "bench.* benchmark.* example.* dangerfile.* dodo.py fabfile.py gulpfile.* \
                         Gruntfile.* karma.conf.js gradlew gradlew.bat mvnw mvnw.cmd";

/// Why a file of code looks like no part of the product.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Auxiliary {
    /// By its name, or a folder such as `examples`.
    Sample,
    /// By a folder such as `scripts`. A project that tests such a script treats it as its product.
    Tooling,
}

/// `project` is the project's folder, above which no name counts.
pub(super) fn of(path: &str, project: &str, tree: &Snapshot) -> Result<Option<Auxiliary>> {
    let has_manifest =
        |folder| Ok::<_, crate::error::Error>(!tree.manifests_in(folder)?.is_empty());
    let is_top = |folder| if folder == project { Ok(true) } else { has_manifest(folder) };
    let name = file_name(path);
    // Go builds every file of a folder, whatever its name.
    let name = if path.ends_with(".go") { "" } else { name };
    if is_listed(NAMES, name) || (is_listed(TOP_NAMES, name) && is_top(folder_of(path))?) {
        return Ok(Some(Auxiliary::Sample));
    }
    if is_listed(TOOLING_NAMES, name) && has_manifest(folder_of(path))? {
        return Ok(Some(Auxiliary::Tooling));
    }
    for folder in folders_of(path).take_while(|folder| *folder != project) {
        let (name, parent) = (file_name(folder), folder_of(folder));
        // Go builds nothing in a folder whose name begins with `_`.
        let is_left_out = name.starts_with('_') && path.ends_with(".go");
        if is_left_out || (is_sample_folder(name) && (parent.is_empty() || is_top(parent)?)) {
            return Ok(Some(Auxiliary::Sample));
        }
        if is_listed(TOOLING_FOLDERS, name) && has_manifest(parent)? {
            return Ok(Some(Auxiliary::Tooling));
        }
    }
    Ok(None)
}

/// The words of which one must stand in whatever names this file, if it looks auxiliary.
pub(super) fn clues(path: &str) -> impl Iterator<Item = &str> {
    let is_telling = |name: &&str| {
        is_sample_folder(name)
            || is_listed(TOOLING_FOLDERS, name)
            || (name.starts_with('_') && path.ends_with(".go"))
    };
    let name = Some(file_name(path))
        .filter(|it| [NAMES, TOP_NAMES, TOOLING_NAMES].iter().any(|list| is_listed(list, it)));
    let stem = name.map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    folders_of(path).map(file_name).filter(is_telling).chain(stem)
}

fn is_sample_folder(name: &str) -> bool {
    name.starts_with('.') || is_listed(SAMPLE_FOLDERS, name)
}

/// Whether a line of code has the name of a tooling folder in it.
pub(super) fn may_name_tooling(line: &str) -> bool {
    line.contains(".sh") || TOOLING_FOLDERS.split(' ').any(|name| line.contains(name))
}
