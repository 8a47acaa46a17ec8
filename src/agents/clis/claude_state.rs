//! Lets Claude Code save `~/.claude.json` from inside the sandbox.
//!
//! Claude Code takes a lock beside that file, and replaces the file by renaming. Landlock could
//! allow that only by making the whole home folder writable, and its permission to read the file
//! ends when another process replaces it. So on Linux, Claude Code works on a copy inside
//! `~/.claude`, where `CLAUDE_CONFIG_DIR` makes it look. Its login, settings and locks stay where
//! they are.

use std::io::Write;
use std::path::Path;

use crate::error::Result;
use crate::process::{Access, Environment};
use crate::sandbox::{AgentAccess, ToolPath};
use crate::store::if_found;

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const FILE: &str = ".claude.json";
/// An empty file which marks the state file beside it as a copy, and not the user's own.
const MARK: &str = ".claude.json.karajan";

/// Makes the state file writable for a confined Claude Code, unless the user has moved its folder.
pub fn confine(env: &mut Environment, access: &AgentAccess) -> Result<()> {
    let is_moved = env.get(FOLDER_VARIABLE).is_some_and(|folder| !folder.is_empty());
    let Some(home) = access.path(ToolPath("~")).filter(|_| !is_moved) else { return Ok(()) };
    let folder = home.join(".claude");
    if !cfg!(target_os = "linux") {
        // On macOS the variable would also rename the login in the keychain. No copy is needed
        // there, since Seatbelt's rules go by path.
        for name in [FILE, ".claude.json.lock", ".claude.lock"] {
            env.allow(home.join(name), Access::Write);
        }
    } else if folder.is_dir() {
        copy_into(&folder, &home.join(FILE))?;
        env.set(FOLDER_VARIABLE, folder);
    }
    Ok(())
}

/// Copies the state file into `folder`, unless the user has one of their own there. An agent can
/// write `folder`, so no link in it is followed.
fn copy_into(folder: &Path, original: &Path) -> Result<()> {
    let is_there = |name| folder.join(name).symlink_metadata().is_ok();
    // The file is tested before the mark, since another call may be writing the mark and then the
    // file just now.
    if is_there(FILE) && !is_there(MARK) {
        return Ok(());
    }
    let content = if_found(fs_err::read(original))?.unwrap_or_else(|| b"{}".to_vec());
    for (name, content) in [(MARK, &[][..]), (FILE, &content)] {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(content)?;
        file.persist(folder.join(name)).map_err(|error| error.error)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_renewed_and_the_users_own_file_is_left() {
        let home = tempfile::tempdir().unwrap();
        let (folder, original) = (home.path(), home.path().join("original"));
        let copied = |content: &str| {
            fs_err::write(&original, content).unwrap();
            copy_into(folder, &original).unwrap();
            fs_err::read_to_string(folder.join(FILE)).unwrap()
        };
        assert_eq!([copied("first"), copied("second")], ["first", "second"]);
        fs_err::remove_file(folder.join(MARK)).unwrap();
        assert_eq!(copied("third"), "second");
    }
}
