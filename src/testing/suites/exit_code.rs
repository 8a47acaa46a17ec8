//! Runs a command that tells only whether everything passed. The whole command counts as one test.

use super::script::TestScript;
use crate::error::Result;
use crate::process::Ending;
use crate::runner::{ErrorPatternKind, SuiteErrorKind, TestCase, TestJob, TestReport, TestStatus};

pub fn run(job: &mut TestJob, command: &str) -> Result<TestReport> {
    let script = TestScript::parse(command, &job.context);
    let (plan, tests) = script.by_exit_code().unwrap_or((Default::default(), command));
    job.set_plan(&plan);
    job.execute(tests, &[])?;
    let (mut report, output) = (TestReport::default(), job.output());
    let is_missing_program = |line: &str| line.contains("make") && line.ends_with("] Error 127");
    let case = |status| TestCase {
        group: job.context.dir.clone(),
        ..TestCase::new(command, None, status, &output)
    };
    match job.ending {
        _ if !job.has_exited() => {}
        Ending::Exited(0) => report.add_case(case(TestStatus::Passed), &job.context),
        _ if job.shows(ErrorPatternKind::ProcessKilled) => {
            report.record_error_as(SuiteErrorKind::Killed, "a signal ended the tests");
        }
        _ if output.lines().next_back().is_some_and(is_missing_program) => {
            report.record_error_as(SuiteErrorKind::NotInstalled, "a program is not installed");
        }
        _ => report.add_case(case(TestStatus::Failed), &job.context),
    }
    Ok(report)
}
