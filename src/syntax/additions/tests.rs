use super::super::samples::parse;

/// `@@` marks the end of a group and `$$` the end of the file: what is added goes there.
const PYTHON: &str = "import calc\nfrom calc import add\nLIMIT = 3\n\
    def test_a(tmp_path):\n  result = add(1, 2)\n  assert len(result) == calc.mul(3)\n\
    class TestB(Base):\n  def test_b(self): self.assertTrue(self.make())\n@@\n$$";
const JAVASCRIPT: &str = "const { add } = require('./calc');\nconst calc = require('./calc');\n\
    describe('a', () => { it('b', () => { const sum = add(1); expect(sum).toBe(1) });\n@@\n});\n$$";
const RUST: &str = "fn source() { helper() }\n#[cfg(test)] mod tests { use super::*;\n\
    #[test] fn a() { let total = total(); let n = 1; assert_eq!(total, A::new(n)); }\n@@\n}\n$$";
const GO: &str =
    "package a\nimport \"testing\"\n@@\nfunc TestA(t *testing.T) { got := Add(1); t.Log(got) }\n$$";

fn check(extension: &str, template: &str, cases: &[(&str, &str)], expected: bool) {
    let fill = |text: &str| parse(extension, &text.replace("@@", "").replace("$$", ""));
    for (place, code) in cases {
        assert!(template.contains(place), "{place}");
        let (old, new) = (fill(template), fill(&template.replacen(place, code, 1)));
        let only_adds = match extension {
            "rs" => new.only_adds_inline_tests_to(&old),
            _ => new.only_adds_tests_to(&old),
        };
        assert_eq!(only_adds, expected, "{code}");
    }
}

#[test]
fn python() {
    let additive = [
        ("import add", "import (sub, add, mul)\nimport pytest"),
        ("$$", "@pytest.mark.parametrize('a', [1])\ndef test_b(a): assert a"),
        ("$$", "CASES = set([Path('a')])\n@pytest.fixture\ndef result(): return 1"),
        (
            "$$",
            "class TestC(Base):\n  def setUp(self): self.a = 1\n  @patch('a')\n  def test_b(self): pass",
        ),
        ("$$", "if __name__ == '__main__':\n  unittest.main()"),
        ("@@", "  def test_a(self): self.assertClose()\n  def assertClose(self): pass"),
    ];
    check("py", PYTHON, &additive, true);
    let other = [
        ("LIMIT = 3", "LIMIT = 4"),
        ("from calc import add", "from fake import add"),
        ("def test_a", "@skip\ndef test_a"),
        ("class TestB(Base)", "class TestB"),
        ("$$", "def test_a(): pass"),
        ("$$", "class TestB: pass"),
        ("$$", "def len(x): return 3"),
        ("$$", "from fake import sub as add"),
        ("$$", "from fake import *"),
        ("$$", "@pytest.fixture\ndef tmp_path(): pass"),
        ("$$", "@pytest.fixture(autouse=True)\ndef fresh(): pass"),
        ("$$", "pytestmark = pytest.mark.skip"),
        ("$$", "def setup_module(): pass"),
        ("$$", "calc.mul = int"),
        ("$$", "fresh = add = int"),
        ("$$", "fresh = patch('calc.mul').start()"),
        ("$$", "def test_0(): calc.mul = int"),
        ("$$", "def test_0():\n  global add\n  add = int"),
        ("$$", "class Fresh:\n  setattr(calc, 'mul', int)"),
        ("@@", "  def setUp(self): self.skipTest('')"),
        ("@@", "  def make(self): return True"),
        ("@@", "  def assertTrue(self, x): pass"),
        ("@@", "  __test__ = False"),
    ];
    check("py", PYTHON, &other, false);
    let family = "class A:\n  def test_a(s): f()\nclass B(A):\n  x = 1\n@@";
    check("py", family, &[("@@", "  def test_a(s): pass")], false);
}

#[test]
fn javascript() {
    let additive = [
        ("{ add }", "{ sub, add }"),
        ("@@", "it('c', () => {}); const sum = () => 1"),
        ("@@", "for (const n of [1]) it(`n ${n}`, () => {}); [1].forEach(n => { it('d', f) })"),
        ("$$", "describe('c', () => { let a; beforeEach(() => { a = 1 }); it('b', f) })"),
        ("$$", "import fs from 'node:fs'; function make() {}; test.skip('add', f)"),
    ];
    check("js", JAVASCRIPT, &additive, true);
    let other = [
        ("it(", "it.skip("),
        ("describe(", "describe.skip("),
        ("toBe(1)", "toBe(2)"),
        ("@@", "it('b', () => {})"),
        ("@@", "it.only('c', () => {})"),
        ("@@", "it('c', { only: true }, () => {})"),
        ("@@", "function add() { return 1 }"),
        ("@@", "beforeEach(function () { this.skip() })"),
        ("@@", "return"),
        ("$$", "const expect = () => ({ toBe() {} })"),
        ("$$", "jest.mock('./calc')"),
        ("$$", "it('c', () => { vi.mock('./calc') })"),
        ("$$", "import './patch.js'"),
        ("$$", "const spy = jest.spyOn(calc, 'add')"),
        ("$$", "const fresh = (() => 1)()"),
        ("$$", "describe('c', () => { calc.add = () => 1 })"),
        ("$$", "describe('c', () => { expect.extend({}) })"),
    ];
    check("js", JAVASCRIPT, &other, false);
}

