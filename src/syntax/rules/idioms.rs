//! Ways of writing things that the rules of several languages look for.

use crate::syntax::Node;

/// Whether the expression has a string that looks like the path of a JUnit report.
pub fn is_junit_path(node: Node) -> bool {
    let mut strings = node.descendants().filter_map(Node::string_content);
    strings.any(|path| path.contains("junit") && path.ends_with(".xml"))
}

/// Whether the call's argument at `position` is a status of success.
pub fn passes_zero(call: Node, position: usize) -> bool {
    call.arguments().nth(position).is_some_and(|status| status.text() == "0")
}

/// The code of a callback, whether it is written in place or named.
pub fn callback_code(callback: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_it =
        move |node: &Node| node.is_function() && node.function_name() == Some(callback.text());
    let named =
        callback.is_identifier().then(|| callback.root().descendants().find(is_it)).flatten();
    named.unwrap_or(callback).descendants()
}

/// Whether this is a function, or the name of one, that always gives `answer`.
pub fn always_gives(value: Node, answer: bool) -> bool {
    let function = callback_code(value.bare()).next();
    function.is_some_and(|it| it.is_function() && it.always_returns(answer))
}

/// Whether the call is a statement at the top of its file, with more code after it. A script may
/// end with an exit, but an earlier one keeps the rest from running.
pub fn cuts_the_file_short(call: Node) -> bool {
    let statement = call.parent().filter(|statement| statement.parent() == Some(call.root()));
    statement.is_some_and(|statement| statement.next().is_some())
}
