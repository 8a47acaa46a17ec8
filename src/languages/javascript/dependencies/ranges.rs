//! Whether an installed version is in a range, in the common forms of npm's notation.

use crate::languages::versions::{all, compare, is_ordered, numbers, split_sign};

/// Whether `version` is in a range such as `^1.2.0 || >=2.1 <3`. Returns `None` for a form that is
/// not understood, such as a pre-release or an address.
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
}
