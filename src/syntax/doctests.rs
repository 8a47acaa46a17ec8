//! Examples in doc comments and docstrings, which a runner may run as tests.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::splice;
use super::tree::Node;

/// The lines of the examples, by the name of what they document. The file's own have an empty name.
pub type Doctests = BTreeMap<String, Vec<String>>;

/// The doc comment or docstring of one item, or the place where it would go.
pub struct Documentation<'a> {
    /// The names of the items that lead to the documented one, itself first.
    pub address: Vec<&'a str>,
    /// Where it is in the file. If there is none, an empty range at the place where it would go.
    pub bytes: Range<usize>,
    /// The lines of its examples, trimmed.
    pub examples: Vec<&'a str>,
    /// What must follow it when it is put where there was none.
    pub separator: String,
    /// What takes its place when it is removed, if it may be the only statement of its block.
    pub placeholder: &'static str,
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
    let mut donated: HashMap<_, Vec<Documentation>> = HashMap::new();
    for doc in docs(donor).into_iter().rev() {
        donated.entry(doc.address.clone()).or_default().push(doc);
    }
    let edit = |doc: Documentation<'a>| {
        let other =
            donated.get_mut(&doc.address)?.pop().filter(|it| it.examples != doc.examples)?;
        let new = match donor.file_text().get(other.bytes)? {
            "" => doc.placeholder,
            new => new,
        };
        let separator = if doc.bytes.is_empty() { &doc.separator } else { "" };
        Some((doc.bytes, format!("{new}{separator}")))
    };
    splice::apply(host.file_text(), docs(host).into_iter().filter_map(edit))
}

fn docs(root: Node<'_>) -> Vec<Documentation<'_>> {
    root.source().filter_map(root.grammar().documentation).collect()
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
