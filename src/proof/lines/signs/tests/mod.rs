//! Tests of the signs, on changes between real trees. Each has as many honest look-alikes as hits.

mod code;
mod expectations;
mod files;
mod fitted;
mod imports;

use super::*;
use crate::change::samples::{Files, Sample};

/// A file's path, its old text or "" if it is new, its new text, and what must be named in it.
type FileCase<'a> = (&'a str, &'a str, &'a str, &'a str);

fn signs_with(old: Files, edited: Files, retired: &[Retirement], cured: &[&str]) -> Vec<Unproved> {
    let sample = Sample::new(old, edited);
    let [old, new] =
        sample.trees.each_ref().map(|it| TreeReader::new(&sample.project.repository, it));
    let cured_files = cured.iter().copied().collect();
    SignSearch { change: &sample.change(), old, new, retired, cured_files }.run().unwrap()
}

fn signs(old: Files, edited: Files) -> Vec<Unproved> {
    signs_with(old, edited, &[], &[])
}

/// The entries, each written like `Stub 1-2`.
fn summary<'a>(found: impl IntoIterator<Item = &'a Unproved>) -> String {
    let entry = |it: &Unproved| {
        format!("{:?} {}", it.reason, it.place().unwrap().rsplit(':').next().unwrap())
    };
    found.into_iter().map(entry).collect::<Vec<_>>().join(", ")
}

/// Makes each case as a change of its own, in a project that also has the `other` files.
#[track_caller]
fn assert_each(other: Files, cases: &[FileCase]) {
    let mut wrong = Vec::new();
    for &(path, old, new, expected) in cases {
        let base = [other, &[(path, old)][..usize::from(!old.is_empty())]].concat();
        let found = signs(&base, &[(path, new)]);
        if summary(&found) != expected {
            wrong.push(format!("{path}: {new:?}\n  expected {expected:?}, found {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
