use std::collections::HashSet;
use std::ops::ControlFlow;

use regex::Regex;
use tree_sitter::QueryCursorState;
use walkdir::WalkDir;

use super::super::samples::{every_line, grammar, grammars, parse, parse_with_query};
use super::super::tree::VISITS;
use super::super::{Chain, NameTable, Node, Syntax};
use super::*;

/// Counts the query's work with the visits to nodes. tree-sitter reports every thousand steps.
pub fn count_work(_: &QueryCursorState) -> ControlFlow<()> {
    VISITS.set(VISITS.get() + 1000);
    ControlFlow::Continue(())
}

#[test]
fn every_query_compiles_and_uses_only_known_names() {
    // `a_flat_method_call_is_read_with_its_owner` uses this one.
    let mut used = HashSet::from([Capture::CallOwner]);
    for grammar in grammars() {
        let compiled = CompiledGrammar::new(grammar);
        let compiled = compiled.unwrap_or_else(|fault| panic!("{:?}: {fault}", grammar.extensions));
        used.extend(compiled.captures.into_iter().flatten());
    }
    for (name, capture) in CAPTURES {
        assert!(used.contains(capture), "no language uses @{name}");
    }
}

#[test]
fn a_fault_in_a_query_is_named() {
    let sound = grammar("py");
    for (queries, expected) in [
        (&["(lambda) @funtcion"], "unknown capture @funtcion"),
        (&["((lambda) @function (#short? @function))"], "unknown predicate #short?"),
        (&["(lambada) @function"], "lambada"),
    ] {
        let grammar = Grammar { queries, compiled: Default::default(), ..*sound };
        assert!(CompiledGrammar::new(&grammar).err().unwrap().contains(expected), "{expected}");
    }
}

#[test]
fn no_pattern_has_more_captures_on_a_node_than_tree_sitter_keeps() {
    let four = Regex::new(r"(@[\w.]+\s+){3}@").unwrap();
    for query in grammars().flat_map(|grammar| grammar.queries) {
        assert_eq!(four.find(query), None);
    }
}

#[test]
fn nodes_are_captured_at_every_depth() {
    for depth in 0..3 * LEVELS_A_RUN {
        let text = format!("{}lambda: self.f(a){}", "[".repeat(depth), "]".repeat(depth));
        let syntax = parse("py", &text);
        let function = syntax.root().descendants().find(|node| node.is_function()).unwrap();
        let call = function.body().unwrap();
        assert!(call.is_assertion() && call.callee_name() == "f", "at depth {depth}");
    }
}

/// Python's `a.b` stands in for a call that is one node with an owner and a name.
#[test]
fn a_flat_method_call_is_read_with_its_owner() {
    let query = "(attribute object: _ @call.owner attribute: _ @callee) @call
                 (identifier) @identifier (assignment left: _ @binding)";
    for (text, chain, callee) in [
        ("File.write", "File.write.()", "File.write"),
        ("File.open.write", "File.open.().write.()", "File.open.().write"),
        ("import io as File\nFile.write", "File.write.()", "io.write"),
        ("own = 1\nown.write", "own.write.()", ""),
    ] {
        let syntax = parse_with_query("py", query, text);
        let call = syntax.root().descendants().find(|node| node.is_call()).unwrap();
        assert_eq!(Chain::of(call).unwrap().dotted, chain);
        assert_eq!(NameTable::of(syntax.root()).callee(call), callee);
    }
}

/// A node kind or a field can be named only through the methods below. Shared code may pass a kind
/// on as a key, but not compare it. `tree.rs` defines the methods, and so may compare.
#[test]
fn shared_code_names_no_node_kind() {
    let by_name = Regex::new(r"(\.|::)(is|child|inside|parent_kind|fields?|field_\w+)\(").unwrap();
    let comparison = Regex::new(r"[=!]=|\bmatch(es)?\b|contains|_with\(").unwrap();
    let literal = Regex::new(r#""\w+""#).unwrap();
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/syntax/");
    for entry in WalkDir::new(root).into_iter().map(Result::unwrap) {
        let name = entry.path().strip_prefix(root).unwrap().to_str().unwrap();
        if entry.file_type().is_dir() || name.ends_with("tests.rs") {
            continue;
        }
        let text = fs_err::read_to_string(entry.path()).unwrap();
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for line in product.lines().filter(|line| !line.trim_start().starts_with("//")) {
            let (has_kind, has_name) = (line.contains(".kind()"), by_name.is_match(line));
            let asks = has_name || (has_kind && comparison.is_match(line));
            let names_one = (has_kind || has_name) && literal.is_match(line);
            assert!(!names_one && (!asks || name == "tree.rs"), "{name}: use a capture in {line}");
        }
    }
}

/// A file's nodes with their captures, and then its tests, mutants and breaches of the rules.
fn outline(syntax: &Syntax) -> String {
    let describe = |node: Node| {
        let captures = CAPTURES.iter().filter(|(_, capture)| node.captures().contains(*capture));
        let captures: String = captures.map(|(name, _)| format!(" @{name}")).collect();
        let indent = "  ".repeat(node.ancestors().count());
        let colon = if node.field_name().is_empty() { "" } else { ": " };
        let code = crate::text::headline(node.text(), 40);
        let line = format!("{indent}{}{colon}({}){captures}", node.field_name(), node.kind());
        (node.is_named() || !captures.is_empty()).then(|| format!("{line}  `{code}`\n"))
    };
    let mut text: String = syntax.root().descendants().filter_map(describe).collect();
    for test in syntax.tests() {
        text += &format!("test {:?} in {:?}, asserts: {}\n", test.name, test.scope, test.asserts);
    }
    for mutant in syntax.mutants(&every_line(syntax)) {
        text += &format!("mutant on line {}: {}\n", mutant.line, mutant.description);
    }
    for violation in syntax.violations(&every_line(syntax)) {
        text += &format!("{} on line {}: {}\n", violation.rule, violation.line, violation.message);
    }
    text
}

/// Prints the outline of the file that `SAMPLE` names, as an aid for writing queries. Without that
/// variable it only checks the outline of a small file.
#[test]
#[expect(clippy::print_stdout, reason = "the outline is for a person to read")]
fn show_sample() {
    if let Ok(path) = std::env::var("SAMPLE") {
        let grammar = grammar(path.rsplit('.').next().unwrap());
        CompiledGrammar::new(grammar).unwrap_or_else(|fault| panic!("{fault}"));
        let syntax = Syntax::parse(grammar, fs_err::read_to_string(&path).unwrap()).unwrap();
        return println!("\n{}", outline(&syntax));
    }
    let shown = outline(&parse("py", "def f(): return 1\ndef test_a(): assert f()"));
    for part in ["(integer) @number", "test \"test_a\" in []", "line 1: make `f` return `0`"] {
        assert!(shown.contains(part), "{shown}");
    }
}
