//! Finds the pieces of a change: by a file's grammar if it has one, and otherwise by its text.

use regex::regex;

use super::{LineClaim, text_pieces};
use crate::change::{Change, ChangedFile, FileKind, Version};
use crate::error::Result;
use crate::languages::{TreeReader, imports};
use crate::proof::ProofContext;
use crate::syntax::pieces::{
    self, ChangeFacts, FileVersions, Piece, PieceVariant, Tolerance, VariantKind,
};
use crate::text::path::file_name;

/// The most removed files, and the most removed definitions, for which the rest of the code is searched.
const MOST_SEARCHED: usize = 50;
/// The number of hunks beyond which a file is divided by its text. Comparing its statements would
/// take long, and few of them could be tried anyway.
const MOST_HUNKS: usize = 500;
/// The most changed code that is divided into pieces, which bounds the memory for them.
const MOST_DIVIDED_BYTES: usize = 1 << 20;

/// The pieces of the source and the data that a change edits, each with its file.
pub(super) fn of_change<'c>(
    context: &ProofContext,
    claim: &LineClaim,
    change: &'c Change,
) -> Result<Vec<(&'c ChangedFile, Piece)>> {
    let data = context.changes.data_files(change, claim.tree)?;
    let mut files: Vec<&ChangedFile> = change.changed_sources().chain(data).collect();
    // A file that moved is compared with its old text at its new path.
    files.retain(|&file| std::ptr::eq(change.successor_of(file), file));
    let undivided = take_largest(&mut files);
    let (parsed, plain): (Vec<_>, Vec<_>) = files.into_iter().partition(|it| is_parsed(change, it));

    let renames = change.renames();
    let rename = &|code: &str| renames.apply(code);
    let is_refactor = !claim.evidence.waivers.is_empty() && claim.evidence.red_green.is_empty();
    let versions = Vec::from_iter(parsed.iter().map(|file| versions_of(change, file)));
    let of_parsed = pieces::find(&versions, ChangeFacts { rename, is_refactor });
    let of_plain = plain.iter().map(|file| of_text(change, file, is_refactor));
    let mut found: Vec<_> =
        parsed.iter().chain(&plain).zip(of_parsed.into_iter().chain(of_plain)).collect();
    found.extend(undivided.iter().map(|file| (file, vec![whole_file(file)])));

    let trees = [claim.base, claim.tree].map(|it| TreeReader::new(context.repository, it));
    let unused =
        found.iter_mut().flat_map(|(file, pieces)| pieces.iter_mut().map(|it| (&file.path, it)));
    for (position, (path, piece)) in
        unused.filter(|(_, it)| it.tolerance == Some(Tolerance::UnusedCode)).enumerate()
    {
        // Its own file no longer names the definition, but another may.
        let names = Vec::from_iter(piece.names.iter().map(String::as_str));
        let extensions = Vec::from_iter(path.rsplit('.').next());
        if position >= MOST_SEARCHED || !trees[1].mentioning(&names, &extensions)?.is_empty() {
            piece.tolerance = None;
        }
    }
    let removed = found.iter_mut().filter(|(file, _)| file.new.is_none());
    for (position, (file, pieces)) in removed.enumerate() {
        let is_unused = position < MOST_SEARCHED && is_unused(file, &trees)?;
        let tolerance = is_unused.then_some(Tolerance::UnusedCode);
        *pieces = vec![Piece { tolerance, ..whole_file(file) }];
    }
    let with_file = |(file, pieces): (&&'c ChangedFile, Vec<Piece>)| {
        let file = *file;
        pieces.into_iter().map(move |piece| (file, piece))
    };
    Ok(found.into_iter().flat_map(with_file).collect())
}

/// Takes out the files with the largest edits, until the rest is small enough to divide.
fn take_largest<'c>(files: &mut Vec<&'c ChangedFile>) -> Vec<&'c ChangedFile> {
    const BYTES_A_REMOVED_LINE: usize = 40;
    let size = |file: &ChangedFile| {
        let removed: usize = file.hunks.iter().map(|it| it.old.len()).sum();
        file.added_text().map(|(_, line)| line.len()).sum::<usize>()
            + removed * BYTES_A_REMOVED_LINE
    };
    files.sort_by_cached_key(|file| size(file));
    let mut total = 0;
    let fits = |file: &&&ChangedFile| {
        total += size(file);
        total <= MOST_DIVIDED_BYTES
    };
    let largest = files.split_off(files.iter().take_while(fits).count());
    files.sort_by_key(|file| &file.path);
    largest
}

/// Whether a grammar can read both versions of a file that someone wrote.
fn is_parsed(change: &Change, file: &ChangedFile) -> bool {
    let is_whole =
        |it: &Version| it.syntax.as_ref().is_some_and(|it| it.first_error_line().is_none());
    change.old_version(file).into_iter().chain(&file.new).all(is_whole)
        && file.hunks.len() <= MOST_HUNKS
        && !is_generated(file)
}

fn is_generated(file: &ChangedFile) -> bool {
    let marks = regex!(r"@generated|(?i:generated).*DO NOT EDIT");
    file.new_text().lines().take(5).any(|line| marks.is_match(line))
}

fn versions_of<'c>(change: &'c Change, file: &'c ChangedFile) -> FileVersions<'c> {
    FileVersions {
        old: change.old_version(file).and_then(|it| it.syntax.as_ref()),
        new: file.new_syntax(),
        hunks: file.hunks.iter().map(|it| [it.old.clone(), it.new.clone()]).collect(),
        added_lines: &file.added_lines,
    }
}

/// The pieces of a file without a grammar. One that cannot be read, or that a tool wrote, is one
/// piece.
fn of_text(change: &Change, file: &ChangedFile, is_refactor: bool) -> Vec<Piece> {
    let old = change.old_version(file);
    if old.zip(file.new.as_ref()).is_some_and(|(old, new)| {
        old.entry == new.entry || (old.text.is_some() && old.text == new.text)
    }) {
        return Vec::new();
    }
    let is_text = old.into_iter().chain(&file.new).all(|it| it.text.is_some());
    if !is_text || is_generated(file) || file.new.as_ref().is_some_and(|it| it.entry.is_link()) {
        return vec![whole_file(file)];
    }
    let old_text = old.and_then(|it| it.text.as_deref()).unwrap_or_default();
    text_pieces::find(file, old_text, is_refactor)
}

/// The piece that is all of a file's change.
fn whole_file(file: &ChangedFile) -> Piece {
    let description = match file.new {
        Some(_) => "without the change to this file",
        None => "with this removed file put back",
    };
    let line = |line: Option<&usize>| line.copied().unwrap_or(1);
    let span = line(file.added_lines.first())..=line(file.added_lines.last());
    Piece::new(span, vec![PieceVariant::new(VariantKind::FileUndone, Vec::new(), description)])
}

/// Whether a removed file is source that no code of its kind loads any more. A framework may find a
/// migration or a template without loading it by name, so only a file with a grammar can be unused.
fn is_unused(file: &ChangedFile, [old_tree, tree]: &[TreeReader; 2]) -> Result<bool> {
    let Some((stem, extension)) = file_name(&file.path).rsplit_once('.') else { return Ok(false) };
    if file.kind != FileKind::Source || file.old_syntax().is_none() || stem.contains('\n') {
        return Ok(false);
    }
    for path in tree.mentioning(&[stem], &[extension])? {
        let mentions = imports::mentions(old_tree, &path, &tree.text(&path)?, |_| true)?;
        if mentions.iter().any(|it| it.path == file.path) {
            return Ok(false);
        }
    }
    Ok(true)
}
