//! How the uses of a tool are found in each kind of file.

use super::*;

const BLACK: ToolSigns = ToolSigns {
    commands: &["black", "ruff format"],
    hooks: "black",
    other_modes: "",
    valued_options: "-l",
};
const HOOKS: &str = ".pre-commit-config.yaml";
const CI: &str = ".github/workflows/ci.yml";

fn uses(file: &str, text: &str) -> Vec<ProjectUse> {
    let root = tempfile::tempdir().unwrap();
    crate::store::Confined::to(root.path()).write(file, text).unwrap();
    Folder::on_disk(root.path(), Path::new("")).uses_of(&BLACK)
}

/// Each use as `folder: options | operands`.
fn outline(file: &str, text: &str) -> String {
    let describe = |it: &ProjectUse| {
        let (options, operands) = (it.options_without("").join(" "), it.operands.join(" "));
        format!("{}: {options} | {operands}", it.dir.display())
    };
    uses(file, text).iter().map(describe).collect::<Vec<_>>().join("; ")
}

#[test]
fn a_use_is_found_with_its_folder_options_and_paths() {
    let job = "jobs:\n  a:\n    defaults: {run: {working-directory: api}}\n    steps:\n";
    for (file, text, expected) in [
        ("Makefile", "SRC = a b\nfmt:\n\t@$(PY) -m black -l 99 \\\n\t $(SRC)\n", ": -l 99 | a b"),
        ("Makefile", "f:\n\tcd api && $(VENV)/bin/black .\n\tblack $(ALL) x", "api:  | .; :  | "),
        ("Makefile", "f:\n\tgit ls-files -z | xargs -0 black -S", ": -S | "),
        ("justfile", "fmt:\n  uv run ruff format --check src > log\n", ": --check | src"),
        (
            "tox.ini",
            "[testenv]\ndeps =\n  black\ncommands =\n  lint: black {posargs:a}\n",
            ":  | a",
        ),
        ("tox.ini", "[v]\na = x\n  {[v]b}\nb = y\n[e]\ncommands = black -S {[v]a}", ": -S | x y"),
        ("tox.ini", "[v]\na = {[v]a}\n[e]\ncommands = black {[v]a} {[w]b} -S", ": -S | "),
        ("Makefile", "f:\n\tblack $(shell ls) `ls` -S", ": -S | "),
        ("package.json", r#"{"lint-staged": {"*.@(a|b)": ["black -S"]}}"#, ": -S | **/*.{a,b}"),
        (".lintstagedrc", "'src/*.a': black", ":  | src/*.a"),
        ("lint-staged.config.js", "export default {'*.a': ['x', \"black\"]}", ":  | **/*.a"),
        ("noxfile.py", "s.install('black')\ns.run(\n 'black', '-S', *PATHS, env=E)", ": -S | "),
        ("pyproject.toml", "[tool.tox.env.a]\ncommands = [['black', 'a b']]", ":  | a b"),
        (
            "pyproject.toml",
            "[tool.hatch.envs.a]\ndependencies = ['black']\nscripts.f = 'black {args:.}'",
            ":  | .",
        ),
        (
            "package.json",
            r#"{"scripts": {"f": "eslint . && npx black \"a/**\" || true"}}"#,
            ":  | a/**",
        ),
        ("scripts/check", "#!/bin/sh\nexport ALL=\"a b\"\n${PREFIX}ruff format $ALL", ":  | a b"),
        (
            "scripts/lint",
            "#!/bin/sh\ntest -z \"$(black -q a)\"\nblack $(git ls-files)",
            ": -q | a; :  | ",
        ),
        (CI, &format!("{job}    - run: uvx black@1 -l ${{{{ matrix.l }}}} ."), "api:  | ."),
        (CI, "steps:\n- uses: psf/black@stable\n  with: {options: -S, src: a}", ": -S | a"),
        (HOOKS, "repos:\n- hooks:\n  - {id: black, args: [-l, 99]}", ": -l 99 | "),
        (HOOKS, "repos:\n- hooks:\n  - {id: x, entry: sh -c 'cd a && black .'}", "a:  | ."),
    ] {
        assert_eq!(outline(file, text), expected, "{text}");
    }
}

#[test]
fn a_value_may_follow_a_space_or_an_equals_sign() {
    assert_eq!(uses("Makefile", "f:\n\tblack -l 1 -l=2")[0].values_of("-l"), ["1", "2"]);
}

#[test]
fn a_mention_is_no_use() {
    for (file, text) in [
        ("Makefile", "black:\n\tpip install black\n\t# black .\n\techo 'a; black'\n\truff check ."),
        (CI, "steps:\n- name: black\n  run: |\n    uv pip install black\n    black --version"),
        (CI, "run: [black"),
        (HOOKS, "repos:\n- hooks:\n  - id: ruff\n  - id: blacken-docs\n# - id: black"),
        ("pyproject.toml", "[project]\ndependencies = ['black']"),
    ] {
        assert_eq!(outline(file, text), "", "{text}");
    }
}

#[test]
fn a_use_covers_only_the_files_that_it_is_given() {
    let hook = |keys| format!("exclude: ^old/\nrepos:\n- hooks:\n  - id: black\n    {keys}");
    for (file, text, expected) in [
        (HOOKS, hook("files: ^(src|old)/"), "src/a.py src/gen/b.py src/c.pyi"),
        (HOOKS, hook(r#"exclude: "(?x)^(\n src/gen/ | d.py\n)""#), "src/a.py src/c.pyi"),
        (HOOKS, hook("files: ^(?!src/).*"), "d.py"),
        (HOOKS, hook("types_or: [pyi]"), "src/c.pyi"),
        (HOOKS, hook("exclude: (?<=x)y"), ""),
        ("Makefile", "f:\n\tblack ./src '!src/gen'".into(), "src/a.py src/c.pyi"),
        ("Makefile", "f:\n\tblack 'src/**/*.{py,x}'".into(), "src/a.py src/gen/b.py"),
    ] {
        let usage = &uses(file, &text)[0];
        let paths = ["src/a.py", "src/gen/b.py", "src/c.pyi", "d.py", "old/e.py"];
        let covered = paths.into_iter().filter(|it| usage.covers(Path::new(it)));
        assert_eq!(covered.collect::<Vec<_>>().join(" "), expected, "{text}");
    }
}
