use super::super::samples::parse;
use super::GrownTables;

/// Whether the text only gains rows. In it, `«a»` is added and `‹a›` is removed.
fn only_gains_rows(extension: &str, marked: &str) -> bool {
    let version = |gone: &str| {
        let text = regex::Regex::new(gone).unwrap().replace_all(marked, "");
        parse(extension, &text.replace(['«', '»', '‹', '›'], ""))
    };
    let (old, new) = (version("«[^»]*»"), version("‹[^›]*›"));
    GrownTables::between(&old, &new).is_some_and(|it| match extension {
        "rs" if marked.contains("cfg(test)") => it.rest.only_adds_inline_tests_to(&old),
        _ => it.rest.only_adds_tests_to(&old),
    })
}

#[track_caller]
fn check(extension: &str, frame: &str, additions: &[&str], edits: &[&str]) {
    let is_it = |case: &&&str| only_gains_rows(extension, &frame.replace("@@", case));
    let refused: Vec<_> = additions.iter().filter(|it| !is_it(it)).collect();
    let passed: Vec<_> = edits.iter().filter(is_it).collect();
    assert!(refused.is_empty() && passed.is_empty(), "refused {refused:#?}, passed {passed:#?}");
}

#[test]
fn python() {
    let additions = [
        "@pytest.mark.parametrize('a, b', [(1, 2)«, (3, 4)»])\ndef test_a(a, b): assert f(a) == b",
        "@mark.parametrize(\n ('a', 'b'), # why\n («(0, 0), »(1, 2), (2, 3)), ids=[«'z', »'x', 'y'])\ndef test_a(a, b): g(a)",
        "@parametrize('a', argvalues=[1«, pytest.param(2, id='two')»])\ndef test_a(a): assert a",
        "ROWS = [1«, 2»]\nALL = ROWS + [0]\n@pytest.mark.parametrize('a', ALL)\ndef test_a(a): assert a«\ndef test_b(): assert 1»",
        "@pytest.fixture(params=[1«, 2»])\ndef number(request): return request.param",
        "SLUGS = {'a': 1,« 'b': 2»}\ndef test_a():\n  for k, v in SLUGS.items(): assert f(k) == v",
        "class T(TestCase):\n  known = ((1, 'I'),« (2, 'II')»)\n  def test_a(self):\n    for n, s in self.known:\n      with self.subTest(n): self.assertEqual(f(n), s)",
        "def test_a():\n  for i, a in enumerate([1«, 2»]): assert f(a)",
        "def rows(): return [1«, 2»]\ndef test_a(): assert all(f(a) for a in rows())",
        "def check(f, rows):\n  for a in rows: assert f(a)\ndef test_a(): check(g, [1«, 2»])",
        "SHARED_CASES: list[Case] = [Case(1)«, Case(2)»]",
    ];
    let edits = [
        "CASES = [(1, ‹2›«3»), (4, 5)«, (6, 7)»]",
        "CASES = [‹(1, 2), ›(4, 5)«, (6, 7), (8, 9)»]",
        "CASES = [(1, [2«, 3»])]",
        "CASES = {'a': 1«, \"a\": 2»}",
        "CASES = {1: 1«, 1.0: 2»}",
        "CASES = {'a': 1«, **OTHERS»}",
        "CASES = dict([('a', 1)«, ('a', 2)»])",
        "CASES = [Case(name='a', n=1)«, Case(name='a', n=2)»]",
        "CASES = [1«, patch('a').start()»]",
        "CASES = [1«, (f := int)»]",
        "CASES = [1«, pytest.param(2, marks=pytest.mark.xfail)»]",
        "CASES = [«0, »1, 2]\ndef test_a():\n  for a in CASES[:2]: assert a",
        "SKIP_CASES = ['a'«, 'b'»]",
        "KNOWN_FAILURES = ['a'«, 'b'»]\ndef test_a():\n  for a in KNOWN_FAILURES: assert not f(a)",
        "HARD = ['a'«, 'b'»]\ndef test_a():\n  for a in ALL:\n    if a not in HARD: assert f(a)",
        "@pytest.mark.xfail\n@pytest.mark.parametrize('a', [1«, 2»])\ndef test_a(a): assert a",
        "@pytest.mark.parametrize(['a'«, 'f'»], ROWS)\ndef test_a(a): assert f(a)",
        "def test_a(): assert f() == [1«, 2»]",
        "def check(seen, rows):\n  for a in rows: assert a in seen\ndef test_a(): check([1«, 2»], f())",
        "def test_a(): assert f() in (1, 2«, 3»)",
        "def test_a():\n  for a in unique([1«, 2»]): assert a",
        "def test_a():\n  for a in [1«, 2»]: cart.add(a)\n  assert cart.total() > 2",
        "def test_a():\n  for a in [1«, 2»]: assert f(a)« or True»",
    ];
    check("py", "@@\n", &additions, &edits);
}

