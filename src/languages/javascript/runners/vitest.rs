//! The runner for vitest, whose results are read through a reporter of Karajan's own.

use crate::error::Result;
use crate::languages::tool_name;
use crate::runner::{Invocation, SuiteContext, TestJob, TestReport, TestRunner};

pub const RUNNER: TestRunner = TestRunner {
    name: "vitest",
    recognise: |words, _| {
        let mode = words.get(1).map_or("", |word| &word.text);
        let is_other_mode = matches!(mode, "bench" | "list" | "typecheck");
        (tool_name(words.first()?) == "vitest" && !is_other_mode).then_some(1)
    },
    propose: |folder| super::propose(folder, "vitest run"),
    run,
    one_file,
    picking: super::titles::BY_TITLE,
    can_list: false,
};

const REPORTER: (&str, &str) =
    ("vitest-reporter.mjs", include_str!("reporters/vitest-reporter.mjs"));
/// The options whose value is a name of the user's choosing, and so may look like a subcommand.
const NAMING_OPTIONS: &[&str] =
    &["--dir", "--mode", "--project", "--root", "-r", "--testNamePattern", "-t"];

fn one_file(invocation: &mut Invocation, context: &SuiteContext) -> Option<&'static str> {
    let path_options = "--config --dir --mode --project --root --workspace -c -r";
    invocation.remove_switches("--run --watch -w --ui --coverage --coverage.enabled");
    invocation.remove_operands(path_options, context);
    invocation.prepend(&["run"]);
    invocation.append(&["--coverage.enabled=false"]);
    Some(super::with_file(invocation, context))
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    let reporter = format!("--reporter={}", super::install(job, REPORTER)?);
    invocation.remove(|previous, word| {
        matches!(&*word.text, "run" | "watch" | "dev") && !NAMING_OPTIONS.contains(&previous)
    });
    invocation.remove_switches("--run --watch -w --ui --update -u");
    // vitest refuses an option that is given twice.
    invocation.remove_switches("--passWithNoTests --allowOnly --no-cache");
    invocation.remove_switches("--coverage --coverage.enabled");
    invocation.remove_options("--reporter --bail");
    invocation.prepend(&["run"]);
    invocation.append(&["--reporter=default", &reporter, "--coverage.enabled=false", "--no-cache"]);
    // Otherwise `.only` makes its test fail, which would pass for red.
    invocation.append(&["--allowOnly", "--passWithNoTests"]);
    invocation.append(&[if job.hints.stops_at_a_failure { "--bail=1" } else { "--bail=0" }]);
    super::patterns::pick_by_full_name(job, &mut invocation);
    let files = job.selected_paths().unwrap_or_default();
    super::execute(job, invocation, &files, super::read_events)
}
