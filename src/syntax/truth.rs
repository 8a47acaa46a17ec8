//! Recognises expressions and functions whose answer does not depend on their input.

use super::{DEPTH, Node};

impl Node<'_> {
    /// The truth value of an expression, if it is the same whatever its variables hold.
    fn truth(self, depth: usize) -> Option<bool> {
        let (node, depth) = (self.bare(), depth.checked_sub(1)?);
        let part = |position| node.part(position)?.truth(depth);
        match node {
            _ if node.is_true() || node.is_tautology() => Some(true),
            _ if node.is_false() => Some(false),
            _ if node.is_number() => Some(node.text().parse::<f64>().ok()? != 0.0),
            _ if node.is_plain_string() => Some(!node.string_content()?.is_empty()),
            _ if node.is_negation() => part(0).map(|truth| !truth),
            _ if node.is_ternary() => {
                let mut values = node.parts().filter(|it| !it.is_condition());
                let first = values.next()?.truth(depth);
                first.filter(|_| first == values.next().and_then(|it| it.truth(depth)))
            }
            _ if matches!(node.callee_name(), "bool" | "Boolean") => {
                node.arguments().next()?.truth(depth)
            }
            _ if node.is_binary() => {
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
        let Some(body) = self.body() else { return false };
        let gives = |value: Self| value.only_item().truth(DEPTH) == Some(answer);
        if !body.is_block() {
            return gives(body);
        }
        let ends_with_answer = match body.tail() {
            Some(tail) if !tail.is_return() => gives(tail),
            _ => body.statements().pop().is_some_and(returns_on_every_path),
        };
        let ends_otherwise = |node: Self| {
            node.is_throw()
                || node.may_fail()
                || (node.is_return() && !node.part(0).is_some_and(gives))
        };
        ends_with_answer && !self.own_code().any(ends_otherwise)
    }
}

fn returns_on_every_path(statement: Node) -> bool {
    let is_return = |node: Node| node.is_return() || node.part(0).is_some_and(|it| it.is_return());
    let has_fallback = statement.children().any(Node::is_fallback);
    let mut branches = statement.descendants().filter(|node| node.is_block());
    is_return(statement) || (has_fallback && branches.all(|block| block.parts().any(is_return)))
}

/// Combines two truth values that may be unknown: by `or` if `decisive` is true, and by `and` if it
/// is false.
pub fn either(left: Option<bool>, right: Option<bool>, decisive: bool) -> Option<bool> {
    if left == Some(decisive) || right == Some(decisive) { Some(decisive) } else { left.and(right) }
}
