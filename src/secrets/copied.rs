//! Reads the secret values of the files that a workspace gets from the user's checkout.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use super::secrecy::{SecretValue, values_in_file};
use super::{AllowedFiles, Secret, id_of, known};
use crate::config::Config;
use crate::error::Result;
use crate::text;
use crate::workspace::{Repository, TreeId};

/// The largest file that is read, in bytes. A larger one holds data, not settings.
const LARGEST_FILE: u64 = 1 << 20;

/// The size and the time of each file as it was last read.
static READ: Mutex<BTreeMap<PathBuf, (u64, Option<SystemTime>)>> = Mutex::new(BTreeMap::new());

/// Registers the secret values in these `files` of the checkout, and the credentials that `config`
/// names. From then on, they are found and hidden like any other secret.
///
/// A value that `base` holds is no secret, and only files that have changed are read again. In a
/// file with one of the `code_extensions`, only a value in quotes can be a secret.
pub fn register_copied_values<'a>(
    repository: &Repository,
    files: impl Iterator<Item = &'a PathBuf>,
    code_extensions: &str,
    config: &Config,
    base: &TreeId,
) -> Result<()> {
    // The lock is held to the end, so that a second thread waits until the values are known.
    let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    let settings = &config.security;
    let allowed = AllowedFiles::of(settings);
    let (mut values, mut stamps) = (Vec::new(), Vec::new());
    for path in files {
        let (file, name) = (repository.root.join(path), path.to_string_lossy());
        let Ok(found) = file.metadata() else { continue };
        let stamp = (found.len(), found.modified().ok());
        if read.get(&file) == Some(&stamp) || !found.is_file() || found.len() > LARGEST_FILE {
            continue;
        }
        // A file that cannot be read cannot be copied either.
        let text = text::read(&file).unwrap_or_default();
        stamps.push((file, stamp));
        if !text.contains('\0') && !allowed.contains(&name) {
            let found = values_in_file(path, &text, code_extensions).into_iter();
            let found = found.filter(|it| !settings.allow_secrets.contains(&id(&name, &it.name)));
            values.extend(found.map(|value| SecretValue { file: Some(name.to_string()), ..value }));
        }
    }
    config.quality.sonar.iter().for_each(|sonar| known::add_credential(&sonar.token_env));
    let texts: Vec<_> = values.iter().map(|it| it.text.as_str()).collect();
    let mut public: HashSet<_> = repository.texts_in(base, &texts)?.into_iter().collect();
    for text in known::current().texts().chain(texts) {
        public.extend(repository.is_object_id(text)?.then(|| text.to_owned()));
    }
    known::update(values, &public);
    read.extend(stamps);
    Ok(())
}

/// Whether a value was registered from this file.
pub fn has_registered_values(path: &Path) -> bool {
    known::current().of_files().any(|it| it.file.as_deref() == Some(&path.to_string_lossy()))
}

/// Whether `text` has a secret value of a copied file in it.
pub fn holds_copied_value(text: &str) -> bool {
    let known = known::current();
    known.find(text.as_bytes()).iter().any(|(_, it)| it.is_some_and(|it| it.file.is_some()))
}

/// The secret to report for a known value, or `None` if the value is not from a copied file.
pub(super) fn secret(known: &SecretValue) -> Option<Secret> {
    let (file, name) = (known.file.as_ref()?, &known.name);
    Some(Secret::copied(id(file, name), format!("the value of {name} in {file}")))
}

/// The id of a copied value. It is made from the file and the name, since a short password could be
/// guessed from its own hash.
pub(super) fn id(file: &str, name: &str) -> String {
    id_of(&format!("{file}\0{name}"))
}
