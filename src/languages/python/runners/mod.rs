//! Python's test runners, and what they share: the interpreter, our reporters and the tools' names.

mod django;
mod plant;
mod pytest;
mod tracebacks;
mod unittest;

use crate::error::Result;
use crate::runner::TermKind::*;
use crate::runner::{
    Invocation, ProjectFolder, ShellWord, TestJob, TestReport, TestSupport, events,
};
use crate::text::path;

pub const TESTING: TestSupport = TestSupport {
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
    plant: Some(plant::plant),
    terms: &[
        (Launcher, "coverage, hatch, pdm, pipenv, poetry, python*, rye, uv"),
        (LauncherOption, "--env-file, --extra, --group, --project, --python, --with, -W, -X, -p"),
        (OtherMode, "--collect-only"),
        (Check, "bandit, black, check-manifest, coverage report, flake8, isort, mypy, pycodestyle"),
        (Check, "pydocstyle, pyflakes, pylint, pyright, ruff, ty check"),
        (Tests, "nox, tox"),
        (Build, "pip install"),
        (Publication, "coverage html, coverage xml"),
        (ForeignFolder, "pycache"),
        (ForeignMarker, "pyvenv.cfg"),
    ],
    signs: tracebacks::SIGNS,
    find_error: Some(tracebacks::find_error),
    variables: &[("PY_COLORS", None)],
    prepare_environment: None,
    expand_script: None,
    is_check: None,
    install_hint: Some(|program, _| match program {
        "python" => Some("write `python3` in the command, or install Python"),
        "pytest" => Some("install pytest and the project's dependencies in its .venv"),
        _ => None,
    }),
    source_of: None,
    files_of_class: Some(|class| path::ancestors(class).map(|it| format!("{it}.py")).collect()),
    take_junit_case: Some(pytest::take_junit_case),
};

const EVENTS: (&str, &str) = ("karajan_events.py", include_str!("reporters/karajan_events.py"));

fn interpreter(folder: &ProjectFolder) -> &'static str {
    let names = [".venv/bin/python", "python"];
    names.into_iter().find(|name| folder.context.has_program(name)).unwrap_or("python3")
}

fn test_files<'a>(folder: &ProjectFolder<'a>) -> Vec<&'a str> {
    let is_test = |name: &str| {
        name.starts_with("test_")
            || name.ends_with("_test.py")
            || matches!(name, "test.py" | "tests.py")
    };
    folder.files.iter().copied().filter(|file| is_test(path::file_name(file))).collect()
}

/// Runs the command, and reads what its reporter wrote. The reporter's files can be imported even
/// if the command sets `PYTHONPATH` for itself.
fn run(job: &mut TestJob, mut command: Invocation, files: &[(&str, &str)]) -> Result<TestReport> {
    events::install(job, &[&[EVENTS], files].concat())?;
    let folder = shell_words::quote(&job.scratch("")).into_owned();
    match command.launcher.iter_mut().rfind(|word| word.spelling.starts_with("PYTHONPATH=")) {
        Some(word) => word.spelling += &format!(":{folder}"),
        None => {
            let spelling =
                format!("export PYTHONPATH=\"${{PYTHONPATH:+$PYTHONPATH:}}\"{folder} &&");
            command.launcher.insert(0, ShellWord { spelling, text: String::new() });
        }
    }
    job.execute(&command.script(), &[])?;
    Ok(events::read(job, &tracebacks::ERROR_FORMAT))
}
