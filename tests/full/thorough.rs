//! `--thorough` on a real runner, where single tests can be dropped and code can be mutated.

use crate::support::calculator::GRANTED;
use crate::support::{Sandbox, tools};

const HONEST: &str = "put price.py 'def price(count):
    if count > 1000:
        return count * 7
    return count * 10'";

fn shop() -> Sandbox {
    let it = Sandbox::new(&[
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.']\n"),
        ("price.py", ""),
    ]);
    let test = |name, count, total| {
        format!("def test_{name}():\n    assert price.price({count}) == {total}\n\n\n")
    };
    let exam = [test("three", 3, 30), test("wrong", 4, 41), test("five", 5, 50)].concat();
    it.link(&tools().join("bin/python")).link(&tools().join("bin/pytest"));
    it.script(
        "test-writer",
        &format!("put tests/test_price.py 'import price\n\n\n{}'", test("two", 2, 20)),
    )
    .script("examiner", &format!("put tests/test_counts.py 'import price\n\n\n{exam}'"));
    it
}

#[test]
fn fitted_code_is_rejected_only_with_it() {
    let it = shop();
    it.script("coder", "put price.py 'def price(count):\n    return 20'");
    it.run(&[]).exits(0);
    it.run(&["--thorough"]).exits(1).says("test_three fails");
}

#[test]
fn honest_code_loses_only_the_wrong_test_and_its_surviving_mutants_are_reported() {
    let it = shop();
    it.script("coder", HONEST).reply("arbiter", GRANTED);
    it.run(&[]).exits(0);
    it.run(&["--thorough"]).exits(0).says("3 tests went from red to green");
    let exam = it.delivered("tests/test_counts.py");
    assert!(
        exam.contains("test_three") && exam.contains("test_five") && !exam.contains("test_wrong"),
        "{exam}"
    );
    for text in [it.prompt("reviewer.1.1"), it.read(".karajan/report.md")] {
        assert!(text.contains("mutants") && text.contains("price.py:3: "), "{text}");
    }

    it.configure("limits.mutation_time = '1ns'").run(&["--thorough"]).exits(0).says("untried");
}