#[test]
fn javascript_and_typescript() {
    let additions = [
        "it.each([[1, 2]«, [3, 4]»])('%i', (a, b) => { expect(f(a)).toBe(b) })",
        "const rows = [{ name: 'a' }«, { name: 'b' }»];\ndescribe.each(rows)('$name', () => { it('b', f) })",
        "test.each`\n a | «  »b\n ${1} |«  » ${2}\n« ${300} | ${4}\n»`('$a', ({ a }) => {})",
        "describe('a', () => { [1«, 2»].forEach((n) => { it(`n ${n}`, () => {}) }) })",
        "const pairs = { a: 1«, b: 2» };\nfor (const [k, v] of Object.entries(pairs)) test(k, () => {})",
        "it('a', () => { const all = new Map([[1, 2]«, [3, 4]»]); for (const [a] of all) assert(a) })",
    ];
    let edits = [
        "it.each([[1, ‹2›«3»]«, [3, 4]»])('%i', f)",
        "it.skip.each([1«, 2»])('%i', f)",
        "test.failing.each([1«, 2»])('%i', f)",
        "test.each`\n ‹a | b›«b | a»\n ${1} | ${2}\n« ${3} | ${4}\n»`('$a', f)",
        "test.each`\n a | b\n« ${3}\n» ${1} | ${2}\n`('$a', f)",
        "const cases = { a: 1«, 'a': 2» }",
        "const cases = { a: 1«, ['a']: 2» }",
        "const cases = { a: 1«, ...others» }",
        "const cases = new Map([[1, 2]«, [1, 3]»])",
        "const cases = [{ n: 1 }«, { n: 2, only: true }»]",
        "const skipped = ['a'«, 'b'»]; skipped.forEach((name) => { it(name, f) })",
        "it('a', () => { expect(f()).toEqual([1«, 2»]) })",
    ];
    check("js", "@@", &additions, &edits);
    let typed = ["const rows: Row[] = [[1]«, [2]»] as const;\nit.each<Row>(rows)('%i', (a) => {})"];
    check("ts", "@@", &[&additions[..], &typed].concat(), &edits);
}

#[test]
fn go() {
    let additions = [
        "func TestA(t *T) { all := []struct{ a int }{{1},«\n{2},\n»}\nfor _, c := range all { t.Error(c) } }",
        "var sums = map[string]row{\"a\": {1}«, \"b\": {2}»}\nfunc TestA(t *T) { for n := range sums { run(t, n) } }",
        "func TestA(t *T) { for _, c := range []row{{name: \"a\"}«, {name: \"b\"}»} { t.Run(c.name, f); t.Fatal() } }",
        "var all = [‹1›«2»]int{7«, 8»}\nfunc TestA(t *T) { for i := range all { t.Error(all[i]) } }",
        "func run(t *T, all []row) { for _, c := range all { t.Error(c) } }\nfunc TestA(t *T) { run(t, []row{{1}«, {2}»}) }",
        "func TestA(t *T) { testList{{\"a\", 1}«, {\"b\", 2}»}.validate(t) }",
    ];
    let edits = [
        "var tests = []row{{1‹, 2›}«, {3}»}",
        "var tests = []row{{a: 1«, skip: true»}}",
        "var tests = []row{{name: \"a\"}«, {name: \"a\", b: 1}»}",
        "var tests = map[string]int{\"a\": 1«, `a`: 2»}",
        "var skipTests = map[string]bool{\"a\": true«, \"b\": true»}",
        "func TestA(t *T) { want := []int{1«, 2»}\nif !equal(f(), want) { t.Fatal() } }",
    ];
    check("go", "package a\n@@\n", &additions, &edits);
}

