//! Finds credentials in the lines that a change adds, and hides them in whatever is shown or kept.

mod patterns;
mod stream;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use globset::{Glob, GlobBuilder, GlobSet};
use patterns::{PATTERNS, Pattern};
pub use stream::secrets_in;

use super::changed_file::{ChangedFile, Secret};
use crate::config::Security;
use crate::error::{Error, Result};

pub const CHECK: &str = "secrets";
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
            if is_made_up
                || settings.allow_secrets.contains(&id)
                || allowed_files.contains(&file.path)
            {
                continue;
            }
            leaks.push(Leak {
                rule,
                file: file.path.clone(),
                line,
                message: format!(
                    "This looks like {description}. Remove it, and read it from the environment instead. \
                     If it is no secret, the project's owner can add \"{id}\" to security.allow_secrets."
                ),
            });
        }
    }
    leaks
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
    let lines: Vec<&str> = file.added.iter().map(|(_, line)| line.as_str()).collect();
    let text = lines.join("\n");
    let (mut index, mut counted_to) = (0, 0);
    let describe = |(range, pattern): (Range<usize>, &Pattern)| {
        index += text[counted_to..range.start].matches('\n').count();
        counted_to = range.start;
        let line = file.added.get(index).map(|&(number, _)| number as u64);
        pattern.secret(id_of(&text[range]), line)
    };
    find(&text).into_iter().map(describe).collect()
}

pub fn redact(text: &str) -> Cow<'_, str> {
    let secrets = find(text);
    if secrets.is_empty() {
        return text.into();
    }
    let (mut redacted, mut copied) = (String::new(), 0);
    for (range, _) in secrets {
        redacted.extend([&text[copied..range.start], MASK]);
        copied = range.end;
    }
    (redacted + &text[copied..]).into()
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

/// In order, and without overlaps. Of two patterns that find the same secret, the first names it.
fn find(text: &str) -> Vec<(Range<usize>, &'static Pattern)> {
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
