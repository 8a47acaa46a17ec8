//! A confined child's own temporary folder.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Access, Policy};
use crate::text::path::follow_links;
use crate::text::stable_hash;

/// A child's temporary folder, which is removed when this is dropped. The system's folder is not
/// enough: if the checkout lies inside the system's folder, Landlock lets nothing new be made
/// there.
pub struct TempFolder {
    folder: TempDir,
    /// The policy's options that name the folder. There are none if the child may write `/tmp`.
    options: Vec<(String, String)>,
}

impl TempFolder {
    /// Makes the folder, and lets `policy` write it.
    pub fn new(policy: &mut Policy) -> io::Result<Self> {
        let private = std::fs::Permissions::from_mode(0o700);
        // A short name, since the path of a socket in it may have only about 100 bytes.
        let make = |name: &str, random: usize| {
            let mut builder = tempfile::Builder::new();
            builder.prefix(name).rand_bytes(random).permissions(private.clone()).tempdir()
        };
        // A cache may go by its own path, so children with the same links get the same name, as
        // long as it is free.
        let hash = policy.temp_folder_links.first().map(|it| stable_hash(it.as_bytes().to_vec()));
        let named = hash.and_then(|hash| make(&format!("kj{:06x}", hash >> 40), 0).ok());
        let folder = named.map_or_else(|| make("kj", 6), Ok)?;
        policy.set(folder.path(), Access::Write);
        for target in policy.temp_folder_links.iter().map(Path::new) {
            symlink(target, folder.path().join(target.file_name().unwrap_or_default()))?;
        }
        let has_tmp = policy.allows_all_of(&follow_links(Path::new("/tmp")), Access::Write);
        let options = if has_tmp { Vec::new() } else { policy.temp_folder_options.clone() };
        Ok(Self { folder, options })
    }

    /// The variables that point the child at this folder. `value_of` gives the value that a
    /// variable would have otherwise.
    pub fn variables(&self, value_of: &dyn Fn(&str) -> Option<OsString>) -> Vec<(&str, OsString)> {
        let path = self.folder.path();
        let names = ["TMP", "TEMP"].into_iter().filter(|name| value_of(name).is_some());
        let mut variables = Vec::from_iter(names.chain(["TMPDIR"]).map(|name| (name, path.into())));
        for (name, option) in &self.options {
            let mut options = OsString::from(option.replace("{}", &path.to_string_lossy()) + " ");
            options.push(value_of(name).unwrap_or_default());
            variables.push((name, options));
        }
        variables
    }
}

/// Makes read-only folders writable, so that what tests leave in them can be removed.
impl Drop for TempFolder {
    fn drop(&mut self) {
        if std::fs::remove_dir_all(self.folder.path()).is_err() {
            let entries = WalkDir::new(self.folder.path()).follow_root_links(false).into_iter();
            for entry in entries.flatten().filter(|entry| entry.file_type().is_dir()) {
                let _ = std::fs::set_permissions(entry.path(), PermissionsExt::from_mode(0o700));
            }
        }
    }
}
