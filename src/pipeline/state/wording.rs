//! The reviewer's messages for the run's commits, and the pull request's title that follows from
//! them.

use regex::regex;

use super::{Stage, State, StepCommit, Trigger};
use crate::roles::CommitMessage;
use crate::text;
use crate::workspace::CommitId;

/// The most characters of a pull request's title.
const LONGEST_TITLE: usize = 100;

impl State {
    /// For each of `progress.commits`, the message that the review gives it. A fixed commit gets
    /// none.
    pub fn reviewers_messages(&self) -> Vec<Option<&CommitMessage>> {
        let (commits, fixed) = (&self.progress.commits, self.fixed_commits());
        let review = self.progress.assessment.review.as_ref();
        let given = review.map_or(&[][..], |it| &it.commits);
        let mut steps = self.plan.iter().enumerate();
        let mut place_of = |position: usize, commit: &StepCommit| {
            // A step that changed nothing has no commit, and a squashed commit has no step.
            let step = steps.find(|(_, step)| **step == commit.step).map(|(index, _)| index);
            match given.len() {
                count if count + fixed == commits.len() => position - fixed,
                count if count == commits.len() => position,
                count if count < self.plan.len() && step.is_some() && fixed == 0 => position,
                _ if self.plan.len() > 1 => step.unwrap_or(usize::MAX),
                _ => position - fixed,
            }
        };
        let message = |(position, commit)| {
            let message = given.get((position >= fixed).then(|| place_of(position, commit))?)?;
            (!message.subject.is_empty()).then_some(message)
        };
        commits.iter().enumerate().map(message).collect()
    }

    /// Whether the change is approved, and its commits are still to get the reviewer's messages.
    pub fn is_rewording_due(&self) -> bool {
        *self.stage() == Stage::Accept
            && self.progress.assessment.first_commits.is_none()
            && self.reviewers_messages().iter().any(Option::is_some)
    }

    /// Takes these commits in place of the run's, whose trees they have.
    pub(super) fn after_rewording(&mut self, ids: Vec<CommitId>) -> Trigger {
        let messages = self.reviewers_messages().into_iter().map(|it| it.cloned());
        let messages: Vec<_> = messages.collect();
        let progress = &mut self.progress;
        let first = progress.commits.iter().map(|commit| commit.id.clone()).collect();
        progress.assessment.first_commits.get_or_insert(first);
        for ((commit, id), message) in progress.commits.iter_mut().zip(ids).zip(messages) {
            progress.messages.extend(message.map(|it| (commit.tree.clone(), it)));
            self.own_commits.push(id.clone());
            commit.id = id;
        }
        Trigger::Nothing
    }

    /// The commits as they were before they were reworded, while the run may still go back to them.
    pub fn commits_before_rewording(&self) -> Option<&[CommitId]> {
        let first = self.progress.assessment.first_commits.as_deref()?;
        let is_open = self.fixed_commits() < first.len() && *self.stage() == Stage::Accept;
        (is_open && first.last() != Some(self.tip().0)).then_some(first)
    }

    /// The message that the reviewer gave to a commit.
    pub fn message_of(&self, commit: &StepCommit) -> Option<&CommitMessage> {
        self.progress.messages.iter().rfind(|(tree, _)| *tree == commit.tree).map(|(_, it)| it)
    }

    /// The title of the run's pull request, which a squash merge makes into a commit's subject.
    ///
    /// It is the subject of the only commit, or else the task's first line in the convention of the
    /// commits. A first line that acts, as "Fixes #12" does, stays as the user wrote it.
    pub fn pull_request_title(&self) -> String {
        if let Some(parent) = &self.start.parent {
            return parent.inherited.title.clone();
        }
        let title = &self.start.title;
        if text::without_directives(title) != *title {
            // The title is only the beginning of a very long line, and may end in half a word.
            let whole_words = title.strip_suffix('…').and_then(|it| it.rsplit_once(' '));
            return whole_words.map_or(title.as_str(), |(words, _)| words).to_owned();
        }
        let messages = self.progress.commits.iter().filter_map(|commit| self.message_of(commit));
        let subjects: Vec<&str> = messages.map(|it| it.subject.as_str()).collect();
        let title = match (subjects.as_slice(), self.progress.commits.len()) {
            ([only], 1) => (*only).to_owned(),
            _ => in_convention_of(&subjects, title),
        };
        text::harmless_subject(text::beginning_of(&title, LONGEST_TITLE))
    }
}

