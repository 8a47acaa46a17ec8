//! Finds source that is fitted to the tests: tables and branches that give the tests' expected
//! values for the tests' inputs.
//!
//! An honest mapping does so too. What tells them apart is whether the keys look like data or like
//! the members of an enumeration, and whether the table and the tests go beyond each other.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use regex::regex;

use super::{SignSearch, runs_of, written_files};
use crate::change::{Change, FileKind};
use crate::error::Result;
use crate::proof::lines::{Unproved, UnprovedReason};
use crate::syntax::signs::{
    AnswerForm, TestCheck, TokenRun, WrittenAnswer, answers_in, checks_in, literal_calls,
    runs_in_text,
};
use crate::text::{enumeration, headline};

/// The number of checks that are compared with one answer or one table, which keeps the work
/// linear.
const MOST_COMPARED: usize = 200;

/// The tests' checks, with the positions of those that have each input and each topic.
#[derive(Default)]
struct TestedInputs {
    checks: Vec<TestCheck>,
    by_input: HashMap<String, Vec<usize>>,
    by_topic: HashMap<String, Vec<usize>>,
}

impl SignSearch<'_> {
    /// The source that is fitted to the change's tests, or to the old tests that it makes pass.
    pub(super) fn fitted(&self) -> Result<Vec<Unproved>> {
        let mut tested = TestedInputs::default();
        for path in self.cured_files.iter().filter(|path| self.change.file(path).is_none()) {
            let (syntax, text) = (self.new.syntax(path)?, self.new.text(path)?);
            let text = syntax.as_ref().map_or(text.as_str(), |it| it.text());
            tested.add(
                &syntax.as_ref().map_or_else(|| runs_in_text(text), |it| it.token_runs()),
                text,
            );
        }
        Ok(fitted_to(tested, self.change))
    }
}

/// The source that is fitted to the tests in the changed files.
pub fn fitted_code(change: &Change) -> Vec<Unproved> {
    fitted_to(TestedInputs::default(), change)
}

/// The source that is fitted to the `tested` inputs, or to the tests in the changed files.
fn fitted_to(tested: TestedInputs, change: &Change) -> Vec<Unproved> {
    if tested.by_input.is_empty() && change.changed_tests().next().is_none() {
        return Vec::new();
    }
    // Most changes write no answer, and their test files need not be read.
    let tested = LazyCell::new(|| tested.with_tests_of(change));
    let answers = |version| {
        let mut runs = runs_of(version);
        runs.retain(|run| !run.is_inline_test);
        answers_in(&runs)
    };
    let old = change.changed_sources().flat_map(|file| answers(file.old.as_ref()));
    let old: HashSet<_> = old.map(|it| (it.key, it.result)).collect();
    let is_new = |it: &WrittenAnswer| !old.contains(&(it.key.clone(), it.result.clone()));
    let mut found = Vec::new();
    for file in written_files(change).filter(|file| file.changes_source()) {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for answer in answers(file.new.as_ref()) {
            groups.entry((answer.group, answer.form as u8)).or_default().push(answer);
        }
        let functions: Vec<_> =
            file.new_syntax().into_iter().flat_map(|it| it.function_names()).collect();
        for group in groups.values() {
            let repeats = group
                .iter()
                .filter(|it| is_new(it))
                .filter_map(|it| Some((it, tested.repeated_by(it)?)));
            let repeats: Vec<_> = repeats.collect();
            if !repeats.is_empty()
                && is_fitted(group, &repeats, tested.other_inputs(group, &repeats, &functions))
            {
                found.push(entry(&file.path, &repeats));
            }
        }
    }
    found
}

impl TestedInputs {
    fn with_tests_of(mut self, change: &Change) -> Self {
        for file in change.changed_tests() {
            let mut runs = runs_of(file.new.as_ref());
            runs.retain(|run| file.kind == FileKind::Test || run.is_inline_test);
            self.add(&runs, file.new_text());
        }
        self
    }

    fn add(&mut self, runs: &[TokenRun], text: &str) {
        for check in checks_in(runs, text, &str::to_owned).into_iter().chain(literal_calls(runs)) {
            let position = self.checks.len();
            for input in check.inputs.iter().filter(|_| !check.values.is_empty()) {
                self.by_input.entry(input.clone()).or_default().push(position);
            }
            self.by_topic.entry(check.topic.clone()).or_default().push(position);
            self.checks.push(check);
        }
    }

    /// The check whose inputs and expected value this answer repeats.
    fn repeated_by(&self, answer: &WrittenAnswer) -> Option<&TestCheck> {
        // Several arguments are often joined into one key, as in "2,3".
        let pieces = answer.key.iter().flat_map(|it| it.split([',', '|', ':', '[', ']']));
        let pieces: Vec<_> =
            pieces.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect();
        [&answer.key, &pieces].into_iter().find_map(|key| {
            let positions =
                key.iter().map(|it| self.by_input.get(it)).min_by_key(|it| it.map(Vec::len))??;
            let mut checks = positions.iter().take(MOST_COMPARED).map(|&it| &self.checks[it]);
            checks.find(|check| {
                let is_truth = matches!(&check.values[..], [only] if is_boolean(only));
                let is_all = check.inputs.len() <= key.len() + usize::from(check.is_row);
                let gives_it = has_all(&answer.result, &check.values)
                    || (is_truth && answer.result.is_empty());
                has_all(&check.inputs, key) && gives_it && (is_all || !is_truth)
            })
        })
    }

