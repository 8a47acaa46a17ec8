//! A project with only a README, whose first tests choose the runner.

use serde_json::json;

use crate::support::calculator::FEATURE;
use crate::support::{Sandbox, tools};
use crate::toolchains::equip;

/// What the agents write for the function `NAME`, which gives `RESULT` for 2 and 3 by `OPERATOR`.
struct NewProject {
    programs: &'static [&'static str],
    /// What the test writer adds in the first step.
    setup: &'static str,
    test: &'static str,
    code: &'static str,
    command: &'static str,
}

const PYTEST: NewProject = NewProject {
    programs: &["python"],
    setup: "put pyproject.toml '[project]\nname = \"calc\"\nversion = \"1\"\n[tool.ruff]\n\
            [tool.pytest.ini_options]\npythonpath = [\"src\"]'",
    test: "put tests/test_NAME.py 'from calc.NAME import NAME\ndef test_NAME(): assert NAME(2, 3) == RESULT'",
    code: "put src/calc/NAME.py 'def NAME(a, b): return a OPERATOR b'; touch src/calc/__init__.py",
    command: "python -m pytest",
};
const UNITTEST: NewProject = NewProject {
    programs: &[],
    setup: "",
    test: "put tests/test_NAME.py 'import unittest\nfrom NAME import NAME\nclass T(unittest.TestCase):\n  \
           def test_NAME(self): self.assertEqual(NAME(2, 3), RESULT)'",
    code: "put NAME.py 'def NAME(a, b): return a OPERATOR b'",
    command: "-m unittest discover -s tests",
};
const NODE: NewProject = NewProject {
    programs: &[],
    setup: "",
    test: "put test/NAME.test.js 'const { test } = require(\"node:test\"), assert = require(\"assert\");\n\
           test(\"NAME\", () => assert.equal(require(\"../NAME\")(2, 3), RESULT));'",
    code: "put NAME.js 'module.exports = (a, b) => a OPERATOR b;'",
    command: "node --test",
};
const NPM: NewProject = NewProject {
    setup: r#"put package.json '{"scripts": {"test": "node --test", "lint": "true"}}'"#,
    command: "npm test",
    ..NODE
};
const GO: NewProject = NewProject {
    programs: &["go", "gofmt"],
    setup: "put go.mod 'module calc\n\ngo 1.21'",
    test: "put NAME_test.go 'package calc\nimport \"testing\"\n\
           func Test_NAME(t *testing.T) { if NAME(2, 3) != RESULT { t.Fatal(\"wrong\") } }'",
    code: "put NAME.go 'package calc\nfunc NAME(a, b int) int { return a OPERATOR b }'",
    command: "go test ./...",
};
const RUST: NewProject = NewProject {
    programs: &[],
    setup: "put Cargo.toml '[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"'",
    test: "put tests/NAME.rs '#[test]\nfn NAME() { assert_eq!(calc::NAME(2, 3), RESULT); }'",
    code: "mkdir -p src; echo 'pub fn NAME(a: i32, b: i32) -> i32 { a OPERATOR b }' >>src/lib.rs",
    command: "cargo test",
};

impl NewProject {
    fn sandbox(&self) -> Sandbox {
        let mut it = Sandbox::new(&[("README.md", "A calculator.\n")]);
        equip(&mut it, self.programs);
        // Or npm would run the scripts of a package that it only links to.
        it.env.insert("npm_config_ignore_scripts".into(), "true".into());
        let steps = [(1, "mul", "*", "6", self.setup), (2, "add", "+", "5", "")];
        for (step, name, operator, result, setup) in steps {
            let fill = |it: &str| {
                it.replace("NAME", name).replace("OPERATOR", operator).replace("RESULT", result)
            };
            it.script(&format!("test-writer.{step}"), &format!("{setup}\n{}", fill(self.test)));
            it.script(&format!("coder.{step}"), &fill(self.code));
        }
        it
    }

