//! Files for the unit tests, parsed with the real grammars.

use std::collections::BTreeSet;

use super::*;

pub fn grammars() -> impl Iterator<Item = &'static Grammar> {
    crate::languages::ALL.iter().flat_map(|language| language.grammars).copied()
}

pub fn grammar(extension: &str) -> &'static Grammar {
    grammars().find(|grammar| grammar.extensions.contains(&extension)).unwrap()
}

pub fn parse(extension: &str, text: &str) -> Syntax {
    let syntax = Syntax::parse(grammar(extension), text.to_owned()).unwrap();
    assert_eq!(syntax.first_error_line(), None, "in {text}");
    syntax
}

/// Parses with this query in place of the language's own, to test what no language here needs.
pub fn parse_with_query(extension: &str, query: &'static str, text: &str) -> Syntax {
    let (queries, compiled) = (vec![query].leak(), Default::default());
    let grammar = Box::leak(Box::new(Grammar { queries, compiled, ..*grammar(extension) }));
    Syntax::parse(grammar, text.to_owned()).unwrap()
}

pub fn every_line(syntax: &Syntax) -> BTreeSet<usize> {
    (1..=syntax.text().lines().count()).collect()
}

/// The pieces of a change between two versions of a file, all of whose lines count as edited.
pub fn pieces_between(old: Option<&Syntax>, new: &Syntax) -> Vec<pieces::Piece> {
    let added_lines = &every_line(new);
    let file = pieces::FileVersions { old, new: Some(new), hunks: Vec::new(), added_lines };
    let facts = pieces::ChangeFacts { rename: &str::to_owned, is_refactor: false };
    pieces::find(&[file], facts).concat()
}
