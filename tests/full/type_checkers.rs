//! mypy, Pyright and tsc in the quality gate, and the linters with the project's options, each for
//! real.

use crate::support::{Outcome, Sandbox};
use crate::toolchains::{equip, make_virtualenv};

type Files<'a> = &'a [(&'a str, &'a str)];

const LIBRARY: &str = "def size() -> int:\n    return 1\n";
/// The second line is wrong from the start, and its message names the type that `size` returns.
const CALLER: &str = "from lib import size\nold: bytes = size()\nnew: int = size()\n";

fn project(programs: &[&str], files: Files) -> Sandbox {
    let mut it = Sandbox::new(files);
    equip(&mut it, programs);
    it.configure("tests.command = 'true'");
    it
}

fn verify(it: &Sandbox, change: Files) -> Outcome {
    change.iter().for_each(|(path, text)| _ = it.write(path, text));
    let before = it.git(&["status", "--porcelain", "--ignored"]);
    let outcome = it.karajan(&["verify", "--refactor", "--json"]);
    assert_eq!(
        it.git(&["status", "--porcelain", "--ignored"]).replace("\n!! .karajan/", ""),
        before
    );
    outcome
}

fn breaks_the_caller() -> String {
    LIBRARY.replace("int", "str").replace('1', "''")
}

#[test]
fn mypy_blames_the_change_for_an_unchanged_file_and_runs_as_the_project_does() {
    let make = "types:\n\tpython -m mypy --disallow-untyped-defs --pretty src\n";
    let files = [("Makefile", make), ("src/lib.py", LIBRARY), ("src/app.py", CALLER)];
    let it = project(&["mypy"], &files);
    let library = breaks_the_caller() + "def f(a): pass\n";
    let change =
        [("src/lib.py", &*library), ("other.py", "a: int = ''\n"), ("Makefile", "types:\n")];
    let found = verify(&it, &change).exits(1).outline("mypy");
    assert_eq!(found, "fail, assignment src/app.py:3, no-untyped-def src/lib.py:3");
}

#[test]
fn mypy_gets_the_files_and_the_defaults_of_its_hook() {
    let hooks = "repos:\n- {repo: x, rev: v1, hooks: [{id: mypy, exclude: ^old/}]}";
    let it = project(&["mypy"], &[(".pre-commit-config.yaml", hooks)]);
    let outcome = verify(&it, &[("a b.py", "import nowhere\n"), ("old/a.py", "a: int = ''\n")]);
    assert_eq!(outcome.exits(0).outline("mypy"), "pass");
}

#[test]
fn pyright_blocks_new_errors_and_suppressions() {
    let files = [("pyproject.toml", "[tool.pyright]"), ("lib.py", LIBRARY), ("app.py", CALLER)];
    let it = project(&["pyright", "python"], &files);
    let library = breaks_the_caller() + "a: int = ''  # type: ignore\n";
    let outcome = verify(&it, &[("lib.py", &library)]).exits(1);
    assert_eq!(outcome.outline("pyright"), "fail, reportAssignmentType app.py:3");
    assert_eq!(outcome.outline("suppressions"), "fail, mypy lib.py:3");
}

#[test]
fn tsc_blocks_only_new_errors() {
    let settings = r#"{"compilerOptions": {"composite": true, "lib": ["es5"], "types": []}}"#;
    let caller =
        "import { size } from './lib';\nlet old: null[] = size;\nlet now: number = size;\n";
    let files = [
        ("web/tsconfig.json", settings),
        ("web/lib.ts", "export let size = 1;\n"),
        ("web/app.ts", caller),
    ];
    let it = project(&["tsc"], &files);
    let expects = "// @ts-expect-error\nexport let a: number = '';\n";
    let change = [
        ("web/lib.ts", "export let size = '';\n"),
        ("web/a.test.ts", expects),
        ("web/a.ts", expects),
    ];
    let outcome = verify(&it, &change).exits(1);
    assert_eq!(outcome.outline("tsc"), "fail, TS2322 web/app.ts:3");
    assert_eq!(outcome.outline("suppressions"), "fail, tsc web/a.ts:1");
}

