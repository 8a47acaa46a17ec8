//! A command that tells only whether everything passed. It counts as one test.

use super::{Job, Script, TestCase, TestReport, TestStatus, TroubleKind, diagnosis};
use crate::error::Result;
use crate::process::Ending;

pub const NAME: &str = "exit-code";

pub fn run(job: &mut Job, command: &str) -> Result<TestReport> {
    let script = Script::parse(command, &job.tree);
    let (plan, tests) = script.by_exit_code().unwrap_or((Default::default(), command));
    job.set_plan(&plan);
    job.execute(tests, &[])?;
    let (mut report, output) = (TestReport::default(), job.output());
    let is_missing_program = |line: &str| line.contains("make") && line.ends_with("] Error 127");
    match job.ending() {
        ending if diagnosis::kind_of(ending).is_some() => {}
        Ending::Exited(0) => report.add_case(case(job, command, TestStatus::Passed, "")),
        _ if diagnosis::shows_death(&output) => {
            report.distrust_as(TroubleKind::Killed, "a signal ended the tests");
        }
        _ if output.lines().next_back().is_some_and(is_missing_program) => {
            report.distrust_as(TroubleKind::NotInstalled, "a program is not installed");
        }
        _ => report.add_case(case(job, command, TestStatus::Failed, &output)),
    }
    Ok(report)
}

fn case(job: &Job, command: &str, status: TestStatus, output: &str) -> TestCase {
    TestCase { group: job.tree.dir.clone(), ..TestCase::new(command, None, status, output) }
}
