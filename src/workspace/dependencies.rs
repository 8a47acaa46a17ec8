//! Gives a fresh worktree what the user's checkout has and git does not, and points tools at it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use walkdir::WalkDir;

use super::{Project, leftovers, python};
use crate::error::{Error, Result};
use crate::process::{self, Environment};
use crate::text;

/// Copied where git does not track them. Never linked: `npm ci` would empty the user's copy.
const COPIED: &[&str] = &["node_modules", "vendor", "Cargo.lock", ".pnp.cjs", ".yarn"];

pub(super) fn is_dependency_folder(root: &Path, path: &Path) -> bool {
    COPIED.iter().any(|name| path.ends_with(name)) || python::is_virtualenv(&root.join(path))
}

/// Takes the dependencies among the user's `untracked` paths, and returns those that it took.
pub(super) fn seed(
    users_root: &Path,
    root: &Path,
    untracked: Vec<PathBuf>,
) -> Result<Vec<PathBuf>> {
    let mut seeded = untracked;
    seeded.retain(|path| is_dependency_folder(users_root, path) && !root.join(path).exists());
    for path in &seeded {
        if python::is_virtualenv(&users_root.join(path)) {
            python::layer_virtualenv(users_root, root, path)?;
        } else {
            copy(users_root, root, path)?;
        }
    }
    Ok(seeded)
}

/// The untracked files of the user's checkout that `workspace.copy` and `.worktreeinclude` name.
pub(super) fn requested_files(project: &Project, patterns: &[String]) -> Result<Vec<PathBuf>> {
    let git = &project.repository.git;
    let mut files = Vec::new();
    if let Ok(included) = text::read(&project.repository.root.join(".worktreeinclude")) {
        let mut args = vec!["ls-files", "-z", "--others", "--ignored"];
        let patterns =
            included.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
        args.extend(patterns.flat_map(|pattern| ["-x", pattern]));
        if args.contains(&"-x") {
            files = git.paths(&args)?;
        }
    }
    if !patterns.is_empty() {
        let wanted = glob_set(&project.prefix, patterns)?;
        let untracked = git.paths(&["ls-files", "-z", "--others"])?.into_iter();
        files.extend(untracked.filter(|path| path.ancestors().any(|path| wanted.is_match(path))));
    }
    Ok(files)
}

fn glob_set(prefix: &str, patterns: &[String]) -> Result<GlobSet> {
    let bad = |error| Error::usage(format!("workspace.copy: {error}"), "correct the pattern");
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let mut folder = PathBuf::from(globset::escape(prefix));
        for part in pattern.split('/').filter(|part| !matches!(*part, "" | ".")) {
            if part != ".." {
                folder.push(part);
            } else if !folder.pop() {
                let problem = format!("workspace.copy: `{pattern}` is outside the repository");
                return Err(Error::usage(problem, "fetch it with `workspace.setup` instead"));
            }
        }
        let glob = GlobBuilder::new(&folder.to_string_lossy()).literal_separator(true).build();
        set.add(glob.map_err(bad)?);
    }
    set.build().map_err(bad)
}

/// Links stay links, and one into the user's checkout is turned to the worktree.
pub(super) fn copy(users_root: &Path, root: &Path, path: &Path) -> Result<()> {
    let path: PathBuf = path.components().collect();
    leftovers::remove(&root.join(&path))?;
    fs_err::create_dir_all(root.join(&path).parent().unwrap_or(root))?;
    // A top that is itself a link is followed, or the copy would lead back to the user's files.
    let top = users_root.join(&path);
    for entry in WalkDir::new(&top).into_iter().flatten() {
        process::check_interrupt()?;
        let target = relocate(entry.path(), users_root, root);
        if entry.file_type().is_dir() || (entry.depth() == 0 && top.is_dir()) {
            fs_err::create_dir_all(target)?;
        } else if entry.file_type().is_file() || (entry.depth() == 0 && top.is_file()) {
            reflink_copy::reflink_or_copy(entry.path(), &target).map_err(|error| {
                Error::failed(format!("could not copy {}: {error}", entry.path().display()))
            })?;
        } else if entry.path_is_symlink() {
            let destination = relocate(&fs_err::read_link(entry.path())?, users_root, root);
            fs_err::os::unix::fs::symlink(destination, target)?;
        }
    }
    Ok(())
}

pub(super) fn relocate(path: &Path, users_root: &Path, root: &Path) -> PathBuf {
    match path.strip_prefix(users_root) {
        Ok(inside) => root.join(inside).components().collect(),
        Err(_) => path.into(),
    }
}

/// Where cargo builds in this worktree, from its root. A shared folder would serve another tree's binaries.
pub(super) fn cargo_target(project: &Project, root: &Path) -> PathBuf {
    let folders = Path::new(&project.prefix).ancestors();
    let topmost = folders.filter(|folder| root.join(folder).join("Cargo.toml").exists()).last();
    topmost.unwrap_or(Path::new(&project.prefix)).join("target")
}

/// Makes sure that whatever runs in `root` uses the code in `root`.
pub(super) fn environment(project: &Project, root: &Path) -> Environment {
    let users_root = &project.repository.root;
    let relocated = |name: &str| -> Vec<PathBuf> {
        let value = std::env::var_os(name).unwrap_or_default();
        let entries = std::env::split_paths(&value).filter(|entry| !entry.as_os_str().is_empty());
        let moved = entries.map(|entry| (relocate(&entry, users_root, root), entry));
        moved.map(|(ours, theirs)| if ours.exists() { ours } else { theirs }).collect()
    };
    let joined =
        |paths: Vec<PathBuf>| std::env::join_paths(paths).unwrap_or_else(|_| OsString::new());
    let dir = project.dir_under(root);
    let mut env = Environment::default();
    let mut path = relocated("PATH");
    if let Some(virtualenv) = python::find_virtualenv(&dir, root) {
        path.insert(0, virtualenv.join("bin"));
        env.set("VIRTUAL_ENV", virtualenv);
        // uv would take the layered environment for an empty one and install everything again.
        env.set("UV_NO_SYNC", "1");
        env.remove("UV_PROJECT_ENVIRONMENT");
    }
    env.set("PATH", joined(path));
    env.set("PYTHONPATH", joined([relocated("PYTHONPATH"), python::import_roots(&dir)].concat()));
    // An edit of the same size in the same second would run as the old bytecode.
    env.set("PYTHONDONTWRITEBYTECODE", "1");
    if std::env::var_os("NODE_PATH").is_some() {
        env.set("NODE_PATH", joined(relocated("NODE_PATH")));
    }
    if root != users_root {
        let target = root.join(cargo_target(project, root));
        env.set("CARGO_TARGET_DIR", &target);
        env.set("CARGO_BUILD_BUILD_DIR", &target);
    }
    env
}
