//! Python, and what its runners share: the interpreter, our reporters, and the error messages.

pub mod django;
mod plant;
mod pytest;
mod unittest;

use super::events::{self, Dialect};
use super::tree::file_name;
use super::{Folder, Invocation, Job, Language};
use crate::error::Result;

pub const LANGUAGE: Language = Language {
    extensions: &["py"],
    manifests: &[
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "requirements.txt",
        "Pipfile",
        "pytest.ini",
        "tox.ini",
    ],
    runners: &[django::RUNNER, pytest::RUNNER, unittest::RUNNER],
    plant: plant::plant,
};

pub const DIALECT: Dialect = Dialect { is_syntax_error, tidy: without_runner_frames };

const EVENTS: (&str, &str) = ("karajan_events.py", include_str!("../reporters/karajan_events.py"));

fn interpreter(folder: &Folder) -> &'static str {
    let names = [".venv/bin/python", "python"];
    names.into_iter().find(|name| folder.has_program(name)).unwrap_or("python3")
}

fn test_files<'a>(folder: &Folder<'a>) -> Vec<&'a str> {
    let is_test = |name: &str| {
        name.starts_with("test_")
            || name.ends_with("_test.py")
            || matches!(name, "test.py" | "tests.py")
    };
    folder.files.iter().copied().filter(|file| is_test(file_name(file))).collect()
}

/// Makes a reporter importable, even if the command sets `PYTHONPATH` for itself.
fn install(job: &Job, invocation: &mut Invocation, files: &[(&str, &str)]) -> Result<()> {
    events::install(job, &[&[EVENTS], files].concat())?;
    let folder = shell_words::quote(&job.scratch("")).into_owned();
    match invocation.launcher.iter_mut().rfind(|word| word.spelling.starts_with("PYTHONPATH=")) {
        Some(word) => word.spelling += &format!(":{folder}"),
        None => {
            invocation.prelude =
                format!("export PYTHONPATH=\"${{PYTHONPATH:+$PYTHONPATH:}}\"{folder} &&");
        }
    }
    Ok(())
}

/// Only the last exception counts: one that was caught may be shown before it.
pub fn is_syntax_error(traceback: &str) -> bool {
    traceback
        .lines()
        .rev()
        .filter_map(|line| line.strip_prefix("E   ").unwrap_or(line).split_once(": "))
        .map(|(name, _)| name)
        .find(|name| name.ends_with("Error") && !name.contains(' '))
        .is_some_and(|name| matches!(name, "SyntaxError" | "IndentationError" | "TabError"))
}

/// A frame is a line that names a file, and the indented source under it.
fn without_runner_frames(traceback: &str) -> String {
    const MACHINERY: &[&str] =
        &["/_pytest/", "/pluggy/", "/unittest/loader.py", "/importlib/", "<frozen ", "/ast.py:"];
    let mut is_noise = false;
    let lines = traceback.lines().filter(|line| {
        if !line.starts_with("    ") {
            let is_frame = line.starts_with("  File ") || line.contains(": in ");
            is_noise = is_frame && MACHINERY.iter().any(|mark| line.contains(mark));
        }
        !is_noise
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_traceback_causes_a_panic() {
        let pieces = ["E   ", "SyntaxError", ": ", "  File ", "/_pytest/", ": in ", "    "];
        crate::runner::recordings::check_noise(&pieces, |text| {
            assert!(without_runner_frames(text).len() <= text.len());
            assert!(!is_syntax_error(text) || text.contains("SyntaxError"));
        });
    }
}
