//! Matches the cases of two runs whose ids hold something that changes, such as a time.

use std::collections::{HashMap, VecDeque};

use crate::runner::TestCase;

/// Pairs cases of the same group, as positions in `old` and in `new`. Both lists hold only cases
/// that the other run lacks, in the order in which they ran.
///
/// Two cases are one if their test function has the same name, or else if their ids differ only in
/// words that hold a digit, or else if they are at the same place among as many unmatched cases.
pub fn pair_changing_ids(old: &[&TestCase], new: &[&TestCase]) -> Vec<(usize, usize)> {
    let mut pairing = Pairing {
        old: old.iter().copied().enumerate().collect(),
        new: new.iter().copied().enumerate().collect(),
        pairs: Vec::new(),
    };
    pairing.match_in_order(|case| Some(case.name.clone()));
    pairing.match_by(|case| Some(format!("{}\n{}", case.name, shape_of(&case.id))));
    pairing.match_by(|case| Some(case.name.clone()));
    pairing.match_by(|case| Some(shape_of(&case.id)));
    // Without a file, a group may be a whole suite, in which a place means nothing.
    pairing.match_in_order(|case| case.file.as_ref().map(|_| String::new()));
    pairing.pairs
}

/// The id with `#` for each word that holds a digit.
pub fn shape_of(id: &str) -> String {
    let words = id.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
    let mut shape: Vec<&str> =
        words.map(|word| if word.contains(char::is_numeric) { "#" } else { word }).collect();
    shape.dedup_by(|a, b| *a == "#" && *b == "#");
    shape.join(" ")
}

struct Pairing<'a> {
    old: Vec<(usize, &'a TestCase)>,
    new: Vec<(usize, &'a TestCase)>,
    pairs: Vec<(usize, usize)>,
}

impl Pairing<'_> {
    /// Matches the cases that are alike only where both runs have as many of them.
    fn match_in_order(&mut self, likeness: impl Fn(&TestCase) -> Option<String>) {
        let key = |case: &TestCase| (case.group.clone(), likeness(case));
        let mut surplus: HashMap<_, isize> = HashMap::new();
        for (cases, sign) in [(&self.old, 1), (&self.new, -1)] {
            cases.iter().for_each(|(_, case)| *surplus.entry(key(case)).or_default() += sign);
        }
        self.match_by(|case| likeness(case).filter(|_| surplus.get(&key(case)) == Some(&0)));
    }

    fn match_by(&mut self, likeness: impl Fn(&TestCase) -> Option<String>) {
        let key = |case: &TestCase| Some((case.group.clone(), case.file.clone(), likeness(case)?));
        let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (place, (_, case)) in self.new.iter().enumerate() {
            key(case).into_iter().for_each(|key| waiting.entry(key).or_default().push_back(place));
        }
        let mut new: Vec<_> = std::mem::take(&mut self.new).into_iter().map(Some).collect();
        self.old.retain(|(old_position, case)| {
            let place = key(case).and_then(|key| waiting.get_mut(&key)?.pop_front());
            let partner = place.and_then(|place| new.get_mut(place)?.take());
            self.pairs.extend(partner.map(|(new_position, _)| (*old_position, new_position)));
            partner.is_none()
        });
        self.new = new.into_iter().flatten().collect();
    }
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
