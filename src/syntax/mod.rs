//! What the proof reads from code: what is a test, what really changed, and what games the tests.
//!
//! Everything here is a pure function of text, and lines count from 1. No language and no node kind
//! is named here: each language hands in a [`Grammar`], whose query files mark the nodes with the
//! capture names in `captures.rs`.
//!
//! Start at [`Syntax`], a parsed file, and [`Node`], both in `tree.rs`. Each other file adds the
//! methods that answer one question:
//!
//! - `fingerprint`: did more than the layout change?
//! - `test_items`, `inline` and `doctests`: which tests does the file have?
//! - `additions`: does a new version only add tests?
//! - `tables`: which tables of test cases only gain rows?
//! - `erasure`, `versions` and `usage`: could a test notice the edit at all?
//! - `mutants`: how could the new code be wrong?
//! - `pieces`: which parts does a change have, and how is each undone or broken?
//! - `rules`: does the code game its tests?
//! - `signs`: does it look like a shortcut, and what do its tests expect?

mod additions;
mod captures;
mod chain;
mod definitions;
mod doctests;
pub mod erasure;
mod expression;
mod fingerprint;
mod grammar;
mod inline;
pub mod mutants;
mod names;
mod parser;
pub mod pieces;
mod query;
pub mod rules;
#[cfg(test)]
mod samples;
#[cfg(test)]
mod scaling_tests;
pub mod signs;
pub mod splice;
mod statement;
pub mod tables;
mod test_items;
mod tree;
mod truth;
mod usage;
mod versions;

pub use additions::TouchedTests;
pub use chain::{Chain, is_under};
pub use definitions::Definition;
pub use doctests::{Doctests, Documentation};
pub use erasure::ErasedFile;
pub use expression::DEPTH;
pub use fingerprint::{Fingerprint, Shape, unescape_quotes};
pub use grammar::Grammar;
pub use mutants::Mutant;
pub use names::NameTable;
pub use parser::parse_within_limits;
pub use rules::RULES;
pub use splice::Splice;
pub use statement::ImportedName;
pub use test_items::TestItem;
pub use tree::{Node, Syntax};
pub use truth::either;
pub use usage::NameUsage;
pub use versions::VersionNumber;

#[cfg(test)]
mod tests {
    use super::samples::*;
    use super::*;

    const SAMPLES: &[(&str, &str)] = &[
        ("py", "import os\nclass Té:\n  def test_é(s):\n    assert f'é{s}' == b'\\'é' + 1.\n"),
        ("rs", "use a::{é, b::*};\nfn é() -> u8 { 'é' + r#\"é\"# }\n#[test]\nfn t() { a!(1,) }"),
        ("tsx", "import é from 'é';\ndescribe('é', () => { it(`é`, () => <é>é {1.0}</é>) })"),
        ("go", "package é\nimport \"é\"\nfunc Testé(t *T) (é, error) { return `é`, nil }\n"),
    ];

    fn ask_everything(syntax: &Syntax) {
        let lines = every_line(syntax);
        assert!(syntax.only_adds_tests_to(syntax) && syntax.only_adds_inline_tests_to(syntax));
        assert!(tables::GrownTables::between(syntax, syntax).is_none());
        assert_eq!(syntax.with_inline_tests_of(syntax), syntax.text());
        assert_eq!(syntax.with_doctests_of(syntax), syntax.text());
        assert!(syntax.tests().iter().all(|test| syntax.text().get(test.range.clone()).is_some()));
        assert!(syntax.mutants(&lines).iter().all(|mutant| mutant.text != syntax.text()));
        assert!(pieces_between(Some(syntax), syntax).is_empty());
        assert!(pieces_between(None, syntax).iter().all(|piece| !piece.span.is_empty()));
        assert!(syntax.violations(&lines).is_empty());
        assert!(syntax.signs().iter().all(|sign| sign.lines[0] <= sign.lines[1]));
        assert!(syntax.module_uses().iter().all(|import| import.line > 0));
        assert!(syntax.source_reads(false).is_empty());
        for runs in [syntax.token_runs(), signs::runs_in_text(syntax.text())] {
            let checks = signs::checks_in(&runs, syntax.text(), &str::to_owned);
            assert!(checks.iter().all(|check| check.lines[0] <= check.lines[1]));
            assert!(signs::answers_in(&runs).iter().all(|answer| answer.lines[0] > 0));
        }
    }

    #[test]
    fn a_file_may_be_cut_anywhere() {
        for (extension, text) in SAMPLES {
            for (cut, _) in text.char_indices() {
                for part in <[&str; 2]>::from(text.split_at(cut)) {
                    ask_everything(&Syntax::parse(grammar(extension), part.to_owned()).unwrap());
                }
            }
        }
    }

    #[test]
    fn deep_nesting_needs_no_stack() {
        let nest = |open: &str, core: &str, close: &str| {
            format!("{}{core}{}", open.repeat(3000), close.repeat(3000))
        };
        let files = [
            ("py", format!("def __eq__(a, b):\n  return {}", nest("(not ", "a", ")"))),
            ("rs", format!("use {};", nest("a::{", "b", "}"))),
            ("rs", format!("#[cfg({})] fn f() {{}}", nest("not(", "unix", ")"))),
            ("rs", format!("fn f() -> {} {{ g() }}", nest("Option<", "u8", ">"))),
            ("js", format!("function f() {{ return {} }}", nest("a + (", "b", ")"))),
            ("go", format!("package a\nfunc f() {}\n", nest("{", "", "}"))),
        ];
        let check = move || files.map(|(extension, text)| ask_everything(&parse(extension, &text)));
        std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
    }

    #[test]
    fn errors_have_a_line() {
        let broken = Syntax::parse(grammar("py"), "a = 1\ndef f(:\n".to_owned()).unwrap();
        assert_eq!(broken.first_error_line(), Some(2));
    }

    #[test]
    fn comments_doctests_and_inline_tests_are_not_source() {
        for (extension, text, expected) in [
            ("py", "", false),
            ("py", "'''Doc.\n>>> f()\n1\n'''\n# note\n", false),
            ("py", "from a import b\n", true),
            ("rs", "//! ```\n//! f();\n//! ```\n#[cfg(test)]\nmod tests { fn f() {} }", false),
            ("rs", "#![cfg(test)]\nfn helper() {}", false),
            ("rs", "#[cfg(any(test, unix))]\nfn f() {}", true),
            ("ts", "if (import.meta.vitest) { it('a', () => {}) }", false),
            ("ts", "if (import.meta.vitest) { limit = 3 }", true),
            ("go", "// Package a.\npackage a\n", false),
            ("go", "package a\nconst A = 1\n", true),
        ] {
            assert_eq!(parse(extension, text).has_source(), expected, "{text}");
        }
    }
}
