//! Finds the tests in a file, and moves or removes single ones.

use std::collections::HashSet;
use std::ops::Range;

use super::statement::StatementRole;
use super::{Fingerprint, Node, Syntax, is_under, splice};

/// A name with one of these in it may be an assertion, in any test library.
const CHECKING_WORDS: &[&str] = &[
    "assert", "expect", "should", "must", "check", "verif", "ensure", "validate", "require",
    "raise", "throw", "reject", "warns", "fail", "fatal", "panic", "snapshot", "golden", "compare",
];

/// A test, as the text of its file shows it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct TestItem {
    /// The classes, modules or `describe` blocks around it, the outermost first.
    pub scope: Vec<String>,
    pub name: String,
    /// The fingerprint of everything but the name: decorators, attributes, modifiers, parameters
    /// and body.
    pub body: Fingerprint,
    /// Whether the test has anything that could be an assertion. In doubt, this is true.
    pub asserts: bool,
    /// The test's bytes in the file, including its decorators or attributes.
    pub range: Range<usize>,
}

impl TestItem {
    /// The test's text. `file` must be the file that it was found in.
    pub fn text_in<'a>(&self, file: &'a Syntax) -> Option<&'a str> {
        file.text().get(self.range.clone())
    }
}

/// A test, as a node of its file.
pub(super) struct TestNode<'a> {
    pub node: Node<'a>,
    pub scope: Vec<String>,
    /// The identifier or string that names it.
    pub title: Node<'a>,
}

impl Syntax {
    /// The tests, in the order of the file. Subtests are part of the test that runs them.
    pub fn tests(&self) -> &[TestItem] {
        self.cache.tests.get_or_init(|| {
            let helpers = checking_helpers(self.root());
            let item = |TestNode { node, scope, title }: TestNode| TestItem {
                scope,
                body: Fingerprint::without(node, |part| part == title),
                asserts: node.descendants().any(|part| part != title && may_assert(part, &helpers)),
                name: title.title(),
                range: node.bytes(),
            };
            self.test_nodes().into_iter().map(item).collect()
        })
    }

    pub(super) fn test_nodes(&self) -> Vec<TestNode<'_>> {
        let mut tests: Vec<TestNode> = Vec::new();
        let mut groups: Vec<(Node, String)> = Vec::new();
        for node in self.root().descendants().filter(|node| node.is_named()) {
            if tests.last().is_some_and(|test| test.node.contains(node)) {
                continue;
            }
            while groups.pop_if(|(group, _)| !group.contains(node)).is_some() {}
            match node.role() {
                Some(StatementRole::Group { name: Some(name), .. }) => groups.push((node, name)),
                Some(StatementRole::Test(title)) => {
                    let scope = groups.iter().map(|(_, name)| name.clone()).collect();
                    tests.push(TestNode { node, scope, title });
                }
                _ => {}
            }
        }
        tests
    }

    /// This file's text, with the donor's version of one test. `None` unless both have that test.
    pub fn with_test_from(&self, donor: &Self, scope: &[String], name: &str) -> Option<String> {
        // Of two tests with one name, the last replaces the first when the file is loaded.
        let is_it = |test: &TestNode| test.scope == scope && test.title.title() == name;
        let old = self.test_nodes().into_iter().rfind(is_it)?.node;
        let new = donor.test_nodes().into_iter().rfind(is_it)?.node;
        let indents = old.grammar().indents_blocks;
        let test = if indents { reindented(new, old.line_before()) } else { new.text().to_owned() };
        Some(splice::apply(self.text(), [(old.bytes(), test)]))
    }

    /// This file's text without these tests. Each leaves an empty statement, since a class may not
    /// be empty.
    pub fn without_tests(&self, tests: &[&TestItem]) -> String {
        let filler = self.root().grammar().empty_statement;
        splice::apply(self.text(), tests.iter().map(|it| (it.range.clone(), filler.to_owned())))
    }

    /// Whether the source imports a library that only tests use.
    pub fn imports_a_test_library(&self) -> bool {
        let libraries = [&["test", "testing"], self.root().grammar().test_libraries].concat();
        let mut imports = self.root().source().filter_map(Node::imports).flatten();
        imports.any(|import| is_under(&import.origin, &libraries))
    }
}

/// Whether the node may be an assertion, or names one of the `helpers` that assert.
pub(super) fn may_assert(node: Node, helpers: &HashSet<&str>) -> bool {
    let sounds_like_a_check = || {
        let word = node.text().to_lowercase();
        CHECKING_WORDS.iter().any(|part| word.contains(part)) || helpers.contains(node.text())
    };
    let is_word = node.is_identifier() || (node.is_leaf() && !node.is_named());
    (is_word && sounds_like_a_check()) || node.is_assertion()
}

