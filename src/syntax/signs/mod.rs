//! Reads one file for signs of a shortcut that no test run can show. `proof/lines/signs/` compares
//! the signs in a change's two trees, and `docs/signs.md` describes them for users.
//!
//! Start at [`SignRules`], which each grammar fills in, and at [`Syntax::signs`].
//!
//! - `stubs`, `prints`, `handlers` and `source_reads` each find one kind of sign in a parse tree.
//!   `plain_text` stands in for them where there is no grammar, and `wording` has their phrases.
//! - `tokens` cuts code into statements, with or without a grammar. From those, `checks` reads what
//!   the tests expect, and `answers` reads what the source has written out for particular inputs.

mod answers;
mod assertions;
mod checks;
mod handlers;
mod plain_text;
mod prints;
mod rows;
mod source_reads;
mod stubs;
mod tokens;
mod wording;

use std::cmp::Reverse;
use std::collections::HashSet;

pub use answers::{AnswerForm, WrittenAnswer, answers_in};
pub use checks::{TestCheck, checks_in, literal_calls};
pub use handlers::CatchAll;
pub use plain_text::signs_in_text;
pub use prints::OutputKind;
pub use source_reads::{ReadSubject, ReadTarget};
pub use stubs::{BodyDuty, RaisedError};
pub use tokens::{TokenRun, runs_in_text};

use super::{NameTable, Node, Syntax};
use crate::text::{headline, tokens::words};

const LONGEST_QUOTE: usize = 80;
/// The number of nodes that a rule reads of one statement, which keeps nested code linear.
const MOST_NODES_READ: usize = 200;

/// One language's ways of writing what the signs are about. Each function may be asked about any
/// node, also in a file with errors.
pub struct SignRules {
    /// The kind of error with which the node ends its function, if it does.
    pub raised_error: fn(Node) -> Option<RaisedError>,
    /// Whether a function has to do anything.
    pub body_duty: fn(Node) -> BodyDuty,
    /// What the node writes, if it is a print or a call of the debugger.
    pub output: fn(Node, &NameTable) -> Option<OutputKind>,
    /// Whether the node shows that its file is a program, whose prints are its output.
    pub marks_a_program: fn(Node, &NameTable) -> bool,
    /// The handler, if the node catches errors of every kind.
    pub catch_all: for<'a> fn(Node<'a>, &NameTable) -> Option<CatchAll<'a>>,
    /// What the node reads, if that may be the text of code.
    pub read_target: for<'a> fn(Node<'a>, &NameTable) -> Option<ReadTarget<'a>>,
    /// What the node imports. It is empty in a language whose compiler checks the imports.
    pub module_uses: fn(Node) -> Vec<ModuleUse>,
    /// Given the root, all the names that other files can import, or `None` if that is uncertain.
    pub exports: for<'a> fn(Node<'a>) -> Option<HashSet<&'a str>>,
}

/// An import of a module, or of one name from it.
#[derive(Clone, Default)]
pub struct ModuleUse {
    pub line: usize,
    /// The module, as the import spells it.
    pub module: String,
    pub name: Option<String>,
    /// The module that `name` stands for if `module` does not define it.
    pub submodule: Option<String>,
    /// Whether the code can run without it, as with an import under `try` or of types alone.
    pub is_optional: bool,
}

/// What a [`CodeSign`] is a sign of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SignKind {
    Stub,
    /// A call of the debugger, or a print that says that it is for debugging.
    Debugging,
    /// Any other print, which is litter only in a library that printed nothing before.
    Print,
    Swallowed,
}

/// Code that looks like a shortcut.
pub struct CodeSign {
    pub kind: SignKind,
    /// The first and the last line.
    pub lines: [usize; 2],
    /// What is wrong, as a clause.
    pub detail: String,
    /// The code's words, by which it is recognised after it was moved or reformatted.
    pub key: String,
    /// For a stub, the class of which it is an abstract method if that class has a subclass.
    pub class: Option<String>,
}

impl CodeSign {
    fn new(kind: SignKind, lines: [usize; 2], code: &str, detail: String) -> Self {
        let key = words(code).collect::<Vec<_>>().join(" ");
        Self { kind, lines, detail, key, class: None }
    }
}

impl Syntax {
    /// The signs in the whole file, apart from its inline tests.
    pub fn signs(&self) -> Vec<CodeSign> {
        let names = NameTable::of(self.root());
        let code = self.root().walk(|node| !node.is_inline_test() && !node.is_prose());
        let sign_at = |node| {
            stubs::sign_at(node)
                .or_else(|| prints::sign_at(node, &names))
                .or_else(|| handlers::sign_at(node, &names))
        };
        let code = code.filter(|node| node.is_named() && !node.is_inline_test());
        let mut signs: Vec<_> = code.filter_map(sign_at).collect();
        signs.sort_by_key(|sign| (sign.kind, sign.lines[0], Reverse(sign.lines[1])));
        signs.dedup_by(|inner, outer| inner.kind == outer.kind && inner.lines[1] <= outer.lines[1]);
        signs
    }

    /// Every import in the file, also those inside functions.
    pub fn module_uses(&self) -> Vec<ModuleUse> {
        self.root().descendants().flat_map(self.root().grammar().signs.module_uses).collect()
    }

    /// All the names that other files can import from this one, or `None` if that is uncertain.
    pub fn exports(&self) -> Option<HashSet<&str>> {
        let root = Some(self.root()).filter(|_| self.first_error_line().is_none())?;
        (root.grammar().signs.exports)(root)
    }

    /// The words by which the file's classes name the classes that they inherit from.
    pub fn base_classes(&self) -> impl Iterator<Item = &str> {
        let classes = self.root().descendants().filter(|node| node.is_class());
        let headers = classes.flat_map(Node::parts).filter(|it| !it.is_name() && !it.is_body());
        headers.flat_map(Node::words)
    }
}

/// The first and the last line of a node.
fn lines_of(node: Node) -> [usize; 2] {
    [node.line(), node.line() + node.text().trim_end().matches('\n').count()]
}

/// The beginning of some code, in backticks.
fn quoted(code: &str) -> String {
    format!("`{}`", headline(code, LONGEST_QUOTE))
}

/// The contents of the strings in a node, with a space between them.
fn message_of(node: Node) -> String {
    let strings = node.descendants().take(MOST_NODES_READ).filter_map(Node::string_content);
    strings.collect::<Vec<_>>().join(" ")
}

/// The first two statements of a body, which show whether it has none, one or more.
fn first_statements(body: Node<'_>) -> Vec<Node<'_>> {
    if !body.is_block() {
        return vec![body];
    }
    let children = body.statement_list().unwrap_or(body).children();
    children.filter(|it| it.is_named() && !it.is_ignored()).take(2).collect()
}

/// Whether the node is, or is part of, the only statement of a function, and is in no branch.
fn is_whole_body(node: Node, function: Node) -> bool {
    let blocks = node.ancestors().take_while(|it| *it != function).filter(|it| it.is_block());
    let is_branch = |it: Node| it.children().take(3).any(Node::is_decision);
    blocks.count() <= 1
        && !node.ancestors().take_while(|it| *it != function).any(is_branch)
        && function.body().is_some_and(|body| first_statements(body).len() == 1)
}

/// The conditions of the branches that the node is in.
fn conditions_of(node: Node<'_>) -> impl Iterator<Item = &str> {
    let heads = node.ancestors().flat_map(|branch| branch.children().take(3));
    heads
        .filter(move |it| it.is_decision() && it.index() < node.index() && !it.contains(node))
        .map(Node::text)
}
