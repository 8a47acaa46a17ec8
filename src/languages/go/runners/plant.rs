//! Plants failing tests in a Go file, as functions that need no import which the file lacks.

use crate::runner::PlantTarget;

const STYLES: &[(&str, &str)] = &[
    ("", "t.Errorf(\"planted\")"),
    ("t.Fatalf(", "t.Fatalf(\"planted\")"),
    ("t.Fatal(", "t.Fatal(\"planted\")"),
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
    let mut statements = target.styles(STYLES);
    statements.retain(|statement| {
        let owner = statement.split('.').next().unwrap_or_default();
        owner == "t" || target.matches(&format!(r#"(?m)^(import)?\s*"[^"]*/testify/{owner}""#))
    });
    target.append(&target.tests(&statements, |name, body| {
        format!("\nfunc Test_{name}(t *testing.T) {{\n\t{body}\n}}\n")
    }))
}
