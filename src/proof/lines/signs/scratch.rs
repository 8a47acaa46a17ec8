//! Finds the new files that look left behind: backups, scratch scripts, saved output and notes.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;

use super::SignSearch;
use crate::change::{ChangedFile, FileKind};
use crate::error::Result;
use crate::languages::files::{self, Convention};
use crate::proof::lines::{Unproved, UnprovedReason};
use crate::syntax::Syntax;
use crate::text::globs::{has_extension, is_listed, is_under};
use crate::text::path::{file_name, join_inside, parent};

// All these lists are in lower case.
const BACKUPS: &str = "*.bak *.orig *.rej *.swp *.swo *~ *.old *.backup *.bak.* *.old.* *.orig.*";
/// The endings that make a file a copy of the one without them.
const COPY_ENDINGS: &[&str] = &["old", "backup", "bak", "orig", "original", "copy", "fixed", "new"];
const SCRIPTS: &str = "debug_* debug-* *_debug dbg_* scratch scratch_* scratch-* scratchpad tmp \
                       tmp_* tmp-* temp_test repro repro_* repro-* reproduce* untitled*";
/// The scripts that are scratch only at the top of a package.
const TOP_SCRIPTS: &str = "debug temp temp_* temp-* try try_* try-* play playground foo check_fix* \
                           verify_* verify-* quick_* quick-* manual_* manual-*";
const OUTPUT: &str = "*.log *.tmp *.prof *.pid *.stackdump .ds_store .coverage nohup.out";
const TOP_OUTPUT: &str = "*.out *.dump *.patch *.diff out.txt out.json output.txt output.json \
                          *_output.txt *-output.txt result.txt results.txt *_results.txt \
                          *-results.txt debug*.txt debug*.json dump.json dump.txt log.txt tmp*.* \
                          scratch*.*";
const NOTES: &str = "*summary* notes *_notes *-notes plan *_plan implementation* fix fixes fix_* \
                     *_fix *_fixes *_report analysis *_analysis changes_made progress solution \
                     findings investigation* walkthrough";

/// A new file whose name suggests that it was left behind.
struct ScratchFile<'a> {
    file: &'a ChangedFile,
    /// What it seems to be, as a phrase.
    description: &'static str,
    /// The word by which another file would refer to it.
    reference: &'a str,
}

impl SignSearch<'_> {
    /// The new files that have such a name, and that no other file refers to.
    pub(super) fn scratch_files(&self) -> Result<Vec<Unproved>> {
        let mut suspects = Vec::new();
        for file in self.change.files.iter().filter(|it| it.old.is_none()) {
            let name = file_name(&file.path);
            let is_code = files::rules_for(name).is_some();
            let reference = if is_code { stem_of(name) } else { name };
            let description = self.describe(file)?;
            suspects.extend(description.map(|description| ScratchFile {
                file,
                description,
                reference,
            }));
        }
        let used = self.referred_to(&suspects)?;
        let unused = suspects.iter().enumerate().filter(|(index, _)| !used.contains(index));
        let entry = |(_, ScratchFile { file, description, .. }): (usize, &ScratchFile)| {
            let lines = [1, file.new_text().lines().count().max(1)];
            let detail = format!("the file looks like {description}, and nothing refers to it");
            Unproved::at(&file.path, lines, UnprovedReason::Litter, detail)
        };
        Ok(unused.map(entry).collect())
    }

    /// What the file seems to be, if its name is that of litter.
    fn describe(&self, file: &ChangedFile) -> Result<Option<&'static str>> {
        let (name, folder) = (file_name(&file.path).to_lowercase(), parent(&file.path));
        let (stem, is_code) = (stem_of(&name), files::rules_for(&name).is_some());
        if file.kind == FileKind::TestData && !has_extension(&name, "bak orig rej swp") {
            return Ok(None);
        } else if is_listed(BACKUPS, &name)
            || (file.new_tests().is_empty() && self.is_copy(&file.path)?)
        {
            return Ok(Some("a backup"));
        } else if file.moved_from.is_some() {
            return Ok(None);
        }
        let is_top = folder.is_empty() || !self.new.manifests_in(folder)?.is_empty();
        let is_named = |anywhere, at_top, name| {
            is_listed(anywhere, name) || (is_top && is_listed(at_top, name))
        };
        let has_tests = file.kind == FileKind::Test
            && file.new_syntax().is_none_or(|it| !it.tests().is_empty());
        // Where a folder is one scope, its files are used without being named.
        let stands_alone = !Convention::FolderScope.includes(&file.path)
            || file.new_syntax().is_some_and(Syntax::is_program);
        let is_idle_test = is_top && file.kind == FileKind::Test && stem.starts_with("test_");
        let is_script = is_named(SCRIPTS, TOP_SCRIPTS, stem) || is_idle_test;
        let is_in_scratch = is_under(&file.path, "scratch tmp .tmp") && !name.starts_with(".git");
        let is_note =
            has_extension(&name, "md txt") && is_listed(NOTES, stem) && !stem.contains("release");
        Ok(if is_code {
            ((is_script || is_in_scratch) && !has_tests && stands_alone)
                .then_some("a scratch script")
        } else if is_named(OUTPUT, TOP_OUTPUT, &name) || is_in_scratch {
            Some("saved output")
        } else {
            (is_top && is_note).then_some("notes on the work")
        })
    }

    /// Whether the path is that of another file, with an ending such as `_old` before its
    /// extension.
    fn is_copy(&self, path: &str) -> Result<bool> {
        let Some((stem, extension)) = file_name(path).rsplit_once('.') else { return Ok(false) };
        let Some((original, ending)) = stem.rsplit_once(['_', '-', ' ']) else { return Ok(false) };
        let is_shared = Convention::FolderScope.includes(path) && ["copy", "new"].contains(&ending);
        let original = join_inside(parent(path), &format!("{original}.{extension}"));
        Ok(COPY_ENDINGS.contains(&ending) && !is_shared && self.new.paths()?.contains(&original))
    }

    /// The positions of the suspects that a file mentions which is no suspect itself.
    fn referred_to(&self, suspects: &[ScratchFile]) -> Result<HashSet<usize>> {
        let words: Vec<&str> = suspects.iter().map(|it| it.reference).collect();
        let own: HashSet<&str> = suspects.iter().map(|it| it.file.path.as_str()).collect();
        let Ok(search) = AhoCorasick::new(&words) else { return Ok((0..words.len()).collect()) };
        let (mut used, is_in_word) = (HashSet::new(), |c: char| c.is_alphanumeric() || c == '_');
        for path in self.new.mentioning(&words, &[])? {
            if own.contains(path.as_str()) || path.ends_with("ignore") {
                continue;
            }
            let text = self.new.text(&path)?;
            for found in search.find_overlapping_iter(&text) {
                let (before, after) = (&text[..found.start()], &text[found.end()..]);
                // A plain word such as `debug` refers to a file only in a path or an import.
                let is_plain = text[found.range()].chars().all(char::is_alphabetic);
                let is_path = ["/", "import ", "from ", "from .", "mod "]
                    .iter()
                    .any(|it| before.ends_with(it));
                if !before.ends_with(is_in_word)
                    && !after.starts_with(is_in_word)
                    && (is_path || !is_plain)
                {
                    used.insert(found.pattern().as_usize());
                }
            }
        }
        Ok(used)
    }
}

/// A file's name without its last extension.
fn stem_of(name: &str) -> &str {
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|it| !it.is_empty()).unwrap_or(name)
}
