//! Strips comments and layout from code in a language that has no grammar here.

use regex::regex;

use super::formats;
use crate::languages::files::Convention;

/// The tokens or lines of a text, less what is certainly only a comment or layout.
pub fn bare_code<'a>(path: &str, text: &'a str) -> Box<dyn Iterator<Item = &'a str> + 'a> {
    if Convention::SlashComments.covers(path) {
        // A token is a string, a character, a comment of either form, a word or any other symbol.
        let token = regex!(
            r#"(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*'|//[^\n]*|/\*.*?\*/|[0-9A-Za-z_]+|\S"#
        );
        let is_code = |token: &&str| !token.starts_with("//") && !token.starts_with("/*");
        return Box::new(token.find_iter(text).map(|token| token.as_str()).filter(is_code));
    }
    let has_dashes = path.ends_with(".sql") || Convention::DashComments.covers(path);
    // In a template, a line that begins with `#` is output.
    let mark = if has_dashes { Some("-- ") } else { (!formats::is_template(path)).then_some("# ") };
    let is_comment = move |line: &str| mark.is_some_and(|it| line.trim_start().starts_with(it));
    Box::new(text.lines().map(str::trim_end).filter(move |it| !it.is_empty() && !is_comment(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_are_not_code_in_a_language_without_a_grammar() {
        let same = |path, a, b| bare_code(path, a).eq(bare_code(path, b));
        assert!(same("A.java", "int a=1; // one", "/** A. */\nint a = 1;"));
        assert!(!same("A.java", "s = \"http://a\";", "s = \"http://b\";"));
        assert!(!same("a.php", "$s = 'http://a';", "$s = 'http://b';"));
        assert!(!same("a.dart", "s = 'a b';", "s = 'a  b';"));
        assert!(same("a.c", "c = '\"'; // it's", "c = '\"';"));
        assert!(same("a.rb", "# Says hello.\nputs 1", "puts 1\n"));
        assert!(same("a.sql", "-- All of them.\nselect 1", "select 1"));
        assert!(!same("a.md.j2", "# Welcome\n{{ a }}", "# Goodbye\n{{ a }}"));
        assert!(!same("a.c", "#define A 1", "#define A 2"));
    }
}
