//! Runs any command that writes JUnit XML to `{report}`, as one file or as a folder of them.

use std::collections::HashMap;

use walkdir::WalkDir;

use super::script::TestScript;
use crate::error::Result;
use crate::languages::test_rules;
use crate::runner::{SuiteContext, TestJob, TestReport, junit_xml, shell};

/// The text in a command that is replaced by the path of its report.
pub const PLACEHOLDER: &str = "{report}";

pub fn run(job: &mut TestJob, command: &str) -> Result<TestReport> {
    let path = job.scratch("report.xml");
    let command = fill_in(command, &path);
    let script = TestScript::parse(&command, &job.context);
    let (plan, tests) = script.by_report(&path).unwrap_or((Default::default(), &command));
    job.set_plan(&plan);
    job.execute(tests, &[])?;
    let entries = WalkDir::new(&path).sort_by_file_name().into_iter().flatten();
    let mut files = Vec::from_iter(entries.map(|entry| entry.into_path()));
    files.retain(|path| path.is_file() && path.extension().is_some_and(|end| end == "xml"));
    let mut report = TestReport::default();
    if files.is_empty() {
        report.record_error(format!("nothing was written to {PLACEHOLDER}"));
    }
    let mut places = HashMap::new();
    for file in files {
        // A command may link its report from where the runner puts it in the tree.
        let opened = job.scratch_files().open(&file).or_else(|_| job.context.files().open(&file));
        junit_xml::read_file(opened, &mut report, |report, test| {
            let key = (test.file.clone(), test.class.clone(), test.suite.clone());
            let file = places.entry(key).or_insert_with(|| file_of(&test, &job.context));
            let separator = if test.class.is_empty() { "" } else { "::" };
            let id = format!("{}{separator}{}", test.class, test.name);
            let case = test.to_case(id, file.clone());
            let mut hooks = test_rules().filter_map(|language| language.should_skip_junit_case);
            if !hooks.any(|skips| skips(report, &case, &job.context)) {
                report.add_case(case, &job.context);
            }
        });
    }
    Ok(report)
}

/// Replaces the placeholder with `path`, as one word. The placeholder may stand inside quotes,
/// which are then closed before the path and opened again after it.
fn fill_in(command: &str, path: &str) -> String {
    let mut quoting = shell::Quoting::default();
    let mut script = String::new();
    for piece in command.split_inclusive(PLACEHOLDER) {
        piece.chars().for_each(|c| _ = quoting.advance(c));
        let quote = quoting.open_quote.map(String::from).unwrap_or_default();
        script +=
            &piece.replace(PLACEHOLDER, &format!("{quote}{}{quote}", shell_words::quote(path)));
    }
    script
}

/// The test's file: the one that the report names, or else one named after its class or suite.
fn file_of(test: &junit_xml::JunitCase, context: &SuiteContext) -> Option<String> {
    let suites = test.suite.rsplit(" > ");
    let named = test.file.as_deref().into_iter().chain([test.class.as_str()]).chain(suites);
    let class = test.class.split('$').next().unwrap_or_default().replace('.', "/");
    let of_class = test_rules().filter_map(|it| it.files_of_class).flat_map(|it| it(&class));
    let paths = named.map(String::from).chain(of_class);
    paths.filter_map(|path| context.locate(&path)).find(|path| context.absolute(path).is_file())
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
