//! Finds the functions, types, constants and modules that a change renames.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{Change, ChangedFile, FileKind, Hunk};
use crate::syntax::{Definition, Syntax};

/// The share of their words that two definitions in different places must have in common to count
/// as one.
const LEAST_SIMILARITY: f64 = 0.5;
/// The number of pairs of definitions beyond which only exact copies are matched. Such a change is
/// a rewrite.
const MOST_PAIRS: usize = 40_000;

/// Old names, each with the name that replaced it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Renames(HashMap<String, String>);

impl Renames {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The renames that undo these.
    pub fn reversed(&self) -> Self {
        Self(self.0.iter().map(|(old, new)| (new.clone(), old.clone())).collect())
    }

    /// The text with the new names in place of the old, where they stand as whole words.
    pub fn apply(&self, text: &str) -> String {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut renamed = String::with_capacity(text.len());
        for piece in text.split_inclusive(|c| !is_in_word(c)) {
            let (word, rest) = piece.split_at(piece.trim_end_matches(|c| !is_in_word(c)).len());
            renamed.extend([self.0.get(word).map_or(word, String::as_str), rest]);
        }
        renamed
    }
}

/// A definition that only one side of the change has.
struct Unmatched<'a> {
    definition: Definition<'a>,
    /// The path of the file and the number of the hunk, if the file is on both sides of the change.
    place: Option<(&'a str, usize)>,
}

impl Change {
    /// The names that the old source defined and the new does not, each with the new name that
    /// stands for the same thing: a definition with the same body, a similar body, or the same
    /// place.
    pub fn renames(&self) -> &Renames {
        self.renames.get_or_init(|| self.find_renames())
    }

    fn find_renames(&self) -> Renames {
        let sources = || self.files_of_kind(FileKind::Source);
        let old = sources().flat_map(ChangedFile::old_syntax).flat_map(Syntax::names).collect();
        let new = sources().flat_map(ChangedFile::new_syntax).flat_map(Syntax::names).collect();
        let gone = unmatched(sources(), ChangedFile::old_syntax, |hunk| hunk.old.end, &new);
        let fresh = unmatched(sources(), ChangedFile::new_syntax, |hunk| hunk.new.end, &old);
        let (mut renames, mut taken) = (HashMap::new(), HashSet::new());
        let modules = sources().filter_map(renamed_module).filter(|(from, _)| !new.contains(from));
        for (from, to) in candidates(&gone, &fresh).into_iter().chain(modules) {
            if !renames.contains_key(from) && taken.insert(to) {
                renames.insert(from.to_owned(), to.to_owned());
            }
        }
        Renames(renames)
    }
}

/// The definitions on one side of the files whose names the other side lacks. `syntax_of` and
/// `end_of` pick that side of a file and of a hunk.
fn unmatched<'a>(
    files: impl Iterator<Item = &'a ChangedFile>,
    syntax_of: fn(&ChangedFile) -> Option<&Syntax>,
    end_of: fn(&Hunk) -> usize,
    other_names: &HashSet<&str>,
) -> Vec<Unmatched<'a>> {
    let mut found = Vec::new();
    for (file, syntax) in files.filter_map(|file| Some((file, syntax_of(file)?))) {
        for definition in syntax.definitions(|name| !other_names.contains(name)) {
            let hunk = file.hunks.partition_point(|hunk| end_of(hunk) <= definition.line);
            let place = (file.versions().count() == 2).then_some((file.path.as_str(), hunk));
            found.push(Unmatched { definition, place });
        }
    }
    found
}

/// The pairs of an old and a new name that may stand for one thing, the likeliest first.
fn candidates<'a>(gone: &[Unmatched<'a>], fresh: &[Unmatched<'a>]) -> Vec<(&'a str, &'a str)> {
    let names =
        |(old, new): (&Unmatched<'a>, &Unmatched<'a>)| (old.definition.name, new.definition.name);
    if gone.len().saturating_mul(fresh.len()) > MOST_PAIRS {
        let copies: HashMap<_, _> = fresh.iter().map(|new| (new.definition.body, new)).collect();
        let pairs = gone.iter().filter_map(|old| Some((old, *copies.get(&old.definition.body)?)));
        return pairs.map(names).collect();
    }
    let pairs = gone.iter().flat_map(|old| fresh.iter().map(move |new| (old, new)));
    let mut scored: Vec<_> = pairs.filter_map(|it| Some((score(it.0, it.1)?, it))).collect();
    scored.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    scored.into_iter().map(|(_, pair)| names(pair)).collect()
}

/// How well `new` fits as a later version of `old`. `None` if it does not.
fn score(old: &Unmatched, new: &Unmatched) -> Option<f64> {
    let is_in_place = old.place.is_some() && old.place == new.place;
    let (old, new) = (&old.definition, &new.definition);
    let shared = old.words.intersection(&new.words).count();
    let similarity = (2 * shared) as f64 / (old.words.len() + new.words.len()).max(1) as f64;
    let is_copy = old.body == new.body;
    let fits = old.is_function == new.is_function
        && (is_copy || is_in_place || similarity >= LEAST_SIMILARITY);
    // The names themselves decide between equals, such as two constants of one value.
    let spelling = strsim::jaro(old.name, new.name) / 10.0;
    fits.then(|| similarity + f64::from(is_copy) + f64::from(is_in_place) / 2.0 + spelling)
}

/// A moved file's old and new names, by which it is imported.
fn renamed_module(file: &ChangedFile) -> Option<(&str, &str)> {
    let [from, to] = [file.moved_from.as_ref()?, &file.path].map(|it| Path::new(it).file_stem());
    Some((from?.to_str()?, to?.to_str()?)).filter(|(from, to)| from != to)
}

#[cfg(test)]
mod tests {
    use super::super::samples::{REMOVED, Sample};

    #[test]
    fn a_name_that_gave_way_to_a_new_one_is_renamed() {
        for (path, old, new, expected) in [
            (
                "a.go",
                "package x\nfunc Clip(n int) int { return min(n, 9) }\n",
                "package x\nfunc Clamp(n int) int { return max(0, min(n, 9)) }\n",
                "x.Clamp(Clipped, TestClip, b, é)",
            ),
            (
                "a.py",
                "def Clip(n): return n + 1\ndef b(s): return s.upper()\n",
                "def shout(s): return s.upper()\ndef next_of(n): return n + 1\n",
                "x.next_of(Clipped, TestClip, shout, é)",
            ),
            (
                "a.ts",
                "export const b = 1\n",
                "export const c = 2\n",
                "x.Clip(Clipped, TestClip, c, é)",
            ),
        ] {
            let renames = Sample::new(&[(path, old)], &[(path, new)]).change().renames().clone();
            assert_eq!(renames.apply("x.Clip(Clipped, TestClip, b, é)"), expected);
        }
    }

    #[test]
    fn a_name_that_stays_or_has_no_successor_is_not_renamed() {
        let old = "def clip(n): return n\n\ndef other(): pass\n";
        for new in [
            "def clamp(n): return n\nclip = abs\n\ndef other(): pass\n",
            "def other(): pass\n",
            "\ndef other(): pass\ndef greet(who): print('hello', who)\n",
        ] {
            assert!(Sample::new(&[("a.py", old)], &[("a.py", new)]).change().renames().is_empty());
        }
    }

    #[test]
    fn a_moved_module_is_renamed() {
        let text = "def add(a, b):\n    return a + b\n";
        let sample = Sample::new(&[("calc.py", text)], &[("calc.py", REMOVED), ("sums.py", text)]);
        assert_eq!(sample.change().renames().apply("from calc import add"), "from sums import add");
    }
}
