//! A diff for a person at a terminal, with the marks of the line proof beside its lines.

use anstyle::{AnsiColor, Style};

use super::marks::{DiffMarks, LineMark};
use super::patch::{DiffLine, DiffLineKind, FilePatch};
use super::terminal::{BOLD, DIM, Page, colour_of};
use crate::proof::{LineProof, Mark};

/// The diff in colour, with its control characters escaped. If a line proof is given, its marks
/// stand in a column of their own, and its summary follows.
pub fn diff_page(diff: &str, proof: Option<&LineProof>) -> Page {
    let (mut page, marks) = (Page::default(), proof.and_then(DiffMarks::of));
    for file in FilePatch::all(diff) {
        let mut lines = file.lines(usize::MAX);
        marks.iter().for_each(|marks| marks.apply(&file.path, &mut lines));
        for line in &lines {
            if marks.is_some() {
                add_mark(line, &mut page);
            }
            page.styled(style_of_kind(line.kind), &line.text).end_line();
        }
    }
    let Some(proof) = proof.filter(|_| !diff.is_empty()) else { return page };
    page.line("");
    if marks.is_some() {
        for (mark, meaning) in LineMark::LEGEND {
            page.styled(style_of(mark), mark.symbol()).styled(DIM, format!(" {meaning}"));
            page.styled(Style::new(), if mark == LineMark::LeftAlone { "\n" } else { "   " });
        }
    } else if proof.unproved.is_empty() {
        page.marked(Mark::Note, "no line is marked: the line proof has not run on this attempt");
    }
    page.line_proof(proof);
    page
}

/// Adds the line's notes, and begins the line with its mark. The change's own text never stands in
/// the first column, so it cannot pass for either.
fn add_mark(line: &DiffLine, page: &mut Page) {
    for note in &line.notes {
        let style = if note.mark == LineMark::Unproved { style_of(note.mark) } else { DIM };
        page.styled(style, format!("┌ {}", note.text)).end_line();
    }
    match line.mark {
        Some(mark) => page.styled(style_of(mark), format!("{} ", mark.symbol())),
        None => page.styled(Style::new(), "  "),
    };
}

fn style_of(mark: LineMark) -> Style {
    match mark {
        LineMark::Proved => colour_of(Mark::Good),
        LineMark::Unproved => colour_of(Mark::Weak),
        LineMark::Tolerated => BOLD,
        LineMark::LeftAlone => DIM,
    }
}

fn style_of_kind(kind: DiffLineKind) -> Style {
    match kind {
        DiffLineKind::File => BOLD,
        DiffLineKind::Note => DIM,
        DiffLineKind::Added => AnsiColor::Green.on_default(),
        DiffLineKind::Removed => AnsiColor::Red.on_default(),
        DiffLineKind::Context => Style::new(),
    }
}
