use super::super::samples::parse;

fn runs_alike(extension: &str, old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| parse(extension, text).erased().expect(text).rest);
    old == new
}

#[test]
fn python_annotations_that_nothing_reads_make_no_difference() {
    for (old, new) in [
        (
            "def f(a, b=1, *c, **d): return a",
            "def f(a: list[int], b: int | None = 1, *c: 'C', **d: t.Any) -> int: return a",
        ),
        ("x = 1\ndef f(s):\n  s.y = 2", "x: int = 1\nz: str\ndef f(s):\n  s.y: dict[str, int] = 2"),
        (
            "class A:\n  n = 1\n  @property\n  def p(s): return 1",
            "class A:\n  n: int = 1\n  m: str\n  @property\n  def p(s) -> int: return 1",
        ),
        (
            "import os\ndef f(a): return os.sep",
            "from __future__ import annotations\nimport os, typing as t\nfrom typing import TYPE_CHECKING, TypeVar, Union\nif TYPE_CHECKING:\n  from b import B\nT = TypeVar('T', bound='B')\nU = Union[T, int]\nV: t.TypeAlias = int | str\ndef f(a: U) -> V: return os.sep",
        ),
        (
            "def f(a): return a",
            "from typing import overload\n@overload\ndef f(a: int) -> int: ...\n@overload\ndef f(a: str) -> str: ...\ndef f(a): return a",
        ),
        ("def f(a): return a.b", "from typing import cast\ndef f(a): return cast('A', a).b"),
        ("from m import a\ndef f(x): a()", "from m import a, B\ndef f(x: B): a()"),
        (
            "def f(a): pass",
            "from typing import Protocol\nclass P(Protocol):\n  n: int\n  def g(s) -> int: ...\ndef f(a: P): pass",
        ),
        (
            "from dataclasses import dataclass\n@dataclass\nclass A:\n  n: int\n  def f(s): pass",
            "from dataclasses import dataclass\n@dataclass\nclass A:\n  n: int\n  def f(s) -> None: pass",
        ),
    ] {
        assert!(runs_alike("py", old, new), "{new}");
    }
}

#[test]
fn python_annotations_that_may_be_read_do() {
    for template in [
        "@dataclass\nclass A:\n  n: $",
        "class A(BaseModel):\n  n: $ = 1",
        "class A(NamedTuple):\n  n: $",
        "class A(BaseModel): pass\nclass B(A):\n  n: $",
        "class A(metaclass=M):\n  n: $",
        "class A:\n  n: $\nA = dataclass(A)",
        "@app.get('/')\ndef f(n: $): pass",
        "from m import checked as property\n@property\ndef f(n: $): pass",
        "@checked\nclass A:\n  def f(s, n: $): pass",
        "def f(n: $): pass\nrun(f)",
        "def f(n: $): return f.__annotations__['n'](n)",
        "import inspect\ndef f(n: $): pass\ndef g(): return inspect.signature(f)",
        "from typing import List\nL = List[$]\n@dataclass\nclass A:\n  n: 'L'",
        "from typing import Literal, Union\nL = Literal[$]\nM = Union[L]\ndef f(): return M",
        "from typing import TypedDict\nclass D(TypedDict):\n  n: $\ndef f(): return check(D)",
    ] {
        assert!(
            !runs_alike("py", &template.replace('$', "int"), &template.replace('$', "str")),
            "{template}"
        );
    }
}

#[test]
fn code_cannot_hide_in_python_types() {
    let old = "import typing\nfrom m import g\ndef f(a=1): return g(a)\n";
    for (from, to) in [
        ("a=1", "a: patch() = 1"),
        ("a=1", "a: (g := abs) = 1"),
        ("a=1", "a: f'{patch()}' = 1"),
        ("a=1", "a: int = 2"),
        ("def f(a=1)", "import plugin\ndef f(a: plugin.A = 1)"),
        ("def f(a=1)", "from plugin import A\ndef f(a: A = 1)"),
        ("def f", "from typing import List as g\ndef f"),
        ("def f", "g = typing.List[int]\ndef f"),
        ("def f", "T = typing.TypeVar(patch())\ndef f"),
        ("def f", "limit: int = 3\ndef f"),
        ("def f", "if not typing.TYPE_CHECKING: patch()\ndef f"),
        ("def f", "if typing.TYPE_CHECKING: pass\nelse: patch()\ndef f"),
        ("def f", "from m import TYPE_CHECKING\nif TYPE_CHECKING: patch()\ndef f"),
        ("def f", "class P(typing.Protocol):\n  patch()\ndef f"),
        ("from m import g", "if typing.TYPE_CHECKING:\n  from m import g"),
        ("g(a)\n", "g(a)\n@typing.overload\ndef f(a): ...\n"),
        ("g(a)", "typing.cast(patch(), g(a))"),
        ("import g", "import g, exported"),
    ] {
        assert!(!runs_alike("py", old, &old.replace(from, to)), "{to}");
    }
}

#[test]
fn typescript_types_make_no_difference() {
    for (old, new) in [
        (
            "export function f(a, b) { return a.c }",
            "export function f<T>(a: T, b?: number): a is T { return (a as any)!.c }",
        ),
        (
            "f(1)",
            "import type { A } from 'a'\nimport { B } from 'b'\nexport interface I extends B {}\nexport type U = A | I\ndeclare const x: 1\nexport type { A }\nf<U>(1 satisfies number)",
        ),
        ("import { a } from 'a'\na()", "import { type B, C, a } from 'a'\ntype D = B | C\na()"),
        (
            "class A { n = 1; f(a) {} }",
            "class A<T> implements I { private readonly n: number = 1; declare m: T; f(a: 1): void; public f(a: any): void {} }",
        ),
        ("export function f(a) {}", "export function f(a: 1): void\nexport function f(a: any) {}"),
        ("const g = a => a", "const g: G = <T,>(a: T): T => a"),
    ] {
        assert!(runs_alike("ts", old, new), "{new}");
    }
}

#[test]
fn what_typescript_and_rust_compile_does() {
    for (extension, old, new) in [
        ("ts", "function f(a = 1) {}", "function f(a: number = 2) {}"),
        ("ts", "enum E { A }", "enum E { B, A }"),
        ("ts", "declare const enum E { A = 1 }", "declare const enum E { A = 2 }"),
        ("ts", "class A { constructor(n: N) {} }", "class A { constructor(private n: N) {} }"),
        ("ts", "class A {}", "class A { n: number }"),
        (
            "ts",
            "@Injectable() class A { constructor(n: B) {} }",
            "@Injectable() class A { constructor(n: C) {} }",
        ),
        ("ts", "f()", "import 'patch'\nf()"),
        ("ts", "import { a } from 'a'\na()", "import type { a } from 'a'\na()"),
        ("ts", "x = a.b", "x = (a as A)?.b"),
        ("rs", "fn f(a: u8) {}", "fn f(a: u16) {}"),
        ("go", "package a\ntype N int8\n", "package a\ntype N int16\n"),
    ] {
        assert!(!runs_alike(extension, old, new), "{new}");
    }
}
