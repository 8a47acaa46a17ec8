//! The errors of Python and its test runners.

use crate::runner::events::ErrorFormat;
use crate::runner::exception_class;

pub const ERROR_FORMAT: ErrorFormat = ErrorFormat { is_syntax_error, tidy: without_runner_frames };

/// The exception that ended a test, in pytest's form or in the interpreter's.
pub fn find_error(lines: &[&str]) -> Option<String> {
    pytest_error(lines).or_else(|| python_error(lines))
}

/// The exception that ended a test, as pytest shows it. pytest marks each exception of a chain with
/// `E`, and the last is the one that counts.
fn pytest_error(lines: &[&str]) -> Option<String> {
    let is_marked = |line: &str| line == "E" || line.starts_with("E   ");
    let latest_first = lines.iter().rev().skip_while(|line| !is_marked(line));
    let block = latest_first.take_while(|line| is_marked(line));
    let mut block: Vec<&str> = block.filter_map(|line| line.strip_prefix("E   ")).collect();
    block.reverse();
    // A syntax error shows its place first.
    let shows_place = block.first()?.trim_start().starts_with("File \"");
    let line = block.iter().find(|line| !shows_place || exception_class(line).is_some())?;
    Some((*line).into())
}

/// The exception at the end of the interpreter's last traceback.
fn python_error(lines: &[&str]) -> Option<String> {
    let start = lines.iter().rposition(|line| *line == "Traceback (most recent call last):")?;
    let is_frame = |line: &str| line.starts_with(' ') || line.is_empty();
    let mut rest = lines.iter().skip(start + 1).skip_while(|line| !line.starts_with("  File "));
    rest.find(|line| !is_frame(line)).map(|line| (*line).into())
}

/// Whether the traceback ends in a syntax error. Only the last exception counts, since one that was
/// caught may be shown before it.
pub fn is_syntax_error(traceback: &str) -> bool {
    let lines = traceback.lines().map(|line| line.strip_prefix("E   ").unwrap_or(line));
    let names = lines.filter_map(|line| line.split_once(": ")).map(|(name, _)| name);
    let last_error = names.rev().find(|name| name.ends_with("Error") && !name.contains(' '));
    last_error.is_some_and(|name| matches!(name, "SyntaxError" | "IndentationError" | "TabError"))
}

/// The traceback without the frames of the runner and of Python's import system. A frame is a line
/// that names a file, and the indented source under it.
pub fn without_runner_frames(traceback: &str) -> String {
    const RUNNER_FILES: &[&str] =
        &["/_pytest/", "/pluggy/", "/unittest/loader.py", "/importlib/", "<frozen ", "/ast.py:"];
    let mut is_noise = false;
    let lines = traceback.lines().filter(|line| {
        if !line.starts_with("    ") {
            let is_frame = line.starts_with("  File ") || line.contains(": in ");
            is_noise = is_frame && RUNNER_FILES.iter().any(|mark| line.contains(mark));
        }
        !is_noise
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings::{self, outline, recording};
    use crate::runner::{TestReport, events};

    #[test]
    fn no_traceback_causes_a_panic() {
        let pieces = ["E   ", "SyntaxError", ": ", "  File ", "/_pytest/", ": in ", "    "];
        recordings::check_noise(&pieces, |text| {
            assert!(without_runner_frames(text).len() <= text.len());
            assert!(!is_syntax_error(text) || text.contains("SyntaxError"));
        });
    }

    fn pytest(bytes: &[u8]) -> TestReport {
        events::parse(bytes, &recordings::context(), &ERROR_FORMAT)
    }

    #[test]
    fn pytest_results_and_collection_errors_are_kept_apart() {
        assert_eq!(
            outline(&pytest(recording!("pytest.jsonl"))),
            [
                "Passed tests/test_calc.py::test_passes (test_passes in tests/test_calc.py)",
                "Failed tests/test_calc.py::TestB::test_c[a::b] (test_c in tests/test_calc.py)",
                "Skipped tests/test_calc.py::test_xfail (test_xfail in tests/test_calc.py)",
                "syntax error in tests/test_broken.py",
                "load error in tests/test_new.py",
            ]
        );
    }

    #[test]
    fn a_traceback_loses_the_runners_own_frames() {
        let report = pytest(recording!("pytest.jsonl"));
        assert!(report.load_errors[0].message.starts_with("E     File \"/project/tests/test_b"));
    }

    #[test]
    fn damage_is_noticed() {
        recordings::check_damage(recording!("pytest.jsonl"), pytest);
    }
}
