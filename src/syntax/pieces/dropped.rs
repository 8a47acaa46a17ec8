//! Finds what an edit drops from inside a statement: a part of a condition, or a call around a value.
//!
//! A test that needs the rest of the edit says nothing of these, so each is put back into the new
//! code by itself.

use std::collections::{HashMap, HashSet};

use super::edits::UnitEdit;
use super::units::{self, quote};
use super::{MovedCode, PieceVariant, VariantKind, exempt};
use crate::syntax::{Fingerprint, Node};
use crate::text::globs::is_listed;
use crate::text::tokens::words;

/// The calls that only convert or copy a value, which a tidy-up often drops.
const CONVERSIONS: &str = "str list tuple dict bool iter keys cast clone cloned into to_owned to_string \
                           as_* unwrap Some Ok String Boolean toString format string";
/// The size of an edit, in nodes, beyond which it is not searched.
const LARGEST_EDIT: usize = 1_000;
const MOST_DROPPED: usize = 3;

/// The expressions of an edit's new code, by which the old code's are looked up.
struct NewExpressions<'a> {
    by_print: HashMap<Fingerprint, Node<'a>>,
    /// The last use of each name.
    by_name: HashMap<&'a str, Node<'a>>,
}

/// The variants that each put one dropped part back, with the line on which they do so.
pub fn parts<'a>(edit: &UnitEdit<'a>, moved: &MovedCode) -> Vec<(usize, PieceVariant)> {
    let [old, new] = edit.nodes();
    if old.len().max(new.len()) > LARGEST_EDIT {
        return Vec::new();
    }
    let uses = new.iter().filter(|it| it.is_named() && !it.is_binding() && !it.is_left());
    let expressions = NewExpressions {
        by_print: new
            .iter()
            .filter(|it| it.is_named())
            .map(|&it| (units::fingerprint(it), it))
            .collect(),
        by_name: uses.filter(|it| it.is_identifier()).map(|&it| (it.text(), it)).collect(),
    };
    let helpers = edit.new_tokens.iter().filter_map(|it| moved.definitions.get(&*it.text));
    let in_helpers: HashSet<&str> = helpers.flatten().flat_map(|it| words(&it.text)).collect();
    let found = old.into_iter().filter_map(|node| {
        let (kept, code, dropped) = expressions
            .operand(node, &in_helpers)
            .or_else(|| expressions.call(node, &in_helpers))?;
        let description = format!("with the dropped {} put back", quote(dropped));
        Some((
            kept.line(),
            PieceVariant::new(VariantKind::Undone, vec![(kept.bytes(), code)], description),
        ))
    });
    found.take(MOST_DROPPED).collect()
}

/// A node of the new code, the code that puts a dropped part back around it, and that part.
type Restoration<'a> = (Node<'a>, String, Node<'a>);

impl<'a> NewExpressions<'a> {
    fn same_as(&self, old: Node) -> Option<Node<'a>> {
        self.by_print.get(&units::fingerprint(old)).copied()
    }

    /// The restoration of an `and` or an `or` of which one side is left, and the other has a name
    /// that is gone.
    fn operand(&self, old: Node<'a>, in_helpers: &HashSet<&str>) -> Option<Restoration<'a>> {
        let operator = old.operator_text();
        let sides = [old.part(0)?, old.part(1)?];
        if !old.is_binary() || !matches!(operator, "&&" | "||" | "and" | "or") {
            return None;
        }
        let is_gone = |it: Node| {
            let is_word = it.is_identifier() || it.is_string();
            is_word
                && self.same_as(it).is_none()
                && !it.words().any(|word| in_helpers.contains(word))
        };
        let [kept, dropped] =
            if self.same_as(sides[0]).is_some() { sides } else { [sides[1], sides[0]] };
        let is_rule = dropped.descendants().any(is_gone) && !exempt::is_sanity_check(dropped);
        Some((self.same_as(kept).filter(|_| is_rule)?, format!("({})", old.text()), dropped))
    }

    /// The restoration of a call whose only argument, bounded value or receiver is left bare.
    fn call(&self, old: Node<'a>, in_helpers: &HashSet<&str>) -> Option<Restoration<'a>> {
        let name = old.callee_name();
        let is_kept = self.same_as(old).is_some() || in_helpers.contains(name);
        if !old.is_call() || name.is_empty() || is_kept || is_listed(CONVERSIONS, name) {
            return None;
        }
        let is_bound = is_listed("min max clamp", name);
        let inner = match Vec::from_iter(old.arguments())[..] {
            [one, other] if is_bound => {
                if self.same_as(one).is_some() && !one.is_number() {
                    one
                } else {
                    other
                }
            }
            [_] if is_bound && old.callee()?.is_member() => old.callee()?.part(0)?,
            [] => old.callee().filter(|it| it.is_member())?.part(0)?,
            [only] if !old.callee()?.is_member() || only.is_member() => only,
            _ => return None,
        };
        let by_name = || self.by_name.get(inner.last_name()).copied().filter(|_| inner.is_member());
        let kept = self
            .same_as(inner)
            .or_else(by_name)
            .filter(|it| is_bound || it.is_identifier() || it.is_member() || it.is_subscript())?;
        // Another call or member in its place is an edit of its own, and not a loss.
        let is_bare = |it: Node| {
            !(it.is_member()
                || it.is_subscript()
                || (it.is_argument_list() && it.part(1).is_none()))
        };
        let [before, after] =
            [old.bytes().start..inner.bytes().start, inner.bytes().end..old.bytes().end]
                .map(|bytes| old.file_text().get(bytes).unwrap_or_default());
        let has_other_bound =
            is_bound && kept.ancestors().take(3).any(|it| it.callee_name() == name);
        let is_value =
            !has_other_bound && !kept.is_binding() && !kept.is_assigned() && !kept.is_callee();
        (is_value && kept.parent().is_some_and(is_bare))
            .then(|| (kept, [before, kept.text(), after].concat(), old))
    }
}
