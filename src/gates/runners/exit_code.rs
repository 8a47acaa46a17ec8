//! A command that tells only whether everything passed. It counts as one test.

use super::{Case, Job, Report, Status};
use crate::error::Result;
use crate::process::Ending;

pub const NAME: &str = "exit-code";

pub fn run(job: &mut Job, command: &str) -> Result<Report> {
    job.execute(command, &[])?;
    let mut report = Report::default();
    let status = match job.ending() {
        Ending::Exited(0) => Status::Passed,
        // With these two, the shell could not start a program, so nothing was tested.
        Ending::Exited(code) if !matches!(code, 126 | 127) => Status::Failed,
        _ => return Ok(report),
    };
    report.add_case(Case {
        id: command.into(),
        group: job.tree.dir.clone(),
        name: command.into(),
        file: None,
        status,
        message: job.output(),
        reported_kind: None,
    });
    Ok(report)
}
