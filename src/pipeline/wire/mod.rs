//! The journal's format: the types that its lines are written from and read into. Start with
//! `events.rs`. Each `Stored…` type mirrors a type in memory, through the macro in `mirror.rs`.
//!
//! Stored runs must keep opening, and `--json` prints the same lines, so a field here may be added,
//! with a default, and never changed. When a type in memory changes, its conversion stops compiling
//! instead of the format changing. A `#[serde(rename)]` here is a stored name, kept for
//! compatibility after the name in memory changed. `docs/journal.md` describes the events.

mod answers;
mod events;
mod findings;
mod lines;
mod mirror;
mod parent;
#[cfg(test)]
mod tests;

use self::mirror::Wire;
use super::JournalEntry;
use super::recorder::redacted;
use crate::error::Result;
use crate::store::RunFolder;

/// The entry's line with its secrets masked, and the entry as it will be read back from that line.
pub(super) fn encode(entry: JournalEntry) -> Result<(String, JournalEntry)> {
    let stored = redacted(&events::StoredJournalEntry::store(entry))?;
    Ok((serde_json::to_string(&stored)?, stored.load()))
}

pub(super) fn read_journal(folder: &RunFolder) -> Result<Vec<JournalEntry>> {
    folder.read_journal::<events::StoredJournalEntry>().map(Wire::load)
}

/// The entry that a journal's line stands for.
#[cfg(test)]
pub(super) fn decode(line: serde_json::Value) -> JournalEntry {
    serde_json::from_value::<events::StoredJournalEntry>(line).unwrap().load()
}
