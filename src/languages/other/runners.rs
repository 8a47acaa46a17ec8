//! The tools and errors of languages that have no runner here. A configured command may use them.

use crate::runner::{ErrorPatternKind::*, TermKind::*, TestRules};

pub static RULES: TestRules = TestRules {
    test_extensions: "",
    project_files: "",
    runners: &[],
    plant: None,
    terms: |kind| match kind {
        Check => "phpcs, phpstan, rubocop",
        Tests => "ctest, dotnet test, phpunit, rspec",
        Build => "cmake, dotnet build",
        Launcher | LauncherOption | ProgramExtension | NoTestsOption | SettingOption
        | SettingSwitch | TaskRunner | CheckName | Cleanup | CoverageReport | NoSuiteFolder
        | NoSuiteMarker | TestFolder => "",
    },
    error_patterns: |kind| match kind {
        Diagnostic => &[
            "^(PHP )?(Fatal|Parse) error: |^Failed asserting ",
            "^CMake Error|undefined reference to ",
        ],
        AssertionCause => &["^Failed asserting "],
        MissingCodeCause => {
            &["NoMethodError|Call to undefined (function|method)|Class .* not found"]
        }
        ProcessKilled => &[
            r"^\s*[0-9]+ - .* \((SEGFAULT|ILLEGAL|NUMERICAL)\)",
            r"^\s*[0-9]+ - .* \(Subprocess (aborted|killed|terminated)\)",
        ],
        TestKilled => &[
            "^(SEGFAULT|ILLEGAL|NUMERICAL|Bus error|SIG[A-Z]+)$",
            "^Subprocess (aborted|killed|terminated)$",
        ],
        Unfinished | Logged | Preamble | NotImplementedCause | ErrorCause | AssertionLine
        | ErrorLine | MissingDependency => &[],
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
    subtests: None,
};