/// The names of the file's functions that assert, by themselves or through a few others.
pub(super) fn checking_helpers(root: Node<'_>) -> HashSet<&str> {
    const ROUNDS: usize = 3;
    let functions = root.outermost(|node| node.is_function() && node.function_name().is_some());
    let functions: Vec<_> = functions.collect();
    let mut helpers = HashSet::new();
    for function in std::iter::repeat_n(&functions, ROUNDS).flatten() {
        let mut body = function.body().into_iter().flat_map(Node::descendants);
        if body.any(|node| may_assert(node, &helpers)) {
            helpers.extend(function.function_name());
        }
    }
    helpers
}

/// The node's text, with the indentation `wanted` in place of its own. Lines inside strings stay as
/// they are.
fn reindented(node: Node, wanted: &str) -> String {
    let strings: Vec<_> = node.descendants().filter(|n| n.is_string()).map(Node::bytes).collect();
    let (mut text, current) = (String::new(), node.line_before());
    let mut start = node.bytes().start;
    for line in node.text().split_inclusive('\n') {
        let in_string = strings.iter().any(|string| string.start < start && start < string.end);
        match line.strip_prefix(current) {
            Some(rest) if !text.is_empty() && !in_string => text.extend([wanted, rest]),
            _ => text.push_str(line),
        }
        start += line.len();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::super::samples::parse;

    #[test]
    fn tests_are_found_with_their_scope() {
        for (extension, text, expected) in [
            (
                "py",
                "@mark\nasync def test_a():\n  def test_inner(): pass\n@d\nclass B:\n  def test_c(s): pass\n  def d(s): pass\n@pytest.fixture\ndef test_data(): pass",
                "test_a B/test_c",
            ),
            (
                "rs",
                "fn a() {}\n#[cfg(test)] mod m { #[test] fn b() {} mod n { #[tokio::test(x)] async fn c() {} } }",
                "m/b m/n/c",
            ),
            (
                "ts",
                "describe('a', () => { it.skip(`b`, () => {}); xs.forEach(x => test.each([1])('c', f)) }); /x/.test('d')",
                "a/b a/c",
            ),
            (
                "js",
                "await test('a', async t => { await t.test('b', f) }); test.beforeEach(() => {})",
                "a",
            ),
            (
                "go",
                "func TestA(t *T) {}\nfunc TestMain(m *M) {}\nfunc Testify() {}\nfunc Example() {}\nfunc FuzzB(f *F) {}\n",
                "TestA Example FuzzB",
            ),
        ] {
            let syntax = parse(extension, text);
            let tests = syntax.tests().iter().cloned();
            let ids: Vec<_> =
                tests.map(|test| [test.scope, vec![test.name]].concat().join("/")).collect();
            assert_eq!(ids.join(" "), expected);
        }
    }

    #[test]
    fn a_body_is_all_but_the_name() {
        for (extension, plain, renamed, skipped) in [
            ("py", "def test_a(): f()", "def test_b(): f()", "@skip\ndef test_a(): f()"),
            ("rs", "#[test] fn a() {}", "#[test] fn b() {}", "#[ignore] #[test] fn a() {}"),
            ("js", "it('a', f)", "it('b', f);", "it.skip('a', f)"),
        ] {
            let body = |text| parse(extension, text).tests()[0].body;
            assert_eq!(body(plain), body(renamed));
            assert_ne!(body(plain), body(skipped));
        }
    }

    #[test]
    fn assertions_are_recognised_generously() {
        for (extension, text, expected) in [
            ("py", "def test_checks(): f('assert') # assert", false),
            ("py", "def test_a():\n  with pytest.raises(E): f()", true),
            ("py", "def a(): b()\ndef b(): assert f()\ndef test_a(): a()", true),
            ("rs", "#[test] fn a() { println!(\"{}\", f()); }", false),
            ("rs", "#[test] fn a() -> R { f()?; Ok(()) }", true),
            ("js", "it('should work', () => { f() })", false),
            ("js", "test('a', t => { t.is(f(), 1) })", true),
            ("go", "func TestA(t *T) { t.Parallel(); t.Log(f()) }", false),
            ("go", "func TestA(t *T) { same(t, f(), 1) }", true),
            ("go", "func Example() {\nf()\n// Output: 1\n}", true),
        ] {
            assert_eq!(parse(extension, text).tests()[0].asserts, expected, "{text}");
        }
    }

    #[test]
    fn a_test_moves_into_a_file_that_is_indented_differently() {
        let host = parse("py", "class A:\n    def test_a(s):\n        new()\n    x = 1\n");
        let donor = parse("py", "class A:\n  @d\n  def test_a(s):\n    old('''\n  a''')\n");
        assert_eq!(
            host.with_test_from(&donor, &["A".to_owned()], "test_a").unwrap(),
            "class A:\n    @d\n    def test_a(s):\n      old('''\n  a''')\n    x = 1\n"
        );
        assert_eq!(host.with_test_from(&donor, &[], "test_a"), None);
    }
}
