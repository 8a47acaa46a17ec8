//! What a workspace gets from the user's repository: the use of its objects, and copies of its
//! references and settings.

use std::path::{Path, PathBuf};

use super::git::{Git, to_path};
use super::git_config::GitConfig;
use crate::error::Result;
use crate::process;
use crate::text::globs::is_listed;
use crate::workspace::Repository;
use crate::workspace::worktree::git_dir::{GitDir, GitDirFile, GitDirFiles};

/// The references that are copied. The stash is not, and nor is `refs/karajan`, which holds other
/// coders' attempts and held-out tests.
const REFERENCES: &[&str] =
    &["refs/heads", "refs/notes", "refs/remotes", "refs/replace", "refs/tags"];
/// The files of the git directory that are copied as they are.
const COPIED: &[&str] = &["info/attributes", "info/exclude", "info/grafts", "shallow"];
/// The entries of a git directory that are never copied as a filter's files: git's own, and the
/// large stores of git-annex and Git LFS.
const GIT_OWNED_NAMES: &str =
    "HEAD annex config hooks index info lfs logs modules objects refs worktrees";

impl Repository {
    /// Prepares git for a copy of this repository's files at `root`. Returns Karajan's git, which
    /// reads only the user's git directory and still needs an index; the git directory for everyone
    /// else, which is to be written at `folder`; and the user's settings.
    pub(in crate::workspace) fn prepare_git_dir(
        &self,
        root: &Path,
        folder: PathBuf,
        has_file_modes: bool,
    ) -> Result<(Git, GitDir, GitConfig)> {
        let (config, files) = process::both(|| GitConfig::read(self), || self.reference_files());
        let (config, mut files) = (config?, files?);
        let text = config.for_workspace(self, &folder, has_file_modes)?;
        files.insert("config".into(), GitDirFile::new(text));
        files.insert("objects/info/alternates".into(), GitDirFile::new(self.alternates()));
        for path in COPIED.iter().filter(|path| self.common_dir.join(path).is_file()) {
            files.insert(path.into(), GitDirFile::read(&self.common_dir.join(path))?);
        }
        files.extend(self.filter_files(&config)?);
        let mut git = config.with_users_filters(self.git_for(root), &self.root);
        // The user's setting describes the checkout's file system, not the workspace's.
        if has_file_modes {
            git = git.setting("core.fileMode=true");
        }
        Ok((git, GitDir::new(folder, root, files), config))
    }

    /// git with this repository's directory and the files in `root`, whatever `.git` is there.
    pub(in crate::workspace) fn git_for(&self, root: &Path) -> Git {
        let git = self.git.in_folder(root).env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", root);
        git.setting("core.sparseCheckout=false")
    }

    /// The references as files, which git reads whichever way the user's own are stored.
    fn reference_files(&self) -> Result<GitDirFiles> {
        let list = ["for-each-ref", "--format=%(objectname) %(refname) %(symref)"];
        let listing = self.git.run(&[&list, REFERENCES].concat())?;
        let (mut files, mut packed) = (GitDirFiles::new(), Vec::new());
        for line in listing.split(|&byte| byte == b'\n') {
            match line.split(|&byte| byte == b' ').collect::<Vec<_>>()[..] {
                [_, name, _] if is_runs_branch(name) => {}
                [id, name, b""] => packed.extend([id, b" ", name, b"\n"].concat()),
                [_, name, target] => {
                    let content = [b"ref: ", target, b"\n"].concat();
                    files.insert(to_path(name), GitDirFile::new(content));
                }
                _ => {}
            }
        }
        files.insert("packed-refs".into(), GitDirFile::new(packed));
        Ok(files)
    }

    /// What filters keep in the git directory under a name that their commands mention, as
    /// git-crypt does its keys. These are copies, so `git-crypt lock` cannot delete the user's.
    fn filter_files(&self, config: &GitConfig) -> Result<GitDirFiles> {
        let ends_name = |it: char| !(it.is_alphanumeric() || "-_.".contains(it));
        let words = config.filter_commands().flat_map(|(_, command)| command.split(ends_name));
        let is_name = |word: &&str| word.contains(char::is_alphanumeric);
        let mut files = GitDirFiles::new();
        for name in words.filter(is_name).filter(|name| !is_listed(GIT_OWNED_NAMES, name)) {
            for top in [&self.common_dir, &self.git_dir] {
                let entries = walkdir::WalkDir::new(top.join(name)).into_iter().flatten();
                for entry in entries.filter(|entry| entry.path().is_file()) {
                    if let Ok(path) = entry.path().strip_prefix(top) {
                        files.insert(path.into(), GitDirFile::read(entry.path())?);
                    }
                }
            }
        }
        Ok(files)
    }
}

/// Whether this is the branch of a run, here or on a remote. It may hold held-out tests.
fn is_runs_branch(name: &[u8]) -> bool {
    let parts: Vec<_> = name.split(|&byte| byte == b'/').collect();
    matches!(parts[..], [_, b"heads", b"karajan", _] | [_, b"remotes", _, b"karajan", _])
}
