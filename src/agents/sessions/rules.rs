//! Where a CLI stores its sessions, and how their files are found.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use regex::regex;
use walkdir::{DirEntry, WalkDir};

use super::PrivateFolderRules;
use crate::sandbox::ToolPath;

/// How much older than its call a file may seem, since file systems round their times.
const CLOCK_MARGIN: Duration = Duration::from_secs(2);

/// What Karajan knows about the stored sessions of one CLI.
#[derive(Debug)]
pub struct SessionRules {
    /// The CLI's own folder.
    pub home: ToolPath,
    /// The folders in it that hold a session's files, each with the depth at which they lie.
    pub folders: &'static [(&'static str, usize)],
    pub storage: SessionStorage,
    /// The arguments that delete the session whose id follows, for a CLI with a database.
    pub delete: &'static [&'static str],
    /// The options by which a user chooses the session in `args`. Karajan then leaves it alone.
    pub users_options: &'static str,
}

/// The form in which a CLI stores a session.
#[derive(Debug, Clone, Copy)]
pub enum SessionStorage {
    /// Files that are named after the session, and that can be moved away between calls.
    Files,
    /// Such files and a database that all sessions share, so a session has to stay where it is.
    Shared,
    /// A database that `variable` moves, so each session can have its own. That is done only if the
    /// user's database holds no login: the arguments of `count_logins` must print 0.
    Database { variable: &'static str, count_logins: &'static [&'static str] },
    /// Files in a folder that Karajan makes for each call, in place of the CLI's own.
    Private(&'static PrivateFolderRules),
}

impl SessionRules {
    /// The files and folders of session `id` in `home`. None is from before `began`, so a session
    /// of the user's own is never among them, whatever id a CLI reports.
    pub(super) fn entries(&self, home: &Path, id: &str, began: SystemTime) -> Vec<PathBuf> {
        let Some(uuid) = regex!("^([0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}$").captures(id)
        else {
            return Vec::new();
        };
        // Only the start of a random id is in some names. That of a shared one is its time.
        let short =
            matches!(self.storage, SessionStorage::Files).then(|| format!("-{}.json", &uuid[1]));
        let is_its = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let created = || entry.metadata().ok()?.created().ok();
            (name.contains(id) || short.as_ref().is_some_and(|it| name.contains(it)))
                && created().is_none_or(|it| it + CLOCK_MARGIN >= began)
        };
        let walk =
            |&(folder, depth): &(&str, usize)| WalkDir::new(home.join(folder)).max_depth(depth);
        let found = self.folders.iter().flat_map(walk).flatten().filter(is_its);
        found.map(DirEntry::into_path).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_files_that_the_call_made_are_a_sessions() {
        const ID: &str = "11111111-2222-4333-8444-555555555555";
        let home = tempfile::tempdir().unwrap();
        fs_err::create_dir(home.path().join("chats")).unwrap();
        for name in [ID, "session-11111111.jsonl", "session-99999999.jsonl"] {
            fs_err::write(home.path().join("chats").join(name), "").unwrap();
        }
        let rules = SessionRules {
            home: ToolPath("~"),
            folders: &[("chats", 1)],
            storage: SessionStorage::Files,
            delete: &[],
            users_options: "",
        };
        let count = |id, began| rules.entries(home.path(), id, began).len();
        let now = SystemTime::now();
        assert_eq!(count(ID, now), 2);
        assert_eq!(count("session", now), 0);
        assert_eq!(count(ID, now + Duration::from_secs(60)), 0);
    }
}
