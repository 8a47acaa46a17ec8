//! Finds credentials in the lines that a change adds, and hides them in whatever is shown or kept.
//!
//! A secret is known by a pattern, or by being a value of a file that the workspace got as a copy.

mod changed_file;
mod copied;
mod known;
mod masking;
mod pairs;
mod patterns;
mod removal;
mod secrecy;
mod stream;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod value_tests;

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

pub use copied::{holds_copied_value, is_source, learn, learn_copied};
use globset::{Glob, GlobBuilder, GlobSet};
pub use masking::{mask_output, mask_values, redact};
use patterns::{PATTERNS, Pattern};
pub use removal::remove_copied_values;
pub use stream::secrets_in;

use crate::config::Security;
use crate::error::{Error, Result};
use crate::text;
pub use changed_file::{ChangedFile, Secret};

pub const CHECK: &str = "secrets";
/// The rule for a value of a copied file.
const COPIED: &str = "copied-secret";
pub const MASK: &str = "[redacted]";

/// Words in the paths of files whose passwords are made up.
const SAMPLE_WORDS: &str = "test tests testing testdata conftest spec specs fixture fixtures mock \
                            mocks snapshots example examples sample samples doc docs md rst";

/// A secret in an added line. Nothing here has the secret itself in it.
#[derive(Debug, PartialEq, Eq)]
pub struct Leak {
    pub rule: &'static str,
    pub file: String,
    pub line: Option<u64>,
    pub message: String,
}

pub fn scan(changed: &[ChangedFile], settings: &Security) -> Vec<Leak> {
    let allowed_files = AllowedFiles::of(settings);
    let mut leaks = Vec::new();
    for file in changed {
        let streamed = file.streamed.iter().flatten().flatten().cloned();
        for Secret { id, line, rule, description, is_by_context } in
            added_secrets(file).into_iter().chain(streamed)
        {
            let is_made_up = is_by_context && holds_samples(&file.path);
            // A path exempts a copied value where it comes from, and not where it is put.
            if is_made_up
                || settings.allow_secrets.contains(&id)
                || (rule != COPIED && allowed_files.contains(&file.path))
            {
                continue;
            }
            let (is, remedy) = match rule {
                COPIED => (
                    "is",
                    "Remove it: read it at run time, and make up a value for an example or a test",
                ),
                _ => ("looks like", "Remove it, and read it from the environment instead"),
            };
            leaks.push(Leak {
                rule,
                file: file.path.clone(),
                line,
                message: format!(
                    "This {is} {description}. {remedy}. \
                     If it is no secret, the project's owner can add \"{id}\" to security.allow_secrets."
                ),
            });
        }
    }
    leaks
}

/// The secrets in a commit's message.
pub fn scan_message(message: &str, settings: &Security) -> Vec<Leak> {
    let message = message.replace(text::WORD_JOINER, "");
    scan(&[ChangedFile::new("its message", &message)], settings)
}

/// Why the scan is incomplete, if a file could not be searched.
pub fn gap(changed: &[ChangedFile]) -> Option<String> {
    changed.iter().find_map(|file| {
        Some(format!(
            "{} could not be read: {}",
            file.path,
            file.streamed.as_ref()?.as_ref().err()?
        ))
    })
}

/// The lines are searched as one text, since a key takes several.
fn added_secrets(file: &ChangedFile) -> Vec<Secret> {
    let text: String = file.added_lines().flat_map(|(_, line)| [line, "\n"]).collect();
    let mut numbers = file.added_lines().map(|(number, _)| number).peekable();
    let mut counted_to = 0;
    let describe = |(range, secret): (Range<usize>, Secret)| {
        text[counted_to..range.start].matches('\n').for_each(|_| _ = numbers.next());
        counted_to = range.start;
        let line = numbers.peek().copied();
        Secret { line, ..secret }
    };
    find(&text).into_iter().map(describe).collect()
}

/// The files that `allow_secrets` exempts whole, by their own path or a folder's.
pub struct AllowedFiles<'a> {
    patterns: &'a [String],
    /// Compiled only once there is a secret to ask about.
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

pub fn validate(settings: &Security) -> Result<()> {
    let bad =
        |error| Error::usage(format!("security.allow_secrets: {error}"), "correct the pattern");
    settings.allow_secrets.iter().try_for_each(|pattern| glob(pattern).map(drop).map_err(bad))
}

fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern.trim_matches('/')).literal_separator(true).build()
}

/// Every secret in order, without its line. A copied value is named for its file and variable,
/// even where a pattern finds it too. Values of the environment are only hidden, and block nothing.
fn find(text: &str) -> Vec<(Range<usize>, Secret)> {
    let known = known::current();
    let copied = known
        .find(text.as_bytes())
        .into_iter()
        .filter_map(|(range, known)| Some((range, copied::secret(known?)?)));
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

/// In order, and without overlaps. Of two patterns that find the same secret, the first names it.
fn find_patterns(text: &str) -> Vec<(Range<usize>, &'static Pattern)> {
    let lower = text.to_ascii_lowercase();
    let mut found: Vec<_> = PATTERNS
        .iter()
        .filter(|pattern| pattern.may_be_in(&lower))
        .flat_map(|pattern| pattern.find(text).map(move |range| (range, pattern)))
        .collect();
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

fn holds_samples(path: &str) -> bool {
    let mut words = path.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| SAMPLE_WORDS.split(' ').any(|sample| word.eq_ignore_ascii_case(sample)))
}

/// FNV-1a. It must never change, since people keep it in their settings, and it is too short to
/// give the secret away.
fn id_of(secret: &str) -> String {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("id:{:08x}", secret.bytes().fold(0x811c_9dc5, step))
}
