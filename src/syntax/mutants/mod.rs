//! Wrong versions of new code, for finding out whether its tests assert anything.
//!
//! A mutant should give a wrong answer quietly. One that crashes or hangs is caught by a test
//! without assertions too, and one that changes nothing is caught by none.

mod go;
mod rust;
mod scripts;
mod small;

use std::collections::{BTreeSet, HashSet};

use super::expression::BLOCKS;
use super::languages::Language;
use super::splice::{self, Splice};
use super::tree::Node;
use crate::text::headline;

const MOST_MUTANTS: usize = 200;
/// Each mutant is a copy of its file, so a huge file gets fewer, down to [`FEWEST_MUTANTS`].
const MOST_BYTES: usize = 16 << 20;
const FEWEST_MUTANTS: usize = 20;
const LONGEST_QUOTE: usize = 60;
const SELDOM_TESTED: &[&str] =
    &["main", "drop", "fmt", "hash", "__repr__", "__hash__", "__del__", "init"];

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Mutant {
    pub line: usize,
    pub function: Option<String>,
    pub description: String,
    /// The whole file.
    pub text: String,
}

/// The most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// A function returns its first stand-in at once.
    Body,
    /// A constant outside any function.
    Definition,
    /// A function returns its second stand-in.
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

enum Change {
    Replace(String),
    Wrap(&'static str, &'static str),
}

/// What a function could return instead of doing its work. An empty value is no value.
#[derive(Default)]
struct StandIns {
    values: Vec<String>,
    are_long_shots: bool,
}

impl StandIns {
    fn of(values: &[&str]) -> Self {
        Self {
            values: values.iter().map(|&value| value.to_owned()).collect(),
            are_long_shots: false,
        }
    }

    fn long_shot(value: impl Into<String>) -> Self {
        Self { values: vec![value.into()], are_long_shots: true }
    }
}

/// What differs between languages. `relied_on` holds the names of the functions and fields whose
/// values the file goes on to use, and would crash on if they had the wrong type.
trait Mutator {
    fn stand_ins(&self, function: Node, relied_on: &HashSet<&str>) -> StandIns;

    /// The edit that makes a function with this body return `value`.
    fn stub(&self, body: Node, value: &str) -> Splice;

    /// A wrong value in place of this one, if a function returns it.
    fn wrong_result(&self, node: Node) -> Option<Change>;

    /// A wrong value in place of this one, if it fills a field of a new object.
    fn wrong_field(&self, node: Node, relied_on: &HashSet<&str>) -> Option<Change>;
}

/// A mutant without its text, which is built only for those that make the cut.
struct Plan<'a> {
    rank: Rank,
    line: usize,
    node: Node<'a>,
    edit: Edit,
}

enum Edit {
    Stub(String),
    Change(Change),
}

pub fn of(root: Node, lines: &BTreeSet<usize>) -> Vec<Mutant> {
    let mutator = mutator_of(root.language());
    let plans = plans(root, lines, &*mutator);
    let most = (MOST_BYTES / root.file_text().len().max(1)).clamp(FEWEST_MUTANTS, MOST_MUTANTS);
    plans.iter().take(most).filter_map(|plan| plan.build(&*mutator)).collect()
}

pub fn gutted(root: Node, lines: &BTreeSet<usize>) -> String {
    let mutator = mutator_of(root.language());
    let stub = |plan: Plan| match (plan.rank, plan.edit) {
        (Rank::Body, Edit::Stub(value)) => Some(mutator.stub(plan.node.field("body")?, &value)),
        _ => None,
    };
    splice::apply(root.file_text(), plans(root, lines, &*mutator).into_iter().filter_map(stub))
}

fn mutator_of(language: Language) -> Box<dyn Mutator> {
    match language {
        Language::Rust => Box::new(rust::Rust),
        Language::Go => Box::new(go::Go),
        Language::Python | Language::JavaScript | Language::TypeScript | Language::Tsx => {
            Box::new(scripts::Script(language))
        }
    }
}

