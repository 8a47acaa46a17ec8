//! What the analysers' tests share. The recordings are real output, made in a folder `/project`.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::diagnostic::Diagnostic;
use super::output::Output;
use crate::error::Result;

type Parser = fn(&Output) -> Result<Vec<Diagnostic>>;

pub fn recording(name: &str) -> Output {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings/analysis").join(name);
    let read = |file| std::fs::read_to_string(folder.join(file)).unwrap_or_default();
    let code = read("exit-code.txt").trim().parse().unwrap();
    Output { code, stdout: read("stdout.txt"), stderr: read("stderr.txt") }
}

/// Parses a recording, and describes each diagnostic in one line.
pub fn outline(name: &str, parse: Parser) -> Vec<String> {
    let describe = |diagnostic: Diagnostic| {
        let file = diagnostic.file.map(|file| format!(" {file}")).unwrap_or_default();
        let line = diagnostic.line.map(|line| format!(":{line}")).unwrap_or_default();
        let gap = diagnostic.gap.map(|gap| format!(" ({gap:?} unchecked)")).unwrap_or_default();
        format!("{:?} {}{file}{line}{gap}", diagnostic.severity, diagnostic.rule)
    };
    parse(&recording(name)).unwrap().into_iter().map(describe).collect()
}

pub fn failure(name: &str, parse: Parser) -> String {
    parse(&recording(name)).unwrap_err().message
}

/// Asserts that a report that is cut short loses no finding in silence, and that a garbled one
/// causes no panic.
pub fn check_damage(name: &str, parse: Parser) {
    let whole = recording(name);
    let expected = parse(&whole).unwrap();
    let bytes = whole.stdout.as_bytes();
    let with =
        |bytes: &[u8]| Output { stdout: String::from_utf8_lossy(bytes).into(), ..whole.clone() };
    let config = Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    // Printable bytes often leave the JSON whole, and so reach the code behind the JSON reader.
    let byte = prop_oneof![b' '..=b'~', any::<u8>()];
    let damage = (1..bytes.len(), prop::collection::vec((any::<Index>(), byte), 1..6));
    let result = TestRunner::new(config).run(&damage, |(cut, changes)| {
        prop_assert!(parse(&with(&bytes[..cut])).ok().is_none_or(|found| found == expected));
        let mut garbled = bytes.to_vec();
        for (index, byte) in changes {
            garbled[index.index(bytes.len())] = byte;
        }
        let _ = parse(&with(&garbled));
        Ok(())
    });
    result.unwrap();
}
