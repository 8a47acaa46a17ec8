//! Rust's test runners, and the errors of its compiler and its panics. Start at `cargo`, whose
//! output `cargo_output` reads with the help of `libtest` and `rustc`.

mod cargo;
mod cargo_output;
mod libtest;
mod listing;
mod loading;
mod modules;
mod nextest;
mod nextest_listing;
mod packages;
mod picking;
mod plant;
mod rustc;
mod selection;
mod targets;

use crate::runner::{ErrorPatternKind::*, TermKind::*, TestRules};

pub static RULES: TestRules = TestRules {
    test_extensions: "rs",
    project_files: "Cargo.toml",
    runners: &[nextest::RUNNER, cargo::RUNNER],
    plant: Some(plant::plant),
    terms: |kind| match kind {
        NoTestsOption => "--no-run",
        Check => "cargo audit, cargo check, cargo clippy, cargo deny, cargo fmt, rustfmt",
        Build => "cargo build",
        NoSuiteFolder => "benches, target",
        Launcher | LauncherOption | ProgramExtension | SettingOption | SettingSwitch
        | TaskRunner | CheckName | Tests | Cleanup | CoverageReport | NoSuiteMarker
        | TestFolder => "",
    },
    error_patterns: |kind| match kind {
        AssertionCause => &["did not panic as expected"],
        MissingCodeCause => &[r"^error\[E04(25|32|33)\]|^error\[E0599\]"],
        ErrorCause => &[
            "^called `(Option|Result)::unwrap|^index out of bounds|^attempt to ",
            r": (Os \{|NotPresent)",
        ],
        // `assert!` with a message of its own prints nothing but that message.
        AssertionLine => &["^thread '.* panicked at "],
        ProcessKilled => &[r"process didn't exit successfully: .*\(signal: "],
        TestKilled => &[r"^Test executable failed \(signal: "],
        MissingDependency => {
            &["^error: (no such command|no matching package)", "^error: failed to (download|get) "]
        }
        Diagnostic | Unfinished | Logged | Preamble | NotImplementedCause | ErrorLine => &[],
    },
    find_error: Some(find_panic),
    prepare_environment: Some(|context| {
        context.env.set("CARGO_TERM_QUIET", "false");
        context.env.set("CARGO_TERM_VERBOSE", "false");
        context.env.set("INSTA_UPDATE", "no");
        context.env.set("RUST_TEST_NOCAPTURE", "0");
        context.env.remove("INSTA_FORCE_PASS");
        context.env.remove("UPDATE_EXPECT");
    }),
    expand_script: None,
    is_check: None,
    install_hint: None,
    source_of: None,
    files_of_class: None,
    should_skip_junit_case: None,
    is_inverted: Some(|old, new| {
        new.contains("#[should_panic]") && new.contains("assert") && !old.contains("should_panic")
    }),
    is_doctest: Some(picking::is_doctest),
    subtests: None,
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
