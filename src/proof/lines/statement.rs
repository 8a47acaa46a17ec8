//! Puts the line proof into words, which the terminal, the reports and the prompts share.

use super::{LineProof, Unproved, UnprovedReason};
use crate::proof::{Mark, Statement};
use crate::text::count;

impl LineProof {
    /// What stands in for the line proof of a change that an earlier release accepted. An empty one
    /// would look as if nothing were unproved.
    pub fn of_earlier_release() -> Self {
        let why = "the changed lines were not checked: this run is from before the line proof";
        let unproved = vec![Unproved::without_place(UnprovedReason::NotChecked, why)];
        Self { unproved, ..Self::default() }
    }

    /// All that the line proof has to say: [`Self::summary`], and a note on the tolerated lines.
    pub fn statements(&self) -> Vec<Statement> {
        self.summary().into_iter().chain(self.tolerated_note()).collect()
    }

    /// The count of the proved pieces, with all that is unproved as its items. It is `None` if the
    /// change has no piece, and nothing is unproved.
    pub fn summary(&self) -> Option<Statement> {
        let (pieces, unproved) = (self.pieces.filter(|it| it.total > 0), self.unproved.len());
        let score = pieces
            .map(|it| format!("{} of {} proved", it.proved, count(it.total, "changed piece")));
        let text = match (score, unproved) {
            (score, 0) => score?,
            (Some(score), _) => format!("{score}; {} to read", count(unproved, "thing")),
            (None, _) => format!("{} to read", count(unproved, "unproved thing")),
        };
        let is_whole = unproved == 0 && pieces.is_some_and(|it| it.proved == it.total);
        let items = self.reading_order().into_iter().map(|(_, entry)| one_line(entry));
        Some(Statement::new(if is_whole { Mark::Good } else { Mark::Weak }, text).about(items))
    }

    /// The entries of `unproved` with their indices, in the order for a list that may be cut. Those
    /// without a place come first, since no diff shows them, and lines that were not checked last.
    pub fn reading_order(&self) -> Vec<(usize, &Unproved)> {
        let mut entries: Vec<_> = self.unproved.iter().enumerate().collect();
        entries.sort_by_key(|(_, it)| (it.file.is_some(), it.reason == UnprovedReason::NotChecked));
        entries
    }

    /// The note that lists the tolerated lines, if there are any.
    pub fn tolerated_note(&self) -> Option<Statement> {
        let text = format!("{} tolerated without proof", count(self.tolerated.len(), "place"));
        let items = self.tolerated.iter().map(one_line);
        (!self.tolerated.is_empty()).then(|| Statement::new(Mark::Note, text).about(items))
    }
}

/// An entry as one line. A list shows only an item's first line, and a path may have several.
fn one_line(entry: &impl ToString) -> String {
    entry.to_string().replace(['\n', '\r'], " ")
}

impl UnprovedReason {
    /// The reason in a few words, as the label of a marked line.
    pub fn label(self) -> &'static str {
        match self {
            Self::Untested => "untested",
            Self::NotChecked => "not checked",
            Self::Stub => "stub",
            Self::Litter => "litter",
            Self::Import => "bad import",
            Self::Swallowed => "swallowed errors",
            Self::Fitted => "fitted to the tests",
            Self::ReadsSource => "test reads the source",
            Self::Expectation => "changed expectation",
            Self::Order => "test depends on order",
            Self::Requirement => "requirement without a test",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::{PieceCount, ToleratedLines};

    fn said(proof: &LineProof) -> Vec<String> {
        proof.statements().iter().map(|it| format!("{:?} {it}", it.mark)).collect()
    }

    fn counting(proved: usize, total: usize) -> LineProof {
        LineProof { pieces: Some(PieceCount { total, proved }), ..LineProof::default() }
    }

    #[test]
    fn the_count_is_good_news_only_if_nothing_is_unproved() {
        assert_eq!(said(&counting(1, 1)), ["Good 1 of 1 changed piece proved"]);
        assert_eq!(said(&counting(1, 2)), ["Weak 1 of 2 changed pieces proved"]);
        let mut proof = counting(2, 2);
        proof.add(vec![Unproved::at("a", [7, 8], UnprovedReason::Stub, "it is a stub")]);
        let expected =
            "Weak 2 of 2 changed pieces proved; 1 thing to read\n  - a:7-8: it is a stub";
        assert_eq!(said(&proof), [expected]);
    }

    #[test]
    fn a_change_without_pieces_gets_no_count() {
        assert!(said(&counting(0, 0)).is_empty() && said(&LineProof::default()).is_empty());
        let mut proof = counting(0, 0);
        let detail = "a defensive check".into();
        proof.tolerated.push(ToleratedLines { file: "a".into(), start: 3, end: 3, detail });
        let expected = "Note 1 place tolerated without proof\n  - a:3: a defensive check";
        assert_eq!(said(&proof), [expected]);
    }

    #[test]
    fn a_change_of_an_earlier_release_does_not_look_proved() {
        let [said] = &said(&LineProof::of_earlier_release())[..] else { panic!("one statement") };
        assert!(said.starts_with("Weak 1 unproved thing") && said.contains("were not checked"));
    }
}
