//! One small library in each language, with a bug, the test that shows it, and its fix.

use serde_json::Value;

use crate::support::Sandbox;

pub struct Sample {
    /// The file with the bug, and its text: `add` subtracts.
    pub source: (&'static str, &'static str),
    /// The test file, and its text with `TESTS` where they go.
    pub tests: (&'static str, &'static str),
    /// Writes a test that `add(2, b)` is `sum`.
    pub check: fn(name: &str, b: u8, sum: u8) -> String,
    pub others: &'static [(&'static str, &'static str)],
}

pub const PYTEST: Sample = Sample {
    source: ("calc.py", "def add(a, b): return a - b\n"),
    tests: ("tests/test_calc.py", "from calc import add\nTESTS"),
    check: |name, b, sum| format!("def test_{name}(): assert add(2, {b}) == {sum}\n"),
    others: &[("pyproject.toml", "[project]\nname = 'calc'\nversion = '1'\n")],
};

pub const UNITTEST: Sample = Sample {
    tests: (
        "tests/test_calc.py",
        "import unittest\nfrom calc import add\nclass Sums(unittest.TestCase):\nTESTS",
    ),
    check: |name, b, sum| {
        format!("    def test_{name}(self): self.assertEqual(add(2, {b}), {sum})\n")
    },
    ..PYTEST
};

pub const RUST: Sample = Sample {
    source: ("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 { a - b }\n"),
    tests: ("tests/sums.rs", "TESTS"),
    check: |name, b, sum| {
        format!("#[test] fn {name}() {{ assert_eq!(calc::add(2, {b}), {sum}); }}\n")
    },
    others: &[("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n")],
};

/// For runners with a global `it`.
pub const JAVASCRIPT: Sample = Sample {
    source: ("calc.js", "exports.add = (a, b) => a - b;\n"),
    tests: (
        "test/calc.test.js",
        "const assert = require('assert');\nconst { add } = require('../calc');\nTESTS",
    ),
    check: |name, b, sum| format!("it('{name}', () => assert.equal(add(2, {b}), {sum}));\n"),
    others: &[],
};

pub const NODE: Sample = Sample {
    tests: (
        "test/calc.test.js",
        "const assert = require('assert');\nconst { it } = require('node:test');\n\
         const { add } = require('../calc');\nTESTS",
    ),
    ..JAVASCRIPT
};

pub const VITEST: Sample = Sample {
    source: ("calc.ts", "export const add = (a: number, b: number) => a - b;\n"),
    tests: (
        "calc.test.ts",
        "import { assert, it } from 'vitest';\nimport { add } from './calc';\nTESTS",
    ),
    ..JAVASCRIPT
};

pub const GO: Sample = Sample {
    source: ("calc.go", "package calc\nfunc Add(a, b int) int { return a - b }\n"),
    tests: ("calc_test.go", "package calc\nimport \"testing\"\nTESTS"),
    check: |name, b, sum| {
        format!("func Test_{name}(t *testing.T) {{ if Add(2, {b}) != {sum} {{ t.Fail() }} }}\n")
    },
    others: &[("go.mod", "module example.com/calc\ngo 1.22\n")],
};

pub const JAVA: Sample = Sample {
    source: (
        "src/main/java/Calc.java",
        "class Calc { static int add(int a, int b) { return a - b; } }\n",
    ),
    tests: (
        "src/test/java/CalcTest.java",
        "import org.junit.*;\npublic class CalcTest {\nTESTS}\n",
    ),
    check: |name, b, sum| {
        format!("@Test public void {name}() {{ Assert.assertEquals({sum}, Calc.add(2, {b})); }}\n")
    },
    others: &[("pom.xml", include_str!("../../tools/maven/pom.xml")), (".gitignore", "target\n")],
};

impl Sample {
    /// A repository with the library at its root.
    pub fn project(&self) -> Sandbox {
        let it = Sandbox::new(&[(".gitignore", "node_modules\n.venv\n")]);
        self.write(&it, "");
        it
    }

    /// Commits the library under `dir`, which is empty or ends in a slash.
    pub fn write(&self, it: &Sandbox, dir: &str) {
        for (path, text) in self.others.iter().chain([&self.source]) {
            it.write(&format!("{dir}{path}"), text);
        }
        self.write_tests(it, dir, &[("zero", 0)]);
        it.commit("Add the library");
    }

    pub fn add_test(&self, it: &Sandbox, dir: &str) {
        self.write_tests(it, dir, &[("zero", 0), ("three", 3)]);
    }

    pub fn fix(&self, it: &Sandbox, dir: &str) {
        it.write(&format!("{dir}{}", self.source.0), self.source.1.replace("a - b", "a + b"));
    }

    /// `verify` sees the new test fail without the fix and pass with it. Returns its verdict.
    #[track_caller]
    pub fn is_proved(&self, it: &Sandbox, dir: &str) -> Value {
        self.add_test(it, dir);
        self.fix(it, dir);
        let verdict = it.karajan(&["verify", "--json"]).exits(0).json();
        assert_eq!(verdict["proof"], "red_green");
        verdict
    }

    fn write_tests(&self, it: &Sandbox, dir: &str, tests: &[(&str, u8)]) {
        let tests: String = tests.iter().map(|(name, b)| (self.check)(name, *b, 2 + b)).collect();
        it.write(&format!("{dir}{}", self.tests.0), self.tests.1.replace("TESTS", &tests));
    }
}
