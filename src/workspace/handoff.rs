//! What an agent is handed by path.

use std::path::PathBuf;

use super::Workspace;
use super::leftovers::remove;
use crate::error::Result;
use crate::store::{self, write_atomically};

const HANDOFF: &str = "handoff";

impl Workspace {
    /// Puts a text where an agent may read it, until the next restore. Returns its path from `dir`.
    pub fn hand_over(&self, name: &str, content: &str) -> Result<String> {
        write_atomically(&self.handoff_folder()?.join(name), content.as_bytes())?;
        Ok(format!("{}/{HANDOFF}/{name}", store::FOLDER_NAME))
    }

    /// Inside the worktree, since the CLIs refuse to read outside it, and ignored by git.
    pub fn handoff_folder(&self) -> Result<PathBuf> {
        let folder = self.dir.join(store::FOLDER_NAME).join(HANDOFF);
        fs_err::create_dir_all(&folder)?;
        fs_err::write(folder.join(".gitignore"), "*\n")?;
        Ok(folder)
    }

    pub(super) fn clear_handoff(&self) -> Result<()> {
        remove(&self.dir.join(store::FOLDER_NAME).join(HANDOFF))
    }
}
