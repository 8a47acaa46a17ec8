//! Finds credentials in the lines that a change adds, and hides them in whatever is shown or kept.

mod patterns;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use globset::{Glob, GlobBuilder, GlobMatcher};
use patterns::{Evidence, PATTERNS, Pattern};

use super::analysis::{ChangedFile, Finding};
use crate::config::{Security, Severity};
use crate::error::{Error, Result};

pub const CHECK: &str = "secrets";
pub const MASK: &str = "[redacted]";

/// Words in the paths of files whose passwords are made up.
const SAMPLE_WORDS: &str = "test tests testing testdata conftest spec specs fixture fixtures mock \
                            mocks snapshots example examples sample samples doc docs md rst";

/// Every finding blocks. None has the secret in it.
pub fn scan(changed: &[ChangedFile], settings: &Security) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in changed {
        let lines: Vec<&str> = file.added.iter().map(|(_, line)| line.as_str()).collect();
        let text = lines.join("\n");
        let (mut index, mut counted) = (0, 0);
        for (range, pattern) in find(&text) {
            index += text[counted..range.start].matches('\n').count();
            counted = range.start;
            let id = id_of(&text[range]);
            let is_made_up = pattern.evidence != Evidence::Form && holds_samples(&file.path);
            if is_made_up
                || settings.allow_secrets.contains(&id)
                || is_allowed_file(&file.path, settings)
            {
                continue;
            }
            findings.push(Finding {
                check: CHECK.into(),
                rule: pattern.rule.into(),
                severity: Severity::Blocker,
                file: Some(file.path.clone()),
                line: file.added.get(index).map(|&(number, _)| number as u64),
                message: format!(
                    "This looks like {}. Remove it, and read it from the environment instead. \
                     If it is no secret, the project's owner can add \"{id}\" to security.allow_secrets.",
                    pattern.description
                ),
                blocking: true,
            });
        }
    }
    findings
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

/// Whether `allow_secrets` exempts the whole file, by its own path or a folder's.
pub fn is_allowed_file(path: &str, settings: &Security) -> bool {
    let matches =
        |glob: GlobMatcher| std::path::Path::new(path).ancestors().any(|it| glob.is_match(it));
    let globs = settings.allow_secrets.iter().filter_map(|pattern| glob(pattern).ok());
    globs.map(|glob| glob.compile_matcher()).any(matches)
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
