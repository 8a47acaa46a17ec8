use super::*;

/// Checks each case, which is a file with its edit written as `«old|new»`, and the values that must
/// be named or "".
#[track_caller]
fn assert_edits(cases: &[(&str, &str, &str)]) {
    let mut wrong = Vec::new();
    for &(path, text, expected) in cases {
        let side = |group| regex!("«([^|]*)\\|([^»]*)»").replace_all(text, group).into_owned();
        let found = signs(&[(path, &side("${1}"))], &[(path, &side("${2}"))]);
        let values = |it: &Unproved| {
            let quoted: Vec<_> = it.detail.rsplit('`').collect();
            format!("{}: {} to {}", it.start.unwrap(), quoted[3], quoted[1])
        };
        if Vec::from_iter(found.iter().map(values)).join(", ") != expected {
            wrong.push(format!("{text:?}\n  expected {expected:?}, found {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[rustfmt::skip]
fn a_changed_expectation_is_named_with_both_values() {
    assert_edits(&[
        ("test_a.py", "def test_a():\n  assert f(2) == «10|12», 'why'\n", "2: 10 to 12"),
        ("test_a.py", "def test_«a|b»(s):\n  c = g(1)\n  s.assertEqual(c.total, approx(«1.5|-1.5»))\n", "3: approx(1.5) to approx(-1.5)"),
        ("test_a.py", "def test_a():\n  assert «|not »f(2)\n", "2: true to false"),
        ("test_a.py", "def test_a():\n  assert f(2) is State.«OPEN|DONE»\n", "2: State.OPEN to State.DONE"),
        ("test_a.py", "@mark.parametrize('a, expected', [\n  (1, 2),\n  (3, «4|5»),\n])\ndef test_a(a, expected):\n  assert f(a) == expected\n", "3: 4 to 5"),
        ("a.test.js", "it('gives «1|2»', () => {\n  expect(f('a')).toEqual({ a: «1|2» })\n})\n", "2: { a: 1 } to { a: 2 }"),
        ("a.test.js", "it('a', done => {\n  get('/')\n    .expect('Age', '«1|2»')\n    .expect(200, done)\n})\n", "3: '1' to '2'"),
        ("a.test.ts", "it('a', () => {\n  const expected = «[]|['a']»\n  assert.deepEqual(f(1), expected)\n})\n", "2: [] to ['a']"),
        ("a.test.js", "test.each([\n  [1, «2|3»],\n])('a', (a, b) => {\n  expect(f(a)).toBe(b)\n})\n", "2: 2 to 3"),
        ("a_test.go", "package a\nfunc TestA(t *T) {\n\tif got := F(1); got != «2|3» {\n\t\tt.Errorf(\"want «2|3»\")\n\t}\n}\n", "3: 2 to 3"),
        ("a_test.go", "package a\nfunc TestA(t *T) {\n\tif got, want := F(1), «2|3»; got != want {\n\t\tt.Fail()\n\t}\n}\n", "3: 2 to 3"),
        ("a_test.go", "package a\nfunc TestA(t *T) {\n\tfor _, c := range []C{\n\t\t{in: 1, want: «2|3»},\n\t} {\n\t}\n}\n", "4: 2 to 3"),
        ("src/a.rs", "fn f() {}\n#[test]\nfn a() {\n  assert_eq!(f(1), «None|Some(2)»);\n}\n", "4: None to Some(2)"),
        ("src/test/ATest.java", "void adds() {\n  assertEquals(«2|3», f(1));\n}\n", "2: 2 to 3"),
        ("tests/a.sh", "[ \"$(f 1)\" = \"«2|3»\" ] && ok\n", "1: \"2\" to \"3\""),
        ("testdata/a.golden", "a\ntotal: «2|3»\n", "2: total: 2 to total: 3"),
        ("tests/cases.yaml", "- input: 1\n  expected: «2|3»\n", "2: expected: 2 to expected: 3"),
    ]);
}

#[test]
#[rustfmt::skip]
fn other_edits_of_a_test_are_left_alone() {
    assert_edits(&[
        ("test_a.py", "def test_a():\n  assert f(«2|3») == «10|12»\n", ""),
        ("test_a.py", "def test_a():\n  c = g(«1|2»)\n  assert c.total == «10|12»\n", ""),
        ("test_a.py", "def test_a():\n  c = g(1)\n«|  c.add()\n»  assert c.total == «10|12»\n", ""),
        ("test_a.py", "def test_a():\n  assert f(2) == «['a', 1000]|[\n    \"a\",\n    1_000,\n  ]»\n", ""),
        ("test_a.py", "def test_a():\n  assert f(2) == «10|LIMIT», '«a|b»'\n«|  assert f(3) == 1\n»", ""),
        ("test_a.py", "def test_a():\n  assert f(2) == «1.5|approx(1.5)»\n", ""),
        ("test_a.py", "@mark.parametrize('a, b', [(1, «2|3»)])\ndef test_a(a, b):\n  assert f(a, b)\n", ""),
        ("test_a.py", "def test_a():\n  rows = [('a', «1|2»)]\n  assert f(rows) == «1|2»\n", ""),
        ("a.test.js", "it('a', () => {\n  expect(f(1)).«toBe|toEqual»({ «'a'|a»: 1 })\n})\n", ""),
        ("a.test.js", "test.each([\n«|  [0, 5],\n»  [1, 2],\n])('a', f)\n", ""),
        ("a_test.go", "package a\nfunc TestA(t *T) {\n\twant := «2|3»\n\tgot := F(«1|2»)\n\tif got != want {\n\t\tt.Fail()\n\t}\n}\n", ""),
        ("src/a.rs", "fn f() {}\n#[test]\nfn a() {\n  assert_eq!(f(1), «2|Ok(2u8)»);\n}\n", ""),
        ("src/test/ATest.java", "void adds() {\n  assertEquals(2, f(«1|2»));\n}\n", ""),
        ("testdata/a.golden", "a\n«b|  b»\n«|c\n»", ""),
        ("tests/cases.yaml", "- input: «1|2»\n  expected: «2|3»\n", ""),
        ("test_a.py", "def test_a():\n  assert f() == {'a': 1«|, 'b': 2»}\n", ""),
        ("tests/data.csv", "a,«1|2»\n", ""),
    ]);
}

#[test]
fn a_rename_a_new_version_and_a_retirement_change_no_expectation() {
    let files = |name: &str, version: &str, total: u8| {
        let source = format!("VERSION = '{version}'\nclass {name}:\n  size = 1\n");
        let test = format!(
            "def test_a():\n  assert repr({name}()) == '<{name}>'\n  assert agent() == 'a/{version}'\n\
             def test_b():\n  assert {name}().total == {total}\n"
        );
        [source, test]
    };
    let ([source, test], [new_source, new_test]) =
        (files("Cart", "1.2.0", 1), files("Bag", "1.3.0", 2));
    let old = [("a.py", &*source), ("test_a.py", &*test)];
    let new = [("a.py", &*new_source), ("test_a.py", &*new_test)];
    let found: Vec<_> = signs(&old, &new).iter().map(ToString::to_string).collect();
    assert_eq!(found, ["test_a.py:5: `test_b` expected `1`, and now expects `2`"]);
    assert_eq!(signs_with(&old, &new, &[Retirement::new("test_a.py::test_b", "asked")], &[]), []);
}
