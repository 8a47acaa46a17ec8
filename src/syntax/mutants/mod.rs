//! Makes wrong versions of new code, for finding out whether its tests assert anything.
//!
//! A mutant should give a wrong answer quietly. One that crashes or hangs is caught by a test
//! without assertions too, and one that changes nothing is caught by none.
//!
//! Start at [`Syntax::mutants`]. Each language's [`Mutator`] supplies the wrong values.

mod expressions;
pub mod guessing;

use std::collections::{BTreeSet, HashSet};

pub(super) use self::expressions::steers_a_loop;
use super::splice::{self, Splice};
use super::{Node, Syntax};
use crate::text::headline;

const MOST_MUTANTS: usize = 200;
/// The memory for one file's mutants. Each is a copy of the file, so a huge file gets fewer of
/// them, down to [`FEWEST_MUTANTS`].
const MOST_BYTES: usize = 16 << 20;
const FEWEST_MUTANTS: usize = 20;
const LONGEST_QUOTE: usize = 60;
/// The functions that tests seldom check in any language. Their mutants are tried last.
const SELDOM_TESTED: &[&str] = &["main", "drop", "fmt", "hash", "init"];

/// A file with one wrong edit.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Mutant {
    /// The changed line that the mutant is on.
    pub line: usize,
    /// The name of the function that is mutated, or `None` outside any function.
    pub function: Option<String>,
    /// The edit in words, such as "replace `+` with `-`".
    pub description: String,
    /// The text of the whole file, with the edit made.
    pub text: String,
}

/// The kinds of mutant, in the order in which they are tried. Earlier kinds reveal more about the
/// tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MutantRank {
    /// A function returns its first stub value at once.
    Body,
    /// A constant outside any function is changed.
    Definition,
    /// A function returns its second stub value.
    OtherBody,
    /// A returned value is changed.
    Result,
    /// A field of a new object gets a wrong value.
    Field,
    /// A condition is negated.
    Condition,
    /// A check for bad input is switched off.
    Guard,
    /// An operator is swapped for another.
    Operator,
    /// A constant inside a function is changed.
    Constant,
    /// The mutant is likely not to compile, or not to be noticed.
    LastResort,
}

/// How a language writes conditions.
#[derive(Clone, Copy)]
pub struct LogicSpelling {
    /// The literals for falsehood and for truth.
    pub booleans: [&'static str; 2],
    /// The text that negates the expression after it, up to a closing parenthesis.
    pub negate: &'static str,
    /// The text that makes the expression after it false, up to a closing parenthesis.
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

impl ValueEdit {
    /// The edit of the file's text that makes this edit to a node.
    pub(super) fn applied_to(&self, node: Node) -> Splice {
        let code = match self {
            Self::Replace(code) => code.clone(),
            Self::Wrap(before, after) => {
                let code = [before, node.text(), after].concat();
                if node.is_enclosed_condition() { format!("({code})") } else { code }
            }
        };
        (node.bytes(), code)
    }
}

/// The values that a function could return at once, instead of doing its work. An empty string
/// stands for returning no value.
#[derive(Default)]
pub struct StubValues {
    /// The values as code, the best first. Only two are used.
    pub values: Vec<String>,
    /// Whether they are likely not to compile, so that they are tried last.
    pub may_not_compile: bool,
}

impl StubValues {
    pub fn of(values: &[&str]) -> Self {
        Self { values: values.iter().map(|&it| it.into()).collect(), may_not_compile: false }
    }

    /// One value that is likely not to compile.
    pub fn unlikely(value: impl Into<String>) -> Self {
        Self { values: vec![value.into()], may_not_compile: true }
    }
}

/// A language's way of making wrong values of the right type. One that declares few types uses
/// [`guessing::GuessingMutator`].
///
/// `relied_on` holds the names of the functions and fields whose values the file goes on to use,
/// and would crash on if they had the wrong type.
pub trait Mutator: Sync {
    /// The values that the function could return at once.
    fn stub_values(&self, function: Node, relied_on: &HashSet<&str>) -> StubValues;

    /// The edit that makes a function with this body return `value`.
    fn stub(&self, body: Node, value: &str) -> Splice;

    /// A wrong value in place of this one, if a function returns it.
    fn wrong_result(&self, node: Node) -> Option<ValueEdit>;

    /// A wrong value in place of this one, if it fills a field of a new object.
    fn wrong_field(&self, node: Node, relied_on: &HashSet<&str>) -> Option<ValueEdit>;
}

/// A mutant without its text, which is built only for the mutants that are kept.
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

impl Syntax {
    /// Wrong versions of the source on these lines, in the order in which to try them.
    pub fn mutants(&self, lines: &BTreeSet<usize>) -> Vec<Mutant> {
        let most = (MOST_BYTES / self.text().len().max(1)).clamp(FEWEST_MUTANTS, MOST_MUTANTS);
        plans(self.root(), lines).iter().take(most).filter_map(PlannedMutant::build).collect()
    }

    /// This file's text, with every function on these lines made to return a wrong value at once.
    pub fn with_functions_stubbed(&self, lines: &BTreeSet<usize>) -> String {
        let stubs = plans(self.root(), lines).into_iter().filter(|it| it.rank == MutantRank::Body);
        splice::apply(self.text(), stubs.filter_map(|plan| plan.splice()))
    }
}

/// The mutants of these lines, in the order in which to try them.
fn plans<'a>(root: Node<'a>, lines: &BTreeSet<usize>) -> Vec<PlannedMutant<'a>> {
    let (mutator, relied_on) = (root.grammar().mutator, relied_on(root));
    let mut plans = Vec::new();
    let mut changed_functions = HashSet::new();
    let is_mutable =
        |node: Node| node.line_among(lines).is_some() && !expressions::is_off_limits(node);
    for node in root.pruned(is_mutable) {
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
            expressions::condition(node),
            expressions::operator(node),
            expressions::constant(node),
        ];
        for (rank, change) in changes.into_iter().flatten() {
            add(rank, node, MutantEdit::Value(change));
        }
    }
    plans.sort_by_cached_key(|plan| {
        if is_seldom_tested(plan.node) { MutantRank::LastResort } else { plan.rank }
    });
    plans
}

