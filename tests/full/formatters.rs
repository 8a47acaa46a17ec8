//! The formatters that Karajan detects, each for real.

use crate::support::{Outcome, Sandbox, tools};
use crate::toolchains::equip;

type Files<'a> = &'a [(&'a str, &'a str)];

const HOOKS: &str = ".pre-commit-config.yaml";

/// A project whose tests always pass, and in which every file counts as no source.
fn project(programs: &[&str], files: Files) -> Sandbox {
    let mut it = Sandbox::new(files);
    equip(&mut it, programs);
    let tools =
        "ruff go-vet clippy".split(' ').map(|it| format!("quality.tools.{it}.enabled = false\n"));
    it.configure(&format!(
        "tests.command = 'true'\nworkspace.build = 'true'\n{}",
        String::from_iter(tools)
    ));
    it
}

/// Has the coder write each file's first text, and expects the second on the branch.
#[track_caller]
fn formats(it: &Sandbox, files: &[(&str, &str, &str)]) -> Outcome {
    let put = |(path, text, _): &(&str, &str, &str)| shell_words::join(["put", path, text]) + "\n";
    it.script("coder", &files.iter().map(put).collect::<String>());
    let outcome = it.run(&["--route", "refactor"]).exits(0);
    for (path, _, expected) in files {
        assert_eq!(it.delivered(path), *expected, "{path}\n{}", outcome.text());
    }
    assert_eq!(it.delivered_paths().len(), files.len());
    outcome
}

#[test]
fn black_follows_its_hook_and_its_exclusions_and_spares_old_lines() {
    let hooks = "repos:\n- repo: https://example.com/black\n  rev: v1\n  hooks:\n  \
                 - {id: black, args: [-S, --check], exclude: ^old/}";
    let settings = "[tool.black]\nexclude = 'a b'\nextend-exclude = '''\n^/gen/ # made\n'''";
    let untidy = "a=1\nb = 2\n";
    let it = project(
        &["black"],
        &[
            (HOOKS, hooks),
            ("pyproject.toml", settings),
            ("tidy.py", "a = 1\n"),
            ("untidy.py", untidy),
        ],
    );
    let outcome = formats(
        &it,
        &[
            ("./-it's new.py", "a='x'", "a = 'x'"),
            ("tidy.py", "a=2", "a = 2"),
            ("untidy.py", "a=1\nd=4\nb = 2\nc=3", "a=1\nd = 4\nb = 2\nc = 3"),
            ("old/a.py", "a=1", "a=1"),
            ("gen/a.py", "a=1", "a=1"),
            ("a b.py", "a=1", "a=1"),
            ("broken.py", "a=(", "a=("),
            ("tests/fixtures/a.py", "a=1", "a=1"),
        ],
    );
    let said = outcome.says("left unformatted: untidy.py: `black` would also rewrite");
    said.says("left unformatted: broken.py: `black` exited")
        .says("tests/fixtures/a.py: a test may");
}

#[test]
fn each_package_has_its_own_formatter_and_a_linter_is_none() {
    let job = "jobs:\n  a:\n    steps:\n    - {run: ruff format --check ., working-directory: ci}";
    let it = project(
        &["ruff"],
        &[
            ("api/ruff.toml", "exclude = ['gen']\n[format]\nquote-style = 'single'"),
            ("lint/ruff.toml", "lint.select = ['F']"),
            (".github/workflows/ci.yml", job),
        ],
    );
    formats(
        &it,
        &[
            ("api/a.py", "a=\"x\"", "a = 'x'"),
            ("api/gen/a.py", "a=1", "a=1"),
            ("ci/a.py", "a='x'", "a = \"x\""),
            ("lint/a.py", "a=1", "a=1"),
        ],
    )
    .never_says("unformatted");
}

#[test]
fn the_version_that_pre_commit_installed_is_used() {
    let it = project(&[], &[]);
    let (hook, clone) = (it.root.join("hook"), it.root.join("home/.cache/pre-commit/repo1"));
    // These are pre-commit's own steps.
    let install = format!(
        "git clone -q . {hook:?}; git -C {hook:?} tag v1; git init -q {clone:?}; cd {clone:?}\n\
         git fetch -q {hook:?} v1 --depth=1; mkdir -p py_env-python3/bin; ln -s {:?} py_env-python3/bin",
        tools().join("bin/ruff")
    );
    it.shell(&install).exits(0);
    it.write(HOOKS, format!("repos:\n- {{repo: {hook:?}, rev: v1, hooks: [id: ruff-format]}}"));
    formats(it.commit("Hooks"), &[("a.py", "a=1", "a = 1")]);
}

