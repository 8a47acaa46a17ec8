//! Lists what a file's tests check: each assertion and each row of a table, with its inputs and its
//! expected value.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use regex::regex;

use super::assertions::{self, AssertionSides};
use super::rows::rows_in;
use super::tokens::{RunToken, TokenRun, calls, interior, literals};

/// The limit on the inputs that one check takes from the statements before it, and on the tokens
/// that are read of one call.
const MOST_INPUTS: usize = 64;

/// An assertion, or a row of a table of cases.
#[derive(Clone, Default)]
pub struct TestCheck {
    /// The lines of the expected value.
    pub lines: [usize; 2],
    /// The name of the test, or "" outside a test.
    pub test: Rc<str>,
    /// A hash of what is examined and of how the test has set it up, without the expected value.
    pub subject: u64,
    /// Whether what is examined has "version" in its name.
    pub is_about_version: bool,
    /// The function that is called with the inputs. The rows of one table share a made-up name.
    pub topic: String,
    /// The values of the literals that are given to the code under test.
    pub inputs: Vec<String>,
    pub is_row: bool,
    /// The expected value as it is written.
    pub text: String,
    /// The values of its literals.
    pub values: Vec<String>,
    /// Its names, literals and minus signs, in their order.
    pub parts: Vec<String>,
    /// Its names alone, less those of keys and fields.
    pub names: Vec<String>,
    /// The number of its keys and fields.
    pub key_count: usize,
}

/// What a test has done so far, apart from its assertions.
#[derive(Default)]
struct TestSetup {
    /// The literals and the calls since the test began.
    hasher: DefaultHasher,
    /// The latest literals, and the function that they were given to.
    inputs: Vec<String>,
    topic: String,
    /// Whether an assertion has used `inputs`, so that the next statement begins another case.
    is_used: bool,
    /// The positions of the checks for values that were named, and wait for their assertion.
    waiting: Vec<usize>,
}

/// Reads the statements of one file, and collects their checks.
struct CheckReader<'r> {
    text: &'r str,
    rename: &'r dyn Fn(&str) -> String,
    checks: Vec<TestCheck>,
    setup: TestSetup,
}

/// The checks in these statements of `text`. Names and values are first put through `rename`.
pub fn checks_in(runs: &[TokenRun], text: &str, rename: &dyn Fn(&str) -> String) -> Vec<TestCheck> {
    let mut reader = CheckReader { text, rename, checks: Vec::new(), setup: TestSetup::default() };
    for scope in runs.chunk_by(|one, next| one.scope_line == next.scope_line) {
        for (index, run) in scope.iter().enumerate() {
            reader.read(run, scope.get(index + 1).is_some_and(|next| reports(&next.tokens)));
        }
        reader.setup = TestSetup::default();
    }
    reader.checks
}

/// Each call in these statements that has literals among its arguments, as a check without an
/// expected value.
pub fn literal_calls(runs: &[TokenRun]) -> Vec<TestCheck> {
    let calls_in = |tokens: &[RunToken]| {
        let call = |[name, bracket]: [usize; 2]| {
            let arguments = Some(interior(tokens, bracket)).filter(|it| it.len() <= MOST_INPUTS)?;
            let (topic, inputs) = (tokens[name].text.to_owned(), literals(arguments));
            (!inputs.is_empty()).then(|| TestCheck { topic, inputs, ..TestCheck::default() })
        };
        calls(tokens).filter_map(call).collect::<Vec<_>>()
    };
    runs.iter().flat_map(|run| calls_in(&run.tokens)).collect()
}

/// Whether a statement reports a failure.
fn reports(tokens: &[RunToken]) -> bool {
    let report = regex!(r"^(Errorf?|Fatalf?|Fail|FailNow|fail|throw|raise|panic)$");
    tokens.iter().take(3).any(|it| report.is_match(it.text))
}

/// The function that is called with the first literal, or else the first that is called at all.
fn topic_of<'a>(tokens: &[RunToken<'a>]) -> Option<&'a str> {
    let literal = tokens.iter().position(|it| it.is_literal()).unwrap_or_default();
    let around = calls(tokens).filter(|[_, at]| (*at..at + tokens[*at].width).contains(&literal));
    around.last().or_else(|| calls(tokens).next()).map(|[name, _]| tokens[name].text)
}

