//! A folder that takes the place of a CLI's own folder for one call.
//!
//! Some CLIs copy every conversation into indexes that all sessions share, and keep the user's
//! trust in a repository beside the login. In a private folder, a call finds the login and the
//! settings, but no other session and no trust, so a repository's hooks and MCP servers stay off.
//!
//! The private folder is inside the CLI's own, since the CLI may write its login there, and the
//! sandbox hides that folder from other agents and from the tests.

use std::os::unix::fs::symlink;
use std::path::Path;

use regex::regex;
use tempfile::TempDir;
use tracing::debug;

use super::SessionStorage;
use crate::agents::Agent;
use crate::error::Result;
use crate::process::Environment;
use crate::store::{self, Confined};

/// The start of a private folder's name.
const PREFIX: &str = "karajan-";

/// A function that gives the text of a copy from that of the original.
type Rewrite = fn(&str) -> String;

/// What a CLI's private folder holds. All names are relative to the CLI's own folder.
#[derive(Debug)]
pub struct PrivateFolderRules {
    /// The variable that names the private folder to the CLI.
    pub variable: &'static str,
    /// The user's files and folders to which it has a link. A name that ends in `/` is a folder
    /// that the CLI must share with its other processes, and is created if it is missing.
    pub linked: &'static [&'static str],
    /// The user's files of which it has a changed copy.
    pub copied: &'static [(&'static str, Rewrite)],
    /// The folder that has the session after the call.
    pub session: &'static str,
}

impl Agent {
    /// Makes the private folder for a call, and names it in `env`, the agent's environment. It is
    /// `None` if the agent cannot write its own folder, which its own error will then say.
    pub(super) fn private_folder(&self, env: &mut Environment) -> Option<TempDir> {
        let rules = self.session_rules()?;
        let SessionStorage::Private(private) = rules.storage else { return None };
        let home = rules.home.path_with(&self.settings.env).filter(|it| env.may_write(it))?;
        let created = private.create(&home, env);
        let folder = created.inspect_err(|error| debug!("no private folder: {error}")).ok()?;
        env.set(private.variable, folder.path());
        Some(folder)
    }
}

/// Removes a private folder that a record names. A path of any other form is left alone, since the
/// record is a file in the user's project.
pub(super) fn remove(folder: &Path) -> Result<()> {
    let name = folder.file_name().and_then(|it| it.to_str()?.strip_prefix(PREFIX));
    let is_private = name.is_some_and(|it| regex!("^[A-Za-z0-9]{6}$").is_match(it));
    debug!(is_private, "removing the private folder {}", folder.display());
    if is_private { store::remove_entry(folder) } else { Ok(()) }
}

impl PrivateFolderRules {
    /// Makes a private folder in `home`, the CLI's own folder. `env` is the agent's: nothing is
    /// copied that the agent could not read itself.
    fn create(&self, home: &Path, env: &Environment) -> Result<TempDir> {
        store::create_private_folder(home)?;
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(home)?;
        for entry in self.linked {
            let name = entry.trim_end_matches('/');
            if entry.ends_with('/') && !home.join(name).exists() {
                store::create_private_folder(&home.join(name))?;
            }
            if home.join(name).exists() {
                symlink(home.join(name), folder.path().join(name))?;
            }
        }
        for (name, rewrite) in self.copied {
            let file = home.join(name).canonicalize();
            if let Some(file) = file.ok().filter(|file| file.is_file() && env.may_read(file)) {
                Confined::to(folder.path())
                    .write(name, rewrite(&store::read_installed_text(&file)?))?;
            }
        }
        Ok(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_has_only_what_the_rules_name_and_its_removal_spares_the_users_files() {
        let home = tempfile::tempdir().unwrap();
        for name in ["login", "config", "history"] {
            fs_err::write(home.path().join(name), name).unwrap();
        }
        let rules = PrivateFolderRules {
            variable: "",
            linked: &["login", "locks/", "missing"],
            copied: &[("config", str::to_uppercase)],
            session: "",
        };
        let folder = rules.create(home.path(), &Environment::default()).unwrap();
        let read = |name| fs_err::read_to_string(folder.path().join(name)).ok();
        let expected = [Some("login".into()), Some("CONFIG".into()), None];
        assert_eq!(["login", "config", "history"].map(read), expected);
        fs_err::write(folder.path().join("locks/one"), "").unwrap();

        drop(folder);
        assert_eq!(store::entries(home.path()).count(), 4);
        assert!(home.path().join("locks/one").exists());
    }
}
