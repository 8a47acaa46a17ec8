//! A known vulnerability in a dependency, in the same words whichever audit found it.

use serde::Deserialize;

use crate::checks::{Diagnostic, Severity};
use crate::text;

const LONGEST_TITLE: usize = 200;

/// A dependency as the audits' reports name it.
#[derive(Deserialize)]
pub(super) struct AuditedPackage {
    pub name: String,
    pub version: String,
}

/// One known vulnerability of one dependency.
pub(super) struct Advisory<'a> {
    pub id: &'a str,
    pub package: &'a str,
    /// The version in use, or the range that it is in.
    pub version: &'a str,
    pub title: &'a str,
    /// The versions that have the fix.
    pub fixed_in: Vec<&'a str>,
    pub severity: Severity,
}

impl Advisory<'_> {
    /// The diagnostic for this advisory, placed in the lock file that has the dependency.
    pub fn in_file(self, lock_file: &str) -> Diagnostic {
        let Self { id, package, version, title, fixed_in, severity } = self;
        let title = text::headline(title, LONGEST_TITLE);
        let title = if title.is_empty() { "has a known vulnerability" } else { &title };
        let mut message = format!("{package} {version}: {}.", title.trim_end_matches('.'));
        if !fixed_in.is_empty() {
            message += &format!(" Fixed in {}.", fixed_in.join(" or "));
        }
        Diagnostic::new(id, severity, message).at(lock_file, None).for_package(package)
    }
}