/// The nearest function at or above the node that has a name.
fn named_function(node: Node<'_>) -> Option<Node<'_>> {
    node.and_ancestors().find(|it| it.is_function() && it.function_name().is_some())
}

fn is_seldom_tested(node: Node) -> bool {
    let name = named_function(node).and_then(Node::function_name);
    SELDOM_TESTED.iter().chain(node.grammar().seldom_tested).any(|it| name == Some(it))
}

/// The names of the functions and fields whose values the file goes on to use. See [`Mutator`].
pub(super) fn relied_on(root: Node<'_>) -> HashSet<&str> {
    let is_harmless =
        |it: Node| it.is_return() || it.is_expression_statement() || it.is_interpolation();
    let is_used = |it: &Node| {
        !it.is_overwritten() && !it.is_callee() && !it.parent().is_some_and(is_harmless)
    };
    let values = root.source().filter(|node| node.is_call() || node.is_member()).filter(is_used);
    values.map(|node| if node.is_call() { node.callee_name() } else { node.last_name() }).collect()
}

/// The values that a function could return at once, and that are likely to compile.
pub(super) fn likely_stubs(function: Node, relied_on: &HashSet<&str>) -> Vec<String> {
    let ranked = stubs(function, function.grammar().mutator.stub_values(function, relied_on));
    ranked.filter(|(rank, _)| *rank != MutantRank::LastResort).map(|(_, value)| value).collect()
}

/// The edit that changes a literal, if the node is one that can be changed.
pub(super) fn wrong_constant(node: Node) -> Option<Splice> {
    expressions::constant(node).map(|(_, edit)| edit.applied_to(node))
}

/// The stub values with their ranks, less any value that the function returns already.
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
    use MutantRank::{Body, LastResort, OtherBody};
    let ranks = if stub_values.may_not_compile { [LastResort; 2] } else { [Body, OtherBody] };
    let values = stub_values.values.into_iter();
    ranks.into_iter().zip(values.filter(move |value| Some(spelling(value)) != present))
}

impl PlannedMutant<'_> {
    /// The edit of the file's text.
    fn splice(&self) -> Option<Splice> {
        let node = self.node;
        match &self.edit {
            MutantEdit::Stub(value) => Some(node.grammar().mutator.stub(node.body()?, value)),
            MutantEdit::Value(edit) => Some(edit.applied_to(node)),
        }
    }

    /// The mutant, or `None` if its edit changes nothing.
    fn build(&self) -> Option<Mutant> {
        let (node, quote) = (self.node, |code: &str| headline(code, LONGEST_QUOTE));
        let function = named_function(node).and_then(Node::function_name).map(str::to_owned);
        let ((bytes, code), name) = (self.splice()?, function.as_deref());
        let description = match &self.edit {
            MutantEdit::Stub(value) if value.is_empty() => format!("make `{}` do nothing", name?),
            MutantEdit::Stub(value) => format!("make `{}` return `{}`", name?, quote(value)),
            _ if code.is_empty() => format!("remove `{}`", quote(node.text())),
            _ => format!("replace `{}` with `{}`", quote(node.text()), quote(&code)),
        };
        let text = splice::apply(node.file_text(), [(bytes, code)]);
        let mutant = Mutant { line: self.line, function, description, text };
        (mutant.text != node.file_text()).then_some(mutant)
    }
}

/// The edit that puts a statement first in a body with braces. It keeps the old body, because a
/// compiler may refuse the imports and helpers that would be unused without it.
pub fn early_return(body: Node, statement: &str) -> Splice {
    let brace = body.children().find(|it| it.token() == "{");
    let start = brace.map_or(body.bytes().start, |brace| brace.bytes().end);
    (start..start, format!(" if true {{ {statement} }};"))
}

#[cfg(test)]
mod tests;
