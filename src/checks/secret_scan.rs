//! The built-in scan for secrets: which of those that a change adds become findings.

use super::{CheckResult, Diagnostic, Finding};
use crate::change::Change;
use crate::config::{Security, Severity};
use crate::error::Result;
use crate::languages::files::Convention;
use crate::secrets::{self, AllowedFiles, COPIED, Secret};
use crate::text::{self, globs::is_listed};

pub(super) const CHECK: &str = "secrets";

/// Words in the paths of files whose passwords are made up.
const SAMPLE_WORDS: &str = "test tests testing testdata spec specs fixture fixtures mock mocks \
                            snapshots example examples sample samples doc docs md rst";

/// The result of a search for secrets. It never holds the secrets themselves.
#[derive(Default)]
pub struct SecretScan {
    /// The secrets that the settings do not allow, in the order of their files' paths.
    pub leaks: Vec<Finding>,
    /// Why the scan is incomplete, if a file could not be searched.
    pub gap: Option<String>,
}

impl SecretScan {
    /// Scans what a change adds.
    pub fn of(change: &Change, settings: &Security) -> Self {
        let mut files = Vec::from_iter(&change.files);
        files.sort_by_key(|file| &file.path);
        let added = files.iter().map(|file| (&*file.path, change.added_secrets(file)));
        Self::from_secrets(added, settings)
    }

    /// Scans a commit's message.
    pub fn of_message(message: &str, settings: &Security) -> Self {
        let message = message.replace(text::WORD_JOINER, "");
        let found = secrets::secrets_on(&Vec::from_iter((1..).zip(message.lines())));
        Self::from_secrets([("its message", Ok(found))], settings)
    }

    pub(super) fn into_result(self) -> CheckResult {
        CheckResult::of(CHECK, self.leaks).with_gap(self.gap)
    }

    /// Keeps the secrets that are not allowed. `files` has the path of each file, and what was
    /// found in it.
    fn from_secrets<'a>(
        files: impl IntoIterator<Item = (&'a str, Result<Vec<Secret>>)>,
        settings: &Security,
    ) -> Self {
        let (mut scan, allowed_files) = (Self::default(), AllowedFiles::of(settings));
        for (path, found) in files {
            // An allowed path exempts a copied value only in the file that it comes from, and not
            // where the change puts it.
            let is_allowed = |secret: &Secret| {
                (secret.is_by_context && holds_samples(path))
                    || settings.allow_secrets.contains(&secret.id)
                    || (secret.rule != COPIED && allowed_files.contains(path))
            };
            if let Err(error) = &found {
                scan.gap.get_or_insert(format!("{path} could not be read: {}", error.message));
            }
            let leaked = found.iter().flatten().filter(|it| !is_allowed(it));
            scan.leaks.extend(leaked.map(|it| leak(path, it)));
        }
        scan
    }
}

/// The finding for a secret, with advice on how to remove or allow it.
fn leak(path: &str, Secret { id, line, rule, description, .. }: &Secret) -> Finding {
    let (is, remedy) = match *rule {
        COPIED => ("is", ": read it at run time, and make up a value for an example or a test"),
        _ => ("looks like", ", and read it from the environment instead"),
    };
    let message = format!(
        "This {is} {description}. Remove it{remedy}. \
         If it is no secret, the project's owner can add \"{id}\" to security.allow_secrets."
    );
    Diagnostic::new(*rule, Severity::Blocker, message).at(path, *line).into_finding(CHECK, true)
}

/// Whether the path is that of a test, an example or documentation.
fn holds_samples(path: &str) -> bool {
    let mut words = path.split(|c: char| !c.is_ascii_alphabetic()).map(str::to_ascii_lowercase);
    words.any(|word| is_listed(SAMPLE_WORDS, &word) || Convention::SampleWord.includes(&word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::samples::Sample;
    use crate::error::Error;
    use crate::secrets::samples::fill;

    fn scan_text(path: &str, text: &str, allowed: &[&str]) -> Vec<Finding> {
        let allow_secrets = allowed.iter().map(|&it| it.into()).collect();
        let settings = Security { allow_secrets, ..Security::default() };
        SecretScan::of(&Sample::new(&[], &[(path, text)]).change(), &settings).leaks
    }

    #[test]
    fn tests_and_docs_may_make_up_a_password_but_not_hold_a_vendors_token() {
        for path in ["tests/a.py", "src/a.spec.js", "README.md"] {
            assert_eq!(scan_text(path, &fill("password = '{m32}'").0, &[]), []);
            assert_eq!(scan_text(path, &fill("ghp_{m36}").0, &[]).len(), 1);
        }
    }

    #[test]
    fn a_secret_is_allowed_by_its_id_or_its_path() {
        let text = fill("ghp_{m36}\nnpm_{m36}").0;
        let first = scan_text("keys/a.txt", &text, &[]).remove(0).message;
        let id = first.split('"').nth(1).unwrap();
        assert_eq!(scan_text("keys/a.txt", &text, &[id])[0].rule, "npm-token");
        for (pattern, expected) in [("keys/", 0), ("**/*.txt", 0), ("*.txt", 2)] {
            assert_eq!(scan_text("keys/a.txt", &text, &[pattern]).len(), expected, "{pattern}");
        }
    }

    #[test]
    fn a_file_that_could_not_be_read_is_a_gap() {
        let gap = |found| SecretScan::from_secrets([("a", found)], &Security::default()).gap;
        assert_eq!(gap(Ok(Vec::new())), None);
        assert_eq!(gap(Err(Error::failed("lost"))).unwrap(), "a could not be read: lost");
    }
}
