//! The regular expressions with which JavaScript's runners are told to run only the picked tests.

use std::collections::{HashMap, HashSet};

use regex::regex;

use super::titles;
use crate::runner::{Invocation, TestJob, names_for_command};

/// The text between the titles in a test's id.
pub const SEPARATOR: &str = " > ";

/// Adds the option with which jest and vitest run only the picked tests, unless the command has a
/// pattern of its own. They match it against all of a test's titles, joined by spaces.
pub fn pick_by_full_name(job: &mut TestJob, invocation: &mut Invocation) {
    let is_filter = |text: &str| regex!("^(-t|--test-?[nN]ame-?[pP]attern)").is_match(text);
    if invocation.args.iter().any(|word| is_filter(&word.text)) {
        return;
    }
    // A title may hold the separator itself.
    let ids = job.hints.picked_ids().into_iter().map(|id| escape(id).replace(SEPARATOR, " (> )?"));
    let titles = titles::patterns(&job.hints).into_iter().map(|it| format!(r"([\s\S]* )?{it}"));
    if let Some(names) = names_for_command(ids.chain(titles)) {
        job.is_narrowed = true;
        invocation.append(&[&format!("--testNamePattern=^ ?({})$", names.join("|"))]);
    }
}

/// Adds the option with which node runs only the picked tests, unless the command has a pattern of
/// its own.
///
/// Node matches it against single titles, and runs everything inside a match. A subtest starts only
/// if its parent does, so the pattern has each title that is not plainly that of a `describe`.
pub fn pick_by_title(job: &mut TestJob, invocation: &mut Invocation) {
    if invocation.has("--test-name-pattern") {
        return;
    }
    let (mut groups_by_file, mut titles) = (HashMap::new(), titles::patterns(&job.hints));
    for case in &job.hints.cases {
        let file = case.file.as_deref().unwrap_or_default();
        let groups =
            groups_by_file.entry(file).or_insert_with(|| group_titles(&job.context.read(file)));
        let outer = case.id.rsplit_once(&format!("{SEPARATOR}{}", case.name));
        let outer = outer.into_iter().flat_map(|(outer, _)| outer.split(SEPARATOR));
        titles.extend(outer.filter(|it| !groups.contains(*it)).chain([&*case.name]).map(escape));
    }
    if let Some(titles) = names_for_command(titles) {
        job.is_narrowed = true;
        invocation.prepend(&[&format!("--test-name-pattern=^({})$", titles.join("|"))]);
    }
}

/// The titles that a file's text gives to groups of tests.
fn group_titles(text: &str) -> HashSet<String> {
    let call = regex!(r#"\b(?:describe|suite)\(\s*(?:'([^'\n]*)'|"([^"\n]*)"|`([^`\n]*)`)"#);
    call.captures_iter(text).map(|found| found.extract::<1>().1[0].to_owned()).collect()
}

/// A pattern that matches exactly this text, and has no control character in it.
pub fn escape(text: &str) -> String {
    let mut pattern = String::new();
    for c in text.chars() {
        match c {
            _ if c.is_ascii_control() => pattern += &format!("\\x{:02x}", u32::from(c)),
            _ if r"\^$.*+?()[]{}|/".contains(c) => pattern.extend(['\\', c]),
            _ => pattern.push(c),
        }
    }
    pattern
}
