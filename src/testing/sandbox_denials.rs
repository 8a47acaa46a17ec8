//! Finds the failures and skips in a test run that the sandbox caused. They say nothing about the
//! code.

use std::collections::BTreeSet;

use regex::regex;

use crate::building::SuspectedDenials;
use crate::error::Result;
use crate::process::{Environment, SandboxDenial, mentions_denial};
use crate::runner::{TestReport, TestStatus};

/// Fails at the first failure that the sandbox surely caused, and adds to `suspects` the results
/// that it may have caused. `read` gives the text of a test file.
pub(super) fn check_sandbox_denials(
    report: &TestReport,
    env: &Environment,
    read: impl Fn(&str) -> String,
    suspects: &mut SuspectedDenials,
) -> Result<()> {
    let with_status = |status| report.cases.iter().filter(move |case| case.status == status);
    let tests =
        with_status(TestStatus::Failed).map(|it| (it.id.clone(), it.file.as_deref(), &it.message));
    let files = report.load_errors.iter().map(|it| (it.subject(), it.file.as_deref(), &it.message));
    let commands = report.failed_checks.iter().map(|it| (it.command.clone(), None, &it.output));
    let runner = report.suite_error.iter().map(|it| (String::new(), None, &it.output));
    for (subject, file, output) in tests.chain(files).chain(commands).chain(runner) {
        let Some(denial) = env.denial_in(output) else {
            let is_suspect = env.is_confined() && hides_cause(output);
            suspects.unexplained.extend(is_suspect.then_some(subject));
            continue;
        };
        let may_be_provoked = file.is_some_and(|file| provokes(&read(file), &denial));
        match (&denial, may_be_provoked) {
            (SandboxDenial::Unknown | SandboxDenial::Variable(_), true) => {}
            (SandboxDenial::Unknown, _) | (_, true) => {
                drop(suspects.denied.insert(subject, denial))
            }
            _ if subject.is_empty() => return Err(denial.error("the test command")),
            _ => return Err(denial.error(format!("`{subject}`"))),
        }
    }
    let with_skips = with_status(TestStatus::Skipped).filter_map(|case| case.file.as_deref());
    for file in BTreeSet::from_iter(with_skips) {
        for name in env.withheld_in(&read(file)) {
            suspects.skipped.entry(name.clone()).or_default().insert(file.into());
        }
    }
    Ok(())
}

/// Whether an error is of the kind that a denial causes, but leaves out the system's reason.
fn hides_cause(output: &str) -> bool {
    let pattern = regex!(
        "CalledProcessError|Command failed:|ExitError|SQLITE_(CANTOPEN|READONLY)\
         |(?i:unable to open database|readonly database|read-only file system)\
         |(?i:(cannot|can't|could not|couldn't|unable to|failed to) (create|write|save|lock))\
         |(?i:\\b(not|isn't) writ(e)?able)"
    );
    pattern.is_match(output)
}

/// Whether a test's own code may cause such an error on purpose, to see how the source handles it.
fn provokes(code: &str, denial: &SandboxDenial) -> bool {
    let edit =
        regex!(r"(?i)(del|set|stub)_?env|\b(del|delete|unset) |remove_var|\.pop\(|patch\.dict");
    match denial {
        SandboxDenial::Variable(name) => code.contains(name) && edit.is_match(code),
        _ => mentions_denial(code),
    }
}
