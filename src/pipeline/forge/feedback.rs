//! Gathers what `revise` acts on: the comments that are instructions and have no answer yet, and
//! the checks that failed.

use std::collections::BTreeSet;

use super::api::PullRequestApi;
use super::check_runs::CommitCheck;
use super::comments::{Discussion, PostedComment, ReviewThread};
use super::trust::AuthorTrust;
use crate::error::Result;
use crate::roles::Feedback;
use crate::workspace::CommitId;
use crate::{secrets, text};

/// The most comments that one run acts on. The others are left for the next.
const MOST_COMMENTS: usize = 30;
/// The most failed checks that one run acts on. A matrix of jobs tends to fail for one reason.
const MOST_CHECKS: usize = 6;
/// The most bytes of an item's comments.
const LONGEST_COMMENT: usize = 8000;
/// How many lines of the diff are shown with a thread.
const HUNK_LINES: usize = 8;

/// The feedback that is open on a pull request.
#[derive(Debug, Default)]
pub struct OpenFeedback {
    pub items: Vec<Feedback>,
    /// What was left out or could not be read, each as a warning.
    pub notices: Vec<String>,
    /// How many checks have not ended.
    pub running_checks: usize,
}

/// The reader of a discussion, which knows the comments that have been acted on.
struct CommentFilter<'a> {
    trust: AuthorTrust<'a>,
    handled: BTreeSet<String>,
    /// The authors whose comments are no instructions.
    ignored: BTreeSet<String>,
}

impl PullRequestApi<'_> {
    /// The open feedback on the pull request, whose newest commit is `head`. `handled` has the keys
    /// of what earlier runs acted on, and `bots` is the setting `revise.bots`.
    pub fn feedback(
        &self,
        head: &CommitId,
        handled: &[String],
        bots: &[String],
    ) -> Result<OpenFeedback> {
        let mut filter = CommentFilter {
            trust: AuthorTrust::new(self, bots),
            handled: handled.iter().cloned().collect(),
            ignored: BTreeSet::new(),
        };
        let items = filter.open_comments(&self.discussion()?)?;
        let mut open = OpenFeedback { items, ..OpenFeedback::default() };
        if open.items.len() > MOST_COMMENTS {
            let rest = text::count(open.items.split_off(MOST_COMMENTS).len(), "more comment");
            open.notices.push(format!("the next `karajan revise` takes {rest}"));
        }
        if !filter.ignored.is_empty() {
            open.notices.push(format!(
                "the comments of {} are left out, since only those who may push and the bots in \
                 revise.bots give instructions",
                text::enumeration(&filter.ignored, 10)
            ));
        }
        self.add_failed_checks(head, handled, &mut open)?;
        Ok(open)
    }

    fn add_failed_checks(
        &self,
        head: &CommitId,
        handled: &[String],
        open: &mut OpenFeedback,
    ) -> Result<()> {
        let mut checks = Vec::new();
        for kind in ["check-runs", "status"] {
            match self.checks(head, kind) {
                Ok(found) => checks.extend(found),
                Err(error) if error.is_interrupt() => return Err(error),
                Err(error) => open.notices.push(format!("some checks could not be read: {error}")),
            }
        }
        open.running_checks = checks.iter().filter(|check| check.is_running()).count();
        // A check that is run again and fails on the same commit has nothing new to say.
        let key = |check: &CommitCheck| format!("check:{head}:{}", check.name);
        let mut seen: BTreeSet<_> = handled.iter().cloned().collect();
        checks.retain(|check| check.has_failed() && seen.insert(key(check)));
        for check in checks.iter().take(MOST_CHECKS) {
            open.items.push(Feedback {
                keys: vec![key(check)],
                is_check: true,
                name: text::headline(&check.name, 200),
                text: self.output_of(check)?,
                ..Feedback::default()
            });
        }
        if checks.len() > MOST_CHECKS {
            let names = text::enumeration(checks.iter().skip(MOST_CHECKS).map(|it| &it.name), 10);
            open.notices.push(format!("these checks failed too, and were not read: {names}"));
        }
        Ok(())
    }
}

impl CommentFilter<'_> {
    fn open_comments(&mut self, discussion: &Discussion) -> Result<Vec<Feedback>> {
        // The answers count too, since the run that gave them may have been removed.
        for comment in discussion.comments() {
            if let Some(keys) = comment.answered_keys()
                && self.trust.is_trusted(comment.author.as_ref())?
            {
                self.handled.extend(keys.map(str::to_owned));
            }
        }
        let mut items = Vec::new();
        for thread in discussion.threads.iter().filter(|thread| !thread.is_resolved) {
            items.extend(self.read_thread(thread)?);
        }
        for comment in &discussion.remarks {
            if self.is_open(comment)? {
                items.push(item_of(&[comment]));
            }
        }
        Ok(items)
    }

    /// The thread's open comments as one item. No word of an author who gives no instructions is in
    /// it, not even as background.
    fn read_thread(&mut self, thread: &ReviewThread) -> Result<Option<Feedback>> {
        let (mut open, mut earlier) = (Vec::new(), Vec::new());
        for comment in &thread.comments.nodes {
            if self.is_open(comment)? {
                open.push(comment);
            } else if !self.trust.is_trusted(comment.author.as_ref())? {
                earlier.push(format!("(A comment by {} is left out.)", comment.login()));
            } else {
                let is_own = comment.answered_keys().is_some();
                let name = if is_own { "Karajan" } else { comment.login() };
                earlier.push(format!("{name}: {}", comment.words()));
            }
        }
        let Some(first) = thread.comments.nodes.first().filter(|_| !open.is_empty()) else {
            return Ok(None);
        };
        let hunk: Vec<_> = first.diff_hunk.iter().flat_map(|hunk| hunk.lines()).collect();
        let hunk = hunk[hunk.len().saturating_sub(HUNK_LINES)..].join("\n");
        let unless_empty = |words: String| Some(bounded(&words)).filter(|it| !it.is_empty());
        Ok(Some(Feedback {
            thread: Some(thread.id.clone()),
            file: thread.path.as_deref().map(|path| text::headline(path, 500)),
            line: thread.line,
            hunk: unless_empty(hunk),
            earlier: unless_empty(earlier.join("\n\n")),
            ..item_of(&open)
        }))
    }

    /// Whether the comment is an instruction that nothing has been done about.
    fn is_open(&mut self, comment: &PostedComment) -> Result<bool> {
        let is_own = comment.answered_keys().is_some();
        if is_own || comment.words().is_empty() || self.handled.contains(&comment.key()) {
            return Ok(false);
        }
        let is_trusted = self.trust.is_trusted(comment.author.as_ref())?;
        self.ignored.extend((!is_trusted).then(|| text::headline(comment.login(), 60)));
        Ok(is_trusted)
    }
}

/// One item for comments that belong together.
fn item_of(comments: &[&PostedComment]) -> Feedback {
    let name = comments.first().map_or("", |comment| comment.login());
    let words = comments.iter().map(|comment| match comment.login() {
        login if login == name => comment.words().to_owned(),
        login => format!("{login}: {}", comment.words()),
    });
    Feedback {
        keys: comments.iter().map(|comment| comment.key()).collect(),
        name: name.to_owned(),
        text: bounded(&words.collect::<Vec<_>>().join("\n\n")),
        ..Feedback::default()
    }
}

fn bounded(words: &str) -> String {
    text::excerpt(&secrets::redact(&text::printable(words)), LONGEST_COMMENT)
}
