//! The test runners of Java and the other languages of its virtual machine, and their errors.

mod maven;
mod plant;

use crate::runner::{ErrorSign::*, TermKind::*, TestFailureKind::*, TestSupport};

pub const TESTING: TestSupport = TestSupport {
    extensions: &["java", "kt", "groovy", "scala"],
    manifests: &["pom.xml"],
    runners: &[maven::RUNNER],
    plant: Some(plant::plant),
    terms: &[(OtherMode, "-DskipTests, -Dmaven.test.skip"), (ForeignFolder, "target")],
    signs: &[
        (Complaint, r"\.(java|kt):\[[0-9]+,|^\[ERROR\] Failed to "),
        (Unfinished, "cannot find symbol$"),
        (Cause(Assertion), "^[^ ]*(ComparisonFailure|MultipleFailures)"),
        (Cause(MissingCode), "NoSuchMethodError"),
        (Cause(NotImplemented), "UnsupportedOperationException"),
        (Death, "Process Exit Code: 1(3[0-9]|43)"),
        (MissingDependency, "Could not resolve dependencies|dependencies could not be resolved"),
    ],
    find_error: None,
    variables: &[],
    prepare_environment: None,
    expand_script: None,
    is_check: None,
    install_hint: None,
    source_of: None,
    files_of_class: Some(|class| {
        vec![format!("src/test/java/{class}.java"), format!("src/test/kotlin/{class}.kt")]
    }),
    take_junit_case: None,
};
