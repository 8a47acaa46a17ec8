//! Recognises the programs in a shell command by the terms of all languages, and finds a test
//! runner behind launchers such as `npx` or `uv run`.

use super::test_rules;
use crate::runner::{Invocation, ShellWord, SuiteContext, TermKind, TermKind::*, TestRunner};

/// The terms that belong to no language.
fn common_terms(kind: TermKind) -> &'static str {
    match kind {
        Launcher => "env, exec, run, time, xvfb-run",
        LauncherOption => "-u",
        NoTestsOption => "--version",
        TaskRunner => "just, make",
        CheckName => "fmt, format, lint, spellcheck, typecheck",
        Check => {
            "actionlint, codespell, dprint, editorconfig-checker, ls-lint, pre-commit, \
             shellcheck"
        }
        Build => "mkdir",
        Cleanup => "docker down, docker rm, docker stop, docker-compose down, kill, rm",
        CoverageReport => "codecov, coveralls, open",
        NoSuiteFolder => {
            "benchmarks, build, dist, doc, docs, example, examples, fixture, fixtures, fuzz, \
             samples, template, templates, testdata, third_party, vendor"
        }
        NoSuiteMarker => ".git",
        TestFolder => "spec, test, tests",
        ProgramExtension | SettingOption | SettingSwitch | Tests => "",
    }
}

/// The terms of one kind, those of every language, and the common ones.
pub fn terms(kind: TermKind) -> Vec<&'static str> {
    let lists = test_rules().map(|rules| (rules.terms)(kind)).chain([common_terms(kind)]);
    lists.flat_map(|list| list.split_terminator(", ")).collect()
}

/// The name of the tool that a word starts, without its folder and extension. For example, it is
/// `jest` for `node_modules/jest/bin/jest.js`.
pub fn tool_name(word: &ShellWord) -> &str {
    let name = word.program();
    terms(ProgramExtension).iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
}

/// The test runner that a command starts, and the command split at the runner's name. Returns
/// `None` if it starts no runner, or has the runner do something other than run tests.
pub fn find_runner(
    words: &[ShellWord],
    context: &SuiteContext,
) -> Option<(&'static TestRunner, Invocation)> {
    let (runner, args) = launched(words).find_map(|rest| {
        let mut runners = test_rules().flat_map(|language| language.runners);
        runners.find_map(|it| Some((it, rest.get((it.recognise)(rest, context)?..)?)))
    })?;
    let launcher = words.get(..words.len() - args.len())?.into();
    let found = Invocation { launcher, args: args.into(), has_moved: false };
    (!found.has(&terms(NoTestsOption).join(" "))).then_some((runner, found))
}

/// Each tail of a command that may begin with its real program: the whole command, and then
/// whatever follows each launcher, option or assignment at its front.
pub fn launched(words: &[ShellWord]) -> impl Iterator<Item = &[ShellWord]> {
    let tails = std::iter::successors(Some(words), |words| {
        let word = words.first()?;
        let name = tool_name(word);
        let is_named =
            |it: &&str| it.strip_suffix('*').map_or(name == *it, |it| name.starts_with(it));
        let launches = terms(Launcher).iter().any(is_named);
        let length = if terms(LauncherOption).contains(&word.text.as_str()) { 2 } else { 1 };
        words.get(length..).filter(|_| launches || word.is_assignment() || word.is_flag())
    });
    tails.filter(|words| words.first().is_some_and(|word| !word.is_assignment()))
}
