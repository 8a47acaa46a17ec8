//! Methods at the top of the file's class, for JUnit 4 and 5.

use crate::runner::plant::Host;
use crate::runner::tree::file_name;

const ASSERTIONS: &[(&str, &str)] =
    &[("assertEquals", "1, 2"), ("assertTrue", "false"), ("assertFalse", "true")];

pub fn plant(host: &Host) -> Option<String> {
    let class = regex::escape(file_name(host.path).strip_suffix(".java")?);
    // With `@RunWith`, a test may run many times or not at all.
    if !host.matches(r"@Test\b") || host.text.contains("@RunWith") {
        return None;
    }
    let opening =
        host.find(&format!(r"(?m)^(?:public |final )*class {class}(?:[\s<][^{{]*)?\{{"))?.get(0)?;
    let mut statements = vec!["throw new AssertionError()".to_owned()];
    statements.extend(ASSERTIONS.iter().filter_map(|(method, args)| {
        let callee = host.callee(r"Assert\.|Assertions\.", method)?;
        let is_own = host.text.contains(&format!("void {method}("));
        (!is_own).then(|| format!("{callee}({args})"))
    }));
    let tests = host.tests(&statements, |name, body| {
        format!("    @Test public void test_{name}() {{ {body}; }}\n")
    });
    host.insert(opening.end(), &tests)
}
