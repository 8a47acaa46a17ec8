//! Narrows a command from a whole cargo workspace to some of its packages, where that is safe.
//!
//! Cargo gives a dependency every feature that any tested package asks for. With fewer packages it
//! may get fewer features, and would then be compiled again and might behave differently.

use std::collections::{BTreeMap, BTreeSet};

use super::selection::PACKAGE_OPTIONS;
use crate::runner::{Invocation, SuiteContext};

/// The sets of features with which each package is built. It may be built for the host too.
type FeatureSets = BTreeMap<String, BTreeSet<String>>;

/// Makes the command test only these packages, unless that would change any package's features.
/// Returns whether it did.
pub fn select(names: &BTreeSet<String>, context: &SuiteContext, command: &mut Invocation) -> bool {
    let has_short_option =
        command.args.iter().any(|it| matches!(it.text.get(..2), Some("-p" | "-F")));
    let has_settings = command.has("--features --target --config") || command.has_moved;
    if names.is_empty() || has_short_option || has_settings || command.has(PACKAGE_OPTIONS) {
        return false;
    }
    let flags = Vec::from_iter(names.iter().map(|name| format!("--package={name}")));
    let flags = Vec::from_iter(flags.iter().map(String::as_str));
    let whole = command.has("--workspace --all").then_some("--workspace");
    let is_same = features(&flags, context, command).is_some_and(|fewer| {
        let all = features(whole.as_slice(), context, command).unwrap_or_default();
        fewer.iter().all(|(package, sets)| all.get(package) == Some(sets))
    });
    tracing::debug!(is_same, "compared the features of {names:?} with those of the workspace");
    if is_same {
        command.remove_switches("--workspace --all");
        command.prepend(&flags);
    }
    is_same
}

/// Asks cargo for the features of everything that these packages' tests use.
fn features(
    packages: &[&str],
    context: &SuiteContext,
    command: &Invocation,
) -> Option<FeatureSets> {
    let mut words = vec!["cargo", "tree", "--frozen", "--prefix=none", "--format={p}|{f}|"];
    words.extend(packages);
    words.extend(
        ["--all-features", "--no-default-features"].into_iter().filter(|it| command.has(it)),
    );
    let mut sets = FeatureSets::new();
    for line in String::from_utf8(context.query(&words)?).ok()?.lines() {
        if let Some((package, features)) =
            line.rsplit_once('|').and_then(|it| it.0.rsplit_once('|'))
        {
            sets.entry(package.into()).or_default().insert(features.into());
        }
    }
    Some(sets).filter(|sets| !sets.is_empty())
}
