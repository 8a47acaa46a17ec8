//! What most commands start by finding: the project, its configuration, and one of its runs.

use std::path::PathBuf;

use crate::config::{self, Layers};
use crate::error::{Error, Result};
use crate::languages;
use crate::pipeline::{self, Predecessor, Run};
use crate::store::{RunFolder, Store};
use crate::workspace::Project;

/// The argument that names one of the project's runs.
#[derive(clap::Args)]
pub struct RunArg {
    /// A run's id, or the start of one [default: the newest]
    #[arg(value_name = "RUN")]
    pub id: Option<String>,
}

impl RunArg {
    /// The project, and the folder of the run that is named.
    pub fn find(&self) -> Result<(Project, RunFolder)> {
        let project = project()?;
        let (store, id) = (Store::of(&project.dir()), self.id.as_deref());
        let removed = || pipeline::explain_removed_run(&store, &project.repository, id?);
        let folder = store.find(id).map_err(|error| removed().unwrap_or(error))?;
        Ok((project, folder))
    }

    /// Like [`Self::find`], but by default it passes over a run that was killed before it began.
    pub fn find_begun(&self) -> Result<(Project, RunFolder)> {
        let (project, folder) = self.find().map_err(|error| self.explain_removal(error))?;
        let runs = folder.store.runs()?.into_iter().filter(|_| self.id.is_none());
        let begun = runs.into_iter().find(|it| it.is_live() || Run::has_begun(it));
        Ok((project, begun.unwrap_or(folder)))
    }

    /// Says how to go on if the run has been removed and its branch is still there.
    fn explain_removal(&self, error: Error) -> Error {
        let id = self.id.as_deref().unwrap_or_default().trim_start_matches("karajan/");
        let start = format!("refs/heads/karajan/{id}");
        let branches = project().and_then(|it| it.repository.branches()).unwrap_or_default();
        let branch = branches.keys().rfind(|name| name.starts_with(&start));
        match branch.filter(|_| !error.message.contains("runs start with")) {
            Some(name) => error.hint(format!(
                "its run has been removed; a new one can build on its branch, with \
                 `karajan run --base-branch {} \"…\"`",
                name.trim_start_matches("refs/heads/")
            )),
            None => error,
        }
    }

    /// The project, and the named run with its journal read.
    pub fn load(&self) -> Result<(Project, Run)> {
        let (project, folder) = self.find()?;
        Ok((project, Run::load(folder)?))
    }
}

/// The accepted runs that `--after` names.
pub fn predecessors(project: &Project, ids: &[String]) -> Result<Vec<Predecessor>> {
    let find = |id: &String| Predecessor::find(&Store::of(&project.dir()), &project.repository, id);
    ids.iter().map(find).collect()
}

pub fn current_dir() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| {
        Error::usage(format!("the current folder cannot be read: {error}"), "go to your project")
    })
}

/// The project around the current folder.
pub fn project() -> Result<Project> {
    Project::around(&current_dir()?, languages::WORKSPACE_RULES)
}

/// The user's own settings and the project's, without any flags.
pub fn layers(project: &Project) -> Result<Layers> {
    let mut layers = Layers::of_user(Some(&project.dir()))?;
    layers.add_file(&project.dir().join(config::FILE_NAME))?;
    Ok(layers)
}
