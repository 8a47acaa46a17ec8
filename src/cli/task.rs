//! The task's text, from wherever the user keeps it.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::pipeline::{LARGEST_TASK, github};
use crate::text;
use crate::workspace::Project;

/// The ways to give the task, of which exactly one is required.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct TaskSource {
    /// What to do
    #[arg(value_name = "TASK")]
    text: Option<String>,

    /// The same, as a flag
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,

    /// Read the task from a file of up to 1 MB, or from stdin with `-`
    #[arg(long, value_name = "FILE")]
    task_file: Option<PathBuf>,

    /// Take the task from this GitHub issue, with `gh`
    #[arg(long, value_name = "N")]
    pub issue: Option<u64>,
}

impl TaskSource {
    /// Reads the task, and names its issue's repository if that is known. Fails if the task is
    /// empty, too large or not text.
    pub fn read(&self, project: &Project) -> Result<(String, Option<String>)> {
        let (task, issue_repository) = match (&self.task_file, self.issue) {
            (Some(path), _) => (read_file(path)?, None),
            (_, Some(number)) => github::read_issue(project, number)?,
            _ => (self.text.clone().or(self.task.clone()).unwrap_or_default(), None),
        };
        if task.trim().is_empty() {
            Err(Error::usage("the task is empty", "say what to do, as in `karajan run \"Fix …\"`"))
        } else if task.len() > LARGEST_TASK {
            Err(too_large())
        } else if task.contains('\0') {
            let hint = "save it as UTF-8, or as UTF-16 with a byte-order mark";
            Err(Error::usage("the task is not text", hint))
        } else {
            Ok((task, issue_repository))
        }
    }
}

/// Reads a task from a file, or from stdin if the path is `-`.
fn read_file(path: &Path) -> Result<String> {
    // UTF-16 takes two bytes where UTF-8 takes one.
    let most = 2 * LARGEST_TASK + 2;
    let mut bytes = Vec::new();
    let unreadable = |error| Error::usage(error, "give --task-file a text file that you can read");
    let (source, origin): (Box<dyn Read>, _) = if path == Path::new("-") {
        (Box::new(std::io::stdin()), Path::new("the task on stdin"))
    } else {
        (Box::new(fs_err::File::open(path).map_err(unreadable)?), path)
    };
    let length = source.take(most as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if length > most { Err(too_large()) } else { text::decode_exactly(&bytes, origin.display()) }
}

fn too_large() -> Error {
    let hint = "commit the long material, and name its file in the task";
    Error::usage("the task is larger than 1 MB", hint)
}
