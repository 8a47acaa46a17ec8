//! Code in a language without a grammar here, less what is surely only comment or layout.

use std::sync::LazyLock;

use regex::Regex;

use super::formats;
use crate::languages::files::Convention;

pub fn bare_code<'a>(path: &str, text: &'a str) -> Box<dyn Iterator<Item = &'a str> + 'a> {
    if Convention::SlashComments.covers(path) {
        return Box::new(c_like_tokens(text));
    }
    let has_dashes = path.ends_with(".sql") || Convention::DashComments.covers(path);
    // In a template, a line that begins with `#` is output.
    let mark = if has_dashes { Some("-- ") } else { (!formats::is_template(path)).then_some("# ") };
    Box::new(code_lines(text, mark))
}

fn c_like_tokens(text: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let strings = r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*'"#;
        let comments = r"//[^\n]*|/\*.*?\*/";
        Regex::new(&format!(r"(?s){strings}|{comments}|[0-9A-Za-z_]+|\S")).expect("a valid pattern")
    });
    let is_code = |token: &&str| !token.starts_with("//") && !token.starts_with("/*");
    TOKEN.find_iter(text).map(|token| token.as_str()).filter(is_code)
}

fn code_lines<'a>(text: &'a str, comment_mark: Option<&'a str>) -> impl Iterator<Item = &'a str> {
    let is_comment =
        move |line: &str| comment_mark.is_some_and(|it| line.trim_start().starts_with(it));
    text.lines().map(str::trim_end).filter(move |line| !line.is_empty() && !is_comment(line))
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