#[test]
fn prettier_is_the_projects_own_and_follows_its_script() {
    let package = r#"{"scripts": {"lint": "prettier --no-semi -c src"}}"#;
    let files =
        [(".gitignore", "node_modules"), ("package.json", package), (".prettierignore", "gen")];
    let it = project(&[], &files);
    let launcher = format!("#!/bin/sh\nexec {:?} \"$@\"\n", tools().join("bin/prettier"));
    it.write("node_modules/.bin/prettier", launcher).write("../bin/prettier", "#!/bin/sh\nexit 9");
    formats(
        &it,
        &[
            ("src/[id].ts", "let a:number=1;", "let a: number = 1"),
            ("src/a.json", "{\"a\":1}", "{ \"a\": 1 }"),
            ("src/gen/a.js", "a=1;", "a=1;"),
            ("notes.md", "*  a", "*  a"),
        ],
    )
    .never_says("unformatted");
}

#[test]
fn an_edit_of_the_settings_that_is_refused_does_not_count() {
    let it = project(&["prettier"], &[(".prettierrc", "semi: false\n")]);
    it.script("coder", "put .prettierignore a.js; put .prettierrc 'semi: true'; put a.js 'a=1;'");
    it.run(&["--route", "refactor"]).exits(0);
    assert_eq!((it.delivered_paths(), it.delivered("a.js")), (vec!["a.js".into()], "a = 1".into()));
}

#[test]
fn biome_also_sorts_imports_where_the_project_checks_them() {
    let settings =
        r#"{"files": {"includes": ["**", "!gen"]}, "formatter": {"indentStyle": "space"}}"#;
    let package = r#"{"scripts": {"lint": "biome ci"}}"#;
    let it = project(
        &["biome"],
        &[("a/biome.json", settings), ("b/biome.json", "{}"), ("b/package.json", package)],
    );
    formats(
        &it,
        &[
            ("a/a.js", "if(a){b()}", "if (a) {\n  b();\n}"),
            ("a/gen/a.js", "a=1", "a=1"),
            ("b/a.js", "import {y,x} from 'c'", "import { x, y } from \"c\";"),
        ],
    )
    .never_says("unformatted");
}

#[test]
fn rustfmt_gets_the_edition_and_leaves_other_modules_alone() {
    let it = project(
        &[],
        &[
            ("Cargo.toml", "[workspace]\nmembers = ['a']\npackage.edition = '2021'"),
            ("rustfmt.toml", "tab_spaces = 2\nignore = ['gen']"),
            ("a/Cargo.toml", "[package]\nname = 'a'\nedition.workspace = true"),
            ("a/src/lib.rs", "mod old;\n"),
            ("a/src/old.rs", "fn  old( ){}\n"),
        ],
    );
    formats(
        &it,
        &[
            (
                "a/src/lib.rs",
                "mod old;\nasync fn f(){g().await}",
                "mod old;\nasync fn f() {\n  g().await\n}",
            ),
            ("a/src/gen/a.rs", "fn  a( ){}", "fn  a( ){}"),
        ],
    )
    .never_says("unformatted");
}

#[test]
fn gofmt_simplifies_where_the_project_does() {
    let make = "lint:\n\ttest -z \"$$(gofmt -s -l .)\"\n";
    let it = project(&["gofmt"], &[("go.mod", "module a\n"), ("Makefile", make)]);
    formats(
        &it,
        &[
            ("a.go", "package a\n\nvar b=c[1:len(c)]", "package a\n\nvar b = c[1:]"),
            ("vendor/b/b.go", "package  b", "package  b"),
        ],
    );
}

#[test]
fn a_configured_formatter_gets_only_its_language_and_all_of_a_file() {
    let it = project(&["ruff"], &[("a.py", "a=1\n")]);
    it.configure("workspace.format = 'ruff format'");
    formats(&it, &[("a.py", "a=1\nb=2", "a = 1\nb = 2"), ("a.json", "{\"a\":1}", "{\"a\":1}")]);
}
