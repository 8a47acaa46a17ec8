//! Chains of members, subscripts and calls, each spelt as one dotted path.

use super::expression::{DEPTH, SUBSCRIPTS};
use super::tree::Node;

const LOADERS: &[&str] = &["require", "import", "__import__", "import_module"];

/// `a.b["c"].d()` is spelt `a.b.c.d.()`.
pub struct Chain<'a> {
    /// The variable that it starts from. `None` if it starts by loading a module.
    pub variable: Option<&'a str>,
    pub dotted: String,
}

impl<'a> Chain<'a> {
    pub fn of(mut node: Node<'a>) -> Option<Self> {
        let mut segments = Vec::new();
        for _ in 0..2 * DEPTH {
            node = node.bare();
            let text_of = |argument: Option<Node>| argument?.constant_string();
            if node.is_member() {
                segments.push(node.last_name().to_owned());
            } else if node.is(SUBSCRIPTS) {
                segments.push(text_of(node.part(1)).unwrap_or_else(|| "[]".to_owned()));
            } else if node.is_call() {
                let name = node.callee_name();
                if let Some(module) =
                    text_of(node.arguments().next()).filter(|_| LOADERS.contains(&name))
                {
                    return Some(Self::joined(None, module_name(&module), segments));
                }
                if let Some(member) = text_of(node.arguments().nth(1)).filter(|_| name == "getattr")
                {
                    segments.push(member);
                    node = node.arguments().next()?;
                    continue;
                }
                segments.push("()".to_owned());
            } else if node.is_identifier() || node.is(&["meta_property", "this", "self"]) {
                return Some(Self::joined(Some(node.text()), node.text(), segments));
            } else if node.kind() != "await_expression" {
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

pub fn module_name(specifier: &str) -> &str {
    specifier.strip_prefix("node:").unwrap_or(specifier)
}

/// Whether the dotted `path` is one of `prefixes`, or goes on from one.
pub fn is_under(path: &str, prefixes: &[&str]) -> bool {
    let mut rests = prefixes.iter().filter_map(|prefix| path.strip_prefix(prefix));
    rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
}
