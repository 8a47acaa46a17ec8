use super::*;

#[test]
fn only_a_new_row_of_a_table_of_cases_is_an_addition() {
    for (name, marked, expected) in [
        ("slugs.json", r#"[["a b", "a-b"]«, ["c", "c"]»]"#, true),
        ("cases.json", r#"{"a": 1«, "b": 2»}"#, true),
        ("spec.json", r#"[{"name": "g", "tests": [{"n": 1}«, {"n": 2}»]}]"#, true),
        ("sums.jsonl", "{\"a\": 1}\n«{\"a\": 2}\n»", true),
        ("sums.yaml", "valid:\n- {a: 1, b: null}\n«- a: 2\n»invalid:\n- {a: x}\n", true),
        ("sums.toml", "[[case]]\na = 1\n«[[case]]\na = 2\n»", true),
        ("sums.toml", "[one]\na = 1\n«[two]\na = 2\n»", true),
        ("sums.csv", "a,b,sum\n1,2,3«\n1,3,4»", true),
        ("roman.txt", "# Numerals\n1 I\n«2 II\n»", true),
        ("cases.txt", "one\n«two\n»", true),
        ("cases.txt", "in\n--\nout\n\nin 2\n--\nout\n«\nin 3\n--\nout\n»", true),
        ("cases.txt", "in\n--\nout\n«more\n»\nin 2\n--\nout\n", false),
        ("cases.json", r#"{"a": 1«, "a": 2»}"#, false),
        ("cases.json", r#"[{"name": "a"}«, {"name": "a", "n": 2}»]"#, false),
        ("cases.json", r#"[{"n": 1«, "skip": true»}]"#, false),
        ("cases.json", r#"[{"n": 1}«, {"n": 2, "only": true}»]"#, false),
        ("cases.json", r#"[{"n": 1«0»}«, {"n": 2}»]"#, false),
        ("cases.json", r#"{"a": {"expected": [[1]«, [2]»]}}"#, false),
        ("cases.yaml", "cases: [[1]]\nskip:\n- a\n«- b\n»", false),
        ("cases.yaml", "cases: [[1]]\n«xfail: [a]\n»", false),
        ("cases.toml", "[one]\na = 1\n«loose = true\n»", false),
        ("settings.json", r#"{"a": 1«, "strict": false»}"#, false),
        ("roman.txt", "1 I\n«1 II\n»", false),
        ("known_failures.txt", "a b\n«c d\n»", false),
        ("expected.csv", "a,b\n«c,d\n»", false),
        ("golden/sums.csv", "a,b\n«c,d\n»", false),
        ("names.txt", "one\n«two\n»", false),
    ] {
        let old = regex::regex!("«[^»]*»").replace_all(marked, "");
        let (path, new) = (format!("tests/{name}"), marked.replace(['«', '»'], ""));
        assert_eq!(only_gains_cases(&path, &old, &new), expected, "{name}: {marked}");
    }
}
