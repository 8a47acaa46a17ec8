//! Runs tree-sitter within the limits on what one file may cost.

use std::ops::ControlFlow;

use tree_sitter::{ParseOptions, ParseState, Parser};

use super::Grammar;
use crate::limits::{LARGEST_TEXT, MOST_NODES, MOST_PARSER_STEPS, MOST_STRAY_TOKENS};

/// tree-sitter reports its progress after this many steps.
const STEPS_A_REPORT: usize = 100;

/// Parses a text, or returns `None` if it is too large. The limits count steps and nodes as well as
/// bytes, since a table of digits has many times the nodes of ordinary code of its length.
pub fn parse_within_limits(grammar: &Grammar, text: &str) -> Option<tree_sitter::Tree> {
    if text.len() > LARGEST_TEXT {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&(grammar.language)()).ok()?;
    let mut steps = 0;
    let mut count = |_: &ParseState| {
        steps += STEPS_A_REPORT;
        if steps > MOST_PARSER_STEPS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    let options = ParseOptions::new().progress_callback(&mut count);
    let tree = parser.parse_with_options(&mut read, None, Some(options))?;
    let root = tree.root_node();
    (root.descendant_count() <= MOST_NODES && !has_too_many_stray_tokens(root)).then_some(tree)
}

/// Whether a syntax error holds a long run of unnamed tokens. At each of those, a query scans all
/// the siblings up to the next named one, which takes quadratic time.
fn has_too_many_stray_tokens(root: tree_sitter::Node) -> bool {
    let mut broken = vec![root];
    while let Some(node) = broken.pop() {
        let children: Vec<_> = node.children(&mut node.walk()).collect();
        let mut runs = children.split(|child| child.is_named());
        if node.is_error() && runs.any(|run| run.len() > MOST_STRAY_TOKENS) {
            return true;
        }
        broken.extend(children.into_iter().filter(|child| child.has_error()));
    }
    false
}

#[cfg(test)]
mod tests {
    use super::super::samples::grammar;
    use super::*;

    #[test]
    fn a_dense_file_is_given_up_and_a_longer_plain_one_is_not() {
        let parses = |text: String| parse_within_limits(grammar("js"), &text).is_some();
        assert!(!parses(format!("f([{}])", "1,".repeat(MOST_NODES / 2))));
        assert!(!parses(format!("f([{}])", "1,".repeat(1_900_000))));
        assert!(parses(format!("f('{}')", "text".repeat(MOST_NODES))));
    }

    #[test]
    fn a_long_run_of_stray_tokens_is_given_up() {
        let parses = |times| parse_within_limits(grammar("js"), &"(".repeat(times)).is_some();
        assert!(parses(MOST_STRAY_TOKENS) && !parses(MOST_STRAY_TOKENS + 1));
    }
}
