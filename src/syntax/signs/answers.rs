//! Lists the answers that source has written out for particular values: the entries of its tables,
//! and its branches that compare with literals.

use std::rc::Rc;

use super::tokens::{RunToken, TokenRun, interior, items, literals, top_level};

/// The most tokens that a key, a row or a result may have.
const LONGEST_PART: usize = 64;
/// The most tokens of a statement whose comparisons are read.
const LONGEST_CONDITION: usize = 300;

/// The way in which an answer is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AnswerForm {
    /// A condition that compares with the key.
    Branch,
    /// An entry of a map, a row of a list, or a case of a `switch`.
    Entry,
    /// A member of a list, which can only say yes or no.
    Member,
}

/// A result that the source gives for particular values.
pub struct WrittenAnswer {
    pub form: AnswerForm,
    /// The name of the function that it is in, or "".
    pub function: Rc<str>,
    /// A number that is equal for the answers of one table, or for the branches of one function.
    pub group: usize,
    pub lines: [usize; 2],
    /// The values of the literals that select the answer.
    pub key: Vec<String>,
    /// The values of the literals that may be its result.
    pub result: Vec<String>,
}

/// A statement of source, with the one that follows it.
struct AnswerReader<'r, 'a> {
    run: &'r TokenRun<'a>,
    /// The first statement of the block that `run` opens. It is empty if `run` opens none.
    body: &'r [RunToken<'a>],
}

/// The answers in these statements.
pub fn answers_in(runs: &[TokenRun]) -> Vec<WrittenAnswer> {
    let mut answers = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let is_branch = |it: &RunToken| it.is_any(&["if", "elsif", "when"]);
        let opens_block = run.tokens.last().is_some_and(|it| it.is_any(&["{", ":", "then"]))
            || (run.tokens.first().is_some_and(is_branch)
                && !run.tokens.iter().any(|it| it.text == "return"));
        let next = runs.get(index + 1).filter(|it| opens_block && it.tokens.len() <= LONGEST_PART);
        let reader = AnswerReader { run, body: next.map_or(&[], |next| &next.tokens) };
        answers.extend(reader.entries());
        if run.tokens.len() <= LONGEST_CONDITION {
            answers.extend(reader.branches());
        }
    }
    answers
}

/// The tokens of the literal at `at`, or of the bracket there if it holds nothing but literals.
fn constant_at<'t, 'a>(tokens: &'t [RunToken<'a>], at: usize) -> Option<&'t [RunToken<'a>]> {
    let width = Some(tokens.get(at)?.width).filter(|width| *width <= LONGEST_PART)?;
    let part = tokens.get(at..=at + width)?;
    let is_computed = |it: &RunToken| it.is_word() && !it.is_any(&["Some", "Ok", "vec"]);
    (part.iter().any(RunToken::is_literal) && !part.iter().any(is_computed)).then_some(part)
}

impl AnswerReader<'_, '_> {
    /// An answer with this key. `bracket` is the one around its table, if there is any.
    fn answer(
        &self,
        form: AnswerForm,
        bracket: Option<&RunToken>,
        key: &[RunToken],
        result: &[RunToken],
    ) -> WrittenAnswer {
        let lines = key.iter().chain(result).map(|it| it.line);
        let is_value = |it: &&RunToken| it.is_literal() || key.len() == 1;
        WrittenAnswer {
            form,
            function: self.run.scope.clone(),
            group: bracket.map_or(self.run.scope_line, |it| it.start),
            lines: [lines.clone().min(), lines.max()].map(Option::unwrap_or_default),
            key: key.iter().filter(is_value).map(RunToken::value).collect(),
            result: literals(result),
        }
    }

