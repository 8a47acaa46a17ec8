//! unittest, started through a module of ours: its own results are text that a test can imitate.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::runner::{
    Basis, Folder, Invocation, Job, Proposal, Runner, TestReport, Word, events, python, tree,
};

pub const RUNNER: Runner = Runner {
    name: "unittest",
    recognise: |words| {
        matches!(words, [flag, module, ..] if flag.text == "-m" && module.text == "unittest")
            .then_some(2)
    },
    propose,
    run,
};

pub const MAIN: (&str, &str) =
    ("karajan_unittest.py", include_str!("../reporters/karajan_unittest.py"));

fn propose(folder: &Folder) -> Option<Proposal> {
    if folder.files.is_empty() {
        return None;
    }
    let python = python::interpreter(folder);
    let mut tests = python::test_files(folder);
    tests.retain(|file| folder.read(file).contains("test"));
    let mut command = format!("{python} -m unittest discover");
    let starts: BTreeSet<&str> = tests.iter().map(|file| start_dir(folder, file)).collect();
    if let [start] = Vec::from_iter(starts).as_slice()
        && !start.is_empty()
    {
        command += &format!(" -s {}", shell_words::quote(start));
    }
    if tests.iter().any(|file| !tree::file_name(file).starts_with("test")) {
        command += " -p '*test*.py'";
    }
    Some(Proposal::new(command, if tests.is_empty() { Basis::Source } else { Basis::Tests }))
}

/// Discovery only descends into packages, so it must start just above the outermost one.
fn start_dir<'a>(folder: &Folder, file: &'a str) -> &'a str {
    tree::ancestors(tree::parent(file))
        .find(|dir| dir.is_empty() || !folder.has(&format!("{dir}/__init__.py")))
        .unwrap_or_default()
}

fn run(job: &mut Job, mut invocation: Invocation) -> Result<TestReport> {
    python::install(job, &mut invocation, &[MAIN])?;
    invocation.launcher.pop();
    invocation.launcher.push(Word::literal("karajan_unittest"));
    job.execute(&invocation.script(), &[])?;
    Ok(events::read(job, &python::DIALECT))
}
