//! The test runners of Java and the other languages of its virtual machine, and their errors.

mod maven;
mod picking;
mod plant;

use crate::runner::{ErrorPatternKind::*, TermKind::*, TestRules};

pub static RULES: TestRules = TestRules {
    test_extensions: "java kt groovy scala",
    project_files: "pom.xml",
    runners: &[maven::RUNNER],
    plant: Some(plant::plant),
    terms: |kind| match kind {
        NoTestsOption => "-DskipTests, -Dmaven.test.skip",
        NoSuiteFolder => "target",
        Launcher | LauncherOption | ProgramExtension | SettingOption | SettingSwitch
        | TaskRunner | CheckName | Check | Tests | Build | Cleanup | CoverageReport
        | NoSuiteMarker | TestFolder => "",
    },
    error_patterns: |kind| match kind {
        Diagnostic => &[r"\.(java|kt):\[[0-9]+,|^\[ERROR\] Failed to "],
        Unfinished => &["cannot find symbol$"],
        AssertionCause => &["^[^ ]*(ComparisonFailure|MultipleFailures)"],
        MissingCodeCause => &["NoSuchMethodError"],
        NotImplementedCause => &["UnsupportedOperationException"],
        ProcessKilled => &["Process Exit Code: 1(3[0-9]|43)"],
        MissingDependency => &["Could not resolve dependencies|dependencies could not be resolved"],
        Logged | Preamble | ErrorCause | AssertionLine | ErrorLine | TestKilled => &[],
    },
    find_error: None,
    prepare_environment: None,
    expand_script: None,
    is_check: None,
    install_hint: None,
    source_of: None,
    files_of_class: Some(|class| {
        vec![format!("src/test/java/{class}.java"), format!("src/test/kotlin/{class}.kt")]
    }),
    should_skip_junit_case: None,
    is_inverted: None,
    is_doctest: None,
    subtests: None,
};
