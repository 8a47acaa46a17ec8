//! Tells the remarks that a change brought in from those that the base had already.
//!
//! Line numbers play no part. Each of the base's remarks excuses at most one of the change's.

use std::collections::{HashMap, VecDeque};

use super::remark::Remark;
use crate::secrets::ChangedFile;

/// How alike two versions of a line must be to count as one line that was edited.
const LEAST_SIMILARITY: f64 = 0.6;

#[derive(Debug, Default)]
pub(super) struct Sorted {
    pub new: Vec<Remark>,
    pub old: Vec<Remark>,
}

/// How many of a file's like remarks are tried as the old version of an edited line.
const MOST_TRIED: usize = 50;

/// How the line of a remark can be that of one which the base had.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Same,
    /// The line went to another file.
    Moved,
    Edited,
}

/// From the surest match to the loosest, so that a loose one cannot take a sure one's partner.
const MATCHES: [Likeness; 3] = [Likeness::Same, Likeness::Moved, Likeness::Edited];

impl Likeness {
    /// What two remarks must share to be alike in this way.
    fn key(self, remark: &Remark) -> (Gist, Option<String>, String) {
        let file = remark.file.clone().filter(|_| self != Self::Moved);
        let source = if self == Self::Edited { "" } else { &remark.source };
        (gist(remark), file, source.to_owned())
    }

    fn holds(self, old: &Remark, new: &Remark) -> bool {
        match self {
            Self::Same => true,
            Self::Moved => !new.source.is_empty(),
            Self::Edited => is_edit(&old.source, &new.source),
        }
    }
}

pub(super) fn compare(remarks: Vec<Remark>, base: Vec<Remark>, changed: &[ChangedFile]) -> Sorted {
    compare_by(&MATCHES, remarks, base, changed)
}

/// A line may move, but an edited one is new.
pub(super) fn compare_exactly(
    remarks: Vec<Remark>,
    base: Vec<Remark>,
    changed: &[ChangedFile],
) -> Sorted {
    compare_by(&MATCHES[..2], remarks, base, changed)
}

fn compare_by(
    likenesses: &[Likeness],
    remarks: Vec<Remark>,
    base: Vec<Remark>,
    changed: &[ChangedFile],
) -> Sorted {
    let (mut excuses, mut new, mut old) = (after_moves(base, changed), remarks, Vec::new());
    // Of two equal lines, the one that was added takes the blame.
    new.sort_by_cached_key(|remark| (remark.is_about(changed), remark.line));
    for likeness in likenesses {
        excuses.sort_by(|one, other| (one.line, one).cmp(&(other.line, other)));
        let mut groups: HashMap<_, VecDeque<Remark>> = HashMap::new();
        for excuse in excuses {
            groups.entry(likeness.key(&excuse)).or_default().push_back(excuse);
        }
        old.extend(new.extract_if(.., |remark| {
            let Some(group) = groups.get_mut(&likeness.key(remark)) else { return false };
            let nearest = group.partition_point(|excuse| excuse.line < remark.line);
            let first = nearest.saturating_sub(MOST_TRIED);
            // Both lists are in the order of the file, so a partner is near, or the first one left.
            let tried =
                (0..first.min(MOST_TRIED)).chain(first..group.len().min(nearest + MOST_TRIED));
            let index = tried.into_iter().find(|&index| likeness.holds(&group[index], remark));
            index.and_then(|index| group.remove(index)).is_some()
        }));
        excuses = groups.into_values().flatten().collect();
    }
    new.sort();
    old.sort();
    Sorted { new, old }
}

/// The base's remarks, as they would read after the change's renames.
fn after_moves(mut base: Vec<Remark>, changed: &[ChangedFile]) -> Vec<Remark> {
    let moves: HashMap<&str, &str> =
        changed.iter().filter_map(|it| Some((it.old_path.as_deref()?, it.path.as_str()))).collect();
    for remark in &mut base {
        if let Some((&from, &to)) = remark.file.as_deref().and_then(|it| moves.get_key_value(it)) {
            remark.message = remark.message.replace(from, to);
            remark.file = Some(to.into());
        }
    }
    base
}

/// For a tool that cannot run on the base, as when the change mends the build.
pub(super) fn by_added_lines(remarks: Vec<Remark>, changed: &[ChangedFile]) -> Sorted {
    let is_new = |it: &Remark| it.file.is_none() || it.is_about(changed);
    let (new, old) = remarks.into_iter().partition(is_new);
    Sorted { new, old }
}

/// What a remark says, wherever it stands: its rule and its wording.
type Gist = (String, String);

