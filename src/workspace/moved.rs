//! Points a workspace at its checkout again after that has been moved.
//!
//! Its git directories are made afresh whenever it is opened. Only a thin virtual environment keeps
//! paths of the checkout: the packages that it borrows, and the links to programs.

use std::path::Path;

use super::Workspace;
use super::installed::STORED_SETS;
use super::python::{BORROWED_PACKAGES, entries};
use crate::error::Result;
use crate::store::Confined;

impl Workspace {
    pub(super) fn follow_checkout(&self) -> Result<()> {
        let stored = entries(&self.place.home.join(STORED_SETS)).map(|set| set.path());
        for top in stored.chain([self.root.clone()]) {
            for path in self.leftovers.kept().filter(|it| top.join(it).join("pyvenv.cfg").exists())
            {
                borrow_anew(Confined::to(&top), path, &self.repository().root)?;
            }
        }
        Ok(())
    }
}

/// For the environment at `path`. The old place is read from it, since nothing else has kept it.
fn borrow_anew(files: Confined, path: &Path, users_root: &Path) -> Result<()> {
    let names_in = |folder: &Path| {
        let found = files.resolve(folder).into_iter().flat_map(|it| entries(&it));
        found.map(|entry| folder.join(entry.file_name())).collect::<Vec<_>>()
    };
    for version in names_in(&path.join("lib")) {
        let site = version.join("site-packages");
        let (list, borrowed) = (site.join(BORROWED_PACKAGES), users_root.join(&site));
        let Ok(text) = files.read_text(&list) else { continue };
        let before = Path::new(text.trim_end_matches('\n'));
        let old_root = before.ancestors().nth(site.iter().count());
        let Some(old_root) = old_root.filter(|_| before != borrowed && before.ends_with(&site))
        else {
            continue;
        };
        for program in names_in(&path.join("bin")) {
            if files.locate(&program)?.read_link().is_ok_and(|it| it == old_root.join(&program)) {
                fs_err::os::unix::fs::symlink(
                    users_root.join(&program),
                    files.make_way(&program)?,
                )?;
            }
        }
        // Last, so that a crash before it leaves the old place to be read again.
        files.write(&list, format!("{}\n", borrowed.display()))?;
    }
    Ok(())
}
