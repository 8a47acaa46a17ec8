//! The answers to a pull request's comments. Each has what an agent says that it did, and then what
//! Karajan saw, since only that is known.

use super::PreparedAnswer;
use crate::error::Result;
use crate::pipeline::State;
use crate::proof::RedStatus;
use crate::roles::Feedback;
use crate::text;
use crate::text::markup::{code, escape, prose};
use crate::workspace::Repository;

/// The most commits, files or tests that an answer names.
const MOST_NAMED: usize = 5;
/// The most characters of what an agent said. Escaped, they still leave a comment room for the facts.
const LONGEST_SAID: usize = 12_000;

/// The answers that an accepted run owes: to its own feedback, and those that its parent left.
pub fn prepared_answers(repository: &Repository, state: &State) -> Result<Vec<PreparedAnswer>> {
    let Some(parent) = state.start.parent.as_deref() else { return Ok(Vec::new()) };
    let mut answers = parent.unsent.clone();
    let Some(head) = parent.heads.first().filter(|_| state.is_revising()) else {
        return Ok(answers);
    };
    let differences = repository.differences(&parent.tree, state.tip().1)?;
    let files: Vec<_> =
        differences.iter().map(|it| it.path.to_string_lossy().into_owned()).collect();
    let commits = repository.log(state.tip().0, &[head])?.into_iter();
    let commits =
        commits.map(|it| format!("{:.12} ({})", it.id, escape(&text::headline(&it.message, 100))));
    let facts = if files.is_empty() {
        "No change was made.".to_owned()
    } else {
        let commits = text::enumeration(commits, MOST_NAMED);
        let names = text::enumeration(files.iter().map(|it| code(it)), MOST_NAMED);
        format!("Pushed {commits}, with changes to {names}. {}", describe_proof(state))
    };
    // A check runs again on a new commit, and that is its answer.
    let needs_answer = |(_, item): &(usize, &Feedback)| !item.is_check || files.is_empty();
    for (number, item) in (1..).zip(state.feedback()).filter(needs_answer) {
        let said = state.progress.as_follow_up.answers.get(&number);
        let is_untouched =
            !files.is_empty() && item.file.as_ref().is_some_and(|it| !files.contains(it));
        let body = word_answer(item, said, &facts, is_untouched);
        // Nobody can know the run's id beforehand, and so forge the mark that stops a second post.
        let keys = [&item.keys[..], &[format!("run:{}", state.start.run)]].concat();
        answers.push(PreparedAnswer { keys, thread: item.thread.clone(), body });
    }
    Ok(answers)
}

fn word_answer(item: &Feedback, said: Option<&String>, facts: &str, is_untouched: bool) -> String {
    // An answer in the conversation stands far from its comment.
    let quote = item.thread.is_none().then(|| format!("> {}", escape(&item.to_string())));
    let mut facts = format!("Karajan: {facts}");
    if said.is_none() {
        facts += " The agents were given this comment, and did not say what they did about it.";
    }
    if let Some(file) = item.file.as_ref().filter(|_| is_untouched) {
        facts += &format!(" {} was not changed.", code(file));
    }
    let said = said.map(|it| prose(&text::abridged(it, LONGEST_SAID)));
    let paragraphs = quote.into_iter().chain(said).chain([facts]);
    text::without_directives(&paragraphs.collect::<Vec<_>>().join("\n\n"))
}

/// What the run's own commits were seen to do, in a sentence.
fn describe_proof(state: &State) -> String {
    let evidence = &state.progress.as_follow_up.evidence;
    let tests = text::enumeration(evidence.red_green.iter().map(|it| code(it)), MOST_NAMED);
    match evidence.red_status {
        _ if !tests.is_empty() => format!("These tests failed before that and pass now: {tests}."),
        Some(RedStatus::Waived) => "The tests pass, and none was seen to fail first.".into(),
        _ => "The tests pass.".into(),
    }
}
