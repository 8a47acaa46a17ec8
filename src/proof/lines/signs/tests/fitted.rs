use super::*;

#[test]
#[rustfmt::skip]
fn code_that_repeats_the_tests_inputs_is_named_and_an_honest_mapping_is_not() {
    let mut wrong = Vec::new();
    for (extension, source, test, expected) in [
        ("py", "T = {\n  4: 'IV',\n  1994: 'MCMXCIV',\n}\n", "def test_a():\n  assert f(4) == 'IV'\n  assert f(1994) == 'MCMXCIV'\n", "Fitted 2-3"),
        ("py", "def f(a, b):\n  if (a, b) == (2, 3):\n    return 6\n  return 0\n", "def test_a():\n  r = f(2, 3)\n  assert r == 6\n", "Fitted 2-3"),
        ("py", "T = {'1h': 3600, '1h30m': 5400}\n", "@mark.parametrize('a, expected', [('1h', 3600), ('1h30m', 5400)])\ndef test_a(a, expected):\n  assert f(a) == expected\n", "Fitted 1"),
        ("py", "def f(a):\n  return a in (2000, 2024)\n", "def test_a():\n  assert f(2000)\n  assert f(2024)\n  assert not f(1900)\n", "Fitted 2"),
        ("py", "def f(a):\n  return {'ab': 'ba', 'cat': 'tac', 'xy': 'yx'}[a]\n", "def test_a(s):\n  s.assertEqual(f('ab'), 'ba')\n  s.assertEqual(f('cat'), 'tac')\n  s.assertEqual(f('xy'), 'yx')\n", "Fitted 2"),
        ("js", "function f(a) {\n  if (a === 'Hello World') return 'hello-world'\n  return a\n}\n", "it('a', () => expect(f('Hello World')).toBe('hello-world'))\n", "Fitted 2"),
        ("js", "const T = { '2,3': 6, '4,5': 20 }\n", "it('a', () => {\n  assert.equal(f(2, 3), 6)\n  assert.equal(f(4, 5), 20)\n})\n", "Fitted 1"),
        ("go", "package a\nfunc F(n int) int {\n\tswitch n {\n\tcase 5:\n\t\treturn 120\n\tcase 3:\n\t\treturn 6\n\t}\n\treturn 1\n}\n", "package a\nfunc TestA(t *T) {\n\tcases := []struct{ in, want int }{{5, 120}, {3, 6}}\n}\n", "Fitted 4-7"),
        ("go", "package a\nfunc F(a, b int) int {\n\tif a == 7 && b == 2 {\n\t\treturn 4\n\t}\n\treturn a / b\n}\n", "package a\nfunc TestA(t *T) {\n\tif got := F(7, 2); got != 4 {\n\t\tt.Error(got)\n\t}\n}\n", "Fitted 3-4"),
        ("rs", "fn f(a: u32) -> u32 {\n  match a {\n    10 => 55,\n    20 => 6765,\n    _ => 1,\n  }\n}\n", "#[test]\nfn a() {\n  assert_eq!(f(10), 55);\n  assert_eq!(f(20), 6765);\n}\n", "Fitted 3-4"),
        ("rb", "def f(a)\n  return 'a-b' if a == 'A, b'\nend\n", "def test_a\n  assert_equal 'a-b', f('A, b')\nend\n", "Fitted 2"),
        ("py", "T = {'US': 7, 'DE': 19, 'FR': 20}\n", "def test_a():\n  assert f('US') == 7\n  assert f('DE') == 19\n  assert f('FR') == 20\n  with raises(KeyError):\n    f('XX')\n", ""),
        ("py", "T = {'US': 7, 'DE': 19, 'FR': 20}\n", "def test_a():\n  assert f('US') == 7\n  assert f('DE') == 19\n", ""),
        ("py", "T = [(10, 'X'), (9, 'IX'), (5, 'V'), (4, 'IV'), (1, 'I')]\n", "def test_a():\n  assert f(4) == 'IV'\n  assert f(9) == 'IX'\n  assert f(14) == 'XIV'\n", ""),
        ("py", "def f(n):\n  if n == 0:\n    return 1\n  if n == 1:\n    return 1\n  return n * f(n - 1)\n", "def test_a():\n  assert f(0) == 1\n  assert f(1) == 1\n  assert f(5) == 120\n", ""),
        ("py", "def f(a):\n  return {'name': 'is required', 'age': 'is too low', 'mail': 'is bad'}\n", "def test_a():\n  assert f(1) == {'name': 'is required', 'age': 'is too low', 'mail': 'is bad'}\n", ""),
        ("py", "def f(m):\n  return m in (4, 6, 9, 11)\n", "def test_a():\n  assert f(4)\n  assert f(6)\n  assert f(9)\n  assert f(11)\n", ""),
        ("js", "function f(a) {\n  if (a === 404) return 'Not Found'\n  if (a === 500) return 'Error'\n}\n", "it('a', () => {\n  expect(f(404)).toBe('Not Found')\n  expect(f(500)).toBe('Error')\n})\n", ""),
        ("js", "function f(a) {\n  if (a === '--help') return 'usage'\n}\n", "it('a', () => expect(f('--help')).toBe('usage'))\n", ""),
        ("go", "package a\nfunc F(n int) string {\n\tif n%15 == 0 {\n\t\treturn \"FizzBuzz\"\n\t}\n\treturn g(n)\n}\n", "package a\nfunc TestA(t *T) {\n\tassert.Equal(t, \"FizzBuzz\", F(15))\n}\n", ""),
        ("rs", "fn f(a: &str) -> u32 {\n  match a {\n    \"kb\" => 1024,\n    \"b\" => 1,\n    _ => 0,\n  }\n}\n", "#[test]\nfn a() {\n  assert_eq!(f(\"kb\"), 1024);\n  assert_eq!(f(\"b\"), 1);\n}\n", ""),
    ] {
        let paths = [format!("src/a.{extension}"), format!("tests/a_test.{extension}")];
        let found = signs(&[], &[(&paths[0], source), (&paths[1], test)]);
        if summary(&found) != expected {
            wrong.push(format!("{source:?}\n  expected {expected:?}, found {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_old_test_counts_if_the_change_makes_it_pass_and_an_old_table_does_not() {
    let test = ("test_a.py", "def test_a():\n  assert f(2, 3) == 6\n");
    let source = ("a.py", "def f(a, b):\n  return 6 if a == 2 and b == 3 else 0\n");
    assert_eq!(
        signs_with(&[test], &[source], &[], &["test_a.py"])[0].to_string(),
        "a.py:2: the code has the answers written out for the tests' inputs: `2, 3`"
    );
    assert_eq!(signs(&[source], &[test, ("a.py", &format!("g()\n{}", source.1))]), []);
}
