//! Recognises credentials in text, and hides them in whatever is shown or kept.
//!
//! A secret is recognised in one of two ways: by a pattern (`patterns`), or because it is a known
//! value (`known`) that was read from a copied file or the environment. `secrecy` decides which
//! values are secret. Start at [`secrets_on`] for scanning, and at [`redact`] for hiding.

mod copied;
mod known;
mod masking;
mod pairs;
mod patterns;
mod removal;
#[cfg(test)]
pub mod samples;
mod secrecy;
mod stream;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod value_tests;

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

pub use copied::{has_registered_values, holds_copied_value, register_copied_values};
use globset::{Glob, GlobBuilder, GlobSet};
pub use known::add_credential;
pub use masking::{mask_output, mask_values, redact};
use patterns::{PATTERNS, Pattern};
pub use removal::remove_copied_values;
pub use stream::secrets_in;

use crate::config::Security;
use crate::error::{Error, Result};

/// The rule for a value of a copied file.
pub const COPIED: &str = "copied-secret";
/// The text that is shown in place of a secret.
pub const MASK: &str = "[redacted]";

/// A place where something that looks like a secret stands. The secret itself is not kept.
#[derive(Debug, Clone)]
pub struct Secret {
    /// The name by which `security.allow_secrets` allows it.
    pub id: String,
    pub line: Option<u64>,
    /// The id of the pattern that found it, or [`COPIED`].
    pub rule: &'static str,
    /// What it is, in words such as "a GitHub token".
    pub description: String,
    /// Whether it was recognised only by its surroundings, so that a test or an example may have
    /// made it up.
    pub is_by_context: bool,
}

impl Secret {
    /// A value of a copied file, with no line yet.
    fn copied(id: String, description: String) -> Self {
        Self { id, line: None, rule: COPIED, description, is_by_context: false }
    }
}

/// The secrets on these numbered lines. They are searched as one text, since a key takes several.
pub fn secrets_on(lines: &[(usize, &str)]) -> Vec<Secret> {
    let text: String = lines.iter().flat_map(|(_, line)| [line, "\n"]).collect();
    let (mut index, mut counted_to) = (0, 0);
    let place = |(range, secret): (Range<usize>, Secret)| {
        index += text[counted_to..range.start].matches('\n').count();
        counted_to = range.start;
        Secret { line: lines.get(index).map(|&(number, _)| number as u64), ..secret }
    };
    find(&text).into_iter().map(place).collect()
}

/// The files that `allow_secrets` exempts whole, by their own path or a folder's.
pub struct AllowedFiles<'a> {
    patterns: &'a [String],
    /// The compiled patterns, which are made when they are first needed.
    globs: OnceCell<GlobSet>,
}

impl<'a> AllowedFiles<'a> {
    pub fn of(settings: &'a Security) -> Self {
        Self { patterns: &settings.allow_secrets, globs: OnceCell::new() }
    }

    pub fn contains(&self, path: &str) -> bool {
        let globs = self.globs.get_or_init(|| {
            GlobSet::new(self.patterns.iter().flat_map(|it| glob(it))).unwrap_or_default()
        });
        Path::new(path).ancestors().any(|it| globs.is_match(it))
    }
}

/// Fails if an entry of `allow_secrets` is not a valid pattern.
pub fn validate(settings: &Security) -> Result<()> {
    let bad =
        |error| Error::usage(format!("security.allow_secrets: {error}"), "correct the pattern");
    settings.allow_secrets.iter().try_for_each(|pattern| glob(pattern).map(drop).map_err(bad))
}

fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern.trim_matches('/')).literal_separator(true).build()
}

/// Finds every secret in the text, in order and without line numbers. A copied value is named for
/// its file and variable, even where a pattern finds it too. Values of the environment are left
/// out: they are only hidden, and block nothing.
fn find(text: &str) -> Vec<(Range<usize>, Secret)> {
    let known = known::current();
    let values = known.find(text.as_bytes()).into_iter();
    let copied = values.filter_map(|(range, known)| Some((range, copied::secret(known?)?)));
    let mut found = Vec::from_iter(copied.chain(removal::marks(text)));
    let is_new = |range: &Range<usize>| {
        !found.iter().any(|(other, _)| other.start < range.end && range.start < other.end)
    };
    let matches = find_patterns(text).into_iter().filter(|(range, _)| is_new(range));
    let matches = matches.map(|(range, it)| (range.clone(), it.secret(id_of(&text[range]))));
    found.extend(Vec::from_iter(matches));
    found.sort_by_key(|(range, _)| range.start);
    // The lines of a key, and the spellings of a value, are one secret.
    found.dedup_by(|(range, later), (earlier_range, earlier)| {
        let is_same =
            later.rule == COPIED && later.id == earlier.id && range.start <= earlier_range.end + 2;
        if is_same {
            earlier_range.end = earlier_range.end.max(range.end);
        }
        is_same
    });
    found
}

/// The matches of the patterns, in order and without overlaps. If two patterns find the same
/// secret, the first names it.
fn find_patterns(text: &str) -> Vec<(Range<usize>, &'static Pattern)> {
    let lower = text.to_ascii_lowercase();
    let patterns = PATTERNS.iter().filter(|pattern| pattern.may_be_in(&lower));
    merged(patterns.flat_map(|it| it.find(text).map(move |range| (range, it))).collect())
}

/// Sorts the ranges, and joins those that overlap. A joined range keeps the value of its first
/// part.
fn merged<T>(mut found: Vec<(Range<usize>, T)>) -> Vec<(Range<usize>, T)> {
    found.sort_by_key(|(range, _)| range.start);
    found.dedup_by(|(later, _), (earlier, _)| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    found
}

/// The id of a secret: its 32-bit FNV-1a hash, which is too short to give the secret away. It must
/// never change, since people keep ids in their settings.
fn id_of(secret: &str) -> String {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("id:{:08x}", secret.bytes().fold(0x811c_9dc5, step))
}
