//! Reads a run's logs while they grow.

use super::Run;
use crate::config::Role;
use crate::error::Result;
use crate::store::RunFolder;
use crate::{secrets, text};

/// A reader of a run's logs that remembers how far it has come in each.
pub struct LogReader {
    pub folder: RunFolder,
    /// The extension of the logs to read: `log` or `raw.log`.
    extension: &'static str,
    /// Each log's name, and how much of it has been read.
    logs: Vec<(String, u64)>,
}

impl LogReader {
    /// Reads the logs of one role or of all, and with `is_raw` the prompts and the raw output.
    pub fn new(folder: RunFolder, only: Option<Role>, is_raw: bool) -> Self {
        // The logs of a run with a damaged journal are the ones most worth reading.
        let racers = Run::load(folder.clone()).map_or(0, |run| run.state.start.racers.len());
        let roles = Role::ALL.into_iter().filter(|role| only.is_none_or(|only| only == *role));
        let names = roles.flat_map(|role| {
            (1..=racers).map(move |racer| format!("{role}.{racer}")).chain([role.to_string()])
        });
        let logs = names.map(|name| (name, 0)).collect();
        Self { folder, extension: if is_raw { "raw.log" } else { "log" }, logs }
    }

    pub fn has_read_nothing(&self) -> bool {
        self.logs.iter().all(|(_, offset)| *offset == 0)
    }

    /// The name and the new text of each log that has grown. Until `is_last`, it gives only whole
    /// lines, since half of a secret would not be recognised and masked.
    pub fn read_new(&mut self, is_last: bool) -> Result<Vec<(String, String)>> {
        let mut texts = Vec::new();
        for (name, offset) in &mut self.logs {
            let file = format!("{name}.{}", self.extension);
            let Some((start, mut bytes)) = self.folder.read_from(&file, *offset)? else { continue };
            if !is_last {
                let last_break = bytes.iter().rposition(|&byte| byte == b'\n');
                bytes.truncate(last_break.map_or(0, |at| at + 1));
            }
            *offset = start + bytes.len() as u64;
            if !bytes.is_empty() {
                let text = text::printable(&String::from_utf8_lossy(&bytes));
                texts.push((name.clone(), secrets::redact(&text).into_owned()));
            }
        }
        Ok(texts)
    }
}
