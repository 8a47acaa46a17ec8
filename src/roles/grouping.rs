//! Shows each error once in a prompt, with the names of all the tests that have it.

use std::collections::HashMap;

use super::{Complaint, MOST_ITEMS};
use crate::runner::ShownErrors;

/// The most complaints that are all named. The journal keeps the output of no more than these.
const MOST_NAMED_IN_FULL: usize = 50;

/// Puts the complaints that have the same cause together, at the place of the first, and cuts a
/// long list. Names are cut before errors are, so one common error never pushes out a rare one.
pub(super) fn grouped(complaints: Vec<Complaint>, errors: &ShownErrors) -> Vec<Complaint> {
    let total = complaints.len();
    let mut groups = by_cause(complaints, errors);
    groups.truncate(MOST_ITEMS);
    let has_output = |first: &Complaint| !first.detail.is_empty();
    let most = if total <= MOST_NAMED_IN_FULL { total } else { MOST_ITEMS };
    let mut room = most - groups.iter().filter(|(first, _)| has_output(first)).count();
    let (mut list, mut named) = (Vec::new(), 0);
    for (first, mut others) in groups {
        let Some(left) = room.checked_sub((!has_output(&first)).into()) else { continue };
        others.truncate(left);
        (room, named) = (left - others.len(), named + 1 + others.len());
        list.push(merged(first, &others));
    }
    list.extend((named < total).then(|| format!("and {} more", total - named).into()));
    list
}

/// The first complaint of each cause, with the others that have it.
fn by_cause(complaints: Vec<Complaint>, errors: &ShownErrors) -> Vec<(Complaint, Vec<Complaint>)> {
    let mut groups: Vec<(Complaint, Vec<Complaint>)> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::new();
    for complaint in complaints {
        let subject = complaint.subject.as_ref().filter(|_| !complaint.detail.trim().is_empty());
        let keys = subject.into_iter().flat_map(|it| errors.keys_of(it, &complaint.detail));
        let keys: Vec<String> = keys.filter(|key| !key.trim().is_empty()).collect();
        match keys.iter().find_map(|key| places.get(key)).and_then(|&it| groups.get_mut(it)) {
            Some((_, others)) => others.push(complaint),
            None => {
                places.extend(keys.into_iter().map(|key| (key, groups.len())));
                groups.push((complaint, Vec::new()));
            }
        }
    }
    groups
}

fn merged(mut first: Complaint, others: &[Complaint]) -> Complaint {
    /// The subject of a complaint that begins with it, and what is said of that subject.
    fn parts(complaint: &Complaint) -> Option<(&str, &str)> {
        let subject = complaint.subject.as_deref().filter(|it| !it.is_empty())?;
        Some((subject, complaint.what.strip_prefix(subject)?))
    }
    if others.is_empty() {
        return first;
    }
    let said = parts(&first).map(|(_, said)| said);
    let names = others.iter().map(|other| match parts(other) {
        Some((subject, same)) if Some(same) == said => subject.to_owned(),
        _ => format!("({})", other.what),
    });
    let names = names.collect::<Vec<_>>().join(", ");
    tracing::debug!("{} more have the error of {}", others.len(), first.what);
    first.what += &format!(", and the same goes for {names}");
    first
}

/// Takes the errors that have been shown already out of the complaints' details.
pub(super) fn show_once(complaints: &mut [Complaint], errors: &mut ShownErrors) {
    for Complaint { subject, detail, .. } in complaints {
        if let Some(subject) = subject.as_ref().filter(|_| !detail.is_empty()) {
            *detail = errors.show(subject, detail);
        }
    }
}
