//! Finds the tests that read the text of the source, instead of running it.

use std::collections::{HashMap, HashSet};

use super::SignSearch;
use crate::change::{FileKind, Version};
use crate::error::Result;
use crate::languages::files;
use crate::proof::lines::{Unproved, UnprovedReason};
use crate::syntax::Syntax;
use crate::syntax::signs::ReadSubject;
use crate::text::globs::{is_listed, is_under};
use crate::text::headline;
use crate::text::path::file_name;

/// The folders and files that are no source, for the files that the change has not classified.
const TEST_SIDE: &str = "*fixture* test tests test_* *_test.* *.test.* *.spec.* testdata __tests__ \
                         spec example examples docs templates";

impl SignSearch<'_> {
    pub(super) fn source_reads(&self) -> Result<Vec<Unproved>> {
        let sources = self.change.files_of_kind(FileKind::Source).filter_map(|it| it.new_syntax());
        let functions: HashSet<&str> = sources.flat_map(Syntax::function_names).collect();
        let (mut found, mut by_name) = (Vec::new(), None);
        for file in self.change.changed_tests() {
            let Some(syntax) = file.new_syntax() else { continue };
            let old: HashSet<_> =
                Version::text_of(self.change.old_version(file)).lines().map(str::trim).collect();
            let new: HashSet<_> = file
                .added_text()
                .filter(|(_, it)| !old.contains(it.trim()))
                .map(|it| it.0)
                .collect();
            for read in syntax.source_reads(file.kind == FileKind::Source) {
                let source = match read.subject {
                    _ if !(read.lines[0]..=read.lines[1]).any(|it| new.contains(&it)) => None,
                    ReadSubject::Code(name) => Some(name),
                    ReadSubject::Value(name) => Some(name).filter(|it| functions.contains(it)),
                    ReadSubject::File(strings) => {
                        if by_name.is_none() {
                            by_name = Some(self.sources_by_name()?);
                        }
                        strings.iter().find_map(|it| source_named(by_name.as_ref()?, it))
                    }
                };
                found.extend(source.map(|source| {
                    let source = headline(source, 80);
                    let detail =
                        format!("the test reads the text of `{source}` instead of running it");
                    Unproved::at(&file.path, read.lines, UnprovedReason::ReadsSource, detail)
                }));
            }
        }
        Ok(found)
    }

    /// The paths of the new tree's source files, by their names.
    fn sources_by_name(&self) -> Result<HashMap<&str, Vec<&str>>> {
        let mut sources = HashMap::<_, Vec<_>>::new();
        for path in self.new.paths()?.iter().filter(|it| files::rules_for(it).is_some()) {
            let by_path = || !is_listed(TEST_SIDE, path) && !is_under(path, TEST_SIDE);
            if self.change.file(path).map_or_else(by_path, |it| it.kind == FileKind::Source) {
                sources.entry(file_name(path)).or_default().push(path.as_str());
            }
        }
        Ok(sources)
    }
}

/// The source file whose path ends as this string does.
fn source_named<'a>(sources: &HashMap<&str, Vec<&'a str>>, string: &str) -> Option<&'a str> {
    let ending = string.rsplit('}').next().unwrap_or(string).trim_start_matches(['.', '/']);
    sources.get(file_name(ending))?.iter().copied().find(|path| path.ends_with(ending))
}