fn gist(remark: &Remark) -> Gist {
    // An advisory stays the same when its package is updated.
    let wording = remark.package.clone().unwrap_or_else(|| without_numbers(&remark.message));
    (remark.rule.clone(), wording)
}

/// Messages quote line numbers, lengths and times. The digit in a name like `x2` stays.
fn without_numbers(message: &str) -> String {
    let words = message.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words = words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()));
    words.collect::<Vec<_>>().join(" ")
}

fn is_edit(old: &str, new: &str) -> bool {
    // A formatter that wraps a line leaves a piece of it.
    let is_piece = |piece: &str, whole: &str| piece.len() > 3 && whole.contains(piece);
    is_piece(old, new)
        || is_piece(new, old)
        || strsim::normalized_levenshtein(old, new) >= LEAST_SIMILARITY
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Severity;

    fn remark(file: &str, line: u64, source: &str) -> Remark {
        let remark = Remark::new("no-eval", Severity::Major, format!("eval on line {line}"));
        Remark { source: source.into(), ..remark.at(file, Some(line)) }
    }

    fn changed(old_path: &str, path: &str, added: &[usize]) -> ChangedFile {
        let added = added.iter().map(|&line| line..line + 1).collect();
        ChangedFile {
            path: path.into(),
            old_path: Some(old_path.into()),
            added,
            ..ChangedFile::default()
        }
    }

    fn new_lines(base: &[Remark], now: &[Remark], changed: &[ChangedFile]) -> Vec<u64> {
        compare(now.into(), base.into(), changed).new.iter().filter_map(|it| it.line).collect()
    }

    #[test]
    fn a_remark_stays_old_when_its_line_is_moved_edited_or_wrapped() {
        let base = [remark("a.py", 3, "total=eval(text,scope)")];
        let renamed = [changed("a.py", "b.py", &[])];
        for (now, changed) in [
            (remark("a.py", 40, "total=eval(text,scope)"), &[][..]),
            (remark("other.py", 1, "total=eval(text,scope)"), &[]),
            (remark("a.py", 3, "total=eval("), &[]),
            (remark("b.py", 9, "amount=eval(text,scope)"), &renamed),
        ] {
            assert!(new_lines(&base, std::slice::from_ref(&now), changed).is_empty(), "{now:?}");
        }
    }

    #[test]
    fn edited_lines_find_their_old_selves_among_thousands() {
        let all = |shift: u64, end: &str| -> Vec<Remark> {
            let word = |line| fastrand::Rng::with_seed(line).u64(..);
            (1..3000)
                .map(|it| remark("a.py", it + shift, &format!("{:x}{end}", word(it))))
                .collect()
        };
        assert!(new_lines(&all(0, "(a)"), &all(500, "(b)"), &[]).is_empty());
    }

    #[test]
    fn a_copy_is_new_and_the_added_line_is_blamed() {
        let now = [remark("a.py", 1, "eval(x)"), remark("a.py", 5, "eval(x)")];
        let changed = [changed("a.py", "a.py", &[1])];
        assert_eq!(new_lines(&[remark("a.py", 3, "eval(x)")], &now, &changed), [1]);
    }

    #[test]
    fn mending_one_does_not_pay_for_another() {
        let (base, now) =
            (remark("a.py", 3, "eval(x)"), remark("a.py", 8, "run(eval(request.body))"));
        assert_eq!(new_lines(&[base], &[now], &[]), [8]);
    }

    #[test]
    fn another_name_on_the_same_line_is_new() {
        let unused =
            |name: &str| Remark { message: name.into(), ..remark("a.py", 1, "importx1,x2") };
        assert_eq!(new_lines(&[unused("`x1` unused")], &[unused("`x2` unused")], &[]), [1]);
    }

    #[test]
    fn an_update_that_keeps_an_advisory_brings_nothing_in() {
        let advisory = |package: &str, message: &str| {
            Remark::new("OSV-1", Severity::Major, message).at("Cargo.lock", None).about(package)
        };
        let now = vec![advisory("a", "a 1.1.0-beta"), advisory("b", "b 1.0.0")];
        let sorted = compare(now, vec![advisory("a", "a 1.0.0")], &[]);
        assert_eq!((sorted.old.len(), sorted.new), (1, vec![advisory("b", "b 1.0.0")]));
    }

    #[test]
    fn without_a_base_the_added_lines_decide() {
        let now = vec![remark("a.py", 1, ""), remark("a.py", 2, ""), remark("b.py", 2, "")];
        let sorted = by_added_lines(now, &[changed("a.py", "a.py", &[2])]);
        assert_eq!(sorted.new, [remark("a.py", 2, "")]);
    }
}
