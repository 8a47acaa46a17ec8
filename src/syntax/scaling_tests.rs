//! Tests that the work on a file grows with the file and no faster.

use std::collections::BTreeMap;

use super::Syntax;
use super::samples::{every_line, grammars, parse, pieces_between};
use super::tree::VISITS;

/// The extension and the template of each file in the languages' `syntax/scaling.toml`.
fn templates() -> Vec<(String, String)> {
    let mut templates = Vec::new();
    for entry in fs_err::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/languages")).unwrap() {
        let path = entry.unwrap().path().join("syntax/scaling.toml");
        let text = fs_err::read_to_string(path).unwrap_or_default();
        for (extension, texts) in toml::from_str::<BTreeMap<String, Vec<String>>>(&text).unwrap() {
            templates.extend(texts.into_iter().map(|text| (extension.clone(), text)));
        }
    }
    templates
}

#[test]
fn every_grammar_has_a_file_to_grow() {
    let templates = templates();
    for extensions in grammars().map(|grammar| grammar.extensions) {
        assert!(
            templates.iter().any(|(extension, _)| extensions.contains(&extension.as_str())),
            "add a file for {extensions:?} to the language's syntax/scaling.toml, as Go has"
        );
    }
}

type Question = fn(&Syntax, &Syntax);

const QUESTIONS: &[(&str, Question)] = &[
    ("parsing", |_, new| drop(Syntax::parse(new.root().grammar(), new.text().into()))),
    ("fingerprints", |_, new| _ = (new.fingerprint(), new.source_fingerprint())),
    ("tests", |_, new| _ = (new.tests(), new.reaches_other_tests())),
    ("additions", |old, new| _ = (new.only_adds_tests_to(old), new.only_adds_tests_to(new))),
    ("inline additions", |old, new| _ = new.only_adds_inline_tests_to(old)),
    ("tables", |old, new| drop(super::tables::GrownTables::between(old, new))),
    ("grafts", |old, new| drop((old.with_inline_tests_of(new), old.with_doctests_of(new)))),
    ("definitions", |_, new| drop(new.definitions(|_| true))),
    ("erasure", |_, new| drop((new.erased(), new.usage_of_own("VERSION")))),
    ("mutants", |_, new| drop(new.mutants(&every_line(new)))),
    ("pieces", |old, new| drop((pieces_between(None, new), pieces_between(Some(old), new)))),
    ("removed pieces", |old, new| drop(pieces_between(Some(new), old))),
    ("rules", |_, new| drop(new.violations(&every_line(new)))),
    ("signs", |_, new| drop((new.signs(), new.source_reads(false), new.token_runs()))),
    ("imports", |_, new| drop((new.module_uses(), new.exports()))),
];

fn file(extension: &str, template: &str, times: usize) -> Syntax {
    let expand = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned(),
        _ => (0..times).map(|number| part.replace('№', &number.to_string())).collect(),
    };
    parse(extension, &template.split(['«', '»']).enumerate().map(expand).collect::<String>())
}

#[test]
fn four_times_the_file_is_about_four_times_the_work() {
    let mut too_steep = Vec::new();
    for (extension, template) in &templates() {
        let pairs =
            [50, 200].map(|times| [times / 2, times].map(|it| file(extension, template, it)));
        for (name, ask) in QUESTIONS {
            let [small, large] = pairs.each_ref().map(|[old, new]| {
                VISITS.set(0);
                ask(old, new);
                VISITS.get()
            });
            if large > 5 * small {
                too_steep.push(format!("{name}: {small}, then {large}, in {template:?}"));
            }
        }
    }
    assert!(too_steep.is_empty(), "{}", too_steep.join("\n"));
}
