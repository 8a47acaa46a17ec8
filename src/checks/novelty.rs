//! Tells the diagnostics that a change brought in from those that the base had already.
//!
//! Diagnostics are matched by their rule, their message and the text of their line, and not by its
//! number. Each of the base's diagnostics matches at most one of the change's.

use std::collections::{HashMap, VecDeque};

use super::diagnostic::Diagnostic;
use crate::change::Change;

/// How alike two versions of a line must be to count as one line that was edited.
const LEAST_SIMILARITY: f64 = 0.6;

/// A change's diagnostics, split into those that it brought in and those that the base had too.
#[derive(Debug, Default)]
pub(super) struct NewAndOld {
    pub new: Vec<Diagnostic>,
    pub old: Vec<Diagnostic>,
}

/// How many of the base's candidates are tried, at the start of the file and on each side of a
/// diagnostic's line.
const MOST_TRIED: usize = 50;

/// A way in which a diagnostic's line can correspond to a line of the base.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LineMatch {
    /// The same text in the same file.
    Same,
    /// The same text in any file.
    Moved,
    /// A similar text in the same file.
    Edited,
    /// The same text in the same file, whatever the message says.
    Reworded,
}

/// Every kind of match, from the surest to the loosest, so that a loose match cannot use up a
/// diagnostic that a sure one needs.
pub(super) const ANY_MATCH: &[LineMatch] = &[LineMatch::Same, LineMatch::Moved, LineMatch::Edited];
/// The matches by which a line may move, but an edited one is new.
pub(super) const EXACT_MATCH: &[LineMatch] = &[LineMatch::Same, LineMatch::Moved];

/// The matches for a type checker, whose message about an old error spells out types that the
/// change may have edited.
pub(super) const TYPE_MATCH: &[LineMatch] =
    &[LineMatch::Same, LineMatch::Moved, LineMatch::Edited, LineMatch::Reworded];

impl LineMatch {
    /// What two diagnostics must share to match in this way: the rule, the wording, the file and
    /// the line's text. A part that may differ is left empty.
    fn key(self, diagnostic: &Diagnostic) -> (String, String, Option<String>, String) {
        let Diagnostic { rule, package, message, file, source, .. } = diagnostic;
        // An advisory stays the same when its package is updated.
        let wording = package.clone().unwrap_or_else(|| without_numbers(message));
        let wording = if self == Self::Reworded { String::new() } else { wording };
        let source = if self == Self::Edited { "" } else { source };
        (rule.clone(), wording, file.clone().filter(|_| self != Self::Moved), source.to_owned())
    }

    /// Whether two diagnostics with the same key do match.
    fn holds(self, old: &Diagnostic, new: &Diagnostic) -> bool {
        match self {
            Self::Same => true,
            Self::Moved | Self::Reworded => !new.source.is_empty(),
            Self::Edited => is_edit(&old.source, &new.source),
        }
    }
}

/// Splits the change's diagnostics into those that match one of the base's, and the rest.
pub(super) fn compare(
    kinds: &[LineMatch],
    diagnostics: Vec<Diagnostic>,
    base: Vec<Diagnostic>,
    change: &Change,
) -> NewAndOld {
    let (mut unmatched, mut new, mut old) = (after_moves(base, change), diagnostics, Vec::new());
    // Of two equal lines, the one that was added takes the blame.
    new.sort_by_cached_key(|diagnostic| (diagnostic.is_in_change(change), diagnostic.line));
    for kind in kinds {
        unmatched.sort_by(|one, other| (one.line, one).cmp(&(other.line, other)));
        let mut groups: HashMap<_, VecDeque<Diagnostic>> = HashMap::new();
        for candidate in unmatched {
            groups.entry(kind.key(&candidate)).or_default().push_back(candidate);
        }
        old.extend(new.extract_if(.., |diagnostic| {
            let Some(group) = groups.get_mut(&kind.key(diagnostic)) else { return false };
            let nearest = group.partition_point(|candidate| candidate.line < diagnostic.line);
            let first = nearest.saturating_sub(MOST_TRIED);
            // Both lists are in the order of the file, so the match is nearby, or among the first
            // that are left.
            let tried =
                (0..first.min(MOST_TRIED)).chain(first..group.len().min(nearest + MOST_TRIED));
            let index = tried.into_iter().find(|&index| kind.holds(&group[index], diagnostic));
            index.and_then(|index| group.remove(index)).is_some()
        }));
        unmatched = groups.into_values().flatten().collect();
    }
    new.sort();
    old.sort();
    NewAndOld { new, old }
}

/// The base's diagnostics, as they would read after the change's renames.
fn after_moves(mut base: Vec<Diagnostic>, change: &Change) -> Vec<Diagnostic> {
    let moves = change.files.iter().filter_map(|it| Some((it.moved_from.as_deref()?, &*it.path)));
    let moves: HashMap<&str, &str> = moves.collect();
    for diagnostic in &mut base {
        let moved = diagnostic.file.as_deref().and_then(|it| moves.get_key_value(it));
        if let Some((&from, &to)) = moved {
            diagnostic.message = diagnostic.message.replace(from, to);
            diagnostic.file = Some(to.into());
        }
    }
    base
}

