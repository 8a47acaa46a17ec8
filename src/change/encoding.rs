//! Detects how a file's text is encoded, so that a rewritten file can be saved in the same way.

/// The character set of a file, and whether it begins with a byte order mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Charset {
    Utf8,
    Utf8WithMark,
    Utf16Le,
    Utf16Be,
    /// Anything that is not Unicode. Each byte is read as the character of that number, so that
    /// none is lost.
    Bytes,
}

/// A character set and a line ending.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Encoding {
    charset: Charset,
    is_crlf: bool,
}

impl Encoding {
    pub fn of(bytes: &[u8]) -> Self {
        let charset = match bytes {
            [0xff, 0xfe, ..] => Charset::Utf16Le,
            [0xfe, 0xff, ..] => Charset::Utf16Be,
            _ if str::from_utf8(bytes).is_err() => Charset::Bytes,
            [0xef, 0xbb, 0xbf, ..] => Charset::Utf8WithMark,
            _ => Charset::Utf8,
        };
        let count = |wanted: u8| bytes.iter().filter(|&&byte| byte == wanted).count();
        Self { charset, is_crlf: 2 * count(b'\r') > count(b'\n') }
    }

    /// The text, with every line ending in `\n`. `None` if the bytes are no text.
    pub fn decode(self, bytes: &[u8]) -> Option<String> {
        let text = match self.charset {
            Charset::Bytes => bytes.iter().copied().map(char::from).collect(),
            _ => encoding_rs::UTF_8.decode(bytes).0,
        };
        (!text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
    }

    /// The bytes of a text in this character set, and with these line endings.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let text =
            if self.is_crlf { &text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text };
        let marked = || format!("\u{feff}{text}");
        match self.charset {
            Charset::Utf8 => text.into(),
            Charset::Utf8WithMark => marked().into(),
            Charset::Utf16Le => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Charset::Utf16Be => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Charset::Bytes => text.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_saved_as_it_was_read() {
        for bytes in [
            &b"a\nb\n"[..],
            b"a\r\nb\r\n",
            b"\xef\xbb\xbfa\r\n",
            b"# coding: latin-1\n'\xe9\x81'\n",
            b"\xff\xfea\0\r\0\n\0",
            b"\xfe\xff\0a\0\n",
        ] {
            let encoding = Encoding::of(bytes);
            let text = encoding.decode(bytes).unwrap();
            assert!(!text.contains(['\r', '\u{feff}', '\u{fffd}']), "{text:?}");
            assert_eq!(encoding.encode(&text), bytes);
        }
    }
}
