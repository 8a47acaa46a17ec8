//! Finds the plainest signs in code that has no grammar, by the text of its lines.

use regex::regex;

use super::{CodeSign, SignKind, quoted, wording};

/// The signs in a text.
pub fn signs_in_text(text: &str) -> Vec<CodeSign> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let sign_at = |(index, line): (usize, &&str)| {
        let (kind, predicate) = judge(line, lines.get(index + 1).unwrap_or(&""))?;
        Some(CodeSign::new(kind, [index + 1; 2], line, format!("{} {predicate}", quoted(line))))
    };
    lines.iter().enumerate().filter_map(sign_at).collect()
}

/// The kind of sign that a line is, with the words for it. `next` is the line below.
fn judge(line: &str, next: &str) -> Option<(SignKind, &'static str)> {
    let mark = regex!(r"(^|\s)(//|#\s|--\s|/\*|<!--|\{#)|^\*\s").find(line);
    let (code, comment) = line.split_at(mark.map_or(line.len(), |it| it.start()));
    let message = code.split(['"', '\'']).nth(1).unwrap_or_default();
    let raises = regex!(r"(?-u)\b(throw|raise|die|fail|abort|panic|error|fatalError)\b");
    let placeholder =
        regex!(r"(?-u)\bthrow (new )?(NotImplementedException|UnimplementedError)\b|\bTODO\(");
    let is_missing = placeholder.is_match(code)
        || (raises.is_match(code) && wording::says_not_implemented(message));
    let debugger =
        regex!(r"^(binding\.(pry|irb)|byebug|debugger);?$|^(var_dump|dd)\(|^Debugger\.Break\(");
    let print = regex!(r"(?i-u)^[\w.:]*(print\w*|puts|echo|writeline|cout|cerr)\b");
    let catch =
        regex!(r"(?-u)\bcatch\s*(\((\.\.\.|\\?(Exception|Throwable)( \$?\w+)?)\))?\s*\{\s*(\}|$)");
    let is_switched = regex!(r"(?-u)\b(if|unless)\b").is_match(code);
    if is_missing && !wording::says_unsupported(message) {
        Some((SignKind::Stub, "stands in for missing code"))
    } else if wording::stands_in_for_work(comment) {
        Some((SignKind::Stub, "stands in for work that was not done"))
    } else if debugger.is_match(code)
        || (print.is_match(code) && wording::says_debugging(message) && !is_switched)
    {
        Some((SignKind::Debugging, "is left over from debugging"))
    } else if catch.is_match(code) && (code.ends_with('}') || next == "}") {
        Some((SignKind::Swallowed, "drops every error without a trace"))
    } else {
        None
    }
}
