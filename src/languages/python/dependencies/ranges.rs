//! Whether an installed version is in a range, in the common forms of Python's notation.

use crate::languages::versions::{all, compare, is_ordered, numbers, split_sign};

/// Whether `version` is in a range such as `>=1.2,!=1.5.*`. Returns `None` for a form that is not
/// understood, such as a pre-release or an address.
pub(super) fn is_in_python_range(version: &str, range: &str) -> Option<bool> {
    let meets = |specifier: &str| {
        let (sign, bound) = split_sign(specifier);
        if bound == version {
            return Some(!matches!(sign, "<" | ">" | "!="));
        }
        // Suffixes such as `rc1` are not compared, but `==` still fails where the texts differ.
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

#[cfg(test)]
mod tests {
    use super::*;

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