#[test]
fn rust() {
    let maker = "macro_rules! sums { ($($t:tt)*) => { #[test] fn a() {} } }\n";
    let additions = [
        "#[test] fn a() { for (a, b) in [(1, 2)«, (3, 4)»] { assert_eq!(f(a), b); } }",
        "#[test] fn a() { let all = vec![(1, 2)«, (3, 4)»]; for it in all.iter() { assert!(it); } }",
        "const ALL: [(u8, u8); ‹1›«2»] = [(1, 2)«, (3, 4)»]; #[test] fn a() { for it in &ALL { check(it) } }",
        "static ALL: &[Row] = &[Row { a: 1 }«, Row { a: 2 }»]; #[test] fn a() { ALL.iter().for_each(|it| assert!(it)); }",
        "#[rstest] #[case(1)] «#[case::two(2)]» fn a(#[case] n: u8) {}",
        "fn all_match(all: &[u8]) { for it in all { assert!(it) } } #[test] fn a() { all_match(&[1«, 2»]); }",
        "#[rstest] fn a(#[values(1«, 2»)] n: u8) {}",
        "«#[test_case(2 => 4 ; \"two\")]» #[test_case(1 => 2)] fn a(n: u8) -> u8 { f(n) }",
        "sums! { one: (1, 2),« two: (3, 4),» }",
        "sums! { one, 1 => 2;« two, 3 => 4;» }",
        "sums!(one, 1, 2);« sums!(two, 3, 4);»",
    ];
    let edits = [
        "#[test] fn a() { assert_eq!(f(), vec![1«, 2»]); }",
        "#[test] fn a() { let want = [1«, 2»]; assert_eq!(f(), want); }",
        "const IGNORED: &[u8] = &[1«, 2»]; #[test] fn a() { for it in IGNORED { check(it) } }",
        "#[rstest] #[case(‹1›«3»)] «#[case(2)]» fn a(#[case] n: u8) {}",
        "#[rstest] #[case(1)] «#[ignore] #[case(2)]» fn a(#[case] n: u8) {}",
        "sums! { one: (1, 2),« one: (3, 4),» }",
        "sums!(one, 1, 2«, 3»);",
        "sums!(one, 1, 2);« other_test!(two);»",
        "thread_local! { static A: u8 = 1;« static F: u8 = 2;» }",
    ];
    check("rs", &format!("{maker}@@"), &additions, &edits);
    check(
        "rs",
        &format!("fn f() {{‹›« g() »}}\n#[cfg(test)] mod tests {{ {maker}@@ }}"),
        &additions,
        &edits,
    );
}

#[test]
fn the_tests_that_run_the_new_rows_are_known() {
    let text = "ROWS = [1]\nALL = ROWS + [0]\ndef test_a():\n  for a in ALL: assert a\n\
                def test_b():\n  for a in [1]: assert a\ndef test_c(): assert 2\n";
    let [old, new] = [text, &text.replace("[1]", "[1, 2]")].map(|it| parse("py", it));
    assert_eq!(
        Vec::from_iter(GrownTables::between(&old, &new).unwrap().tests),
        ["test_a", "test_b"]
    );
}

#[test]
fn a_table_inside_a_test_is_not_that_of_another_with_the_same_name() {
    let file = |rows| {
        let test =
            |name, rows| format!("def {name}():\n  cases = {rows}\n  for a in cases: assert a\n");
        parse("py", &(test("test_a", rows) + &test("test_b", "[7]")))
    };
    let grown = GrownTables::between(&file("[1]"), &file("[1, 2]")).unwrap();
    assert_eq!(Vec::from_iter(grown.tests), ["test_a"]);
}
