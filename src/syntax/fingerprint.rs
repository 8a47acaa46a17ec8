//! Fingerprints, which identify code regardless of its comments and of what a formatter changes.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{ImportedName, Node, Syntax};

/// A hash that is equal for code that differs only in layout. It is comparable only within one
/// build of Karajan, so it is never stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Fingerprint(u64);

/// The way in which a node counts in a fingerprint.
pub enum Shape<'a> {
    /// Neither the node nor its children count.
    Ignored,
    /// Only the node's children count.
    Transparent,
    /// The node's children count, bracketed under this name.
    Branch(&'static str),
    /// This text counts, in place of the node and its children.
    Token(Cow<'a, str>),
    /// This text counts, joined with that of the pieces next to it: a part of a string.
    Piece(String),
}

impl<'a> Shape<'a> {
    /// The shape of a node that no formatter changes. Parentheses and separators are ignored, since
    /// the tree already says what they say.
    pub fn usual(node: Node<'a>) -> Self {
        match node.token() {
            _ if node.is_comment() => Self::Ignored,
            "(" | ")" | "," | ";" => Self::Ignored,
            _ if node.is_parenthesized() || node.parent().is_none() => Self::Transparent,
            _ if !node.is_named() && node.text().trim().is_empty() => Self::Ignored,
            _ if node.is_leaf() && !node.is_block() => Self::verbatim(node),
            _ => Self::Branch(node.kind()),
        }
    }

    /// The shape of a node whose exact text counts.
    pub fn verbatim(node: Node<'a>) -> Self {
        Self::Token(node.text().into())
    }

    /// The shape of a number. It is the same for `1.`, `1.0` and `1.00`, for `.5` and `0.5`, and
    /// for `1E+3` and `1e3`.
    pub fn number(node: Node<'a>) -> Self {
        let text = node.text().to_lowercase().replace('_', "");
        let is_float = !text.starts_with("0x") && text.contains(['.', 'e']);
        let float = text.parse::<f64>().ok().filter(|_| is_float);
        Self::Token(float.map_or(text, |value| format!("{value:?}")).into())
    }
}

/// A string's content, spelt the same whichever quotes surround it.
pub fn unescape_quotes(content: &str) -> String {
    let runs = content.split("\\\\").map(|run| run.replace("\\'", "'").replace("\\\"", "\""));
    runs.collect::<Vec<_>>().join("\\\\")
}

impl<'a> Node<'a> {
    fn shape(self) -> Shape<'a> {
        match self {
            _ if self.is_verbatim() => Shape::verbatim(self),
            _ if self.is_always_ignored() => Shape::Ignored,
            _ if self.is_transparent() => Shape::Transparent,
            _ => (self.grammar().shape)(self),
        }
    }

    /// Whether the node adds nothing to a fingerprint.
    pub fn is_ignored(self) -> bool {
        matches!(self.shape(), Shape::Ignored)
    }
}

impl Syntax {
    /// The fingerprint of the whole file.
    pub fn fingerprint(&self) -> Fingerprint {
        *self.cache.fingerprint.get_or_init(|| Fingerprint::of_all([self.root()]))
    }

    /// The fingerprint of the file without its inline tests.
    pub fn source_fingerprint(&self) -> Fingerprint {
        let compute = || Fingerprint::without(self.root(), Node::is_inline_test);
        *self.cache.source_fingerprint.get_or_init(compute)
    }

    /// Whether the file has anything but comments, docstrings and inline tests.
    pub fn has_source(&self) -> bool {
        self.source_fingerprint() != Fingerprint::of_all([])
    }
}

impl Fingerprint {
    /// The fingerprint of these nodes, one after the other.
    pub fn of_all<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Self {
        let mut writer = FingerprintWriter::default();
        nodes.into_iter().for_each(|node| writer.write(node, |_| false));
        writer.finish()
    }

