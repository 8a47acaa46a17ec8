//! Reads Cargo's records of what it built, to find the units that are intact and up to date.
//!
//! All times here are times of change, which no program can set back. Cargo writes
//! `invoked.timestamp` before it builds a unit, and the unit's fingerprint afterwards.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use walkdir::{DirEntry, WalkDir};

use super::crates::{CrateFolders, MANIFEST, is_hidden};
use crate::store::{Confined, file_name};
use crate::workspace::{BuildFolderReview, FileOrigin};

/// A time by the file system's clock, in seconds and nanoseconds.
type DiskTime = (i64, i64);

/// One thing that Cargo built or ran, whose files nobody has written to since.
pub(super) struct CargoUnit<'a> {
    files: Vec<&'a Path>,
    /// The name of its package.
    package: &'a str,
    started: DiskTime,
    pub finished: DiskTime,
    fingerprint: u64,
    /// The fingerprints of the units that it was built with.
    dependencies: Vec<u64>,
    /// Whether it is a run of a build script, rather than of the compiler.
    is_script_run: bool,
}

/// The part of a fingerprint's JSON file that is read. Each dependency ends in its fingerprint.
#[derive(Deserialize)]
struct CargoFingerprint {
    deps: Vec<(IgnoredAny, IgnoredAny, IgnoredAny, u64)>,
}

impl<'a> CargoUnit<'a> {
    /// The unit with these files. Returns `None` if its build did not finish, or if it has a file
    /// that was written before or after that build, as by a test.
    pub fn read(review: &BuildFolderReview, files: Vec<&'a Path>) -> Option<Self> {
        let find = |is_it: &dyn Fn(&Path) -> bool| files.iter().copied().find(|it| is_it(it));
        let is_record =
            |it: &Path| it.ancestors().nth(2).is_some_and(|it| it.ends_with(".fingerprint"));
        let record = find(&|it| is_record(it) && file_name(it).ends_with(".json"))?;
        let timestamp = find(&|it| it.ends_with("invoked.timestamp"))?;
        let time = |path: &Path| review.files.get(path).map(|it| changed_at(&it.0));
        let (started, finished) = (time(timestamp)?, time(record)?);
        let is_cargos = |path: &Path| match review.files.get(path) {
            Some((_, FileOrigin::Reviewed)) => true,
            Some((found, _)) if found.is_dir() => {
                is_top_folder(path) || changed_at(found) <= finished
            }
            Some((found, _)) => {
                (started..=finished).contains(&changed_at(found))
                    && (found.mtime(), found.mtime_nsec()) <= finished
            }
            None => false,
        };
        if !files.iter().all(|it| is_cargos(it)) {
            return None;
        }
        let read = |path: &Path| Confined::to(review.root).read_text(path).ok();
        let CargoFingerprint { deps } = serde_json::from_str(&read(record)?).ok()?;
        // Cargo writes the bytes of the hash in little-endian order.
        let fingerprint =
            u64::from_str_radix(&read(&record.with_extension(""))?, 16).ok()?.swap_bytes();
        let is_script_run = file_name(record).starts_with("run-");
        let dependencies = deps.into_iter().map(|it| it.3).collect();
        let (package, _) = file_name(record.parent()?).rsplit_once('-')?;
        Some(Self { files, package, started, finished, fingerprint, dependencies, is_script_run })
    }

    /// The text of the unit's file that `is_it`.
    fn text(&self, root: &Path, is_it: impl Fn(&Path) -> bool) -> Option<String> {
        Confined::to(root).read_text(self.files.iter().find(|it| is_it(it))?).ok()
    }

