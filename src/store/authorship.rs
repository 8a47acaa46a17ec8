//! Records each version of an artifact that Karajan wrote, so that the user's edits can be told
//! apart.

use std::io::Write;
use std::path::Path;

use super::{Artifact, RunFolder};
use crate::error::Result;

/// The file with a line for each version. Losing a line only makes that version count as the
/// user's.
const RECORD: &str = "written.txt";

impl RunFolder {
    /// Writes an artifact. If the existing file is not one that Karajan wrote, `save` is called
    /// with its path first.
    pub fn write_artifact(
        &self,
        artifact: Artifact,
        content: &[u8],
        save: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        let (record, mut added) = match self.read(RECORD)? {
            Some(record) => (record, String::new()),
            None => (String::new(), self.lines_for_earlier_release()),
        };
        let (name, line) = (artifact.file_name(), line_for(artifact, content));
        added += &line;
        let is_ours = |found: &String| record.contains(found) || added.contains(found);
        if self.present_line(artifact)?.is_some_and(|found| !is_ours(&found)) {
            save(&self.path(name))?;
        }
        let mut file =
            fs_err::OpenOptions::new().append(true).create(true).open(self.path(RECORD))?;
        file.write_all(added.as_bytes())?;
        self.write(name, content)
    }

    /// Builds the record for a run made by a release that had no `written.txt`. That run's results
    /// count as Karajan's own, but the files that users are invited to edit do not.
    fn lines_for_earlier_release(&self) -> String {
        use Artifact::{Diff, Quality, Report, ReviewNotes, Security, TestResults};
        let results = [Diff, ReviewNotes, TestResults, Quality, Security, Report];
        results.into_iter().filter_map(|it| self.present_line(it).ok().flatten()).collect()
    }

    /// The line for the version that is on the disk, if there is one.
    fn present_line(&self, artifact: Artifact) -> Result<Option<String>> {
        let path = self.path(artifact.file_name());
        let content = path.is_file().then(|| fs_err::read(&path)).transpose()?;
        Ok(content.map(|content| line_for(artifact, &content)))
    }
}

/// The record's line for one version.
fn line_for(artifact: Artifact, content: &[u8]) -> String {
    let hash = crate::text::stable_hash(content.iter().copied());
    format!("{} {} {hash:016x}\n", artifact.file_name(), content.len())
}
