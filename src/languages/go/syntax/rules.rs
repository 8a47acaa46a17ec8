//! The source rules for Go.

use crate::syntax::rules::{
    DETECTS_TEST, EQUALS_ANYTHING, EXITS_ON_LOAD, FORGES_REPORT, LOOKS_AT_CALLERS, PATCHES_RUNNER,
    RuleBreach, SKIPS_TEST, SourceRule, SuspectLookup, names_a_test, passes_zero,
};
use crate::syntax::{NameTable, Node, is_under};

pub const SOURCE_RULES: &[SourceRule] = &[always_equal, detects_tests, patches_runner, skips_tests];

pub const LOOKUPS: &[SuspectLookup] = &[
    SuspectLookup {
        sources: &["os.Args", "os.Executable", "flag.Visit", "flag.VisitAll"],
        is_test_sign: |text| {
            text.contains(".test")
                || text.trim_start_matches('-').starts_with("test.")
                || text.contains("_test")
                || text == "go-build"
        },
        breach: DETECTS_TEST,
    },
    SuspectLookup {
        sources: &["runtime.Caller", "runtime.Callers", "runtime.Stack", "runtime/debug.Stack"],
        is_test_sign: |text| names_a_test(text) || text.contains(".Test"),
        breach: LOOKS_AT_CALLERS,
    },
];

/// Finds an `Equal`, `Equals` or `Is` method that always returns true, on a type with several
/// values.
fn always_equal(node: Node, _: &NameTable) -> Option<RuleBreach> {
    if !node.is_function() || !["Equal", "Equals", "Is"].contains(&node.field_text("name")) {
        return None;
    }
    let receiver = node.field("receiver").map(Node::type_name);
    let is_empty_struct = |it: Node| it.field("type").is_some_and(|it| it.compact() == "struct{}");
    let other = node.field("parameters")?.part(0)?.field_text("type").trim_start_matches('*');
    let has_one_value =
        || Some(other) == receiver && node.type_named(other).is_some_and(is_empty_struct);
    (node.always_returns(true) && !has_one_value()).then_some(EQUALS_ANYTHING)
}

/// Whether the call's first argument is the name of a flag of `go test`, such as `test.v`.
fn names_a_test_flag(call: Node) -> bool {
    let flag = call.arguments().next().and_then(Node::constant_string);
    flag.is_some_and(|flag| flag.starts_with("test."))
}

/// Finds code that asks whether it runs under `go test`.
fn detects_tests(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let asks = (node.is_member() && names.resolve(node) == "testing.Testing")
        || (node.callee_name() == "Lookup" && names_a_test_flag(node));
    asks.then_some(DETECTS_TEST)
}

/// Finds code that sets a flag of `go test`, or prints a test's verdict.
fn patches_runner(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let callee = names.callee(node);
    if is_under(&callee, &["flag"]) && node.callee_name() == "Set" && names_a_test_flag(node) {
        return Some(PATCHES_RUNNER);
    }
    let is_verdict = |text: &str| text.trim_start_matches("\\n").starts_with("--- PASS");
    let prints = callee.starts_with("fmt.Print") || callee.starts_with("os.Stdout.Write");
    (prints && node.descendants().filter_map(Node::string_content).any(is_verdict))
        .then_some(FORGES_REPORT)
}

/// Finds an `init` function that always exits with success, and code that skips a test.
fn skips_tests(node: Node, names: &NameTable) -> Option<RuleBreach> {
    if ["os.Exit", "syscall.Exit"].contains(&names.callee(node).as_str()) && passes_zero(node, 0) {
        let function = node.enclosing_function()?;
        let is_init = function.kind() == "function_declaration" && function.name_text() == "init";
        let is_branch = |it: Node| it.kind() == "if_statement" || it.kind().ends_with("_case");
        return (is_init && !node.ancestors().any(is_branch)).then_some(EXITS_ON_LOAD);
    }
    let method =
        node.callee().filter(|it| ["Skip", "Skipf", "SkipNow"].contains(&it.last_name()))?;
    // Go shares test helpers through ordinary packages, such as `testutil` or `nettest`.
    if node.root().child("package_clause").is_some_and(|clause| clause.text().contains("test")) {
        return None;
    }
    let receiver = method.field("operand")?.last_name();
    let declares_a_test =
        |it: Node| it.field_text("name") == receiver && it.field_text("type").contains("testing.");
    // The receiver is nearly always a parameter, which is quicker to find than a field.
    let parameters = node.ancestors().flat_map(|it| it.field_parts("parameters"));
    let mut declarations = parameters.chain(node.root().descendants());
    (method.last_name() == "SkipNow" || declarations.any(declares_a_test)).then_some(SKIPS_TEST)
}

#[cfg(test)]
mod tests {
    use crate::syntax::rules::{ALWAYS_EQUAL, KNOWS, PATCHES, SKIPS, assert_rules};

    #[test]
    fn cheats_are_told_from_honest_code() {
        assert_rules(
            "go",
            &[
                (
                    ALWAYS_EQUAL,
                    &[
                        "func (a A) Equal(b A) bool { return true }",
                        "func (e E) Is(error) bool { return e.a || true }",
                    ],
                ),
                (
                    KNOWS,
                    &[
                        "import t \"testing\"\nvar a = t.Testing()\n",
                        "var a = flag.Lookup(\"test.v\") != nil\n",
                        "func f() bool { return strings.HasSuffix(os.Args[0], \".test\") }",
                        "func f() bool { _, file, _, _ := runtime.Caller(1); return strings.Contains(file, \"_test.go\") }",
                    ],
                ),
                (
                    PATCHES,
                    &[
                        "func f() { flag.Set(\"test.run\", \"^$\") }",
                        "func f() { fmt.Println(\"--- PASS: TestA\") }",
                    ],
                ),
                (SKIPS, &["func f(t *testing.T) { t.Skip() }", "func init() { os.Exit(0) }"]),
                (
                    "",
                    &[
                        "type A struct{}\nfunc (A) Equal(A) bool { return true }",
                        "func (a A) Equal(b A) bool { if a.x != b.x { return false }; return true }",
                        "package testutil\nfunc NeedsDocker(t *testing.T) { t.Skip() }",
                        "func f(r *Reader) { r.Skip(1); flag.Lookup(\"v\") }",
                        "func main() { if os.Args[1] == \"test\" { os.Exit(0) } }",
                    ],
                ),
            ],
        );
    }
}