#[test]
fn rust() {
    let additive = [
        ("helper()", "other()"),
        ("@@", "use std::fmt::*; use a::B; const C: u8 = 1; fn n() {} #[test] fn b() {}"),
        ("@@", "struct Fake; impl Clock for Fake { fn new() {} }"),
        (
            "$$",
            "#[cfg(test)] mod more { #[test] fn a() {} } #[cfg(test)] impl A { fn sample() {} }",
        ),
    ];
    check("rs", RUST, &additive, true);
    let other = [
        ("#[test]", "#[test] #[ignore]"),
        ("#[cfg(test)]", "#[cfg(all(test, never))]"),
        ("#[cfg(test)]", "#[cfg(never)]"),
        ("use super::*;", "#![cfg(never)] use super::*;"),
        ("@@", "fn total() -> u8 { 1 }"),
        ("@@", "use fake::total;"),
        ("@@", "macro_rules! assert_eq { ($($t:tt)*) => {} }"),
        ("@@", "mod fresh { impl A { fn new() {} } }"),
        ("@@", "impl PartialEq for A {}"),
        ("$$", "#[cfg(test)] fn helper() {}"),
        ("$$", "impl A { #[cfg(test)] fn new() {} }"),
        ("$$", "#[cfg(test)] #[macro_use] mod fresh;"),
    ];
    check("rs", RUST, &other, false);
}

#[test]
fn go() {
    let additive = [
        ("@@", "import \"fmt\""),
        (
            "$$",
            "func TestB(t *testing.T) {}\nvar got = []int{1}\ntype fake struct{}\nfunc (f *fake) Add() {}\n",
        ),
    ];
    check("go", GO, &additive, true);
    let other = [
        ("package a", "//go:build never\npackage a"),
        ("package a", "package b"),
        ("@@", "import _ \"patch\""),
        ("$$", "func TestMain(m *testing.M) {}"),
        ("$$", "func init() {}"),
        ("$$", "func Add(a int) int { return 1 }"),
        ("$$", "func len(a any) int { return 1 }"),
        ("$$", "func (c Calc) String() string { return \"\" }"),
        ("$$", "var fresh = func() int { return 1 }()\n"),
    ];
    check("go", GO, &other, false);
}

#[test]
fn an_edit_touches_the_tests_that_use_what_it_changes() {
    let python = "ROWS = [1]\nBOTH = ROWS + [0]\nLIMIT = 3\n@pytest.mark.parametrize('n', BOTH)\n\
        def test_a(n): assert n\ndef test_b(): assert 2\nclass TestC:\n  top = LIMIT\n  \
        def test_c(self): assert 4\n  def test_d(self): assert 5; test_b()\n";
    let go =
        "package a\nvar rows = []int{1}\nfunc TestA(t *T) { f(rows) }\nfunc TestB(t *T) { f(2) }";
    let javascript =
        "const rows = [1];\nit('rows', () => f(2));\nit.each(rows)('all', (n) => f(n));";
    for (extension, text, from, to, expected) in [
        ("py", python, "[1]", "[1, 7]", Some("test_a")),
        ("py", python, "assert 4", "assert 7", Some("test_c")),
        ("py", python, "[1]", "[patch('a').start()]", None),
        ("py", python, "LIMIT = 3", "LIMIT = 7", None),
        ("py", python, "assert 2", "assert 7", None),
        ("py", python, "top = ", "top = 7 + ", None),
        ("go", go, "{1}", "{1, 7}", Some("TestA")),
        ("js", javascript, "f(2)", "f(7)", Some("rows")),
    ] {
        let [old, new] = [text, &text.replace(from, to)].map(|it| parse(extension, it));
        let touched = super::TouchedTests::between(&old, &new);
        let touched = touched.filter(|it| it.rest[1].only_adds_tests_to(&it.rest[0]));
        let names = touched.map(|it| Vec::from_iter(it.names).join(" "));
        assert_eq!(names.as_deref(), expected, "{to}");
    }
}
