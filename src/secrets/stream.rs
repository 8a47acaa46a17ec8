//! Finds the secrets in a file that is too large to hold, or is no text, a piece at a time.

use std::collections::HashSet;
use std::io::{self, Read};

use super::{Secret, find};

/// How many bytes are read at a time.
const PIECE: usize = 1 << 20;
/// How far two pieces overlap. It is longer than any secret, so one on the edge of a piece is whole
/// in the next.
const OVERLAP: usize = 16 << 10;

/// Finds each secret in the content once. In a binary file only secrets of a known form count, and
/// they have no line.
pub fn secrets_in(content: &mut dyn Read) -> io::Result<Vec<Secret>> {
    let (mut secrets, mut seen) = (Vec::new(), HashSet::new());
    let (mut window, mut line) = (String::new(), 1);
    let (mut is_utf16, mut is_binary) = (None, false);
    // Where the last secret that was taken ends in the window.
    let mut taken_to = 0;
    loop {
        let mut piece = Vec::new();
        let is_last = content.take(PIECE as u64).read_to_end(&mut piece)? < PIECE;
        if *is_utf16.get_or_insert(matches!(piece[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..])) {
            piece.retain(|&byte| byte != 0);
        }
        is_binary |= piece.contains(&0);
        window.push_str(&String::from_utf8_lossy(&piece));
        let edge = window.len().saturating_sub(if is_last { 0 } else { OVERLAP });
        let edge = window.floor_char_boundary(edge);
        let mut counted_to = 0;
        for (range, secret) in find(&window).into_iter().filter(|(range, _)| range.start < edge) {
            line += window[counted_to..range.start].matches('\n').count() as u64;
            counted_to = range.start;
            let is_new = range.start >= taken_to;
            taken_to = taken_to.max(range.end);
            if is_new && !(is_binary && secret.is_by_context) && seen.insert(secret.id.clone()) {
                secrets.push(Secret { line: Some(line).filter(|_| !is_binary), ..secret });
            }
        }
        if is_last {
            return Ok(secrets);
        }
        // What stands before a secret is part of its pattern, so some of that is kept too.
        let cut = window.floor_char_boundary(edge.saturating_sub(OVERLAP));
        line += window[counted_to..].matches('\n').count() as u64;
        line -= window[cut..].matches('\n').count() as u64;
        taken_to = taken_to.max(edge) - cut;
        window.drain(..cut);
    }
}
