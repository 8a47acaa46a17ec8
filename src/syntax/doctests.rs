//! Examples in doc comments and docstrings, which a runner may run as tests.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;

use super::{Syntax, splice};

/// The lines of the examples, by the name of what they document. The file's own have an empty name.
pub type Doctests = BTreeMap<String, Vec<String>>;

/// The doc comment or docstring of one item, or the place where it would go.
pub struct Documentation<'a> {
    /// The names of the items that lead to the documented one, itself first.
    pub address: Vec<&'a str>,
    /// The documentation's bytes in the file, or an empty range at the place where it would go.
    pub bytes: Range<usize>,
    /// The lines of its examples, trimmed.
    pub examples: Vec<&'a str>,
    /// The text that must follow the documentation when it is put where there was none.
    pub separator: String,
    /// The text that replaces it when it is removed, since it may be its block's only statement.
    pub placeholder: &'static str,
}

impl Syntax {
    /// The examples in the file's documentation.
    pub fn doctests(&self) -> Doctests {
        let mut all = Doctests::new();
        for doc in self.docs().filter(|doc| !doc.examples.is_empty()) {
            let name = doc.address.first().copied().unwrap_or_default();
            all.entry(name.into()).or_default().extend(doc.examples.into_iter().map(String::from));
        }
        all
    }

    /// This file's text, with the donor's documentation on each item that both files have and
    /// whose examples differ.
    pub fn with_doctests_of(&self, donor: &Self) -> String {
        let mut donated: HashMap<_, VecDeque<Documentation>> = HashMap::new();
        donor.docs().for_each(|doc| donated.entry(doc.address.clone()).or_default().push_back(doc));
        let edits = self.docs().filter_map(|doc| {
            let other = donated.get_mut(&doc.address)?.pop_front()?;
            let new = donor.text().get(other.bytes).filter(|_| other.examples != doc.examples)?;
            let new = if new.is_empty() { doc.placeholder } else { new };
            let separator = if doc.bytes.is_empty() { &doc.separator } else { "" };
            Some((doc.bytes, format!("{new}{separator}")))
        });
        splice::apply(self.text(), edits)
    }

    fn docs(&self) -> impl Iterator<Item = Documentation<'_>> {
        self.root().source().filter_map(self.root().grammar().documentation)
    }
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
