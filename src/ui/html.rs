//! A report as one static page, with no script and nothing to fetch.

use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

use super::marks::{DiffMarks, LineMark};
use super::patch::{DiffLine, DiffLineKind, FilePatch, escape_controls};
use super::report::RunReport;
use crate::error::{Error, Result};
use crate::proof::LineProof;
use crate::secrets;

/// The most bytes of the diff on the page. A browser needs many seconds to lay out more.
const DIFF_LIMIT: usize = 1 << 20;

/// One file of the page's diff.
#[derive(Serialize)]
struct ShownFile {
    path: String,
    lines: Vec<DiffLine>,
    /// How many bytes of its diff there was no room for.
    left_out: usize,
}

impl RunReport {
    /// Renders the report as a page that also shows the run's `diff`, marked by its line proof.
    pub fn to_html(&self, diff: &str, proof: &LineProof) -> Result<String> {
        let (patches, marks) = (FilePatch::all(diff), DiffMarks::of(proof));
        let files = files_to_show(&patches, marks.as_ref());
        let notes = files.iter().flat_map(|file| &file.lines).flat_map(|line| &line.notes);
        let mut linked = vec![false; proof.unproved.len()];
        notes.filter_map(|note| note.entry).for_each(|entry| linked[entry] = true);
        let legend = LineMark::LEGEND.map(|(mark, meaning)| (mark, mark.symbol(), meaning));
        let values = context! {
            report => Serde(self),
            files_left_out => patches.len() - files.len(),
            files => Serde(files),
            linked => Serde(linked),
            legend => Serde(marks.map(|_| legend)),
        };
        // The `.html` in the template's name turns escaping on.
        Environment::new()
            .render_named_str("report.html", include_str!("report.html"), values)
            .map_err(|error| Error::failed(format!("could not make the page: {error}")))
    }
}

/// The files that fit the page, in the diff's order. Those with unproved lines get their room
/// first, and small ones before large ones, so that a generated file cannot push them out.
fn files_to_show(patches: &[FilePatch], marks: Option<&DiffMarks>) -> Vec<ShownFile> {
    let mut by_need: Vec<_> = patches.iter().enumerate().collect();
    by_need.sort_by_cached_key(|(_, it)| (marks.map(|all| all.worst_in(&it.path)), it.text.len()));
    let (mut room, mut shown) = (DIFF_LIMIT, Vec::new());
    for (position, patch) in by_need {
        if room == 0 {
            break;
        }
        let mut lines = patch.lines(room);
        marks.iter().for_each(|marks| marks.apply(&patch.path, &mut lines));
        lines.retain(|line| line.mark.is_some() || !only_names_the_file(line));
        let path = escape_controls(&secrets::redact(&patch.path));
        let left_out = patch.text.len().saturating_sub(room);
        shown.push((position, ShownFile { path, lines, left_out }));
        room = room.saturating_sub(patch.text.len());
    }
    shown.sort_by_key(|(position, _)| *position);
    shown.into_iter().map(|(_, file)| file).collect()
}

/// Whether a line of the header says no more than the file's heading on the page does.
fn only_names_the_file(line: &DiffLine) -> bool {
    let is_name = ["index ", "--- ", "+++ "].iter().any(|start| line.text.starts_with(start));
    line.kind == DiffLineKind::File || (line.kind == DiffLineKind::Note && is_name)
}
