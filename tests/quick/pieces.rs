//! The line proof in files that have no grammar: shell, SQL, templates and data.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::calculator::FILES;

const LIBRARY: &str = "half() {\n  echo $(($1 / 2))\n}\n";
const RATES: &str = "{\n  \"de\": 19,\n  \"fr\": 20\n}\n";

fn shop() -> Sandbox {
    let own = [
        ("src/lib.sh", LIBRARY),
        ("src/old.sh", "echo old\n"),
        ("src/rates.json", RATES),
        ("src/orders.sql", "SELECT id\nFROM orders\nWHERE paid\n"),
        ("templates/page.html", "<h1>{{ title }}</h1>\n"),
        ("renovate.json", "{}\n"),
    ];
    Sandbox::new(&[FILES, &own].concat())
}

/// The place and the reason of each entry that `verify` names.
fn named(report: &Value) -> Vec<String> {
    let entries = report["unproved"].as_array().unwrap().iter();
    let word = |it: &Value| it.as_str().unwrap().to_owned();
    entries
        .map(|it| {
            format!("{}:{}-{} {}", word(&it["file"]), it["start"], it["end"], word(&it["reason"]))
        })
        .collect()
}

fn with_a_tested_function(it: &Sandbox, more: &str) {
    it.write("src/lib.sh", format!("{LIBRARY}\ntwice() {{\n  echo $(($1 * 2))\n}}\n{more}"));
    it.write("tests/test_twice.sh", ". src/lib.sh; [ \"$(twice 3)\" = 6 ]\n");
}

#[test]
fn an_untested_function_beside_a_tested_one_is_named() {
    let it = shop();
    with_a_tested_function(&it, "\nthrice() {\n  echo $(($1 * 4))\n}\n");
    let report = it.karajan(&["verify", "--json"]).exits(0).json();
    assert_eq!(named(&report), ["src/lib.sh:9-11 untested"]);
    let proved = json!({"file": "src/lib.sh", "start": 5, "end": 7, "test": "tests/test_twice.sh"});
    assert_eq!(report["proved"], json!([proved]));
}

#[test]
fn queries_templates_data_and_deletions_need_a_test_too() {
    let it = shop();
    with_a_tested_function(&it, "");
    it.write("src/orders.sql", "SELECT id\nFROM orders\n");
    it.write("templates/page.html", "<h1>{{ title | safe }}</h1>\n");
    it.write("src/rates.json", RATES.replace("19", "16").replace("20", "21"));
    it.write("tests/test_rates.sh", "grep -q '\"de\": 16' src/rates.json\n");
    it.git(&["rm", "--quiet", "src/old.sh"]);
    let expected = [
        "src/old.sh:1-1 untested",
        "src/orders.sql:2-2 untested",
        "src/rates.json:3-3 untested",
        "templates/page.html:1-1 untested",
    ];
    assert_eq!(named(&it.karajan(&["verify", "--json"]).exits(0).json()), expected);
}

#[test]
fn a_tested_line_does_not_vouch_for_the_lines_beside_it() {
    let it = shop();
    it.write(
        "src/lib.sh",
        format!("{LIBRARY}\ntwice() {{\n  rm -f cache\n  echo $(($1 * 2))\n}}\n"),
    );
    it.write("src/orders.sql", "SELECT id\nFROM orders\nWHERE paid OR is_a_gift\nLIMIT 10\n");
    it.write(
        "tests/test_twice.sh",
        ". src/lib.sh; [ \"$(twice 3)\" = 6 ]; grep -q LIMIT src/*.sql\n",
    );
    let report = it.karajan(&["verify", "--json"]).exits(0).json();
    assert_eq!(named(&report), ["src/lib.sh:6-6 untested", "src/orders.sql:3-3 untested"]);
}

#[test]
fn comments_docs_and_the_settings_of_tools_are_left_alone() {
    let it = shop();
    with_a_tested_function(&it, "");
    it.write("src/old.sh", "# Says that it is old.\necho old\n");
    it.write("README.md", "More.\n").write("renovate.json", "{\"automerge\": true}\n");
    it.karajan(&["verify"]).exits(0).says("✓ 1 of 1 changed piece proved");
}

#[test]
fn what_the_time_does_not_reach_is_not_checked() {
    let it = shop();
    it.configure_user("limits.proof_time = '1ms'");
    with_a_tested_function(&it, "");
    let report = it.karajan(&["verify", "--json"]).exits(0).json();
    assert_eq!(named(&report), ["src/lib.sh:5-7 not_checked"]);
    assert_eq!(report["proved"], json!([]));
}

#[test]
fn a_command_that_gives_only_an_exit_code_proves_lines_but_not_by_a_syntax_error() {
    let test = ". ./lib.sh; [ \"$(half 4)\" = 2 ] || exit 1\n";
    let settings = "tests.command = 'sh test.sh'\n";
    let it = Sandbox::new(&[("karajan.toml", settings), ("lib.sh", LIBRARY), ("test.sh", test)]);
    // The two hunks of the loop have no brackets to show that they belong together.
    it.write("lib.sh", "half() {\n  for _ in once; do\n  echo $(($1 / 2))\n  done\n}\n");
    it.write("twice.sh", "echo $(($1 * 2))\n");
    it.write("test.sh", format!("{test}[ \"$(sh twice.sh 3)\" = 6 ]\n"));
    let report = it.karajan(&["verify", "--json"]).exits(0).json();
    assert_eq!(named(&report), ["lib.sh:2-2 not_checked", "lib.sh:4-4 not_checked"]);
    assert_eq!(report["proved"][0]["file"], "twice.sh");
}
