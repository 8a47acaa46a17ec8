//! What a change adds, as the secret scan and the analysers see it.

use std::collections::HashSet;

use super::{Change, File, Version};
use crate::config::Security;
use crate::error::Result;
use crate::secrets::{self, Leak};
use crate::secrets::{ChangedFile, Secret};

impl Change {
    /// The files of the new tree that differ, sorted by path.
    pub fn additions(&self) -> &[ChangedFile] {
        self.additions.get_or_init(|| {
            let files =
                self.files.iter().filter_map(|it| Some(self.describe(it, it.new.as_ref()?)));
            let mut files = Vec::from_iter(files);
            files.sort_by(|one, other| one.path.cmp(&other.path));
            files
        })
    }

    /// The secrets that the change adds, and that `settings` do not allow.
    pub fn leaks(&self, settings: &Security) -> Vec<Leak> {
        secrets::scan(self.additions(), settings)
    }

    fn describe(&self, file: &File, new: &Version) -> ChangedFile {
        let origin = file.moved_from.as_ref().and_then(|path| self.file(path)).unwrap_or(file);
        let old = origin.old.as_ref();
        let needs_streaming = new.text.is_none() && new.entry.is_plain_file();
        ChangedFile {
            path: file.path.clone(),
            old_path: old.map(|_| origin.path.clone()),
            text: new.text.clone().unwrap_or_default(),
            added: file.hunks.iter().map(|it| it.new.clone()).filter(|it| !it.is_empty()).collect(),
            streamed: needs_streaming
                .then(|| self.gained_secrets(old, new).map_err(|it| it.message)),
        }
    }

    /// With no lines to compare, a secret is new if the old version does not have it.
    fn gained_secrets(&self, old: Option<&Version>, new: &Version) -> Result<Vec<Secret>> {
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
