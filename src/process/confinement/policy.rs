//! Which files a child may read and write.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::text::path::follow_links;

/// A level of access to a path. Each level includes the levels before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Access {
    None,
    Read,
    Write,
}

/// A set of rules, each of which gives the access to a path and all below it. The rule with the
/// longest path decides, and what no rule covers may be read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "SentPolicy", into = "SentPolicy")]
pub struct Policy {
    /// The access by path. The paths have no links in them, and each sorts after those above it.
    pub(super) rules: BTreeMap<PathBuf, Access>,
    /// Options for programs that ignore `TMPDIR`. Each pair is a variable that holds options, and
    /// the option that names the child's temporary folder, with `{}` for its path.
    pub temp_folder_options: Vec<(String, String)>,
    /// The folders to which the child's temporary folder has links of the same names.
    pub temp_folder_links: Vec<OsString>,
}

/// The form in which the keeper gets a policy. A `PathBuf` would have to be UTF-8.
type SentPolicy = (Vec<(OsString, Access)>, Vec<(String, String)>, Vec<OsString>);

impl Policy {
    /// Sets the access to a path, replacing any rule for the same path. Links are followed now, and
    /// not when a child starts. A relative path is ignored.
    pub fn set(&mut self, path: impl AsRef<Path>, access: Access) {
        if path.as_ref().is_absolute() {
            self.rules.insert(follow_links(path.as_ref()), access);
        }
    }

    /// Like [`Self::set`], but never lowers the access.
    pub fn raise(&mut self, path: &Path, access: Access) {
        if !self.allows(path, access) {
            self.set(path, access);
        }
    }

    pub fn allows(&self, path: &Path, access: Access) -> bool {
        self.access_to(&follow_links(path)) >= access
    }

    /// The access to `path`, which must have no links in it.
    pub(super) fn access_to(&self, path: &Path) -> Access {
        path.ancestors().find_map(|it| self.rules.get(it)).copied().unwrap_or(Access::Read)
    }

    /// Whether `access` holds for `path` and for everything below it.
    pub(super) fn allows_all_of(&self, path: &Path, access: Access) -> bool {
        self.access_to(path) >= access && self.rules_below(path).all(|(_, it)| *it >= access)
    }

    /// The rules for `path` and for the paths below it.
    pub(super) fn rules_below<'a>(
        &'a self,
        path: &'a Path,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a Access)> {
        self.rules.range(path.to_owned()..).take_while(move |(it, _)| it.starts_with(path))
    }
}

impl From<SentPolicy> for Policy {
    fn from((rules, temp_folder_options, temp_folder_links): SentPolicy) -> Self {
        let rules = rules.into_iter().map(|(path, access)| (path.into(), access)).collect();
        Self { rules, temp_folder_options, temp_folder_links }
    }
}

impl From<Policy> for SentPolicy {
    fn from(policy: Policy) -> Self {
        let rules = policy.rules.into_iter().map(|(path, access)| (path.into(), access));
        (rules.collect(), policy.temp_folder_options, policy.temp_folder_links)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_rule_decides_and_links_are_followed() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs_err::create_dir(top.join("dotfiles")).unwrap();
        fs_err::os::unix::fs::symlink("dotfiles", top.join("link")).unwrap();
        let mut policy = Policy::default();
        policy.set(top.join("link/keys"), Access::None);
        policy.set(&top, Access::Write);
        assert_eq!(policy.access_to(&top.join("dotfiles/keys/id")), Access::None);
        assert_eq!(policy.access_to(&top.join("dotfiles/keys-old")), Access::Write);
        assert_eq!(policy.access_to(Path::new("/usr")), Access::Read);
        assert!(!policy.allows_all_of(&top, Access::Read));
        assert!(policy.allows_all_of(&top.join("dot"), Access::Write));
    }
}
