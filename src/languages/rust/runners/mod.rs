//! Rust's test runners, and the errors of its compiler and its panics.

mod cargo;
mod cargo_output;
mod libtest;
mod modules;
mod nextest;
mod plant;
mod rustc;
mod targets;

use crate::runner::{ErrorSign::*, TermKind::*, TestFailureKind::*, TestSupport};

pub const TESTING: TestSupport = TestSupport {
    extensions: &["rs"],
    manifests: &["Cargo.toml"],
    runners: &[nextest::RUNNER, cargo::RUNNER],
    plant: Some(plant::plant),
    terms: &[
        (OtherMode, "--no-run"),
        (Check, "cargo audit, cargo check, cargo clippy, cargo deny, cargo fmt, rustfmt"),
        (Build, "cargo build"),
        (ForeignFolder, "benches, target"),
    ],
    signs: &[
        (Cause(Assertion), "did not panic as expected"),
        (Cause(MissingCode), r"^error\[E04(25|32|33)\]|^error\[E0599\]"),
        (Cause(Error), "^called `(Option|Result)::unwrap|^index out of bounds|^attempt to "),
        (Cause(Error), r": (Os \{|NotPresent)"),
        // `assert!` with a message of its own prints nothing but that message.
        (Line(Assertion), "^thread '.* panicked at "),
        (Death, r"process didn't exit successfully: .*\(signal: "),
        (FatalFailure, r"^Test executable failed \(signal: "),
        (MissingDependency, "^error: (no such command|no matching package)"),
        (MissingDependency, "^error: failed to (download|get) "),
    ],
    find_error: Some(find_panic),
    variables: &[
        ("CARGO_TERM_QUIET", Some("false")),
        ("CARGO_TERM_VERBOSE", Some("false")),
        ("INSTA_FORCE_PASS", None),
        ("INSTA_UPDATE", Some("no")),
        ("RUST_TEST_NOCAPTURE", Some("0")),
        ("UPDATE_EXPECT", None),
    ],
    prepare_environment: None,
    expand_script: None,
    is_check: None,
    install_hint: None,
    source_of: None,
    files_of_class: None,
    take_junit_case: None,
};

/// The message of the first panic, with the two sides of a failed comparison.
fn find_panic(lines: &[&str]) -> Option<String> {
    let is_panic = |line: &&str| line.starts_with("thread '") && line.contains(" panicked at ");
    let start = lines.iter().position(is_panic)?;
    let mut rest = lines.iter().skip(start + 1).map(|line| line.trim());
    let reason = rest.find(|line| !line.is_empty())?;
    let sides = rest.take_while(|line| line.starts_with("left: ") || line.starts_with("right: "));
    Some([reason].into_iter().chain(sides).collect::<Vec<_>>().join(", "))
}
