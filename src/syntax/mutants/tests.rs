use super::super::samples::{every_line, parse, parse_with_query};
use super::{MOST_MUTANTS, Mutator};

/// Also checks that every mutant parses.
fn descriptions(extension: &str, text: &str) -> Vec<String> {
    let syntax = parse(extension, text);
    let mutants = syntax.mutants(&every_line(&syntax));
    for mutant in &mutants {
        assert_ne!(parse(extension, &mutant.text).fingerprint(), syntax.fingerprint());
    }
    mutants.into_iter().map(|mutant| mutant.description).collect()
}

#[test]
fn the_most_telling_mutant_comes_first() {
    for (extension, text, expected) in [
        ("py", "def f(a, b): # note\n  'Doc.'\n  return g(a)", "make `f` return `None`"),
        ("py", "def f(a):\n  total = 0\n  total += a\n  return total", "make `f` return `1`"),
        ("py", "def f(): return 1", "make `f` return `0`"),
        ("py", "def f(a) -> bool: return g(a)", "make `f` return `False`"),
        ("py", "import a\nLIMIT = 255", "replace `255` with `254`"),
        ("py", "class A:\n  def __init__(self, a):\n    self.a = a", "replace `a` with `None`"),
        ("js", "export const f = a => `${a}!`", "make `f` return `\"mutant\"`"),
        ("js", "class A { f(a) { this.all.push(a) } }", "make `f` do nothing"),
        ("ts", "async function f(): Promise<A[]> { return g() }", "make `f` return `[]`"),
        ("rs", "fn f() -> io::Result<Option<u8>> { g() }", "make `f` return `Ok(Some(1))`"),
        ("rs", "enum E { A, B }\nfn f() -> E { E::A }", "make `f` return `E::B`"),
        (
            "rs",
            "impl A { fn new(a: u8) -> Self { Self { a } } }",
            "replace `a` with `a: Default::default()`",
        ),
        ("rs", "const A: &str = r#\"a\"#;", "replace `r#\"a\"#` with `r#\"mutant a\"#`"),
        ("go", "func f() (a, b int, err error) { return g() }", "make `f` return `1, 1, nil`"),
        ("go", "func New(a int) *A { return &A{a: a} }", "replace `a: a` with `a: new(A).a`"),
    ] {
        assert_eq!(descriptions(extension, text)[0], expected);
    }
}

#[test]
fn results_conditions_operators_and_constants_follow() {
    assert_eq!(
        descriptions("js", "function f(a) { if (a > b) return a * 2; throw e }"),
        [
            "make `f` return `1`",
            "make `f` return `0`",
            "replace `a * 2` with `(a * 2) + 1`",
            "replace `(a > b)` with `(!((a > b)))`",
            "replace `>` with `<=`",
            "replace `*` with `+`",
            "replace `2` with `3`",
        ]
    );
}

#[test]
fn mutants_that_would_only_crash_or_hang_are_left_out() {
    for (text, expected) in [
        ("def f():\n  return g()\nf().run()", &[][..]),
        ("def d(f):\n  return lambda: f()", &[]),
        ("while a < b:\n  a += 1", &[]),
        ("x = a[0] + b['key']\nlog.info('x')", &["replace `+` with `-`"]),
        ("if a < 0:\n  raise E", &["replace `a < 0` with `False and (a < 0)`"]),
    ] {
        assert_eq!(descriptions("py", text), expected, "{text}");
    }
}

#[test]
fn only_source_on_the_given_lines_is_mutated() {
    let syntax =
        parse("rs", "fn a() -> u8 { 5 }\nfn b() -> u8 {\n// note\n6 }\n#[test] fn c() { f(7) }");
    let mutants = syntax.mutants(&[4, 5].into());
    assert!(mutants.iter().all(|it| it.line == 4 && it.function.as_deref() == Some("b")));
    assert!(mutants[0].text.contains("fn b() -> u8 { if true { return 1; }\n"));
    assert_eq!(syntax.mutants(&[3].into()), []);
}

#[test]
fn there_is_a_cap() {
    let syntax = parse("py", &"a = 1\n".repeat(2 * MOST_MUTANTS));
    assert_eq!(syntax.mutants(&every_line(&syntax)).len(), MOST_MUTANTS);
}

#[test]
fn a_guess_reads_an_implicit_return_and_a_list_of_one() {
    // Parentheses stand in for a grammar's list around a returned value.
    let query = "name: _ @name body: _ @body (function_item) @function (block (_) @tail) @block
                 (return_expression) @return (parenthesized_expression) @values
                 (binary_expression) @gives.boolean (integer_literal) @number";
    let mutator = super::guessing::GuessingMutator {
        nothing: "nil",
        plain_special_methods: &[],
        fixed_stub_values: |_| None,
        declared_type: |_, _| None,
    };
    for (text, stub, results) in [
        ("fn f() { g(7); a < b }", "false", &["a < b"][..]),
        ("fn f() { if a { 7 } g() }", "nil", &[]),
        ("fn f() { return (7) }", "1", &["(7)"]),
    ] {
        let syntax = parse_with_query("rs", query, text);
        let function = syntax.root().part(0).unwrap();
        assert_eq!(mutator.stub_values(function, &Default::default()).values[0], stub, "{text}");
        let changed = function.descendants().filter(|&it| mutator.wrong_result(it).is_some());
        assert_eq!(Vec::from_iter(changed.map(|it| it.text())), results, "{text}");
    }
}

#[test]
fn a_tuple_of_one_is_not_taken_for_its_item() {
    assert!(!descriptions("py", "def f(): return 7,").iter().any(|it| it.contains("+ 1")));
}
