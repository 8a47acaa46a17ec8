//! The runner for mocha, whose results are read through a reporter of Karajan's own.

use regex::regex;

use super::messages::{is_syntax_error, without_library_frames};
use crate::error::Result;
use crate::languages::tool_name;
use crate::runner::{
    ErrorPatternKind, Invocation, Picking, SuiteContext, TestJob, TestReport, TestRunner, events,
};

pub const RUNNER: TestRunner = TestRunner {
    name: "mocha",
    recognise: |words, _| matches!(tool_name(words.first()?), "mocha" | "_mocha").then_some(1),
    propose: |folder| super::propose(folder, "mocha"),
    run,
    one_file,
    picking: Picking { can_reverse: true, loads_files_apart: false, ..super::titles::BY_TITLE },
    can_list: false,
};

const REPORTER: (&str, &str) = ("mocha-reporter.cjs", include_str!("reporters/mocha-reporter.cjs"));

fn one_file(invocation: &mut Invocation, context: &SuiteContext) -> Option<&'static str> {
    let path_options =
        "--config --exclude --file --ignore --import --loader --package --require -r";
    invocation.remove_switches("--watch -w");
    invocation.remove_options("--spec");
    invocation.remove_operands(path_options, context);
    // Mocha adds the files that its settings name to those of the command.
    let endings = ["cjs", "js", "json", "jsonc", "yaml", "yml"];
    let settings = endings.map(|it| context.read_in_dir(&format!(".mocharc.{it}"))).concat();
    let names_files = regex!(r#"\bspec["']?\s*:"#);
    if invocation.has("--config")
        || names_files.is_match(&(settings + &context.read_in_dir("package.json")))
    {
        invocation.append(&["--ignore", "!FILE"]);
    }
    Some(super::with_file(invocation, context))
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    let reporter = super::install(job, REPORTER)?;
    invocation.remove_switches("--watch -w --bail -b --parallel -p");
    invocation.remove_switches("--forbid-only --fail-zero");
    invocation.remove_options("--reporter -R");
    invocation.append(&["--reporter", &reporter, "--exit", "--no-watch", "--no-bail"]);
    // In parallel mode the reporter cannot see the tests that did not run.
    invocation.append(&["--no-parallel", "--no-forbid-only", "--no-fail-zero"]);
    job.is_narrowed |= job.hints.picks_tests();
    super::execute(job, invocation, &[], read)
}

/// The reporter's results or, if mocha stopped before it made the reporter, what its output says.
fn read(job: &mut TestJob) -> TestReport {
    let report = super::read_events(job);
    if std::path::Path::new(&job.scratch(events::FILE)).exists() || !job.has_exited() {
        return report;
    }
    let output = job.output();
    if output.contains("Error: No test files found") {
        job.excuse_exit_code();
        return TestReport::default();
    }
    // With no file of the project to blame, it is mocha's own settings that name what is missing.
    let is_missing = job.shows(ErrorPatternKind::MissingDependency);
    let blames_a_file = |it: &TestReport| it.load_errors.iter().any(|error| error.file.is_some());
    let error = load_error(&output, &job.context);
    error.filter(|it| !is_missing || blames_a_file(it)).unwrap_or(report)
}

/// The load error in mocha's output. A file that does not load stops mocha before it makes a
/// reporter.
fn load_error(output: &str, context: &SuiteContext) -> Option<TestReport> {
    let (_, message) = output.split_once("Exception during run:").or(output.split_once("ERROR:"))?;
    let words = message.split(|c: char| c.is_whitespace() || "()[]'\":".contains(c));
    let paths = words.filter(|word| word.starts_with('/') && !word.contains("node_modules"));
    let file =
        paths.filter_map(|word| context.locate(word)).find(|file| context.absolute(file).is_file());
    let mut report = TestReport::default();
    let tidied = without_library_frames(message);
    report.add_load_error(file, &tidied, is_syntax_error(message), context);
    Some(report)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_output_causes_a_panic() {
        use crate::runner::recordings::{check_noise, context};
        let pieces = ["Exception during run:", "ERROR:", "/project/", "..", "at ", "node_modules/"];
        check_noise(&pieces, |text| drop(load_error(text, &context())));
    }
}
