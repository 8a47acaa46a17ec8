//! Methods at the top of the file's class, for JUnit 4 and 5.

use super::super::tree::file_name;
use super::Host;

const ASSERTIONS: &[(&str, &str)] =
    &[("assertEquals", "1, 2"), ("assertTrue", "false"), ("assertFalse", "true")];

pub fn plant(host: &Host) -> Option<(String, usize)> {
    let class = regex::escape(file_name(host.path).strip_suffix(".java")?);
    // With `@RunWith`, a test may run many times or not at all.
    if !host.matches(r"@Test\b") || host.text.contains("@RunWith") {
        return None;
    }
    let opening =
        host.find(&format!(r"(?m)^(?:public |final )*class {class}\b[^{{]*\{{"))?.get(0)?;
    let mut statements = vec!["throw new AssertionError()".to_owned()];
    statements.extend(ASSERTIONS.iter().filter_map(|(method, args)| {
        let callee =
            host.find(&format!(r"[^\w.]((?:Assert\.|Assertions\.)?{method})\("))?.get(1)?;
        let is_own = host.text.contains(&format!("void {method}("));
        (!is_own).then(|| format!("{}({args})", callee.as_str()))
    }));
    let tests = host.tests(&statements, |name, body| {
        format!("    @Test public void test_{name}() {{ {body}; }}\n")
    });
    Some((host.insert(opening.end(), &tests)?, statements.len()))
}
