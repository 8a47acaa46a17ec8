//! Go's test runner, and the errors of its tools.

mod events;
mod go_test;
mod plant;

use crate::runner::{ErrorPatternKind::*, TermKind::*, TestRules};

pub static RULES: TestRules = TestRules {
    test_extensions: "go",
    project_files: "go.mod",
    runners: &[go_test::RUNNER],
    plant: Some(plant::plant),
    terms: |kind| match kind {
        SettingSwitch => "-race",
        Check => "go vet, gofmt, golangci-lint, staticcheck",
        Build => "go build, go generate",
        Launcher | LauncherOption | ProgramExtension | NoTestsOption | SettingOption
        | TaskRunner | CheckName | Tests | Cleanup | CoverageReport | NoSuiteFolder
        | NoSuiteMarker | TestFolder => "",
    },
    error_patterns: |kind| match kind {
        Diagnostic => &[r"\.go:[0-9]+:[0-9]+: "],
        // Go prints `t.Log` and `t.Fatal` alike, and a test tends to log before it fails.
        Logged => &[r"_test\.go:"],
        ErrorCause => &["^the process ended while"],
        MissingDependency => &[
            "module lookup disabled|missing go.sum entry",
            "^go: .*(dial tcp|toolchain not available)",
        ],
        Unfinished | Preamble | AssertionCause | MissingCodeCause | NotImplementedCause
        | AssertionLine | ErrorLine | ProcessKilled | TestKilled => &[],
    },
    find_error: None,
    prepare_environment: None,
    expand_script: None,
    is_check: None,
    install_hint: None,
    source_of: None,
    files_of_class: None,
    should_skip_junit_case: None,
    is_inverted: None,
    is_doctest: None,
};
