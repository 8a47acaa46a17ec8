//! Splits an assertion into what it examines and what it expects, in the styles of the common test
//! libraries.

use regex::regex;

use super::tokens::{RunToken, arguments_at, calls, interior, items, top_level};

const COMPARISONS: &[&str] = &["==", "===", "!=", "!==", "is", "in"];
/// The number of tokens at the start of a chain that say what it examines.
const LONGEST_REQUEST: usize = 200;

/// The two sides of an assertion, or of a row in a table of cases.
pub(super) struct AssertionSides<'a> {
    pub subject: Vec<RunToken<'a>>,
    pub expected: Vec<RunToken<'a>>,
}

impl<'a> AssertionSides<'a> {
    pub fn new(subject: &[RunToken<'a>], expected: &[RunToken<'a>]) -> Self {
        Self { subject: subject.to_vec(), expected: expected.to_vec() }
    }

    /// The sides of a comparison. The expected one computes less, or else comes second.
    fn of_either(first: &[RunToken<'a>], second: &[RunToken<'a>]) -> Self {
        let is_free = |it: &RunToken| it.is_word() && it.text.starts_with(char::is_lowercase);
        let computes = |side: &[RunToken]| {
            let is_wrapper = |at: usize| side[at].is_any(&["Some", "Ok", "Err"]);
            let is_made = side.first().is_some_and(|it| it.width > 0 || it.is_any(&["new", "vec"]));
            let is_named = matches!(side, [only] if names_expected(only.text));
            let calls = calls(side).any(|[at, _]| !is_wrapper(at));
            !is_named && !is_made && (calls || side.iter().any(is_free))
        };
        if !computes(first) && computes(second) {
            Self::new(second, first)
        } else {
            Self::new(first, second)
        }
    }
}

/// Whether a variable or a field of this name holds an expected value.
pub(super) fn names_expected(name: &str) -> bool {
    regex!(r"^(want|expect|exp$|EXPECTED|Want|Expect)").is_match(name)
}

/// The sides of a statement such as `want := 3`, which gives the expected value a name.
pub(super) fn named_value<'a>(tokens: &[RunToken<'a>]) -> Option<AssertionSides<'a>> {
    let is_keyword = |it: &RunToken| it.is_any(&["const", "let", "mut", "val", "var", "final"]);
    let rest = &tokens[tokens.iter().take_while(|it| is_keyword(it)).count()..];
    let equals = top_level(rest).take(8).find(|&at| rest[at].is_any(&["=", ":="]))?;
    let name = rest[..equals].iter().take(2).find(|it| it.is_word() && names_expected(it.text))?;
    let is_plain = !rest[..equals].iter().any(|it| it.is_any(&[",", "(", "."]));
    is_plain.then(|| AssertionSides::new(&[*name], without_end(&rest[equals + 1..])))
}

/// The sides of an assertion. `guards_failure` says whether the next statement fails the test,
/// which makes an assertion of an `if`.
pub(super) fn split<'a>(
    tokens: &[RunToken<'a>],
    guards_failure: bool,
) -> Option<AssertionSides<'a>> {
    let is_short_test = tokens.first()?.is_any(&["it", "test"]);
    let arrow = tokens.iter().position(|it| is_short_test && it.text == "=>");
    let tokens = without_end(&tokens[arrow.map_or(0, |at| at + 1)..]);
    let (first, rest) = tokens.split_first()?;
    match first.text {
        "if" if guards_failure => failing_condition(rest),
        "assert" if rest.first().is_some_and(|it| !it.is_any(&[".", "!", "("])) => {
            condition(items(rest).first()?, true)
        }
        _ => comparison(rest)
            .filter(|_| first.text == "assert")
            .or_else(|| matcher_call(tokens))
            .or_else(|| command(first, rest)),
    }
}

/// The sides of each value in a chain such as `get("/").expect("Age", "1").expect(200, done)`.
pub(super) fn expect_chain<'a>(tokens: &[RunToken<'a>]) -> Vec<AssertionSides<'a>> {
    let is_link = |&at: &usize| at > 0 && tokens[at].text == "expect" && tokens[at - 1].text == ".";
    let links: Vec<_> = top_level(tokens).filter(is_link).collect();
    let request = &tokens[..links.first().map_or(0, |&at| at.min(LONGEST_REQUEST))];
    let is_number = |it: &RunToken| it.text.starts_with(|c: char| c.is_ascii_digit());
    let mut sides = Vec::new();
    for &at in &links {
        let mut values = items(interior(tokens, at + 1));
        values.retain(|it| !it[0].is_word());
        match values[..] {
            [name @ [header], value] if !is_number(header) => {
                sides.push(AssertionSides::new(&[request, name].concat(), value));
            }
            // Elsewhere, a single string is the message of a call that unwraps a result.
            [[_]] if links.len() == 1 && !is_number(&values[0][0]) => {}
            _ => sides.extend(values.iter().map(|value| {
                let part = if is_number(&value[0]) { "status" } else { "body" };
                let part = [RunToken::new(part, value[0].line, value[0].start)];
                AssertionSides::new(&[request, &part].concat(), value)
            })),
        }
    }
    sides
}

