//! How Rust writes stubs, prints and catch-alls.

use regex::regex;

use crate::syntax::signs::{BodyDuty, CatchAll, OutputKind, RaisedError, ReadTarget, SignRules};
use crate::syntax::{NameTable, Node};

pub static RULES: SignRules = SignRules {
    raised_error: |node| match macro_name(node) {
        "todo" => Some(RaisedError::Todo),
        "unimplemented" => Some(RaisedError::NotImplemented),
        "panic" | "bail" => Some(RaisedError::Other),
        _ => (node.callee_name() == "Err").then_some(RaisedError::Other),
    },
    body_duty,
    output,
    marks_a_program: |node, _| node.is_function() && node.name_text() == "main",
    catch_all,
    read_target: |node, _| match node.callee_name() {
        "read_to_string" | "read" | "open" => node.arguments().next().map(ReadTarget::Path),
        _ => matches!(macro_name(node), "include_str" | "include_bytes")
            .then_some(ReadTarget::Path(node)),
    },
    module_uses: |_| Vec::new(),
    exports: |_| None,
};

/// The name of the macro that the node calls, or "".
fn macro_name(node: Node<'_>) -> &str {
    let path = (node.kind() == "macro_invocation").then(|| node.field("macro"));
    path.flatten().map_or("", Node::last_name)
}

/// A trait's method may be empty, and so may a function for one platform or feature.
fn body_duty(function: Node) -> BodyDuty {
    let owner = function.parent().and_then(Node::parent);
    if owner.is_some_and(|it| it.kind() == "trait_item") {
        BodyDuty::Abstract
    } else if owner.is_some_and(|it| it.field("trait").is_some())
        || function.child("attribute_item").is_some()
        || function.field("type_parameters").is_some()
        || function.field_parts("parameters").next().is_none()
    {
        BodyDuty::Optional
    } else {
        BodyDuty::Required
    }
}

fn output(node: Node, _: &NameTable) -> Option<OutputKind> {
    match macro_name(node) {
        "dbg" => Some(OutputKind::Debugger),
        "print" | "println" => Some(OutputKind::Print),
        // A value in its `Debug` form is seldom meant for users.
        "eprint" | "eprintln" if node.text().contains("?}") => Some(OutputKind::Print),
        "eprint" | "eprintln" => Some(OutputKind::Diagnostic),
        _ => None,
    }
}

fn catch_all<'a>(node: Node<'a>, _: &NameTable) -> Option<CatchAll<'a>> {
    if node.is_call() && node.callee_name() == "catch_unwind" {
        let user = node.parent()?;
        let is_dropped = user.is_expression_statement()
            || user.field_text("pattern") == "_"
            || (user.is_member()
                && matches!(user.last_name(), "ok" | "unwrap_or" | "unwrap_or_default"));
        return is_dropped.then(CatchAll::default);
    }
    let pattern = node.field("pattern").filter(|_| node.kind() == "match_arm")?;
    let (subject, handler) = (node.parent()?.parent()?.value()?, node.value()?);
    // The `Err` of these says only that nothing was found.
    let is_lookup = regex!(r"^(binary_search|compare_exchange|(try_)?recv|var$)");
    let is_silent = || {
        let mut code = handler.source().filter(|it| it.is_leaf()).map(Node::text);
        let first = code.find(|it| !matches!(*it, "{" | "}" | "(" | ")" | "return"));
        matches!(first, None | Some("Ok")) || subject.callee_name() == "catch_unwind"
    };
    let is_all = regex!(r"^Err\((_[a-z]*|\.\.)\)$").is_match(pattern.text());
    (is_all && !is_lookup.is_match(subject.callee_name()) && is_silent()).then_some(CatchAll {
        attempt: Some(subject),
        handler: Some(handler),
        error: None,
    })
}
