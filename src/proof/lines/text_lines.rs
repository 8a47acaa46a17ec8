//! What can be told of some lines in a file that has no grammar.

use regex::regex;

use crate::change::{ChangedFile, FileKind, bare_code};
use crate::languages::files::Convention;
use crate::text::globs::has_extension;

/// The edits that make a line of most languages wrong.
const SWAPS: &[(&str, &str)] = &[
    (" == ", " != "),
    (" != ", " == "),
    (" < ", " >= "),
    (" > ", " <= "),
    (" <= ", " > "),
    (" >= ", " < "),
    (" * ", " + "),
    (" - ", " + "),
    (" + ", " - "),
    (" / ", " * "),
    ("true", "false"),
    ("false", "true"),
    ("return \"", "return \"wrong "),
];

/// Whether a line of this file is more than a comment, an import, logging, an index or a version.
pub(super) fn counts(file: &ChangedFile, line: &str) -> bool {
    let in_any_file = regex!(
        r#"(?x)^(<!--.*-->$ | \#$ | \#!
        | (\w+\s+)*["']?_*(?i:version)_*["']?\s*[:=]\s*["']?v?[0-9]+\.[0-9]
        | v?[0-9]+\.[0-9]+\.[0-9]+\S*$)"#
    );
    let in_code = regex!(
        r#"(?x)^((import|package|using|use)\s+(static\s+)?[\w.\\*]+;?$
        | CREATE\ INDEX\ .*;$
        | (require|require_relative|\#include)\s*['"<]
        | ([$@]?this(\.|->))?[$@]?_?(?i:log|logger)(\.|->|::)(?i:debug|info|warn|warning|error|trace)\b)"#
    );
    let in_block_comment = regex!(r"^(/\*[^/]*$|\*$|\*/$|\* [@A-Z{<])");
    let trimmed = line.trim();
    let is_left_alone = in_any_file.is_match(trimmed)
        || (file.kind == FileKind::Source && in_code.is_match(trimmed))
        || (Convention::SlashComments.covers(&file.path) && in_block_comment.is_match(trimmed));
    !is_left_alone && bare_code(&file.path, line).next().is_some()
}

/// Whether a line seems to do something by itself, and not only to declare, annotate, close or lay
/// out. In a template, that is a line with a placeholder.
pub(super) fn is_statement(path: &str, line: &str) -> bool {
    let declares = regex!(
        r"(?x)^(@|\[\w+.*\]$ | (set|local|declare|export|private|public|protected|attr_\w+|end|fi|done|esac|else|then|do|break)\b
        | (return|exit)(\ 0)?;?$)"
    );
    let line = line.trim();
    if has_extension(path, "erb ejs hbs htm html j2 jinja njk tmpl twig txt xml") {
        return line.contains("{{") || line.contains("<%=");
    }
    line.contains(char::is_alphanumeric) && !declares.is_match(line)
}

/// Whether two texts of the file at `path` differ only in comments and layout.
pub(super) fn are_alike(path: &str, old: &str, new: &str) -> bool {
    let is_indented = has_extension(path, "yaml yml");
    let [old, new] =
        [old, new].map(|it| bare_code(path, it).map(|it| if is_indented { it } else { it.trim() }));
    old.eq(new)
}

/// How many more brackets these lines open than they close, outside strings and comments.
pub(super) fn brackets(lines: &[&str]) -> isize {
    let token = regex!(r#""(\\.|[^"\\])*"|'(\\.|[^'\\])*'|(^|\s)(//|#\s|--\s).*|[()\[\]{}]"#);
    let step = |token: &str| {
        isize::from(matches!(token, "(" | "[" | "{"))
            - isize::from(matches!(token, ")" | "]" | "}"))
    };
    // An arm of a shell's `case` closes a bracket that it never opened.
    let lines = lines.iter().filter(|line| !line.trim_end().ends_with(";;"));
    lines.flat_map(|line| token.find_iter(line)).map(|it| step(it.as_str())).sum()
}

/// The length of the white space before a line.
pub(super) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The line with another operator or literal, if it has one to change.
pub(super) fn made_wrong(line: &str) -> Option<String> {
    let (right, wrong) = SWAPS.iter().find(|(right, _)| line.contains(right))?;
    Some(line.replacen(right, wrong, 1))
}

/// Whether some code is a short branch that refuses a missing, empty or negative value.
pub(super) fn is_defensive(code: &str) -> bool {
    let check = regex!(r"(?i)^\s*(if|unless)\b.*(null|nil|empty|-z |[<=] 0\b)");
    let failure = regex!(r"\b(throw|raise|exit|die|abort|return 1)\b");
    code.lines().count() <= 5 && check.is_match(code) && failure.is_match(code)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::samples::Sample;

    #[test]
    fn words_that_look_like_an_import_or_a_comment_count() {
        for (path, line, expected) in [
            ("A.java", "import java.util.List;", false),
            ("A.java", " * Returns the sum.", false),
            ("A.java", "    LOGGER.info(\"sum\");", false),
            ("A.java", "    * quantity;", true),
            ("A.java", "/* why */ run();", true),
            ("A.java", "catalog.info(sku);", true),
            ("A.cs", "using (var file = Open()) {", true),
            ("a.sql", "USING (id)", true),
            ("templates/a.html", "Use code SAVE10", true),
        ] {
            let change = Sample::new(&[], &[(path, line)]).change();
            assert_eq!(counts(&change.files[0], line), expected, "{line}");
        }
    }

    #[test]
    fn brackets_in_strings_and_comments_do_not_count() {
        assert_eq!(brackets(&["f(\"(\") { // 1)\n", "# 2) more\n", "  x = ')'\n", "a) b ;;\n"]), 1);
    }

    #[test]
    fn indentation_counts_where_it_makes_the_structure() {
        assert!(
            are_alike("a.sql", "a\n  b\n", "a\nb\n") && !are_alike("a.yml", "a\n  b\n", "a\nb\n")
        );
    }
}
