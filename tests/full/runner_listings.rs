//! Each real runner when its tests are only listed.
//!
//! Like `runner_reports.rs`, this file is included among the unit tests of `src/testing/suites`.
//! In these projects, a test that runs makes the file `ran`.

#![allow(clippy::unwrap_used)]

use std::path::Path;

use super::live::LiveRun;
use super::runner_reports::{project, run};
use crate::runner::{RunHints, TestCase, TestReport, TestStatus};

#[track_caller]
fn list(command: &str, root: &Path) -> TestReport {
    let hints = RunHints { only_lists: true, ..RunHints::default() };
    let report = LiveRun { hints, ..run(command) }.report(root);
    assert!(!root.join("ran").exists(), "{command}");
    report
}

/// The listing has `count` tests, and is what a test run reports, apart from results and subtests.
#[track_caller]
fn lists_as_it_runs(command: &str, root: &Path, count: usize) -> TestReport {
    let (mut listing, mut real) = (list(command, root), run(command).report(root));
    assert_eq!((&listing.suite_error, listing.cases.len()), (&None, count), "{listing:#?}");
    _ = fs_err::remove_file(root.join("ran"));
    real.cases.retain(|case| !case.id.starts_with(&format!("{}/", case.name)));
    for case in real.cases.iter_mut().filter(|case| case.status != TestStatus::Skipped) {
        let (status, message) = (TestStatus::Listed, String::new());
        *case = TestCase { status, message, reported_kind: None, ..case.clone() };
    }
    for report in [&mut listing, &mut real] {
        report.cases.sort_by(|one, other| one.key().cmp(&other.key()));
    }
    assert_eq!(listing.cases, real.cases, "{command}");
    assert_eq!(listing.load_errors, real.load_errors, "{command}");
    listing
}

#[track_caller]
fn refuses(command: &str, root: &Path, reason: &str) {
    let error = list(command, root).suite_error.unwrap();
    assert!(error.message.contains(reason), "{command}: {}", error.message);
}

#[test]
fn pytest() {
    let tests = "'''\n>>> 1\n1\n'''\nimport pytest, unittest\n\
        def test_a(): open('ran', 'w'); assert 0\n\
        @pytest.mark.parametrize('x', ['a::b', 'é', pytest.param(1, marks=pytest.mark.skip)])\n\
        def test_b(x): pass\n@pytest.mark.skipif(True, reason='r')\ndef test_c(): pass\n\
        @pytest.mark.skipif('1 == 2')\ndef test_d(): pass\nclass A(unittest.TestCase):\n \
        @unittest.skip('r')\n def test_e(self): pass\n def test_f(self):\n  \
        with self.subTest(1): pass\n";
    let folder = project(&[
        ("test_m.py", tests),
        ("test_broken.py", "import absent"),
        ("test_needs.py", "import pytest\npytest.importorskip('absent')"),
    ]);
    let root = folder.path();
    assert_eq!(lists_as_it_runs("pytest --doctest-modules", root, 11).load_errors.len(), 2);
    lists_as_it_runs("cp test_m.py test_made.py && pytest -k 'made or test_d'", root, 10);
    refuses("python -m unittest && pytest", root, "unittest cannot list");
    refuses("python -m unittest", root, "cannot list");
    let own_loop = "import pytest\n@pytest.hookimpl(tryfirst=True)\n\
        def pytest_runtestloop(session):\n for item in session.items: item.runtest()\n return True";
    fs_err::write(root.join("conftest.py"), own_loop).unwrap();
    assert_eq!(list("pytest test_m.py", root).cases.len(), 8);
}