/// The title with the prefix and the case of these subjects, if they all have a prefix.
fn in_convention_of(subjects: &[&str], title: &str) -> String {
    let form = regex!(r"^([\w./-]+)(\([^()]*\))?(!)?: +(.)");
    let parsed: Option<Vec<_>> = subjects.iter().map(|it| form.captures(it)).collect();
    let parsed = parsed.filter(|_| !form.is_match(title)).unwrap_or_default();
    // Of the types that Conventional Commits has, these two decide a release's version.
    let rank = |kind: &str| ["feat", "fix"].iter().position(|it| *it == kind).unwrap_or(2);
    let Some(main) = parsed.iter().min_by_key(|it| rank(&it[1])) else { return title.to_owned() };
    let part = |it: &regex::Captures, index| it.get(index).map_or("", |it| it.as_str()).to_owned();
    let scope = Some(part(main, 2)).filter(|scope| parsed.iter().all(|it| part(it, 2) == *scope));
    let mark = if parsed.iter().any(|it| it.get(3).is_some()) { "!" } else { "" };
    let mut title = title.trim_end_matches('.').to_owned();
    if main[4].starts_with(char::is_lowercase) && regex!(r"^[A-Z][a-z]* ").is_match(&title) {
        title[..1].make_ascii_lowercase();
    }
    format!("{}{}{mark}: {title}", &main[1], scope.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::roles::{Review, ReviewVerdict, Step};

    /// The subjects that the commits of these steps get, where `*` is a squash of all the steps.
    fn named(plan: &str, commits: &str, accepted: usize, given: &str) -> String {
        let step = |title: char| Step { title: title.into(), ..Step::default() };
        let commit =
            |it| StepCommit { id: Default::default(), tree: Default::default(), step: step(it) };
        let message = |it: char| CommitMessage {
            subject: it.to_string().replace('?', ""),
            body: String::new(),
        };
        let mut state = State { plan: plan.chars().map(step).collect(), ..State::default() };
        state.progress.commits = commits.chars().map(commit).collect();
        state.progress.accepted_commits = accepted;
        state.progress.assessment.review = Some(Review {
            verdict: ReviewVerdict::Approve,
            summary: String::new(),
            findings: Vec::new(),
            commits: given.chars().map(message).collect(),
        });
        state.reviewers_messages().iter().map(|it| it.map_or("-", |it| &it.subject)).collect()
    }

    #[test]
    fn each_message_goes_to_the_commit_that_it_is_for() {
        for (plan, commits, accepted, given, expected) in [
            ("", "*", 0, "AB", "A"),
            ("abc", "abc", 0, "A?C", "A-C"),
            ("abc", "abc", 0, "A", "A--"),
            ("abc", "abc", 0, "ABCD", "ABC"),
            // Step b changed nothing. The reviewer may count the commits or the steps.
            ("abc", "ac", 0, "AC", "AC"),
            ("abc", "ac", 0, "ABC", "AC"),
            ("abc", "bc", 0, "B", "B-"),
            ("ab", "*", 0, "S", "S"),
            ("ab", "*", 0, "AB", "-"),
            // A follow-up has replaced the last commit.
            ("abc", "abc", 2, "C", "--C"),
            ("abc", "abc", 2, "ABC", "--C"),
            ("abc", "abc", 3, "ABC", "---"),
        ] {
            assert_eq!(named(plan, commits, accepted, given), expected, "{commits} with {given}");
        }
    }

    #[test]
    fn the_title_of_several_commits_has_their_convention() {
        for (subjects, title, expected) in [
            (&["refactor(api): a", "feat(api)!: b"][..], "Add mul.", "feat(api)!: add mul"),
            (&["fix(a): a", "fix(b): b"], "URL is lost", "fix: URL is lost"),
            (&["net/http: Add a", "net/http: Add b"], "Add both", "net/http: Add both"),
            (&["feat: a", "feat: b"], "feat(x): mine", "feat(x): mine"),
            (&["feat: a", "Add b"], "Add both", "Add both"),
            (&[], "Add both", "Add both"),
        ] {
            assert_eq!(in_convention_of(subjects, title), expected);
        }
    }
}