    /// Runs one step or two, and expects a proof of each, and no file that a tool made.
    #[track_caller]
    fn goes_through(&self, steps: usize) -> Sandbox {
        let it = self.sandbox();
        if steps > 1 {
            let step = r#"{"title": "One more", "description": "A function.", "kind": "behavior"}"#;
            it.reply("triage", FEATURE)
                .reply("planner", &format!(r#"{{"steps": [{step}, {step}]}}"#));
        }
        let said = it.run(&[]).exits(0).text();
        let roles = it.roles();
        assert_eq!(roles.matches("test-writer coder").count(), steps, "{roles}\n{said}");
        assert!(
            !roles.contains("arbiter") && roles.matches("coder").count() == steps,
            "{roles}\n{said}"
        );
        assert!(it.prompt("test-writer.1.1").contains("you choose the test runner"));
        let green = it.events().into_iter().rfind(|event| event["event"] == "green").unwrap();
        assert_eq!(green["evidence"]["red_green"].as_array().map(Vec::len), Some(steps), "{green}");
        assert!(
            it.prompt(&format!("coder.{steps}.1")).contains(self.command)
                || self.command.is_empty()
        );
        assert!(it.delivered_paths().len() <= 2 * steps + 2, "{:?}", it.delivered_paths());
        it
    }
}

#[test]
fn python_with_pytest() {
    let it = PYTEST.goes_through(2);
    assert!(!it.prompt("test-writer.2.1").contains("you choose the test runner"));
}

#[test]
fn python_with_unittest() {
    UNITTEST.goes_through(2);
}

#[test]
fn node_with_and_without_a_manifest() {
    NODE.goes_through(1);
    NPM.goes_through(1);
}

#[test]
fn go() {
    let it = GO.goes_through(2);
    assert!(it.delivered("add.go").starts_with("package calc\n\nfunc add"));
}

#[test]
fn rust() {
    RUST.goes_through(2);
}

#[test]
fn the_coder_may_bring_the_manifest() {
    let code = format!("{}\n{}", GO.setup, GO.code).leak();
    NewProject { setup: "", code, command: "", ..GO }.goes_through(1);
}

#[test]
fn first_tests_that_prove_nothing_are_rejected() {
    for (tests, why) in [
        ("put test/a.test.js 'require(\"node:test\").test(\"a\", () => {})'", "Every test passes"),
        ("put tests/a_spec.lua 'assert(mul(2, 3) == 6)'", "No test runner that Karajan knows"),
    ] {
        let it = NODE.sandbox();
        it.script("test-writer.1", tests).run(&[]).exits(1);
        assert!(it.prompt("test-writer.1.2").contains(why) && !it.roles().contains("coder"));
    }
}

#[test]
fn a_new_project_is_ready_to_run() {
    let it = NODE.sandbox();
    it.run(&["--dry-run"]).exits(0).says("the first tests choose the runner");
    it.karajan(&["doctor"]).exits(0).says("the first tests choose the runner");
}

#[test]
fn a_first_step_may_only_set_the_project_up() {
    let it = GO.sandbox();
    let plan = r#"{"steps": [{"title": "Set up", "description": "A module.", "kind": "chore"},
                             {"title": "Add", "description": "A function.", "kind": "behavior"}]}"#;
    it.reply("planner", plan).script("coder.1", GO.setup);
    it.run(&["--route", "feature"]).exits(0).says("went from red to green");
    assert_eq!(it.delivered_paths(), ["add.go", "add_test.go", "go.mod"]);
}

#[test]
fn the_coder_of_such_a_step_may_write_the_first_settings() {
    let it = PYTEST.sandbox();
    let plan = r#"{"steps": [{"title": "Set up", "description": "Settings.", "kind": "chore"},
                             {"title": "Add", "description": "A function.", "kind": "behavior"}]}"#;
    it.reply("planner", plan).script("coder.1", PYTEST.setup);
    it.run(&["--route", "feature"]).exits(0).never_says("frozen");
    assert!(it.delivered("pyproject.toml").contains("pythonpath"));
    assert!(it.prompt("planner.1.1").contains("no tests yet"));
    assert!(it.prompt("test-writer.2.1").contains("set `pythonpath`"));
}

#[test]
fn the_runner_that_the_first_manifest_asks_for_is_installed() {
    let mocha = format!("file:{}", tools().join("node/node_modules/mocha").display());
    let package = json!({"scripts": {"test": "mocha"}, "devDependencies": {"mocha": mocha}});
    let setup = shell_words::join(["put", "package.json", &package.to_string()]).leak();
    let test = NODE.test.replace("{ test } = require(\"node:test\")", "test = it").leak();
    NewProject { setup, test, ..NPM }.goes_through(1);
}

#[test]
fn a_test_command_may_be_set_before_it_can_run() {
    let it = GO.sandbox();
    it.configure("tests.command = 'go test ./...'");
    it.run(&[]).exits(0).says("went from red to green").never_says("cannot be run");
}
