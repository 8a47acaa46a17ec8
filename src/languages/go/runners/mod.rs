//! Go's test runner, and the errors of its tools.

mod events;
mod go_test;
mod listing;
mod packages;
mod plant;

use regex::regex;

use crate::runner::{ErrorPatternKind::*, SubtestRules, TermKind::*, TestRules};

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
    subtests: Some(SubtestRules { starters: &["Run", "Fuzz"], can_start: may_have_subtests }),
};

/// Whether a test function may start subtests: it calls `Run`, hands its `t` to other code, or is a
/// fuzz test, whose seeds are subtests. testify's assertions are known to start none.
fn may_have_subtests(function: &str) -> bool {
    let header = regex!(r"(?m)^func\s+\w+\s*\(\s*(\w+)\s+\*\s*(?:\w+\.)?[TF]\s*,?\s*\)");
    let Some(found) = header.captures(function) else {
        return regex!(r"\.\s*(Run|Fuzz)\b").is_match(function);
    };
    let (whole, [parameter]) = found.extract();
    let body = function.split_once(whole).unwrap_or_default().1;
    let body = regex!(r"\b(assert|require)\.\w+\(\s*\w+\s*[,)]").replace_all(body, "(");
    regex!(r"(\w+)(?:\s*\.\s*(\w+))?").captures_iter(&body).any(|used| {
        let method = used.get(2).map(|it| it.as_str());
        used.get(1).is_some_and(|it| it.as_str() == parameter)
            && matches!(method, None | Some("Run" | "Fuzz"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whoever_is_handed_the_test_may_start_subtests() {
        for (body, expected) in [
            ("t.Run(`a`, f)", true),
            ("suite.Run(t, new(S))", true),
            ("check(t, 1)", true),
            ("h := helper{t: t}; h.all()", true),
            ("assert.Equal(t, 1, cmd.Run()); t.Fatal(1)", false),
        ] {
            let function = format!("func TestA(t *testing.T) {{ {body} }}");
            assert_eq!(may_have_subtests(&function), expected, "{body}");
        }
        assert!(may_have_subtests("func FuzzA(f *testing.F) { f.Fuzz(g) }"));
        assert!(!may_have_subtests("func ExampleA() { fmt.Println(1) }"));
    }
}
