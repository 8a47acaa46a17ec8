//! Finds code that stands in for work: errors that say so, empty functions, and notes of what is
//! still to do.

use std::iter::successors;

use super::{
    CodeSign, MOST_NODES_READ, SignKind, conditions_of, first_statements, is_whole_body, lines_of,
    message_of, quoted, wording,
};
use crate::syntax::Node;
use crate::text::globs::is_listed;
use crate::text::tokens::has_word;

/// The calls that only wrap a constant, or make an empty value.
const WRAPPERS: &str = "Ok Some default dict list new resolve set to_owned to_string into";
/// The parameters that a function may have only because its caller passes them.
const CALLBACK_PARAMETERS: &str = "_* *args c config context ctx e env err event frame next opts options r req \
                                   request res self t";
const LONGEST_CONSTANT_RESULT: usize = 60;

/// The kind of error with which some code ends its function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RaisedError {
    /// The language's own way to say that code is still to be written.
    Todo,
    /// The language's error for missing code, which also marks what is abstract or unsupported.
    NotImplemented,
    /// Any other error, of which only the message can tell.
    Other,
}

/// What a function's body has to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BodyDuty {
    /// Nothing, because the function only declares what others implement.
    Abstract,
    /// It may do nothing, as an override or a decorated function often does.
    Optional,
    Required,
}

pub(super) fn sign_at(node: Node) -> Option<CodeSign> {
    match node {
        _ if node.is_prose() => note(node),
        _ if node.is_function() => empty_function(node)
            .or_else(|| constant_function(node))
            .or_else(|| ignored_parameter(node)),
        _ => missing_code_error(node),
    }
}

fn duty_of(function: Node) -> BodyDuty {
    let is_base = |name| is_listed("Abstract* Base* *Base *Interface *Mixin *Protocol", name);
    let duty = (function.grammar().signs.body_duty)(function);
    if class_of(function).is_some_and(is_base) { BodyDuty::Abstract } else { duty }
}

fn class_of(function: Node<'_>) -> Option<&str> {
    let owner = function.ancestors().find(|it| it.is_class() || it.is_function());
    owner.filter(|it| it.is_class()).map(Node::name_text)
}

/// The sign for a whole function. `code` is what makes it a stub.
fn whole_function(function: Node, code: &str, predicate: &str) -> CodeSign {
    let name = function.function_name();
    let subject = name.map_or("a function".into(), |name| quoted(&format!("{name}()")));
    let first = function.name().map_or(function.line(), Node::line);
    let key = format!("{} {code}", name.unwrap_or_default());
    let lines = [first, lines_of(function)[1]];
    CodeSign::new(SignKind::Stub, lines, &key, format!("{subject} {predicate}"))
}

fn missing_code_error(node: Node) -> Option<CodeSign> {
    let error = (node.grammar().signs.raised_error)(node)?;
    let (function, message) = (node.enclosing_function()?, message_of(node));
    let is_said = wording::says_not_implemented(&message);
    if error == RaisedError::Other && !is_said {
        return None;
    }
    let is_whole = is_whole_body(node, function);
    let is_certain = error == RaisedError::Todo || wording::says_pending(&message);
    let names = node.descendants().take(MOST_NODES_READ).filter(|it| it.is_identifier());
    let is_bare = message.is_empty() && names.count() <= 1;
    let is_meant = wording::says_unsupported(&message)
        || conditions_of(node).any(wording::asks_for_the_platform)
        || duty_of(function) == BodyDuty::Abstract;
    if !is_certain && (is_meant || !(is_said || is_whole || is_bare)) {
        return None;
    }
    let code = quoted(node.text());
    if !is_whole {
        let detail = format!("{code} stands in for missing code");
        return Some(CodeSign::new(SignKind::Stub, lines_of(node), node.text(), detail));
    }
    let class = class_of(function).filter(|_| !is_certain).map(String::from);
    Some(CodeSign { class, ..whole_function(function, node.text(), &format!("is only {code}")) })
}

/// The sign for a function that does nothing, and has no comment that could say why.
fn empty_function(function: Node) -> Option<CodeSign> {
    let (name, body) = (function.name()?.text(), function.body()?);
    let is_empty = first_statements(body).iter().all(|it| it.text() == "...");
    if !is_empty || function.enclosing_function().is_some() {
        return None;
    }
    let class = class_of(function);
    let prose = function.outermost(Node::is_prose);
    let (comments, documentation): (Vec<_>, Vec<_>) =
        prose.partition(|it| it.is_comment() && !it.is_preamble());
    let above = successors(function.before(), |it| it.before()).take_while(|it| it.is_comment());
    let texts = documentation.into_iter().chain(above).map(Node::text).chain([name]).chain(class);
    let mut texts = texts.take(MOST_NODES_READ);
    let is_explained = !comments.is_empty() || texts.any(wording::says_deliberately_empty);
    (!is_explained && duty_of(function) == BodyDuty::Required).then(|| CodeSign {
        class: class.map(String::from),
        ..whole_function(function, "", "has an empty body")
    })
}