/// The most telling first.
fn plans<'a>(root: Node<'a>, lines: &BTreeSet<usize>, mutator: &dyn Mutator) -> Vec<Plan<'a>> {
    let relied_on = relied_on(root);
    let mut plans = Vec::new();
    let mut changed_functions = HashSet::new();
    let is_mutable = |node: Node| node.line_among(lines).is_some() && !small::is_off_limits(node);
    for node in root.walk(is_mutable).filter(|&node| is_mutable(node)) {
        let line = node.line_among(lines).unwrap_or(node.line());
        let function = Some(node).filter(|node| node.is_leaf()).and_then(named_function);
        if let Some(function) = function.filter(|it| changed_functions.insert(it.index())) {
            let stubs = stubs(function, mutator.stand_ins(function, &relied_on));
            plans.extend(stubs.map(|(rank, value)| Plan {
                rank,
                line,
                node: function,
                edit: Edit::Stub(value),
            }));
        }
        let changes = [
            mutator.wrong_result(node).map(|change| (Rank::Result, change)),
            mutator.wrong_field(node, &relied_on).map(|change| (Rank::Field, change)),
            small::condition(node),
            small::operator(node),
            small::constant(node),
        ];
        let changes = changes.into_iter().flatten();
        plans.extend(changes.map(|(rank, change)| Plan {
            rank,
            line,
            node,
            edit: Edit::Change(change),
        }));
    }
    plans.sort_by_cached_key(
        |plan| if is_seldom_tested(plan.node) { Rank::LongShot } else { plan.rank },
    );
    plans
}

fn named_function(node: Node<'_>) -> Option<Node<'_>> {
    let mut around = std::iter::once(node).chain(node.ancestors());
    around.find(|it| it.is_function() && it.function_name().is_some())
}

fn is_seldom_tested(node: Node) -> bool {
    named_function(node)
        .and_then(Node::function_name)
        .is_some_and(|name| SELDOM_TESTED.contains(&name))
}

fn relied_on(root: Node<'_>) -> HashSet<&str> {
    const HARMLESS: &[&str] =
        &["return_statement", "expression_statement", "interpolation", "template_substitution"];
    let is_used = |node: &Node| {
        let is_assigned = node.slot() == "left" && node.parent_kind().starts_with("assignment");
        !is_assigned && node.slot() != "function" && !HARMLESS.contains(&node.parent_kind())
    };
    let values = root.source().filter(|node| node.is_call() || node.is_member()).filter(is_used);
    values.map(|node| if node.is_call() { node.callee_name() } else { node.last_name() }).collect()
}

/// Leaves out a stand-in that is what the function returns already.
fn stubs<'a>(function: Node<'a>, stand_ins: StandIns) -> impl Iterator<Item = (Rank, String)> {
    let statements = |body: Node<'a>| if body.is(BLOCKS) { body.statements() } else { vec![body] };
    let body = function.field("body").map(statements);
    let spelling = |code: &str| -> String {
        let value = code.strip_prefix("return").unwrap_or(code).trim_end_matches(';');
        value.replace('\'', "\"").split_whitespace().collect()
    };
    let present = match body.as_deref() {
        Some([]) | None => Some(String::new()),
        Some([only]) => Some(spelling(only.text())),
        Some(_) => None,
    };
    let ranks =
        if stand_ins.are_long_shots { [Rank::LongShot; 2] } else { [Rank::Body, Rank::OtherBody] };
    let values = stand_ins.values.into_iter();
    ranks.into_iter().zip(values.filter(move |value| Some(spelling(value)) != present))
}

impl Plan<'_> {
    fn build(&self, mutator: &dyn Mutator) -> Option<Mutant> {
        let (node, quote) = (self.node, |code: &str| headline(code, LONGEST_QUOTE));
        let function = named_function(node).and_then(Node::function_name);
        let (bytes, code, description) = match &self.edit {
            Edit::Stub(value) => {
                let (bytes, code) = mutator.stub(node.field("body")?, value);
                let description = match value.as_str() {
                    "" => format!("make `{}` do nothing", function?),
                    _ => format!("make `{}` return `{}`", function?, quote(value)),
                };
                (bytes, code, description)
            }
            Edit::Change(change) => {
                let code = match change {
                    Change::Replace(code) => code.clone(),
                    Change::Wrap(before, after) => [before, node.text(), after].concat(),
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

/// Keeps the old body, without which its imports and helpers would be unused, and so errors.
fn early_return(body: Node, statement: &str) -> Splice {
    let start = body.child("{").map_or(body.bytes().start, |brace| brace.bytes().end);
    (start..start, format!(" if true {{ {statement} }};"))
}

#[cfg(test)]
mod tests;
