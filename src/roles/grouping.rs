//! Shows each error once in a prompt, with the names of all the tests that have it.

use std::collections::HashMap;

use super::Complaint;
use crate::runner::ShownErrors;
use crate::text;

/// The most tests that are named for one error, besides the first.
const MOST_NAMES: usize = 100;

/// Puts the complaints that have the same cause together, at the place of the first.
pub(super) fn grouped(complaints: Vec<Complaint>, errors: &ShownErrors) -> Vec<Complaint> {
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
    groups.into_iter().map(|(first, others)| merged(first, &others)).collect()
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
    let names = text::enumeration(names, MOST_NAMES);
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
