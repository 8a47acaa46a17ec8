//! `go vet`, which every Go module is set up for.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::checks::exit_code::split_place;
use crate::checks::{Analyser, Diagnostic, Gap, Output, Severity, Subject};
use crate::error::Result;

pub(super) const ANALYSER: Analyser = Analyser {
    name: "go-vet",
    command: &["go", "vet"],
    args: &["-json"],
    subject: Subject::Folder,
    reads: &["*.go"],
    is_set_up: |folder| folder.has("go.mod"),
    runs_if_installed: false,
    suppression: None,
    run: |context| parse(&context.run(context.command().arg("./..."))?),
};

/// The JSON that `go vet` prints: its results by package, and then by analyser.
type VetReport = BTreeMap<String, BTreeMap<String, VetResult>>;

/// The result of one of vet's analysers on one package.
#[derive(Deserialize)]
#[serde(untagged)]
enum VetResult {
    Messages(Vec<VetMessage>),
    Failure { error: String },
}

/// One problem that an analyser of vet found.
#[derive(Deserialize)]
struct VetMessage {
    /// The position, as `file:line:column`.
    posn: String,
    message: String,
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    // Go before 1.26 prints the reports on stderr, among the compiler's messages.
    let starts = ["{", "}", "\t\"", "\t\t", "\t}"];
    let is_json = |line: &&str| starts.iter().any(|start| line.starts_with(start));
    let (reports, messages): (Vec<_>, Vec<_>) = output.stderr.lines().partition(is_json);
    let reports = format!("{}\n{}", output.stdout, reports.join("\n"));

    let mut diagnostics: Vec<_> = messages.into_iter().filter_map(compile_error).collect();
    if output.expect_code(&[0, 1])?.code != 0 && diagnostics.is_empty() {
        return Err(output.failure());
    }
    for report in serde_json::Deserializer::from_str(&reports).into_iter::<VetReport>() {
        let packages = report.map_err(|error| output.unreadable(error))?;
        for (analyser, outcome) in packages.into_values().flatten() {
            match outcome {
                VetResult::Messages(all) => {
                    diagnostics.extend(all.iter().map(|it| it.diagnostic(&analyser)));
                }
                VetResult::Failure { error } => diagnostics.push(Diagnostic::unchecked(error)),
            }
        }
    }
    Ok(diagnostics)
}

impl VetMessage {
    fn diagnostic(&self, analyser: &str) -> Diagnostic {
        let diagnostic = Diagnostic::new(analyser, Severity::Major, &self.message);
        let mut parts = self.posn.rsplitn(3, ':').skip(1);
        match (parts.next(), parts.next()) {
            (Some(line), Some(file)) => diagnostic.at(file, line.parse().ok()),
            _ => diagnostic,
        }
    }
}

/// Reads a line of stderr as an error of the compiler, if it is one.
fn compile_error(line: &str) -> Option<Diagnostic> {
    let (file, number, message) = split_place(line.strip_prefix("vet: ").unwrap_or(line))?;
    // A module that cannot be fetched is reported at its import, but is no fault of the code.
    let signs = ["module lookup disabled", "dial tcp", "Get \"", "reading http"];
    let is_about_fetching = signs.iter().any(|words| message.contains(words));
    let diagnostic =
        Diagnostic::new("compile-error", Severity::Blocker, message).with_gap(Gap::Whole);
    (file.ends_with(".go") && !is_about_fetching).then(|| diagnostic.at(file, Some(number)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, outline, recording};

    #[test]
    fn findings_are_read_from_either_stream() {
        assert_eq!(outline("go-vet/findings", parse), ["Major printf /project/show.go:5"]);
        let new = recording("go-vet/findings");
        let old =
            Output { stderr: format!("# example.com/toy\n{}", new.stdout), ..Output::default() };
        assert_eq!(parse(&old).unwrap(), parse(&new).unwrap());
        check_damage("go-vet/findings", parse);
    }

    #[test]
    fn code_that_does_not_compile_is_a_finding_and_a_missing_network_is_not() {
        let found = outline("go-vet/syntax-error", parse);
        assert_eq!(found, ["Blocker compile-error ./show.go:6 (Whole unchecked)"]);
        let stderr = "a.go:3:8: module lookup disabled by GOPROXY=off".into();
        assert!(parse(&Output { code: 1, stderr, ..Output::default() }).is_err());
    }
}
