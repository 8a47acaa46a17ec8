//! Helpers for reading ranges of versions, which each language's notation is built from.

use std::cmp::Ordering;

/// Whether a version meets a bound with this `sign`, given the `order` in which the version
/// compares with the bound. Returns `None` for any other sign than these.
pub(super) fn is_ordered(sign: &str, order: Ordering) -> Option<bool> {
    match sign {
        "" | "=" | "==" => Some(order.is_eq()),
        ">" => Some(order.is_gt()),
        ">=" => Some(order.is_ge()),
        "<" => Some(order.is_lt()),
        "<=" => Some(order.is_le()),
        _ => None,
    }
}

/// Splits a bound such as `>=1.2` into its sign and its version.
pub(super) fn split_sign(bound: &str) -> (&str, &str) {
    bound.split_at(bound.find(|c| !"<>=!~^".contains(c)).unwrap_or(bound.len()))
}

/// The numbers of a version, up to any wildcard. Returns `None` if a part is not a number.
pub(super) fn numbers(version: &str) -> Option<Vec<u64>> {
    let parts = version.trim_start_matches('v').split('.');
    parts.take_while(|part| !matches!(*part, "x" | "X" | "*")).map(|it| it.parse().ok()).collect()
}

/// Compares two versions by their first `length` numbers. A missing number counts as zero.
pub(super) fn compare(a: &[u64], b: &[u64], length: usize) -> Ordering {
    let length = length.min(a.len().max(b.len()));
    let padded = |it: &[u64]| Vec::from_iter((0..length).map(|i| it.get(i).copied().unwrap_or(0)));
    padded(a).cmp(&padded(b))
}

/// Whether all the bounds are met, or `None` if one of them is not understood.
pub(super) fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    Some(answers.collect::<Option<Vec<_>>>()?.into_iter().all(|is_met| is_met))
}
