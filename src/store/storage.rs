//! Keeps the runs in git's directory, with a link to them from `.karajan/runs`.
//!
//! `git clean`, `git stash --all` and `make distclean` remove ignored files. They leave git's
//! directory alone, so all that they can take from `.karajan/` is links, which are made again.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::symlink;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};
use walkdir::WalkDir;

use super::paths::{entries, is_real_folder};
use super::runs::{RUNS, id_at_start};
use super::{FOLDER_NAME, Store, remove_entry};
use crate::error::Result;
use crate::process::Command;

/// The folder in a checkout's git directory that has a folder of runs for each project of that
/// checkout.
pub const STORAGE_FOLDER: &str = "karajan-runs";
/// The start of the name of a project's folder. The project's path in the checkout follows,
/// escaped.
const PROJECT: &str = "project";
const ESCAPED: &AsciiSet = &CONTROLS.add(b'/').add(b'%');
const IGNORE_FILE: &str = ".gitignore";

/// The folder in git's directory for one project's runs. It need not exist.
#[derive(Debug, Clone)]
pub(super) struct RunStorage {
    pub dir: PathBuf,
    checkout: PathBuf,
}

impl RunStorage {
    /// The storage of the project in this folder. There is none outside a repository, or if the
    /// user has linked the runs to a place of their own.
    pub fn of(project: &Path) -> Option<Self> {
        let top = project.join(FOLDER_NAME);
        let runs = top.join(RUNS);
        if top.is_symlink() || (runs.is_symlink() && storage_behind(&runs).is_none()) {
            return None;
        }
        let (checkout, git_dir) = project.ancestors().find_map(|it| Some((it, git_dir(it)?)))?;
        let inside = project.strip_prefix(checkout).ok()?;
        let name: PathBuf = Path::new(PROJECT).join(inside).components().collect();
        let name = percent_encode(name.as_os_str().as_bytes(), ESCAPED).to_string();
        let dir = git_dir.join(STORAGE_FOLDER).join(name);
        let storage = Self { dir, checkout: checkout.into() };
        storage.follow_renamed_project(&runs);
        Some(storage)
    }

    /// Renames the storage after a project whose folder was renamed inside its checkout. The link
    /// `runs` still has the old name.
    fn follow_renamed_project(&self, runs: &Path) {
        let Some(old) = storage_behind(runs).filter(|_| !self.dir.exists()) else { return };
        let decoded: Vec<u8> = percent_decode(old.as_os_str().as_bytes()).collect();
        let inside = Path::new(OsStr::from_bytes(&decoded)).strip_prefix(PROJECT);
        if inside.is_ok_and(|inside| !self.checkout.join(inside).exists()) {
            let _ = std::fs::rename(self.dir.with_file_name(old), &self.dir);
        }
    }

    /// Makes `link` lead to `target`. Inside the checkout it is relative, so that a copy of the
    /// repository has its own runs from the start.
    fn link(&self, link: &Path, target: &Path) -> Result<()> {
        let inside = |path: &Path| path.strip_prefix(&self.checkout).ok().map(Path::to_owned);
        let target = match inside(link).zip(inside(target)) {
            Some((from, to)) => from.iter().skip(1).map(|_| "..").collect::<PathBuf>().join(to),
            None => target.into(),
        };
        match link.read_link() {
            Ok(found) if found == target => return Ok(()),
            Ok(_) => fs_err::remove_file(link)?,
            Err(_) if link.exists() => return Ok(()),
            Err(_) => {}
        }
        Ok(symlink(target, link)?)
    }

    /// Whether git tracks anything in `folder`, which then has to stay where it is.
    fn is_tracked(&self, folder: &Path) -> bool {
        let args = ["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--"];
        let listing = Command::new("git", &self.checkout).args(args).arg(folder).output(&[]);
        listing.is_ok_and(|it| !it.stdout.is_empty())
    }
}

