//! Finds the handlers that catch every error and tell nobody.

use super::{CodeSign, MOST_NODES_READ, SignKind, lines_of, quoted, wording};
use crate::syntax::{NameTable, Node};
use crate::text::globs::is_listed;

/// The calls that clean up, and whose failure programs often ignore on purpose.
const CLEANING_CALLS: &str = "cancel close closeSync destroy disconnect dispose kill release rm \
                              rmSync rmdir rmtree shutdown terminate unlink unlinkSync";

/// Code that catches errors of every kind.
#[derive(Default)]
pub struct CatchAll<'a> {
    /// The code whose errors are caught, if the language sets it apart.
    pub attempt: Option<Node<'a>>,
    /// The code that runs after an error, if there is any.
    pub handler: Option<Node<'a>>,
    /// The name or the pattern that the error is given to.
    pub error: Option<Node<'a>>,
}

impl CatchAll<'_> {
    /// Whether the attempt makes a call, and only calls functions of this list.
    pub fn only_attempts(&self, functions: &str) -> bool {
        let nodes = self.attempt.into_iter().flat_map(Node::descendants).take(MOST_NODES_READ);
        let mut calls = nodes.filter(|it| it.is_call()).peekable();
        calls.peek().is_some() && calls.all(|call| is_listed(functions, call.callee_name()))
    }

    /// Whether the handler raises an error, or uses or reports the one that it caught.
    fn tells(&self) -> bool {
        let Some(handler) = self.handler else { return false };
        let names: Vec<_> = self.error.into_iter().flat_map(Node::words).collect();
        let tells = |it: Node| {
            let is_name = it.is_identifier() && it.text() != "_";
            let is_word = is_name || it.is_string();
            it.is_throw()
                || (is_name && names.contains(&it.text()))
                || (it.is_string()
                    && names.iter().any(|name| it.text().contains(&format!("{{{name}"))))
                || (is_word && wording::names_a_report(it.text()))
        };
        handler.descendants().len() > MOST_NODES_READ || handler.source().any(tells)
    }
}

pub(super) fn sign_at(node: Node, names: &NameTable) -> Option<CodeSign> {
    let caught = (node.grammar().signs.catch_all)(node, names)?;
    if caught.tells() || caught.only_attempts(CLEANING_CALLS) {
        return None;
    }
    // In a chain of calls, the handler begins at the name of the last one.
    let method = node.callee().filter(|it| it.is_member() && caught.handler.is_some());
    let first = method.and_then(|it| it.parts().last()).unwrap_or(node);
    let code = node.file_text().get(first.bytes().start..node.bytes().end)?;
    let detail = format!("{} drops every error without a trace", quoted(code));
    let [first_line, last_line] = [first.line(), lines_of(node)[1]];
    let tokens = node.source().filter(|it| it.is_leaf() && it.index() >= first.index());
    let key = tokens.take(MOST_NODES_READ).map(Node::text).collect::<Vec<_>>().join(" ");
    Some(CodeSign::new(SignKind::Swallowed, [first_line, last_line], &key, detail))
}
