use std::collections::HashSet;
use std::ops::ControlFlow;

use regex::Regex;
use tree_sitter::QueryCursorState;
use walkdir::WalkDir;

use super::super::samples::{grammar, grammars, parse};
use super::super::tree::VISITS;
use super::*;

/// Counts the query's work with the visits to nodes. tree-sitter reports every thousand steps.
pub fn count_work(_: &QueryCursorState) -> ControlFlow<()> {
    VISITS.set(VISITS.get() + 1000);
    ControlFlow::Continue(())
}

#[test]
fn every_query_compiles_and_uses_only_known_names() {
    let mut used = HashSet::new();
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

/// Words of source code that shared code looks for, and that some grammar also has as a node kind.
const SOURCE_WORDS: &[(&str, &[&str])] = &[
    ("mutants/guessing.rs", &["float", "list", "self", "this"]),
    ("mutants/mod.rs", &["false", "true"]),
    ("additions/effects.rs", &["set"]),
    ("usage.rs", &["crate", "self", "super", "this"]),
];

#[test]
fn shared_code_names_no_node_kind() {
    let mut kinds = HashSet::new();
    for language in grammars().map(|grammar| (grammar.language)()) {
        let ids =
            (0..language.node_kind_count() as u16).filter(|&id| language.node_kind_is_named(id));
        kinds.extend(ids.map(|id| language.node_kind_for_id(id).unwrap().to_owned()));
    }
    let literal = Regex::new(r#""(\w+)""#).unwrap();
    let by_name = Regex::new(r"\.(is|child|field|fields|field_text|slot|parent_kind)\(").unwrap();
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/syntax/");
    for entry in WalkDir::new(root).into_iter().map(Result::unwrap) {
        let name = entry.path().strip_prefix(root).unwrap().to_str().unwrap();
        let is_test = name.ends_with("tests.rs") || name == "samples.rs";
        if entry.file_type().is_dir() || is_test || name == "captures.rs" {
            continue;
        }
        let text = fs_err::read_to_string(entry.path()).unwrap();
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let words = SOURCE_WORDS.iter().find(|(file, _)| *file == name).map_or(&[][..], |it| it.1);
        for line in product.lines().filter(|line| !line.trim_start().starts_with("//")) {
            let mut found = literal.captures_iter(line);
            let names_a_kind = found.any(|it| kinds.contains(&it[1]) && !words.contains(&&it[1]));
            let asks_by_name = name != "tree.rs" && by_name.is_match(line);
            assert!(!names_a_kind && !asks_by_name, "{name}: use a capture in {line}");
        }
    }
}
