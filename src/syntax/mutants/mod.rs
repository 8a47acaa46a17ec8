//! Wrong versions of new code, for finding out whether its tests assert anything.
//!
//! A mutant should give a wrong answer quietly. One that crashes or hangs is caught by a test
//! without assertions too, and one that changes nothing is caught by none.

pub mod guessing;
mod small;

use std::collections::{BTreeSet, HashSet};

use super::Node;
use super::splice::{self, Splice};
use crate::text::headline;

const MOST_MUTANTS: usize = 200;
/// Each mutant is a copy of its file, so a huge file gets fewer, down to [`FEWEST_MUTANTS`].
const MOST_BYTES: usize = 16 << 20;
const FEWEST_MUTANTS: usize = 20;
const LONGEST_QUOTE: usize = 60;
const SELDOM_TESTED: &[&str] = &["main", "drop", "fmt", "hash", "init"];

/// A file with one wrong edit.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Mutant {
    pub line: usize,
    pub function: Option<String>,
    pub description: String,
    /// The whole file.
    pub text: String,
}

/// How much a mutant tells of the tests, the most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MutantRank {
    /// A function returns its first stub value at once.
    Body,
    /// A constant outside any function.
    Definition,
    /// A function returns its second stub value.
    OtherBody,
    Result,
    Field,
    Condition,
    /// A check for bad input is switched off.
    Guard,
    Operator,
    Constant,
    /// Likely not to compile, or not to be looked at.
    LongShot,
}

/// How a language writes conditions.
#[derive(Clone, Copy)]
pub struct LogicSpelling {
    /// The literals for falsehood and for truth.
    pub booleans: [&'static str; 2],
    /// What negates the expression after it, up to a closing parenthesis.
    pub negate: &'static str,
    /// What makes the expression after it false, up to a closing parenthesis.
    pub disable: &'static str,
}

impl LogicSpelling {
    /// The spelling that most languages have.
    pub const SYMBOLS: Self =
        Self { booleans: ["false", "true"], negate: "!(", disable: "false && (" };
}

/// An edit that makes one node wrong.
pub enum ValueEdit {
    /// Puts this code in its place.
    Replace(String),
    /// Puts the first text before it, and the second after it.
    Wrap(&'static str, &'static str),
}

/// What a function could return instead of doing its work. An empty value is no value.
#[derive(Default)]
pub struct StubValues {
    /// The best first. Only two are used.
    pub values: Vec<String>,
    /// Whether they are likely not to compile, so that they are tried last.
    pub are_long_shots: bool,
}

impl StubValues {
    pub fn of(values: &[&str]) -> Self {
        Self { values: values.iter().map(|&it| it.into()).collect(), are_long_shots: false }
    }

    pub fn long_shot(value: impl Into<String>) -> Self {
        Self { values: vec![value.into()], are_long_shots: true }
    }
}

/// A language's way of making wrong values of the right type. One that declares few types uses
/// [`guessing::GuessingMutator`].
///
/// `relied_on` holds the names of the functions and fields whose values the file goes on to use,
/// and would crash on if they had the wrong type.
pub trait Mutator: Sync {
    /// What the function could return at once.
    fn stub_values(&self, function: Node, relied_on: &HashSet<&str>) -> StubValues;

    /// The edit that makes a function with this body return `value`.
    fn stub(&self, body: Node, value: &str) -> Splice;

    /// A wrong value in place of this one, if a function returns it.
    fn wrong_result(&self, node: Node) -> Option<ValueEdit>;

    /// A wrong value in place of this one, if it fills a field of a new object.
    fn wrong_field(&self, node: Node, relied_on: &HashSet<&str>) -> Option<ValueEdit>;
}

/// A mutant without its text, which is built only for those that make the cut.
struct PlannedMutant<'a> {
    rank: MutantRank,
    line: usize,
    node: Node<'a>,
    edit: MutantEdit,
}

/// What a mutant does to its node: it makes a function return a value at once, or edits a value.
enum MutantEdit {
    Stub(String),
    Value(ValueEdit),
}

pub fn of(root: Node, lines: &BTreeSet<usize>) -> Vec<Mutant> {
    let most = (MOST_BYTES / root.file_text().len().max(1)).clamp(FEWEST_MUTANTS, MOST_MUTANTS);
    plans(root, lines).iter().take(most).filter_map(PlannedMutant::build).collect()
}

pub fn gutted(root: Node, lines: &BTreeSet<usize>) -> String {
    let mutator = root.grammar().mutator;
    let stub = |plan: PlannedMutant| match (plan.rank, plan.edit) {
        (MutantRank::Body, MutantEdit::Stub(value)) => {
            Some(mutator.stub(plan.node.body()?, &value))
        }
        _ => None,
    };
    splice::apply(root.file_text(), plans(root, lines).into_iter().filter_map(stub))
}

