//! The tokens of code that decide what it does, by which an old and a new unit are compared.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::syntax::{Node, unescape_quotes};

/// The text that stands for any variable which was renamed inside its function.
const RENAMED: &str = "a renamed variable";
const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!=", "===", "!=="];

/// A name, a literal, a keyword or an operator.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CodeToken {
    pub class: TokenClass,
    pub text: String,
}

/// The part that a token plays.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TokenClass {
    Name,
    Number,
    Text,
    /// A truth value, or an operator that compares.
    Logic,
    /// A keyword, another operator, or a bracket.
    Other,
}

/// The tokens of these units, less comments and all that is left alone, such as types.
pub fn of_units(units: &[Node]) -> Vec<CodeToken> {
    units.iter().flat_map(|&unit| within(unit, unit.bytes())).collect()
}

/// The tokens of a unit that begin in these bytes.
pub fn within(unit: Node, bytes: Range<usize>) -> Vec<CodeToken> {
    let counts = |node: Node| {
        let overlaps = node.bytes().start < bytes.end && bytes.start < node.bytes().end;
        overlaps && !node.is_prose() && !node.is_inline_test() && !is_skipped(node)
    };
    let is_token = |node: Node| node.is_leaf() || is_plain_text(node);
    let nodes = unit.walk(|node| counts(node) && !is_token(node));
    nodes.filter(|&node| is_token(node) && counts(node)).filter_map(token).collect()
}

fn is_skipped(node: Node) -> bool {
    let is_type =
        |it: Node| it.is_left_alone() || it.is_type_annotation() || it.is_type_statement();
    let introduces_a_type = matches!(node.token(), ":" | "->") && node.next().is_some_and(is_type);
    is_type(node) || introduces_a_type || node.is_layout()
}

fn is_plain_text(node: Node) -> bool {
    node.is_string() && !node.children().any(Node::is_interpolation)
}

fn token(node: Node) -> Option<CodeToken> {
    let text = node.text().trim();
    let is_comparison = COMPARISONS.contains(&text) && node.parent().is_some_and(Node::is_binary);
    let class = match text {
        _ if node.is_string() => {
            let text = unescape_quotes(node.string_content().unwrap_or(text));
            return Some(CodeToken { class: TokenClass::Text, text });
        }
        "" | "," | ";" => return None,
        _ if node.is_identifier() => TokenClass::Name,
        _ if node.is_number() => TokenClass::Number,
        _ if is_comparison || matches!(&*text.to_lowercase(), "true" | "false") => {
            TokenClass::Logic
        }
        _ => TokenClass::Other,
    };
    Some(CodeToken { class, text: text.to_owned() })
}

/// The names among these tokens.
pub fn names<'t>(tokens: impl IntoIterator<Item = &'t CodeToken>) -> Vec<String> {
    tokens.into_iter().filter(|it| it.class == TokenClass::Name).map(|it| it.text.clone()).collect()
}

/// The share of their names and literals that two lists of tokens have in common.
pub fn similarity(one: &[CodeToken], other: &[CodeToken]) -> f64 {
    let [one, other] = [one, other].map(|tokens| {
        let words = tokens.iter().filter(|it| it.text.contains(char::is_alphanumeric));
        words.collect::<HashSet<_>>()
    });
    (2 * one.intersection(&other).count()) as f64 / (one.len() + other.len()).max(1) as f64
}

/// The tokens of `one` that are left once each token of `other` has cancelled an equal one.
pub fn difference<'t>(one: &'t [CodeToken], other: &[CodeToken]) -> Vec<&'t CodeToken> {
    let mut counts: HashMap<&CodeToken, usize> = HashMap::new();
    other.iter().for_each(|token| *counts.entry(token).or_default() += 1);
    let is_left = |token: &&CodeToken| match counts.get_mut(*token) {
        Some(count) if *count > 0 => {
            *count -= 1;
            false
        }
        _ => true,
    };
    one.iter().filter(is_left).collect()
}

/// The variables that only one version of a function has, which may have been renamed.
#[derive(Default)]
pub struct LocalRenames<'a>(HashSet<&'a str>);

impl<'a> LocalRenames<'a> {
    pub fn between(old: Node<'a>, new: Node<'a>) -> Self {
        let [old, new] = [old, new].map(variable_counts);
        let only_in = |one: &HashMap<&'a str, usize>, other: &HashMap<&str, usize>| {
            // A variable is named at least twice: where it gets its value, and where it is used.
            let names =
                one.iter().filter(|(name, count)| **count > 1 && !other.contains_key(*name));
            names.map(|(name, _)| *name).collect::<Vec<_>>()
        };
        Self([only_in(&old, &new), only_in(&new, &old)].into_iter().flatten().collect())
    }

    /// Whether two lists of tokens differ in nothing but these variables.
    pub fn are_alike(&self, old: &[CodeToken], new: &[CodeToken]) -> bool {
        let spelling = |token: &CodeToken| match token.class {
            TokenClass::Name if self.0.contains(&*token.text) => RENAMED.to_owned(),
            _ => token.text.clone(),
        };
        old.len() == new.len() && old.iter().map(spelling).eq(new.iter().map(spelling))
    }
}

/// How often a function has each name that is neither called nor a member.
fn variable_counts(function: Node<'_>) -> HashMap<&str, usize> {
    let is_member = |it: Node| it.before().is_some_and(Node::is_accessor);
    let mut counts = HashMap::new();
    for name in
        function.source().filter(|&it| it.is_identifier() && !it.is_callee() && !is_member(it))
    {
        *counts.entry(name.text()).or_default() += 1;
    }
    counts
}
