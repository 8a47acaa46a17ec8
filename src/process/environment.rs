//! The surroundings of a child: its variables, and the sandbox policy that confines it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::{Access, Policy, SandboxDenial};
use crate::text::tokens::has_word;

/// Changes to the environment that a child inherits from us.
///
/// The policy travels with the variables, so whatever is started with a workspace's variables is
/// confined to that workspace.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Environment {
    /// The variables to set, and with `None` those to remove.
    pub(super) variables: BTreeMap<OsString, Option<OsString>>,
    pub(super) policy: Option<Policy>,
    /// The names of our variables that the child lacks because they hold credentials.
    withheld: BTreeSet<String>,
    /// The folders in which the variables tell compilers to build.
    pub build_folders: Vec<PathBuf>,
}

impl Environment {
    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.variables.insert(name.as_ref().into(), Some(value.as_ref().into()));
    }

    /// Sets a list of paths such as `PATH`. It is empty if one of them holds the separator.
    pub fn set_paths(&mut self, name: &str, paths: impl IntoIterator<Item = PathBuf>) {
        self.set(name, std::env::join_paths(paths).unwrap_or_default());
    }

    pub fn remove(&mut self, name: impl AsRef<OsStr>) {
        self.variables.insert(name.as_ref().into(), None);
    }

    /// Removes a variable that holds a credential, and remembers its name, so that a failure for
    /// lack of it can be explained.
    pub fn withhold(&mut self, name: &str) {
        self.remove(name);
        self.withheld.insert(name.into());
    }

    /// Undoes any change to a variable, so that the child gets our own value.
    pub fn inherit(&mut self, name: &str) {
        self.variables.remove(OsStr::new(name));
        self.withheld.remove(name);
    }

    /// Applies the changes of `other` on top of these. Its policy replaces ours if it has one.
    pub fn extend(&mut self, other: &Self) {
        self.variables.extend(other.variables.clone());
        self.withheld.extend(other.withheld.clone());
        self.build_folders.extend_from_slice(&other.build_folders);
        self.policy = other.policy.clone().or(self.policy.take());
    }

    /// The value that the child will see.
    pub fn get(&self, name: &str) -> Option<OsString> {
        self.variables.get(OsStr::new(name)).cloned().unwrap_or_else(|| std::env::var_os(name))
    }

    pub fn confine(&mut self, policy: Policy) {
        self.policy = Some(policy);
    }

    /// Gives git these settings through variables, after those that variables already give it.
    pub fn add_git_settings(&mut self, settings: &[(&str, &str)]) {
        let count = self.get("GIT_CONFIG_COUNT").and_then(|it| it.to_str()?.parse::<u16>().ok());
        let first = u32::from(count.unwrap_or(0));
        for (index, (key, value)) in (first..).zip(settings) {
            self.set(format!("GIT_CONFIG_KEY_{index}"), key);
            self.set(format!("GIT_CONFIG_VALUE_{index}"), value);
            self.set("GIT_CONFIG_COUNT", (index + 1).to_string());
        }
    }

    pub fn is_confined(&self) -> bool {
        self.policy.is_some()
    }

    /// Adds a rule to the policy, if there is one.
    pub fn allow(&mut self, path: impl AsRef<Path>, access: Access) {
        if let Some(policy) = &mut self.policy {
            policy.set(path, access);
        }
    }

    /// Like [`Self::allow`], but never lowers the access.
    pub fn raise(&mut self, path: &Path, access: Access) {
        if let Some(policy) = &mut self.policy {
            policy.raise(path, access);
        }
    }

    /// Makes `folder`, and gives a confined child a link to it in its temporary folder, which is
    /// otherwise new. If the folder cannot be made, the child does without it.
    pub fn link_into_temp_folder(&mut self, folder: &Path) {
        if let Some(policy) = &mut self.policy
            && std::fs::create_dir_all(folder).is_ok()
        {
            policy.set(folder, Access::Write);
            policy.temp_folder_links.push(folder.into());
        }
    }

    pub fn may_read(&self, path: &Path) -> bool {
        self.policy.as_ref().is_none_or(|policy| policy.allows(path, Access::Read))
    }

    pub fn may_write(&self, path: &Path) -> bool {
        self.policy.as_ref().is_none_or(|policy| policy.allows(path, Access::Write))
    }

    /// Whether the child lacks this variable of ours because it holds a credential.
    pub fn withholds(&self, name: &str) -> bool {
        self.withheld.contains(name) && self.get(name).is_none_or(|value| value.is_empty())
    }

    /// The withheld variables that `code` names.
    pub fn withheld_in(&self, code: &str) -> Vec<&String> {
        self.withheld.iter().filter(|name| self.withholds(name) && has_word(code, name)).collect()
    }

    /// What the sandbox denied to a child, judging by the child's error output.
    pub fn denial_in(&self, output: &str) -> Option<SandboxDenial> {
        let missing = self.withheld.iter().filter(|name| self.withholds(name));
        SandboxDenial::find(output, self.policy.as_ref(), missing)
    }

    /// Puts those of the folders that exist at the front of the `PATH`.
    pub fn prepend_path(&mut self, folders: impl Iterator<Item = PathBuf>) {
        let path = self.get("PATH").unwrap_or_default();
        let folders = folders.filter(|folder| folder.is_dir()).chain(std::env::split_paths(&path));
        if let Ok(path) = std::env::join_paths(folders) {
            self.set("PATH", path);
        }
    }

    /// Looks `program` up as a child in `dir` would.
    pub fn find_program(&self, program: impl AsRef<OsStr>, dir: &Path) -> Option<PathBuf> {
        which::which_in(program, self.get("PATH"), dir).ok()
    }
}
