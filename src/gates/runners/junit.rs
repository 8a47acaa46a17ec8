//! Any command that writes JUnit XML to `{report}`: one file, or a folder of them.

use std::path::PathBuf;

use walkdir::WalkDir;

use super::junit_xml::{self, TestCase};
use super::shell::Quoting;
use super::{Case, Job, Report, Tree, python};
use crate::error::Result;

pub const NAME: &str = "junit";
pub const PLACEHOLDER: &str = "{report}";

pub fn run(job: &mut Job, command: &str) -> Result<Report> {
    let path = job.scratch("report.xml");
    job.execute(&fill_in(command, &path), &[])?;
    let files = WalkDir::new(&path).sort_by_file_name().into_iter().flatten();
    let files: Vec<PathBuf> = files
        .map(|entry| entry.into_path())
        .filter(|path| path.is_file() && path.extension().is_some_and(|end| end == "xml"))
        .collect();
    let mut report = Report::default();
    if files.is_empty() {
        report.distrust(format!("nothing was written to {PLACEHOLDER}"));
    }
    for file in files {
        junit_xml::read_file(&file, &mut report, |report, test| add(report, test, &job.tree));
    }
    Ok(report)
}

/// The placeholder may stand inside quotes, which must be left and entered again.
fn fill_in(command: &str, path: &str) -> String {
    let mut quoting = Quoting::default();
    let mut script = String::new();
    for piece in command.split_inclusive(PLACEHOLDER) {
        piece.chars().for_each(|c| _ = quoting.advance(c));
        let quote = quoting.open_quote.map(String::from).unwrap_or_default();
        script +=
            &piece.replace(PLACEHOLDER, &format!("{quote}{}{quote}", shell_words::quote(path)));
    }
    script
}

fn add(report: &mut Report, test: TestCase, tree: &Tree) {
    let file = test.file.as_deref().and_then(|file| tree.locate(file));
    let message = test.message.as_str();
    // How pytest reports a module that it could not import.
    if message.starts_with("collection failure") {
        return report.add_load_error(file, message, python::is_syntax_error(message));
    }
    let id = match test.class.as_str() {
        "" => test.name.clone(),
        class => format!("{class}::{}", test.name),
    };
    let (name, status, message) = (test.bare_name().into(), test.status, message.into());
    let (group, reported_kind) = (test.suite, test.kind);
    report.add_case(Case { id, group, name, file, status, message, reported_kind });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_stays_one_word_however_the_placeholder_is_quoted() {
        let script = fill_in("t {report} '-o={report}' \"{report}\"", "/a b/it's");
        let words = shell_words::split(&script).unwrap();
        assert_eq!(words, ["t", "/a b/it's", "-o=/a b/it's", "/a b/it's"]);
    }
}
