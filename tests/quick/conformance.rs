//! Every language has its data for the conformance suite, which the full tier runs.

use crate::support::conformance::{CASES, LanguageData, language_folders};

#[test]
fn every_language_has_data_for_every_case() {
    let folders = language_folders();
    let problems: Vec<_> = folders.iter().filter_map(|it| LanguageData::read(it).err()).collect();
    assert!(problems.is_empty(), "\n{}\n", problems.join("\n\n"));
}

#[test]
fn a_language_without_data_is_told_what_to_write() {
    let message = LanguageData::read("cobol").err().unwrap();
    assert!(message.contains("Write src/languages/cobol/conformance.toml"), "{message}");
    assert!(CASES.iter().all(|case| message.contains(case.instructions)), "{message}");
}

#[test]
fn faulty_data_is_refused_with_what_to_do() {
    for (data, advice) in [
        ("", "add [case.no_test]: Make `square` return"),
        ("case.easy.write.a = ''", "remove [case.easy]: the cases are fix_with_a_test, "),
        ("case.refactor.verdict = 'waived'", "unknown field `verdict`"),
        ("case.refactor = {}", "mend [case.refactor]: it changes nothing"),
        ("case.refactor.delete = ['b']", "mend [case.refactor]: [base] has no b"),
        ("case.refactor.replace.a = { old = 'x', new = '' }", "\"x\" once, not 2 times"),
        ("test_command = 'true'", "give a `test_command` if `lacks` has \"runner\", and only then"),
        ("base.'karajan.toml' = ''", "remove karajan.toml from [base]"),
    ] {
        let message = LanguageData::parse(&format!("tools = []\nbase.a = 'xx'\n{data}")).err();
        assert!(message.as_ref().is_some_and(|it| it.contains(advice)), "{data}: {message:?}");
    }
}
