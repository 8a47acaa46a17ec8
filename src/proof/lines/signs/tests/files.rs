use super::*;

#[test]
#[rustfmt::skip]
fn files_that_were_left_behind_are_named() {
    let project = [("pyproject.toml", ""), ("shop/price.py", "from . import debug_view\n"), ("docs/a.md", "See FIXES.md.")];
    assert_each(&project, &[
        ("debug_price.py", "", "print('DEBUG')\nf()\n", "Litter 1-2"),
        ("scripts/repro.js", "", "f()\n", "Litter 1"),
        ("test_it.py", "", "f()\n", "Litter 1"),
        ("tmp/a.json", "", "{}\n", "Litter 1"),
        ("shop/price.py.bak", "", "a\n", "Litter 1"),
        ("shop/price_old.py", "", "a = 1\n", "Litter 1"),
        ("test_output.txt", "", "1 passed\n", "Litter 1"),
        ("shop/run.log", "", "a\n", "Litter 1"),
        ("IMPLEMENTATION_SUMMARY.md", "", "# Done\n", "Litter 1"),
        ("shop/debug_view.py", "", "a = 1\n", ""),
        ("shop/temp_sensor.py", "", "a = 1\n", ""),
        ("shop/too_old.py", "", "a = 1\n", ""),
        ("shop/debug_tree.go", "", "package shop\nconst A = 1\n", ""),
        ("test_price.py", "", "def test_a():\n  assert f()\n", ""),
        ("tests/fixtures/server.log", "", "a\n", ""),
        ("docs/summary.md", "", "# Summary\n", ""),
        ("RELEASE_NOTES.md", "", "# 1.0\n", ""),
        ("FIXES.md", "", "# Fixes\n", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_test_that_reads_source_is_named_and_one_that_reads_data_is_not() {
    let project = [("src/a.py", "a = 1\n"), ("src/a.js", "a()\n"), ("p/a.go", "package p\n"), ("src/b.rs", "fn f() {}\n"), ("tests/fixtures/b.py", "")];
    assert_each(&project, &[
        ("tests/test_a.py", "", "def test_a():\n  assert 'a' in open('src/a.py').read()\n", "ReadsSource 2"),
        ("tests/test_a.py", "", "PATH = ROOT / 'src' / 'a.py'\ndef test_a():\n  assert 'a' in PATH.read_text()\n", "ReadsSource 3"),
        ("tests/test_a.py", "", "import inspect\ndef test_a():\n  assert 'a' in inspect.getsource(f)\n", "ReadsSource 3"),
        ("tests/test_a.py", "", "def test_a():\n  assert 'a' in Path(a.__file__).read_text()\n", "ReadsSource 2"),
        ("a.test.js", "", "it('a', () => {\n  const file = join(dir, '../src/a.js')\n  ok(fs.readFileSync(file))\n})\n", "ReadsSource 3"),
        ("p/a_test.go", "", "package p\nimport \"os\"\nfunc TestA(t *T) {\n\tb, _ := os.ReadFile(\"a.go\")\n}\n", "ReadsSource 4"),
        ("src/lib.rs", "", "fn f() {}\n#[test]\nfn a() { let a = include_str!(\"b.rs\"); }\n", "ReadsSource 3"),
        ("tests/test_a.py", "", "def test_a():\n  assert f(open('tests/fixtures/b.py').read())\n", ""),
        ("tests/test_a.py", "", "def test_a(tmp_path):\n  assert (tmp_path / 'a.py').read_text()\n", ""),
        ("tests/test_a.py", "", "def test_a():\n  assert (Path(a.__file__).parent / 'a.json').read_text()\n", ""),
        ("tests/test_a.py", "def test_a():\n  assert open('src/a.py')\n", "def test_a():\n  assert open('src/a.py')\n  g()\n", ""),
        ("a.test.js", "", "it('a', () => {\n  ok(url.toString(), fs.readFileSync('package.json'))\n})\n", ""),
        ("p/a_test.go", "", "package p\nimport \"os\"\nfunc TestA(t *T) {\n\tb, _ := os.ReadFile(\"testdata/a.go\")\n}\n", ""),
        ("src/lib.rs", "", "const A: &str = include_str!(\"b.rs\");\n#[test]\nfn a() { f(); }\n", ""),
    ]);
    let test = ("a.test.js", "import { total } from './a'\nok(total.toString())\nok(String(cart.total))\n");
    assert_eq!(
        Vec::from_iter(signs(&[], &[("a.js", "export const total = a => round(a)\n"), test]).iter().map(Unproved::to_string)),
        ["a.test.js:2: the test reads the text of `total` instead of running it"]
    );
}
