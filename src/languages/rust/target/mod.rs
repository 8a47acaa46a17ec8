//! Decides which of the files in Cargo's `target` folder stay.
//!
//! Cargo trusts the times of its files, and never removes any. It builds a *unit*, such as a
//! library or one run of a build script, again if its files are gone, so whatever is in doubt is
//! removed unit by unit. A file whose place Karajan does not know never passes to another
//! workspace.

mod crates;
mod units;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::store::file_name;
use crate::workspace::{BuildFolderReview, FileOrigin, KeptBuilds, ReviewOccasion};

/// The folders of a profile, such as `target/debug`, whose entries end in their unit's hash.
const UNIT_FOLDERS: &[&str] = &[".fingerprint", "build", "deps", "examples"];
const INCREMENTAL: &str = "incremental";
/// The start of the name under which Cargo links or copies a build script before it runs it.
const BUILD_SCRIPT_LINK: &str = "build-script-";

/// Files that stay or go together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ArtifactGroup<'a> {
    /// One unit, by its profile's folder and its hash.
    Unit(&'a Path, &'a str),
    /// The folder in which rustc keeps its incremental work on one crate.
    Incremental(&'a Path),
}

pub(super) fn review(review: &BuildFolderReview) -> KeptBuilds {
    let mut groups = BTreeMap::<_, Vec<&Path>>::new();
    for path in review.files.keys() {
        groups.entry(group_of(path, &review.folder.path)).or_default().push(path);
    }
    let loose = groups.remove(&None).unwrap_or_default();
    let is_foreign = |path: &Path| origin(review, path) == FileOrigin::Foreign;
    groups.retain(|_, files| !files.iter().any(|it| is_foreign(it)));
    let loose = loose.into_iter().filter(|it| !is_foreign(it));
    let mut has_lost_output = false;
    for path in &review.damaged {
        match group_of(path, &review.folder.path) {
            // rustc replaces its incremental files whenever it compiles the crate.
            Some(ArtifactGroup::Incremental(_))
                if review.occasion != ReviewOccasion::AfterAgent => {}
            group @ Some(_) => drop(groups.remove(&group)),
            None => has_lost_output |= is_output(path),
        }
    }
    let paths = match review.occasion {
        ReviewOccasion::AfterAgent => groups.into_values().flatten().chain(loose).collect(),
        ReviewOccasion::NextCommand { keeps_history } => {
            let mut kept = current_builds(review, groups, keeps_history);
            // Removing one of a file's links would change its time, so Cargo's own links stay.
            let inode = |path: &Path| review.files.get(path).map(|(found, _)| found.ino());
            let inodes: HashSet<_> = kept.iter().map(|it| inode(it)).collect();
            kept.extend(
                loose.filter(|it| inodes.contains(&inode(it)) || it.ends_with("CACHEDIR.TAG")),
            );
            kept
        }
    };
    KeptBuilds { paths: paths.into_iter().map(PathBuf::from).collect(), has_lost_output }
}

/// The files of those `groups` that the compiler made, from the files that are checked out now.
fn current_builds<'a>(
    review: &BuildFolderReview,
    groups: BTreeMap<Option<ArtifactGroup>, Vec<&'a Path>>,
    keeps_history: bool,
) -> Vec<&'a Path> {
    let (mut units, mut histories) = (Vec::new(), Vec::new());
    for (group, files) in groups {
        match group {
            Some(ArtifactGroup::Incremental(top)) if keeps_history => histories.push((top, files)),
            Some(ArtifactGroup::Unit(..)) => units.extend(units::CargoUnit::read(review, files)),
            _ => {}
        }
    }
    let last_build = units.iter().map(|unit| unit.finished).max();
    let is_rustcs = |top: &Path, path: &Path| {
        let session = path.strip_prefix(top).ok().and_then(|it| it.iter().next());
        session.is_none_or(|it| it.as_encoded_bytes().starts_with(b"s-"))
            && (origin(review, path) == FileOrigin::Reviewed
                || review.files.get(path).map(|it| units::changed_at(&it.0)) <= last_build)
    };
    histories.retain(|(top, files)| files.iter().all(|it| is_rustcs(top, it)));
    let histories = histories.into_iter().flat_map(|(_, files)| files);
    let kept: BTreeSet<_> = units::current(review, units).into_iter().chain(histories).collect();
    Vec::from_iter(kept)
}

fn origin(review: &BuildFolderReview, path: &Path) -> FileOrigin {
    review.files.get(path).map_or(FileOrigin::Foreign, |(_, origin)| *origin)
}

/// Whether a file that is in no group may be one that `cargo build` or the like was run for.
fn is_output(path: &Path) -> bool {
    let name = file_name(path);
    !(name.starts_with('.') || name.starts_with(BUILD_SCRIPT_LINK) || name.ends_with(".d"))
}

/// The group of the file or folder at `path`, which lies under `target`.
fn group_of<'a>(path: &'a Path, target: &Path) -> Option<ArtifactGroup<'a>> {
    let entry_group = |entry: &'a Path| {
        let folder = entry.parent()?;
        if file_name(folder) == INCREMENTAL {
            return Some(ArtifactGroup::Incremental(entry));
        }
        let (_, hash) = file_name(entry).split('.').next()?.rsplit_once('-')?;
        let is_hash = hash.len() == 16 && hash.bytes().all(|it| it.is_ascii_hexdigit());
        let is_unit = is_hash && UNIT_FOLDERS.contains(&file_name(folder));
        is_unit.then_some(ArtifactGroup::Unit(folder.parent()?, hash))
    };
    let entries = path.ancestors().take_while(|it| *it != target);
    let (entry, group) = entries.filter_map(|it| Some((it, entry_group(it)?))).last()?;
    // On macOS, Cargo copies a build script to this name again each time that it starts.
    let is_link = path.parent() == Some(entry)
        && entry.parent().is_some_and(|it| it.ends_with("build"))
        && file_name(path).starts_with(BUILD_SCRIPT_LINK);
    (!is_link).then_some(group)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_of_a_unit_are_known_by_its_hash() {
        let group = |path| group_of(Path::new(path), Path::new("target"));
        let unit = Some(ArtifactGroup::Unit(Path::new("target/debug"), "0123456789abcdef"));
        for path in [
            "target/debug/.fingerprint/a-b-0123456789abcdef/build-script-build-script-build",
            "target/debug/deps/liba_b-0123456789abcdef.rlib",
            "target/debug/deps/a_b-0123456789abcdef.a_b.1-cgu.0.rcgu.o",
            "target/debug/build/a-b-0123456789abcdef/out/deps/c-fedcba9876543210.o",
        ] {
            assert_eq!(group(path), unit, "{path}");
        }
        for path in [
            "target/debug/a",
            "target/debug/deps/answer.txt",
            "target/tmp/a-0123456789abcdef",
            "target/debug/build/a-0123456789abcdef/build-script-build",
        ] {
            assert_eq!(group(path), None, "{path}");
        }
    }
}
