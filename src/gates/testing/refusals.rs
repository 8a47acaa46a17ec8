//! Failures of a test run that the sandbox caused. They say nothing about the code.

use std::sync::LazyLock;

use regex::Regex;

use super::subject_of;
use crate::error::Result;
use crate::gates::runners::{Report, Status};
use crate::process::{Environment, Refusal, mentions_denial};

/// Fails at the first failure that the sandbox surely caused. Returns the tests and files whose
/// failure it may have caused. `read` gives the text of a test file.
pub(super) fn check_refusals(
    report: &Report,
    env: &Environment,
    read: impl Fn(&str) -> String,
) -> Result<Vec<String>> {
    let failed = report.cases.iter().filter(|case| case.status == Status::Failed);
    let tests = failed.map(|it| (it.id.clone(), it.file.as_deref(), &it.message));
    let files =
        report.load_errors.iter().map(|it| (subject_of(it), it.file.as_deref(), &it.message));
    let steps = report.failed_checks.iter().map(|it| (it.command.clone(), None, &it.output));
    let runner = report.trouble.iter().map(|it| (String::new(), None, &it.output));
    let mut doubtful = Vec::new();
    for (subject, file, output) in tests.chain(files).chain(steps).chain(runner) {
        let Some(refusal) = env.refusal_in(output) else { continue };
        let may_be_staged = file.is_some_and(|file| stages(&read(file), &refusal));
        match (refusal.is_certain(), may_be_staged) {
            (true, false) if subject.is_empty() => return Err(refusal.error("the test command")),
            (true, false) => return Err(refusal.error(format!("`{subject}`"))),
            (false, true) => {}
            _ => doubtful.push(subject),
        }
    }
    Ok(doubtful)
}

/// Whether a test's own code may bring such an error about, to see how the product takes it.
fn stages(code: &str, refusal: &Refusal) -> bool {
    static CHANGES_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"(?i)(del|set|stub)_?env|\b(del|delete|unset) |remove_var|\.pop\(|patch\.dict";
        Regex::new(words).expect("a valid pattern")
    });
    match refusal {
        Refusal::Variable(name) => code.contains(name) && CHANGES_VARIABLE.is_match(code),
        _ => mentions_denial(code),
    }
}