    /// One of this unit's source files, if no file that the compiler read has changed since.
    fn unchanged_source(&self, root: &Path, crates: &CrateFolders) -> Option<PathBuf> {
        let listing = self.text(root, |it| file_name(it).ends_with(".d"))?;
        let lines = listing.lines().filter(|line| !line.starts_with('#'));
        let sources: Vec<_> =
            lines.filter_map(|line| Some(line.strip_suffix(':')?.replace("\\ ", " "))).collect();
        // clippy lists its settings and the workspace's manifest too, in any order.
        let first =
            sources.iter().min_by_key(|it| (!it.ends_with("build.rs"), !it.ends_with(".rs")))?;
        let possible = crates.starting_folders(self.package, Path::new(first));
        let found = possible.first()?.join(first);
        possible
            .iter()
            .all(|top| sources.iter().all(|it| self.is_later_than(&top.join(it))))
            .then_some(found)
    }

    /// Whether none of the files that this run of a build script watches has changed. A script that
    /// names none watches its whole `package`.
    fn has_unchanged_inputs(&self, review: &BuildFolderReview, package: &Path) -> bool {
        let is_output =
            |it: &Path| it.ends_with("output") && it.parent().is_some_and(is_top_folder);
        let Some(output) = self.text(review.root, is_output) else { return false };
        let named = |start: &'static str| {
            let lines = output.lines().filter_map(|line| line.strip_prefix("cargo:"));
            lines.filter_map(move |line| line.trim_start_matches(':').strip_prefix(start))
        };
        let target = review.root.join(&review.folder.path);
        if named("rerun-if-").next().is_some() {
            let watched = named("rerun-if-changed=").flat_map(|it| WalkDir::new(package.join(it)));
            return watched.into_iter().all(|it| it.is_ok_and(|it| self.is_later_than(it.path())));
        }
        let is_own = |it: &DirEntry| {
            it.depth() == 0
                || !(is_hidden(it) || it.path() == target || it.path().join(MANIFEST).exists())
        };
        let entries = WalkDir::new(package).into_iter().filter_entry(is_own).flatten();
        entries.filter(|it| it.file_type().is_file()).all(|it| self.is_later_than(it.path()))
    }

    /// Whether the unit was begun after the last change of `file`, and of what it links to.
    fn is_later_than(&self, file: &Path) -> bool {
        let both = [file.symlink_metadata(), file.metadata()];
        both.iter().all(|found| found.as_ref().is_ok_and(|it| changed_at(it) <= self.started))
    }
}

/// The files of the units that were built from the files as they are now, and with other such
/// units. Cargo would build the rest again if it needed them, and until then they would hold the
/// code of another tree.
pub(super) fn current<'a>(
    review: &BuildFolderReview,
    mut units: Vec<CargoUnit<'a>>,
) -> Vec<&'a Path> {
    let (crates, mut files) = (CrateFolders::find(review), Vec::new());
    // By fingerprint, with the package's folder if it is among the workspace's files.
    let mut kept = HashMap::<u64, Option<PathBuf>>::new();
    units.sort_by_key(|unit| (unit.started, unit.finished));
    for unit in units {
        if !unit.dependencies.iter().all(|it| kept.contains_key(it)) {
            continue;
        }
        let package = if unit.is_script_run {
            let package = unit.dependencies.iter().find_map(|it| kept.get(it)?.as_ref());
            if package.is_some_and(|it| !unit.has_unchanged_inputs(review, it)) {
                continue;
            }
            None
        } else {
            let Some(source) = unit.unchanged_source(review.root, &crates) else { continue };
            let mut folders = source.ancestors().take_while(|it| it.starts_with(review.root));
            folders.find(|it| it.join(MANIFEST).exists()).map(PathBuf::from)
        };
        kept.insert(unit.fingerprint, package);
        files.extend(unit.files);
    }
    files
}

/// Whether this is a unit's own folder, in which Cargo makes links at any time.
fn is_top_folder(path: &Path) -> bool {
    path.parent().is_some_and(|it| super::UNIT_FOLDERS.contains(&file_name(it)))
}

pub(super) fn changed_at(found: &Metadata) -> DiskTime {
    (found.ctime(), found.ctime_nsec())
}
