//! The runner for pytest. Its results are read through a plug-in of Karajan's own, because its
//! JUnit report gives neither node ids nor the tests that never ran.

use std::collections::BTreeSet;

use regex::regex;

use super::tracebacks::{is_syntax_error, without_runner_frames};
use crate::error::Result;
use crate::process::Ending;
use crate::runner::{
    Invocation, ProjectFolder, Proposal, ShellWord, SuiteContext, SuiteEvidence, TestCase, TestJob,
    TestReport, TestRunner,
};
use crate::text::path;

pub const RUNNER: TestRunner = TestRunner {
    name: "pytest",
    recognise: |words, _| matches!(words.first()?.program(), "pytest" | "py.test").then_some(1),
    propose,
    run,
    one_file,
    picking: super::PICKING,
    can_list: true,
};

const PLUGIN: (&str, &str) = ("karajan_pytest.py", include_str!("reporters/karajan_pytest.py"));
const TESTS_PER_WORKER: usize = 3;
const NO_TESTS: Ending = Ending::Exited(5);
const BROKEN_CONFTEST: &str = "ImportError while loading conftest '";

fn propose(folder: &ProjectFolder) -> Option<Proposal> {
    if folder.files.is_empty() {
        return None;
    }
    let tests = super::test_files(folder);
    let evidence = if tests.is_empty() { SuiteEvidence::Source } else { SuiteEvidence::Workspace };
    let python = super::interpreter(folder);
    let probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pytest'))";
    if folder.context.query(&[python, "-B", "-c", probe]).is_some() {
        return Some((format!("{python} -m pytest"), evidence));
    }
    // A pytest from outside the project's own environment would not see its dependencies.
    let has_own_environment =
        folder.has(".venv") || folder.context.env.get("VIRTUAL_ENV").is_some();
    let is_usable = folder.context.has_program("pytest") && !has_own_environment;
    let is_needed = || {
        tests.iter().any(|file| needs_pytest(&folder.read(file)))
            || (tests.is_empty() && is_configured(folder))
    };
    (is_usable || is_needed()).then(|| ("pytest".into(), evidence))
}

/// Whether the project has settings for pytest, or tests that import it.
pub fn is_chosen(folder: &ProjectFolder) -> bool {
    let imports_pytest = |it: &&str| regex!("(?m)^(import|from) pytest").is_match(&folder.read(it));
    is_configured(folder) || super::test_files(folder).iter().any(imports_pytest)
}

fn is_configured(folder: &ProjectFolder) -> bool {
    folder.has("pytest.ini")
        || folder.has("pytest.toml")
        || folder.files.iter().any(|file| path::file_name(file) == "conftest.py")
        || folder.read("pyproject.toml").contains("[tool.pytest")
        || folder.read("setup.cfg").contains("[tool:pytest]")
        || folder.read("tox.ini").contains("[pytest]")
}

/// Whether a test file has something that unittest could not run.
fn needs_pytest(text: &str) -> bool {
    (text.contains("def test") && !text.contains("TestCase"))
        || regex!("(?m)^((import|from) pytest|(async )?def test)").is_match(text)
}

fn one_file(invocation: &mut Invocation, context: &SuiteContext) -> Option<&'static str> {
    let path_options = "--basetemp --confcutdir --config-file --cov --cov-config --deselect \
                        --ignore --ignore-glob --rootdir -c -k -m -p";
    invocation.remove_switches("--looponfail -f --pdb");
    invocation.remove_operands(path_options, context);
    if invocation.has("--cov") {
        // One file would never reach the project's threshold.
        invocation.append(&["--no-cov"]);
    }
    invocation.args.push(ShellWord::literal("FILE"));
    Some("FILE is its path")
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    invocation.remove_switches("--looponfail -f --pdb --snapshot-update --sw --stepwise");
    // For each short traceback pytest parses the test's whole file, and nobody reads a planted test's.
    let traceback = if job.hints.name_marker.is_some() { "--tb=native" } else { "--tb=short" };
    invocation.append(&["-p", "karajan_pytest", "--continue-on-collection-errors", "--maxfail=0"]);
    // The cache is moved, not switched off, because `--ff` and the `cache` fixture need it.
    let cache = format!("--override-ini=cache_dir={}", job.scratch("cache"));
    invocation.append(&["--color=no", traceback, &cache]);
    if job.hints.only_lists {
        invocation.append(&["--collect-only", "--verbosity=-2"]);
    } else {
        // With `-v`, the output of a run that hangs ends with the test's name.
        invocation.append(&["-v"]);
    }
    if let Some(workers) = most_workers(job) {
        tracing::debug!("starting at most {workers} of xdist's workers for the picked tests");
        job.write("most-workers", &workers.to_string())?;
    }
    let mut report = super::run(job, invocation, &[PLUGIN])?;
    if job.ending == NO_TESTS {
        job.excuse_exit_code();
    }

    // The first conftest.py is imported before any plugin can report.
    if report.cases.is_empty()
        && let Some((_, rest)) = job.output().split_once(BROKEN_CONFTEST)
        && let Some((file, traceback)) = rest.split_once("'.\n")
    {
        report = TestReport::default();
        let (file, message) = (job.context.locate(file), without_runner_frames(traceback));
        report.add_load_error(file, &message, is_syntax_error(traceback), &job.context);
    }
    Ok(report)
}

/// The most workers that xdist needs for the picked tests, if their number is known. A time limit
/// is a few times the duration of an earlier test run, so a worker may take only a few tests.
fn most_workers(job: &TestJob) -> Option<usize> {
    let files = BTreeSet::from_iter(job.hints.names.iter().map(|name| &name.file));
    let may_have_many_cases = files.iter().any(|file| job.context.read(file).contains("param"));
    let tests = job.hints.cases.len() + job.hints.names.len();
    (job.hints.picks_tests() && !may_have_many_cases)
        .then(|| tests.div_ceil(TESTS_PER_WORKER).max(1))
}

/// Allows for the quirks of pytest's own JUnit report, which a configured command may write.
/// Returns `true` for a case that stands for a load error.
pub fn should_skip_junit_case(
    report: &mut TestReport,
    case: &TestCase,
    context: &SuiteContext,
) -> bool {
    let TestCase { id, file, message, .. } = case;
    // This is how it reports a module that it could not import.
    if message.starts_with("collection failure") {
        report.add_load_error(file.clone(), message, is_syntax_error(message), context);
        return true;
    }
    // Its ids are unique, so a repeated one is a rerun, whose earlier attempts look like passes.
    if case.group == "pytest" {
        report.cases.pop_if(|last| last.id == *id && !last.is_failed());
    }
    false
}
