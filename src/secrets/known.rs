//! The secret values that this process has read, and where they stand in a text.
//!
//! They are global, so that all output can mask them. They are never written to disk.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use aho_corasick::AhoCorasick;

use super::secrecy::{SecretValue, has_random_run, values_in_credential, values_in_variable};
use crate::text;

/// The length from which a fragment of a random value is masked too, since test runners cut long
/// values short.
const PIECE: usize = 12;
/// How much punctuation may stand between a name and its value, as in `\"name\": \"value`.
const LONGEST_GAP: usize = 8;

/// A set of secret values, with a searcher that finds them in a text.
#[derive(Default)]
pub struct KnownValues {
    values: Vec<SecretValue>,
    /// For each text that `searcher` finds, the indices of the values that it is a spelling of. The
    /// list is empty for a fragment of a value.
    spelled: Vec<Vec<usize>>,
    searcher: Option<AhoCorasick>,
}

/// The values that this process knows. At first they are the credentials in its environment.
static KNOWN: LazyLock<Mutex<Arc<KnownValues>>> = LazyLock::new(|| {
    let variables = std::env::vars_os();
    let values = variables
        .flat_map(|(name, it)| values_in_variable(&name.to_string_lossy(), &it.to_string_lossy()));
    Mutex::new(Arc::new(KnownValues::new(values.collect())))
});

fn lock() -> MutexGuard<'static, Arc<KnownValues>> {
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A snapshot of the known values.
pub fn current() -> Arc<KnownValues> {
    lock().clone()
}

/// Adds the value of a variable that holds a credential, whatever its name.
pub fn add_credential(name: &str) {
    let value = std::env::var_os(name).unwrap_or_default();
    let (mut values, known) = (values_in_credential(name, &value.to_string_lossy()), current());
    values.retain(|value| known.values.iter().all(|it| it != value));
    update(values, &HashSet::new());
}

/// Adds `values`, and forgets every value that is one of the `public` texts.
pub fn update(values: Vec<SecretValue>, public: &HashSet<String>) {
    if values.is_empty() && public.is_empty() {
        return;
    }
    let mut known = lock();
    let all = known.values.iter().cloned().chain(values);
    *known = Arc::new(KnownValues::new(all.filter(|it| !public.contains(&it.text)).collect()));
}

impl KnownValues {
    pub fn new(values: Vec<SecretValue>) -> Self {
        let mut needles: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, value) in values.iter().enumerate() {
            for spelling in spellings(&value.text) {
                needles.entry(spelling).or_default().push(index);
            }
            let pieces = (0..value.text.len()).filter_map(|at| value.text.get(at..at + PIECE));
            for piece in pieces.filter(|it| value.only_after.is_none() && has_random_run(it, 8)) {
                needles.entry(piece.into()).or_default();
            }
        }
        let searcher = (!needles.is_empty()).then(|| AhoCorasick::new(needles.keys()).ok());
        Self { values, searcher: searcher.flatten(), spelled: needles.into_values().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The values that come from copied files.
    pub fn of_files(&self) -> impl Iterator<Item = &SecretValue> {
        self.values.iter().filter(|it| it.file.is_some())
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(|it| it.text.as_str())
    }

    /// Finds each occurrence of a value. The value is `None` where only a fragment matched. The
    /// ranges may overlap.
    pub fn find(&self, text: &[u8]) -> Vec<(Range<usize>, Option<&SecretValue>)> {
        let mut found = Vec::new();
        for hit in self.searcher.iter().flat_map(|it| it.find_overlapping_iter(text)) {
            let range = hit.range();
            let Some(spelled) = self.spelled.get(hit.pattern().as_usize()) else { continue };
            if is_within_object_id(text, &range) {
                continue;
            }
            let fits = |it: &&SecretValue| {
                it.only_after.as_ref().is_none_or(|name| follows(name, text, &range))
            };
            let values = spelled.iter().filter_map(|&index| self.values.get(index)).filter(fits);
            match values.min_by_key(|it| it.file.is_none()) {
                None if !spelled.is_empty() => {}
                value => found.push((range, value)),
            }
        }
        found
    }
}

/// The forms in which a value may appear: as it is, as a JSON string has it, as a commit message or
/// a pull request has it, and without the escapes of its own file.
fn spellings(value: &str) -> Vec<String> {
    let escaped = value.replace('\\', "\\\\").replace('"', "\\\"");
    let unescaped =
        value.split("\\\\").map(|it| it.replace('\\', "")).collect::<Vec<_>>().join("\\");
    let mut spellings = vec![value.to_owned(), escaped, text::without_directives(value)];
    spellings.extend((unescaped.len() * 2 > value.len()).then_some(unescaped));
    spellings
}

/// Whether `range` is a whole word that is given as the value of `name`.
fn follows(name: &str, text: &[u8], range: &Range<usize>) -> bool {
    let before = &text[..range.start];
    let is_whole = text.get(range.end).is_none_or(|it| !it.is_ascii_alphanumeric() && *it != b'_');
    let gap = before.iter().rev().take(LONGEST_GAP).take_while(|it| b" \t\"'\\=:>,]".contains(it));
    let mut ends = (0..=gap.count()).map(|length| &before[..before.len() - length]);
    is_whole && ends.any(|it| it.ends_with(name.as_bytes()))
}

/// Whether `range` is a part of a git object id. A secret value may quote a commit, and the journal
/// must keep that commit's id intact.
fn is_within_object_id(text: &[u8], range: &Range<usize>) -> bool {
    let is_digit = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    let before = text[..range.start].iter().rev().take(64).take_while(is_digit).count();
    let after = text[range.end..].iter().take(64).take_while(is_digit).count();
    before + after > 0
        && matches!(before + range.len() + after, 40 | 64)
        && text[range.clone()].iter().all(|byte| is_digit(&byte))
}
