//! What each file of a change is, and which edits need no red, with attempts to cheat at both.

use std::sync::Arc;

use super::samples::{Files, Sample, case_in};
use super::{ChangeStore, FileKind};
use crate::config::Config;
use crate::error::ErrorKind;
use crate::languages::Suite;
use crate::runner::TestCase;

const JS_TEST: &str = "test('works', () => f())\n";

/// A project of `files`, in which each of the `paths` gets a new line.
fn editing(config: &Config, files: Files, paths: &str) -> Sample {
    let text_of = |path| files.iter().find(|(it, _)| *it == path).map_or("a\n", |(_, text)| text);
    let old: Vec<_> = paths.split(' ').map(|path| (path, text_of(path))).collect();
    let texts: Vec<_> = old.iter().map(|(_, text)| format!("{text}\nb\n")).collect();
    let edited: Vec<_> = paths.split(' ').zip(texts.iter().map(String::as_str)).collect();
    Sample::with(config, &[files, &old].concat(), &edited)
}

/// The changed files of this kind.
fn paths_of(sample: &Sample, kind: FileKind) -> String {
    let change = sample.change();
    let files = change.files.iter().filter(|file| file.kind == kind);
    files.map(|file| file.path.as_str()).collect::<Vec<_>>().join(" ")
}

fn learn(sample: &Sample, runner: &str, cases: &[TestCase]) {
    let suite = Suite { dir: String::new(), command: runner.into(), runner: runner.into() };
    sample.changes.record_reported_tests(&[suite], cases);
}

#[test]
fn benchmarks_examples_and_tooling_are_no_source_at_the_top_of_a_package() {
    let apart = ".github/release.py _examples/a/main.go a.test-d.ts benches/a.rs docs/conf.py \
                 release.sh scripts/bump.py typing_tests/a.py web/examples/a.js webpack.config.js";
    let source = "app/docs/page.tsx pkg/scripts/a.py src/main/java/com/example/A.java";
    let files = [("pyproject.toml", ""), ("web/package.json", "{}")];
    let sample = editing(&Config::default(), &files, &format!("{apart} {source}"));
    assert_eq!(paths_of(&sample, FileKind::Other), apart);
    assert_eq!(paths_of(&sample, FileKind::Source), source);
    let without_manifest = editing(&Config::default(), &[], "scripts/backup.sh");
    assert_eq!(paths_of(&without_manifest, FileKind::Source), "scripts/backup.sh");
}

