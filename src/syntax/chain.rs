//! Spells a chain of members, subscripts and calls as one dotted path, which rules can compare.

use super::{DEPTH, Node};

/// A chain of members, subscripts and calls as a dotted path. `a.b["c"].d()` is spelt `a.b.c.d.()`.
pub struct Chain<'a> {
    /// The variable that the chain starts from, or `None` if it starts by loading a module.
    pub variable: Option<&'a str>,
    pub dotted: String,
}

impl<'a> Chain<'a> {
    /// The chain that an expression is, or `None` if it is anything else or is too long.
    pub fn of(mut node: Node<'a>) -> Option<Self> {
        let mut segments = Vec::new();
        for _ in 0..2 * DEPTH {
            node = node.bare();
            let text_of = |argument: Option<Node>| argument?.constant_string();
            if node.is_member() {
                segments.push(node.last_name().to_owned());
            } else if node.is_subscript() {
                segments.push(text_of(node.part(1)).unwrap_or_else(|| "[]".to_owned()));
            } else if node.is_call() {
                if let Some(module) = (node.grammar().loaded_module)(node) {
                    return Some(Self::joined(None, &module, segments));
                }
                let member = text_of(node.arguments().nth(1)).filter(|_| node.is_member_call());
                if let Some(member) = member {
                    segments.push(member);
                    node = node.arguments().next()?;
                    continue;
                }
                segments.push("()".to_owned());
                if let Some(owner) = node.call_owner() {
                    segments.push(node.callee_name().to_owned());
                    node = owner;
                    continue;
                }
            } else if node.is_identifier() || node.is_receiver() {
                return Some(Self::joined(Some(node.text()), node.text(), segments));
            } else if !node.is_await() {
                return None;
            }
            node = node.part(0)?;
        }
        None
    }

    fn joined(variable: Option<&'a str>, first: &str, mut reversed: Vec<String>) -> Self {
        reversed.push(first.to_owned());
        reversed.reverse();
        Self { variable, dotted: reversed.join(".") }
    }
}

/// Whether the dotted `path` is one of `prefixes`, or goes on from one.
pub fn is_under(path: &str, prefixes: &[&str]) -> bool {
    let mut rests = prefixes.iter().filter_map(|prefix| path.strip_prefix(prefix));
    rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
}
