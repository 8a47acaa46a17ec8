//! tree-sitter, kept within the limits on what one file may cost.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use tree_sitter::{ParseOptions, ParseState, Parser};

use super::Language;
use crate::limits::{LARGEST_TEXT, MOST_NODES, MOST_PARSER_STEPS};

/// tree-sitter reports its progress after this many steps.
const STEPS_A_REPORT: usize = 100;

/// `None` if the text is too large. Memory goes by the steps and the nodes, and not by the bytes:
/// a table of digits has many times the nodes of ordinary code of its length.
pub fn parse_within_limits(language: Language, text: &str) -> Option<tree_sitter::Tree> {
    if text.len() > LARGEST_TEXT {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(language.grammar()).ok()?;
    let mut steps = 0;
    let mut count = |_: &ParseState| {
        steps += STEPS_A_REPORT;
        if steps > MOST_PARSER_STEPS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    let options = ParseOptions::new().progress_callback(&mut count);
    let tree = parser.parse_with_options(&mut read, None, Some(options))?;
    (tree.root_node().descendant_count() <= MOST_NODES).then_some(tree)
}

/// The names of a grammar's node kinds and fields, by their numbers.
pub(super) struct Vocabulary {
    kinds: Vec<&'static str>,
    fields: Vec<&'static str>,
}

impl Vocabulary {
    pub fn of(language: Language) -> &'static Self {
        static ALL: [OnceLock<Vocabulary>; Language::COUNT] = [const { OnceLock::new() }; _];
        ALL[language as usize].get_or_init(|| {
            let grammar = language.grammar();
            let kinds = (0..u16::MAX).take(grammar.node_kind_count());
            let fields = (0..u16::MAX).take(grammar.field_count() + 1);
            Self {
                kinds: kinds.map(|id| grammar.node_kind_for_id(id).unwrap_or_default()).collect(),
                fields: fields
                    .map(|id| grammar.field_name_for_id(id).unwrap_or_default())
                    .collect(),
            }
        })
    }

    /// The kind of a syntax error has a number outside every grammar's.
    pub fn kind(&self, id: u16) -> &'static str {
        self.kinds.get(usize::from(id)).unwrap_or(&"ERROR")
    }

    pub fn field(&self, id: u16) -> &'static str {
        self.fields.get(usize::from(id)).unwrap_or(&"")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dense_file_is_given_up_and_a_longer_plain_one_is_not() {
        let parses = |text: String| parse_within_limits(Language::JavaScript, &text).is_some();
        assert!(!parses(format!("f([{}])", "1,".repeat(MOST_NODES / 2))));
        assert!(!parses(format!("f([{}])", "1,".repeat(1_900_000))));
        assert!(parses(format!("f('{}')", "text".repeat(MOST_NODES))));
    }
}