#[test]
fn tsc_builds_the_projects_that_are_referred_to_and_leaves_nothing_in_the_change() {
    let settings = r#"{"compilerOptions": {"composite": true, "lib": ["es5"], "types": []}}"#;
    let it = project(
        &["tsc"],
        &[
            ("package.json", r#"{"scripts": {"types": "tsc -b"}}"#),
            ("tsconfig.json", r#"{"files": [], "references": [{"path": "a"}]}"#),
            ("a/tsconfig.json", settings),
            ("a/a.ts", "export let a = 1;\n"),
        ],
    );
    it.script("coder", "put a/a.ts 'export let a: string = 2;'");
    it.script("coder.1.2", "put a/a.ts 'export let a: number = 1;'; put a/tsconfig.json {}");
    it.run(&["--route", "refactor"]).exits(0);
    assert!(it.prompt("coder.1.2").contains("TS2322") && it.roles().contains("arbiter"));
    assert_eq!(it.delivered_paths(), ["a/a.ts"]);
}

#[test]
fn a_type_checker_that_is_missing_is_not_checked() {
    let it = project(
        &[],
        &[("mypy.ini", "[mypy]"), ("pyrightconfig.json", "{}"), ("tsconfig.json", "{}")],
    );
    let outcome = verify(&it, &[("a.py", "a = 1\n"), ("a.ts", "let a = 1;\n")]).exits(0);
    assert_eq!(["mypy", "pyright", "tsc"].map(|it| outcome.outline(it)), ["not_checked"; 3]);
}

#[test]
fn a_change_that_sets_mypy_up_has_to_satisfy_it_with_the_projects_packages() {
    let it = project(&["mypy"], &[(".gitignore", ".venv"), ("old.py", "a: int = ''\n")]);
    let package = make_virtualenv(&it).join("typed");
    it.write(package.join("__init__.pyi").to_str().unwrap(), "size: int\n");
    it.write(package.join("py.typed").to_str().unwrap(), "");
    let change = [("mypy.ini", "[mypy]"), ("new.py", "import typed\na: str = typed.size\n")];
    assert_eq!(verify(&it, &change).exits(1).outline("mypy"), "fail, assignment new.py:2");
}

#[test]
fn a_word_that_is_not_understood_does_not_keep_mypy_from_running() {
    let it = project(&["mypy"], &[("Makefile", "types:\n\tmypy --disallow-untyped-defs %ALL%\n")]);
    let outcome = verify(&it, &[("a.py", "def f(a): pass\n")]).exits(1);
    assert_eq!(outcome.outline("mypy"), "fail, no-untyped-def a.py:1");
}

#[test]
fn ruff_gets_the_options_and_the_paths_of_the_bases_commands() {
    let hooks = "repos:\n- hooks: [{id: ruff, files: ^a, args: ['--select=E', --line-length, 20]}]";
    let make = "lint:\n\truff check --select F --ignore F841 b\nfix:\n\truff check --fix .\n";
    let files = [(".pre-commit-config.yaml", hooks), ("Makefile", make), ("b/ruff.toml", "")];
    let it = project(&["ruff"], &files);
    let code = "import os\ndef f():\n    unused = 1 + 2 + 3 + 4\n";
    let change = [("a.py", code), ("b/b.py", code), ("c.py", code), ("Makefile", "lint:\n")];
    assert_eq!(verify(&it, &change).exits(1).outline("ruff"), "fail, E501 a.py:3, F401 b/b.py:1");
}

#[test]
fn eslint_gets_the_settings_and_the_limit_on_warnings_of_its_script() {
    let package = r#"{"scripts": {"lint": "eslint -c rules.mjs --max-warnings 0 src"}}"#;
    let rules = "export default [{rules: {'no-eval': 'warn'}}];";
    let it = project(&["eslint"], &[("package.json", package), ("rules.mjs", rules)]);
    let outcome = verify(&it, &[("src/a.js", "eval('1');\n"), ("b.js", "eval('1');\n")]);
    assert_eq!(outcome.exits(1).outline("eslint"), "fail, no-eval src/a.js:1");
}

#[test]
fn biome_lints_unless_the_project_only_formats_with_it() {
    for (script, code) in [("biome ci .", 1), ("biome format .", 0)] {
        let package = format!(r#"{{"scripts": {{"lint": "{script}"}}}}"#);
        let files = [("package.json", &*package), ("biome.json", "{}"), ("old.js", "debugger;\n")];
        let outcome = verify(&project(&["biome"], &files), &[("a.js", "f();\ndebugger;\n")]);
        let said = outcome.exits(code).text();
        assert_eq!(said.contains("\"lint/suspicious/noDebugger\""), code == 1, "{said}");
        assert!(!said.contains("old.js"), "{said}");
    }
}
