//! The sample project and the scripted agent of `karajan demo`, as `demo/script.toml` has them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::{PreparedRun, RunOptions};
use crate::config::{self, Layers};
use crate::error::{Error, Result};
use crate::languages::WORKSPACE_RULES;
use crate::workspace::{Project, Repository};

/// A sample project, its task, and what a scripted agent does about it.
#[derive(Deserialize)]
pub struct DemoScript {
    task: String,
    /// The command that runs the project's tests, which the demo mentions.
    pub test_command: String,
    /// The text of each file, by its path.
    files: BTreeMap<String, String>,
    turns: Vec<DemoTurn>,
}

/// What the scripted agent writes and replies in one role, at one attempt or at any.
#[derive(Deserialize)]
struct DemoTurn {
    role: String,
    attempt: Option<String>,
    reply: String,
    files: Option<BTreeMap<String, String>>,
}

impl DemoScript {
    pub fn load() -> Result<Self> {
        toml::from_str(include_str!("../../demo/script.toml")).map_err(Error::failed)
    }

    /// Creates the project in a temporary folder that is not removed, and prepares the run of its
    /// task.
    pub fn prepare(&self) -> Result<PreparedRun> {
        let dir = tempfile::Builder::new().prefix("karajan-demo-").tempdir()?.keep();
        let program = std::env::current_exe()?.to_string_lossy().into_owned();
        let command = toml::Value::from(vec![program.as_str(), "demo", "--agent"]);
        // With this much time for the line proof, a slow machine shows the same run.
        let config = format!(
            "roles.default = \"scripted\"\nagents.scripted.command = {command}\n\
             limits.proof_time = \"5m\"\n"
        );
        fs_err::write(dir.join(config::FILE_NAME), config)?;
        write_files(&dir, &self.files)?;
        Repository::create(&dir)?;
        // Without the user's own settings, which could name a real agent.
        let mut layers = Layers::default();
        layers.add_file(&dir.join(config::FILE_NAME))?;
        let options = RunOptions { task: self.task.clone(), ..RunOptions::default() };
        PreparedRun::check(Project::around(&dir, WORKSPACE_RULES)?, layers, options)
    }

    /// Plays one call in `dir`, by the protocol of any `command` agent, and returns the reply.
    pub fn play(&self, dir: &Path) -> Result<&str> {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let (role, attempt) = (variable("KARAJAN_ROLE"), variable("KARAJAN_ATTEMPT"));
        let mut turns = self.turns.iter().filter(|turn| turn.role == role);
        let turn = turns.find(|turn| turn.attempt.as_ref().is_none_or(|it| *it == attempt));
        let no_part = || Error::failed(format!("the demo's script has no part for `{role}`"));
        let DemoTurn { files, reply, .. } = turn.ok_or_else(no_part)?;
        files.iter().try_for_each(|files| write_files(dir, files))?;
        Ok(reply)
    }
}

fn write_files(dir: &Path, files: &BTreeMap<String, String>) -> Result<()> {
    for (path, text) in files {
        fs_err::create_dir_all(dir.join(path).parent().unwrap_or(dir))?;
        fs_err::write(dir.join(path), text)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_writes_only_the_projects_files() {
        let script = DemoScript::load().unwrap();
        let written: Vec<_> = script.turns.iter().flat_map(|it| &it.files).flatten().collect();
        assert_eq!(written.len(), 4);
        assert!(written.iter().all(|(path, _)| script.files.contains_key(*path)));
    }
}