/// Splits the diagnostics by whether the change added their line. This is for a tool that cannot
/// run on the base, as when the change mends the build.
pub(super) fn by_added_lines(diagnostics: Vec<Diagnostic>, change: &Change) -> NewAndOld {
    let is_new = |it: &Diagnostic| it.file.is_none() || it.is_in_change(change);
    let (new, old) = diagnostics.into_iter().partition(is_new);
    NewAndOld { new, old }
}

/// The words of a message without its numbers, since messages quote line numbers, lengths and
/// times. The digit in a name like `x2` stays.
fn without_numbers(message: &str) -> String {
    let words = message.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words = words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()));
    words.collect::<Vec<_>>().join(" ")
}

/// Whether `new` could be an edited version of the line `old`.
fn is_edit(old: &str, new: &str) -> bool {
    // A formatter that wraps a line leaves a piece of it.
    let is_piece = |piece: &str, whole: &str| piece.len() > 3 && whole.contains(piece);
    is_piece(old, new)
        || is_piece(new, old)
        || strsim::normalized_levenshtein(old, new) >= LEAST_SIMILARITY
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::change::samples::{REMOVED, Sample};
    use crate::config::Severity;

    fn diagnostic(file: &str, line: u64, source: &str) -> Diagnostic {
        let diagnostic =
            Diagnostic::new("no-eval", Severity::Major, format!("eval on line {line}"));
        Diagnostic { source: source.into(), ..diagnostic.at(file, Some(line)) }
    }

    /// A change that adds this line to `a.py`.
    fn adding(line: usize) -> Arc<Change> {
        let old = "a\n".repeat(line - 1);
        Sample::new(&[("a.py", &old)], &[("a.py", &format!("{old}b\n"))]).change()
    }

    fn nothing() -> Arc<Change> {
        Sample::new(&[], &[]).change()
    }

    fn new_lines(base: &[Diagnostic], now: &[Diagnostic], change: &Change) -> Vec<u64> {
        compare(ANY_MATCH, now.into(), base.into(), change)
            .new
            .iter()
            .filter_map(|it| it.line)
            .collect()
    }

    #[test]
    fn a_diagnostic_stays_old_when_its_line_is_moved_edited_or_wrapped() {
        let base = [diagnostic("a.py", 3, "total=eval(text,scope)")];
        let renamed = Sample::new(&[("a.py", "a")], &[("a.py", REMOVED), ("b.py", "a")]).change();
        let nothing = nothing();
        for (now, change) in [
            (diagnostic("a.py", 40, "total=eval(text,scope)"), &nothing),
            (diagnostic("other.py", 1, "total=eval(text,scope)"), &nothing),
            (diagnostic("a.py", 3, "total=eval("), &nothing),
            (diagnostic("b.py", 9, "amount=eval(text,scope)"), &renamed),
        ] {
            assert!(new_lines(&base, std::slice::from_ref(&now), change).is_empty(), "{now:?}");
        }
    }

    #[test]
    fn edited_lines_find_their_old_selves_among_thousands() {
        let all = |shift: u64, end: &str| -> Vec<Diagnostic> {
            let word = |line| fastrand::Rng::with_seed(line).u64(..);
            (1..3000)
                .map(|it| diagnostic("a.py", it + shift, &format!("{:x}{end}", word(it))))
                .collect()
        };
        assert!(new_lines(&all(0, "(a)"), &all(500, "(b)"), &nothing()).is_empty());
    }

    #[test]
    fn a_copy_is_new_and_the_added_line_is_blamed() {
        let now = [diagnostic("a.py", 1, "eval(x)"), diagnostic("a.py", 5, "eval(x)")];
        assert_eq!(new_lines(&[diagnostic("a.py", 3, "eval(x)")], &now, &adding(1)), [1]);
    }

    #[test]
    fn mending_one_does_not_pay_for_another() {
        let (base, now) =
            (diagnostic("a.py", 3, "eval(x)"), diagnostic("a.py", 8, "run(eval(request.body))"));
        assert_eq!(new_lines(&[base], &[now], &nothing()), [8]);
    }

    #[test]
    fn another_name_on_the_same_line_is_new() {
        let unused = |name: &str| Diagnostic {
            message: name.into(),
            ..diagnostic("a.py", 1, "importx1,x2")
        };
        assert_eq!(new_lines(&[unused("`x1` unused")], &[unused("`x2` unused")], &nothing()), [1]);
    }

    #[test]
    fn an_update_that_keeps_an_advisory_brings_nothing_in() {
        let advisory = |package: &str, message: &str| {
            Diagnostic::new("OSV-1", Severity::Major, message)
                .at("Cargo.lock", None)
                .for_package(package)
        };
        let now = vec![advisory("a", "a 1.1.0-beta"), advisory("b", "b 1.0.0")];
        let split = compare(ANY_MATCH, now, vec![advisory("a", "a 1.0.0")], &nothing());
        assert_eq!((split.old.len(), split.new), (1, vec![advisory("b", "b 1.0.0")]));
    }

    #[test]
    fn without_a_base_the_added_lines_decide() {
        let now =
            vec![diagnostic("a.py", 1, ""), diagnostic("a.py", 2, ""), diagnostic("b.py", 2, "")];
        let split = by_added_lines(now, &adding(2));
        assert_eq!(split.new, [diagnostic("a.py", 2, "")]);
    }
}
