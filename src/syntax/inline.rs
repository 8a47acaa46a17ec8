//! Tests that live inside a source file, and moving them from one version of it to another.

use std::collections::HashMap;

use super::{Fingerprint, Node, Syntax, splice};

impl Syntax {
    /// The outermost node of each inline test.
    pub(super) fn inline_tests(&self) -> Vec<Node<'_>> {
        self.root().outermost(Node::is_inline_test).collect()
    }

    /// The fingerprint of the inline tests, or `None` if the file has none.
    pub fn inline_tests_fingerprint(&self) -> Option<Fingerprint> {
        *self.cache.inline_tests_fingerprint.get_or_init(|| {
            Some(self.inline_tests()).filter(|tests| !tests.is_empty()).map(Fingerprint::of_all)
        })
    }

    /// The names of the modules that exist only under test, and whose code is in another file.
    pub fn test_modules(&self) -> Vec<&str> {
        let modules = self.inline_tests().into_iter().filter(|it| it.is_namespace());
        modules.filter(|it| it.body().is_none()).filter_map(Node::name).map(Node::text).collect()
    }

    /// This file's text, with the donor's inline tests in place of its own. Tests inside a module
    /// or `impl` that only the donor has are left out.
    pub fn with_inline_tests_of(&self, donor: &Self) -> String {
        let mut unmatched: HashMap<_, Vec<Node>> = HashMap::new();
        for test in self.inline_tests().into_iter().rev() {
            unmatched.entry(key(test)).or_default().push(test);
        }
        let mut lists = HashMap::new();
        for list in self.root().source().filter(|it| *it == self.root() || it.is_item_list()) {
            lists.entry(address(list)).or_insert(list);
        }
        let mut edits = Vec::new();
        for test in donor.inline_tests() {
            let key = key(test);
            if let Some(counterpart) = unmatched.get_mut(&key).and_then(Vec::pop) {
                edits.push((counterpart.bytes(), test.text().to_owned()));
            } else if let Some(&list) = lists.get(&key.0) {
                let offset = place_for(test, list);
                edits.push((offset..offset, format!("\n{}\n", test.text())));
            }
        }
        edits.extend(unmatched.into_values().flatten().map(|test| (test.bytes(), String::new())));
        splice::apply(self.text(), edits)
    }
}

/// The key by which an inline test is matched with its counterpart in another version of the file.
fn key(test: Node<'_>) -> (Vec<Fingerprint>, &'static str, &str) {
    (test.parent().map(address).unwrap_or_default(), test.kind(), test.name_text())
}

/// The modules and `impl` blocks that lead to a list of items.
fn address(list: Node) -> Vec<Fingerprint> {
    let names = |owner: Node| {
        Fingerprint::of_all(owner.children().filter(|it| it.is_name() || it.is_namespace_name()))
    };
    list.ancestors().filter(|node| node.body().is_some()).map(names).collect()
}

/// The offset for a new test in a list of items. It goes last, unless it is captured as `@early`.
fn place_for(test: Node, list: Node) -> usize {
    let brace =
        list.descendants().next_back().filter(|it| it.token() == "}" && it.parent() == Some(list));
    let end = brace.map_or(list.file_text().len(), |brace| brace.bytes().start);
    let is_early = test.is_early() || test.children().any(Node::is_early);
    let first = is_early.then(|| list.parts().find(|item| !item.is_header())).flatten();
    first.map_or(end, |item| item.bytes().start)
}

#[cfg(test)]
mod tests {
    use super::super::samples::parse;

    #[test]
    fn source_and_inline_tests_are_told_apart() {
        let file = |source, test| {
            parse(
                "rs",
                &format!(
                    "fn f() {{ {source} }}\n#[cfg(all(test, unix))] mod t {{ fn g() {{ {test} }} }}"
                ),
            )
        };
        let (old, new_source, new_test) = (file(1, 1), file(2, 1), file(1, 2));
        assert_ne!(old.source_fingerprint(), new_source.source_fingerprint());
        assert_eq!(old.source_fingerprint(), new_test.source_fingerprint());
        assert_eq!(old.inline_tests_fingerprint(), new_source.inline_tests_fingerprint());
        assert_ne!(old.inline_tests_fingerprint(), new_test.inline_tests_fingerprint());
        let bare = parse("rs", "fn f() { 1 }");
        assert_eq!(bare.source_fingerprint(), old.source_fingerprint());
        assert_eq!(bare.inline_tests_fingerprint(), None);
    }

    #[test]
    fn modules_of_tests_in_other_files_are_named() {
        let file = parse(
            "rs",
            "mod a; #[cfg(test)] mod b; #[cfg(test)] mod c {} #[cfg(not(test))] mod d;",
        );
        assert_eq!(file.test_modules(), ["b"]);
    }

    #[test]
    fn inline_tests_move_to_their_place_in_other_source() {
        for (extension, host, donor, expected) in [
            ("rs", "fn old() {}\n/// Doc.\n#[test] fn a() {}", "fn new() {}", "fn old() {}"),
            (
                "rs",
                "fn old() {} // end",
                "fn new() {} #[test] fn a() {}",
                "fn old() {} #[test] fn a() {}",
            ),
            (
                "rs",
                "#[cfg(test)] mod t { fn a() {} } fn old() {}",
                "#[cfg(test)] mod t { fn b() {} }",
                "#[cfg(test)] mod t { fn b() {} } fn old() {}",
            ),
            (
                "rs",
                "mod m { fn old() {} }",
                "pub mod m { #[test] fn a() {} } mod n { #[test] fn b() {} }",
                "mod m { fn old() {} #[test] fn a() {} }",
            ),
            (
                "rs",
                "impl A { fn old() {} }",
                "impl A { #[cfg(test)] fn a() {} }",
                "impl A { fn old() {} #[cfg(test)] fn a() {} }",
            ),
            (
                "rs",
                "#![no_std] fn old() {}",
                "#[cfg(test)] #[macro_use] mod m;",
                "#![no_std] #[cfg(test)] #[macro_use] mod m; fn old() {}",
            ),
            (
                "js",
                "old()",
                "if (import.meta.vitest) { it('a', f) }",
                "old(); if (import.meta.vitest) { it('a', f) }",
            ),
        ] {
            let text = parse(extension, host).with_inline_tests_of(&parse(extension, donor));
            assert_eq!(
                parse(extension, &text).fingerprint(),
                parse(extension, expected).fingerprint(),
                "{text}"
            );
        }
    }
}