    /// The fingerprint of a node, less the nodes in it that are `left_out`.
    pub(super) fn without<'a>(node: Node<'a>, left_out: impl Fn(Node<'a>) -> bool) -> Self {
        let mut writer = FingerprintWriter::default();
        writer.write(node, left_out);
        writer.finish()
    }
}

/// The state of a fingerprint while it is computed.
#[derive(Default)]
struct FingerprintWriter {
    hasher: DefaultHasher,
    /// The latest run of imports, held back so that their order and grouping do not count.
    imports: BTreeSet<ImportedName>,
    /// The latest run of [`Shape::Piece`] texts, joined.
    pieces: String,
}

impl FingerprintWriter {
    /// Adds a node. It keeps a stack of its own, since code may be nested too deeply to recurse.
    fn write<'a>(&mut self, top: Node<'a>, left_out: impl Fn(Node<'a>) -> bool) {
        // Each open node's remaining children, its last byte, and whether it opened a bracket.
        let mut open = Vec::new();
        let (mut next, mut position) = (Some(top), top.bytes().start);
        loop {
            if let Some(node) = next {
                self.gap(top.file_text().get(position..node.bytes().start));
                position = node.bytes().end;
                if !left_out(node)
                    && let Some(bracket) = self.enter(node)
                {
                    position = node.bytes().start;
                    open.push((node.children(), node.bytes().end, bracket));
                }
            } else if let Some((_, end, bracket)) = open.pop() {
                self.gap(top.file_text().get(position..end));
                position = end;
                if bracket {
                    self.emit(b')', "");
                }
            }
            let Some((children, ..)) = open.last_mut() else { return };
            next = children.next();
        }
    }

    /// Adds what the node itself counts for. Returns `Some` if its children are to follow, with
    /// whether a bracket was opened for them.
    fn enter(&mut self, node: Node) -> Option<bool> {
        if let Some(imports) = node.imports() {
            self.imports.extend(imports);
            return None;
        }
        match node.shape() {
            Shape::Ignored => {}
            Shape::Token(text) => self.emit(b't', &text),
            Shape::Piece(text) => self.pieces.push_str(&text),
            Shape::Transparent => return Some(false),
            Shape::Branch(name) => {
                self.emit(b'(', name);
                return Some(true);
            }
        }
        None
    }

    /// Adds the text between two nodes. The grammars have no node for some text, such as what they
    /// skip after an error.
    fn gap(&mut self, text: Option<&str>) {
        let is_layout = |c: char| c.is_whitespace() || matches!(c, '\\' | '\u{feff}');
        let text = text.unwrap_or_default().trim_matches(is_layout);
        if !text.is_empty() {
            self.emit(b't', text);
        }
    }

    /// Hashes a text, after whatever was held back. The tag keeps a token apart from a bracket of
    /// the same text.
    fn emit(&mut self, tag: u8, text: &str) {
        if !self.imports.is_empty() || !self.pieces.is_empty() {
            let held = (std::mem::take(&mut self.imports), std::mem::take(&mut self.pieces));
            (b'h', held).hash(&mut self.hasher);
        }
        (tag, text).hash(&mut self.hasher);
    }

