//! Finds literals that are unlikely to be in both a test and the source by chance.

use std::collections::BTreeSet;

use super::{Node, Syntax};

const SHORTEST_STRING: usize = 4;
const FEWEST_DIGITS: usize = 3;
const COMMON_NUMBERS: &[&str] =
    &["127", "128", "255", "256", "365", "512", "1024", "4096", "65535"];

impl Syntax {
    /// The distinctive strings and numbers on these lines, either in tests or in other code.
    pub fn literals(&self, lines: &BTreeSet<usize>, in_tests: bool) -> BTreeSet<String> {
        let tests = self.test_nodes();
        let is_wanted = |node: &Node| {
            let earlier = &tests[..tests.partition_point(|it| it.node.index() <= node.index())];
            let test = earlier.last().filter(|test| test.node.contains(*node));
            test.map_or(!in_tests, |test| in_tests && test.title != *node)
        };
        let is_code = |node: Node| {
            !node.is_prose() && node.imports().is_none() && (in_tests || !node.is_inline_test())
        };
        let nodes = self.root().walk(is_code).filter(|node| node.line_among(lines).is_some());
        nodes.filter(is_wanted).filter_map(distinctive).collect()
    }
}

/// The value of a literal, in a spelling that the languages share, if it is long or rare enough.
fn distinctive(node: Node) -> Option<String> {
    if let Some(content) = node.string_content() {
        let is_long =
            content.chars().count() >= SHORTEST_STRING && content.contains(char::is_alphanumeric);
        return is_long.then(|| super::fingerprint::unescape_quotes(content));
    }
    let text = Some(node).filter(|node| node.is_number())?.text().to_lowercase().replace('_', "");
    let type_suffix: &[char] =
        if text.starts_with("0x") { &['u', 'i'] } else { &['u', 'i', 'f', 'n'] };
    let number = text.split(type_suffix).next()?;
    let digits = number.trim_start_matches("0x").replace('.', "");
    let is_rare =
        digits.trim_matches('0').len() >= FEWEST_DIGITS && !COMMON_NUMBERS.contains(&number);
    is_rare.then(|| number.to_owned())
}

#[cfg(test)]
mod tests {
    use super::super::samples::{every_line, parse};

    #[test]
    fn only_distinctive_literals_count() {
        for (extension, text, in_tests, outside) in [
            (
                "py",
                "A = 'alpha', 1, 1000, 'ab'\ndef test_a():\n  'Docs.'\n  f(\"beta\", 3.14)",
                "3.14 beta",
                "alpha",
            ),
            (
                "rs",
                "const A: u32 = 12_345u32;\n#[test] fn a() { assert_eq!(f(r#\"beta\"#), 12345); }",
                "12345 beta",
                "12345",
            ),
            (
                "js",
                "import a from 'module'\nf(255)\nit('title', () => f(`beta`, '----'))",
                "beta",
                "",
            ),
        ] {
            let syntax = parse(extension, text);
            let found =
                |inside| Vec::from_iter(syntax.literals(&every_line(&syntax), inside)).join(" ");
            assert_eq!((found(true).as_str(), found(false).as_str()), (in_tests, outside));
            assert!(syntax.literals(&[9].into(), true).is_empty());
        }
    }
}
