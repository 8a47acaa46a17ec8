//! Decodes text files. Text that a person wrote for an agent is decoded strictly: an invalid byte
//! is an error and is never replaced, since the agent would then be paid to work from other words.

use std::fmt::Display;
use std::path::Path;

use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::error::{Error, Result};

const HOW_TO_SAVE: &str = "save it as UTF-8, or as UTF-16 with a byte-order mark";

/// Decodes a file as editors save it: UTF-8, or UTF-16 with a byte-order mark. It replaces what is
/// not valid, so words for an agent go through [`decode_exactly`].
pub fn decode(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// Reads a file and decodes it with [`decode`].
pub fn read(path: &Path) -> std::io::Result<String> {
    fs_err::read(path).map(|bytes| decode(&bytes))
}

/// Decodes as [`decode`] does, or says where in `origin` that is impossible.
pub fn decode_exactly(bytes: &[u8], origin: impl Display) -> Result<String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let (mut decoder, bytes) = (encoding.new_decoder_without_bom_handling(), &bytes[mark..]);
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(room.unwrap_or_default());
    let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    // Files that were joined with `cat` have a mark each.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n");
    let text = text.trim_start_matches('\u{feff}');
    if let Some((before, _)) = text.split_once('\0') {
        return Err(Error::usage(
            format!("{origin} is not text in {}: {} has a NUL", encoding.name(), end_of(before)),
            format!("{HOW_TO_SAVE}; UTF-32, and UTF-16 without the mark, are not read"),
        ));
    }
    let DecoderResult::Malformed(length, after) = result else { return Ok(text.to_owned()) };
    let invalid = bytes.iter().skip(read.saturating_sub(usize::from(length + after)));
    let invalid: Vec<_> = invalid.take(length.into()).map(|it| format!("0x{it:02X}")).collect();
    let (name, place, invalid) = (encoding.name(), end_of(text), invalid.join(" "));
    let hint = if encoding == UTF_8 {
        format!("{HOW_TO_SAVE}; `iconv -f ENCODING -t UTF-8` converts from another encoding")
    } else {
        format!("it is cut off or damaged there; correct that, and {HOW_TO_SAVE}")
    };
    Err(Error::usage(format!("{origin} is not valid {name}: {place} has {invalid}"), hint))
}

/// The line and column of the character that follows `text`.
fn end_of(text: &str) -> String {
    let column = text.chars().rev().take_while(|&it| it != '\n').count() + 1;
    format!("line {}, column {column}", text.matches('\n').count() + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    }

    #[test]
    fn valid_text_reads_alike_however_it_was_saved() {
        let saved = "\u{feff}é😀\r\n\u{feff}\u{fffd}\r";
        for bytes in [saved.into(), utf16(saved, u16::to_le_bytes), utf16(saved, u16::to_be_bytes)]
        {
            assert_eq!(decode_exactly(&bytes, "it").unwrap(), "é😀\n\u{fffd}\n");
        }
        assert_eq!(decode_exactly(b"", "it").unwrap(), "");
    }

    #[test]
    fn invalid_text_is_refused_with_its_place() {
        for (bytes, message) in [
            (&b"a\r\n\xc3\xa9 A\xf1o"[..], "it is not valid UTF-8: line 2, column 4 has 0xF1"),
            (b"\xef\xbb\xbfa\xe2\x82", "it is not valid UTF-8: line 1, column 2 has 0xE2 0x82"),
            (b"\xff\xfea\0b", "it is not valid UTF-16LE: line 1, column 2 has 0x62"),
            (b"\xfe\xff\xdc\0\0a", "it is not valid UTF-16BE: line 1, column 1 has 0xDC 0x00"),
            (b"a\0\xf1\0", "it is not text in UTF-8: line 1, column 2 has a NUL"),
            (b"\xff\xfe\0\0a\0\0\0", "it is not text in UTF-16LE: line 1, column 1 has a NUL"),
        ] {
            assert_eq!(decode_exactly(bytes, "it").unwrap_err().message, message);
        }
    }
}
