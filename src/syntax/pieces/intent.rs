//! Guesses from its tokens whether an edit changes the behaviour, or only rewrites the code.
//!
//! Nothing can decide that for sure. A wrong guess either names a harmless edit, or accepts a
//! changed statement because a test watches it.

use std::collections::HashSet;

use super::edits::{EditKind, UnitEdit};
use super::tokens::{self, CodeToken, TokenClass};
use super::units::{self, UnitLayout};
use super::{MovedCode, exempt};
use crate::syntax::Node;
use crate::syntax::mutants::steers_a_loop;
use crate::text::globs::is_listed;

/// The number of old tokens that must be gone for some code to count as rewritten.
const FEWEST_REWRITTEN_TOKENS: usize = 4;
/// The most tokens that an edit swaps if it changes a value or an operator, and nothing else.
const MOST_SWAPPED_TOKENS: usize = 2;

/// The calls that are there for rare inputs, which tests seldom have.
const GUARDING_CALLS: &str =
    "saturating_* checked_* wrapping_* min max clamp abs *escape* saniti* quote";
/// The most dropped conditions, and the most dropped checks, of one edit that are tried.
const MOST_DROPPED: usize = 4;

/// Whether an edit may change the behaviour, so that a test should fail with the old code.
pub fn may_change_behaviour(edit: &UnitEdit, moved: &MovedCode, is_refactor: bool) -> bool {
    let (old, new) = (&edit.old_tokens, &edit.new_tokens);
    let (mut gone, fresh) = (tokens::difference(old, new), tokens::difference(new, old));
    gone.retain(|it| it.class != TokenClass::Other || !"()[]{}.=".contains(&*it.text));
    let names: HashSet<&str> = fresh.iter().map(|it| &*it.text).collect();
    // A variable stands for old code only if its value has nothing that the old code lacked.
    let in_old: HashSet<&CodeToken> = old.iter().collect();
    let is_old = |it: &CodeToken| {
        it.class == TokenClass::Other || in_old.contains(it) || names.contains(&*it.text)
    };
    let helpers = names.iter().filter_map(|&name| {
        let is_helper = |tokens: &&Vec<_>| {
            is_refactor || moved.functions.contains(name) || tokens.iter().all(is_old)
        };
        moved.definitions.get(name).filter(is_helper)
    });
    let in_helpers: HashSet<&CodeToken> = helpers.flatten().collect();
    let in_new: HashSet<&CodeToken> = new.iter().collect();

    // A helper has its own names for its parameters, and its own way to return.
    let is_value = |it: &CodeToken| !matches!(it.class, TokenClass::Name | TokenClass::Other);
    let is_extraction = gone.iter().any(|it| in_helpers.contains(it))
        && gone.iter().all(|it| in_helpers.contains(it) || !is_value(it))
        && (is_refactor || replaces_several(edit) || !fresh.iter().any(|it| is_value(it)));
    let loses_a_number = gone.iter().any(|it| {
        let is_telling = it.class == TokenClass::Number && !matches!(&*it.text, "0" | "1");
        is_telling && !in_helpers.contains(it) && !in_new.contains(it)
    });
    if is_extraction {
        false
    } else if is_refactor {
        let swaps_a_value = old.len() == new.len()
            && fresh.len() <= MOST_SWAPPED_TOKENS
            && gone.iter().any(|it| it.class != TokenClass::Name);
        let drops_a_condition = fresh.is_empty()
            && gone.iter().any(|it| matches!(&*it.text, "&&" | "||" | "and" | "or"));
        let edits_a_decorator = gone.iter().chain(&fresh).any(|it| it.text == "@");
        let is_lost = |it: &&CodeToken| !in_helpers.contains(it) && !in_new.contains(it);
        let drops_a_guard =
            gone.iter().any(|it| is_listed(GUARDING_CALLS, &it.text) && is_lost(it));
        loses_a_number || drops_a_guard || swaps_a_value || drops_a_condition || edits_a_decorator
    } else {
        let is_decisive =
            |it: &&CodeToken| matches!(it.class, TokenClass::Number | TokenClass::Logic);
        let is_reworded =
            fresh.len() >= FEWEST_REWRITTEN_TOKENS && !gone.iter().chain(&fresh).any(is_decisive);
        loses_a_number
            || gone.len() < FEWEST_REWRITTEN_TOKENS
            || !(replaces_several(edit) || is_reworded)
    }
}

