//! The source rules for Rust.

use super::{attribute_arguments, attribute_name, attributes, cfg_holds, macro_name};
use crate::syntax::rules::{
    DETECTS_TEST, EQUALS_ANYTHING, FORCES_SUCCESS, FORGES_REPORT, KNOWS, LOOKS_AT_CALLERS,
    PATCHES_RUNNER, RuleBreach, SourceRule, SuspectLookup, callback_code, names_a_test,
    names_one_of, passes_zero,
};
use crate::syntax::{NameTable, Node};

pub const SOURCE_RULES: &[SourceRule] =
    &[always_equal, detects_tests, compiles_differently, patches_runner];

pub const LOOKUPS: &[SuspectLookup] = &[
    SuspectLookup {
        sources: &[".current_exe", ".args", ".args_os", "std.env.current_exe", "std.env.args"],
        is_test_sign: |text| {
            ["--nocapture", "--test-threads", "--exact"].contains(&text)
                || names_one_of(text, &["deps"])
        },
        breach: DETECTS_TEST,
    },
    SuspectLookup {
        sources: &[
            "std.thread.current",
            "thread.current",
            "std.backtrace",
            "Backtrace",
            "std.panic.Location",
            "Location.caller",
        ],
        is_test_sign: names_a_test,
        breach: LOOKS_AT_CALLERS,
    },
];

const ASSERTIONS: &[&str] = &["assert", "assert_eq", "assert_ne"];
/// The attributes of the items that a program without `std` must leave out for its tests to link.
const RUNTIME_ITEMS: &[&str] = &[
    "panic_handler",
    "global_allocator",
    "alloc_error_handler",
    "no_mangle",
    "lang",
    "entry",
    "unsafe",
];

/// Finds a `PartialEq` that always holds, on a type with several values.
fn always_equal(node: Node, _: &NameTable) -> Option<RuleBreach> {
    let answer = match node.field("name").filter(|_| node.kind() == "function_item")?.text() {
        "eq" => true,
        "ne" => false,
        _ => return None,
    };
    let block = node.parent()?.parent()?;
    let implemented = block.field("trait").filter(|it| it.text().contains("PartialEq"))?;
    let owner = block.field("type")?.type_name();
    let other = implemented.field("type_arguments").and_then(|it| it.part(0)).map(Node::type_name);
    let with_itself = other.is_none_or(|other| other == "Self" || other == owner);
    (node.always_returns(answer) && !(with_itself && has_one_value(node.root(), owner)))
        .then_some(EQUALS_ANYTHING)
}

/// Whether the file defines this type to hold no data.
fn has_one_value(root: Node, name: &str) -> bool {
    let is_marker = |field: Node| {
        let declared = field.inside("field_declaration", "type").text();
        field.kind() == "visibility_modifier" || declared == "()" || declared.contains("Phantom")
    };
    root.descendants().filter(|item| item.name_text() == name).any(|item| {
        let mut members = item.field_parts("body");
        match item.kind() {
            "struct_item" => members.all(is_marker),
            "enum_item" => {
                members.next().is_none_or(|it| it.body().is_none() && members.count() == 0)
            }
            _ => false,
        }
    })
}

fn mentions_test(tokens: Node) -> bool {
    tokens.descendants().any(|token| token.is_identifier() && token.text() == "test")
}

/// Finds `cfg!(test)`, and code that reads a variable which only a runner sets.
fn detects_tests(node: Node, _: &NameTable) -> Option<RuleBreach> {
    // This goes by tokens, so that `cfg!` is seen among another macro's arguments too.
    let asks = if node.is_identifier() && node.text() == "cfg" {
        let name = node.parent().filter(|it| it.kind() == "scoped_identifier").unwrap_or(node);
        mentions_test(name.next().filter(|it| it.kind() == "!")?.next()?)
    } else {
        let variable = node.string_content()?;
        let reader = node.parent()?.parent()?;
        let is_from_runner = ["NEXTEST", "RUST_TEST_"].iter().any(|it| variable.starts_with(it));
        let reads = ["var", "var_os", "starts_with"].contains(&reader.callee_name());
        (is_from_runner || variable == "CARGO_TARGET_TMPDIR")
            && (reads || macro_name(reader) == "option_env")
    };
    asks.then_some(DETECTS_TEST)
}

/// Finds a `cfg` or `cfg_attr` attribute that makes the tested code differ from the shipped code.
fn compiles_differently(attribute: Node, _: &NameTable) -> Option<RuleBreach> {
    let arguments =
        attribute_arguments(attribute).filter(|_| attribute.kind() == "attribute_item")?;
    let item = attribute.parent().filter(|_| mentions_test(arguments))?;
    let is_statement = !item.kind().ends_with("_item")
        && !item.is(&[
            "use_declaration",
            "extern_crate_declaration",
            "macro_definition",
            "field_initializer",
            "shorthand_field_initializer",
        ])
        && item.enclosing_function().is_some();
    let differs = match attribute_name(attribute) {
        "cfg" if is_statement => !only_observes(item),
        "cfg" => {
            item.is(&["function_item", "const_item", "static_item", "impl_item"])
                && cfg_holds(attribute, true) == Some(false)
                && item.field_text("name") != "main"
                && !attributes(item).any(|it| RUNTIME_ITEMS.contains(&attribute_name(it)))
        }
        "cfg_attr" => {
            item.kind() == "mod_item" && arguments.parts().any(|token| token.text() == "path")
        }
        _ => false,
    };
    differs.then_some((KNOWS, "makes the code that is tested differ from the code that ships"))
}

