//! Tests that the work on a file grows with the file and no faster.

use super::Syntax;
use super::samples::{every_line, parse};
use super::tree::VISITS;

/// An extension, and a file in which the part between the two `@` repeats, with its number for `$`.
const FILES: &[(&str, &str)] = &[
    ("py", "import a\nclass B: pass\n@class A$(B):\n  def test_$(s): s.assertEqual(a.f($), 1)\n@"),
    (
        "py",
        "class A:\n@  n$: int = 1\n  def test_$(s, a: int) -> int:\n    '>>> f()'\n    return a.b + $\n@",
    ),
    ("py", "from typing import List\n@from m import A$\nL$ = List[A$]\nV$ = VERSION\n@"),
    ("py", "def f():\n  return g([@{'a': $}, @], @a$=1, @)"),
    ("js", "describe('a', () => {\n@it('$', () => { expect(f($)).toBe(1) })\n@})"),
    ("ts", "@import { A$ } from 'a'\nexport function f$(a: A$): A$ { return { a, b: $ } }\n@"),
    ("js", "export default { @a$: f($), b$() { return 1 }, @ }"),
    ("rs", "@struct A$ { a: u8 }\nfn f$() -> A$ { g($) }\n#[test] fn t$() { assert!(f$()) }\n@"),
    (
        "rs",
        "impl A { @/// F.\nfn f$() -> u8 { $ }\n@ }\n#[cfg(test)] mod t { @#[test] fn t$() {}\n@ }",
    ),
    ("rs", "fn f(a: u8) -> u8 { m!(@$, @); match a { @$ => { g($) }, @ } }"),
    (
        "go",
        "package a\n@// $\n@\n@type A$ int\nfunc f$() A$ { return g($) }\nfunc Test$(t *testing.T) { t.Skip() }\n@",
    ),
    ("go", "package a\nfunc f() {\n@// $\n@@if a > $ { b = []int{$} }\n@}\n"),
    ("js", "x = @a.f($, () => $) + b + c + d + e + @1"),
    ("py", "def test_a(): return a@.f(b=$)@"),
    ("rs", "@#[test_case($)]\n@fn t() -> u8 { a@.f($)?@ }"),
    ("py", "usefixtures(@'$', @)\nx = (@'$' @)\ndel @a$, @b"),
    ("js", "function f(@a$, @) { g(@() => $, @{ @only: $, @}) }"),
];

type Question = fn(&Syntax, &Syntax);

const QUESTIONS: &[(&str, Question)] = &[
    ("parsing", |_, new| drop(Syntax::parse(new.root().grammar(), new.text().into()))),
    ("fingerprints", |_, new| _ = (new.fingerprint(), new.source_fingerprint())),
    ("tests", |_, new| _ = (new.tests(), new.reaches_other_tests())),
    ("additions", |old, new| _ = (new.only_adds_tests_to(old), new.only_adds_tests_to(new))),
    ("inline additions", |old, new| _ = new.only_adds_inline_tests_to(old)),
    ("grafts", |old, new| drop((old.with_inline_tests_of(new), old.with_doctests_of(new)))),
    ("definitions", |_, new| drop(new.definitions(|_| true))),
    ("erasure", |_, new| drop((new.erased(), new.usage_of_own("VERSION")))),
    ("mutants", |_, new| drop(new.mutants(&every_line(new)))),
    ("rules", |_, new| drop(new.violations(&every_line(new)))),
    ("literals", |_, new| drop(new.literals(&every_line(new), true))),
];

fn file(extension: &str, template: &str, times: usize) -> Syntax {
    let expand = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned(),
        _ => (0..times).map(|number| part.replace('$', &number.to_string())).collect(),
    };
    parse(extension, &template.split('@').enumerate().map(expand).collect::<String>())
}

#[test]
fn four_times_the_file_is_about_four_times_the_work() {
    let mut too_steep = Vec::new();
    for (extension, template) in FILES {
        let pairs =
            [50, 200].map(|times| [times / 2, times].map(|it| file(extension, template, it)));
        for (name, ask) in QUESTIONS {
            let [small, large] = pairs.each_ref().map(|[old, new]| {
                VISITS.set(0);
                ask(old, new);
                VISITS.get()
            });
            if large > 5 * small {
                too_steep.push(format!("{name}: {small}, then {large}, in {template:?}"));
            }
        }
    }
    assert!(too_steep.is_empty(), "{}", too_steep.join("\n"));
}
