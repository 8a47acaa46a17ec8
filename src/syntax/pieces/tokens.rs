//! The tokens of code that decide what it does, by which an old and a new unit are compared.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use super::units;
use crate::syntax::{Node, unescape_quotes};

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
            // A raw string and a string of bytes differ from a plain one.
            let prefix = text.split(['"', '\'', '`']).next().unwrap_or_default().to_lowercase();
            let text = prefix.replace(['u', 'f', '#'], "")
                + " "
                + &unescape_quotes(node.string_content().unwrap_or(text));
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

/// The variables of a function that were renamed.
#[derive(Default)]
pub struct LocalRenames<'a> {
    new_names: HashMap<&'a str, &'a str>,
    /// Whether some variable is in only one version, and is no other under a new name.
    pub has_unpaired: bool,
}

impl<'a> LocalRenames<'a> {
    /// Pairs the variables that only one version has, in their order. If there are more on one
    /// side, only those are paired that are used equally often.
    pub fn between(old: Node<'a>, new: Node<'a>) -> Self {
        let [old, new] = [old, new].map(variables);
        let (gone, added) = (only_in(&old, &new), only_in(&new, &old));
        let key = |count: usize| if gone.len() == added.len() { 0 } else { count };
        let mut fresh: HashMap<usize, VecDeque<&str>> = HashMap::new();
        for &(name, count) in &added {
            fresh.entry(key(count)).or_default().push_back(name);
        }
        let pair = |&(name, count): &(_, _)| Some((name, fresh.get_mut(&key(count))?.pop_front()?));
        Self {
            new_names: gone.iter().filter_map(pair).collect(),
            has_unpaired: gone.len() != added.len(),
        }
    }

    /// Whether two lists of tokens differ in nothing but these variables.
    pub fn are_alike(&self, old: &[CodeToken], new: &[CodeToken]) -> bool {
        let is_alike = |(old, new): (&CodeToken, &CodeToken)| {
            old == new
                || (new.class == TokenClass::Name
                    && self.new_names.get(&*old.text) == Some(&&*new.text))
        };
        old.len() == new.len() && old.iter().zip(new).all(is_alike)
    }
}

/// The names of a function that are no members, each with how often it occurs. A name that the
/// function binds, or has in its signature, comes with the position at which it first does.
type NameCounts<'a> = HashMap<&'a str, (usize, Option<usize>)>;

fn variables(unit: Node<'_>) -> NameCounts<'_> {
    let body = units::function(unit).and_then(Node::body);
    let is_variable = |it: &Node| it.is_identifier() && !it.before().is_some_and(Node::is_accessor);
    let mut found = NameCounts::new();
    for name in unit.pruned(|it| !it.is_prose() && !is_skipped(it)).filter(is_variable) {
        let is_parameter = body.is_some_and(|it| !it.contains(name)) && !name.is_value();
        let is_bound = is_parameter || name.and_ancestors().take(3).any(Node::is_binding);
        let (count, position) = found.entry(name.text()).or_default();
        *count += 1;
        *position = position.or(is_bound.then(|| name.index()));
    }
    found
}

/// The variables that `one` binds and `other` never names, in their order, with their counts.
fn only_in<'a>(one: &NameCounts<'a>, other: &NameCounts) -> Vec<(&'a str, usize)> {
    let own = one.iter().filter(|(name, _)| !other.contains_key(*name));
    let mut own: Vec<_> =
        own.filter_map(|(name, (count, at))| Some(((*at)?, *name, *count))).collect();
    own.sort_unstable();
    own.into_iter().map(|(_, name, count)| (name, count)).collect()
}