impl Store {
    /// Makes `.karajan/runs` a link to the storage. Where it has to be a folder, for another tool's
    /// files or to hold a `.gitignore`, it gets a link for each entry instead.
    pub(super) fn link_runs(&self, storage: &RunStorage, must_be_folder: bool) -> Result<()> {
        let runs = self.dir.join(RUNS);
        if is_real_folder(&runs) {
            self.migrate_old_runs(storage, &runs);
            let is_ours = |path: &PathBuf| path.ends_with(IGNORE_FILE) || is_link_to_run(path);
            let can_go = !must_be_folder && entries(&runs).all(|path| is_ours(&path));
            for path in entries(&runs).filter(is_ours).filter(|it| can_go || !it.exists()) {
                fs_err::remove_file(path)?;
            }
            if can_go {
                fs_err::remove_dir(&runs)?;
            }
        }
        if !is_real_folder(&runs) {
            return storage.link(&runs, &storage.dir);
        }
        entries(&storage.dir).try_for_each(|path| storage.link(&runs.join(name_of(&path)), &path))
    }

    /// Moves the runs that an earlier release left in `runs` to the storage. Whatever cannot be
    /// moved is still read where it is.
    fn migrate_old_runs(&self, storage: &RunStorage, runs: &Path) {
        for path in entries(runs).filter(|path| is_real_folder(path)) {
            let name = name_of(&path).to_string_lossy().into_owned();
            let is_ours = id_at_start(&name) == Some(&name) || OLD_RECORDS.contains(&&*name);
            if is_ours && !self.run(name.clone()).is_live() && !storage.is_tracked(&path) {
                let _ = migrate(&path, &storage.dir.join(name));
            }
        }
    }
}

/// The folders besides runs that earlier releases kept in `.karajan/runs`.
const OLD_RECORDS: &[&str] = &[".batches", ".receipts"];

/// Moves `from` to `to`. Two folders of records are merged.
fn migrate(from: &Path, to: &Path) -> Result<()> {
    if !to.is_dir() {
        return move_whole(from, to);
    }
    // A run that is in both places was put back by hand, and stays as the user has it.
    if id_at_start(&name_of(from).to_string_lossy()).is_none() {
        entries(from).try_for_each(|path| migrate(&path, &to.join(name_of(&path))))?;
        fs_err::remove_dir(from)?;
    }
    Ok(())
}

/// Moves a file or a folder, across file systems too. Neither path ever holds a partial copy.
fn move_whole(from: &Path, to: &Path) -> Result<()> {
    match fs_err::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
        renamed => return Ok(renamed?),
    }
    let (arriving, leaving) = (to.with_file_name(".arriving"), from.with_file_name(".leaving"));
    remove_entry(&arriving)?;
    for entry in WalkDir::new(from) {
        let entry = entry.map_err(std::io::Error::from)?;
        let inside = entry.path().strip_prefix(from).unwrap_or(entry.path());
        let copy: PathBuf = arriving.join(inside).components().collect();
        if entry.file_type().is_dir() {
            std::fs::DirBuilder::new().mode(0o700).create(&copy)?;
        } else {
            fs_err::copy(entry.path(), &copy)?;
            fs_err::File::open(&copy)?.sync_all()?;
        }
    }
    fs_err::rename(&arriving, to)?;
    remove_entry(&leaving)?;
    fs_err::rename(from, &leaving)?;
    remove_entry(&leaving)
}

/// The git directory of the checkout whose top is `folder`, if it is one.
fn git_dir(folder: &Path) -> Option<PathBuf> {
    let mut dir = folder.join(".git");
    if dir.is_file() {
        let pointer = std::fs::read(&dir).ok()?;
        dir = folder.join(OsStr::from_bytes(pointer.strip_prefix(b"gitdir: ")?.trim_ascii_end()));
    }
    dir.canonicalize().ok().filter(|dir| dir.join("HEAD").symlink_metadata().is_ok())
}

/// The name of the storage folder that a link leads to, or once led to.
fn storage_behind(link: &Path) -> Option<PathBuf> {
    let target = link.read_link().ok()?;
    target.parent()?.ends_with(STORAGE_FOLDER).then(|| name_of(&target).into())
}

fn is_link_to_run(link: &Path) -> bool {
    let target = link.read_link().unwrap_or_default();
    target.ancestors().nth(2).is_some_and(|it| it.ends_with(STORAGE_FOLDER))
}

fn name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}