#[test]
fn go() {
    let tests = "package a\nimport (\"os\"; \"testing\")\n\
        func TestA(t *testing.T) { os.Create(\"../ran\"); t.Run(\"x\", func(*testing.T) {}) }\n\
        func TestÄ(t *testing.T) { t.Fail() }\nfunc BenchmarkA(b *testing.B) {}\n\
        func FuzzA(f *testing.F) { f.Fuzz(func(*testing.T, int) {}) }\n\
        func Example() {\n// Output:\n}\nfunc Example_silent() {}\nfunc Testify() {}\n";
    let with_main = |body: &str| {
        format!(
            "package b_test\nimport (\"fmt\"; \"testing\")\nfunc TestB(t *testing.T) {{}}\n\
             func TestMain(m *testing.M) {{ fmt.Print(\"Testing\"); {body} }}"
        )
    };
    let tagged = "//go:build slow\npackage a\nimport \"testing\"\nfunc TestSlow(t *testing.T) {}";
    let unvetted =
        "package e\nimport \"testing\"\nfunc TestE(t *testing.T) { t.Logf(\"%d\", \"\") }";
    let folder = project(&[
        ("go.mod", "module m\ngo 1.22"),
        ("a/a_test.go", tests),
        ("a/slow_test.go", tagged),
        ("b/b_test.go", &with_main("fmt.Println(); m.Run()")),
        ("c/c.go", "package c"),
        ("d/d_test.go", "package d\nvar _ = absent"),
        ("e/e_test.go", unvetted),
    ]);
    let root = folder.path();
    assert_eq!(lists_as_it_runs("go test ./...", root, 5).load_errors.len(), 2);
    lists_as_it_runs("go test -tags slow -skip 'TestA/x|Fuzz' ./a", root, 4);
    lists_as_it_runs("GOFLAGS='-run=(A|Ex)/x|B' go test ./a ./b", root, 4);
    lists_as_it_runs("go test -toolexec 'env A=1' ./a ./b", root, 5);
    refuses("GOFLAGS=-toolexec=env go test ./a", root, "-toolexec");
    fs_err::write(root.join("b/b_test.go"), with_main("m.Run()")).unwrap();
    lists_as_it_runs("go test ./b", root, 1);
    fs_err::write(root.join("b/b_test.go"), with_main("")).unwrap();
    refuses("go test ./a ./b", root, "`TestMain` does not start the tests of m/b");
}

#[test]
fn rust() {
    let library = "//! ```\n//! ```\n/// ```ignore\n/// ```\n///\n/// ```\n\
        /// std::fs::write(\"ran\", \"\").unwrap();\n/// ```\n///\n/// ```compile_fail\n/// no\n\
        /// ```\npub fn f() {}\nmod inner;\n#[test] #[ignore = \"slow\"] fn slow() {}";
    let inner = "#[test] #[should_panic] fn a() { std::fs::write(\"ran\", \"\").unwrap(); }";
    let bench = "[[bench]]\nname = 'own'\nharness = false";
    for edition in [2021, 2024] {
        let manifest = format!("[package]\nname = 'p'\nedition = '{edition}'\n{bench}");
        let folder = project(&[
            ("Cargo.toml", &manifest),
            ("src/lib.rs", library),
            ("src/inner.rs", inner),
            ("tests/t.rs", "#[test] fn z() {}"),
            ("benches/own.rs", "fn main() { std::fs::write(\"ran\", \"\").unwrap(); }"),
        ]);
        let root = folder.path();
        lists_as_it_runs("cargo test", root, 7);
        if edition == 2024 {
            continue;
        }
        lists_as_it_runs("cargo test --tests -- --include-ignored --skip z", root, 2);
        lists_as_it_runs("cargo nextest run -j1 --retries 1 -E 'not test(z)'", root, 3);
        refuses("cargo test --all-targets", root, "benches/own.rs has `harness = false`");
        let with_own_test = format!("{manifest}\n[[test]]\nname = 'plain'\nharness = false");
        fs_err::write(root.join("Cargo.toml"), with_own_test).unwrap();
        fs_err::write(root.join("tests/plain.rs"), "fn main() {}").unwrap();
        let listed = list("cargo test", root);
        let ran = Vec::from_iter(listed.cases.iter().filter(|it| it.is_passed()).map(|it| &it.id));
        assert_eq!((listed.cases.len(), &listed.suite_error), (8, &None));
        assert_eq!(ran, ["tests/plain.rs"]);
        fs_err::write(root.join("Cargo.toml"), &manifest).unwrap();
        fs_err::remove_file(root.join("tests/plain.rs")).unwrap();
        fs_err::write(root.join("tests/t.rs"), "use p::absent;").unwrap();
        for command in ["cargo test", "cargo nextest run"] {
            assert_eq!(lists_as_it_runs(command, root, 0).load_errors.len(), 1);
        }
    }
}