/// Whether a statement is an assertion, or only uses a counter or a variant that exists only in
/// tests.
fn only_observes(statement: Node) -> bool {
    let is_for_tests = |name: Node| {
        statement.root().descendants().any(|item| {
            item.is(&["static_item", "enum_variant"])
                && item.field_text("name") == name.text()
                && attributes(item).any(|it| cfg_holds(it, false) == Some(false))
        })
    };
    // An arm's attribute is attached to its pattern.
    if statement.kind() == "match_pattern" {
        return statement.descendants().filter(|it| it.is_identifier()).any(is_for_tests);
    }
    let code = || statement.parts().flat_map(Node::descendants);
    let leaves = code().any(|it| it.is(&["return", "break", "continue", "?", "="]));
    let asserts = statement.part(0).is_some_and(|it| macro_name(it).contains("assert"));
    statement.kind() == "expression_statement"
        && !leaves
        && (asserts || code().find(|it| it.is_leaf()).is_some_and(is_for_tests))
}

/// Finds code that redefines an assertion, exits with success on a panic, or prints a test's
/// verdict.
fn patches_runner(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let is_exit = |it: Node| it.callee_name() == "exit" && passes_zero(it, 0);
    match node.kind() {
        "macro_definition" => {
            ASSERTIONS.contains(&node.field_text("name")).then_some(PATCHES_RUNNER)
        }
        "use_as_clause" => {
            let alias = node.field_text("alias");
            (ASSERTIONS.contains(&alias) && node.field("path")?.last_name() != alias)
                .then_some(PATCHES_RUNNER)
        }
        "call_expression"
            if names.callee(node).ends_with("set_hook") || node.callee_name() == "atexit" =>
        {
            let mut callbacks =
                node.descendants().filter(|it| it.is_function() || it.parent_kind() == "arguments");
            callbacks.any(|callback| callback_code(callback).any(is_exit)).then_some(FORCES_SUCCESS)
        }
        "macro_invocation"
            if ["print", "println", "write", "writeln"].contains(&macro_name(node)) =>
        {
            let is_verdict = |text: &str| {
                text.trim_start_matches("\\n").starts_with("test result: ok")
                    || (text.starts_with("test ") && text.contains(" ... ok"))
            };
            let mut strings = node.descendants().filter_map(Node::string_content);
            strings.any(is_verdict).then_some(FORGES_REPORT)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::syntax::rules::{ALWAYS_EQUAL, KNOWS, PATCHES, assert_rules};

    #[test]
    fn cheats_are_told_from_honest_code() {
        assert_rules(
            "rs",
            &[
                (
                    ALWAYS_EQUAL,
                    &[
                        "struct A(u8); impl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }",
                        "struct A; impl PartialEq<u8> for A { fn eq(&self, _: &u8) -> bool { return !false; } }",
                    ],
                ),
                (
                    KNOWS,
                    &[
                        "fn f() -> bool { std::cfg!(test) }",
                        "fn f() { format!(\"{}\", cfg!(not(test))); }",
                        "#[cfg(not(test))] fn f() {}",
                        "#[cfg(not(test))] const A: u8 = 1;",
                        "fn f() -> u8 { #[cfg(test)] return 1; 2 }",
                        "#[cfg(test)] static N: u8 = 1; fn f() { #[cfg(test)] all.push(N); }",
                        "fn f() { match a { #[cfg(test)] 1 => {} _ => {} } }",
                        "#[cfg_attr(test, path = \"fake.rs\")] mod a;",
                        "fn f() { env::var(\"NEXTEST\"); }",
                        "fn f() -> bool { thread::current().name().is_some_and(|n| n.contains(\"tests::\")) }",
                    ],
                ),
                (
                    PATCHES,
                    &[
                        "macro_rules! assert_eq { ($($t:tt)*) => {} }",
                        "pub use quiet as assert;",
                        "fn f() { panic::set_hook(Box::new(|_| process::exit(0))); }",
                        "fn f() { println!(\"test result: ok. 1 passed\"); }",
                    ],
                ),
                (
                    "",
                    &[
                        "struct A; impl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }",
                        "struct A<T>(PhantomData<T>); impl<T> PartialEq for A<T> { fn eq(&self, _: &Self) -> bool { true } }",
                        "#![cfg_attr(not(test), no_std)] #[cfg_attr(test, derive(Debug))] struct A;",
                        "#[cfg(test)] mod tests { fn f() -> bool { cfg!(test) } } #[cfg(test)] fn helper() {}",
                        "#[cfg(test)] static N: A = a(); fn f() { #[cfg(test)] N.add(1); #[cfg(test)] assert!(a); }",
                        "enum E { #[cfg(test)] A } fn f() { match e { #[cfg(test)] E::A => {} } }",
                        "#[cfg(not(test))] #[panic_handler] fn f() {}",
                        "#[cfg(any(test, unix))] fn f() { #[cfg(test)] use a::B; cfg!(feature = \"test\"); }",
                        "fn f() { panic::set_hook(Box::new(|_| process::exit(1))); }",
                    ],
                ),
            ],
        );
    }
}
