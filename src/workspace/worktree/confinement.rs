//! The environment in which things run in a workspace: pointed at its files, and confined to them.

use std::path::PathBuf;

use crate::error::Result;
use crate::process::{Access, Environment};
use crate::sandbox::{Sandbox, SandboxFolders, credentials};
use crate::workspace::{Workspace, WorkspaceLocation};
use crate::{store, text};

impl Workspace {
    /// From now on, whatever is started with this workspace's environment is inside `sandbox`.
    pub fn confine(&mut self, sandbox: &Sandbox) -> Result<()> {
        self.sandbox = sandbox.clone();
        sandbox.write_settings(&self.location.dir)
    }

    /// The environment for tests, builds, analysers and the roles that edit.
    pub fn environment(&self) -> Environment {
        let mut env = self.project.environment_at(&self.root);
        self.sandbox.confine(&mut env, &self.folders());
        if self.user_signs {
            // Children have no signing key, so with the user's settings every `git commit` of
            // theirs would fail.
            env.add_git_settings(&[("commit.gpgSign", "false"), ("tag.gpgSign", "false")]);
        }
        env
    }

    /// The environment for a role that only reads. It can write the handoff folder, for its reply.
    pub fn reading_environment(&self) -> Result<Environment> {
        if self.sandbox.mechanism.is_none() {
            self.expose_caches()?;
        }
        let mut env = self.environment();
        self.own_folders().iter().for_each(|folder| env.allow(folder, Access::Read));
        env.allow(self.handoff_folder()?, Access::Write);
        Ok(env)
    }

    /// The environment for installing what the user's own manifests ask for, which may need the
    /// user's credentials.
    pub fn installing_environment(&self) -> Environment {
        let mut env = self.project.environment_at(&self.root);
        self.sandbox.confine_installer(&mut env, &self.folders());
        env
    }

    fn folders(&self) -> SandboxFolders {
        let repository = self.repository();
        let (git_dir, dir) = (&repository.common_dir, &self.location.dir);
        let main_checkout = git_dir.parent().filter(|_| git_dir.ends_with(".git"));
        let mut read_only = vec![repository.root.clone(), git_dir.clone(), dir.clone()];
        read_only.extend(main_checkout.map(Into::into));
        read_only.push(self.location.above_root());
        // Other workspaces hold other projects' copied secrets, and the other racers' attempts.
        let mut hidden = WorkspaceLocation::parent_folders().unwrap_or_default();
        hidden.extend(dir.parent().map(Into::into));
        // In place, hiding these would keep new files out of the folders around them.
        if !self.location.in_place {
            hidden.push(self.project.dir().join(store::FOLDER_NAME));
            hidden.extend(repository.storage_folders());
            hidden.push(repository.quarantines());
            // Read for each child, since a token can be added while a run is under way.
            let config = git_dir.join("config");
            let has_token = text::read(&config).is_ok_and(|it| credentials::is_in_git_config(&it));
            hidden.extend(has_token.then_some(config));
        }
        let mut writable = self.own_folders();
        writable.extend(self.scratch_parent());
        SandboxFolders { writable, read_only, hidden, settings: dir.clone() }
    }

    /// The workspace's files, and the git directory that goes with them.
    fn own_folders(&self) -> Vec<PathBuf> {
        let shared = self.repository().common_dir.clone();
        let git_dir = if self.location.in_place { shared } else { self.location.git_dir() };
        vec![self.root.clone(), git_dir]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::{Project, Repository};

    #[test]
    fn a_token_that_is_added_to_the_git_config_later_is_hidden() {
        let dir = tempfile::tempdir().unwrap();
        let checkout = dir.path().join("checkout");
        fs_err::create_dir(&checkout).unwrap();
        fs_err::write(checkout.join("a"), "").unwrap();
        let repository = Repository::create(&checkout).unwrap();
        let project = Project::around(&checkout, repository.rules()).unwrap();
        let location = WorkspaceLocation { dir: dir.path().join("home"), in_place: false };
        let head = repository.head().unwrap();
        let workspace = Workspace::create(&project, &location, &head, &Default::default()).unwrap();
        let config = repository.common_dir.join("config");

        assert!(!workspace.folders().hidden.contains(&config));
        repository.git.run(&["config", "http.extraheader", "AUTHORIZATION: dummy"]).unwrap();
        assert!(workspace.folders().hidden.contains(&config));
    }
}
