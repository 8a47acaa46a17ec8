//! Go's test runner, and the errors of its tools.

mod events;
mod go_test;
mod plant;

use crate::runner::{ErrorSign::*, TermKind::*, TestFailureKind::*, TestSupport};

pub const TESTING: TestSupport = TestSupport {
    extensions: &["go"],
    manifests: &["go.mod"],
    runners: &[go_test::RUNNER],
    plant: Some(plant::plant),
    terms: &[
        (SettingSwitch, "-race"),
        (Check, "go vet, gofmt, golangci-lint, staticcheck"),
        (Build, "go build, go generate"),
    ],
    signs: &[
        (Complaint, r"\.go:[0-9]+:[0-9]+: "),
        // Go prints `t.Log` and `t.Fatal` alike, and a test tends to log before it fails.
        (Logged, r"_test\.go:"),
        (Cause(Error), "^the process ended while"),
        (MissingDependency, "module lookup disabled|missing go.sum entry"),
        (MissingDependency, "^go: .*(dial tcp|toolchain not available)"),
    ],
    find_error: None,
    variables: &[],
    prepare_environment: None,
    expand_script: None,
    is_check: None,
    install_hint: None,
    source_of: None,
    files_of_class: None,
    take_junit_case: None,
};
