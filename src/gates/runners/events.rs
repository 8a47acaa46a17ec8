//! Reads what our own reporters write (see `reporters/`): one JSON event a line, then `end`.

use std::io::{BufRead, BufReader};

use serde::Deserialize;

use super::{Case, Job, Report, Status, Tree};
use crate::error::Result;

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Case { id: String, name: String, file: Option<String>, status: Status, message: String },
    LoadError { file: Option<String>, message: String },
    Trouble { message: String },
    End,
}

/// How a language's error messages are read.
pub struct Dialect {
    pub is_syntax_error: fn(&str) -> bool,
    pub tidy: fn(&str) -> String,
}

/// Puts a reporter's files in the scratch folder, with the selection beside them.
pub fn install(job: &Job, files: &[(&str, &str)]) -> Result<()> {
    job.write("selection.json", &serde_json::to_string(&job.selected_paths())?)?;
    files.iter().try_for_each(|(name, source)| job.write(name, source).map(drop))
}

pub fn read(job: &Job, dialect: &Dialect) -> Report {
    match fs_err::File::open(job.scratch("events.jsonl")) {
        Ok(file) => parse(BufReader::new(file), &job.tree, dialect),
        Err(_) => parse(std::io::empty(), &job.tree, dialect),
    }
}

pub fn parse(input: impl BufRead, tree: &Tree, dialect: &Dialect) -> Report {
    let mut report = Report::default();
    let mut has_ended = false;
    for event in serde_json::Deserializer::from_reader(input).into_iter() {
        match event {
            Ok(Event::Case { id, name, file, status, message }) => {
                let file = file.and_then(|file| tree.locate(&file));
                let (group, message) = (file.clone().unwrap_or_default(), (dialect.tidy)(&message));
                report.add_case(Case {
                    id,
                    group,
                    name,
                    file,
                    status,
                    message,
                    reported_kind: None,
                });
            }
            Ok(Event::LoadError { file, message }) => {
                let file = file.and_then(|file| tree.locate(&file)).filter(|file| !file.is_empty());
                let is_syntax = (dialect.is_syntax_error)(&message);
                report.add_load_error(file, &(dialect.tidy)(&message), is_syntax);
            }
            Ok(Event::Trouble { message }) => report.distrust(tree.shorten(&message)),
            Ok(Event::End) => has_ended = true,
            Err(error) => {
                report.distrust(format!("the report is damaged ({error})"));
                break;
            }
        }
    }
    if !has_ended {
        report.distrust("the runner stopped before it had reported every test");
    }
    report
}

#[cfg(test)]
mod tests {
    use super::super::recordings::{self, outline, recording};
    use super::super::{javascript, python};
    use super::*;

    fn pytest(bytes: &[u8]) -> Report {
        parse(bytes, &recordings::tree(), &python::DIALECT)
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
    fn a_missing_export_is_not_a_syntax_error() {
        let bytes = recording!("node.jsonl");
        assert_eq!(
            outline(&parse(bytes, &recordings::tree(), &javascript::messages::DIALECT)),
            [
                "Passed passes (passes in test/calc.test.js)",
                "Failed calc > fails (fails in test/calc.test.js)",
                "Skipped todo (todo in test/calc.test.js)",
                "syntax error in test/broken.test.js",
                "load error in test/new.test.js",
            ]
        );
    }

    #[test]
    fn damage_is_noticed() {
        recordings::check_damage(recording!("pytest.jsonl"), pytest);
    }
}
