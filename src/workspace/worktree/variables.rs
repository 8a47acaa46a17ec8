//! Redirects the variables that hold the checkout's path to the workspace.
//!
//! direnv and the like export such paths, and a test that followed such a path would read the
//! user's files instead of the tree under test.

use std::path::{Path, PathBuf};

use crate::process::Environment;
use crate::workspace::untracked::copying::relocate;
use crate::workspace::{Project, Repository};

/// The variables that say where the user's own things are, even if the checkout holds them.
const UNCHANGED_NAMES: &[&str] = &["HOME", "OLDPWD", "PWD", "SHELL", "TMPDIR", "_"];
const UNCHANGED_PREFIXES: &[&str] = &["DIRENV_", "GIT_", "KARAJAN_", "XDG_"];
/// What stands between the paths of a list, a command line or an address.
const SEPARATORS: &[char] = &[':', ';', ',', '=', ' ', '"', '\'', '?', '\n'];
/// What else may come right before a path.
const LEADS: &[&str] = &["://", ":///", "-I", "-L"];

impl Project {
    /// The environment for looking at the tools of the user's checkout.
    pub fn environment(&self) -> Environment {
        self.environment_at(&self.repository.root)
    }

    /// The environment in which whatever runs under `root` uses the code under `root`.
    pub(super) fn environment_at(&self, root: &Path) -> Environment {
        let mut env = redirected(&self.repository, root);
        env.set_paths("PATH", self.relocated_paths("PATH", root));
        if root != self.repository.root {
            // With `.git` deleted, git would go on to a repository above, such as one of dotfiles.
            let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
            let above = root.parent().map(PathBuf::from).into_iter();
            env.set_paths("GIT_CEILING_DIRECTORIES", above.chain(std::env::split_paths(&ceilings)));
        }
        for set in self.repository.rules().all(|it| it.set_variables) {
            set(&mut env, self, root);
        }
        env
    }

    /// The paths that our variable `name` lists. One in the checkout is replaced by its copy under
    /// `root`, if there is one.
    pub fn relocated_paths(&self, name: &str, root: &Path) -> Vec<PathBuf> {
        let value = std::env::var_os(name).unwrap_or_default();
        let entries = std::env::split_paths(&value).filter(|entry| !entry.as_os_str().is_empty());
        let moved = entries.map(|entry| (relocate(&entry, &self.repository.root, root), entry));
        moved.map(|(ours, theirs)| if ours.exists() { ours } else { theirs }).collect()
    }
}

/// Karajan's variables that name the checkout, with the workspace at `root` in its place.
fn redirected(repository: &Repository, root: &Path) -> Environment {
    let mut env = Environment::default();
    let Some(to) = root.to_str().filter(|_| root != repository.root) else { return env };
    let spellings = spellings(&repository.root);
    // What git ignores and the workspace lacks, such as a tool's own folder, is only in the
    // checkout.
    let stays = |inside: &Path| {
        inside.starts_with(".git")
            || (!root.join(inside).exists()
                && repository.root.join(inside).exists()
                && repository.is_ignored(inside))
    };
    for (name, value) in std::env::vars_os() {
        let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
        let has_unchanged_prefix = UNCHANGED_PREFIXES.iter().any(|it| name.starts_with(it));
        if UNCHANGED_NAMES.contains(&name) || has_unchanged_prefix {
            continue;
        }
        let new =
            spellings.iter().fold(value.to_owned(), |it, from| redirect(&it, from, to, &stays));
        if new != value {
            env.set(name, new);
        }
    }
    env
}

/// The checkout's real path, and the one through a link by which the user's shell reached it.
fn spellings(users_root: &Path) -> Vec<String> {
    let shells = PathBuf::from(std::env::var_os("PWD").unwrap_or_default());
    let is_alias =
        |it: &&Path| *it != users_root && it.canonicalize().is_ok_and(|real| real == users_root);
    let paths = std::iter::once(users_root).chain(shells.ancestors().find(is_alias));
    paths.filter_map(Path::to_str).filter(|path| path.len() > 1).map(str::to_owned).collect()
}

/// Replaces `from` where it is a whole path or begins one, unless the path inside it `stays`.
fn redirect(value: &str, from: &str, to: &str, stays: &dyn Fn(&Path) -> bool) -> String {
    let (mut redirected, mut copied) = (String::new(), 0);
    for (start, _) in value.match_indices(from) {
        let (before, after) = (&value[..start], &value[start + from.len()..]);
        let begins_path = before.is_empty()
            || before.ends_with(SEPARATORS)
            || LEADS.iter().any(|lead| before.ends_with(lead));
        let rest = after.split(SEPARATORS).next().unwrap_or_default();
        let is_inside = rest.is_empty() || (rest.starts_with('/') && !rest.starts_with("/.."));
        if begins_path && is_inside && !stays(Path::new(rest.trim_start_matches('/'))) {
            redirected.extend([&value[copied..start], to]);
            copied = start + from.len();
        }
    }
    redirected + &value[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_in_the_checkout_are_turned() {
        let redirected =
            |value| redirect(value, "/app", "/w", &|inside| inside == Path::new("cache"));
        assert_eq!(redirected("/app"), "/w");
        assert_eq!(redirected("/app/a:/usr/app:/app/cache:/app"), "/w/a:/usr/app:/app/cache:/w");
        assert_eq!(redirected("sqlite:////app/db?a=1 -I/app/h"), "sqlite:////w/db?a=1 -I/w/h");
        for value in ["/apple", "/app-old/a", "http://app/a", "/app/../other"] {
            assert_eq!(redirected(value), value);
        }
    }
}
