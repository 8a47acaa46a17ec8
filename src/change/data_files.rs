//! Finds the changed data and configuration that the product may read. Such a file needs no red
//! test, but the line proof asks for a test that fails without it.

use super::{Change, ChangeStore, ChangedFile, FileKind, auxiliary, formats};
use crate::error::Result;
use crate::languages::TreeReader;
use crate::text::globs::is_listed;
use crate::text::path::{file_name, parent};
use crate::workspace::TreeId;

/// The names of a product's own settings. Other files at the top of a package most often hold the
/// settings of some tool.
const PRODUCT_SETTINGS: &str = "config.* settings.* app.* application.* defaults.*";
/// The most names that are looked for in the code.
const MOST_SEARCHED: usize = 200;

impl ChangeStore {
    /// The files of a change that are neither source nor tests, and that the product in `tree` may
    /// read: data below the top of a package, and any other file whose name is in some code.
    pub fn data_files<'c>(
        &self,
        change: &'c Change,
        tree: &TreeId,
    ) -> Result<Vec<&'c ChangedFile>> {
        let (reader, project) =
            (TreeReader::new(&self.project.repository, tree), &self.project.prefix);
        let (mut found, mut searched) = (Vec::new(), 0);
        for file in change.files_of_kind(FileKind::Other) {
            let (path, name) = (file.path.as_str(), file_name(&file.path));
            let is_code = formats::is_program(path, formats::ContentKind::Text);
            if is_code
                || name.starts_with('.')
                || formats::is_for_people(path)
                || auxiliary::role_of(path, project, &reader)?.is_some()
            {
                continue;
            }
            let is_at_top =
                parent(path) == project || !reader.manifests_in(parent(path))?.is_empty();
            if formats::is_data(path) && (!is_at_top || is_listed(PRODUCT_SETTINGS, name)) {
                found.push(file);
            } else if searched < MOST_SEARCHED && !name.contains('\n') {
                searched += 1;
                let readers = reader.mentioning(&[name], &formats::program_extensions())?;
                found.extend((!readers.is_empty()).then_some(file));
            }
        }
        Ok(found)
    }
}