    fn entries(&self) -> Vec<WrittenAnswer> {
        let tokens = &self.run.tokens[..];
        let (mut answers, mut open, mut at) = (Vec::new(), Vec::<usize>::new(), 0);
        while let Some(token) = tokens.get(at) {
            while open.pop_if(|it| *it + tokens[*it].width <= at).is_some() {}
            let bracket = open.last().map(|&it| &tokens[it]);
            let before = at.checked_sub(1).map_or(",", |it| tokens[it].text);
            let is_item = ["[", "{", "}", ",", "|", "case", "when"].contains(&before)
                || (before == "(" && token.text == "(");
            let name = tokens.get(at..=at).filter(|_| token.is_word() && bracket.is_some());
            let key = constant_at(tokens, at).or(name).filter(|_| is_item).unwrap_or_default();
            let (after, count) = (&tokens[at + key.len()..], answers.len());
            let cells = items(interior(tokens, at));
            let is_scalar = |it: &&[RunToken]| matches!(it, [only] if only.is_literal());
            if !key.is_empty() && after.first().is_some_and(|it| it.is_any(&[":", "=>", "->"])) {
                answers.push(self.answer(
                    AnswerForm::Entry,
                    bracket,
                    key,
                    self.result(&after[1..]),
                ));
            } else if let ([inputs @ .., result], true) = (&cells[..], key.len() > 1)
                && bracket.is_some()
                && !inputs.is_empty()
                && !key.iter().any(|it| it.text == ":")
            {
                answers.push(self.answer(AnswerForm::Entry, bracket, &inputs.concat(), result));
            } else if (token.text != "(" || ["in", "="].contains(&before))
                && cells.iter().all(is_scalar)
            {
                let member =
                    |it: &&[RunToken]| self.answer(AnswerForm::Member, Some(token), it, &[]);
                answers.extend(cells.iter().map(member));
            }
            let is_read = answers.len() > count;
            open.extend((!is_read && token.width > 0).then_some(at));
            at += 1 + if is_read { token.width } else { 0 };
        }
        answers
    }

    /// The tokens of an entry's result, given all that follow its key.
    fn result<'t>(&'t self, rest: &'t [RunToken<'t>]) -> &'t [RunToken<'t>] {
        let rest = &rest[..rest.len().min(LONGEST_PART)];
        let is_end = |&at: &usize| rest[at].is_any(&[",", ";", "}", "case", "default"]);
        match &rest[..top_level(rest).find(is_end).unwrap_or(rest.len())] {
            [] | [RunToken { text: "{", .. }] => self.body,
            result => result,
        }
    }

    /// An answer for each alternative of a condition that compares with literals.
    fn branches(&self) -> Vec<WrittenAnswer> {
        let tokens = &self.run.tokens[..];
        let mut keys: Vec<Vec<RunToken>> = vec![Vec::new()];
        for (at, token) in tokens.iter().enumerate() {
            let measures = ["len", "length", "size", "count", "%", "typeof"];
            let is_measured =
                || tokens[at.saturating_sub(4)..at].iter().any(|it| it.is_any(&measures));
            if token.is_any(&["or", "||", "?", "if", "else"]) {
                keys.push(Vec::new());
            } else if token.is_any(&["==", "===", "equals"]) && !is_measured() {
                let sign = tokens.get(at + 1).is_some_and(|it| it.is_any(&["-", "&"]));
                let left = tokens
                    .get(at.saturating_sub(1)..at)
                    .filter(|it| it.iter().all(RunToken::is_literal));
                let compared = constant_at(tokens, at + 1 + usize::from(sign)).or(left);
                keys.last_mut()
                    .into_iter()
                    .for_each(|key| key.extend(compared.unwrap_or_default()));
            }
        }
        keys.retain(|key| !key.is_empty());
        let is_key = |it: &RunToken| keys.iter().flatten().any(|key| key.start == it.start);
        let others = tokens.iter().filter(|it| it.is_literal() && !is_key(it));
        let result: Vec<_> = others.chain(self.body).copied().collect();
        keys.iter().map(|key| self.answer(AnswerForm::Branch, None, key, &result)).collect()
    }
}
