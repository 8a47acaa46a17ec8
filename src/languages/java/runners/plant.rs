//! Plants failing tests in a Java file, as methods at the top of its class, for JUnit 4 and 5.

use crate::runner::PlantTarget;
use crate::text::path;

/// Each assertion method, with arguments that make it fail.
const ASSERTIONS: &[(&str, &str)] =
    &[("assertEquals", "1, 2"), ("assertTrue", "false"), ("assertFalse", "true")];

pub fn plant(target: &PlantTarget) -> Option<String> {
    let class = regex::escape(path::file_name(target.path).strip_suffix(".java")?);
    // With `@RunWith`, a test may run many times or not at all.
    if !target.matches(r"@Test\b") || target.text.contains("@RunWith") {
        return None;
    }
    let header = format!(r"(?m)^(?:public |final )*class {class}(?:[\s<][^{{]*)?\{{");
    let opening = target.find(&header)?.get(0)?;
    let mut statements = vec!["throw new AssertionError()".to_owned()];
    statements.extend(ASSERTIONS.iter().filter_map(|(method, args)| {
        let callee = target.callee(r"Assert\.|Assertions\.", method)?;
        let is_own = target.text.contains(&format!("void {method}("));
        (!is_own).then(|| format!("{callee}({args})"))
    }));
    let tests = target.tests(&statements, |name, body| {
        format!("    @Test public void test_{name}() {{ {body}; }}\n")
    });
    target.insert(opening.end(), &tests)
}
