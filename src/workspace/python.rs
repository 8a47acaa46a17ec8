//! Makes Python import the worktree's code, whatever is installed from the user's checkout.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::symlink;

use crate::error::Result;
use crate::store::Confined;

const VIRTUALENV_NAMES: &[&str] = &[".venv", "venv", "env"];
pub(super) const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg"];
/// Folders whose names start like this hold none of the project's own.
const NO_PACKAGES: &[&str] = &["test", "example", "fixture", "node_modules", "target", "."];
/// The name sorts first, because other `.pth` files import from the borrowed folder.
pub(super) const BORROWED_PACKAGES: &str = "00-borrowed.pth";
/// Anything larger in `bin/` is a program, not a launcher.
const SCRIPT_LIMIT: u64 = 64 << 10;

pub(super) fn is_virtualenv(path: &Path) -> bool {
    path.join("pyvenv.cfg").is_file()
}

/// In `dir` or above it, else in a package just below it.
pub(super) fn find_virtualenv(dir: &Path, root: &Path) -> Option<PathBuf> {
    let above = dir.ancestors().take_while(|folder| folder.starts_with(root)).map(PathBuf::from);
    above
        .chain(packages_below(dir))
        .flat_map(|folder| VIRTUALENV_NAMES.iter().map(move |name| folder.join(name)))
        .find(|path| is_virtualenv(path))
}

/// The folders that hold the project's top-level modules, installed or not.
pub(super) fn import_roots(dir: &Path) -> Vec<PathBuf> {
    let roots = packages(dir).flat_map(|package| [package.join("src"), package]);
    // A folder that is itself a package would shadow the standard library with its modules.
    roots.filter(|root| !root.join("__init__.py").exists()).collect()
}

/// Whether the project in `dir` lists Python packages that it needs.
pub(super) fn has_manifest(dir: &Path) -> bool {
    let names = MANIFESTS.iter().chain(&["requirements.txt", "requirements"]);
    names.into_iter().any(|name| dir.join(name).exists()) || packages_below(dir).next().is_some()
}

/// `dir`, and the folders near it that hold a Python package's manifest.
pub(super) fn packages(dir: &Path) -> impl Iterator<Item = PathBuf> {
    std::iter::once(dir.to_owned()).chain(packages_below(dir))
}

/// One or two levels down.
fn packages_below(dir: &Path) -> impl Iterator<Item = PathBuf> {
    let with_children = |folder: PathBuf| [vec![folder.clone()], likely_folders(&folder)].concat();
    let folders = likely_folders(dir).into_iter().flat_map(with_children);
    folders.filter(|folder| MANIFESTS.iter().any(|name| folder.join(name).exists()))
}

fn likely_folders(dir: &Path) -> Vec<PathBuf> {
    let may_hold_packages = |entry: &std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        entry.file_type().is_ok_and(|it| it.is_dir())
            && !NO_PACKAGES.iter().any(|start| name.starts_with(start))
    };
    let mut folders: Vec<_> = entries(dir).filter(may_hold_packages).map(|it| it.path()).collect();
    folders.sort();
    folders
}

/// Makes an environment in the worktree that borrows the user's packages instead of copying them.
/// Editable installs point at the worktree, and what an agent installs stays out of the user's.
pub(super) fn layer_virtualenv(users_root: &Path, root: &Path, path: &Path) -> Result<()> {
    let (theirs, ours) = (users_root.join(path), root.join(path));
    let relocate =
        |text: &str| text.replace(&*users_root.to_string_lossy(), &root.to_string_lossy());
    fs_err::create_dir_all(Confined::to(root).make_way(path)?.join("bin"))?;
    fs_err::copy(theirs.join("pyvenv.cfg"), ours.join("pyvenv.cfg"))?;
    for program in entries(&theirs.join("bin")) {
        let target = ours.join("bin").join(program.file_name());
        let is_small =
            program.metadata().is_ok_and(|file| file.is_file() && file.len() < SCRIPT_LIMIT);
        match is_small.then(|| std::fs::read_to_string(program.path()).ok()).flatten() {
            Some(script) => {
                fs_err::write(&target, relocate(&with_portable_shebang(&script)))?;
                fs_err::set_permissions(&target, std::fs::Permissions::from_mode(0o755))?;
            }
            None => symlink(program.path(), target)?,
        }
    }
    for version in entries(&theirs.join("lib")) {
        let borrowed = version.path().join("site-packages");
        let site = ours.join("lib").join(version.file_name()).join("site-packages");
        fs_err::create_dir_all(&site)?;
        fs_err::write(site.join(BORROWED_PACKAGES), format!("{}\n", borrowed.display()))?;
        for file in entries(&borrowed) {
            let name = file.file_name().to_string_lossy().into_owned();
            let is_finder =
                name.starts_with('_') && name.contains("editable") && name.ends_with(".py");
            if is_finder || name.ends_with(".pth") {
                fs_err::write(site.join(name), relocate(&crate::text::read(&file.path())?))?;
            }
        }
    }
    Ok(())
}

/// The worktree's path may be too long for a `#!` line, or have a space in it.
fn with_portable_shebang(script: &str) -> String {
    match script.split_once('\n') {
        Some((first, rest)) if first.starts_with("#!") && first.contains("/bin/python") => {
            format!(
                "#!/bin/sh\n'''exec' \"$(dirname -- \"$0\")/python\" \"$0\" \"$@\"\n' '''\n{rest}"
            )
        }
        _ => script.to_owned(),
    }
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten()
}
