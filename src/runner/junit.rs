//! Any command that writes JUnit XML to `{report}`: one file, or a folder of them.

use std::collections::HashMap;
use std::path::PathBuf;

use walkdir::WalkDir;

use super::junit_xml::{self, JunitCase};
use super::shell::Quoting;
use super::{Job, Script, TestCase, TestReport, TestStatus, Tree, python, tree};
use crate::error::Result;

pub const NAME: &str = "junit";
pub const PLACEHOLDER: &str = "{report}";

pub fn run(job: &mut Job, command: &str) -> Result<TestReport> {
    let path = job.scratch("report.xml");
    let command = fill_in(command, &path);
    let script = Script::parse(&command, &job.tree);
    let (plan, tests) = script.by_report(&path).unwrap_or((Default::default(), &command));
    job.set_plan(&plan);
    job.execute(tests, &[])?;
    let files = WalkDir::new(&path).sort_by_file_name().into_iter().flatten();
    let files: Vec<PathBuf> = files
        .map(|entry| entry.into_path())
        .filter(|path| path.is_file() && path.extension().is_some_and(|end| end == "xml"))
        .collect();
    let mut report = TestReport::default();
    if files.is_empty() {
        report.distrust(format!("nothing was written to {PLACEHOLDER}"));
    }
    let mut places = HashMap::new();
    for file in files {
        // A command may link its report from where the runner puts it in the tree.
        let opened = job.scratch_files().open(&file).or_else(|_| job.tree.files().open(&file));
        junit_xml::read_file(opened, &mut report, |report, test| {
            let key = (test.file.clone(), test.class.clone(), test.suite.clone());
            let file = places.entry(key).or_insert_with(|| file_of(&test, &job.tree));
            add(report, test, file.clone());
        });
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

/// The file that the report names, or else the one that the class or the suite is named after.
fn file_of(test: &JunitCase, tree: &Tree) -> Option<String> {
    let suites = test.suite.rsplit(" > ");
    let named = test.file.as_deref().into_iter().chain([test.class.as_str()]).chain(suites);
    let class = test.class.split('$').next().unwrap_or_default().replace('.', "/");
    let modules = tree::ancestors(&class).map(|module| format!("{module}.py"));
    let classes = [format!("src/test/java/{class}.java"), format!("src/test/kotlin/{class}.kt")];
    let paths = named.map(String::from).chain(modules).chain(classes);
    paths.filter_map(|path| tree.locate(&path)).find(|path| tree.absolute(path).is_file())
}

fn add(report: &mut TestReport, test: JunitCase, file: Option<String>) {
    let message = test.message.as_str();
    // How pytest reports a module that it could not import.
    if message.starts_with("collection failure") {
        return report.add_load_error(file, message, python::is_syntax_error(message));
    }
    let id = match test.class.as_str() {
        "" => test.name.clone(),
        class => format!("{class}::{}", test.name),
    };
    // pytest's ids are unique, so a repeated one is a rerun, whose earlier attempts look like passes.
    if test.suite == "pytest" {
        report.cases.pop_if(|last| last.id == id && last.status != TestStatus::Failed);
    }
    let (name, status, message) = (test.bare_name().into(), test.status, message.into());
    let (group, reported_kind) = (test.suite, test.kind);
    report.add_case(TestCase { id, group, name, file, status, message, reported_kind });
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
