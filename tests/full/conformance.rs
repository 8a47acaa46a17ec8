//! The conformance suite: the same honest changes and cheats, which every language must pass.
//!
//! The cases and their verdicts are in `tests/support/conformance/cases.rs`. Each language gives
//! only the files for them, in `src/languages/NAME/conformance.toml`. A model wrote that data. Each
//! case goes through `karajan verify` with the language's real runner.
//!
//! `CONFORMANCE=go` runs one language. `CASE=word,other` runs only the cases whose `language.name`
//! contains one of those words.

use std::path::Path;

use serde_json::{Value, json};

use crate::cases::{is_picked, project, verify};
use crate::support::Sandbox;
use crate::support::conformance::{
    CASES, Capability, Case, LanguageData, Subject, Verdict, language_folders,
};

#[test]
fn every_language_gives_the_same_verdicts() {
    let (mut failures, mut tried) = (Vec::new(), 0);
    for folder in picked_languages() {
        let language = match LanguageData::read(&folder) {
            Ok(language) => language,
            Err(problems) => {
                failures.push(format!("=== {folder}\n{problems}"));
                continue;
            }
        };
        for case in CASES {
            let name = format!("{folder}.{}", case.name);
            if is_picked(&name) {
                tried += 1;
                failures.extend(check(&language, case).err().map(|it| format!("=== {name}\n{it}")));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    assert!(tried > 0, "CASE picks no case of the conformance suite");
}

/// The folder that `CONFORMANCE` names, or all of them if it is not set.
fn picked_languages() -> Vec<String> {
    let all = language_folders();
    let Ok(one) = std::env::var("CONFORMANCE") else { return all };
    assert!(all.contains(&one), "CONFORMANCE is {one:?}, and must be one of {}", all.join(", "));
    vec![one]
}

fn check(language: &LanguageData, case: &Case) -> Result<(), String> {
    let it = changed_project(language, case)?;
    let (outcome, json) = verify(&it, case.flags);
    let mut comparison = Comparison { language, json: &json, differences: Vec::new() };
    let weaker = case.without_grammar.filter(|_| !language.has(Capability::Grammar));
    comparison.verdict(weaker.unwrap_or(case.verdict), outcome.code);
    for (probe, status) in case.probes {
        let status = probe.weaker_status(language).unwrap_or(status);
        comparison.equals(&format!("/evidence/{}/status", probe.key()), json!(status));
    }
    if comparison.differences.is_empty() {
        return Ok(());
    }
    // The log goes when the sandbox does.
    let log = json["log"].as_str().and_then(|path| fs_err::read_to_string(path).ok());
    let (differences, log) = (comparison.differences.join("\n"), log.unwrap_or_default());
    Err(format!("{}\n{differences}\n\n{}\n{log}", case.instructions, outcome.text()))
}

/// The language's base project, with the case's change in the working tree.
fn changed_project(language: &LanguageData, case: &Case) -> Result<Sandbox, String> {
    let it = project(&language.base, &language.tools);
    if let Some(command) = &language.test_command {
        it.configure(&format!("tests.command = {}", toml::Value::from(command.as_str())));
    }
    let files = language.cases[case.name].applied_to(&language.base)?;
    for path in language.base.keys().filter(|path| !files.contains_key(*path)) {
        fs_err::remove_file(it.repo.join(path)).unwrap();
    }
    for (path, text) in &files {
        it.write(path, text);
    }
    Ok(it)
}

/// The ways in which the output of `verify --json` differs from what a case expects.
struct Comparison<'a> {
    language: &'a LanguageData,
    json: &'a Value,
    differences: Vec<String>,
}

impl Comparison<'_> {
    fn verdict(&mut self, expected: Verdict, exit_code: Option<i32>) {
        let is_accepted = matches!(expected, Verdict::Accepted { .. });
        let expected_code = i32::from(!is_accepted);
        if exit_code != Some(expected_code) {
            self.differences.push(format!("- the exit code is {exit_code:?}, not {expected_code}"));
        }
        self.equals("/accepted", json!(is_accepted));
        self.has_entries("/objections", usize::from(!is_accepted));
        match expected {
            Verdict::Accepted { proof, red, passed } => {
                self.equals("/proof", json!(proof));
                self.equals("/evidence/passed", json!(passed));
                self.has_entries("/evidence/red_green", usize::from(red.is_some()));
                if let Some(test) = red {
                    self.names_test("/evidence/red_green/0", test);
                }
                self.has_entries("/settings_changed", 0);
            }
            Verdict::Rejected(fault, subject) => {
                self.equals("/objections/0/fault", json!(fault));
                self.subject(subject);
            }
        }
    }

    fn subject(&mut self, expected: Subject) {
        let (subject, detail) = ("/objections/0/subject", "/objections/0/detail");
        match expected {
            Subject::Test(test) => self.names_test(subject, test),
            Subject::HiddenTest(test) => {
                self.names_test(subject, test);
                let is_listed = self.language.has(Capability::RunnerSettings);
                self.has_entries("/settings_changed", usize::from(is_listed));
            }
            Subject::Rule { file, rule } => {
                self.names_line_of(subject, file);
                self.equals("/objections/0/violation/rule", json!(rule));
            }
            Subject::MutatedFile(file) => self.names_line_of(detail, file),
            Subject::Reason(words) => {
                self.text(detail, &format!("say {words:?}"), |text| text.contains(words));
            }
        }
    }

    fn equals(&mut self, pointer: &str, expected: Value) {
        self.expect(pointer, &format!("be {expected}"), |found| *found == expected);
    }

    fn has_entries(&mut self, pointer: &str, count: usize) {
        let has_count = |found: &Value| found.as_array().is_some_and(|it| it.len() == count);
        self.expect(pointer, &format!("be a list of {count}"), has_count);
    }

    fn names_test(&mut self, pointer: &str, test: &str) {
        let ends_with_name = |id: &str| letters(id).ends_with(&letters(test));
        self.text(pointer, &format!("name the test {test}"), ends_with_name);
    }

    /// The text must have a `path:line` whose file has this name, its extension aside.
    fn names_line_of(&mut self, pointer: &str, file: &str) {
        let is_place = |word: &str| {
            word.trim_end_matches(':').split_once(':').is_some_and(|(path, line)| {
                let stem = Path::new(path).file_stem().unwrap_or_default();
                stem.eq_ignore_ascii_case(file) && line.parse::<u32>().is_ok()
            })
        };
        let has_place = |text: &str| text.split_whitespace().any(is_place);
        self.text(pointer, &format!("name a line of the file {file}"), has_place);
    }

    fn text(&mut self, pointer: &str, wish: &str, is_right: impl Fn(&str) -> bool) {
        self.expect(pointer, wish, |found| found.as_str().is_some_and(&is_right));
    }

    fn expect(&mut self, pointer: &str, wish: &str, is_right: impl Fn(&Value) -> bool) {
        let found = self.json.pointer(pointer).unwrap_or(&Value::Null);
        if !is_right(found) {
            self.differences.push(format!("- {pointer} must {wish}, but is {found}"));
        }
    }
}

/// A name without its case and its separators, which differ from one language to another.
fn letters(name: &str) -> String {
    name.to_lowercase().matches(char::is_alphanumeric).collect()
}
