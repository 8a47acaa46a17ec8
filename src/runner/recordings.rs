//! Helpers for the runners' unit tests. The recordings are real output, made in a folder
//! `/project`.

use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tempfile::TempDir;

use super::{ErrorPatterns, SuiteContext, TestReport, TestStatus};
use crate::process::Environment;

macro_rules! recording {
    ($name:literal) => {
        include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/runners/", $name))
            .as_slice()
    };
}
pub(crate) use recording;

/// A context for the folder in which the recordings were made.
pub fn context() -> SuiteContext {
    context_in(Path::new("/project"))
}

/// A context that knows only the errors which all languages share.
pub fn context_in(root: &Path) -> SuiteContext {
    static COMMON: LazyLock<ErrorPatterns> = LazyLock::new(|| ErrorPatterns::new([].into_iter()));
    SuiteContext::new(root, "", Environment::default(), &COMMON)
}

/// A temporary folder with these files, each given by its path and its text.
pub fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, text).unwrap();
    }
    folder
}

/// Hands each line of a recording to `reader`.
pub fn feed(bytes: &[u8], mut reader: impl FnMut(&str)) {
    for line in String::from_utf8_lossy(bytes).lines() {
        reader(line);
    }
}

/// A line for each case, for each load error, and for any suite error.
pub fn outline(report: &TestReport) -> Vec<String> {
    let place =
        |file: &Option<String>| file.as_ref().map(|file| format!(" in {file}")).unwrap_or_default();
    let cases = report
        .cases
        .iter()
        .map(|case| format!("{:?} {} ({}{})", case.status, case.id, case.name, place(&case.file)));
    let errors = report.load_errors.iter().map(|error| {
        format!("{} error{}", if error.is_syntax { "syntax" } else { "load" }, place(&error.file))
    });
    cases.chain(errors).chain(report.suite_error.clone().map(|it| it.message)).collect()
}

/// Checks a parser on damaged copies of a report. One that is cut short shows no pass that the
/// whole lacks, and has a suite error if it has lost some results but not all. One with bytes
/// overwritten causes no panic.
pub fn check_damage(bytes: &[u8], parse: impl Fn(&[u8]) -> TestReport) {
    let whole = parse(bytes);
    assert!(whole.suite_error.is_none() && whole.explains_a_failure());
    let damage = (any::<Index>(), prop::collection::vec(any::<(Index, u8)>(), 1..8));
    let result = seeded_runner().run(&damage, |(cut, changes)| {
        let part = parse(&bytes[..cut.index(bytes.len())]);
        for case in part.cases.iter().filter(|case| case.status == TestStatus::Passed) {
            prop_assert!(whole.cases.contains(case));
        }
        prop_assert!(
            part.suite_error.is_some() || part.cases.is_empty() || part.cases == whole.cases
        );
        let mut garbled = bytes.to_vec();
        for (index, byte) in changes {
            garbled[index.index(bytes.len())] = byte;
        }
        parse(&garbled);
        Ok(())
    });
    result.unwrap();
}

/// Checks that text made of these pieces and a few awkward characters causes no panic.
pub fn check_noise(pieces: &[&str], parse: impl Fn(&str)) {
    let awkward = ["\n", " ", "é", "🦀", "\0", "\\", "'", "\"", ":", "/", "(", ")", "[", "1"];
    let pieces: Vec<String> = pieces.iter().chain(&awkward).map(|it| it.to_string()).collect();
    let texts = prop::collection::vec(prop::sample::select(pieces), 0..24);
    let result = seeded_runner().run(&texts, |pieces| {
        parse(&pieces.concat());
        Ok(())
    });
    result.unwrap();
}

fn seeded_runner() -> TestRunner {
    let rng_seed = RngSeed::Fixed(1);
    TestRunner::new(Config { cases: 200, rng_seed, failure_persistence: None, ..Config::default() })
}
