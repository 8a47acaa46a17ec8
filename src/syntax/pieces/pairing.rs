//! Decides which unit of a new list each unit of the old list has become.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use super::tokens::{self, CodeToken};
use super::units::{self, UnitLayout};
use crate::syntax::Node;

/// The time limit for the diff of one list. After it, the rest of the list counts as replaced.
const LONGEST_SEARCH: Duration = Duration::from_secs(1);
/// The number of pairs in a gap beyond which similar units are not looked for.
const MOST_PAIRS: usize = 2_500;
const LEAST_SIMILARITY: f64 = 0.5;

/// The old and the new units of one list, and which of them belong together.
pub struct UnitPairs<'l, 'a> {
    pub old: &'l [Node<'a>],
    pub new: &'l [Node<'a>],
    /// For each old unit, the position of the new unit that it has become.
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

/// The units without a partner that follow the same pair.
#[derive(Default)]
pub struct UnpairedUnits {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
}

impl<'l, 'a> UnitPairs<'l, 'a> {
    /// Pairs the units by their names, then those that are equal, and then those that are similar.
    pub fn of(old: &'l [Node<'a>], new: &'l [Node<'a>], rename: &dyn Fn(&str) -> String) -> Self {
        let (partners, is_taken) = (vec![None; old.len()], vec![false; new.len()]);
        let mut pairs = Self { old, new, partners, is_taken };
        if !old.is_empty() && !new.is_empty() {
            pairs.pair_by_name(rename);
            pairs.pair_equals();
            pairs.gaps().values().for_each(|gap| pairs.pair_similar(gap));
        }
        pairs
    }

    /// Each old unit that has a partner, with that partner.
    pub fn paired(&self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let pairs = self.old.iter().zip(&self.partners);
        pairs.filter_map(|(&old, partner)| Some((old, self.new[(*partner)?])))
    }

    /// The units without a partner, by the position of the paired new unit that they follow.
    pub fn gaps(&self) -> BTreeMap<Option<usize>, UnpairedUnits> {
        let (mut gaps, mut previous) = (BTreeMap::<_, UnpairedUnits>::new(), None);
        for (position, &partner) in self.partners.iter().enumerate() {
            match partner {
                Some(_) => previous = partner,
                None => gaps.entry(previous).or_default().old.push(position),
            }
        }
        previous = None;
        for (position, &is_taken) in self.is_taken.iter().enumerate() {
            if is_taken {
                previous = Some(position);
            } else {
                gaps.entry(previous).or_default().new.push(position);
            }
        }
        gaps
    }

    fn pair(&mut self, old: usize, new: usize) {
        self.partners[old] = Some(new);
        self.is_taken[new] = true;
    }

    /// Pairs the definitions whose name is unique in both lists, wherever they stand.
    fn pair_by_name(&mut self, rename: &dyn Fn(&str) -> String) {
        let mut places: HashMap<String, UnpairedUnits> = HashMap::new();
        for (position, name) in self.old.iter().map(|&unit| key_of(unit)).enumerate() {
            name.into_iter()
                .for_each(|it| places.entry(rename(&it)).or_default().old.push(position));
        }
        for (position, name) in self.new.iter().map(|&unit| key_of(unit)).enumerate() {
            name.into_iter().for_each(|it| places.entry(it).or_default().new.push(position));
        }
        for UnpairedUnits { old, new } in places.into_values() {
            if let ([old], [new]) = (&old[..], &new[..]) {
                self.pair(*old, *new);
            }
        }
    }

    fn pair_equals(&mut self) {
        let old: Vec<usize> =
            (0..self.old.len()).filter(|&it| self.partners[it].is_none()).collect();
        let new: Vec<usize> = (0..self.new.len()).filter(|&it| !self.is_taken[it]).collect();
        let [old_text, new_text] =
            [(&old, self.old), (&new, self.new)].map(|(positions, units)| {
                let line = |&it: &usize| format!("{:?}\n", units::fingerprint(units[it]));
                positions.iter().map(line).collect::<String>()
            });
        let diff = TextDiff::configure().timeout(LONGEST_SEARCH).diff_lines(&old_text, &new_text);
        for equal in diff.ops().iter().filter(|op| op.tag() == DiffTag::Equal) {
            equal.old_range().zip(equal.new_range()).for_each(|(a, b)| self.pair(old[a], new[b]));
        }
    }

    /// Pairs each old unit of a gap with the most similar new unit of its kind, keeping their order.
    fn pair_similar(&mut self, gap: &UnpairedUnits) {
        if gap.old.len().saturating_mul(gap.new.len()) > MOST_PAIRS || gap.old.is_empty() {
            return;
        }
        let tokens_of = |&it: &usize| tokens::of_units(&[self.new[it]]);
        let new_tokens: Vec<Vec<CodeToken>> = gap.new.iter().map(tokens_of).collect();
        let mut next = 0;
        for &position in &gap.old {
            let (old, old_tokens) = (self.old[position], tokens::of_units(&[self.old[position]]));
            let is_same_kind =
                |&it: &usize| units::core(self.new[gap.new[it]]).has_kind_of(units::core(old));
            let scored = (next..gap.new.len()).rev().filter(is_same_kind);
            let score = |it: usize| {
                let begins_alike = units::quote(self.new[gap.new[it]]) == units::quote(old);
                tokens::similarity(&old_tokens, &new_tokens[it]) + f64::from(begins_alike)
            };
            let scored = scored.map(|it| (it, score(it)));
            // Two versions of the imports belong together, whatever they list.
            let is_alone = gap.old.len() == 1 && gap.new.len() == 1 && old.imports().is_some();
            if let Some((best, score)) = scored.max_by(|one, other| one.1.total_cmp(&other.1))
                && (score >= LEAST_SIMILARITY || is_alone)
            {
                self.pair(position, gap.new[best]);
                next = best + 1;
            }
        }
    }
}

/// What tells a definition or an entry from the others of its list. Statements have nothing of the
/// kind, because their order matters.
fn key_of(unit: Node) -> Option<String> {
    let core = units::core(unit);
    if units::is_statement(unit) && units::function(unit).is_none() {
        return None;
    }
    let heading = || {
        let bytes = UnitLayout::of(unit).segments(unit).into_iter().next()?;
        let words = tokens::within(unit, bytes).into_iter().map(|it| it.text);
        Some(words.collect::<Vec<_>>().join(" "))
    };
    let name = units::defined_name(unit).or(core.key().map(Node::text));
    name.map(str::to_owned).or_else(|| core.is_namespace().then(heading)?)
}
