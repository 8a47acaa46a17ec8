//! Finds the secrets that a changed file gains.

use std::collections::HashSet;

use super::{Change, ChangedFile, Version};
use crate::error::Result;
use crate::secrets::{self, Secret};

impl Change {
    /// The likely secrets on a file's added lines. A binary or huge file has no lines to compare,
    /// so there a secret counts as added if the old version does not have it.
    pub fn added_secrets(&self, file: &ChangedFile) -> Result<Vec<Secret>> {
        let is_unread = |new: &&Version| new.text.is_none() && new.entry.is_plain_file();
        let Some(new) = file.new.as_ref().filter(is_unread) else {
            return Ok(secrets::secrets_on(&Vec::from_iter(file.added_text())));
        };
        let old = file.old_path().and_then(|path| self.file(path)?.old.as_ref());
        let search = |it: &Version| -> Result<Vec<Secret>> {
            if let Some(known) = it.secrets.get() {
                return Ok(known.clone());
            }
            let found = self.repository.stream(&it.entry, secrets::secrets_in)?;
            Ok(it.secrets.get_or_init(|| found).clone())
        };
        let mut found = search(new)?;
        if let Some(old) = old.filter(|old| !found.is_empty() && old.entry.is_plain_file()) {
            let known: HashSet<_> = search(old)?.into_iter().map(|secret| secret.id).collect();
            found.retain(|secret| !known.contains(&secret.id));
        }
        Ok(found)
    }
}