/// The tokens, less the symbols that end a statement.
fn without_end<'t, 'a>(tokens: &'t [RunToken<'a>]) -> &'t [RunToken<'a>] {
    let last = top_level(tokens)
        .filter(|&at| !tokens[at].is_any(&[";", "{", ")"]) || tokens[at].width > 0)
        .last();
    last.and_then(|at| tokens.get(..=at + tokens[at].width)).unwrap_or(tokens)
}

fn comparison<'a>(tokens: &[RunToken<'a>]) -> Option<AssertionSides<'a>> {
    let at = top_level(tokens).find(|&at| tokens[at].is_any(COMPARISONS))?;
    let right = *items(&tokens[at + 1..]).first()?;
    let mut sides = AssertionSides::of_either(&tokens[..at], right);
    sides.subject.push(tokens[at]);
    Some(sides)
}

/// The sides of a condition that must have the value `truth`.
fn condition<'a>(tokens: &[RunToken<'a>], truth: bool) -> Option<AssertionSides<'a>> {
    let first = tokens.first()?;
    let is_negated = first.is_any(&["not", "!"]);
    let text = if truth == is_negated { "false" } else { "true" };
    let expected = [RunToken::new(text, first.line, first.start)];
    comparison(tokens).or(Some(AssertionSides::new(&tokens[usize::from(is_negated)..], &expected)))
}

/// The sides of an `if` under which a test fails, as in `if got := f(1); got != 2`.
fn failing_condition<'a>(tokens: &[RunToken<'a>]) -> Option<AssertionSides<'a>> {
    let start = top_level(tokens).find(|&at| tokens[at].text == ";").map_or(0, |at| at + 1);
    let (setup, test) = tokens.split_at(start);
    let mut sides = matcher_call(test).or_else(|| condition(test, false))?;
    let mut setup = setup.split_last().map_or(setup, |(_, rest)| rest);
    if matches!(&sides.expected[..], [only] if only.is_word() && names_expected(only.text))
        && let Some(equals) = setup.iter().position(|it| it.text == ":=")
        && let Some(value) = items(&setup[equals + 1..]).pop()
    {
        sides.expected = value.to_vec();
        setup = &setup[..setup.len() - value.len()];
    }
    sides.subject.splice(..0, setup.iter().copied());
    Some(sides)
}

/// The sides of a call such as `assertEqual(a, b)` or `expect(a).toBe(b)`.
fn matcher_call<'a>(tokens: &[RunToken<'a>]) -> Option<AssertionSides<'a>> {
    let matcher = regex!(
        "(?i-u)^(assert|expect|should|must_)|equal|^(eq|eql|is|ok|same|match|true|false|\
         contains?|includes?)$|^(?-i:to(Be|Match|Contain|Have|Throw))"
    );
    let calls = top_level(tokens).filter_map(|at| Some([at, arguments_at(tokens, at)?]));
    let [at, bracket] = calls.filter(|[at, _]| matcher.is_match(tokens[*at].text)).last()?;
    let (before, name) = (&tokens[..at], tokens[at].text.to_lowercase());
    let mut arguments = items(interior(tokens, bracket));
    arguments.retain(|it| !matches!(it, [only] if only.is_any(&["t", "done"])));
    let is_chained = before.iter().any(|it| it.is_any(&["expect", "should", "assertThat"]));
    let is_owned = before.first().is_some_and(|it| it.is_any(&["assert", "require", "t"]));
    let is_truth = regex!(r"^(assert_?|expect_)?(true|false|ok|)$").is_match(&name);
    if is_chained {
        return Some(AssertionSides::new(before, interior(tokens, bracket)));
    } else if !is_owned && !regex!("assert|expect_|equal").is_match(&name) {
        return None;
    } else if is_truth {
        return condition(arguments.first()?, !name.ends_with("false"));
    }
    let [first, second, ..] = arguments[..] else { return None };
    (!regex!("raise|throw|warn").is_match(&name)).then(|| AssertionSides::of_either(first, second))
}

/// The sides of an assertion without parentheses: `assert_equal 3, f(1)`, or `[ "$a" = 3 ]`.
fn command<'a>(first: &RunToken, rest: &[RunToken<'a>]) -> Option<AssertionSides<'a>> {
    let is_assertion =
        regex!(r"^(assert|check|expect)(_?(?i-u:eq|output)[a-z]*)?$").is_match(first.text);
    let is_test =
        first.is_any(&["[", "test"]) && rest.iter().any(|it| it.is_any(&["=", "==", "eq"]));
    if !(is_assertion || is_test) || rest.first()?.is_any(&["(", ".", "!", "="]) {
        return None;
    } else if let [first, second, ..] = items(rest)[..] {
        return Some(AssertionSides::of_either(first, second));
    }
    let end = rest.iter().position(|it| it.is_any(&["]", "||", "&&"])).unwrap_or(rest.len());
    let (last, before) = rest[..end].split_last()?;
    (last.is_literal() && !last.text.contains('$')).then(|| AssertionSides::new(before, &[*last]))
}