    fn finish(mut self) -> Fingerprint {
        self.emit(b'.', "");
        Fingerprint(self.hasher.finish())
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::parse;

    #[test]
    #[expect(clippy::too_many_lines, reason = "a table of cases")]
    fn formatting_does_not_count() {
        for (extension, before, after) in [
            (
                "py",
                "def f(a,b):\n  '''Doc.'''\n  return (a,b) # x",
                "def f(\n    a,\n    b,\n):\n    return a, b",
            ),
            ("py", "x = U'it\\'s'; y = 0XAB + 1. + .5", "x = \"it's\"\ny = 0xAB + 1.0 + 0.5"),
            ("py", "x = ('a' 'b') + \\\n f'{a+b!r:>3}'", "x = \"ab\" + f\"{a + b!r:>3}\""),
            (
                "py",
                "import b, a\nfrom c import e\nfrom c import d",
                "import a\nimport b\nfrom c import (d, e,)",
            ),
            (
                "py",
                "class A():\n  pass\nfor (a, b) in c: del (a)",
                "class A:\n  'Doc.'\nfor a, b in c:\n  del a",
            ),
            (
                "js",
                "f(x => ({'a': 1.50, b: new B}), 'it\\'s')",
                "f((x) => ({ a: 1.5, b: new B() }), \"it's\",);",
            ),
            (
                "js",
                "import {b, a} from 'x'\nimport c from 'c'",
                "import c from \"c\";\nimport { a, b } from \"x\";",
            ),
            (
                "ts",
                "type A = {a: 1, b: 2} | B; f(x => x)",
                "type A =\n | { a: 1; b: 2 }\n | B;\nf((x) => x);",
            ),
            ("tsx", "x = <p>a b <i/></p>", "x = (\n<p>\n a\n b{\" \"}\n <i />\n</p>\n);"),
            (
                "rs",
                "use b::{d, c};\nuse a;\nmod z;\nmod y;",
                "use a;\nuse b::c;\nuse b::d;\nmod y;\nmod z;",
            ),
            (
                "rs",
                "fn f() { match a { 1 => { g(|x| { x }) } _ => { return } } }",
                "/// Doc.\nfn f() { match a { 1 => g(|x| x), _ => return, } }",
            ),
            (
                "rs",
                "fn f() { assert!(a.all(|x| x), 1); if a { return } }",
                "fn f() { assert!(a.all(|x| { x }), 1,); if a { return; } }",
            ),
            (
                "go",
                "package a\nimport \"b\"\nimport \"a\"\nfunc f() (int) { if (a) { g(); }; return 0XA }",
                "package a\nimport (\n\"a\"\n\"b\"\n)\n// Doc.\nfunc f() int {\nif a {\ng()\n}\nreturn 0xA\n}\n",
            ),
        ] {
            let (old, new) = (parse(extension, before), parse(extension, after));
            assert_eq!(old.fingerprint(), new.fingerprint(), "{before}");
        }
    }

    #[test]
    fn meaning_counts() {
        for (extension, before, after) in [
            ("py", "if a:\n  b\n  c", "if a:\n  b\nc"),
            ("py", "x = (a + b) * c", "x = a + b * c"),
            ("py", "x = (1,)", "x = (1)"),
            ("py", "(x,) = y", "(x) = y"),
            ("py", "x[1,]", "x[1]"),
            ("py", "assert a, b", "assert (a, b)"),
            ("py", "x = 'a b'", "x = 'a  b'"),
            ("py", "x = 'a'", "x = b'a'"),
            ("py", "x = '\\n'", "x = r'\\n'"),
            ("py", "x = f'{a:.2f}'", "x = f'{a:.3f}'"),
            ("py", "x = 1", "x = 1.0"),
            ("py", "from a import f\nfrom b import g", "from b import f\nfrom a import g"),
            ("js", "x = [1,,2]", "x = [1,2]"),
            ("js", "function f() { return 1 }", "function f() { return\n1 }"),
            ("js", "x = `a ${b}`", "x = `a  ${b}`"),
            ("js", "/** @jest-environment node */", "/** @jest-environment jsdom */"),
            ("rs", "fn f() { g() }", "fn f() { g(); }"),
            ("rs", "const A: B = vec![1; 2];", "const A: B = vec![1, 2];"),
            ("rs", "const A: B = m!((1 + 2) * 3);", "const A: B = m!(1 + 2 * 3);"),
            ("rs", "use a::b;", "#[cfg(unix)] pub use a::b;"),
            ("go", "package a", "//go:build never\npackage a"),
            ("go", "func f() { for a(); ; {} }", "func f() { for ; a(); {} }"),
            (
                "go",
                "func Example() {\nf()\n// Output:\n// 1\n}",
                "func Example() {\nf()\n// Output:\n// 2\n}",
            ),
        ] {
            let (old, new) = (parse(extension, before), parse(extension, after));
            assert_ne!(old.fingerprint(), new.fingerprint(), "{before}");
        }
    }
}
