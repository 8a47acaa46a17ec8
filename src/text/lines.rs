//! Takes an edit back out of a text that has been edited further.

use std::collections::BTreeMap;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `latest` without the edits that lead from `earlier` to `later`, where `latest` is an edited
/// `later`. Unlike a merge, it needs no unchanged line between two edits. An edit whose own lines
/// have been changed since stays.
pub fn without_edits(earlier: &str, later: &str, latest: &str) -> String {
    let [earlier, later, latest] =
        [earlier, later, latest].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    // Where each line of `later` is in `latest`.
    let mut places = BTreeMap::new();
    for op in capture_diff_slices(Algorithm::Myers, &later, &latest) {
        if op.tag() == DiffTag::Equal {
            places.extend(op.old_range().zip(op.new_range()));
        }
    }
    let mut lines: Vec<String> = latest.iter().chain([&""]).map(|&it| it.to_owned()).collect();
    for op in capture_diff_slices(Algorithm::Myers, &later, &earlier) {
        let own: Option<Vec<usize>> = op.old_range().map(|it| places.get(&it).copied()).collect();
        let Some(own) = own.filter(|_| op.tag() != DiffTag::Equal) else { continue };
        let after_last_kept = places.range(..op.old_range().start).next_back().map(|it| it.1 + 1);
        own.iter().for_each(|&place| lines[place].clear());
        let place = own.first().copied().or(after_last_kept).unwrap_or(0);
        lines[place].insert_str(0, &earlier[op.new_range()].concat());
    }
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_taken_out_beside_another() {
        for (earlier, later, latest, expected) in [
            ("a m", "a m d", "a m d s", "a m s"),
            ("a m", "a m d", "a s m d", "a s m"),
            ("a m", "a M", "a s M", "a s m"),
            ("x a m", "a m", "a m s", "x a m s"),
            ("a m", "a", "a", "a m"),
            // The latest text has rewritten the edit itself.
            ("a m", "a M", "a MS", "a MS"),
        ] {
            let text = |words: &str| words.replace(' ', "\n") + "\n";
            let found = without_edits(&text(earlier), &text(later), &text(latest));
            assert_eq!(found, text(expected), "{earlier}, {later}, {latest}");
        }
    }
}
