//! The runner for unittest. It is started through a module of Karajan's own, because unittest's
//! results are text that a test could imitate.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::runner::{
    Invocation, ProjectFolder, Proposal, ShellWord, SuiteContext, SuiteEvidence, TestJob,
    TestReport, TestRunner,
};
use crate::text::path;

pub const RUNNER: TestRunner = TestRunner {
    name: "unittest",
    recognise: |words, _| {
        matches!(words, [flag, module, ..] if flag.text == "-m" && module.text == "unittest")
            .then_some(2)
    },
    propose,
    run,
    one_file,
    picking: super::PICKING,
    can_list: false,
};

pub const MAIN: (&str, &str) =
    ("karajan_unittest.py", include_str!("reporters/karajan_unittest.py"));

fn propose(folder: &ProjectFolder) -> Option<Proposal> {
    if folder.files.is_empty() {
        return None;
    }
    let python = super::interpreter(folder);
    let mut tests = super::test_files(folder);
    tests.retain(|file| folder.read(file).contains("test"));
    let mut command = format!("{python} -m unittest discover");
    let starts: BTreeSet<&str> = tests.iter().map(|file| start_dir(folder, file)).collect();
    if let [start] = Vec::from_iter(starts).as_slice()
        && !start.is_empty()
    {
        command += &format!(" -s {}", shell_words::quote(start));
    }
    if tests.iter().any(|file| !path::file_name(file).starts_with("test")) {
        command += " -p '*test*.py'";
    }
    Some((command, if tests.is_empty() { SuiteEvidence::Source } else { SuiteEvidence::Tests }))
}

/// The folder in which discovery must start to find the file. It only descends into packages, so
/// that is the folder just above the outermost one.
fn start_dir<'a>(folder: &ProjectFolder, file: &'a str) -> &'a str {
    let is_start = |dir: &&str| dir.is_empty() || !folder.has(&format!("{dir}/__init__.py"));
    path::ancestors(path::parent(file)).find(is_start).unwrap_or_default()
}

fn one_file(invocation: &mut Invocation, context: &SuiteContext) -> Option<&'static str> {
    if invocation.args.first().is_none_or(|word| word.text != "discover") {
        invocation.remove_operands("-k", context);
        invocation.append(&["FILE"]);
        return Some("FILE is its path");
    }
    // The second operand of `discover` is a pattern, which would override the option.
    if invocation.args.iter().take_while(|word| !word.is_flag()).count() > 2 {
        return None;
    }
    invocation.remove_options("-p --pattern");
    invocation.append(&["-p", "NAME"]);
    Some("NAME is its name without the folder")
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    invocation.launcher.pop();
    invocation.launcher.push(ShellWord::literal("karajan_unittest"));
    super::run(job, invocation, &[MAIN])
}
