//! Matches a test's title, as its file has it, with the titles that a runner reports. They differ
//! if the title is a template, or has the placeholders of `it.each`.

use regex::regex;

use super::patterns::escape;
use crate::runner::{Picking, RunHints, SuiteContext, TestCase, WrittenName};

/// The picking of tests by their titles.
pub const BY_TITLE: Picking = Picking { can_pick_name, has_name, ..Picking::BY_NAME };

const ANY_TEXT: &str = r"[\s\S]*";

/// A regular expression for each written title that the hints pick, and for their marker. Each
/// matches a whole title, and has no anchors.
pub fn patterns(hints: &RunHints) -> Vec<String> {
    let pattern = |parts: Vec<&str>| Vec::from_iter(parts.into_iter().map(escape)).join(ANY_TEXT);
    let names = hints.names.iter().map(|name| fixed_parts(&name.name));
    let marker = hints.name_marker.iter().map(|marker| vec!["", marker, ""]);
    names.chain(marker).map(pattern).collect()
}

/// The parts of a written title that each of its reported titles has. Any text may stand between
/// two of them, in place of a placeholder, a substitution or an escape sequence.
fn fixed_parts(title: &str) -> Vec<&str> {
    let template = title.strip_prefix('`').and_then(|it| it.strip_suffix('`'));
    let title = template.filter(|it| it.contains("${")).unwrap_or(title);
    let variable =
        regex!(r"(?s)\$\{[^{}]*\}|\$\{.*\}|%[a-zA-Z#$%]|\$[\w#][\w.]*|\\(u\{\w+\}|u\w{4}|x\w\w|.)");
    variable.split(title).collect()
}

/// Whether the title has any fixed text. It has none if it is an expression, such as a variable,
/// which its file has without quotes around it.
fn can_pick_name(WrittenName { file, name }: &WrittenName, context: &SuiteContext) -> bool {
    let text = context.read(file);
    let is_quoted = ['\'', '"', '`'].iter().any(|it| text.contains(&format!("{it}{name}{it}")));
    let is_template =
        name.starts_with('`') && name.ends_with('`') && name.matches('`').count() == 2;
    let is_expression = !is_quoted && !is_template && text.contains(name);
    !is_expression && fixed_parts(name).iter().any(|part| !part.trim().is_empty())
}

fn has_name(case: &TestCase, name: &str) -> bool {
    let parts = fixed_parts(name);
    let [first, middle @ .., last] = &parts[..] else { return case.name == name };
    let between = case.name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let find_all =
        |text| middle.iter().try_fold(text, |rest: &str, it| Some(rest.split_once(it)?.1));
    between.and_then(find_all).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::TestStatus;
    use crate::runner::recordings::{context_in, project};

    #[test]
    fn a_written_title_matches_what_it_is_reported_as() {
        for (written, reported, expected) in [
            ("adds", "adds", true),
            ("adds", "adds two", false),
            ("adds %i to $b.c now", "adds 1 to 2 now", true),
            ("adds %i to %i", "adds 1", false),
            ("`adds ${f({ a })} twice`", "adds 1 twice", true),
            (r"a\nb", "a\nb", true),
            ("is 100%", "is 100%", true),
        ] {
            let case = TestCase::new(reported, None, TestStatus::Passed, "");
            assert_eq!(has_name(&case, written), expected, "{written}");
        }
    }

    #[test]
    fn a_title_without_fixed_text_is_not_picked() {
        let text = r"it('a', f); it(row.name, f); it('b' + c, f); it(`d ${e}`, f); it('it\'s', f)";
        let folder = project(&[("t.js", text)]);
        let can_pick = |name: &str| {
            let name = WrittenName { file: "t.js".into(), name: name.into() };
            can_pick_name(&name, &context_in(folder.path()))
        };
        assert_eq!(["a", "`d ${e}`", "it's"].map(can_pick), [true; 3]);
        assert_eq!(["row.name", "'b' + c", "%s", "`${e}`"].map(can_pick), [false; 4]);
    }
}
