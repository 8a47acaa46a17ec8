//! `node --test`, read through a reporter of ours.

use crate::error::Result;
use crate::languages::tool_name;
use crate::runner::{
    Invocation, ProjectFolder, Proposal, ShellWord, SuiteContext, TestJob, TestReport, TestRunner,
    shell,
};
use crate::text::path;

pub const RUNNER: TestRunner = TestRunner { name: "node", recognise, propose, run };

const REPORTER: (&str, &str) = ("node-reporter.cjs", include_str!("reporters/node-reporter.cjs"));
const EXIT_GUARD: &str = include_str!("reporters/node-exit-guard.cjs");
const VALUED_OPTIONS: &[&str] =
    &["--conditions", "--env-file", "--import", "--loader", "--require", "-r"];

fn recognise(words: &[ShellWord], _: &SuiteContext) -> Option<usize> {
    let (program, args) = words.split_first()?;
    let options = args.get(..first_file(args).unwrap_or(args.len()))?;
    let runs_tests = options.iter().any(|word| word.text == "--test");
    (matches!(tool_name(program), "node" | "tsx") && runs_tests).then_some(1)
}

fn first_file(args: &[ShellWord]) -> Option<usize> {
    let takes_value = |option: &str| {
        VALUED_OPTIONS.contains(&option)
            || (option.starts_with("--test-reporter") && !option.contains('='))
    };
    shell::with_previous(args)
        .position(|(previous, word)| !takes_value(previous) && !word.is_flag())
}

fn propose(folder: &ProjectFolder) -> Option<Proposal> {
    let evidence = super::evidence_without_script(folder);
    (!folder.files.is_empty()).then(|| ("node --test".into(), evidence))
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    let reporter = super::install(job, REPORTER)?;
    let guard = job.write("node-exit-guard.cjs", EXIT_GUARD)?;
    invocation.remove_switches(&[
        "--watch",
        "--test-update-snapshots",
        "--experimental-test-coverage",
    ]);
    invocation.remove_options(&["--test-reporter", "--test-reporter-destination"]);
    let files =
        if first_file(&invocation.args).is_none() { selected_files(job) } else { Vec::new() };
    let destination = "--test-reporter-destination=stdout";
    invocation.prepend(&[
        "--test-reporter=spec",
        destination,
        "--test-reporter",
        &reporter,
        destination,
    ]);
    invocation.prepend(&["--require", &guard]);
    super::execute(job, invocation, &files, super::read_events)
}

/// Node runs any file that it is given, so it gets only those it would have found by itself.
fn selected_files(job: &TestJob) -> Vec<String> {
    let files =
        job.selection.iter().flatten().filter_map(|file| path::below(&job.context.dir, file));
    let files: Vec<&str> = files.filter(|file| has_test_name(file)).collect();
    // Newer versions read each name as a glob, and only some of them can run TypeScript.
    let is_plain =
        |file: &&str| file.ends_with("js") && !file.contains(['*', '?', '[', '{', '(', '\\']);
    if !files.iter().all(is_plain) {
        return Vec::new();
    }
    files.iter().map(|file| format!("./{file}")).collect()
}

fn has_test_name(file: &str) -> bool {
    let stem = path::file_name(file).rsplit_once('.').unwrap_or_default().0;
    stem == "test"
        || stem.starts_with("test-")
        || [".test", "-test", "_test"].iter().any(|end| stem.ends_with(end))
        || path::parent(file).split('/').any(|folder| folder == "test")
}
