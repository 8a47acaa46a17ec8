//! Python's test runners, and what they share. `tracebacks` reads their errors, and `reporters/`
//! holds the plug-ins through which they report.

mod django;
mod plant;
mod pytest;
mod tracebacks;
mod unittest;

use crate::error::Result;
use crate::runner::{ErrorPatternKind::*, TermKind::*};
use crate::runner::{Invocation, Picking, ProjectFolder, TestJob, TestReport, TestRules, events};
use crate::text::{globs::is_listed, path};

pub static RULES: TestRules = TestRules {
    test_extensions: "py",
    project_files: "pyproject.toml setup.py setup.cfg requirements.txt Pipfile pytest.ini tox.ini",
    runners: &[django::RUNNER, pytest::RUNNER, unittest::RUNNER],
    plant: Some(plant::plant),
    terms: |kind| match kind {
        Launcher => "coverage, hatch, pdm, pipenv, pipx, poetry, python*, rye, uv, uvx",
        LauncherOption => "--env-file, --extra, --group, --project, --python, --with, -W, -X, -p",
        NoTestsOption => "--collect-only",
        Check => {
            "bandit, black, check-manifest, coverage report, flake8, isort, mypy, pycodestyle, \
             pydocstyle, pyflakes, pylint, pyright, ruff, ty check"
        }
        Tests => "nox, tox",
        Build => "pip install",
        CoverageReport => "coverage html, coverage xml",
        NoSuiteFolder => "pycache",
        NoSuiteMarker => "pyvenv.cfg",
        ProgramExtension | SettingOption | SettingSwitch | TaskRunner | CheckName | Cleanup
        | TestFolder => "",
    },
    error_patterns: |kind| match kind {
        Diagnostic => &[": No module named "],
        Preamble => &["^(Traceback|def|Hint:) "],
        AssertionCause => &[r"^Failed: [^T]|^Failed$|^\[XPASS|^unexpected success"],
        MissingCodeCause => &[
            "NameError|ImportError|ModuleNotFoundError|unexpected keyword argument",
            "AttributeError: (<?module|type object|'[^N]|'N[^o])",
            "positional arguments? but",
        ],
        NotImplementedCause => &["NotImplementedError"],
        AssertionLine => &["^Got(:| nothing)$"],
        ErrorLine => &[r"^Traceback \(most recent call last\):$|^E   "],
        ProcessKilled => &["^Fatal Python error: (Segmentation|Aborted|Bus)"],
        TestKilled => &["worker '[^']*' crashed while running"],
        MissingDependency => &[
            "^[^ ]*python[^ ]*: No module named |No module named 'django'",
            "Error importing plugin|Missing required plugins|Couldn't import Django",
            "error: unrecognized arguments: --(cov|reruns|timeout|benchmark)",
            "Failed to spawn: ",
        ],
        Unfinished | Logged | ErrorCause => &[],
    },
    find_error: Some(tracebacks::find_error),
    prepare_environment: Some(|context| context.env.remove("PY_COLORS")),
    expand_script: None,
    is_check: None,
    install_hint: Some(|program, _| match program {
        "python" => Some("write `python3` in the command, or install Python"),
        "pytest" => Some("install pytest and the project's dependencies in its .venv"),
        _ => None,
    }),
    source_of: None,
    files_of_class: Some(|class| path::ancestors(class).map(|it| format!("{it}.py")).collect()),
    should_skip_junit_case: Some(pytest::should_skip_junit_case),
    is_inverted: None,
    is_doctest: Some(|case| case.id.contains(".py::")),
    subtests: None,
};

/// The picking of all three runners. Libraries such as `parameterized` and `ddt` make the methods
/// `test_a_0` and `test_a_1_empty` from a `test_a`.
const PICKING: Picking = Picking {
    has_name: |case, name| {
        case.name
            .strip_prefix(name)
            .is_some_and(|rest| regex::regex!(r"^($|_[0-9])").is_match(rest))
    },
    can_reverse: true,
    ..Picking::BY_NAME
};

const EVENTS: (&str, &str) = ("karajan_events.py", include_str!("reporters/karajan_events.py"));

/// The command for the folder's Python, preferring that of its virtual environment.
fn interpreter(folder: &ProjectFolder) -> &'static str {
    let names = [".venv/bin/python", "python"];
    names.into_iter().find(|name| folder.context.has_program(name)).unwrap_or("python3")
}

fn test_files<'a>(folder: &ProjectFolder<'a>) -> Vec<&'a str> {
    let is_test = |file: &&str| is_listed("test_* *_test.py test.py tests.py", file);
    folder.files.iter().copied().filter(is_test).collect()
}

/// Runs the command with the reporter in `files`, and reads what that wrote. The reporter can be
/// imported even if the command sets `PYTHONPATH` for itself.
fn run(job: &mut TestJob, mut command: Invocation, files: &[(&str, &str)]) -> Result<TestReport> {
    let names = job.hints.names.iter().map(|it| format!(r"^{}($|_\d)", regex::escape(&it.name)));
    let names = Vec::from_iter(names.chain(job.hints.name_marker.as_deref().map(regex::escape)));
    events::install(job, &[&[EVENTS], files].concat(), &names)?;
    job.is_narrowed |= job.hints.picks_tests();
    command.export("PYTHONPATH", ':', &job.scratch(""));
    job.execute(&command.script(), &[])?;
    Ok(events::read(job, &tracebacks::ERROR_FORMAT))
}
