//! The environment that test commands run in.

use crate::languages::test_support;
use crate::runner::SuiteContext;

/// The variables that tools of any language read, to leave out colours and prompts.
const COMMON_VARIABLES: &[(&str, Option<&str>)] = &[
    ("CI", Some("true")),
    ("NO_COLOR", Some("1")),
    ("CLICOLOR_FORCE", None),
    ("FORCE_COLOR", None),
];

/// The context, with the variables that every language wants its tests to have.
pub fn for_tests(mut context: SuiteContext) -> SuiteContext {
    for (name, value) in test_support().flat_map(|it| it.variables).chain(COMMON_VARIABLES) {
        match value {
            Some(value) => context.env.set(name, value),
            None => context.env.remove(name),
        }
    }
    test_support().filter_map(|it| it.prepare_environment).for_each(|it| it(&mut context));
    context
}