/// The most telling first.
fn plans<'a>(root: Node<'a>, lines: &BTreeSet<usize>) -> Vec<PlannedMutant<'a>> {
    let (mutator, relied_on) = (root.grammar().mutator, relied_on(root));
    let mut plans = Vec::new();
    let mut changed_functions = HashSet::new();
    let is_mutable = |node: Node| node.line_among(lines).is_some() && !small::is_off_limits(node);
    for node in root.walk(is_mutable).filter(|&node| is_mutable(node)) {
        let line = node.line_among(lines).unwrap_or(node.line());
        let mut add = |rank, node, edit| plans.push(PlannedMutant { rank, line, node, edit });
        let function = Some(node).filter(|node| node.is_leaf()).and_then(named_function);
        if let Some(function) = function.filter(|it| changed_functions.insert(it.index())) {
            for (rank, value) in stubs(function, mutator.stub_values(function, &relied_on)) {
                add(rank, function, MutantEdit::Stub(value));
            }
        }
        let changes = [
            mutator.wrong_result(node).map(|change| (MutantRank::Result, change)),
            mutator.wrong_field(node, &relied_on).map(|change| (MutantRank::Field, change)),
            small::condition(node),
            small::operator(node),
            small::constant(node),
        ];
        for (rank, change) in changes.into_iter().flatten() {
            add(rank, node, MutantEdit::Value(change));
        }
    }
    plans.sort_by_cached_key(|plan| {
        if is_seldom_tested(plan.node) { MutantRank::LongShot } else { plan.rank }
    });
    plans
}

fn named_function(node: Node<'_>) -> Option<Node<'_>> {
    let mut around = std::iter::once(node).chain(node.ancestors());
    around.find(|it| it.is_function() && it.function_name().is_some())
}

fn is_seldom_tested(node: Node) -> bool {
    let name = named_function(node).and_then(Node::function_name);
    SELDOM_TESTED.iter().chain(node.grammar().seldom_tested).any(|it| name == Some(it))
}

fn relied_on(root: Node<'_>) -> HashSet<&str> {
    let is_harmless =
        |it: Node| it.is_return() || it.is_expression_statement() || it.is_interpolation();
    let is_used = |it: &Node| {
        !it.is_overwritten() && !it.is_callee() && !it.parent().is_some_and(is_harmless)
    };
    let values = root.source().filter(|node| node.is_call() || node.is_member()).filter(is_used);
    values.map(|node| if node.is_call() { node.callee_name() } else { node.last_name() }).collect()
}

/// Leaves out a stub value that is what the function returns already.
fn stubs(function: Node, stub_values: StubValues) -> impl Iterator<Item = (MutantRank, String)> {
    let body = function.body().map(Node::body_statements);
    let spelling = |code: &str| -> String {
        let value = code.strip_prefix("return").unwrap_or(code).trim_end_matches(';');
        value.replace('\'', "\"").split_whitespace().collect()
    };
    let present = match body.as_deref() {
        Some([]) | None => Some(String::new()),
        Some([only]) => Some(spelling(only.text())),
        Some(_) => None,
    };
    let ranks = if stub_values.are_long_shots {
        [MutantRank::LongShot; 2]
    } else {
        [MutantRank::Body, MutantRank::OtherBody]
    };
    let values = stub_values.values.into_iter();
    ranks.into_iter().zip(values.filter(move |value| Some(spelling(value)) != present))
}

impl PlannedMutant<'_> {
    fn build(&self) -> Option<Mutant> {
        let (node, quote) = (self.node, |code: &str| headline(code, LONGEST_QUOTE));
        let function = named_function(node).and_then(Node::function_name);
        let (bytes, code, description) = match &self.edit {
            MutantEdit::Stub(value) => {
                let (bytes, code) = node.grammar().mutator.stub(node.body()?, value);
                let description = match value.as_str() {
                    "" => format!("make `{}` do nothing", function?),
                    _ => format!("make `{}` return `{}`", function?, quote(value)),
                };
                (bytes, code, description)
            }
            MutantEdit::Value(change) => {
                let code = match change {
                    ValueEdit::Replace(code) => code.clone(),
                    ValueEdit::Wrap(before, after) if node.is_enclosed_condition() => {
                        ["(", before, node.text(), after, ")"].concat()
                    }
                    ValueEdit::Wrap(before, after) => [before, node.text(), after].concat(),
                };
                let description = match code.as_str() {
                    "" => format!("remove `{}`", quote(node.text())),
                    _ => format!("replace `{}` with `{}`", quote(node.text()), quote(&code)),
                };
                (node.bytes(), code, description)
            }
        };
        let file = node.file_text();
        let text = splice::apply(file, [(bytes, code)]);
        let function = function.map(str::to_owned);
        (text != file).then_some(Mutant { line: self.line, function, description, text })
    }
}

/// The edit that puts a statement first in a body with braces. It keeps the old body, without
/// which its imports and helpers would be unused, and so errors.
pub fn early_return(body: Node, statement: &str) -> Splice {
    let start = body
        .children()
        .find(|it| it.token() == "{")
        .map_or(body.bytes().start, |brace| brace.bytes().end);
    (start..start, format!(" if true {{ {statement} }};"))
}

#[cfg(test)]
mod tests;
