//! Matches the cases of two test runs whose ids hold something that changes, such as a time.

use std::collections::{BTreeMap, HashMap, VecDeque};

use crate::runner::TestCase;

/// A function that gives equal labels to cases which may be the same test, or `None` for no match.
type CaseLabel = fn(&TestCase) -> Option<String>;

/// The ways to match cases, in the order in which they are tried. Those marked `true` apply only
/// where both test runs have equally many cases with the label.
const MATCHING_RULES: [(CaseLabel, bool); 5] = [
    (|case| Some(case.name.clone()), true),
    (|case| Some(format!("{}\n{}", case.name, shape_of(&case.id))), false),
    (|case| Some(case.name.clone()), false),
    (|case| Some(shape_of(&case.id)), false),
    // Without a file, a group may be a whole suite, in which a position means nothing.
    (|case| case.file.as_ref().map(|_| String::new()), true),
];

/// Pairs cases of the same group, as positions in `old` and in `new`. Both lists hold only cases
/// that the other test run lacks, in the order in which they ran.
///
/// Two cases are the same test if their test function has the same name, or else if their ids
/// differ only in words that hold a digit, or else if they have the same position among equally
/// many unmatched cases.
pub fn pair_changing_ids(old: &[&TestCase], new: &[&TestCase]) -> Vec<(usize, usize)> {
    let mut old: BTreeMap<usize, &TestCase> = old.iter().copied().enumerate().collect();
    let mut new: BTreeMap<usize, &TestCase> = new.iter().copied().enumerate().collect();
    let mut pairs = Vec::new();
    for (label, needs_equal_counts) in MATCHING_RULES {
        let mut surplus: HashMap<_, isize> = HashMap::new();
        for (&case, sign) in old.values().map(|it| (it, 1)).chain(new.values().map(|it| (it, -1))) {
            *surplus.entry((&case.group, label(case))).or_default() += sign;
        }
        let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (&position, &case) in &new {
            waiting.entry((&case.group, &case.file, label(case))).or_default().push_back(position);
        }
        old.retain(|&position, &mut case| {
            let label = label(case);
            let is_even = || surplus.get(&(&case.group, label.clone())) == Some(&0);
            let may_match = label.is_some() && (!needs_equal_counts || is_even());
            let alike = waiting.get_mut(&(&case.group, &case.file, label)).filter(|_| may_match);
            let Some(other) = alike.and_then(VecDeque::pop_front) else { return true };
            pairs.push((position, other));
            new.remove(&other);
            false
        });
    }
    pairs
}

/// The words of the id, with one `#` for each sequence of words that hold a digit.
pub fn shape_of(id: &str) -> String {
    let words = id.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
    let mut shape: Vec<&str> =
        words.map(|word| if word.contains(char::is_numeric) { "#" } else { word }).collect();
    shape.dedup_by(|a, b| *a == "#" && *b == "#");
    shape.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::TestStatus;

    fn pairs(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
        let cases = |ids: &[&str]| -> Vec<TestCase> {
            ids.iter()
                .map(|id| TestCase::new(id, Some("a.test.js"), TestStatus::Passed, ""))
                .collect()
        };
        let (old, new) = (cases(old), cases(new));
        pair_changing_ids(&Vec::from_iter(&old), &Vec::from_iter(&new))
    }

    #[test]
    fn a_time_or_a_random_word_does_not_make_another_test() {
        assert_eq!(pairs(&["fee at 12:00:01Z"], &["tax", "fee at 12:00:07Z"]), [(0, 1)]);
        assert_eq!(
            pairs(&["greets Ann", "bills Bo"], &["greets Cy", "bills Di"]),
            [(0, 0), (1, 1)]
        );
    }

    #[test]
    fn the_cases_of_one_function_keep_their_order_whatever_their_ids_look_like() {
        let case = |id: &str| TestCase {
            id: id.into(),
            ..TestCase::new("f", Some("a.py"), TestStatus::Passed, "")
        };
        let (old, new) =
            ([case("f[abcd-1]"), case("f[a1cd-2]")], [case("f[b2cd-1]"), case("f[abcd-2]")]);
        assert_eq!(
            pair_changing_ids(&Vec::from_iter(&old), &Vec::from_iter(&new)),
            [(0, 0), (1, 1)]
        );
    }

    #[test]
    fn a_place_counts_only_among_as_many_cases() {
        assert_eq!(pairs(&["greets Ann"], &["greets Cy", "bills Di"]), []);
    }
}