/// The conditions of an edit's old code that ask a member or a function which neither the new
/// function nor its new helpers name. Defensive checks do not count.
pub fn dropped_conditions<'a>(edit: &UnitEdit<'a>, moved: &MovedCode) -> Vec<Node<'a>> {
    let around = edit.function.iter().flat_map(|[_, new]| new.words());
    let mut kept: HashSet<&str> =
        around.chain(edit.new_tokens.iter().map(|it| &*it.text)).collect();
    let helpers = kept.iter().filter_map(|name| moved.definitions.get(name)).flatten();
    kept.extend(helpers.map(|it| &*it.text).collect::<Vec<_>>());
    let is_gone = |it: Node| {
        let name = if it.is_call() { it.callee_name() } else { it.last_name() };
        (it.is_call() || it.is_member()) && !name.is_empty() && !kept.contains(name)
    };
    let conditions = edit.old.iter().flat_map(|it| it.source());
    let conditions = conditions.filter(|it| it.is_condition() && !it.is_binding_condition());
    let is_dropped = |it: &Node| {
        it.descendants().any(is_gone) && exempt::of_branch(*it).is_none() && !steers_a_loop(*it)
    };
    conditions.filter(is_dropped).take(MOST_DROPPED).collect()
}

/// The checks inside an edit's old code that raise an error, if the new code has fewer of them and
/// has neither their condition nor their error.
pub fn dropped_checks<'a>(edit: &UnitEdit<'a>, moved: &MovedCode) -> Vec<Node<'a>> {
    let is_failing_check = |it: &Node| {
        let is_conditional =
            units::core(*it).consequence().is_some() || it.text().starts_with("assert");
        is_conditional && exempt::is_check(*it) && units::nested(it).into_iter().any(exempt::fails)
    };
    let [old, new] = [&edit.old, &edit.new]
        .map(|all| Vec::from_iter(all.iter().flat_map(units::nested).filter(is_failing_check)));
    let is_gone = |check: &Node| {
        units::nested(check).into_iter().all(|it| !moved.added.contains(&units::fingerprint(it)))
    };
    let missing = old.len().saturating_sub(new.len()).min(MOST_DROPPED);
    old.into_iter().filter(|it| is_gone(it) && edit.old != [*it]).take(missing).collect()
}

fn replaces_several(edit: &UnitEdit) -> bool {
    let is_compound = |unit: &Node| !UnitLayout::of(*unit).lists.is_empty();
    edit.kind == EditKind::Replaced
        && (edit.old.len().max(edit.new.len()) > 1 || edit.old.iter().any(is_compound))
}

/// Whether an edit changes nothing but the error that is raised or returned, as when it wraps the
/// old code in a handler that raises another error.
pub fn only_rewords_errors(edit: &UnitEdit, moved: &MovedCode) -> bool {
    let is_simple = |unit: &Node| UnitLayout::of(*unit).lists.is_empty();
    let is_in = |others: &HashSet<_>, unit: Node| others.contains(&units::fingerprint(unit));
    let statements = edit.new.iter().flat_map(units::nested).filter(is_simple);
    let fresh: Vec<Node> =
        statements.filter(|&it| !exempt::is_left_alone(it) && !is_in(&moved.removed, it)).collect();
    let mut conditions = edit.new.iter().flat_map(|it| it.source()).filter(|it| it.is_condition());
    !fresh.is_empty()
        && fresh.into_iter().all(exempt::fails)
        && conditions.all(|it| is_in(&moved.removed, it))
        && edit.old.iter().all(|&it| exempt::fails(it) || is_in(&moved.added, it))
}
