//! The handoff folder, through which an agent gets texts as files.

use std::path::PathBuf;

use crate::error::Result;
use crate::store::{self, Confined};
use crate::workspace::Workspace;

const HANDOFF: &str = "handoff";

impl Workspace {
    /// Puts a text where an agent may read it, until the next restore. Returns its path from `dir`.
    pub fn hand_over(&self, name: &str, content: &str) -> Result<String> {
        Confined::to(&self.handoff_folder()?).write(name, content)?;
        Ok(format!("{}/{HANDOFF}/{name}", store::FOLDER_NAME))
    }

    /// Creates the handoff folder, and returns its path. It is inside the workspace, since the CLIs
    /// refuse to read outside it, and git ignores it.
    pub fn handoff_folder(&self) -> Result<PathBuf> {
        let (root, path) = self.handoff_location();
        let folder = Confined::to(&root).make_folder(path)?;
        Confined::to(&folder).write(".gitignore", "*\n")?;
        Ok(folder)
    }

    pub(in crate::workspace) fn clear_handoff(&self) -> Result<()> {
        let (root, path) = self.handoff_location();
        Confined::to(&root).remove(path)
    }

    /// The folder that the handoff folder must stay in, and its own path. In the user's checkout,
    /// `.karajan` holds the runs, and the user may have linked it to anywhere.
    fn handoff_location(&self) -> (PathBuf, PathBuf) {
        let own_folder = self.dir.join(store::FOLDER_NAME);
        match own_folder.canonicalize() {
            Ok(runs) if self.location.in_place => (runs, HANDOFF.into()),
            _ => (self.root.clone(), own_folder.join(HANDOFF)),
        }
    }
}
