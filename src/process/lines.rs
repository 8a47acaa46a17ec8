//! Ways to hold a child's output in bounded memory.

/// A splitter that cuts a stream into lines. A line over the limit is dropped whole, since half a
/// JSON event is of no use.
#[derive(Debug)]
pub struct Lines {
    /// The start of a line that has not ended.
    pending: Vec<u8>,
    limit: usize,
    /// Whether the current line has passed the limit.
    overlong: bool,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self { pending: Vec::new(), limit, overlong: false }
    }

    /// The lines that `bytes` completes, without their endings.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.overlong |= self.pending.len() + piece.len() > self.limit;
            if !self.overlong {
                self.pending.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                lines.extend(self.finish());
            }
        }
        lines
    }

    /// The last line, when the stream ends without a newline.
    pub fn finish(&mut self) -> Option<String> {
        let line = std::mem::take(&mut self.pending);
        let usable = !std::mem::take(&mut self.overlong) && !line.is_empty();
        usable.then(|| String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned())
    }
}

/// A buffer that keeps only the last `limit` bytes of a stream.
#[derive(Debug)]
pub struct Tail {
    bytes: Vec<u8>,
    limit: usize,
}

/// A tail of 1 MiB, which holds any reply of a model.
impl Default for Tail {
    fn default() -> Self {
        Self::new(1 << 20)
    }
}

impl Tail {
    pub fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        // Trimming only at twice the limit keeps the cost per byte constant.
        if self.bytes.len() > 2 * self.limit {
            self.bytes.drain(..self.bytes.len() - self.limit);
        }
    }

    pub fn text(&self) -> String {
        let start = self.bytes.len().saturating_sub(self.limit);
        String::from_utf8_lossy(&self.bytes[start..]).into_owned()
    }

    /// Returns the text, and empties the buffer.
    pub fn take(&mut self) -> String {
        std::mem::replace(self, Self::new(self.limit)).text()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_split_between_reads_survives() {
        let text = "日本\r\n語".as_bytes();
        for cut in 0..text.len() {
            let mut lines = Lines::new(100);
            let mut seen = lines.push(&text[..cut]);
            seen.extend(lines.push(&text[cut..]));
            seen.extend(lines.finish());
            assert_eq!(seen, ["日本", "語"]);
        }
    }

    #[test]
    fn the_line_after_an_overlong_one_is_read() {
        let mut lines = Lines::new(8);
        assert!(lines.push(b"0123456").is_empty());
        assert_eq!(lines.push(b"789\nresult\n"), ["result"]);
    }

    #[test]
    fn a_tail_keeps_the_end() {
        let mut tail = Tail::new(4);
        for chunk in ["abc", "defgh", "ij"] {
            tail.push(chunk.as_bytes());
        }
        assert_eq!(tail.text(), "ghij");
    }
}
