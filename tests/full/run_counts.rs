//! How often the old tests run, with real runners. All of a project's tests are in one file, so only
//! picking single tests can spare them.

use crate::samples::{GO, JAVASCRIPT, NODE, PYTEST, RUST, Sample, UNITTEST, VITEST};
use crate::support::Sandbox;
use crate::support::calculator::FEATURE;
use crate::toolchains::equip;

/// A sample, with what it takes to count the runs of its old tests.
struct Counted {
    sample: Sample,
    tools: &'static [&'static str],
    command: &'static str,
    /// A test called `NAME` that adds a byte to the file `COUNTER`.
    counting_test: &'static str,
}

const IN_PYTHON: Counted = Counted {
    sample: PYTEST,
    tools: &["python"],
    command: "python -m pytest",
    counting_test: "def test_NAME(): assert open('COUNTER', 'a').write('x')\n",
};

const IN_NODE: Counted = Counted {
    sample: NODE,
    tools: &[],
    command: "node --test",
    counting_test: "it('NAME', async () => (await import('node:fs')).appendFileSync('COUNTER', 'x'));\n",
};

const OLD_TESTS: [&str; 4] = ["north", "east", "south", "west"];

impl Counted {
    fn project(&self) -> Sandbox {
        let mut it = Sandbox::new(&[(".gitignore", "node_modules\ntarget\nCargo.lock\n")]);
        equip(&mut it, self.tools);
        self.write(&it, "");
        it.configure(&format!("tests.command = '{}'", self.command));
        it
    }

    /// Commits the library under `dir`. Its counter is named after that folder.
    fn write(&self, it: &Sandbox, dir: &str) {
        self.sample.write(it, dir);
        let counter = it.stage().join(format!("runs-{}", dir.trim_end_matches('/')));
        let test = self.counting_test.replace("COUNTER", counter.to_str().unwrap());
        self.append(it, dir, &OLD_TESTS.map(|name| test.replace("NAME", name)).concat());
        it.commit("Count the runs");
    }

    fn append(&self, it: &Sandbox, dir: &str, tests: &str) {
        let path = format!("{dir}{}", self.sample.tests.0);
        it.write(&path, it.read(&path) + tests);
    }

    /// The first `verify` of a fix runs the suite this often, and each later one once.
    fn verifies_in(&self, first: usize) {
        let it = self.project();
        self.append(&it, "", &(self.sample.check)("three", 3, 5));
        self.sample.fix(&it, "");
        for expected in [first, 1] {
            let verdict = it.karajan(&["verify", "--json"]).exits(0).json();
            assert_eq!(verdict["proof"], "red_green");
            assert_eq!(verdict["evidence"]["must_fail"]["status"], "pass");
            assert_eq!(verdict["unproved"], serde_json::json!([]));
            assert_eq!(suite_runs(&it, ""), expected, "{}", self.command);
        }

        it.git(&["checkout", "--quiet", self.sample.tests.0]);
        it.karajan(&["verify"]).exits(1).says("brings no test");
        assert_eq!(suite_runs(&it, ""), 1, "{}", self.command);
    }
}

/// How often the old tests under `dir` have all run since the last call.
#[track_caller]
fn suite_runs(it: &Sandbox, dir: &str) -> usize {
    let counter = it.stage().join(format!("runs-{dir}"));
    let count = fs_err::read(&counter).unwrap_or_default().len();
    fs_err::write(counter, "").unwrap();
    assert_eq!(count % OLD_TESTS.len(), 0, "{count} tests ran");
    count / OLD_TESTS.len()
}

#[test]
fn pytest_runs_once() {
    IN_PYTHON.verifies_in(1);
}

#[test]
fn cargo_runs_once() {
    let counting_test = "#[test] fn NAME() { use std::io::Write; std::fs::File::options()\
        .append(true).create(true).open(\"COUNTER\").unwrap().write_all(b\"x\").unwrap(); }\n";
    Counted { sample: RUST, tools: &[], command: "cargo test", counting_test }.verifies_in(1);
}

#[test]
fn go_runs_once() {
    let tests = ("calc_test.go", "package calc\nimport (\"os\"; \"testing\")\nTESTS");
    let counting_test = "func Test_NAME(t *testing.T) { t.Run(\"counts\", func(*testing.T) {\n\
        f, _ := os.OpenFile(\"COUNTER\", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0600)\n\
        f.WriteString(\"x\") }) }\n";
    let sample = Sample { tests, ..GO };
    Counted { sample, tools: &["go"], command: "go test ./...", counting_test }.verifies_in(1);
}

#[test]
fn a_runner_that_cannot_list_runs_twice_until_the_base_is_known() {
    IN_NODE.verifies_in(2);
    for (sample, tools, command) in
        [(JAVASCRIPT, &["mocha"], "npx mocha"), (VITEST, &["vitest"], "npx vitest run")]
    {
        Counted { sample, tools, command, ..IN_NODE }.verifies_in(2);
    }
    let counting_test = "it('NAME', () => require('node:fs').appendFileSync('COUNTER', 'x'));\n";
    let sample = Sample { others: &[("package.json", "{}")], ..JAVASCRIPT };
    Counted { sample, tools: &["jest"], command: "npx jest", counting_test }.verifies_in(2);
    let counting_test =
        "    def test_NAME(self): self.assertTrue(open('COUNTER', 'a').write('x'))\n";
    let command = "python -m unittest discover -s tests";
    Counted { sample: UNITTEST, command, counting_test, ..IN_PYTHON }.verifies_in(2);
}