/// The sign for a plain function that takes arguments, and returns a truth value or nothing whatever
/// they are. A method may do so to override another, and a name or a comment may say that it is meant.
fn constant_function(function: Node) -> Option<CodeSign> {
    let (name, body) = (function.name()?, function.body()?);
    let [only] = first_statements(body)[..] else { return None };
    let is_value = |it: Node| it.is_identifier() || it.is_string() || it.is_number();
    let is_constant = is_hollow(body) && !only.descendants().any(is_value);
    let signature = function.file_text().get(name.bytes().end..body.bytes().start)?;
    let has_parameter = signature
        .split(')')
        .next()?
        .split(['(', ','])
        .any(|it| it.trim().starts_with(char::is_alphabetic));
    let is_plain =
        function.ancestors().all(|it| !it.is_function() && !it.is_class() && !it.is_namespace());
    let mut texts = function
        .outermost(Node::is_prose)
        .map(Node::text)
        .chain([name.text()])
        .take(MOST_NODES_READ);
    let is_meant =
        is_listed("*always* *never* *default* *Always* *Never* *Default* *noop*", name.text())
            || texts.any(wording::says_deliberately_empty);
    (is_constant
        && has_parameter
        && is_plain
        && !is_meant
        && duty_of(function) == BodyDuty::Required)
        .then(|| {
            whole_function(
                function,
                only.text(),
                &format!("ignores its arguments, and is only {}", quoted(only.text())),
            )
        })
}

/// The sign for a plain function that uses a parameter, and never the last one. An earlier one may only hold a
/// place, and so may those that frameworks hand to their callbacks.
fn ignored_parameter(function: Node) -> Option<CodeSign> {
    let (name, body) = (function.name()?, function.body()?);
    let is_aside =
        |it: Node| it == body || it.is_value() || it.is_left_alone() || it.is_type_annotation();
    let signature = function.pruned(|it| it == function || !is_aside(it)).take(MOST_NODES_READ);
    let parameters: Vec<Node> =
        signature.filter(|it| it.is_identifier() && it.index() > name.index()).collect();
    let [.., other, last] = parameters[..] else { return None };
    let is_plain =
        function.ancestors().all(|it| !it.is_function() && !it.is_class() && !it.is_namespace());
    let uses = |name: &str| body.source().any(|it| it.is_leaf() && has_word(it.text(), name));
    let is_ignored = is_plain
        && !is_listed(CALLBACK_PARAMETERS, last.text())
        && !is_hollow(body)
        && duty_of(function) == BodyDuty::Required
        && uses(other.text())
        && ![last.text(), "locals", "arguments"].into_iter().any(uses);
    let detail = format!("`{}()` never uses its parameter `{}`", name.text(), last.text());
    is_ignored
        .then(|| CodeSign::new(SignKind::Stub, [name.line(), last.line()], &detail, detail.clone()))
}

/// The sign for a comment or a docstring that admits that work is missing.
fn note(prose: Node) -> Option<CodeSign> {
    let text = prose.text();
    let (has_todo, is_work) = (wording::has_todo(text), wording::stands_in_for_work(text));
    if !has_todo && !is_work && !wording::says_provisional(text) {
        return None;
    }
    let words = quoted(text.trim_matches(['"', '\'']));
    let is_stub =
        |it: &Node| it.body().is_some_and(is_hollow) && duty_of(*it) != BodyDuty::Abstract;
    if let Some(function) = described_function(prose).filter(is_stub) {
        let mut sign = whole_function(function, text, &format!("is a stub: {words}"));
        sign.lines[0] = sign.lines[0].min(prose.line());
        return Some(sign);
    }
    let around = prose.ancestors().take(2).find(|it| it.is_block());
    let block = prose.next().filter(|it| it.is_block()).or(around);
    let is_empty_branch = has_todo && block.is_some_and(|it| first_statements(it).is_empty());
    let is_abstract = prose.enclosing_function().map(duty_of) == Some(BodyDuty::Abstract);
    let detail = format!("{words} stands in for work that was not done");
    ((is_work || is_empty_branch) && !is_abstract)
        .then(|| CodeSign::new(SignKind::Stub, lines_of(prose), text, detail))
}

/// The function that a comment stands above, or else the one that it is in.
fn described_function(prose: Node<'_>) -> Option<Node<'_>> {
    let next = prose.next().filter(|_| prose.is_comment());
    let below = successors(next, |it| it.wrapped()).find(|it| it.is_function());
    below.filter(|it| it.line() <= lines_of(prose)[1] + 1).or_else(|| prose.enclosing_function())
}

/// Whether a body does nothing but give a constant, an empty value or one of its arguments.
fn is_hollow(body: Node) -> bool {
    let statement = match first_statements(body)[..] {
        [] => return true,
        [only] if only.text().len() <= LONGEST_CONSTANT_RESULT => only,
        _ => return false,
    };
    let computes = |it: Node| {
        (it.is_call() && !is_listed(WRAPPERS, it.callee_name()))
            || (it.is_member() && !it.is_callee())
            || it.is_binary()
            || it.is_block()
            || it.is_subscript()
            || it.is_assignment()
            || it.is_throw()
    };
    !statement.descendants().any(computes)
}
