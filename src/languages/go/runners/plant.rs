//! Test functions that need no import which the file lacks.

use crate::runner::PlantTarget;

const STYLES: &[(&str, &str)] =
    &[("t.Fatalf(", "t.Fatalf(\"planted\")"), ("t.Fatal(", "t.Fatal(\"planted\")")];
const TESTIFY_STYLES: &[(&str, &str)] = &[
    ("assert.Equal(t,", "assert.Equal(t, 1, 2)"),
    ("assert.True(t,", "assert.True(t, false)"),
    ("require.Equal(t,", "require.Equal(t, 1, 2)"),
    ("require.True(t,", "require.True(t, false)"),
];

pub fn plant(target: &PlantTarget) -> Option<String> {
    let test_function = r"(?m)^func [^\s(]+\(\w+ \*testing\.[TF]\)";
    if !target.path.ends_with("_test.go") || !target.matches(test_function) {
        return None;
    }
    let is_imported = |statement: &&str| {
        let package = statement.split('.').next().unwrap_or_default();
        target.matches(&format!(r#"(?m)^(import)?\s*"[^"]*/testify/{package}""#))
    };
    let mut statements = vec!["t.Errorf(\"planted\")"];
    statements
        .extend(target.styles(STYLES).chain(target.styles(TESTIFY_STYLES).filter(is_imported)));
    let tests = target.tests(&statements, |name, body| {
        format!("\nfunc Test_{name}(t *testing.T) {{\n\t{body}\n}}\n")
    });
    target.append(&tests)
}
