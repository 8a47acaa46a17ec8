//! An agent's name, resolved to a program that can be called.

use std::path::{Path, PathBuf};

use super::{Call, Diagnosis, Request, command};
use crate::config::{AgentName, AgentSettings, Config};
use crate::error::{Error, Result};
use crate::process::{Command, Environment};

/// In order of preference.
pub fn built_in_names() -> Vec<&'static str> {
    vec!["claude", "codex", "gemini", "opencode", "aider"]
}

/// The built-in agents that are on `PATH`.
pub fn installed(dir: &Path) -> Vec<&'static str> {
    let is_installed = |name: &&str| Environment::default().find_program(name, dir).is_some();
    built_in_names().into_iter().filter(is_installed).collect()
}

#[derive(Debug, Clone)]
pub struct Agent {
    pub name: AgentName,
    program: PathBuf,
    args: Vec<String>,
    settings: AgentSettings,
}

impl Agent {
    pub fn resolve(name: &AgentName, config: &Config, project: &Path) -> Result<Self> {
        let settings = config.agents.get(&name.name).cloned().unwrap_or_default();
        let Some((program, args)) = settings.command.as_deref().and_then(<[_]>::split_first) else {
            return Err(Error::usage(format!("there is no agent `{name}`"), "give it a `command`"));
        };
        let program = Environment::default()
            .find_program(program, project)
            .ok_or_else(|| Error::usage(format!("`{program}` was not found"), "install it"))?;
        Ok(Self { name: name.clone(), program, args: args.to_vec(), settings })
    }

    pub fn check(&self, _dir: &Path) -> Result<()> {
        Ok(())
    }

    pub fn billing_notice(&self) -> Option<String> {
        None
    }

    pub fn diagnose(&self, _dir: &Path) -> Diagnosis {
        Diagnosis {
            path: self.program.clone(),
            version: None,
            tested_version: None,
            login: "unknown".into(),
            billing: "unknown".into(),
            problems: Vec::new(),
        }
    }

    pub fn call(&self, request: Request) -> Result<Call> {
        let folder = tempfile::tempdir_in(request.scratch)?;
        let mut command = Command::new(&self.program, request.dir)
            .envs(request.env)
            .env("KARAJAN_ROLE", request.role.name())
            .env("KARAJAN_STEP", request.step.to_string())
            .env("KARAJAN_ATTEMPT", request.attempt.to_string());
        for (name, value) in &self.settings.env {
            command.env.set(name, value);
        }
        command::call(command, &self.args, folder.path(), request)
    }
}
