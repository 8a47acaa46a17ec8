//! An append-only file of JSON lines that reads correctly after a crash at any instant.

use std::io::Write;
use std::path::Path;

use fs_err::{File, OpenOptions};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::Store;
use crate::error::{Error, Result};

/// A run's journal, open for appending.
#[derive(Debug)]
pub struct Journal {
    file: File,
    /// The length of the file's complete lines.
    length: u64,
    /// The store whose links are repaired at each sync, in case the checkout was cleaned meanwhile.
    pub(super) store: Option<Store>,
}

impl Journal {
    pub const FILE_NAME: &str = "events.jsonl";

    /// Opens or creates the journal. The caller must hold the run's lock.
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = OpenOptions::new().create(true).append(true).open(path)?;
        let length = whole_lines(&fs_err::read(path)?).len() as u64;
        Ok(Self { file, length, store: None })
    }

    /// Adds a line. It is in the file on return, and safe from a power cut after [`Journal::sync`].
    pub fn append(&mut self, line: &str) -> Result<()> {
        // A crash or a full disk may have left the start of a line behind.
        self.file.set_len(self.length)?;
        self.file.write_all(format!("{line}\n").as_bytes())?;
        self.length += line.len() as u64 + 1;
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync_data()?;
        self.store.iter().for_each(Store::repair_links);
        Ok(())
    }
}

/// Parses a journal, without a last line that a crash cut short. Damage anywhere else is an error,
/// since skipping it would rewrite history.
pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<Vec<T>> {
    let lines = whole_lines(bytes).split_inclusive(|&byte| byte == b'\n').enumerate();
    let read = |(index, line): (usize, &[u8])| {
        serde_json::from_slice(line).map_err(|error| {
            let hint = "if a newer Karajan wrote it, upgrade; if it is damaged, start a new run";
            let problem =
                format!("line {} of {} cannot be read: {error}", index + 1, path.display());
            Error::usage(problem, hint)
        })
    };
    lines.filter(|(_, line)| !line.trim_ascii().is_empty()).map(read).collect()
}

/// The journal without its last line, if that is incomplete.
fn whole_lines(bytes: &[u8]) -> &[u8] {
    let after_newline = |bytes: &[u8]| bytes.iter().rposition(|&b| b == b'\n').map_or(0, |i| i + 1);
    let end = after_newline(bytes);
    let last_start = after_newline(&bytes[..end.saturating_sub(1)]);
    // After a power cut, a line can have its end on the disk and not its start.
    let is_torn = serde_json::from_slice::<IgnoredAny>(&bytes[last_start..end]).is_err();
    &bytes[..if is_torn { last_start } else { end }]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn lines_of(entries: &[String]) -> Vec<u8> {
        entries
            .iter()
            .flat_map(|entry| format!("{}\n", serde_json::json!(entry)).into_bytes())
            .collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn a_journal_cut_anywhere_keeps_its_whole_lines_and_can_go_on(
            entries in prop::collection::vec(any::<String>(), 0..6),
            cut in any::<prop::sample::Index>(),
        ) {
            let bytes = lines_of(&entries);
            let torn = &bytes[..cut.index(bytes.len() + 1)];
            let mut expected = entries[..torn.iter().filter(|&&byte| byte == b'\n').count()].to_vec();
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join(Journal::FILE_NAME);
            prop_assert_eq!(&parse::<String>(torn, &path).unwrap(), &expected);

            fs_err::write(&path, torn).unwrap();
            Journal::open(&path).unwrap().append("\"next\"").unwrap();
            expected.push("next".into());
            prop_assert_eq!(fs_err::read(&path).unwrap(), lines_of(&expected));
        }

        #[test]
        fn noise_never_reads_as_more_entries_than_it_has_lines(bytes in any::<Vec<u8>>()) {
            let entries = parse::<serde_json::Value>(&bytes, Path::new("")).unwrap_or_default();
            prop_assert!(entries.len() <= bytes.iter().filter(|&&byte| byte == b'\n').count());
        }
    }

    #[test]
    fn damage_before_the_last_line_names_its_line() {
        let error = parse::<u32>(b"1\n{oops\n3\n", Path::new("events.jsonl")).unwrap_err();
        assert!(error.message.starts_with("line 2 of events.jsonl"));
        assert_eq!(parse::<u32>(b"1\n2\n\0\0}\n", Path::new("")).unwrap(), [1, 2]);
    }
}
