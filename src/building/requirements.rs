//! Compares what the manifests of two trees ask to have installed.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::languages::dependencies::{ManifestListing, Requirement, read_manifest};
use crate::languages::is_manifest;
use crate::text;
use crate::workspace::{Difference, Repository, TreeEntry, TreeId};

const LARGEST_MANIFEST: usize = 64 << 20;

/// The requirements of `tree` that `other` does not share.
pub(super) fn differing(
    repository: &Repository,
    tree: &TreeId,
    other: &TreeId,
) -> Result<BTreeSet<Requirement>> {
    let mut found = BTreeSet::new();
    let differences = repository.differences(other, tree)?;
    for Difference { path, old, new, .. } in differences.iter().filter(|it| is_manifest(&it.path)) {
        let listing = |entry: &Option<TreeEntry>| -> Result<ManifestListing> {
            let Some(entry) = entry else { return Ok(ManifestListing::new()) };
            let content = repository.contents(&[entry], LARGEST_MANIFEST)?.pop().flatten();
            let text = content.map_or_else(|| format!("{entry:?}"), |it| text::decode(&it));
            Ok(read_manifest(path, &text))
        };
        let (ours, theirs) = (listing(new)?, listing(old)?);
        let names = ours.keys().chain(theirs.keys());
        found.extend(names.filter(|name| ours.get(*name) != theirs.get(*name)).map(|name| {
            let wanted = ours.get(name).cloned();
            Requirement { manifest: path.clone(), name: name.clone(), wanted }
        }));
    }
    Ok(found)
}
