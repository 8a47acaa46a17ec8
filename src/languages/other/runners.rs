//! The tools and errors of languages that have no runner here. A configured command may use them.

use crate::runner::{ErrorSign::*, TermKind::*, TestFailureKind::*, TestSupport};

pub const TESTING: TestSupport = TestSupport {
    extensions: &[],
    manifests: &[],
    runners: &[],
    plant: None,
    terms: &[
        (Check, "phpcs, phpstan, rubocop"),
        (Tests, "ctest, dotnet test, phpunit, rspec"),
        (Build, "cmake, dotnet build"),
    ],
    signs: &[
        (Complaint, "^(PHP )?(Fatal|Parse) error: |^Failed asserting "),
        (Complaint, "^CMake Error|undefined reference to "),
        (Cause(Assertion), "^Failed asserting "),
        (
            Cause(MissingCode),
            "NoMethodError|Call to undefined (function|method)|Class .* not found",
        ),
        (Death, r"^\s*[0-9]+ - .* \((SEGFAULT|ILLEGAL|NUMERICAL)\)"),
        (Death, r"^\s*[0-9]+ - .* \(Subprocess (aborted|killed|terminated)\)"),
        (FatalFailure, "^(SEGFAULT|ILLEGAL|NUMERICAL|Bus error|SIG[A-Z]+)$"),
        (FatalFailure, "^Subprocess (aborted|killed|terminated)$"),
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
