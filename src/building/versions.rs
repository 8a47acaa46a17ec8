//! Whether an installed version is in a range, in the common forms of npm's and Python's notations.
//!
//! The answer is `None` for any other form, such as a pre-release or an address.

use std::cmp::Ordering;

/// A range such as `^1.2.0 || >=2.1 <3`.
pub(super) fn is_in_npm_range(version: &str, range: &str) -> Option<bool> {
    if range.trim_start_matches(['^', '~', '=', 'v']) == version {
        return Some(true);
    }
    let version = numbers(version)?;
    let mut is_met = false;
    for choice in range.split("||") {
        let choice = [">", "<", "="]
            .iter()
            .fold(choice.to_owned(), |choice, sign| choice.replace(&format!("{sign} "), sign));
        is_met |= all(choice.split_whitespace().map(|it| meets_npm_bound(&version, it)))?;
    }
    Some(is_met)
}

/// Specifiers such as `>=1.2,!=1.5.*`.
pub(super) fn is_in_python_range(version: &str, range: &str) -> Option<bool> {
    let meets = |specifier: &str| {
        let (sign, bound) = split_sign(specifier);
        if bound == version {
            return Some(!matches!(sign, "<" | ">" | "!="));
        }
        // A release that is exact or not can be told from another whatever their suffixes.
        let Some((version, bound_numbers)) = numbers(version).zip(numbers(bound)) else {
            return (sign == "==" && !bound.ends_with('*') && !version.contains('+'))
                .then_some(false);
        };
        let length = if bound.ends_with('*') { bound_numbers.len() } else { usize::MAX };
        let order = compare(&version, &bound_numbers, length);
        let shares = |length| compare(&version, &bound_numbers, length).is_eq();
        match sign {
            "~=" => Some(order.is_ge() && shares(bound_numbers.len().saturating_sub(1))),
            "!=" => Some(order.is_ne()),
            _ => is_ordered(sign, order),
        }
    };
    all(range.split(',').filter(|specifier| !specifier.is_empty()).map(meets))
}

fn meets_npm_bound(version: &[u64], bound: &str) -> Option<bool> {
    let (sign, bound) = split_sign(bound);
    let bound = numbers(bound)?;
    // Only the numbers that the bound gives count: `<=1.2` takes 1.2.9.
    let order = compare(version, &bound, bound.len());
    let shares = |length: usize| compare(version, &bound, length.min(bound.len())).is_eq();
    match sign {
        "^" => {
            let zeros = bound.iter().take_while(|number| **number == 0).count();
            Some(order.is_ge() && shares(zeros + 1))
        }
        "~" => Some(order.is_ge() && shares(2)),
        _ => is_ordered(sign, order),
    }
}

fn is_ordered(sign: &str, order: Ordering) -> Option<bool> {
    match sign {
        "" | "=" | "==" => Some(order.is_eq()),
        ">" => Some(order.is_gt()),
        ">=" => Some(order.is_ge()),
        "<" => Some(order.is_lt()),
        "<=" => Some(order.is_le()),
        _ => None,
    }
}

fn split_sign(bound: &str) -> (&str, &str) {
    bound.split_at(bound.find(|c| !"<>=!~^".contains(c)).unwrap_or(bound.len()))
}

/// The numbers of a version, up to a wildcard.
pub(super) fn numbers(version: &str) -> Option<Vec<u64>> {
    let parts = version.trim_start_matches('v').split('.');
    parts.take_while(|part| !matches!(*part, "x" | "X" | "*")).map(|it| it.parse().ok()).collect()
}

/// By their first `length` numbers. One that is missing is zero.
fn compare(a: &[u64], b: &[u64], length: usize) -> Ordering {
    let length = length.min(a.len().max(b.len()));
    let padded = |it: &[u64]| Vec::from_iter((0..length).map(|i| it.get(i).copied().unwrap_or(0)));
    padded(a).cmp(&padded(b))
}

fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    Some(answers.collect::<Option<Vec<_>>>()?.into_iter().all(|is_met| is_met))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn npm_ranges() {
        let answer = |range| is_in_npm_range("1.2.3", range);
        for range in ["", "*", "1", "1.x", "^1.0.0", "~1.2.0", ">= 1.2 <2", "<=1.2", "^0.1 || ^1"] {
            assert_eq!(answer(range), Some(true), "{range}");
        }
        for range in ["2", "1.2.4", "^1.3.0", "^0.2.0", "~1.1.0", ">1.2", "<1.2.3"] {
            assert_eq!(answer(range), Some(false), "{range}");
        }
        for range in ["latest", "1.0.0 - 2.0.0", "github:a/b", "^1.0.0-rc.1"] {
            assert_eq!(answer(range), None, "{range}");
        }
        assert_eq!(is_in_npm_range("0.3.0", "^0.2.0"), Some(false));
    }

    #[test]
    fn python_ranges() {
        let answer = |range| is_in_python_range("1.2", range);
        for range in ["", "==1.2.0", "==1.*", ">=1,<2", "~=1.1", "!=1.3.*"] {
            assert_eq!(answer(range), Some(true), "{range}");
        }
        for range in ["==1", "==1.3rc1", ">1.2", "~=1.1.0", "!=1.*", "<1.2"] {
            assert_eq!(answer(range), Some(false), "{range}");
        }
        assert_eq!(answer(">=1.0rc1"), None);
    }
}
