//! The runner for `node --test`, whose results are read through a reporter of Karajan's own.

use super::patterns;
use crate::error::Result;
use crate::languages::tool_name;
use crate::runner::{
    Invocation, Picking, ProjectFolder, Proposal, ShellWord, SuiteContext, TestJob, TestReport,
    TestRunner, shell,
};
use crate::text::globs::{is_listed, is_under};
use crate::text::path;

pub const RUNNER: TestRunner = TestRunner {
    name: "node",
    recognise,
    propose,
    run,
    one_file,
    picking: Picking { subtest_separator: Some(patterns::SEPARATOR), ..super::titles::BY_TITLE },
    can_list: false,
};

const REPORTER: (&str, &str) = ("node-reporter.cjs", include_str!("reporters/node-reporter.cjs"));
const EXIT_GUARD: &str = include_str!("reporters/node-exit-guard.cjs");
/// The options of node whose value is the next word.
const VALUED_OPTIONS: &[&str] =
    &["--conditions", "--env-file", "--import", "--loader", "--require", "-r"];

fn recognise(words: &[ShellWord], _: &SuiteContext) -> Option<usize> {
    let (program, args) = words.split_first()?;
    let options = args.get(..first_file(args).unwrap_or(args.len()))?;
    let runs_tests = options.iter().any(|word| word.text == "--test");
    (matches!(tool_name(program), "node" | "tsx") && runs_tests).then_some(1)
}

/// The index of the first argument that is neither an option nor an option's value.
fn first_file(args: &[ShellWord]) -> Option<usize> {
    let takes_value = |option: &str| {
        VALUED_OPTIONS.contains(&option)
            || (option.starts_with("--test-reporter") && !option.contains('='))
    };
    shell::with_previous(args).position(|(before, word)| !takes_value(before) && !word.is_flag())
}

fn propose(folder: &ProjectFolder) -> Option<Proposal> {
    let evidence = super::evidence_without_script(folder);
    (!folder.files.is_empty()).then(|| ("node --test".into(), evidence))
}

fn one_file(invocation: &mut Invocation, context: &SuiteContext) -> Option<&'static str> {
    invocation.remove_switches("--watch");
    invocation.remove_operands(&VALUED_OPTIONS.join(" "), context);
    Some(super::with_file(invocation, context))
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    let reporter = super::install(job, REPORTER)?;
    let guard = job.write("node-exit-guard.cjs", EXIT_GUARD)?;
    invocation.remove_switches("--watch --test-update-snapshots --experimental-test-coverage");
    invocation.remove_options("--test-reporter --test-reporter-destination");
    let files = selected_files(job).filter(|_| first_file(&invocation.args).is_none());
    patterns::pick_by_title(job, &mut invocation);
    let destination = "--test-reporter-destination=stdout";
    invocation.prepend(&["--test-reporter", &reporter, destination]);
    invocation.prepend(&["--require", &guard, "--test-reporter=spec", destination]);
    super::execute(job, invocation, &files.unwrap_or_default(), super::read_events)
}

/// The selected files as arguments, or `None` to run all. Node runs any file that it is given, so
/// it gets only those that it would have found by itself.
fn selected_files(job: &TestJob) -> Option<Vec<String>> {
    let files = job.selection.as_ref()?.iter().filter_map(|it| path::below(&job.context.dir, it));
    // Newer versions read each name as a glob, and only some of them can run TypeScript.
    let is_plain = |it: &str| it.ends_with("js") && !it.contains(['*', '?', '[', '{', '(', '\\']);
    files.filter(|it| has_test_name(it)).map(|it| is_plain(it).then(|| format!("./{it}"))).collect()
}

/// Whether node takes the file for a test when it is given no file.
fn has_test_name(file: &str) -> bool {
    let stem = path::file_name(file).rsplit_once('.').unwrap_or_default().0;
    is_listed("test test-* *.test *-test *_test", stem) || is_under(file, "test")
}