#[test]
fn an_extended_test_a_new_fixture_and_new_code_cost_no_further_run() {
    let it = IN_PYTHON.project();
    IN_PYTHON.append(&it, "", "def test_same():\n  assert add(1, 0) == 1\n");
    it.write("tests/conftest.py", "import pytest\n").commit("Add a test");
    it.write("tests/conftest.py", "import pytest\n@pytest.fixture\ndef two(): return 2\n");
    it.write(
        "tests/test_calc.py",
        it.read("tests/test_calc.py").replace("import add", "import add, neg"),
    );
    IN_PYTHON.append(
        &it,
        "",
        "  assert add(0, 0) == 0\ndef test_neg(two): assert neg(two) == -2\n",
    );
    it.write("calc.py", it.read("calc.py") + "def neg(a): return -a\n");
    let verdict = it.karajan(&["verify", "--json"]).exits(0).json();
    assert_eq!(verdict["evidence"]["mutation"]["status"], "pass");
    assert_eq!(suite_runs(&it, ""), 1);
}

#[test]
fn a_new_row_of_a_table_and_new_data_cost_no_further_run() {
    let it = IN_PYTHON.project();
    let rows = "import pytest\nROWS = [(0, 2)]\n@pytest.mark.parametrize('b, sum', ROWS)\n\
        def test_rows(b, sum): assert add(2, b) == sum\n";
    IN_PYTHON.append(&it, "", rows);
    it.commit("Add a table");
    let writer =
        "sed -i 's/(0, 2)/(0, 2), (3, 5)/' tests/test_calc.py; put tests/data/new.json '[]'";
    it.script("test-writer", writer).script("coder", "put calc.py 'def add(a, b): return a + b'");
    it.run(&[]).exits(0);
    assert_eq!(suite_runs(&it, ""), 2);
}

#[test]
fn the_last_green_is_the_next_baseline() {
    let it = IN_PYTHON.project();
    // What the tests write must still be known as theirs in the second run.
    IN_PYTHON.append(&it, "", "def test_writes(): assert open('out.txt', 'w').write('x')\n");
    it.commit("Write a file");
    let add = |test: &str| format!("echo 'def test_{test}' >>tests/test_calc.py");
    it.script("test-writer", &add("three(): assert add(2, 3) == 5"));
    it.script("coder", "put calc.py 'def add(a, b): return a + b'").run(&[]).exits(0);
    assert_eq!(suite_runs(&it, ""), 2);

    it.git(&["merge", "--quiet", &it.branch()]);
    it.script("test-writer", &add("text(): assert add(\"2\", 3) == 5"));
    it.script("coder", "put out.txt x; put calc.py 'def add(a, b): return int(a) + b'");
    it.run(&[]).exits(0);
    assert_eq!(suite_runs(&it, ""), 1);
    assert_eq!(it.delivered_paths(), ["calc.py", "tests/test_calc.py"]);

    // Another environment has a baseline of its own.
    let mut it = it;
    it.env.insert("SHOP_DATABASE".into(), "other".into());
    it.run(&[]).exits(0);
    assert_eq!(suite_runs(&it, ""), 2);
}

/// Two packages, of which the agents change `one/` in two steps. `one/shared.txt` is read by a test
/// of `two/`, which no manifest says.
fn monorepo() -> Sandbox {
    let mut it = Sandbox::new(&[("one/shared.txt", "fine\n")]);
    equip(&mut it, &["python"]);
    IN_PYTHON.write(&it, "one/");
    IN_PYTHON.write(&it, "two/");
    IN_PYTHON.append(
        &it,
        "two/",
        "def test_reads(): assert 'fine' in open('../one/shared.txt').read()\n",
    );
    let suite = |dir| format!("[[tests.suites]]\ndir = '{dir}'\ncommand = 'python -m pytest'\n");
    it.configure(&(suite("two") + &suite("one")));
    let step = r#"{"title": "Do it", "description": "In one.", "kind": "behavior"}"#;
    it.reply("triage", FEATURE).reply("planner", &format!(r#"{{"steps": [{step}, {step}]}}"#));
    let new_test = |name, check| {
        format!(
            "put one/tests/test_{name}.py 'from calc import add\ndef test_it(): assert {check}'"
        )
    };
    it.script("test-writer.1", &new_test("three", "add(2, 3) == 5"));
    it.script("test-writer.2", &new_test("text", "add(\"2\", 3) == 5"));
    it.script("coder.1", "put one/calc.py 'def add(a, b): return a + b'");
    it.script("coder.2", "put one/calc.py 'def add(a, b): return int(a) + b'");
    it
}

#[test]
fn a_suite_out_of_reach_runs_only_on_the_base_and_on_the_delivered_tree() {
    let it = monorepo();
    // One attempt fails its own test, and one breaks an old test in a file of its own.
    it.write(
        "one/tests/test_float.py",
        "from calc import add\ndef test_it(): assert add(1, 0.0) == 1\n",
    );
    it.commit("Test floats");
    it.script("coder.1.1", "put one/calc.py 'def add(a, b): return a * b'");
    it.script(
        "coder.2.1",
        "put one/calc.py 'def add(a, b): return int(a) + b.bit_length() * b // 2'",
    );
    it.run(&[]).exits(0);
    assert_eq!((suite_runs(&it, "one"), suite_runs(&it, "two")), (4, 2));
}

#[test]
fn a_step_that_breaks_a_suite_out_of_reach_is_not_delivered() {
    let it = monorepo();
    it.script("coder.1", "put one/calc.py 'def add(a, b): return a + b'; put one/shared.txt wrong");
    it.run(&[]).exits(1).says("test_reads");
}
