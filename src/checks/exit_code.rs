//! A command that says with its exit code whether all is well, and in plain text what is not.

use super::{CheckContext, CheckResult, Diagnostic, Output, novelty};
use crate::change::Change;
use crate::config::Severity;
use crate::error::Result;
use crate::{secrets, text};

const RULE: &str = "exit-code";
const QUOTED_OUTPUT: usize = 4000;
const MOST_LINES: usize = 10_000;

/// Runs the command, and reads its output if it failed.
pub(super) fn run(context: &CheckContext, script: &str) -> Result<Vec<Diagnostic>> {
    let output = context.run(context.shell(script).merge_stderr())?;
    let is_file = |file: &str| {
        context.folder.locate(file).is_some_and(|path| context.folder.root.join(path).is_file())
    };
    parse(&output, is_file)
}

/// Makes a diagnostic of each `file:line: message`. If no line has that form, it makes one of every
/// line, so that the output can be compared with the base's.
fn parse(output: &Output, is_file: impl Fn(&str) -> bool) -> Result<Vec<Diagnostic>> {
    if output.code == 0 {
        return Ok(Vec::new());
    }
    if output.is_missing_or_killed() {
        return Err(output.failure());
    }
    // The output is redacted before it is split, since a private key takes several lines.
    let printed = text::printable(&secrets::redact(&output.stdout));
    let lines = || printed.lines().filter(|line| !line.trim().is_empty());
    let diagnostic = |message: &str| Diagnostic::new(RULE, Severity::Blocker, message);
    let placed: Vec<_> = lines()
        .filter_map(split_place)
        .filter(|(file, ..)| is_file(file))
        .map(|(file, line, message)| diagnostic(message).at(file, Some(line)))
        .collect();
    if !placed.is_empty() {
        return Ok(placed);
    }
    let ending = format!("The command exited with code {}.", output.code);
    let skipped = lines().count().saturating_sub(MOST_LINES);
    Ok(lines().skip(skipped).chain([ending.as_str()]).map(diagnostic).collect())
}

/// Splits `file:line: message` or `file:line:column: message` into the file, line and message.
pub(super) fn split_place(line: &str) -> Option<(&str, u64, &str)> {
    let (file, rest) = line.trim().split_once(':')?;
    let (number, rest) = rest.split_once(':')?;
    let column = rest.split_once(':').filter(|(column, _)| column.parse::<u64>().is_ok());
    let message = column.map_or(rest, |(_, message)| message).trim();
    (!message.is_empty()).then_some((file, number.parse().ok()?, message))
}

/// The result of a command that failed without naming a place. `printed` has a diagnostic for each
/// line of its output.
pub(super) fn result_of_plain_text(
    name: &str,
    printed: &[Diagnostic],
    base: Vec<Diagnostic>,
    change: &Change,
) -> CheckResult {
    if novelty::compare(novelty::ANY_MATCH, printed.into(), base, change).new.is_empty() {
        let reason = "it fails in the same way on the base, so it says nothing about the change";
        return CheckResult::not_checked(name, reason);
    }
    let lines: Vec<_> = printed.iter().map(|it| it.message.as_str()).collect();
    let message = text::excerpt(&lines.join("\n"), QUOTED_OUTPUT);
    let finding = Diagnostic::new(RULE, Severity::Blocker, message).into_finding(name, true);
    CheckResult::of(name, vec![finding])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diagnostics(code: i32, stdout: &str) -> Result<Vec<Diagnostic>> {
        parse(&Output { code, stdout: stdout.into(), ..Output::default() }, |file| file == "a.py")
    }

    #[test]
    fn lines_that_name_a_place_are_the_findings() {
        let found =
            diagnostics(1, "12:30:01 start\na.py:3:7: bad: name\na.py:9: worse\n2 errors").unwrap();
        let found: Vec<_> = found.iter().map(|it| (it.line, it.message.as_str())).collect();
        assert_eq!(found, [(Some(3), "bad: name"), (Some(9), "worse")]);
    }

    #[test]
    fn a_silent_failure_is_a_finding_and_a_noisy_success_is_none() {
        assert_eq!(diagnostics(2, "").unwrap()[0].message, "The command exited with code 2.");
        assert!(diagnostics(0, "a.py:3: only a warning").unwrap().is_empty());
    }

    #[test]
    fn a_missing_or_killed_program_found_nothing() {
        assert!(diagnostics(127, "sh: lint: not found").unwrap_err().message.contains("not found"));
        assert!(diagnostics(139, "").is_err());
    }
}