#[test]
fn what_the_product_loads_is_source_wherever_it_lies() {
    for (files, path) in [
        (&[("calc.py", "from examples.fast import add")][..], "examples/fast.py"),
        (&[("pkg/a.py", "from benchmarks import (\n  fast,\n)")], "benchmarks/fast.py"),
        (&[("a.py", "import docs.a"), ("docs/a.py", "from . import b")], "docs/b.py"),
        (&[("a.py", "importlib.import_module('examples.fast')")], "examples/fast.py"),
        (&[("a.py", "sys.path.insert(0, 'examples')\nimport fast")], "examples/fast.py"),
        (&[("a.py", "import examples.b"), ("examples/b.py", "")], "examples/__init__.py"),
        (&[("go.mod", "")], "benchmark.go"),
        (&[("a.py", "from tests.util import add")], "tests/util.py"),
        (&[("pkg/a.py", "from .speed_test import run")], "pkg/speed_test.py"),
        (&[("src/a.ts", "export * from '../examples/b.js'")], "examples/b.ts"),
        (&[("a.js", "const b = require('./bench')")], "bench/index.js"),
        (&[("src/a.ts", "import c from './app.config'")], "src/app.config.ts"),
        (&[("src/lib.rs", "#[path = \"../benches/b.rs\"]\nmod b;")], "benches/b.rs"),
        (&[("src/lib.rs", "pub mod test;")], "src/test/mod.rs"),
        (
            &[("go.mod", "module x.y/z"), ("a.go", "package z\nimport (\n\"x.y/z/examples\"\n)")],
            "examples/b.go",
        ),
        (&[("a.c", "#include \"examples/b.h\"")], "examples/b.h"),
        (&[("go.mod", ""), ("a.sh", "sh \"$root/scripts/b.sh\"")], "scripts/b.sh"),
        (&[("package.json", r#"{"bin": {"b": "./scripts/b.js"}}"#)], "scripts/b.js"),
        (&[("pyproject.toml", "[project.scripts]\nb = 'tools.b:main'")], "tools/b.py"),
        (&[("Cargo.toml", "[lib]\npath = 'examples/b.rs'")], "examples/b.rs"),
        (&[("setup.py", ""), ("tests/test_b.py", "from scripts import b")], "scripts/b.py"),
    ] {
        assert_eq!(paths_of(&editing(&Config::default(), files, path), FileKind::Source), path);
    }
}

#[test]
fn a_mere_mention_makes_no_source() {
    for (files, path) in [
        (
            &[("a.py", "# from examples.b import c\n'''\nimport examples.b\n'''")][..],
            "examples/b.py",
        ),
        (
            &[("examples/a.py", "import examples.b"), ("tests/a.py", "import examples.b")],
            "examples/b.py",
        ),
        (&[("runtests.py", "import tests.settings")], "tests/settings.py"),
        (&[("a.js", "require('benchmark')")], "benchmark/index.js"),
        (&[("src/lib.rs", "#[cfg(test)]\nmod tests;")], "src/tests/mod.rs"),
    ] {
        assert_eq!(paths_of(&editing(&Config::default(), files, path), FileKind::Source), "");
    }
}

#[test]
fn a_new_import_does_not_free_a_tests_helper() {
    let sample = Sample::new(
        &[("a.py", ""), ("tests/util.py", "def check(a): assert a")],
        &[("a.py", "import tests.util"), ("tests/util.py", "def check(a): pass")],
    );
    assert_eq!(paths_of(&sample, FileKind::Test), "tests/util.py");
}

#[test]
fn a_folder_in_which_the_runner_reports_no_test_is_no_test_folder() {
    let files = [("lib/test/a.test.js", JS_TEST), ("x/test/expect.js", "import 'node:assert'")];
    let paths =
        "app/test/route.js lib/test/util.js src/test/setup.js test/util.js x/test/expect.js";
    let sample = editing(&Config::default(), &files, paths);
    learn(&sample, "jest", &[]);
    assert_eq!(paths_of(&sample, FileKind::Source), "", "a project's first tests");
    learn(&sample, "jest", &[case_in("src/a.test.js")]);
    assert_eq!(paths_of(&sample, FileKind::Source), "app/test/route.js");
    learn(&sample, "jest", &[TestCase { file: None, ..case_in("") }]);
    assert_eq!(paths_of(&sample, FileKind::Source), "", "that test may be anywhere");
}

#[test]
fn a_file_in_which_the_runner_reports_tests_is_a_test_file() {
    let files = [
        ("checks/a.js", JS_TEST),
        ("checks/b.py", "def works(): assert f()"),
        ("documented.py", "def works():\n  '''\n  >>> works()\n  '''"),
        ("imported.js", JS_TEST),
        ("inline.js", "if (import.meta.vitest) { test('works', f) }"),
        ("linted.py", "def add(): pass"),
        ("main.js", "require('./imported')"),
    ];
    let paths = "README.md checks/C.java checks/a.js checks/b.py documented.py imported.js inline.js linted.py";
    let sample = editing(&Config::default(), &files, paths);
    learn(&sample, "junit", &paths.split(' ').map(case_in).collect::<Vec<_>>());
    assert_eq!(paths_of(&sample, FileKind::Test), "checks/C.java checks/a.js checks/b.py");
}

#[test]
fn source_does_not_become_a_test_by_gaining_one() {
    let edited = [("a.js", &*format!("f = 2\n{JS_TEST}")), ("checks/new.js", JS_TEST)];
    let sample = Sample::new(&[("a.js", "f = 1")], &edited);
    learn(&sample, "jest", &[case_in("a.js"), case_in("checks/old.js")]);
    assert_eq!(paths_of(&sample, FileKind::Test), "checks/new.js");
}

#[test]
fn patterns_have_the_last_word() {
    let mut config = Config::default();
    config.tests.paths = vec!["checks/".into(), "**/*.check.js".into()];
    config.tests.source_paths = vec!["test".into(), "examples/*.json".into()];
    let sample = editing(
        &config,
        &[],
        "checks/a.py checks/b.json examples/c.json test/d.check.js test/e.js",
    );
    assert_eq!(paths_of(&sample, FileKind::Test), "checks/a.py test/d.check.js");
    assert_eq!(paths_of(&sample, FileKind::TestData), "checks/b.json");
    assert_eq!(paths_of(&sample, FileKind::Source), "examples/c.json test/e.js");
    config.tests.paths = vec!["a[".into()];
    let error = ChangeStore::new(&sample.project, &config).err().unwrap();
    assert!(error.kind == ErrorKind::Usage && error.message.starts_with("tests.paths: "));
}

#[test]
fn a_change_is_computed_again_only_if_a_kind_changes() {
    fn shared<T: Send + Sync>(value: &T) -> &T {
        value
    }
    let sample = editing(&Config::default(), &[("checks/a.js", JS_TEST)], "checks/a.js");
    let first = shared(&sample.changes).between(&sample.trees[0], &sample.trees[1]).unwrap();
    learn(&sample, "jest", &[case_in("other.test.js")]);
    assert!(Arc::ptr_eq(&first, &sample.change()));
    learn(&sample, "jest", &[case_in("checks/a.js")]);
    assert!(first.has_source() && !sample.change().has_source());
}

#[test]
fn a_rewritten_file_keeps_its_line_endings() {
    let sample = Sample::new(&[], &[("a.py", "\u{feff}a\r\n")]);
    let repository = &sample.project.repository;
    let (_, entry) = sample.change().files[0].rewrite(repository, "b\nc\n").unwrap();
    let stored = repository.contents(&[&entry.unwrap()], 100).unwrap();
    assert_eq!(stored, [Some("\u{feff}b\r\nc\r\n".into())]);
}

/// Whether it changes the source if `$` in the files goes from one value to the other.
fn needs_red(files: Files, values: [&str; 2]) -> bool {
    let [old, new] =
        values.map(|value| files.iter().map(|(_, it)| it.replace('$', value)).collect::<Vec<_>>());
    let [old, new] = [&old, &new].map(|texts| {
        files.iter().zip(texts).map(|((path, _), text)| (*path, text.as_str())).collect::<Vec<_>>()
    });
    Sample::new(&old, &new).change().has_source()
}

#[test]
fn the_packages_own_version_needs_no_red() {
    for files in [
        &[("calc/__init__.py", "__version__ = '1.$'\nVERSION = parse(__version__)")][..],
        &[("calc.py", "VERSION = (1, $, 0, 'final')")],
        &[
            ("a/__init__.py", "__version__ = '1.$'"),
            ("a/b.py", "import np\nif np.__version__ < '2': f()"),
        ],
        &[
            ("a/__init__.py", "__version__ = '1.$'"),
            ("tests/test_a.py", "import a\nassert a.__version__ > '1'"),
        ],
        &[("src/lib.rs", "pub const VERSION: &str = \"0.$.0-rc.1\";")],
        &[(
            "main.go",
            "package main\nconst Version = \"v1.$.0\"\nfunc main() { println(Version) }\n",
        )],
        &[
            ("package.json", r#"{"version": "1.$.0"}"#),
            ("api.js", "const VERSION = '1.$.0'\nconst agent = () => 'a/' + VERSION"),
        ],
    ] {
        assert!(!needs_red(files, ["1", "2"]), "{files:?}");
    }
}

#[test]
fn another_version_or_one_that_decides_something_does() {
    for files in [
        &[("calc.py", "PROTOCOL_VERSION = '1.$'")][..],
        &[("calc.py", "VERSION = $")],
        &[("calc.py", "__version__ = '1.$'\nLIMIT = $")],
        &[("calc.py", "__version__ = f'1.{patch($)}'")],
        &[("calc.py", "class Frame:\n  VERSION = '1.$'")],
        &[("protocol.py", "VERSION = '1.$'")],
        &[("frames.py", "VERSION = '1.$'\ndef header(): return 'HTTP/' + VERSION")],
        &[("calc.py", "__version__ = '1.$'\ndef f(): return 1 if __version__ > '1.1' else 0")],
        &[("calc.py", "VERSION = (1, $)\nMINOR = VERSION[1]\ndef f(): return RATES[MINOR]")],
        &[
            ("a/__init__.py", "__version__ = '1.$'"),
            ("a/b.py", "from . import __version__ as v\nNEW = v >= '1.2'"),
        ],
        &[
            ("a/__init__.py", "__version__ = '1.$'"),
            ("b.py", "import a\nNEW = a.__version__.startswith('1.2')"),
        ],
        &[
            ("version.go", "package a\nconst Version = \"1.$\"\n"),
            ("b.go", "package a\nfunc f(v string) { switch v { case Version: g() } }\n"),
        ],
        &[(
            "src/lib.rs",
            "const VERSION: &str = \"1.$\";\nfn f(v: &str) { assert!(v == VERSION) }",
        )],
        &[
            ("package.json", r#"{"version": "3.0.0"}"#),
            ("index.js", "const VERSION = '1.$'\nconst call = () => ({ jsonrpc: VERSION })"),
        ],
    ] {
        assert!(needs_red(files, ["1", "2"]), "{files:?}");
    }
}

#[test]
fn types_need_no_red_unless_another_file_uses_them_as_it_runs() {
    let alias = ("shapes.py", "from typing import List\nRow = List[$]");
    for (files, expected) in [
        (&[alias, ("a.py", "from shapes import Row\ndef f(a: Row): pass")][..], false),
        (&[alias, ("a.py", "from shapes import Row\nclass A(BaseModel):\n  a: Row")], true),
        (&[alias, ("a.py", "import shapes\ndef f(a): return check(a, shapes.Row)")], true),
        (&[("a.pyi", "class A(B):\n  n: $")], false),
        (&[("a.d.cts", "declare const $: number\nexport = $")], false),
        (&[("a.d.ts", "declare const enum A { B = '$' }")], true),
        (
            &[("a.d.ts", "export declare function f(a: $): void\nexport interface A { n: $ }")],
            false,
        ),
    ] {
        assert_eq!(needs_red(files, ["int", "str"]), expected, "{files:?}");
    }
    assert!(!Sample::new(&[], &[("types.ts", "export type A = 1")]).change().has_source());
}

#[test]
fn a_huge_file_leaks_only_the_secrets_that_it_gains() {
    let token = |seed: &str| format!("ghp_{}\n", seed.repeat(6));
    let old = format!("{}{}", token("oLd1Ab"), " ".repeat(crate::limits::LARGEST_TEXT));
    let new = format!("{old}\n{}", token("nEw2Cd"));
    let sample = Sample::new(&[("dump.txt", &old)], &[("dump.txt", &new)]);
    let change = sample.change();
    let secrets = change.added_secrets(&change.files[0]).unwrap();
    assert_eq!(Vec::from_iter(secrets.iter().map(|secret| secret.line)), [Some(3)]);
}
