//! Gives a fresh worktree what the user's checkout has and git does not, and points tools at it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use walkdir::WalkDir;

use super::{Project, python, variables};
use crate::error::{Error, Result};
use crate::process::{self, Environment};
use crate::store::{self, Confined};
use crate::text::{self, path::join};

/// Copied where git does not track them. Never linked: `npm ci` would empty the user's copy.
const COPIED: &[&str] = &["node_modules", "vendor", "Cargo.lock", ".pnp.cjs", ".yarn"];

/// Where installers and build tools keep what they download or work out, by name or by its ending.
const CACHES: &[&str] = &[
    ".bundle",
    ".cache",
    ".eggs",
    ".gradle",
    ".m2",
    ".nox",
    ".npm",
    ".pnp.loader.mjs",
    ".pnpm-store",
    ".tox",
    ".turbo",
    "Gemfile.lock",
    "composer.lock",
    "package-lock.json",
    "pnpm-lock.yaml",
    "poetry.lock",
    "uv.lock",
    "yarn.lock",
    ".husky/_",
];
/// Anything larger in a `.bin` folder is a program, not a launcher.
const LAUNCHER_LIMIT: u64 = 64 << 10;

/// Whether an untracked path holds what was installed, and not what was built from the source.
pub(super) fn is_dependency_or_cache(root: &Path, path: &Path) -> bool {
    CACHES.iter().any(|name| path.ends_with(name))
        || path.extension().is_some_and(|it| it == "egg-info")
        || is_disposable(path)
        || path.ends_with(store::FOLDER_NAME)
        || (is_dependency_folder(root, path) && !is_bundled(root, path))
}

/// Whether `path` is a folder called `vendor` in a build's output, where no package manager works.
fn is_bundled(root: &Path, path: &Path) -> bool {
    let managers = ["composer.json", "Gemfile", "go.mod", "go.work", "Cargo.toml"];
    path.ends_with("vendor")
        && !managers.iter().any(|it| root.join(path).with_file_name(it).exists())
}

/// Python's bytecode, which would outlive the source that it was made from.
pub(super) fn is_disposable(path: &Path) -> bool {
    path.ends_with("__pycache__")
}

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
        let Some(path) = join(&globset::escape(prefix), pattern.trim_start_matches('/')) else {
            let problem = format!("workspace.copy: `{pattern}` is outside the repository");
            return Err(Error::usage(problem, "fetch it with `workspace.setup` instead"));
        };
        let glob = GlobBuilder::new(&path).literal_separator(true).build();
        set.add(glob.map_err(bad)?);
    }
    set.build().map_err(bad)
}

/// Links stay links, and one into the user's checkout is turned to the worktree.
pub(super) fn copy(users_root: &Path, root: &Path, path: &Path) -> Result<()> {
    let path: PathBuf = path.components().collect();
    Confined::to(root).make_way(&path)?;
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
            if target.parent().is_some_and(|folder| folder.ends_with(".bin")) {
                relocate_launcher(&target, users_root, root)?;
            }
        } else if entry.path_is_symlink() {
            let destination = relocate(&fs_err::read_link(entry.path())?, users_root, root);
            fs_err::os::unix::fs::symlink(destination, target)?;
        }
    }
    Ok(())
}

/// pnpm's launchers hold the paths in which Node.js is to look for packages.
fn relocate_launcher(file: &Path, users_root: &Path, root: &Path) -> Result<()> {
    let [theirs, ours] = [users_root, root].map(|path| format!("{}/", path.display()));
    if file.metadata().is_ok_and(|it| it.len() < LAUNCHER_LIMIT && !it.permissions().readonly())
        && let Ok(script) = std::fs::read_to_string(file)
        && script.contains("NODE_PATH=")
    {
        let turned = ["\"", ":"].iter().fold(script, |script, before| {
            script.replace(&format!("{before}{theirs}"), &format!("{before}{ours}"))
        });
        fs_err::write(file, turned)?;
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
    let mut env = variables::turned(&project.repository, root);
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
        // pnpm would take the copied packages for outdated, and install before it runs a script.
        env.set("pnpm_config_verify_deps_before_run", "false");
        // With `.git` deleted, git would go on to a repository above, such as one of dotfiles.
        let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let ceilings =
            root.parent().map(PathBuf::from).into_iter().chain(std::env::split_paths(&ceilings));
        env.set("GIT_CEILING_DIRECTORIES", joined(ceilings.collect()));
    }
    env
}
