//! Expressions and functions whose answer does not depend on their input.

use super::expression::{BINARIES, BLOCKS, DEPTH, RETURNS, THROWS};
use super::tree::Node;

impl Node<'_> {
    /// Whether an expression is true or false whatever its variables hold.
    fn truth(self) -> Option<bool> {
        self.truth_within(DEPTH)
    }

    fn truth_within(self, depth: usize) -> Option<bool> {
        let (node, depth) = (self.bare(), depth.checked_sub(1)?);
        let part = |position| node.part(position)?.truth_within(depth);
        match node.kind() {
            "true" | "false" | "boolean_literal" => {
                Some(node.text() == "true" || node.text() == "True")
            }
            _ if node.is_number() => Some(node.text().parse::<f64>().ok()? != 0.0),
            "string" => Some(!node.string_content()?.is_empty()),
            "not_operator" => part(0).map(|truth| !truth),
            "unary_expression" if node.operator_text() == "!" => part(0).map(|truth| !truth),
            "conditional_expression" => part(0).filter(|_| part(0) == part(2)),
            "ternary_expression" => part(1).filter(|_| part(1) == part(2)),
            "call" | "call_expression" => match node.callee_name() {
                "bool" | "Boolean" => node.arguments().next()?.truth_within(depth),
                "isinstance" => (node.arguments().nth(1)?.text() == "object").then_some(true),
                _ => None,
            },
            _ if node.is(BINARIES) => {
                let same =
                    || node.part(0).zip(node.part(1)).is_some_and(|(a, b)| a.text() == b.text());
                match node.operator_text() {
                    "or" | "||" => either(part(0), part(1), true),
                    "and" | "&&" => either(part(0), part(1), false),
                    "==" | "===" | "is" if same() => Some(true),
                    "!=" | "!==" | "is not" if same() => Some(false),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Whether a function gives this answer on every path.
    pub fn always_returns(self, answer: bool) -> bool {
        let Some(body) = self.field("body") else { return false };
        let gives = |value: Self| value.only_item().truth() == Some(answer);
        if !body.is(BLOCKS) {
            return gives(body);
        }
        let ends_with_answer = match body.tail() {
            Some(tail) if !tail.is(RETURNS) => gives(tail),
            _ => body.statements().pop().is_some_and(returns_on_every_path),
        };
        let ends_otherwise =
            |node: Self| can_fail(node) || (node.is(RETURNS) && !node.part(0).is_some_and(gives));
        ends_with_answer && !self.own_code().any(ends_otherwise)
    }
}

fn returns_on_every_path(statement: Node) -> bool {
    let is_return = |node: Node| node.is(RETURNS) || node.part(0).is_some_and(|it| it.is(RETURNS));
    let has_fallback =
        statement.kind() == "try_statement" || statement.child("else_clause").is_some();
    let mut branches = statement.descendants().filter(|node| node.is(BLOCKS));
    is_return(statement) || (has_fallback && branches.all(|block| block.parts().any(is_return)))
}

fn can_fail(node: Node) -> bool {
    node.is(THROWS)
        || (node.kind() == "macro_invocation" && node.field_text("macro").contains("assert"))
}

/// `or` when `decisive` is true, `and` when it is false.
pub fn either(left: Option<bool>, right: Option<bool>, decisive: bool) -> Option<bool> {
    if left == Some(decisive) || right == Some(decisive) { Some(decisive) } else { left.and(right) }
}
