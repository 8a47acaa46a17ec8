//! A workspace's virtual environment, which is a thin layer over the one in the user's checkout.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::symlink;

use super::workspace::{has_manifest, packages_below};
use crate::error::Result;
use crate::store::{Confined, entries, file_name};
use crate::text::globs::is_listed;
use crate::workspace::LayeredStore;

/// The file by which a virtual environment is recognised.
pub(super) const MARKER: &str = "pyvenv.cfg";
pub(super) const STORE: LayeredStore = LayeredStore {
    marker: MARKER,
    create,
    follow_checkout,
    has_dependencies: has_manifest,
    has_projects_programs,
};

const USUAL_NAMES: &[&str] = &[".venv", "venv", "env"];
/// The file that adds the user's packages to the layer's search path. Its name sorts first, because
/// other `.pth` files import from that folder.
const BORROWED_PACKAGES: &str = "00-borrowed.pth";
/// The size from which a file in `bin/` is taken for a program, and not a launcher script.
const SCRIPT_LIMIT: u64 = 64 << 10;

/// The virtual environment in `dir` or above it, or else in a package just below it.
pub(super) fn find(dir: &Path, root: &Path) -> Option<PathBuf> {
    let above = dir.ancestors().take_while(|folder| folder.starts_with(root)).map(PathBuf::from);
    let places = |folder: PathBuf| USUAL_NAMES.iter().map(move |name| folder.join(name));
    above.chain(packages_below(dir)).flat_map(places).find(|path| path.join(MARKER).is_file())
}

/// Makes an environment in the workspace that borrows the user's packages instead of copying them.
/// Editable installs point at the workspace, and what an agent installs stays out of the user's.
fn create(users_root: &Path, root: &Path, path: &Path) -> Result<()> {
    let (theirs, ours) = (users_root.join(path), root.join(path));
    let relocate =
        |text: &str| text.replace(&*users_root.to_string_lossy(), &root.to_string_lossy());
    fs_err::create_dir_all(Confined::to(root).make_way(path)?.join("bin"))?;
    fs_err::copy(theirs.join(MARKER), ours.join(MARKER))?;
    for program in entries(&theirs.join("bin")) {
        let target = ours.join("bin").join(program.file_name().unwrap_or_default());
        let metadata = program.symlink_metadata();
        let is_small = metadata.is_ok_and(|file| file.is_file() && file.len() < SCRIPT_LIMIT);
        match is_small.then(|| std::fs::read_to_string(&program).ok()).flatten() {
            Some(script) => {
                fs_err::write(&target, relocate(&with_portable_shebang(&script)))?;
                fs_err::set_permissions(&target, std::fs::Permissions::from_mode(0o755))?;
            }
            None => symlink(program, target)?,
        }
    }
    for version in entries(&theirs.join("lib")) {
        let borrowed = version.join("site-packages");
        let site = ours.join("lib").join(file_name(&version)).join("site-packages");
        fs_err::create_dir_all(&site)?;
        fs_err::write(site.join(BORROWED_PACKAGES), format!("{}\n", borrowed.display()))?;
        for file in entries(&borrowed) {
            let name = file_name(&file);
            if is_listed("*.pth _*editable*.py", name) {
                fs_err::write(site.join(name), relocate(&crate::text::read(&file)?))?;
            }
        }
    }
    Ok(())
}

/// Whether a package with entry points was installed into `layer` from a folder.
fn has_projects_programs(layer: &Path) -> bool {
    let versions = entries(&layer.join("lib"));
    versions.flat_map(|it| entries(&it.join("site-packages"))).any(|record| {
        record.join("entry_points.txt").exists()
            && Confined::to(&record)
                .read_text("direct_url.json")
                .is_ok_and(|it| it.contains("dir_info"))
    })
}

/// The script with a `#!` line that finds the interpreter beside it. The workspace's path may be
/// too long for such a line, or have a space in it.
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

/// Points the environment at `path` at a checkout that may have moved. It holds the checkout's path
/// in its list of borrowed packages, and in its links to programs. The old path is read from that
/// list, since nothing else has kept it.
fn follow_checkout(files: Confined, path: &Path, users_root: &Path) -> Result<()> {
    let names_in = |folder: &Path| {
        let found = files.resolve(folder).into_iter().flat_map(|it| entries(&it));
        found.filter_map(|entry| Some(folder.join(entry.file_name()?))).collect::<Vec<_>>()
    };
    for version in names_in(&path.join("lib")) {
        let site = version.join("site-packages");
        let (list, borrowed) = (site.join(BORROWED_PACKAGES), users_root.join(&site));
        let Ok(text) = files.read_text(&list) else { continue };
        let before = Path::new(text.trim_end_matches('\n'));
        let has_moved = before != borrowed && before.ends_with(&site);
        let old_root = before.ancestors().nth(site.iter().count());
        let Some(old_root) = old_root.filter(|_| has_moved) else { continue };
        for program in names_in(&path.join("bin")) {
            if files.locate(&program)?.read_link().is_ok_and(|it| it == old_root.join(&program)) {
                symlink(users_root.join(&program), files.make_way(&program)?)?;
            }
        }
        // This comes last, so that a crash before it leaves the old path to be read again.
        files.write(&list, format!("{}\n", borrowed.display()))?;
    }
    Ok(())
}
