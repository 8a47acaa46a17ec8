//! npm's user file, which holds both the registry's address and the token that publishes there.

use std::path::{Path, PathBuf};

use super::locations::paths;
use crate::text;

pub(super) const VARIABLE: &str = "NPM_CONFIG_USERCONFIG";

/// A user file with credentials in it, which children do not get, and the text that they get instead.
#[derive(Debug, Clone)]
pub(super) struct UserFile {
    pub path: PathBuf,
    pub without_credentials: String,
}

impl UserFile {
    /// `project` is the project's folder in the checkout.
    pub fn find(project: &Path) -> Option<Self> {
        // Yarn 1 opens the file whatever the variable says, and stops if it cannot.
        if project.ancestors().any(|folder| folder.join("yarn.lock").exists()) {
            return None;
        }
        let places = paths(&["$npm_config_userconfig", "$NPM_CONFIG_USERCONFIG", "~/.npmrc"]);
        let path = places.into_iter().next().filter(|path| path.is_file())?;
        let text = text::read(&path).ok()?;
        let kept = text.lines().filter(|line| !is_credential(line));
        let without_credentials = kept.flat_map(|line| [line, "\n"]).collect();
        text.lines().any(is_credential).then_some(Self { path, without_credentials })
    }
}

fn is_credential(line: &str) -> bool {
    let key = line.split('=').next().unwrap_or_default().trim();
    ["_auth", "_authToken", "_password"].iter().any(|ending| key.ends_with(ending))
}