impl CheckReader<'_> {
    fn read(&mut self, run: &TokenRun, guards_failure: bool) {
        let tokens = &run.tokens[..];
        if let Some(sides) = assertions::named_value(tokens) {
            self.setup.waiting.push(self.checks.len());
            self.checks.push(self.check(run, &sides));
        } else if let chain @ [_, ..] = &assertions::expect_chain(tokens)[..] {
            chain.iter().for_each(|sides| self.assert(run, sides));
        } else if let Some(sides) = assertions::split(tokens, guards_failure) {
            self.assert(run, &sides);
        } else if !reports(tokens) && !tokens[0].text.starts_with("assert") {
            let rows = rows_in(tokens);
            for sides in &rows {
                let mut row = self.check(run, sides);
                row.subject = self.hash(&sides.subject, &run.scope);
                row.topic = format!("the table on line {}", tokens[0].line);
                self.checks.push(TestCheck {
                    inputs: literals(&sides.subject),
                    is_row: true,
                    ..row
                });
            }
            if rows.is_empty() {
                self.set_up(tokens);
            }
        }
    }

    /// Adds the check for an assertion, and completes those for the values that were named for it.
    fn assert(&mut self, run: &TokenRun, sides: &AssertionSides) {
        let (mut check, own) = (self.check(run, sides), literals(&sides.subject));
        check.subject = self.hash(&sides.subject, self.setup.hasher.finish());
        let topic = topic_of(&sides.subject).filter(|_| !own.is_empty());
        check.topic = topic.unwrap_or(&self.setup.topic).to_owned();
        check.inputs = if own.is_empty() { self.setup.inputs.clone() } else { own };
        let is_error_check = check.values == ["null"] && sides.subject.len() <= 2;
        if !is_error_check {
            for position in std::mem::take(&mut self.setup.waiting) {
                let named = &mut self.checks[position];
                named.subject ^= check.subject;
                named.is_about_version |= check.is_about_version;
                named.topic.clone_from(&check.topic);
                named.inputs = check.inputs.iter().take(MOST_INPUTS).cloned().collect();
            }
        }
        self.setup.is_used = true;
        self.checks.push(check);
    }

    /// Notes the inputs and the calls of a statement that checks nothing.
    fn set_up(&mut self, tokens: &[RunToken]) {
        if calls(tokens).any(|[name, _]| tokens[name].is_any(&["Run", "subTest"]))
            && tokens.len() < 16
        {
            self.setup = TestSetup::default();
            return;
        }
        let (inputs, setup) = (literals(tokens), &mut self.setup);
        let called = calls(tokens).map(|[name, _]| tokens[name].text);
        for part in inputs.iter().map(String::as_str).chain(called) {
            (self.rename)(part).hash(&mut setup.hasher);
        }
        if !inputs.is_empty() {
            if std::mem::take(&mut setup.is_used) {
                setup.inputs.clear();
            }
            setup.inputs.extend(inputs);
            setup.inputs.truncate(MOST_INPUTS);
            setup.topic = topic_of(tokens).unwrap_or_default().to_owned();
        }
    }

    /// A hash of the names and literals among some tokens, and of their context.
    fn hash(&self, tokens: &[RunToken], context: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        let parts = tokens.iter().filter(|it| it.is_word() || it.is_literal() || it.text == "-");
        parts.for_each(|it| (self.rename)(&it.value()).hash(&mut hasher));
        context.hash(&mut hasher);
        hasher.finish()
    }

    /// A check with all that its own tokens say.
    fn check(
        &self,
        run: &TokenRun,
        AssertionSides { subject, expected }: &AssertionSides,
    ) -> TestCheck {
        let (first, last) = (expected.first().unwrap_or(&run.tokens[0]), expected.last());
        let last = last.unwrap_or(first);
        let written = self.text.get(first.start..last.start + last.text.len());
        let text = if expected.len() == 1 { first.text } else { written.unwrap_or_default() };
        let value = |it: &RunToken| (self.rename)(&it.value());
        let is_key = |at: usize| expected.get(at + 1).is_some_and(|it| it.is_any(&[":", "="]));
        let names = (0..expected.len()).filter(|&at| expected[at].is_word() && !is_key(at));
        let parts = expected.iter().filter(|it| it.is_word() || it.is_literal() || it.text == "-");
        TestCheck {
            lines: [first.line, last.line + last.text.matches('\n').count()],
            test: run.scope.clone(),
            subject: self.hash(subject, ()),
            is_about_version: subject.iter().any(|it| it.text.to_lowercase().contains("version")),
            text: if expected.is_empty() { String::new() } else { text.to_owned() },
            values: expected.iter().filter(|it| it.is_literal()).map(value).collect(),
            parts: parts.map(value).collect(),
            key_count: (0..expected.len()).filter(|&at| is_key(at)).count(),
            names: names.map(|at| value(&expected[at])).collect(),
            ..TestCheck::default()
        }
    }
}