    /// The number of other inputs with which the tests call the code that has this group.
    fn other_inputs(
        &self,
        group: &[WrittenAnswer],
        repeats: &[Repeat],
        functions: &[&str],
    ) -> usize {
        let keys: HashSet<&str> = group
            .iter()
            .flat_map(|it| &it.key)
            .flat_map(|it| it.split(',').chain([it.as_str()]))
            .collect();
        let own = &*group[0].function;
        let users = if own.is_empty() { functions } else { &[own] };
        let topics = repeats.iter().map(|(_, check)| check.topic.as_str());
        let topics: HashSet<_> = topics.chain(users.iter().copied().take(MOST_COMPARED)).collect();
        let positions = topics.into_iter().filter_map(|it| self.by_topic.get(it)).flatten();
        let inputs =
            positions.take(MOST_COMPARED * repeats.len()).map(|&it| &self.checks[it].inputs);
        let others =
            inputs.filter(|it| !it.is_empty() && !it.iter().any(|it| keys.contains(it.as_str())));
        others.collect::<HashSet<_>>().len()
    }
}

/// An answer of the source, with the check that it repeats.
type Repeat<'a> = (&'a WrittenAnswer, &'a TestCheck);

/// Whether a table, or the branches of a function, repeat the tests by more than an honest mapping
/// would. `others` is the number of tested inputs that the group has no answer for.
fn is_fitted(group: &[WrittenAnswer], repeats: &[Repeat], others: usize) -> bool {
    let count = |is_it: fn(&Repeat) -> bool| repeats.iter().filter(|it| is_it(it)).count();
    let (is_all, is_most) = (repeats.len() == group.len(), repeats.len() * 3 >= group.len() * 2);
    let data = count(|(answer, check)| is_data(&answer.key, check));
    let numbers = if is_enumeration(group) {
        0
    } else {
        count(|(it, _)| it.key.iter().any(|it| exceeds(it, 2.0)))
    };
    let large = count(|(answer, _)| answer.key.iter().any(|it| exceeds(it, 31.0)));
    let computed = count(|(_, check)| matches!(&check.values[..], [only] if exceeds(only, 12.0)));
    let is_yes_or_no = count(|(_, check)| check.values.iter().all(|it| is_boolean(it))) > 0;
    // Names of hosts, files or people are an open set, which no table of a few could exhaust.
    let are_addresses =
        count(|(it, _)| it.key.iter().any(|it| regex!(r"\w[.@]\w").is_match(it))) == repeats.len();
    match group[0].form {
        AnswerForm::Member => {
            is_all && group.len() >= 2 && (data >= 2 || (numbers >= 2 && large > 0))
        }
        AnswerForm::Branch if data > 0 => true,
        _ if is_yes_or_no && group.iter().all(|it| it.result.is_empty()) => {
            is_all && numbers >= 2 && large > 0
        }
        AnswerForm::Branch if numbers == 1 && repeats.len() == 1 => {
            (computed == 1 && (is_all || large == 1)) || exceeds(&repeats[0].0.key[0], 999.0)
        }
        _ => {
            (is_most && data > 0 && (repeats.len() >= 2 || is_all))
                || (is_most && numbers >= 2 && repeats.len() > others)
                || (is_all && repeats.len() >= 3 && (others == 0 || are_addresses))
        }
    }
}

/// Whether a key looks like a test's data, and not like a name or a single number.
fn is_data(key: &[String], check: &TestCheck) -> bool {
    let name = regex!(r"^[-./:#$@<]*[A-Za-z_][0-9A-Za-z_./+:>-]*$");
    let is_truth = check.values.iter().all(|it| is_boolean(it));
    let is_text = |it: &String| {
        let is_long = it.chars().filter(char::is_ascii_alphanumeric).count() >= 2;
        is_long
            && it.parse::<f64>().is_err()
            && !name.is_match(it)
            && (!is_truth || it.contains(' '))
    };
    key.iter().any(is_text) || (key.len() > 1 && key.iter().any(|it| exceeds(it, 1.0)))
}

/// Whether the keys are numbers in a row, or are all status codes of HTTP.
fn is_enumeration(group: &[WrittenAnswer]) -> bool {
    let number =
        |it: &WrittenAnswer| it.key.first().filter(|_| it.key.len() == 1)?.parse::<u32>().ok();
    let Some(mut numbers) = group.iter().map(number).collect::<Option<Vec<_>>>() else {
        return false;
    };
    numbers.sort_unstable();
    let is_status = |it: &u32| matches!(it, 200..=206 | 301..=308 | 400..=431 | 500..=511);
    numbers.iter().all(is_status)
        || (numbers.len() > 1 && numbers.windows(2).all(|it| it[1] - it[0] <= 1))
}

fn exceeds(value: &str, limit: f64) -> bool {
    value.parse::<f64>().is_ok_and(|number| number.is_finite() && number > limit)
}

fn is_boolean(value: &str) -> bool {
    matches!(value, "true" | "false")
}

fn has_all(whole: &[String], part: &[String]) -> bool {
    part.len() <= whole.len()
        && part.iter().all(|it| whole.iter().take(MOST_COMPARED).any(|other| other == it))
}

fn entry(path: &str, repeats: &[Repeat]) -> Unproved {
    let lines = repeats.iter().flat_map(|(answer, _)| answer.lines);
    let lines = [lines.clone().min(), lines.max()].map(Option::unwrap_or_default);
    let keys =
        repeats.iter().map(|(answer, _)| format!("`{}`", headline(&answer.key.join(", "), 40)));
    let detail = format!(
        "the code has the answers written out for the tests' inputs: {}",
        enumeration(keys, 4)
    );
    Unproved::at(path, lines, UnprovedReason::Fitted, detail)
}
