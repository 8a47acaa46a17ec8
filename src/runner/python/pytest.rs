//! pytest, read through a plugin: its JUnit report gives neither node ids nor what never ran.

use crate::error::Result;
use crate::process::Ending;
use crate::runner::query::query;
use crate::runner::{
    Basis, Folder, Invocation, Job, Proposal, Runner, TestReport, events, python, tree,
};

pub const RUNNER: Runner = Runner {
    name: "pytest",
    recognise: |words| matches!(words.first()?.program(), "pytest" | "py.test").then_some(1),
    propose,
    run,
};

const PLUGIN: (&str, &str) = ("karajan_pytest.py", include_str!("../reporters/karajan_pytest.py"));
const NO_TESTS: Ending = Ending::Exited(5);
const BROKEN_CONFTEST: &str = "ImportError while loading conftest '";

fn propose(folder: &Folder) -> Option<Proposal> {
    if folder.files.is_empty() {
        return None;
    }
    let tests = python::test_files(folder);
    let basis = if tests.is_empty() { Basis::Source } else { Basis::Workspace };
    let python = python::interpreter(folder);
    if can_import_pytest(folder, python) {
        return Some(Proposal::new(format!("{python} -m pytest"), basis));
    }
    // A pytest from outside the project's own environment would not see its dependencies.
    let has_own_environment = folder.has(".venv") || folder.env.get("VIRTUAL_ENV").is_some();
    let is_usable = folder.has_program("pytest") && !has_own_environment;
    let is_needed = || {
        tests.iter().any(|file| needs_pytest(&folder.read(file)))
            || (tests.is_empty() && is_configured(folder))
    };
    (is_usable || is_needed()).then(|| Proposal::new("pytest", basis))
}

/// Whether the project has settings for pytest, or tests that import it.
pub fn is_chosen(folder: &Folder) -> bool {
    let imports_pytest = |file: &&str| {
        let is_import =
            |line: &str| line.starts_with("import pytest") || line.starts_with("from pytest");
        folder.read(file).lines().any(is_import)
    };
    is_configured(folder) || python::test_files(folder).iter().any(imports_pytest)
}

fn is_configured(folder: &Folder) -> bool {
    let sections = [
        ("pyproject.toml", "[tool.pytest"),
        ("setup.cfg", "[tool:pytest]"),
        ("tox.ini", "[pytest]"),
    ];
    folder.has("pytest.ini")
        || folder.has("pytest.toml")
        || folder.files.iter().any(|file| tree::file_name(file) == "conftest.py")
        || sections.iter().any(|(file, section)| folder.read(file).contains(section))
}

/// Whether a test file has something that unittest could not run.
fn needs_pytest(text: &str) -> bool {
    let starts = ["import pytest", "from pytest", "def test", "async def test"];
    (text.contains("def test") && !text.contains("TestCase"))
        || text.lines().any(|line| starts.iter().any(|start| line.starts_with(start)))
}

fn can_import_pytest(folder: &Folder, python: &str) -> bool {
    let dir = folder.tree.working_dir();
    let probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pytest'))";
    query(&[python, "-B", "-c", probe], &dir, folder.env).is_some()
}

fn run(job: &mut Job, mut invocation: Invocation) -> Result<TestReport> {
    python::install(job, &mut invocation, &[PLUGIN])?;
    invocation.remove_switches(&[
        "--looponfail",
        "-f",
        "--pdb",
        "--snapshot-update",
        "--sw",
        "--stepwise",
    ]);
    invocation.append(&["-p", "karajan_pytest", "--continue-on-collection-errors", "--maxfail=0"]);
    // The cache is moved, not switched off, because `--ff` and the `cache` fixture need it.
    let cache = format!("--override-ini=cache_dir={}", job.scratch("cache"));
    invocation.append(&["--color=no", "--tb=short", &cache]);
    // So that the output of a run that hangs ends with the test's name.
    invocation.append(&["-v"]);
    job.execute(&invocation.script(), &[])?;
    if job.ending() == NO_TESTS {
        job.excuse_exit_code();
    }
    let mut report = events::read(job, &python::DIALECT);
    // The first conftest.py is imported before any plugin can report.
    if report.cases.is_empty()
        && let Some((_, rest)) = job.output().split_once(BROKEN_CONFTEST)
        && let Some((file, traceback)) = rest.split_once("'.\n")
    {
        report = TestReport::default();
        let message = python::without_runner_frames(traceback);
        report.add_load_error(job.tree.locate(file), &message, python::is_syntax_error(traceback));
    }
    Ok(report)
}
