//! Examples in Rust's doc comments and Python's docstrings, which a runner may run as tests.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::languages::Language;
use super::splice;
use super::tree::Node;

/// The lines of the examples, by the name of what they document. The file's own have an empty name.
pub type Doctests = BTreeMap<String, Vec<String>>;

struct Doc<'a> {
    /// The items that lead to the documented one, itself first.
    address: Vec<&'a str>,
    /// Empty, at the place where it would go, if there is none.
    bytes: Range<usize>,
    examples: Vec<&'a str>,
    /// What must follow it when it is put where there was none.
    separator: String,
}

pub fn of(root: Node) -> Doctests {
    let mut all = Doctests::new();
    for doc in docs(root).into_iter().filter(|doc| !doc.examples.is_empty()) {
        let name = doc.address.first().copied().unwrap_or_default();
        all.entry(name.into()).or_default().extend(doc.examples.into_iter().map(String::from));
    }
    all
}

/// The host, with the donor's docs on each item that both have and whose examples differ.
pub fn transplant<'a>(host: Node<'a>, donor: Node<'a>) -> String {
    let mut donated: HashMap<_, Vec<Doc>> = HashMap::new();
    for doc in docs(donor).into_iter().rev() {
        donated.entry(doc.address.clone()).or_default().push(doc);
    }
    let edit = |doc: Doc<'a>| {
        let other =
            donated.get_mut(&doc.address)?.pop().filter(|it| it.examples != doc.examples)?;
        let new = match donor.file_text().get(other.bytes)? {
            // The docstring may be its block's only statement.
            "" if host.language() == Language::Python => "\"\"",
            new => new,
        };
        let separator = if doc.bytes.is_empty() { &doc.separator } else { "" };
        Some((doc.bytes, format!("{new}{separator}")))
    };
    splice::apply(host.file_text(), docs(host).into_iter().filter_map(edit))
}

fn docs(root: Node<'_>) -> Vec<Doc<'_>> {
    let read = match root.language() {
        Language::Rust => doc_comment,
        Language::Python => docstring,
        _ => return Vec::new(),
    };
    root.source().filter_map(read).collect()
}

fn address(owner: Node<'_>) -> Vec<&str> {
    let items = std::iter::once(owner).chain(owner.ancestors());
    items.filter_map(|item| item.field("name").or(item.field("type"))).map(Node::text).collect()
}

fn doc_comment(owner: Node<'_>) -> Option<Doc<'_>> {
    let marker = match owner.kind() {
        "source_file" => "//!",
        "attribute_item" | "inner_attribute_item" => return None,
        kind if kind.ends_with("_item") || kind == "macro_definition" => "///",
        _ => return None,
    };
    let lines: Vec<Node> =
        owner.children().filter(|it| it.is_comment() && it.text().starts_with(marker)).collect();
    let mut is_inside = false;
    let examples = lines.iter().filter_map(|line| {
        let line = line.text().strip_prefix(marker)?.trim();
        let is_fence = line.starts_with("```");
        is_inside ^= is_fence;
        (is_inside || is_fence).then_some(line).filter(|line| !line.is_empty())
    });
    let start = lines.first().map_or(owner.bytes().start, |line| line.bytes().start);
    Some(Doc {
        address: address(owner),
        bytes: start..lines.last().map_or(start, |line| line.bytes().end),
        examples: examples.collect(),
        separator: String::new(),
    })
}

fn docstring(owner: Node<'_>) -> Option<Doc<'_>> {
    let body = match owner.kind() {
        "module" => owner,
        "function_definition" | "class_definition" => owner.field("body")?,
        _ => return None,
    };
    let first = body.children().find(|it| !it.is_comment())?;
    let text = if first.is_prose() { first.text() } else { "" };
    let mut is_inside = false;
    let examples = text.lines().map(|line| line.trim().trim_matches(['"', '\''])).filter(|line| {
        is_inside = line.starts_with(">>>") || (is_inside && !line.is_empty());
        is_inside
    });
    let start = first.bytes().start;
    let indentation = first.line_before();
    let is_own_line = indentation.trim().is_empty();
    Some(Doc {
        address: address(owner),
        bytes: start..start + text.len(),
        examples: examples.collect(),
        separator: if is_own_line { format!("\n{indentation}") } else { "; ".into() },
    })
}

#[cfg(test)]
mod tests {
    use super::super::samples::parse;

    #[test]
    fn examples_move_between_versions_and_the_code_stays() {
        for (extension, bare, documented, moved) in [
            (
                "rs",
                "impl A { pub fn f() { 1 } }",
                "impl A { /// F.\n/// ```\n/// f()\n/// ```\npub fn f() { 2 } }",
                "impl A { /// F.\n/// ```\n/// f()\n/// ```\npub fn f() { 1 } }",
            ),
            (
                "py",
                "def f():\n  return 1",
                "def f():\n  '''F.\n  >>> f()\n  2\n  '''\n  return 2",
                "def f():\n  '''F.\n  >>> f()\n  2\n  '''\n  return 1",
            ),
        ] {
            let (bare, documented) = (parse(extension, bare), parse(extension, documented));
            assert_eq!(bare.with_doctests_of(&documented), moved);
            assert_eq!(Vec::from_iter(documented.doctests().into_keys()), ["f"]);
            let stripped = parse(extension, &documented.with_doctests_of(&bare));
            assert!(stripped.doctests().is_empty());
            assert_eq!(stripped.fingerprint(), documented.fingerprint());
        }
    }
}
