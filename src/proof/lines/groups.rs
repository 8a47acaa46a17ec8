//! Forms groups of pieces whose variants have survived some tests, and makes the tree of a group.

use std::collections::{BTreeMap, HashMap, HashSet};

use tracing::debug;

use super::outcomes::TriedPiece;
use crate::change::ChangedFile;
use crate::error::Result;
use crate::proof::ProofContext;
use crate::syntax::pieces::VariantKind;
use crate::syntax::{Splice, splice};
use crate::workspace::TreeEdit;

/// Takes the survivors that seem only to restructure their function. One edit that no test needs is
/// suspect, but several in a function whose variables changed are most often a rewrite.
pub(super) fn take_restructuring(survivors: &mut Vec<usize>, pieces: &[TriedPiece]) -> Vec<usize> {
    let function_of = |position: usize| {
        let tried =
            Some(&pieces[position]).filter(|it| it.piece.may_restructure && it.is_undone())?;
        Some((&tried.file.path, tried.piece.scope.clone()?))
    };
    let mut counts: HashMap<_, usize> = HashMap::new();
    for function in survivors.iter().filter_map(|&it| function_of(it)) {
        *counts.entry(function).or_default() += 1;
    }
    let has_company = |it: &mut usize| function_of(*it).is_some_and(|it| counts[&it] > 1);
    survivors.extract_if(.., has_company).collect()
}

/// Takes as many survivors as fit into one tree. Two variants of the same code do not.
pub(super) fn take_compatible(survivors: &mut Vec<usize>, pieces: &[TriedPiece]) -> Vec<usize> {
    let mut taken: Vec<(&str, &Splice)> = Vec::new();
    let fits = |position: &mut usize| {
        let (tried, path) = (&pieces[*position], &*pieces[*position].file.path);
        let own = tried.current_variant().map_or(&[][..], |it| &it.splices);
        let clashes = |(file, other): &(&str, &Splice), splice: &Splice| {
            *file == path
                && splice != *other
                && splice.0.start <= other.0.end
                && other.0.start <= splice.0.end
        };
        let is_free = !own.iter().any(|splice| taken.iter().any(|other| clashes(other, splice)));
        taken.extend(own.iter().filter(|_| is_free).map(|it| (path, it)));
        is_free
    };
    survivors.extract_if(.., fits).collect()
}

/// The words for a run on the current variants of these pieces, and the edits that make them.
pub(super) fn variant_of(
    context: &ProofContext,
    group: &[&TriedPiece],
) -> Result<(String, Vec<TreeEdit>)> {
    let mut edits = Vec::new();
    let mut splices: BTreeMap<&str, (&ChangedFile, Vec<Splice>)> = BTreeMap::new();
    let mut what = format!("the tests without {} changed pieces", group.len());
    for tried in group {
        let (file, Some(variant)) = (tried.file, tried.current_variant()) else { continue };
        if group.len() == 1 {
            what = format!("the tests without {}:{}", file.path, tried.piece.span.start());
            debug!("the next variant asks whether a test fails {}", variant.description);
        }
        if variant.kind == VariantKind::FileUndone {
            edits.push(file.undo());
        } else {
            splices
                .entry(&file.path)
                .or_insert((file, Vec::new()))
                .1
                .extend(variant.splices.clone());
        }
    }
    for (file, mut splices) in splices.into_values() {
        // Two variants may both put back the same import.
        let mut seen = HashSet::new();
        splices.retain(|it| seen.insert(it.clone()));
        edits.push(file.rewrite(context.repository, &splice::apply(file.new_text(), splices))?);
    }
    Ok((what, edits))
}
