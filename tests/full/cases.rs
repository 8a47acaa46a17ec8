//! What the suites whose cases are data have in common.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Outcome, Sandbox};
use crate::toolchains::equip;

/// Whether to run the case of this name. `CASE=word,other` picks the names that contain a word.
pub fn is_picked(name: &str) -> bool {
    std::env::var("CASE").unwrap_or_default().split(',').any(|word| name.contains(word))
}

/// A repository with these files committed, and these pinned tools at hand.
pub fn project(files: &BTreeMap<String, String>, tools: &[String]) -> Sandbox {
    let files = files.iter().map(|(path, text)| (path.as_str(), text.as_str()));
    let mut it = Sandbox::new(&files.collect::<Vec<_>>());
    equip(&mut it, tools);
    it
}

/// Runs `karajan verify --json`. The verdict is null if it printed none.
pub fn verify(it: &Sandbox, flags: &[impl AsRef<str>]) -> (Outcome, Value) {
    let args = ["verify", "--json"].into_iter().chain(flags.iter().map(AsRef::as_ref));
    let outcome = it.karajan(&args.collect::<Vec<_>>());
    let verdict = serde_json::from_str(&outcome.stdout).unwrap_or_default();
    (outcome, verdict)
}
